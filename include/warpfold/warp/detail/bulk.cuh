// The accumulator of one pack. Some built-ins have a step that gives the tree's result in fewer instructions.
//
// Adaptors derive from the fold that they wrap, so the second argument picks the step by the innermost reducer, while
// the first still maps the items.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/reducers/arg_extrema.hpp>
#include <warpfold/reducers/arithmetic.hpp>

namespace warpfold::detail {

template <class T>
inline constexpr bool is_short_integer = std::is_integral_v<T> && sizeof(T) <= 2;

template <int N, class Fold, class Pack>
__device__ acc_t<Fold> bulk_step(const Fold& fold, const void* /*any reducer*/, const Pack& pack, std::int64_t index) {
  return full_tree<N>(fold, [&](int i) { return lift_item(fold, pack[i], index + i); });
}

/// A pack of short integers cannot overflow an `int`, so it is widened once.
template <int N, class Fold, class Pack, side Side, class Item, class Acc,
          std::enable_if_t<is_short_integer<Item> && std::is_integral_v<Acc> && sizeof(Acc) == 8, int> = 0>
__device__ Acc bulk_step(const Fold& fold, const arithmetic_fold<Side, verb::add, Item, Acc>* /*sum*/, const Pack& pack,
                         std::int64_t /*index*/) {
  int total = 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) total += fold.map(pack[i]);
  return static_cast<Acc>(total);
}

/// Within a pack an index is a few bits, and later items have greater ones.
template <int N, class Fold, class Pack, side Side, extreme Which, class Item,
          std::enable_if_t<is_number<Item>, int> = 0>
__device__ indexed<Item> bulk_step(const Fold& fold, const arg_extreme_fold<Side, Which, Item>* /*argmax*/,
                                   const Pack& pack, std::int64_t index) {
  if constexpr (is_short_integer<Item>) {
    // The value above its position, which for argmax is counted backwards: one comparison settles ties too.
    constexpr bool least = Which == extreme::least;
    const auto key = [&](int i) { return fold.map(pack[i]) * 256 + (least ? i : 255 - i); };
    int best = key(0);
    WARPFOLD_UNROLL
    for (int i = 1; i < N; ++i) best = least ? smaller(best, key(i)) : larger(best, key(i));
    return {static_cast<Item>(best >> 8), index + (least ? best & 255 : 255 - (best & 255))};
  } else {
    Item best = fold.map(pack[0]);
    int position = 0;
    WARPFOLD_UNROLL
    for (int i = 1; i < N; ++i) {
      const Item item = fold.map(pack[i]);
      if (!Fold::wins(item, best)) continue;
      overwrite(best, item);
      position = i;
    }
    return {best, index + position};
  }
}

/// The tree over the `N` items of `pack`, the first of which has the index `index`.
template <int N, class Fold, class Pack>
__device__ acc_t<Fold> reduce_pack(const Fold& fold, const Pack& pack, std::int64_t index) {
  return bulk_step<N>(fold, &fold, pack, index);
}

}  // namespace warpfold::detail
