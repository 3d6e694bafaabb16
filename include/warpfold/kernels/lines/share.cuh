// One thread reduces its share of a staged line. A warp's lanes mostly have shares of one length, so the guards here
// are branches that they take together.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/loose_pack.cuh>
#include <warpfold/gpu/tuning/lines.hpp>
#include <warpfold/kernels/lines/staged_items.cuh>

namespace warpfold::detail {

/// Whether a thread adds its items to one accumulator, instead of building their tree.
template <class Fold>
inline constexpr bool adds_in_turn =
    Fold::order_free &&
    (Fold::has_add || gpu::tuning::max_share_items(sizeof(acc_t<Fold>)) < gpu::tuning::max_share_items(1));

template <class Fold>
inline constexpr int max_share_of = smaller(
    gpu::tuning::max_share_items(adds_in_turn<Fold> ? 1 : sizeof(acc_t<Fold>), sizeof(typename Fold::item_type)),
    may_be_null<typename Fold::item_type> ? max_nullable_share : INT32_MAX);

/// The longest share of a job's fold. If its quick fold can fail, both must be able to take it.
template <class Fold>
inline constexpr int max_share_for = smaller(
    max_share_of<quick_t<Fold>>, max_share_of<std::conditional_t<quick_t<Fold>::can_fail, Fold, quick_t<Fold>>>);

/// The tree over the first `N` of `count > 0` items, or over all if they are fewer. The first has the index `index`.
/// Above a pack, the two halves are turns of a loop, so that the code of a pack exists once.
template <int N, class Fold, class Staged>
__device__ acc_t<Fold> reduce_subtree(const Fold& fold, const Staged& items, int count, std::int64_t index) {
  if constexpr (N > gpu::tuning::line_pack_items) {
    cell<acc_t<Fold>> left;
    WARPFOLD_UNROLL_BY(1)
    for (int at = 0;; at = N / 2) {
      acc_t<Fold> half = reduce_subtree<N / 2>(fold, items + at, count - at, index + at);
      if (at != 0) return fold(left.value, half);
      if (count <= N / 2) return half;
      left = half;
    }
  } else {
    if constexpr (N > gpu::tuning::few_line_items || N == max_share_of<Fold>) {
      if (count >= N) {
        return with_pack<N>(items, [&](const auto& pack) {
          return full_tree<N>(fold, [&](int i) { return fold.lift(pack[i], index + i); });
        });
      }
    }
    return reduce_loose_pack(fold, staged_pack<Staged, N>{items}, smaller(count, N) - 1, index);
  }
}

/// Joins `count > 0` items into `acc`, which holds nothing yet if `is_first`. For a fold that is order-free.
template <class Fold, class Staged>
__device__ void add_share(const Fold& fold, cell<acc_t<Fold>>& acc, bool is_first, Staged items, int count,
                          std::int64_t index) {
  if constexpr (adds_in_turn<Fold>) {
    const auto add = [&](const typename Fold::item_type& item, int i) {
      if (i == 0 && is_first) {
        acc = fold.lift(item, index);
      } else {
        add_item(fold, acc.value, item, index + i);
      }
    };
    if constexpr (Fold::has_add && sizeof(acc_t<Fold>) <= gpu::tuning::unrolled_add_bytes) {
      constexpr int size = gpu::tuning::line_pack_items;
      WARPFOLD_UNROLL_BY(1)
      for (; count >= size; count -= size, items = items + size, index += size, is_first = false) {
        with_pack<size>(items, [&](const auto& pack) {
          WARPFOLD_UNROLL
          for (int i = 0; i < size; ++i) add(pack[i], i);
        });
      }
    }
    WARPFOLD_UNROLL_BY(1)
    for (int i = 0; i < count; ++i) add(items[i], i);
  } else {
    const acc_t<Fold> share = reduce_subtree<max_share_of<Fold>>(fold, items, count, index);
    if (is_first) {
      acc = share;
    } else {
      acc = fold(acc.value, share);
    }
  }
}

/// The tree over `count` items, from 1 to `MaxCount`, which is at most `max_share_of<Fold>`.
template <int MaxCount, class Fold, class Staged>
__device__ acc_t<Fold> reduce_share(const Fold& fold, const Staged& items, int count, std::int64_t index) {
  if constexpr (adds_in_turn<Fold>) {
    cell<acc_t<Fold>> acc;
    add_share(fold, acc, true, items, smaller(count, MaxCount), index);
    return acc.value;
  } else {
    return reduce_subtree<MaxCount>(fold, items, count, index);
  }
}

}  // namespace warpfold::detail
