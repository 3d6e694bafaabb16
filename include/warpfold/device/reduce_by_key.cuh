// device::reduce_by_key and reduce_by_key_into: one result for each run of equal keys.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/runs.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/stream.hpp>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold {
namespace detail {

/// There can be as many runs as items.
template <class Count>
void require_count_holds([[maybe_unused]] std::int64_t n) {
  if constexpr (is_number<Count>) {
    require_argument(digits_of<Count> >= 63 || n < pow2(smaller(digits_of<Count>, 62)),
                     "warpfold: the type of out_count might not hold the number of runs: use a wider one");
  }
}

inline namespace WARPFOLD_ABI {

/// Checks the arguments. Results go through `wrap(iterator)`.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer, class Equal,
          class Wrap>
auto make_runs_job(const Keys& keys, const Values& values, OutKeys& out_keys, OutValues& out_values,
                   const OutCount& out_count, const Reducer& reducer, const Equal& equal, const Wrap& wrap,
                   const context& ctx) {
  static_assert(!std::is_function_v<std::remove_pointer_t<Equal>>,
                "warpfold: the GPU cannot call a function pointer from the host: pass a functor or __device__ lambda");
  auto fold = make_fold<side::gpu, item_t<const Values>>(reducer);
  auto key_range = gpu_input(keys, "keys", ctx);
  auto value_range = gpu_input(values, "values", ctx);
  auto key_room = gpu_output(out_keys, "output keys", ctx.stream());
  auto value_room = gpu_output(out_values, "output values", ctx.stream());
  require_by_key_arguments(key_range, value_range, key_room, value_room);
  require_apart(range(out_count, 1), key_range, value_range, key_room, value_room);

  using job = runs_job<decltype(fold), decltype(key_range.first), decltype(value_range.first),
                       decltype(wrap(key_room.first)), decltype(wrap(value_room.first)), OutCount, Equal>;
  return job{fold,
             key_range.first,
             value_range.first,
             key_range.length,
             {wrap(key_room.first), key_room.length},
             {wrap(value_room.first), value_room.length},
             out_count,
             equal};
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// A run is a stretch of adjacent keys for which `equal(previous, next)` holds. Enqueues the storing of each run's
/// first key, of the reduction of its values, and of the number of runs: the true one, even if the outputs are shorter.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer, class Equal,
          detail::if_predicate<Equal> = 0>
void reduce_by_key_into(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                        OutCount out_count, const Reducer& reducer, Equal equal, const context& ctx = {}) {
  using namespace detail;
  const auto count = gpu_single_output(out_count, "output count", ctx.stream());
  const auto wrap = [&](const auto& out) { return checked(out, ctx.faults()); };
  auto job = make_runs_job(keys, values, out_keys, out_values, count.first, reducer, equal, wrap, ctx);
  require_count_holds<value_t<OutCount>>(job.n);

  runtime::scratch_layout layout;
  const run_launches<decltype(job)> launches(job.n, layout);
  launches.enqueue(job, runtime::scratch(layout, ctx), ctx.stream());
}

/// With `==` as the predicate.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer>
void reduce_by_key_into(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                        OutCount out_count, const Reducer& reducer, const context& ctx = {}) {
  device::reduce_by_key_into(keys, values, out_keys, out_values, out_count, reducer, detail::equality{}, ctx);
}

/// Waits, and returns the number of runs. If an output has no room for all of them, it is filled and
/// `std::length_error` is thrown.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer, class Equal,
          detail::if_predicate<Equal> = 0>
std::int64_t reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                           const Reducer& reducer, Equal equal, const context& ctx = {}) {
  using namespace detail;
  runtime::waiting_call<std::int64_t> call(ctx);
  device::reduce_by_key_into(keys, values, out_keys, out_values, call.result(), reducer, equal, call.ctx());
  return require_room_for(call.wait(), size_of(out_keys), size_of(out_values));
}

/// With `==` as the predicate.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer>
std::int64_t reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                           const Reducer& reducer, const context& ctx = {}) {
  return device::reduce_by_key(keys, values, out_keys, out_values, reducer, detail::equality{}, ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
