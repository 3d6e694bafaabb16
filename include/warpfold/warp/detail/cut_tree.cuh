// The cut tree: the tree of all positions, in which no join crosses a head (the first item of a run or segment).
//
// A node keeps only its first and its last piece. Each boundary between two items is the middle of one node, and owns
// one slot: it holds the item behind the boundary, or, if that is no head, the join made there. The piece from `a` to
// `z` therefore ends up in the slot `split_of(a, z)`, and no result has to be moved or scanned.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/gpu/lanes.cuh>

namespace warpfold::detail {

template <class Acc>
struct end_pieces {
  cell<Acc> first;
  cell<Acc> last;
};

/// Within a lane. `slots` holds the lifted items, and bit `i` of `heads` says whether item `i` is a head.
template <int N, int First = 0, class Fold, int Items>
__device__ end_pieces<acc_t<Fold>> cut_items(const Fold& fold, cell<acc_t<Fold>> (&slots)[Items],
                                             [[maybe_unused]] unsigned heads) {
  if constexpr (N == 1) {
    return {slots[First], slots[First]};
  } else {
    constexpr int middle = First + N / 2;
    constexpr unsigned half = low_bits(N / 2);
    const auto left = cut_items<N / 2, First>(fold, slots, heads);
    const auto right = cut_items<N / 2, middle>(fold, slots, heads);
    if ((heads >> middle & 1) == 0) slots[middle] = fold(left.last.value, right.first.value);
    // The join takes the place of an end piece if no head lies between the two.
    return {gpu::select((heads & half << (First + 1)) != 0, left.first.value, slots[middle].value),
            gpu::select((heads & half << middle) != 0, right.last.value, slots[middle].value)};
  }
}

/// Where the heads of a warp's lanes are. Lanes that hold nothing count as starting with a head.
struct lane_heads {
  /// The lanes whose first item is a head.
  unsigned at_start;
  /// The lanes with a head after their first item.
  unsigned inside;

  [[nodiscard]] __device__ unsigned anywhere() const { return at_start | inside; }
};

/// Across the first `lanes` lanes of those in `mask`, which all call. A lane that does not start with a head gets the
/// join at its start in `slot`. Afterwards lane 0 holds the first piece of all, and, if `lanes` is a power of two, the
/// last lane holds the last.
template <class Fold>
__device__ void cut_lanes(const Fold& fold, end_pieces<acc_t<Fold>>& mine, cell<acc_t<Fold>>& slot, lane_heads heads,
                          unsigned mask, int lanes) {
  const int lane = gpu::lane();
  const bool continues = (heads.at_start >> lane & 1) == 0;
  // How far this lane's first piece reaches to the right, and its last piece to the left, in lane boundaries.
  const int ahead = __clz(static_cast<int>(__brev((heads.inside | heads.at_start >> 1) >> lane)));
  const int behind = __clz(static_cast<int>(heads.anywhere() << (31 - lane)));
  WARPFOLD_UNROLL_BY(sizeof(slot) <= 32 ? 5 : 1)
  for (int half = 1; half < gpu::warp_size; half *= 2) {
    if (half >= lanes) break;
    // A node's first piece lies in its first lane and its last piece in its last lane; other lanes' are not used again.
    const int middle = (lane & ~(2 * half - 1)) + half;
    const acc_t<Fold> left = gpu::shuffle_up(mask, mine.last.value, 1);
    if (lane == middle && continues) slot = fold(left, mine.first.value);
    // A lane that does not exist would give bytes that are no accumulator.
    const bool has_middle = mask == gpu::all_lanes || (mask >> middle & 1) != 0;
    const acc_t<Fold> joined = gpu::shuffle(mask, slot.value, has_middle ? middle : lane);
    if (ahead >= half) mine.first = joined;
    if (behind >= half) mine.last = joined;
  }
}

/// The last set bit of `bits` at or below `position`, which must exist.
__device__ inline int last_at_or_below(unsigned bits, int position) {
  return 31 - __clz(static_cast<int>(bits & low_bits(position + 1)));
}

/// The first set bit of `bits` above `position`, or 32.
__device__ inline int first_above(unsigned bits, int position) {
  return __clz(static_cast<int>(__brev(bits & ~low_bits(position + 1))));
}

}  // namespace warpfold::detail
