// A full warp reduces a stretch of any length.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/tile.cuh>
#include <warpfold/warp/detail/unordered.cuh>

namespace warpfold::detail {

/// The levels of a `subtree_stack`, one in each lane. All 32 lanes call, and only lane 0's accumulators count.
template <class Acc>
struct lane_levels {
  cell<Acc> held;

  __device__ void put(int level, const Acc& acc) {
    const Acc first = gpu::shuffle(gpu::all_lanes, acc, 0);
    if (gpu::lane() == level) held = first;
  }

  template <class Fold>
  __device__ void join(const Fold& fold, int level, Acc& acc) const {
    const Acc left = gpu::shuffle(gpu::all_lanes, held.value, level);
    if (gpu::lane() == 0) overwrite(acc, fold(left, acc));
  }
};

/// The same in local memory, where a wide accumulator takes no registers between one tile and the next.
template <class Acc>
struct stored_lane_levels {
  using words = gpu::words<Acc>;
  volatile std::uint32_t held[words::count] = {};

  __device__ void put(int level, const Acc& acc) {
    const auto first = gpu::shuffle(gpu::all_lanes, from_bytes<words>(acc), 0);
    if (gpu::lane() != level) return;
    WARPFOLD_UNROLL
    for (int i = 0; i < words::count; ++i) held[i] = first.at[i];
  }

  template <class Fold>
  __device__ void join(const Fold& fold, int level, Acc& acc) const {
    words left;
    WARPFOLD_UNROLL
    for (int i = 0; i < words::count; ++i) left.at[i] = __shfl_sync(gpu::all_lanes, +held[i], level);
    if (gpu::lane() == 0) overwrite(acc, fold(from_bytes<Acc>(left), acc));
  }
};

/// The tree over `n > 0` items, from `subtree(at, count)` for each `Size` of them. Lane 0 has those, and gets the
/// result.
template <int Size, class Fold, class Subtree>
__device__ acc_t<Fold> join_subtrees(const Fold& fold, std::int64_t n, const Subtree& subtree) {
  subtree_stack<lane_levels<acc_t<Fold>>, unsigned> stack;
  WARPFOLD_UNROLL_BY(1)
  for (;;) {
    const std::int64_t at = std::int64_t{stack.count} * Size;
    acc_t<Fold> acc = subtree(at, at_most(n - at, Size));
    if (n - at <= Size) {
      stack.close(fold, acc);
      return acc;
    }
    stack.carry(fold, acc);
  }
}

/// The tree over the `count > 0` items of a tile. Lane 0 gets it.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> reduce_any_tile(const Fold& fold, const Items& items, int count, std::int64_t index) {
  using shape = tile_shape<Fold, Items, Size>;
  if constexpr (shape::is_specialised) {
    if (count == shape::items) return reduce_tile<shape::rows, true, Size>(fold, items, count, index);
  }
  return reduce_tile<shape::rows, false, Size>(fold, items, count, index);
}

/// The ordered tree over `n > 0` items, for a narrow accumulator. Lane 0 gets it.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> reduce_in_tiles(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  return join_subtrees<tile_shape<Fold, Items, Size>::items>(
      fold, n, [&](std::int64_t at, int count) { return reduce_any_tile<Size>(fold, items + at, count, index + at); });
}

/// The ordered tree for a wide accumulator, of which a lane can hold only a few. A tile is one row of long packs, and
/// what is left after the last whole tile goes 32 items at a time, so that all share one join of the lanes.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> reduce_wide(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  using shape = tile_shape<Fold, Items, Size>;
  const int lane = gpu::lane();
  subtree_stack<stored_lane_levels<acc_t<Fold>>, unsigned> stack;  // A leaf is 32 items.
  WARPFOLD_UNROLL_BY(1)
  for (;;) {
    const std::int64_t at = std::int64_t{stack.count} * gpu::warp_size;
    const bool is_tile = shape::pack_items > 1 && n - at >= shape::row_items;
    const int count = is_tile ? shape::row_items : at_most(n - at, gpu::warp_size);
    cell<acc_t<Fold>> mine;
    if (is_tile) {
      typename shape::pack loaded[1];
      load_rows<shape::pack_items>(loaded, items + at, gpu::warp_size);
      mine = reduce_pack<shape::pack_items>(fold, loaded[0], index + at + lane * shape::pack_items);
    } else if (lane < count) {
      mine = fold.lift(read<side::in_kernel>(items, at + lane), index + at + lane);
    }
    WARPFOLD_UNROLL_BY(1)
    for (int stride = 1; stride < smaller(count, gpu::warp_size); stride *= 2) {
      join_from_above(fold, mine.value, whole_warp(), smaller(count, gpu::warp_size), stride);
    }
    if (at + count == n) {
      stack.close(fold, mine.value);
      return mine.value;
    }
    stack.carry(fold, mine.value, is_tile ? log2_of<shape::pack_items> : 0);
  }
}

/// `reduce_stretch` without the fold's quick fold.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> reduce_plainly(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  if constexpr (Fold::order_free) {
    return reduce_unordered<Size>(fold, items, n, index);
  } else if constexpr (sizeof(acc_t<Fold>) > gpu::tuning::narrow_bytes(Size)) {
    return reduce_wide<Size>(fold, items, n, index);
  } else {
    return reduce_in_tiles<Size>(fold, items, n, index);
  }
}

/// The fold that sees a stretch's items.
template <class Fold>
using first_fold_t = std::conditional_t<Fold::has_quick, quick_t<Fold>, Fold>;

/// Whether lane 0's `acc` of `quick` holds, in which case lane 0 gets the fold's own in `widened`. All 32 lanes call.
template <class Quick, class Acc>
__device__ bool widen_first(const Quick& quick, const acc_t<Quick>& acc, cell<Acc>& widened) {
  const bool is_first = gpu::lane() == 0;
  if constexpr (Quick::can_fail) {
    if (__any_sync(gpu::all_lanes, is_first && !quick.holds(acc)) != 0) return false;
  }
  if (is_first) widened = quick.widen(acc);
  return true;
}

/// The accumulator of `count` items, up to `quick_items`, from `reduce(first_fold)`. Lane 0 has that, and gets this.
template <class Fold, class Items, class Reduce>
__device__ acc_t<Fold> reduce_quickly(const Fold& fold, [[maybe_unused]] const Items& items, [[maybe_unused]] int count,
                                      [[maybe_unused]] std::int64_t index, const Reduce& reduce) {
  if constexpr (Fold::has_quick) {
    const auto quick = quick_of(fold, index);
    cell<acc_t<Fold>> acc;
    [[maybe_unused]] const bool holds = widen_first(quick, reduce(quick), acc);
    if constexpr (quick_t<Fold>::can_fail) {
      if (!holds) return reduce_plainly<tile_size::lean>(fold, items, count, index);
    }
    return acc.value;
  } else {
    return reduce(fold);
  }
}

/// The tree over `n > 0` items, the first of which has the index `index`. All 32 lanes call; lane 0 gets the result.
/// `fold` may be a quick fold itself.
template <tile_size Size = tile_size::full, class Fold, class Items>
__device__ acc_t<Fold> reduce_stretch(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  if constexpr (has_lane_quick<Fold>) {
    return reduce_unordered<Size>(fold, items, n, index);
  } else if constexpr (Size == tile_size::lean && Fold::has_quick && quick_t<Fold>::can_fail) {
    // A stack of subtrees beside the second attempt would take too many registers, so there is one attempt for all.
    const auto quick = quick_of(fold, index);
    cell<acc_t<Fold>> acc;
    if (n <= quick_items && widen_first(quick, reduce_plainly<Size>(quick, items, n, index), acc)) return acc.value;
    return reduce_plainly<Size>(fold, items, n, index);
  } else if constexpr (Fold::has_quick) {
    // An ordered quick fold is widened after each tile, which spares it a stack of its own.
    using quick = quick_t<Fold>;
    constexpr int size = quick::order_free ? quick_items : tile_shape<quick, Items, Size>::items;
    return join_subtrees<size>(fold, n, [&](std::int64_t at, int count) {
      return reduce_quickly(fold, items + at, count, index + at, [&](const quick& first_fold) {
        if constexpr (quick::order_free) {
          return reduce_unordered<Size>(first_fold, items + at, count, index + at);
        } else {
          return reduce_any_tile<Size>(first_fold, items + at, count, index + at);
        }
      });
    });
  } else {
    return reduce_plainly<Size>(fold, items, n, index);
  }
}

}  // namespace warpfold::detail
