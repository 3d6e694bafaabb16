// device::check_operator: tries an operator's laws on the user's own items.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/gpu/publish.cuh>
#include <warpfold/laws/report.hpp>
#include <warpfold/laws/spot_trial.hpp>
#include <warpfold/laws/vote.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold {
namespace detail {

inline namespace WARPFOLD_ABI {

/// A block is one warp, and tries one law, 32 trials at a time.
template <class Fold, class Items, class Same>
__global__ void try_laws(Fold fold, Items items, std::int64_t n, Same same, findings<acc_t<Fold>>* found) {
  gpu::await_earlier_kernels();
  const auto which = static_cast<law>(blockIdx.x);
  const std::int64_t usable = claims<Fold>(which) ? n : 0;
  verdict so_far = verdict::untried;
  for (int first = 0; first < full_trials && so_far != verdict::broken; first += gpu::warp_size) {
    const auto mine = full_trial<side::in_kernel>(which, fold, items, usable, first + gpu::lane(), same);
    const law_vote vote = vote_on(mine.outcome);
    if (first != 0 && vote.outcome <= so_far) continue;
    so_far = vote.outcome;
    if (gpu::lane() == vote.speaker) gpu::publish(found->of[blockIdx.x], mine);
    __syncwarp();  // A later speaker writes after this one.
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// Tries associativity on samples of adjacent items and partial results of `in`, commutativity if it was declared, and
/// the identity if there is one, and waits for the report. `same(x, y)` compares two accumulators, on the GPU.
template <class Range, class Reducer, class Same, detail::if_predicate<Same> = 0>
law_report check_operator(const Range& in, const Reducer& reducer, Same same, const context& ctx = {}) {
  using namespace detail;
  static_assert(!std::is_pointer_v<Same>,
                "warpfold: the GPU cannot call a function pointer from the host: pass a functor or __device__ lambda");
  auto fold = make_fold<side::gpu, item_t<const Range>>(reducer);
  using fold_type = decltype(fold);
  auto input = gpu_input(in, "input", ctx);
  runtime::waiting_call<findings<acc_t<fold_type>>> call(ctx);
  runtime::launch(try_laws<fold_type, decltype(input.first), Same>, {law_count, gpu::warp_size}, ctx.stream(), fold,
                  reporting_to(call.ctx().faults(), input.first), input.length, same, call.result());
  return report_on<fold_type>(call.wait());
}

/// Without `same`, floats are allowed their rounding, and all else must be `==`.
template <class Range, class Reducer>
law_report check_operator(const Range& in, const Reducer& reducer, const context& ctx = {}) {
  return device::check_operator(in, reducer, detail::default_same{}, ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
