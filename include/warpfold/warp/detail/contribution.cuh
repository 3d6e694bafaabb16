// A call inside a kernel takes an item, an array of adjacent items or a `partial` from each thread. The overloads here
// make them alike: `fold_for` gives the fold that joins the threads, and `contribution` a thread's accumulator for it.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/maybe.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/warp/partial.cuh>

namespace warpfold::detail {

/// The first `count` nodes at one level of the tree over some adjacent threads' items.
template <class Acc, int Nodes>
struct node_row {
  cell<Acc> at[Nodes];
  std::int16_t count;
  /// How often the nodes have been joined in pairs.
  std::int16_t level;
};

/// Joins threads that each hold an odd number of subtrees. Their items are no subtree then, so a join lays two rows end
/// to end and goes up by one level only:
///
///   (a b c) and (d e f)   give   (ab cd ef)
template <class Fold, int Nodes>
struct node_row_fold : basic_fold<typename Fold::item_type, node_row<acc_t<Fold>, Nodes>> {
  using acc_type = node_row<acc_t<Fold>, Nodes>;
  using result_type = result_t<Fold>;
  static constexpr bool has_identity = true;

  Fold inner;

  __device__ acc_type operator()(const acc_type& a, acc_type b) const {
    // The left row is full. The right one is from fewer threads if it is the last, and then has to catch up.
    WARPFOLD_UNROLL_BY(1)
    while (b.level < a.level) b = in_pairs<Nodes>([&](int i) { return b.at[i].value; }, b.count, b.level);
    return in_pairs<2 * Nodes>([&](int i) { return i < Nodes ? a.at[i].value : b.at[i - Nodes].value; },
                               Nodes + b.count, a.level);
  }
  __device__ result_type finish(const acc_type& row) const {
    return row.count > 0 ? result_from(inner, top_of(row)) : empty_result_or_fail(inner);
  }
  __device__ acc_type identity() const { return {}; }

  __device__ acc_t<Fold> top_of(const acc_type& row) const {
    return tree_of_first<Nodes>(inner, row.count, [&](int i) { return row.at[i].value; });
  }

 private:
  /// The level above `node(0)` to `node(count - 1)`, which are at most `MaxCount`.
  template <int MaxCount, class Node>
  __device__ acc_type in_pairs(const Node& node, int count, int level) const {
    acc_type above{{}, static_cast<std::int16_t>((count + 1) / 2), static_cast<std::int16_t>(level + 1)};
    WARPFOLD_UNROLL
    for (int i = 0; i < MaxCount; i += 2) {
      above.at[i / 2] = node(i);
      if (i + 1 < MaxCount && i + 1 < count) above.at[i / 2] = inner(node(i), node(i + 1));
    }
    return above;
  }
};

template <class Item, class Reducer>
__device__ auto fold_for(const Item& /*x*/, const Reducer& reducer) {
  return make_fold<side::in_kernel, Item>(reducer);
}

template <class Gatherer, class Item, class Reducer>
__device__ auto fold_for(const partial<Gatherer, Item>& /*x*/, const Reducer& reducer) {
  static_assert(std::is_same_v<std::decay_t<Gatherer>, std::decay_t<Reducer>>,
                "warpfold: a partial must be reduced with the reducer that it was made for");
  return maybe_fold<fold_t<side::in_kernel, Reducer, Item>>{make_fold<side::in_kernel, Item>(reducer)};
}

template <class Item, int N, class Reducer>
__device__ auto fold_for(const Item (& /*x*/)[N], const Reducer& reducer) {
  static_assert(N <= 1024, "warpfold: a thread's array must not exceed 1,024 items: use reduce_range, or a partial");
  using fold = fold_t<side::in_kernel, Reducer, Item>;
  constexpr int subtrees = N / (N & -N);
  if constexpr (subtrees == 1 || fold::order_free) {
    return make_fold<side::in_kernel, Item>(reducer);
  } else {
    return node_row_fold<fold, subtrees>{{}, make_fold<side::in_kernel, Item>(reducer)};
  }
}

/// The accumulator of the first `count > 0` of `N` adjacent items, the first of which has the index `index`.
template <int N, class Fold>
__device__ acc_t<Fold> reduce_own_items(const Fold& fold, const typename Fold::item_type* items, int count,
                                        std::int64_t index) {
  if constexpr (Fold::has_quick && !quick_t<Fold>::can_fail) {
    const auto quick = quick_of(fold, index);
    return quick.widen(reduce_own_items<N>(quick, items, count, index));
  } else if constexpr (Fold::order_free && Fold::has_add) {
    acc_t<Fold> acc = fold.lift(items[0], index);
    WARPFOLD_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i < count) add_item(fold, acc, items[i], index + i);
    }
    return acc;
  } else {
    return tree_of_first<N>(fold, count, [&](int i) { return fold.lift(items[i], index + i); });
  }
}

template <int N, class Fold, int Nodes>
__device__ node_row<acc_t<Fold>, Nodes> reduce_own_items(const node_row_fold<Fold, Nodes>& fold,
                                                         const typename Fold::item_type* items, int count,
                                                         std::int64_t index) {
  constexpr int size = N / Nodes;
  node_row<acc_t<Fold>, Nodes> row{{}, static_cast<std::int16_t>(ceil_div(count, size)), 0};
  WARPFOLD_UNROLL
  for (int first = 0; first < N; first += size) {
    if (first < count)
      row.at[first / size] = reduce_own_items<size>(fold.inner, items + first, count - first, index + first);
  }
  return row;
}

/// A thread's array, where only the first `count` items of all threads together are reduced.
template <class Item, int N>
struct counted_items {
  const Item* items;
  int count;
};

/// `rank` is the thread's place among those whose items are numbered together.
template <class Fold, class Item>
__device__ acc_t<Fold> contribution(const Fold& fold, const Item& x, std::int64_t rank) {
  return fold.lift(x, rank);
}

template <class Fold, class Gatherer, class Item>
__device__ acc_t<Fold> contribution(const Fold& /*fold*/, const partial<Gatherer, Item>& x, std::int64_t /*rank*/) {
  return x.gathered();
}

template <class Fold, class Item, int N>
__device__ acc_t<Fold> contribution(const Fold& fold, const Item (&x)[N], std::int64_t rank) {
  return reduce_own_items<N>(fold, &x[0], N, rank * N);
}

template <class Fold, class Item, int N>
__device__ acc_t<Fold> contribution(const Fold& fold, const counted_items<Item, N>& x, std::int64_t rank) {
  return reduce_own_items<N>(fold, x.items, smaller(x.count - static_cast<int>(rank) * N, N), rank * N);
}

/// What stands for `x` in a call on the first `count > 0` items of a warp or a block.
template <class X>
__device__ const X& cut_to(const X& x, std::int64_t /*count*/) {
  return x;
}

template <class Item, int N>
__device__ counted_items<Item, N> cut_to(const Item (&x)[N], std::int64_t count) {
  return {&x[0], at_most(count, 1024 * N)};
}

/// How many of `threads` threads hold some of the first `count` items.
template <class X>
__device__ int threads_holding(std::int64_t count, int threads) {
  constexpr int each = std::is_array_v<X> ? static_cast<int>(std::extent_v<X>) : 1;
  return (at_most(count, threads * each) + each - 1) / each;
}

/// The accumulator that the reducer's own fold has for the threads that `acc` joins, if they hold any item.
template <class Fold>
__device__ maybe<acc_t<Fold>> as_maybe(const Fold& /*fold*/, const acc_t<Fold>& acc) {
  return {acc, true};
}

template <class Fold>
__device__ maybe<acc_t<Fold>> as_maybe(const maybe_fold<Fold>& /*fold*/, const acc_t<maybe_fold<Fold>>& acc) {
  return acc;
}

template <class Fold, int Nodes>
__device__ maybe<acc_t<Fold>> as_maybe(const node_row_fold<Fold, Nodes>& fold,
                                       const acc_t<node_row_fold<Fold, Nodes>>& row) {
  return {fold.top_of(row), true};
}

}  // namespace warpfold::detail
