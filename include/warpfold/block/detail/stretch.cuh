// A block reduces a stretch of any length: each warp takes a whole subtree, unless the block can gather.
#pragma once

#include <warpfold/block/detail/exchange.cuh>
#include <warpfold/block/detail/gather.cuh>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/stretch.cuh>

namespace warpfold::detail {

/// The tiles of `block_reduce_stretch`.
template <class Fold, class Items>
using block_tile_shape = std::conditional_t<gathers<Fold> && !joins_in_slots<Fold>, gather_shape<Items>,
                                            tile_shape<first_fold_t<Fold>, Items>>;

/// The largest block that may call `block_reduce_stretch` with full tiles, and has the registers for it.
template <class Fold, class Items>
WARPFOLD_HOST_DEVICE constexpr int max_stretch_threads() {
  if constexpr (Fold::has_gatherer) {
    return Fold::gatherer_type::max_threads;
  } else if constexpr (joins_in_slots<Fold>) {
    return gpu::warp_size;
  } else if constexpr (gathers<Fold>) {
    return gpu::tuning::slot_threads(sizeof(acc_t<Fold>));
  } else {
    return gpu::tuning::lone_block_threads(sizeof(value_t<Items>), sizeof(acc_t<first_fold_t<Fold>>),
                                           sizeof(acc_t<Fold>));
  }
}

/// `block_reduce_stretch` by the tree.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> join_warp_stretches(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  using shape = tile_shape<first_fold_t<Fold>, Items, Size>;
  // A short stretch is over soonest with one row a warp.
  const int even_log2 = ceil_log2(n) - floor_log2(static_cast<unsigned>(gpu::block_size()) / gpu::warp_size);
  const bool by_rows = shape::is_specialised && even_log2 <= log2_of<shape::row_items>;
  const int share_log2 = by_rows ? log2_of<shape::row_items> : larger(log2_of<shape::items>, even_log2);
  const auto warps = static_cast<int>(ceil_shift(n, share_log2));
  const int warp = gpu::warp_rank();
  cell<acc_t<Fold>> mine;
  if (warp < warps) {
    const std::int64_t begin = std::int64_t{warp} << share_log2;
    if (!by_rows) {
      mine = reduce_stretch<Size>(fold, items + begin, smaller(n - begin, pow2(share_log2)), index + begin);
    } else if constexpr (shape::is_specialised) {
      const int count = at_most(n - begin, shape::row_items);
      mine = reduce_quickly(fold, items + begin, count, index + begin, [&](const first_fold_t<Fold>& first_fold) {
        return reduce_tile<1, false>(first_fold, items + begin, count, index + begin);
      });
    }
  }
  return join_warps(fold, mine.value, warps);
}

/// The tree over `n > 0` items, the first of which has the index `index`. All threads of a block with a full warp
/// call; thread 0 gets the result. A barrier must follow before the block's buffer is used again.
///
/// With full tiles it gathers in shared memory where the fold allows. That needs a block of whole warps, and
/// for a fold's own gatherer at most `max_stretch_threads`. `fold` may be a quick fold itself.
template <tile_size Size = tile_size::full, class Fold, class Items>
__device__ acc_t<Fold> block_reduce_stretch(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  if constexpr (gathers<Fold> && Size == tile_size::full) {
    const acc_t<Fold>& total = gather_stretch(fold, items, n, index);
    cell<acc_t<Fold>> acc;
    if (gpu::thread_rank() == 0) acc = total;
    return acc.value;
  } else {
    return join_warp_stretches<Size>(fold, items, n, index);
  }
}

}  // namespace warpfold::detail
