// The reducers that give CUB's accumulator types, and its results for an empty input.
#pragma once

#include <cstdint>
#include <cub/util_type.cuh>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <type_traits>
#include <warpfold/core/access.hpp>
#include <warpfold/core/callable.hpp>
#include <warpfold/reducers/adaptors.hpp>
#include <warpfold/reducers/arg_extrema.hpp>
#include <warpfold/reducers/arithmetic.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/reducers/with_init.hpp>

namespace warpfold::detail {

/// What `Out` stores, or `Otherwise` if it does not say: a discard iterator names `void`, or an empty class.
template <class Out, class Otherwise>
using stored_t =
    std::conditional_t<std::is_void_v<value_t<Out>> || std::is_empty_v<value_t<Out>>, Otherwise, value_t<Out>>;

/// CUB accumulates in the type of `op(init, item)`.
template <class Op, class Item, class Init>
using cub_acc_t = call_result_t<Init, Op, Init, Item>;

template <class To>
struct cast_to {
  template <class From>
  WARPFOLD_DEVICE To operator()(const From& from) const {
    return cast<side::in_kernel, To>(from);
  }
};

/// `op` from `init`, in CUB's accumulator.
template <class Item, class Op, class Init>
auto cub_reducer(const Op& op, const Init& init) {
  using acc = cub_acc_t<Op, Item, Init>;
  static_assert(!truncates<Item, acc> || std::is_same_v<acc, bool>,
                "warpfold: the operator returns an integer, and would drop the fractions of these items");
  if constexpr (std::is_same_v<Item, acc>) {
    return with_init(op, convert<acc>(init));
  } else {
    return with_init(mapped(cast_to<acc>{}, op), convert<acc>(init));
  }
}

template <class Inner>
struct if_empty_fold : Inner {
  static constexpr bool has_identity = true;

  acc_t<Inner> empty;

  WARPFOLD_HOST_DEVICE acc_t<Inner> identity() const { return empty; }
};

/// CUDA 12.6 has the limits of the narrow floats only in CUB's own traits.
template <extreme Which, class Item>
Item farthest_finite() {
  using limits = cuda::std::numeric_limits<Item>;
  if constexpr (is_number<Item> && !limits::is_specialized) {
    using traits = CUB_NS_QUALIFIER::Traits<Item>;
    return Which == extreme::least ? traits::Max() : traits::Lowest();
  } else {
    return Which == extreme::least ? limits::max() : limits::lowest();
  }
}

/// For an empty input, the finite extreme of the item's type, at index 1. CUB also joins that value to the items of
/// other inputs, which hides infinities; this does not.
template <extreme Which, class Reducer>
struct cub_extremum : builtin {
  Reducer reducer;

  template <side Side, class Item, class Init>
  auto bind() const {
    const auto inner = make_fold<Side, Item, Init>(reducer);
    const Item farthest = farthest_finite<Which, Item>();
    using fold = fold_t<Side, Reducer, Item, Init>;
    if constexpr (fold::uses_index) {
      return if_empty_fold<fold>{inner, {farthest, 1}};
    } else {
      return if_empty_fold<fold>{inner, convert<acc_t<fold>>(farthest)};
    }
  }
};

template <side Side, extreme Which, class Compare, class Item>
struct arg_by_fold : basic_fold<Item, indexed<Item>> {
  static constexpr bool uses_index = true;

  mutable Compare less;

  WARPFOLD_HOST_DEVICE indexed<Item> lift(const Item& item, std::int64_t index) const { return {item, index}; }
  WARPFOLD_HOST_DEVICE indexed<Item> operator()(const indexed<Item>& a, const indexed<Item>& b) const {
    const bool second = Which == extreme::least ? perform<Side, bool, verb::test>(less, b.value, a.value)
                                                : perform<Side, bool, verb::test>(less, a.value, b.value);
    return {second ? Item(b.value) : Item(a.value), second ? +b.index : +a.index};
  }
};

/// The first least or greatest item in the order of `less`, and its index.
template <extreme Which, class Compare>
struct arg_by : builtin {
  Compare less;

  template <side Side, class Item, class Init>
  auto bind() const {
    return arg_by_fold<Side, Which, Compare, Item>{{}, less};
  }
};

using cub_min = cub_extremum<extreme::least, min>;
using cub_max = cub_extremum<extreme::greatest, max>;

/// With no comparator, or one.
template <extreme Which>
cub_extremum<Which, arg_extremum<Which>> cub_arg() {
  return {};
}
template <extreme Which, class Compare>
cub_extremum<Which, arg_by<Which, Compare>> cub_arg(const Compare& less) {
  return {{}, {{}, less}};
}

/// Adds in the type of an output plus an item.
template <class In, class Out>
auto cub_sum() {
  using output = stored_t<Out, value_t<In>>;
  using acc = cub_acc_t<cuda::std::plus<>, value_t<In>, output>;
  return with_init(sum<acc>{}, convert<acc>(output{}));
}

template <class In, class Op, class Transform, class Init>
auto cub_transformed(const Op& op, const Transform& transform, const Init& init) {
  return mapped(transform, cub_reducer<call_result_t<value_t<In>, Transform, value_t<In>>>(op, init));
}

/// For a zip of two outputs.
struct value_and_index {
  template <class T>
  WARPFOLD_HOST_DEVICE cuda::std::tuple<T, std::int64_t> operator()(const indexed<T>& found) const {
    return {found.value, found.index};
  }
};

/// For a `cub::KeyValuePair` or a `cuda::std::pair`.
template <class Pair>
struct index_and_value;
template <template <class, class> class Pair, class Index, class Value>
struct index_and_value<Pair<Index, Value>> {
  template <class T>
  WARPFOLD_HOST_DEVICE Pair<Index, Value> operator()(const indexed<T>& found) const {
    return {static_cast<Index>(found.index), convert<Value>(found.value)};
  }
};

/// For the calls whose one output holds pairs.
template <extreme Which, class In, class Out>
auto cub_arg_pair() {
  return finished(cub_arg<Which>(), index_and_value<stored_t<Out, CUB_NS_QUALIFIER::KeyValuePair<int, value_t<In>>>>{});
}

}  // namespace warpfold::detail
