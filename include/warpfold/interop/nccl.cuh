// nccl::reduce and reduce_into: one result for an input that is spread over the ranks of a communicator.
//
// Every rank makes the call, with the same reducer, from a thread of its own and outside any `ncclGroupStart`. Each
// gets the bits that `device::reduce` gives for all ranks' items in rank order, from which indices count too.
//
// If NCCL fails or `limit` passes, a call aborts `comm`, sets it to null and throws `nccl::error`. The limit cannot
// interrupt NCCL itself, which in a blocking communicator's first collective waits for the others to connect.
#pragma once

#include <nccl.h>

#include <chrono>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/interop/detail/nccl_watch.hpp>
#include <warpfold/interop/detail/ranks.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/stream.hpp>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold::nccl {

/// Long enough for ranks that arrive minutes apart.
inline constexpr time_limit default_time_limit = std::chrono::minutes(10);

inline namespace WARPFOLD_ABI {

/// Reduces all ranks' `in`, and waits for the result.
template <class Range, class Reducer>
auto reduce(ncclComm_t& comm, const Range& in, const Reducer& reducer, const context& ctx = {},
            time_limit limit = default_time_limit) {
  using namespace detail;
  auto fold = make_fold<side::gpu, item_t<const Range>>(reducer);
  static_assert(require_identity<decltype(fold)>());
  auto input = gpu_input(in, "input", ctx);
  const cudaStream_t stream = ctx.stream();  // NOLINT(misc-misplaced-const)
  runtime::require_waitable(stream);

  // Allocating and launching can wait for the device, so neither is done while a collective is in flight.
  nccl_watch watch(comm, stream, limit);
  const auto gather = [&](const gather_request& request) {
    watch.gather(request.parts, request.bytes);
    watch.drain();
  };
  watch.drain();

  using fold_type = decltype(fold);
  runtime::waiting_call<result_t<fold_type>> call(ctx);
  runtime::scratch_layout layout;
  const rank_plan<fold_type, decltype(input.first)> plan(watch.rank(), watch.ranks(), input.length,
                                                         rank_signature<Reducer, fold_type>(), layout);
  const runtime::scratch scratch(layout, for_gathers(ctx), runtime::reached_by::peers);
  gather(plan.announce(scratch, stream));
  const fault_sink faults = call.ctx().faults();
  const gather_request subtrees = plan.reduce(fold, reporting_to(faults, input.first), scratch, faults, stream);
  call.wait_for_faults();
  gather(subtrees);
  plan.finish(fold, call.result(), scratch, stream);
  return call.wait();
}

/// Enqueues the reduction of all ranks' `in` to each rank's `*out`, and can be captured in a graph. `limit` only bounds
/// the time that a non-blocking communicator takes to enqueue.
template <class Range, class Out, class Reducer>
void reduce_into(ncclComm_t& comm, const Range& in, Out out, const Reducer& reducer, const context& ctx = {},
                 time_limit limit = default_time_limit) {
  using namespace detail;
  auto fold = make_fold<side::gpu, item_t<const Range>>(reducer);
  static_assert(require_identity<decltype(fold)>());
  auto input = gpu_input(in, "input", ctx);
  auto output = gpu_single_output(out, "output", ctx.stream());
  require_apart(output, input);

  nccl_watch watch(comm, ctx.stream(), limit);
  const auto gather = [&](const gather_request& request) { watch.gather(request.parts, request.bytes); };

  runtime::scratch_layout layout;
  const rank_plan<decltype(fold), decltype(input.first)> plan(watch.rank(), watch.ranks(), input.length,
                                                              rank_signature<Reducer, decltype(fold)>(), layout);
  const fault_sink faults = ctx.faults();
  auto result = checked(output.first, faults);
  plan.template load_kernels<decltype(result)>();
  const runtime::scratch scratch(layout, for_gathers(ctx), runtime::reached_by::peers);
  gather(plan.announce(scratch, ctx.stream()));
  gather(plan.reduce(fold, input.first, scratch, faults, ctx.stream()));
  plan.finish(fold, result, scratch, ctx.stream());
}

/// Waits for the stream as `reduce` does. After `reduce_into`, `cudaStreamSynchronize` would hang on a dead rank.
inline void wait(ncclComm_t& comm, const context& ctx = {}, time_limit limit = default_time_limit) {
  runtime::require_waitable(ctx.stream());
  detail::nccl_watch(comm, ctx.stream(), limit).drain();
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::nccl
