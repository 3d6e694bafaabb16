// Reductions over the lanes of a warp. `x` is an item, whose index is the lane's rank among those reduced, or a
// `partial`. Every calling lane gets the result.
#pragma once

#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/redux.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>

namespace warpfold {
namespace detail {

/// Reduces the `x` of the first `count` lanes of `group`. `Width` is the group size that has a quicker way.
template <int Width, class Fold, class X, class Group>
__device__ result_t<Fold> reduce_group(const Fold& fold, const X& x, const Group& group, int count) {
  if constexpr ((Width & (Width - 1)) == 0) {
    // The first test is the same for the whole block, which spares the shuffles a check for divergence.
    if (gpu::all_warps_are_full() && count == Width) {
      const unsigned mask = Width == gpu::warp_size ? gpu::all_lanes : group.mask;
      return result_from(fold, reduce_to_all<Width>(fold, contribution(fold, x, group.rank), mask));
    }
  }
  cell<acc_t<Fold>> mine;
  if (group.rank < count) mine = contribution(fold, x, group.rank);
  if constexpr (gpu::can_redux<Fold> && Width == gpu::warp_size) {
    if (count == __popc(group.mask)) return result_from(fold, gpu::redux<Fold::hardware_join>(group.mask, mine.value));
  }
  return result_from(fold,
                     gpu::shuffle(group.mask, reduce_to_first<Width>(fold, mine.value, group, count), group.first));
}

}  // namespace detail

namespace warp {

/// Over all lanes that the warp has, which all call.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer) {
  return detail::reduce_group<gpu::warp_size>(detail::fold_for(x, reducer), x, detail::own_warp(),
                                              gpu::lanes_in_warp());
}

/// Over the first `count` lanes, or all if there are fewer. All lanes call, with the same `count`.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer, std::int64_t count) {
  const auto fold = detail::fold_for(x, reducer);
  if (count <= 0) return detail::empty_result_or_fail(fold);
  return detail::reduce_group<gpu::warp_size>(fold, x, detail::own_warp(),
                                              detail::at_most(count, gpu::lanes_in_warp()));
}

/// Over each group of `Width` adjacent lanes; left-over lanes form a shorter group. All lanes of a group call.
template <int Width, class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer) {
  static_assert(Width >= 1 && Width <= gpu::warp_size, "warpfold: a group has 1 to 32 lanes");
  const int rank = gpu::lane() % Width;
  const int first = gpu::lane() - rank;
  const int size = detail::smaller(Width, gpu::lanes_in_warp() - first);
  const detail::lane_run group{detail::low_bits(size) << first, first, rank};
  return detail::reduce_group<Width>(detail::fold_for(x, reducer), x, group, size);
}

/// Over the lanes in `mask`, which alone call: for divergent code. Bits of lanes that the warp lacks are ignored.
template <class X, class Reducer>
__device__ auto reduce_lanes(unsigned mask, const X& x, const Reducer& reducer) {
  mask &= detail::own_warp().mask;
  detail::require((mask >> gpu::lane() & 1) != 0, "warpfold: a lane called reduce_lanes with a mask that lacks it");
  const detail::lane_set group{mask, __ffs(static_cast<int>(mask)) - 1, __popc(mask & detail::low_bits(gpu::lane()))};
  return detail::reduce_group<gpu::warp_size>(detail::fold_for(x, reducer), x, group, __popc(mask));
}

}  // namespace warp
}  // namespace warpfold
