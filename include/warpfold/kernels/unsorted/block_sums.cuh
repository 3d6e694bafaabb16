// Running sums over a block.
#pragma once

#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

template <class Integer>
struct block_sums {
  /// Over the threads before this one, and over all.
  Integer below;
  Integer total;
};

/// All threads of a block of whole warps call. Another barrier must come before they call again.
template <class Integer>
__device__ block_sums<Integer> sums_in_block(Integer mine) {
  __shared__ Integer of_warps[gpu::warp_size];
  const Integer in_warp = sum_of_lanes_below(mine);
  if (gpu::lane() == gpu::warp_size - 1) of_warps[gpu::warp_rank()] = in_warp + mine;
  __syncthreads();  // The warps' totals are there.
  const Integer theirs = gpu::lane() * gpu::warp_size < gpu::block_size() ? of_warps[gpu::lane()] : 0;
  return {in_warp + sum_of_lanes(gpu::lane() < gpu::warp_rank() ? theirs : 0), sum_of_lanes(theirs)};
}

}  // namespace warpfold::detail
