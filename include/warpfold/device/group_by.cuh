// device::group_by and group_by_into: one result for each distinct key, from keys in any order.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/key_fields.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/group_by.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/plan/keys.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold {
namespace detail {
inline namespace WARPFOLD_ABI {

/// Checks the arguments. The result refers to `reducer` and `ctx`.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer>
auto make_grouping(const Keys& keys, const Values& values, OutKeys& out_keys, OutValues& out_values,
                   const OutCount& out_count, const Reducer& reducer, const context& ctx) {
  const auto key_range = gpu_input(keys, "keys", ctx);
  const auto value_range = gpu_input(values, "values", ctx);
  const auto key_room = gpu_output(out_keys, "output keys", ctx.stream());
  const auto value_room = gpu_output(out_values, "output values", ctx.stream());
  const auto count = gpu_single_output(out_count, "output count", ctx.stream());
  require_by_key_arguments(key_range, value_range, key_room, value_room);
  require_apart(count, key_range, value_range, key_room, value_room);
  require_count_holds<value_t<OutCount>>(key_range.length);
  return grouping<decltype(key_range.first), decltype(value_range.first), decltype(key_room.first),
                  decltype(value_room.first), decltype(count.first), Reducer>{
      key_range, value_range.first, key_room, value_room, count.first, reducer, ctx};
}

/// Waits for the bounds of `count > 0` keys at even distances.
template <class Keys>
bounds_t<value_t<Keys>> await_bounds(const iterator_range<Keys>& keys, std::int64_t count, const context& ctx) {
  const std::int64_t stride = count > 1 ? (keys.length - 1) / (count - 1) : 1;
  return await_whole(bounds_fold<value_t<Keys>>{}, sampled_keys<Keys>{keys.first, stride}, count, ctx);
}

/// Tight bounds make the work cheaper, but measuring them reads all keys. So a sample comes first. If that suggests
/// few keys, they are tried as bins at once; and if it needs every pass of the sort anyway, nothing more is measured.
template <class Grouping>
std::int64_t await_groups(const Grouping& job, runtime::waiting_call<std::int64_t>& call) {
  using key = typename Grouping::key;
  const std::int64_t n = job.keys.length;
  bounds_t<key> bounds = widest_bounds<key>();
  if (n > gpu::tuning::max_unsampled_keys) {
    const bounds_t<key> sample = await_bounds(job.keys, gpu::tuning::sampled_keys, job.ctx);
    const bounds_t<key> guess = plan::with_margins(sample, bounds);
    if (job.has_bins_for(guess)) {
      job.enqueue(guess);
      call.wait_for_faults();
      if (*call.result() != wrong_guess) return call.wait();
    }
    if (job.has_bins_for(sample) ||
        plan::sort_passes(packing_t<key>(sample)) < plan::sort_passes(packing_t<key>(bounds))) {
      bounds = await_bounds(job.keys, n, job.ctx);
    }
  } else if (n > 0) {
    bounds = await_bounds(job.keys, n, job.ctx);
  }
  if (!job.try_by_ranks(bounds)) job.enqueue(bounds);
  return call.wait();
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// Keys are numbers, or a `zip` of them, in any order. -0 and +0 are one key, and all NaN are one key, the last.
/// Enqueues the storing of the distinct keys in ascending order, of the reduction of each one's values in their order,
/// and of their number: the true one, even if the outputs are shorter.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer>
void group_by_into(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                   OutCount out_count, const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  if constexpr (require_group_key<item_t<const Keys>>()) {
    make_grouping(keys, values, out_keys, out_values, out_count, reducer, ctx)
        .enqueue(widest_bounds<item_t<const Keys>>());
  }
}

/// Waits, and returns the number of groups. If an output has no room for all of them, it is filled and
/// `std::length_error` is thrown. It looks at the keys first, and so is faster where they span few values.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer>
std::int64_t group_by(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                      const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  if constexpr (require_group_key<item_t<const Keys>>()) {
    runtime::waiting_call<std::int64_t> call(ctx);
    const auto job = make_grouping(keys, values, out_keys, out_values, call.result(), reducer, call.ctx());
    return require_room_for(await_groups(job, call), job.out_keys.length, job.out_values.length, "groups");
  } else {
    return 0;
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
