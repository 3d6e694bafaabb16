// Ranges: anything with `begin()` and `size()` over random-access iterators.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold {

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

/// Only names the mistake of a pair of iterators.
WARPFOLD_EITHER_SIDE
template <class Iterator, class End, std::enable_if_t<!std::is_convertible_v<End, std::int64_t>, int> = 0>
WARPFOLD_HOST_DEVICE iterator_range<Iterator> range(Iterator first, End /*last*/) {
  static_assert(sizeof(Iterator) == 0, "warpfold: range takes a length, not an end: pass range(first, last - first)");
  return {first, 0};
}

/// The `*count` items from `first`, where `count` is read on the GPU when the call runs, and is at most `capacity`.
WARPFOLD_EITHER_SIDE
template <class Iterator, class CountIterator>
WARPFOLD_HOST_DEVICE device_length_range<Iterator, CountIterator> range(Iterator first, CountIterator count,
                                                                        std::int64_t capacity) {
  detail::require_argument(capacity >= 0, "warpfold: a range cannot have a negative capacity");
  return {first, count, capacity};
}

namespace detail {

template <class Range>
using begin_t = decltype(cuda::std::declval<Range&>().begin(), cuda::std::declval<Range&>().size());
template <class Range>
using data_t = decltype(cuda::std::declval<Range&>().data()[0]);

template <class Range>
inline constexpr bool is_range = compiles<begin_t, Range>;

template <class Range>
inline constexpr bool has_device_length = false;
template <class Iterator, class CountIterator>
inline constexpr bool has_device_length<device_length_range<Iterator, CountIterator>> = true;
template <class Range>
inline constexpr bool has_device_length<const Range> = has_device_length<Range>;

template <class Range>
using advanced_t = decltype(cuda::std::declval<Range&>().begin() + std::int64_t{1});
template <class Range>
using second_item_t = decltype(*cuda::std::declval<advanced_t<Range>>());

/// A strided view, such as a row of an Eigen matrix, has `data()` too. The host can tell where its items lie.
WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE void require_contiguous([[maybe_unused]] Range& range) {
#ifndef __CUDA_ARCH__
  if constexpr (compiles<second_item_t, Range>) {
    if constexpr (std::is_lvalue_reference_v<second_item_t<Range>> && std::is_pointer_v<decltype(range.data())>) {
      const auto last = static_cast<std::int64_t>(range.size()) - 1;
      require_argument(last < 0 || static_cast<const void*>(&*(range.begin() + last)) == range.data() + last,
                       "warpfold: this range has data() but is not contiguous: pass range(begin(), size())");
    }
  }
#endif
}

/// Where a range starts. `data()` is preferred: the GPU can follow it even if it cannot call the range's iterators.
WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE auto begin_of(Range& range) {
  static_assert(!has_device_length<Range>,
                "warpfold: only device::reduce_into takes a range whose length is on the device: pass range(first, n)");
  static_assert(is_range<Range> || has_device_length<Range>,
                "warpfold: expected a range with begin() and size(), such as range(pointer, n). An mdspan goes to "
                "reduce_axes, or as rows to reduce_segments or reduce_by_index");
  if constexpr (has_device_length<Range>) {
    return range.first;  // So that no further error follows.
  } else if constexpr (compiles<data_t, Range>) {
    require_contiguous(range);
    return range.data();
  } else if constexpr (is_range<Range>) {
    static_assert(compiles<advanced_t, Range>, "warpfold: a range needs random-access iterators");
    return range.begin();
  }
}

WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE std::int64_t size_of(const Range& range) {
  if constexpr (has_device_length<Range>) {
    return range.capacity;  // `begin_of` refuses it.
  } else {
    return static_cast<std::int64_t>(range.size());
  }
}

WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE auto view_of(Range& whole) {
  return range(begin_of(whole), size_of(whole));
}

template <class Iterator>
using value_type_t = typename Iterator::value_type;

template <class Iterator>
WARPFOLD_HOST_DEVICE constexpr auto pick_value() {
  if constexpr (compiles<value_type_t, Iterator>) {
    return type_is<std::remove_cv_t<value_type_t<Iterator>>>{};
  } else {
    return type_is<std::decay_t<decltype(*cuda::std::declval<Iterator&>())>>{};
  }
}

template <class Iterator>
using value_t = typename decltype(pick_value<Iterator>())::type;

template <class Range>
using item_t = value_t<decltype(begin_of(cuda::std::declval<Range&>()))>;

}  // namespace detail
}  // namespace warpfold
