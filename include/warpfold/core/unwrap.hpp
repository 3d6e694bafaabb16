// Turns the iterators that wrap a pointer into that pointer, which has wide loads and can be checked.
#pragma once

#include <cuda/std/iterator>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::detail {

/// Thrust's pointers, such as `device_ptr`. Since CCCL 3.2 their header does not declare the test below.
template <class Iterator>
using thrust_pointer_t = std::enable_if_t<
    std::is_same_v<decltype(cuda::std::declval<const Iterator&>().get()), typename Iterator::raw_pointer>>;

// Thrust's own test, found by argument-dependent lookup if the user has included Thrust. It leaves reverse and
// transform iterators alone, which looking for `base()` would not.
template <class Iterator>
using thrust_unwrapped_t = decltype(try_unwrap_contiguous_iterator(cuda::std::declval<Iterator>()));

/// Asks the tag alone. With CUDA 12.6, `contiguous_iterator` is a hard error for an iterator that is no template.
template <class Iterator>
using contiguous_t =
    std::enable_if_t<std::is_base_of_v<cuda::std::contiguous_iterator_tag, typename Iterator::iterator_concept>,
                     decltype(cuda::std::declval<const Iterator&>().operator->())>;

WARPFOLD_EITHER_SIDE
template <class Iterator>
WARPFOLD_HOST_DEVICE auto unwrap(const Iterator& iterator);

WARPFOLD_EITHER_SIDE
template <class Zip, std::size_t... I>
WARPFOLD_HOST_DEVICE auto unwrap_columns(const Zip& zip, std::index_sequence<I...> /*columns*/) {
  return zip_iterator<decltype(detail::unwrap(cuda::std::get<I>(zip.columns)))...>{
      {detail::unwrap(cuda::std::get<I>(zip.columns))...}};
}

WARPFOLD_EITHER_SIDE
template <class Iterator>
WARPFOLD_HOST_DEVICE auto unwrap(const Iterator& iterator) {
  if constexpr (std::is_pointer_v<std::decay_t<Iterator>>) {
    return iterator;
  } else if constexpr (is_zip<Iterator>) {
    return unwrap_columns(iterator, column_indices<Iterator>{});
  } else if constexpr (is_gather<Iterator>) {
    return gather_iterator<decltype(detail::unwrap(iterator.values)), decltype(detail::unwrap(iterator.indices))>{
        detail::unwrap(iterator.values), iterator.count, detail::unwrap(iterator.indices), iterator.faults};
  } else if constexpr (is_onto<Iterator>) {
    return onto(detail::unwrap(iterator.out), iterator.f);
  } else if constexpr (is_nullable<Iterator>) {
    return nullable_iterator<decltype(detail::unwrap(iterator.values))>{detail::unwrap(iterator.values),
                                                                        iterator.valid};
  } else if constexpr (compiles<thrust_pointer_t, Iterator>) {
    return iterator.get();
  } else if constexpr (compiles<thrust_unwrapped_t, Iterator>) {
    return try_unwrap_contiguous_iterator(iterator);
  } else if constexpr (compiles<contiguous_t, Iterator>) {
    return cuda::std::to_address(iterator);
  } else {
    return iterator;
  }
}

/// The iterator through which the GPU reaches `range`.
WARPFOLD_EITHER_SIDE
template <class Range>
WARPFOLD_HOST_DEVICE auto gpu_begin(Range& range) {
  return detail::unwrap(begin_of(range));
}

}  // namespace warpfold::detail
