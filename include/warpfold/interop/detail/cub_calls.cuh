// The native calls in CUB's terms: bare iterators, outputs that wrap, and `room`, which is a way of `cub_scratch.cuh`.
// Arguments are checked only once there is scratch, since a call that asks for its size may have no data yet.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/segments.cuh>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/interop/detail/cub_reducers.cuh>
#include <warpfold/interop/detail/cub_scratch.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/stream_tickets.cuh>

namespace warpfold::detail {

/// More items than any input has. CUB's segments do not say how many theirs has.
inline constexpr std::int64_t any_length = pow2(62);

template <class Count>
std::int64_t cub_count(Count count) {
  static_assert(std::is_integral_v<Count>, "warpfold: the number of items must be an integer");
  const auto n = static_cast<std::int64_t>(count);
  require_argument(n >= 0 && n <= any_length, "warpfold: the number of items is out of range");
  return n;
}

/// The begins, or the ends, of CUB's segments. One that ends before it begins is empty there, wherever it lies.
template <bool AreEnds, class Begins, class Ends>
struct cub_bounds {
  using value_type = std::int64_t;

  Begins begins;
  Ends ends;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE cub_bounds operator+(std::int64_t n) const { return {begins + n, ends + n}; }
  __device__ std::int64_t operator*() const {
    const std::int64_t begin = offset_at<side::in_kernel>(begins, 0);
    const std::int64_t end = offset_at<side::in_kernel>(ends, 0);
    if (end <= begin) return smaller(larger<std::int64_t>(begin, 0), +any_length);
    return AreEnds ? end : begin;
  }
};

/// The offsets of segments of one size.
struct multiples {
  using value_type = std::int64_t;

  std::int64_t size;
  std::int64_t at = 0;

  WARPFOLD_HOST_DEVICE multiples operator+(std::int64_t n) const { return {size, at + n}; }
  WARPFOLD_HOST_DEVICE std::int64_t operator*() const { return at * size; }
};

inline namespace WARPFOLD_ABI {

/// The iterator through which kernels read from `Iterator`.
template <class Iterator>
using gpu_items_t = decltype(read_only(detail::unwrap(std::declval<const Iterator&>())));

template <class Room, class In, class Out, class Count, class Reducer, class Env>
cudaError_t cub_whole(const Room& room, const In& in, const Out& out, Count count, const Reducer& reducer,
                      const Env& env) {
  return with_error_code(env, [&](const context& ctx) {
    const std::int64_t n = cub_count(count);
    auto fold = make_fold<side::gpu, value_t<gpu_items_t<In>>>(reducer);
    runtime::scratch_layout layout;
    const whole_plan<decltype(fold), gpu_items_t<In>> launches(n, layout);
    room.provide(layout, ctx, [&](const runtime::scratch_view& scratch) {
      const auto input = gpu_input(range(detail::unwrap(in), n), "input", ctx);
      const auto output = gpu_single_output(out, "output", ctx.stream());
      require_apart(output, input);
      // One ticket is all that these launches use, and it saves the second.
      const bool wants_ticket = layout.bytes() > 0 && scratch.tickets() == nullptr;
      launches.enqueue(fold, input.first, known_length{n}, output.first,
                       {scratch, wants_ticket ? runtime::ticket_of(ctx.stream()) : scratch.tickets()}, ctx.stream());
    });
  });
}

/// The extreme item and its index, to two outputs. `first` is an environment, or a comparator that `env` follows.
template <extreme Which, class Room, class In, class ValueOut, class IndexOut, class First = cudaStream_t,
          class Env = cudaStream_t>
cudaError_t cub_arg_whole(const Room& room, const In& in, const ValueOut& value_out, const IndexOut& index_out,
                          std::int64_t n, const First& first = {}, [[maybe_unused]] const Env& env = {}) {
  const zip_iterator<ValueOut, IndexOut> out{{value_out, index_out}};
  if constexpr (accepts<First, value_t<In>, value_t<In>>) {
    return cub_whole(room, in, out, n, finished(cub_arg<Which>(first), value_and_index{}), env);
  } else {
    static_assert(std::is_same_v<Env, cudaStream_t> && !compiles<operator_parameters_t, First>,
                  "warpfold: the comparator cannot be called with two of these items");
    return cub_whole(room, in, out, n, finished(cub_arg<Which>(), value_and_index{}), first);
  }
}

/// For outputs that the caller promises are long enough.
template <class Room, class Keys, class OutKeys, class Values, class OutValues, class OutCount, class Op, class Count,
          class Env>
cudaError_t cub_runs(const Room& room, const Keys& keys, const OutKeys& out_keys, const Values& values,
                     const OutValues& out_values, const OutCount& out_count, const Op& op, Count count,
                     const Env& env) {
  return with_error_code(env, [&](const context& ctx) {
    const std::int64_t n = cub_count(count);
    const auto make_job = [&] {
      // Only an output's first element is sure to exist, so only that is checked.
      auto first_key = range(detail::unwrap(out_keys), at_most(n, 1));
      auto first_value = range(detail::unwrap(out_values), at_most(n, 1));
      const auto runs = gpu_single_output(out_count, "output count", ctx.stream());
      auto job = make_runs_job(
          range(detail::unwrap(keys), n), range(detail::unwrap(values), n), first_key, first_value, runs.first, op,
          equality{}, [](const auto& out) { return out; }, ctx);
      job.out_keys.length = job.out_values.length = n;
      return job;
    };
    runtime::scratch_layout layout;
    const run_launches<decltype(make_job())> launches(n, layout);
    room.provide(layout, ctx,
                 [&](const runtime::scratch_view& scratch) { launches.enqueue(make_job(), scratch, ctx.stream()); });
  });
}

/// Segments by their begins and ends.
template <class Room, class In, class Out, class Reducer, class Begins, class Ends, class Env = cudaStream_t,
          std::enable_if_t<!std::is_integral_v<Begins>, int> = 0>
cudaError_t cub_segments(const Room& room, const In& in, const Out& out, std::int64_t segments, const Reducer& reducer,
                         Begins begins, Ends ends, const Env& env = {}) {
  return with_error_code(env, [&](const context& ctx) {
    if (cub_count(segments) == 0) return room.provide({}, ctx, [](const runtime::scratch_view& /*none*/) {});
    auto fold = make_fold<side::gpu, value_t<gpu_items_t<In>>>(reducer);
    runtime::scratch_layout layout;
    const bounded_segment_launches<decltype(fold), gpu_items_t<In>> launches(segments, layout);
    room.provide(layout, ctx, [&](const runtime::scratch_view& scratch) {
      // Only the GPU knows where the items are, or that there are any.
      const auto items = gpu_input(range(detail::unwrap(in), 0), "input", ctx);
      const auto starts = gpu_input(range(detail::unwrap(begins), segments), "begins", ctx);
      const auto stops = gpu_input(range(detail::unwrap(ends), segments), "ends", ctx);
      const auto room_for_results = range(detail::unwrap(out), segments);
      const auto results = gpu_output(room_for_results, "output", ctx.stream());
      require_apart(results, starts, stops);
      using first = gpu_items_t<Begins>;
      using last = gpu_items_t<Ends>;
      launches.enqueue(fold, items.first, any_length, cub_bounds<false, first, last>{starts.first, stops.first},
                       cub_bounds<true, first, last>{starts.first, stops.first}, results.first, ctx.faults(), scratch,
                       ctx.stream());
    });
  });
}

/// Segments of one size.
template <class Room, class In, class Out, class Reducer, class Size, class Env = cudaStream_t,
          std::enable_if_t<std::is_integral_v<Size>, int> = 0>
cudaError_t cub_segments(const Room& room, const In& in, const Out& out, std::int64_t segments, const Reducer& reducer,
                         Size size, const Env& env = {}) {
  return with_error_code(env, [&](const context& ctx) {
    const std::int64_t width = cub_count(size);
    if (cub_count(segments) == 0) return room.provide({}, ctx, [](const runtime::scratch_view& /*none*/) {});
    require_argument(width <= any_length / segments, "warpfold: the number of items is out of range");
    auto fold = make_fold<side::gpu, value_t<gpu_items_t<In>>>(reducer);
    runtime::scratch_layout layout;
    const segment_launches<decltype(fold), gpu_items_t<In>> launches(segments * width, segments, layout);
    room.provide(layout, ctx, [&](const runtime::scratch_view& scratch) {
      const auto items = gpu_input(range(detail::unwrap(in), segments * width), "input", ctx);
      const auto room_for_results = range(detail::unwrap(out), segments);
      const auto results = gpu_output(room_for_results, "output", ctx.stream());
      require_apart(results, items);
      launches.enqueue(fold, items.first, multiples{width}, results.first, ctx.faults(), scratch, ctx.stream());
    });
  });
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
