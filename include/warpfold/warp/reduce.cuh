// Reductions over the lanes of a warp. `x` is an item, an array of adjacent items or a `partial`. An item's index is
// its place among those reduced. Every calling lane gets the result.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/redux.cuh>
#include <warpfold/warp/detail/contribution.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>

namespace warpfold {
namespace detail {

/// Reduces the `x` of all `Width` lanes of `group`, a power of two that starts at a multiple of it.
template <int Width, class Fold, class X>
__device__ result_t<Fold> reduce_whole_group(const Fold& fold, const X& x, const lane_run& group) {
  return result_from(fold, reduce_to_all<Width>(fold, contribution(fold, x, group.rank), group.mask));
}

/// Reduces the `x` of the first `count` lanes of any `group`.
template <int MaxCount = gpu::warp_size, class Fold, class X, class Group>
__device__ result_t<Fold> reduce_group(const Fold& fold, const X& x, const Group& group, int count) {
  cell<acc_t<Fold>> mine;
  if (group.rank < count) mine = contribution(fold, x, group.rank);
  return result_from(fold,
                     gpu::shuffle(group.mask, reduce_to_first<MaxCount>(fold, mine.value, group, count), group.first));
}

/// Reduces the `x` of the warp's first `count > 0` lanes, or of all if it has fewer.
template <class Fold, class X>
__device__ result_t<Fold> reduce_first_lanes(const Fold& fold, const X& x, int count) {
  if (gpu::all_warps_are_full() && count == gpu::warp_size)
    return reduce_whole_group<gpu::warp_size>(fold, x, whole_warp());
  return reduce_group(fold, x, own_warp(), smaller(count, gpu::lanes_in_warp()));
}

}  // namespace detail

namespace warp {

/// Over the first `count` items or partials, or all if there are fewer. All lanes call, with the same `count`.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer, std::int64_t count) {
  using namespace detail;
  const auto fold = fold_for(x, reducer);
  if (count <= 0) return empty_result_or_fail(fold);
  return reduce_first_lanes(fold, cut_to(x, count), threads_holding<X>(count, gpu::warp_size));
}

/// Over all lanes that the warp has, which all call.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer) {
  return detail::reduce_first_lanes(detail::fold_for(x, reducer), x, gpu::warp_size);
}

/// Over each group of `Width` adjacent lanes; left-over lanes form a shorter group. All lanes of a group call.
template <int Width, class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer) {
  using namespace detail;
  static_assert(Width >= 1 && Width <= gpu::warp_size, "warpfold: a group has 1 to 32 lanes");
  const auto fold = fold_for(x, reducer);
  const int rank = gpu::lane() % Width;
  const int first = gpu::lane() - rank;
  const int size = smaller(Width, gpu::lanes_in_warp() - first);
  const lane_run group{low_bits(size) << first, first, rank};
  if constexpr ((Width & (Width - 1)) == 0) {
    if (size == Width) return reduce_whole_group<Width>(fold, x, group);
  }
  return reduce_group<Width>(fold, x, group, size);
}

/// Over the lanes in `mask`, which alone call: for divergent code. Bits of lanes that the warp lacks are ignored.
template <class X, class Reducer>
__device__ auto reduce_lanes(unsigned mask, const X& x, const Reducer& reducer) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  mask &= own_warp().mask;
  require((mask >> gpu::lane() & 1) != 0, "warpfold: a lane called reduce_lanes with a mask that lacks it");
  const lane_set group{mask, __ffs(static_cast<int>(mask)) - 1, __popc(mask & low_bits(gpu::lane()))};
  if constexpr (gpu::can_redux<decltype(fold)>) {
    return result_from(fold, gpu::redux<decltype(fold)::hardware_join>(mask, contribution(fold, x, group.rank)));
  } else {
    return reduce_group(fold, x, group, __popc(mask));
  }
}

}  // namespace warp
}  // namespace warpfold
