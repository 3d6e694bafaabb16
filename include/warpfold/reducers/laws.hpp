// commutative, associative and order_free: the caller vouches for a law.
#pragma once

#include <warpfold/core/std.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold {
namespace detail {

template <class Inner>
struct commutative_fold : wrapper<Inner> {
  static constexpr bool declared_commutative = true;
  // Regrouping floats changes their rounding, so only integers leave the ordered tree.
  static constexpr bool order_free = Inner::order_free || is_integer<acc_t<Inner>>;
  static constexpr bool symmetric = Inner::symmetric || order_free;

  WARPFOLD_HOST_DEVICE explicit commutative_fold(const Inner& fold) : wrapper<Inner>(fold) {}
};

template <class Inner>
struct associative_fold : wrapper<Inner> {
  using doubts = std::false_type;

  WARPFOLD_HOST_DEVICE explicit associative_fold(const Inner& fold) : wrapper<Inner>(fold) {}
};

template <class Inner>
struct order_free_fold : wrapper<Inner> {
  static constexpr bool declared_commutative = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  // Otherwise the inner quick fold would not know that order is free.
  static constexpr bool has_quick = Inner::has_quick && Inner::order_free;

  WARPFOLD_HOST_DEVICE explicit order_free_fold(const Inner& fold) : wrapper<Inner>(fold) {}
};

template <template <class> class Vouched, class Reducer>
struct vouched_reducer : adaptor {
  Reducer inner;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return Vouched<fold_t<Side, Reducer, Item, Init>>{make_fold<Side, Item, Init>(inner)};
  }
  WARPFOLD_EITHER_SIDE
  template <class Other>
  WARPFOLD_HOST_DEVICE vouched_reducer<Vouched, Other> around(const Other& other) const {
    return {{}, other};
  }
};

}  // namespace detail

/// Vouches that `op(a, b)` equals `op(b, a)`. An integer accumulator may then be reduced in any order.
WARPFOLD_EITHER_SIDE
template <class Reducer>
WARPFOLD_HOST_DEVICE detail::vouched_reducer<detail::commutative_fold, Reducer> commutative(Reducer reducer) {
  return {{}, reducer};
}

/// Vouches that `op(op(a, b), c)` equals `op(a, op(b, c))`, which turns the spot check of that law off.
WARPFOLD_EITHER_SIDE
template <class Reducer>
WARPFOLD_HOST_DEVICE detail::vouched_reducer<detail::associative_fold, Reducer> associative(Reducer reducer) {
  return {{}, reducer};
}

/// Vouches that no order or grouping of the items changes a bit of the result, as for a histogram. Each thread may then
/// keep one accumulator for any items, and use the reducer's `add` on it.
WARPFOLD_EITHER_SIDE
template <class Reducer>
WARPFOLD_HOST_DEVICE detail::vouched_reducer<detail::order_free_fold, Reducer> order_free(Reducer reducer) {
  return {{}, reducer};
}

}  // namespace warpfold
