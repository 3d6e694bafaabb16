// grid::reduce_into: a kernel ends with one result for its whole grid.
#pragma once

#include <warpfold/block/reduce.cuh>
#include <warpfold/block/reduce_range.cuh>
#include <warpfold/core/access.hpp>
#include <warpfold/core/maybe.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/publish.cuh>
#include <warpfold/gpu/ticket.cuh>
#include <warpfold/grid/scratch.cuh>
#include <warpfold/warp/detail/contribution.cuh>
#include <warpfold/warp/partial.cuh>

namespace warpfold {
namespace detail {

/// The tree over `n > 0` partials, which it may overwrite. All threads of a block of any size call; thread 0 gets it.
template <class Fold>
__device__ acc_t<Fold> join_block_partials(const Fold& fold, acc_t<Fold>* partials, std::int64_t n) {
  if (gpu::block_size() >= gpu::warp_size) return block_reduce_stretch<tile_size::lean>(fold, partials, n, 0);
  return join_lane_shares(fold, n, [&](std::int64_t begin, std::int64_t end) {
    // A stack never has more levels than it was given leaves, so it fits in the place of those already read.
    subtree_stack<gpu::published_levels<acc_t<Fold>>> stack{{partials + begin}};
    return reduce_alone(fold, partials, begin, end, stack);
  });
}

}  // namespace detail

namespace grid {

/// Reduces every thread's `x` to `*out`: each block's items by the tree, then the blocks by the tree, in block order.
/// `x` is an item, an array of adjacent items or a `partial`. An item's index is its place in the grid. All threads of
/// the grid call, once. No block waits for another, so `*out` is ready only when the kernel has ended.
template <class X, class Out, class Reducer, class ScratchReducer, class Item>
__device__ void reduce_into(const X& x, Out out, const Reducer& reducer, scratch_view<ScratchReducer, Item> scratch) {
  using namespace detail;
  const auto thread_fold = fold_for(x, reducer);
  static_assert(std::is_same_v<std::decay_t<Reducer>, std::decay_t<ScratchReducer>> &&
                    std::is_same_v<typename decltype(thread_fold)::item_type, Item>,
                "warpfold: the grid's scratch was made for another reducer or item type");
  const std::int64_t blocks = std::int64_t{gridDim.x} * gridDim.y * gridDim.z;
  const std::int64_t block = blockIdx.x + gridDim.x * (blockIdx.y + std::int64_t{gridDim.y} * blockIdx.z);
  require(blocks <= scratch.max_blocks, "warpfold: the grid has more blocks than its scratch was made for");

  const auto acc =
      block_reduce_threads(thread_fold, x, block * gpu::block_size() + gpu::thread_rank(), gpu::block_size());
  if (gpu::thread_rank() == 0) gpu::publish(scratch.blocks[block], as_maybe(thread_fold, acc));
  if (!gpu::is_last_to_arrive(scratch.arrived, static_cast<unsigned long long>(blocks))) return;

  using blocks_fold = maybe_fold<fold_t<side::in_kernel, Reducer, Item>>;
  const joining_fold<blocks_fold> fold{blocks_fold{make_fold<side::in_kernel, Item>(reducer)}};
  const auto total = join_block_partials(fold, scratch.blocks, blocks);
  if (gpu::thread_rank() == 0) gpu::publish_result(checked(out, scratch.faults), result_from(fold, total));
  __syncthreads();  // The block's buffer is free for the caller's next reduction.
}

}  // namespace grid
}  // namespace warpfold
