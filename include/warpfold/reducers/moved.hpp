// Reduces items that have been put in another order. Each still has its position in the input as its index.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/access.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold::detail {

/// What was moved is the item's position in `values`.
template <side Side, class Values>
struct only_position {
  using moved_type = std::int64_t;

  Values values;

  WARPFOLD_HOST_DEVICE value_t<Values> item(std::int64_t position) const { return read<Side>(values, position); }
  static WARPFOLD_HOST_DEVICE std::int64_t position(std::int64_t moved) { return moved; }
};

/// What was moved is the item and its position.
template <class Item, class Position>
struct item_and_position {
  using moved_type = cuda::std::tuple<Item, Position>;

  static WARPFOLD_HOST_DEVICE Item item(const moved_type& moved) { return cuda::std::get<0>(moved); }
  static WARPFOLD_HOST_DEVICE std::int64_t position(const moved_type& moved) { return cuda::std::get<1>(moved); }
};

/// `Moved` is one of the two above.
template <class Inner, class Moved>
struct moved_fold : wrapper<Inner, typename Moved::moved_type> {
  using item_type = typename Moved::moved_type;
  using gatherer_type = void;
  static constexpr bool uses_index = false;
  /// A quick fold needs indices that lie close together.
  static constexpr bool has_quick = Inner::has_quick && !Inner::uses_index;
  static constexpr bool has_gatherer = false;

  Moved from;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE moved_fold(const Inner& fold, const Moved& what) : wrapper<Inner, item_type>(fold), from(what) {}

  WARPFOLD_HOST_DEVICE acc_t<Inner> lift(const item_type& moved, std::int64_t /*index*/) const {
    return this->inner.lift(from.item(moved), from.position(moved));
  }
  WARPFOLD_HOST_DEVICE void add(acc_t<Inner>& acc, const item_type& moved, std::int64_t /*index*/) const {
    this->inner.add(acc, from.item(moved), from.position(moved));
  }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const item_type& moved, std::int64_t /*index*/) const {
    this->inner.add_to(at, from.item(moved), from.position(moved));
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return moved_fold<quick_t<Inner>, Moved>(this->inner.quick(first_index), from);
  }
};

template <class Values, class Reducer>
struct fetched_reducer : builtin {
  Values values;
  Reducer inner;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Position, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using item = value_t<Values>;
    return moved_fold<fold_t<Side, Reducer, item>, only_position<Side, Values>>(make_fold<Side, item>(inner), {values});
  }
};

/// `reducer` over the items of `values` whose positions it is given.
template <class Values, class Reducer>
fetched_reducer<Values, std::decay_t<Reducer>> fetched(const Values& values, const Reducer& reducer) {
  return {{}, values, reducer};
}

}  // namespace warpfold::detail
