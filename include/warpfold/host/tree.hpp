// The tree on the CPU.
#pragma once

#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/tree.hpp>

namespace warpfold::detail {

/// The tree over `leaf(begin)` to `leaf(end - 1)`. Requires `begin < end`.
template <class Fold, class Leaf>
acc_t<Fold> tree_of(const Fold& fold, const Leaf& leaf, std::int64_t begin, std::int64_t end) {
  constexpr int unrolled = sizeof(acc_t<Fold>) <= 32 ? 16 : 1;
  if (end - begin == 1) return leaf(begin);
  if (end - begin == unrolled) return full_tree<unrolled>(fold, [&](int i) { return leaf(begin + i); });
  const std::int64_t middle = begin + pow2(floor_log2(end - begin - 1));
  const acc_t<Fold> left = tree_of(fold, leaf, begin, middle);
  return fold(left, tree_of(fold, leaf, middle, end));
}

/// The result for `n` items, whose indices count from 0. If there are none, the fold must have an identity.
template <class Fold, class Items>
result_t<Fold> result_of_group(const Fold& fold, const Items& items, std::int64_t n) {
  if (n == 0) return empty_result_or_fail(fold);
  const auto leaf = [&](std::int64_t i) { return fold.lift(read<side::host>(items, i), i); };
  return result_from(fold, tree_of(fold, leaf, 0, n));
}

}  // namespace warpfold::detail
