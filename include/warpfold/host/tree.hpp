// The tree and the cut tree on the CPU.
#pragma once

#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/tree.hpp>

namespace warpfold::detail {

/// The tree over all positions from 0, with those outside `[begin, end)` struck out; `leaf(i)` is position `i`'s
/// accumulator. Requires `begin < end`.
template <class Fold, class Leaf>
acc_t<Fold> cut_tree(const Fold& fold, const Leaf& leaf, std::int64_t begin, std::int64_t end) {
  constexpr int unrolled = sizeof(acc_t<Fold>) <= 32 ? 16 : 1;
  if (end - begin == 1) return leaf(begin);
  if (end - begin == unrolled && begin % unrolled == 0) {
    return full_tree<unrolled>(fold, [&](int i) { return leaf(begin + i); });
  }
  const std::int64_t middle = split_of(begin, end - 1);
  const acc_t<Fold> left = cut_tree(fold, leaf, begin, middle);
  return fold(left, cut_tree(fold, leaf, middle, end));
}

}  // namespace warpfold::detail
