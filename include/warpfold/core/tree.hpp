// The tree: tree(x[0..n)) is x[0] for n = 1, else op(tree(x[0..p)), tree(x[p..n))), where p is the largest power of
// two below n. Here are its sequential forms.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// The tree over `leaf(First)` to `leaf(First + N - 1)`, unrolled. `N` is a power of two.
WARPFOLD_EITHER_SIDE
template <int N, int First = 0, class Fold, class Leaf>
WARPFOLD_HOST_DEVICE acc_t<Fold> full_tree(const Fold& fold, const Leaf& leaf) {
  if constexpr (N == 1) {
    return leaf(First);
  } else {
    const acc_t<Fold> left = full_tree<N / 2, First>(fold, leaf);
    return fold(left, full_tree<N / 2, First + N / 2>(fold, leaf));
  }
}

/// The same over the first `count > 0` of `N` leaves, for any `N`. It asks for no other leaf.
WARPFOLD_EITHER_SIDE
template <int N, int First = 0, class Fold, class Leaf>
WARPFOLD_HOST_DEVICE acc_t<Fold> tree_of_first(const Fold& fold, [[maybe_unused]] int count, const Leaf& leaf) {
  if constexpr (N == 1) {
    return leaf(First);
  } else {
    constexpr int half = 1 << log2_of<N - 1>;
    acc_t<Fold> acc = tree_of_first<half, First>(fold, count, leaf);
    if (First + half < count) overwrite(acc, fold(acc, tree_of_first<N - half, First + half>(fold, count, leaf)));
    return acc;
  }
}

/// The tree over the first `count` of `nodes`, which it overwrites. Each join has a guard of its own, which a GPU turns
/// into a predicate where nested guards would be branches.
template <class Fold, int N>
WARPFOLD_HOST_DEVICE acc_t<Fold> join_first(const Fold& fold, cell<acc_t<Fold>> (&nodes)[N], int count) {
  WARPFOLD_UNROLL
  for (int half = 1; half < N; half *= 2) {
    WARPFOLD_UNROLL
    for (int i = 0; i < N; i += 2 * half) {
      if (i + half < count) nodes[i] = fold(nodes[i].value, nodes[i + half].value);
    }
  }
  return nodes[0].value;
}

/// Builds the tree from left to right, as a binary counter counts: level `k` holds a whole subtree of `2^k` leaves
/// while bit `k` of the count is set. `Levels` is where they are kept:
///
///   levels.get(level)
///   levels.put(level, acc)
///   levels.join(fold, level, acc)    acc = fold(levels.get(level), acc)
template <class Levels, class Count = std::uint64_t>
struct subtree_stack {
  Levels levels;
  Count count = 0;

  /// Appends a whole subtree of `2^level` leaves, which must divide the count.
  template <class Fold>
  WARPFOLD_HOST_DEVICE void push(const Fold& fold, acc_t<Fold> acc, int level = 0) {
    carry(fold, acc, level);
  }

  /// `push`, in the caller's own accumulator.
  template <class Fold>
  WARPFOLD_HOST_DEVICE void carry(const Fold& fold, acc_t<Fold>& acc, int level = 0) {
    const Count before = count;
    count += Count{1} << level;
    WARPFOLD_UNROLL_BY(1)
    for (; (before >> level & 1) != 0; ++level) levels.join(fold, level, acc);
    levels.put(level, acc);
  }

  /// Turns `acc`, the tree of the last leaves, into that of all. They are no more than the lowest level holds.
  template <class Fold>
  WARPFOLD_HOST_DEVICE void close(const Fold& fold, acc_t<Fold>& acc) const {
    join_levels(fold, count, acc);
  }

  /// Requires a leaf.
  template <class Fold>
  WARPFOLD_HOST_DEVICE acc_t<Fold> total(const Fold& fold) const {
    acc_t<Fold> acc = levels.get(lowest_bit(count));
    join_levels(fold, count & (count - 1), acc);
    return acc;
  }

 private:
  template <class Fold>
  WARPFOLD_HOST_DEVICE void join_levels(const Fold& fold, Count which, acc_t<Fold>& acc) const {
    WARPFOLD_UNROLL_BY(1)
    for (; which != 0; which &= which - 1) levels.join(fold, lowest_bit(which), acc);
  }
};

/// Levels in an array of one thread's own.
template <class Acc, int Count>
class own_levels {
 public:
  WARPFOLD_HOST_DEVICE const Acc& get(int level) const { return at_[level].acc; }
  WARPFOLD_HOST_DEVICE void put(int level, const Acc& acc) { overwrite(at_[level].acc, acc); }
  template <class Fold>
  WARPFOLD_HOST_DEVICE void join(const Fold& fold, int level, Acc& acc) const {
    overwrite(acc, fold(get(level), acc));
  }

 private:
  // Unlike a `cell`, this is not zeroed: most levels are never touched.
  union slot {
    Acc acc;
    WARPFOLD_HOST_DEVICE slot() {}  // NOLINT(modernize-use-equals-default)
  };

  slot at_[Count];
};

}  // namespace warpfold::detail
