// mapped, finished and filtered: reducers with a step before or after another reducer.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/compare.hpp>
#include <warpfold/core/maybe.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold {
namespace detail {

// `gatherers.cuh` has these two.
template <class Fold, class Inner>
class mapped_gatherer;
template <class Fold, class Inner>
class filtered_gatherer;

template <side Side, class F, class Item, class Inner>
struct mapped_fold : wrapper<Inner, Item> {
  using gatherer_type = mapped_gatherer<mapped_fold, typename Inner::gatherer_type>;

  mutable F f;

  WARPFOLD_HOST_DEVICE mapped_fold(const Inner& fold, const F& function) : wrapper<Inner, Item>(fold), f(function) {}

  WARPFOLD_HOST_DEVICE typename Inner::item_type map(const Item& item) const {
    return perform<Side, typename Inner::item_type, verb::call>(f, item);
  }
  WARPFOLD_HOST_DEVICE acc_t<Inner> lift(const Item& item, std::int64_t index) const {
    return this->inner.lift(map(item), index);
  }
  WARPFOLD_HOST_DEVICE void add(acc_t<Inner>& acc, const Item& item, std::int64_t index) const {
    this->inner.add(acc, map(item), index);
  }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const Item& item, std::int64_t index) const {
    this->inner.add_to(at, map(item), index);
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return mapped_fold<Side, F, Item, quick_t<Inner>>(this->inner.quick(first_index), f);
  }
  WARPFOLD_DEVICE gatherer_type gatherer() const { return gatherer_type(*this); }
};

template <class F, class Reducer>
struct mapped_reducer : adaptor {
  F f;
  Reducer inner;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    if constexpr (accepts<F, Item>) {
      using mapped_item = call_result_t<Item, F, Item>;
      return mapped_fold<Side, F, Item, fold_t<Side, Reducer, mapped_item, Init>>(
          make_fold<Side, mapped_item, Init>(inner), f);
    } else {
      static_assert(!is_tuple<Item>,
                    "warpfold: the function of mapped cannot be called with this tuple: an item of a zip is one "
                    "cuda::std::tuple, so give the function one parameter");
      static_assert(is_tuple<Item>, "warpfold: the function of mapped cannot be called with this item type");
      return stand_in_fold<Item>{};
    }
  }
  WARPFOLD_EITHER_SIDE
  template <class Other>
  WARPFOLD_HOST_DEVICE mapped_reducer<F, Other> around(const Other& other) const {
    return {{}, f, other};
  }
};

template <side Side, class F, class Result, class Quick>
struct finished_quick : wrapper<Quick> {
  mutable F f;

  WARPFOLD_HOST_DEVICE finished_quick(const Quick& quick, const F& function) : wrapper<Quick>(quick), f(function) {}
  WARPFOLD_HOST_DEVICE Result result(const acc_t<Quick>& acc) const {
    return perform<Side, Result, verb::call>(f, this->inner.result(acc));
  }
};

template <side Side, class F, class Inner>
struct finished_fold : wrapper<Inner> {
  static_assert(accepts<F, result_t<Inner>>, "warpfold: the function of finished cannot be called with this result");
  using result_type = call_result_t<result_t<Inner>, F, result_t<Inner>>;

  mutable F f;

  WARPFOLD_HOST_DEVICE finished_fold(const Inner& fold, const F& function) : wrapper<Inner>(fold), f(function) {}
  WARPFOLD_HOST_DEVICE result_type finish(const acc_t<Inner>& acc) const {
    return perform<Side, result_type, verb::call>(f, this->inner.finish(acc));
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return finished_quick<Side, F, result_type, quick_t<Inner>>(this->inner.quick(first_index), f);
  }
};

template <class Reducer, class F>
struct finished_reducer : adaptor {
  Reducer inner;
  F f;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return finished_fold<Side, F, fold_t<Side, Reducer, Item, Init>>{make_fold<Side, Item, Init>(inner), f};
  }
  WARPFOLD_EITHER_SIDE
  template <class Other>
  WARPFOLD_HOST_DEVICE finished_reducer<Other, F> around(const Other& other) const {
    return {{}, other, f};
  }
};

/// `Maybe` is a `maybe_fold` or its quick fold, whose neutral accumulator stands for an item that is not kept.
template <side Side, class Keep, class Maybe>
struct filtered_fold : wrapper<Maybe> {
  using item_type = typename Maybe::item_type;
  using gatherer_type = filtered_gatherer<filtered_fold, typename Maybe::gatherer_type>;

  mutable Keep keep;

  WARPFOLD_HOST_DEVICE filtered_fold(const Maybe& fold, const Keep& test) : wrapper<Maybe>(fold), keep(test) {}

  WARPFOLD_HOST_DEVICE bool keeps(const item_type& item) const { return perform<Side, bool, verb::test>(keep, item); }
  WARPFOLD_HOST_DEVICE acc_t<Maybe> lift(const item_type& item, std::int64_t index) const {
    if (!keeps(item)) return this->inner.neutral();
    return this->inner.lift(item, index);
  }
  WARPFOLD_HOST_DEVICE void add(acc_t<Maybe>& acc, const item_type& item, std::int64_t index) const {
    if (keeps(item)) this->inner.add(acc, item, index);
  }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const item_type& item, std::int64_t index) const {
    if (keeps(item)) this->inner.add_to(at, item, index);
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return filtered_fold<Side, Keep, quick_t<Maybe>>(this->inner.quick(first_index), keep);
  }
  WARPFOLD_DEVICE gatherer_type gatherer() const { return gatherer_type(*this); }
};

template <class Keep, class Reducer>
struct filtered_reducer : adaptor {
  Keep keep;
  Reducer inner;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using inner_fold = fold_t<Side, Reducer, Item, Init>;
    static_assert(inner_fold::has_identity,
                  "warpfold: filtered may keep no item, so its reducer needs an identity: use with_init");
    return filtered_fold<Side, Keep, maybe_fold<inner_fold>>(maybe_fold<inner_fold>(make_fold<Side, Item, Init>(inner)),
                                                             keep);
  }
  WARPFOLD_EITHER_SIDE
  template <class Other>
  WARPFOLD_HOST_DEVICE filtered_reducer<Keep, Other> around(const Other& other) const {
    return {{}, keep, other};
  }
};

}  // namespace detail

/// `reducer` over `f(item)`.
WARPFOLD_EITHER_SIDE
template <class F, class Reducer>
WARPFOLD_HOST_DEVICE detail::mapped_reducer<F, Reducer> mapped(F f, Reducer reducer) {
  return {{}, f, reducer};
}

/// `f(result)` for each result of `reducer`.
WARPFOLD_EITHER_SIDE
template <class Reducer, class F>
WARPFOLD_HOST_DEVICE detail::finished_reducer<Reducer, F> finished(Reducer reducer, F f) {
  return {{}, reducer, f};
}

/// `reducer` over the items for which `keep(item)` holds. They keep their indices.
WARPFOLD_EITHER_SIDE
template <class Keep, class Reducer>
WARPFOLD_HOST_DEVICE detail::filtered_reducer<Keep, Reducer> filtered(Keep keep, Reducer reducer) {
  return {{}, keep, reducer};
}

}  // namespace warpfold
