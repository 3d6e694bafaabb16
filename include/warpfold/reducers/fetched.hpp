// Reduces items of which only the positions were sorted.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold::detail {

/// Its items are positions in `values`. `Inner` gets the item that lies there, with the position as its index.
template <side Side, class Values, class Inner>
struct fetched_fold : wrapper<Inner, std::int64_t> {
  using gatherer_type = void;
  static constexpr bool uses_index = false;
  /// A quick fold needs indices that lie close together.
  static constexpr bool has_quick = Inner::has_quick && !Inner::uses_index;
  static constexpr bool has_gatherer = false;

  Values values;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE fetched_fold(const Inner& fold, const Values& items)
      : wrapper<Inner, std::int64_t>(fold), values(items) {}

  WARPFOLD_HOST_DEVICE acc_t<Inner> lift(std::int64_t position, std::int64_t /*index*/) const {
    return this->inner.lift(read<Side>(values, position), position);
  }
  WARPFOLD_HOST_DEVICE void add(acc_t<Inner>& acc, std::int64_t position, std::int64_t /*index*/) const {
    this->inner.add(acc, read<Side>(values, position), position);
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return fetched_fold<Side, Values, quick_t<Inner>>(this->inner.quick(first_index), values);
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
    return fetched_fold<Side, Values, fold_t<Side, Reducer, item>>(make_fold<Side, item>(inner), values);
  }
};

template <class Values, class Reducer>
fetched_reducer<Values, std::decay_t<Reducer>> fetched(const Values& values, const Reducer& reducer) {
  return {{}, values, reducer};
}

}  // namespace warpfold::detail
