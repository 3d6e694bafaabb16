// Ranges: anything with `begin()` and `size()` over random-access iterators.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/require.hpp>

namespace warpfold {
namespace detail {

/// Reports a bad argument: by an exception on the host, by the device-side assertion in a kernel.
WARPFOLD_HOST_DEVICE inline void require_argument(bool condition, const char* message) {
#ifdef __CUDA_ARCH__
  require(condition, message);
#else
  if (!condition) throw std::invalid_argument(message);
#endif
}

}  // namespace detail

template <class Iterator>
struct iterator_range {
  Iterator first;
  std::int64_t length;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE Iterator begin() const { return first; }
  WARPFOLD_HOST_DEVICE std::int64_t size() const { return length; }
};

/// A range whose length only the GPU knows. It has no `size()`, so only the calls made for it accept it.
template <class Iterator, class CountIterator>
struct device_length_range {
  Iterator first;
  CountIterator count;
  std::int64_t capacity;
};

/// The `n` items from `first`.
WARPFOLD_EITHER_SIDE
template <class Iterator>
WARPFOLD_HOST_DEVICE iterator_range<Iterator> range(Iterator first, std::int64_t n) {
  detail::require_argument(n >= 0, "warpfold: a range cannot have a negative length");
  return {first, n};
}

/// The `*count` items from `first`, where `count` is read on the GPU when the call runs, and is at most `capacity`.
template <class Iterator, class CountIterator>
device_length_range<Iterator, CountIterator> range(Iterator first, CountIterator count, std::int64_t capacity) {
  detail::require_argument(capacity >= 0, "warpfold: a range cannot have a negative capacity");
  return {first, count, capacity};
}

namespace detail {

template <class Range>
using begin_t = decltype(std::declval<Range&>().begin(), std::declval<Range&>().size());
template <class Range>
using data_t = decltype(std::declval<Range&>().data()[0]);

template <class Range>
inline constexpr bool is_range = compiles<begin_t, Range>;

/// Where a range starts. `data()` is preferred: the GPU can follow it even if it cannot call the range's iterators.
WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE auto begin_of(Range& range) {
  static_assert(is_range<Range>, "warpfold: expected a range with begin() and size(), such as range(pointer, n)");
  if constexpr (compiles<data_t, Range>) {
    return range.data();
  } else if constexpr (is_range<Range>) {
    return range.begin();
  }
}

WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE std::int64_t size_of(const Range& range) {
  return static_cast<std::int64_t>(range.size());
}

template <class Iterator>
using value_type_t = typename Iterator::value_type;

template <class Iterator>
WARPFOLD_HOST_DEVICE constexpr auto pick_value() {
  if constexpr (compiles<value_type_t, Iterator>) {
    return type_is<std::remove_cv_t<value_type_t<Iterator>>>{};
  } else {
    return type_is<std::decay_t<decltype(*std::declval<Iterator&>())>>{};
  }
}

template <class Iterator>
using value_t = typename decltype(pick_value<Iterator>())::type;

template <class Range>
using item_t = value_t<decltype(begin_of(std::declval<Range&>()))>;

}  // namespace detail
}  // namespace warpfold
