// elementwise: one reducer on each element of arrays or vectors. It is a `fuse` with one part for each element.
#pragma once

#include <cuda/std/array>
#include <cuda/std/tuple>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/compare.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/adaptors.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/fuse.hpp>
#include <warpfold/reducers/with_init.hpp>

namespace warpfold {
namespace detail {

template <class T>
using x_member_t = decltype(T::x);
template <class T>
using y_member_t = decltype(T::y);
template <class T>
using z_member_t = decltype(T::z);
template <class T>
using w_member_t = decltype(T::w);

/// The number of elements of a `cuda::std::array`, or of a vector: a struct that has the first few of `x`, `y`, `z`
/// and `w`, and room for nothing else. It is 0 for other types.
template <class T>
WARPFOLD_HOST_DEVICE constexpr std::size_t element_count() {
  if constexpr (is_array<T>) {
    return cuda::std::tuple_size<T>::value;
  } else if constexpr (compiles<x_member_t, T>) {
    constexpr std::size_t named =
        !compiles<y_member_t, T> ? 1 : (!compiles<z_member_t, T> ? 2 : (!compiles<w_member_t, T> ? 3 : 4));
    return sizeof(T) == named * sizeof(T::x) ? named : 0;
  } else {
    return 0;
  }
}

template <std::size_t I>
struct pick_element {
  template <class T>
  WARPFOLD_HOST_DEVICE auto operator()(const T& whole) const {
    if constexpr (is_array<T>) {
      return whole[I];
    } else if constexpr (I == 0) {
      return whole.x;
    } else if constexpr (I == 1) {
      return whole.y;
    } else if constexpr (I == 2) {
      return whole.z;
    } else {
      return whole.w;
    }
  }
};

template <std::size_t... I>
struct tuple_to_array {
  template <class First, class... Rest>
  WARPFOLD_HOST_DEVICE cuda::std::array<First, sizeof...(I)> operator()(
      const cuda::std::tuple<First, Rest...>& results) const {
    return {{cuda::std::get<I>(results)...}};
  }
};

/// `Inits` holds an initial value for each element, or is `no_inits`.
struct no_inits {};

template <class Reducer, class Inits = no_inits>
struct elementwise_reducer : takes_own_init {
  Reducer inner;
  Inits inits;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    constexpr std::size_t elements = element_count<Item>();
    constexpr bool inits_match = std::is_same_v<Inits, no_inits> || element_count<Inits>() == elements;
    static_assert(elements > 0,
                  "warpfold: elementwise needs items that are a cuda::std::array or a vector like float3");
    static_assert(
        elements == 0 || inits_match,
        "warpfold: the initial value of elementwise must have as many elements as an item, or be one for all");
    if constexpr (elements > 0 && inits_match) {
      return bind_each<Side, Item>(std::make_index_sequence<elements>{});
    } else {
      return stand_in_fold<Item>{};
    }
  }

  WARPFOLD_EITHER_SIDE
  template <class Init>
  WARPFOLD_HOST_DEVICE auto starting_from(const Init& init) const {
    static_assert(std::is_same_v<Inits, no_inits>, "warpfold: each element has its initial value already");
    if constexpr (element_count<Init>() > 0) {
      return elementwise_reducer<Reducer, Init>{{}, inner, init};
    } else {
      return elementwise_reducer<decltype(with_init(inner, init))>{{}, with_init(inner, init), {}};
    }
  }

 private:
  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, std::size_t... I>
  WARPFOLD_HOST_DEVICE auto bind_each(std::index_sequence<I...> /*elements*/) const {
    return make_fold<Side, Item>(finished(fuse(mapped(pick_element<I>{}, reducer_of<I>())...), tuple_to_array<I...>{}));
  }

  WARPFOLD_EITHER_SIDE
  template <std::size_t I>
  [[nodiscard]] WARPFOLD_HOST_DEVICE auto reducer_of() const {
    if constexpr (std::is_same_v<Inits, no_inits>) {
      return inner;
    } else {
      return with_init(inner, pick_element<I>{}(inits));
    }
  }
};

}  // namespace detail

/// `reducer` on each element of a `cuda::std::array` or of a vector such as `float3`, with the bits that it would give
/// on those elements alone. The result is a `cuda::std::array`. `with_init` on it takes an array or a vector, or one
/// value for all elements.
WARPFOLD_EITHER_SIDE
template <class Reducer>
WARPFOLD_HOST_DEVICE detail::elementwise_reducer<Reducer> elementwise(Reducer reducer) {
  return {{}, reducer, {}};
}

}  // namespace warpfold
