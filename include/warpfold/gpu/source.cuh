// The memory that an iterator's items come from, where a lane may load it in wide words.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/unwrap.hpp>

namespace warpfold::gpu {

template <class Iterator, class = void>
struct source {
  static constexpr bool in_memory = false;
  using type = detail::value_t<Iterator>;
};

template <class T>
struct source<T*> {
  static constexpr bool in_memory = true;
  using type = std::remove_cv_t<T>;

  static __device__ T* address(T* at) { return at; }
  __device__ void remember(T* /*at*/) {}
  __device__ const type& item(const type& loaded) const { return loaded; }
};

/// Its pack is that of the values, and a word of validity bits.
template <class T>
struct source<nullable_iterator<T*>> {
  static constexpr bool in_memory = false;
  using type = std::remove_cv_t<T>;
};

template <class Result, class Function, class Parameter>
__device__ std::enable_if_t<std::is_scalar_v<Parameter> || std::is_class_v<Parameter>> takes_a_copy(
    Result (Function::*)(Parameter) const);

template <class Iterator>
using base_pointer_t = decltype(detail::unwrap(cuda::std::declval<const Iterator&>().base()));

/// Thrust's `transform_iterator` over contiguous memory, known by its shape so that Thrust need not be included. Its
/// function must take the item by value: one that takes a reference could look at the address.
template <template <class, class, class, class> class Transform, class Function, class Base, class Reference,
          class Value>
struct source<
    Transform<Function, Base, Reference, Value>,
    std::enable_if_t<
        std::is_same_v<decltype(cuda::std::declval<Transform<Function, Base, Reference, Value>>().functor()),
                       Function> &&
            std::is_pointer_v<base_pointer_t<Transform<Function, Base, Reference, Value>>> &&
            detail::is_plain<Function> &&
            detail::is_plain<std::decay_t<
                decltype(*cuda::std::declval<base_pointer_t<Transform<Function, Base, Reference, Value>>>())>>,
        decltype(takes_a_copy(&Function::operator()))>> {
  using iterator = Transform<Function, Base, Reference, Value>;
  static constexpr bool in_memory = true;
  using type = detail::value_t<Base>;

  detail::cell<Function> function;

  static __device__ auto address(const iterator& at) { return detail::unwrap(at.base()); }
  __device__ void remember(const iterator& at) { function = at.functor(); }
  __device__ detail::value_t<iterator> item(const type& loaded) const { return function.value(loaded); }
};

/// What is loaded for each item.
template <class Iterator>
using loaded_t = typename source<Iterator>::type;

/// What a loose pack holds of each item.
template <class Iterator>
inline constexpr std::size_t item_bytes = sizeof(detail::value_t<Iterator>);
template <class T>
inline constexpr std::size_t item_bytes<nullable_iterator<T*>> = sizeof(T);

}  // namespace warpfold::gpu
