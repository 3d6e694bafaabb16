// Several ranges of one length as a range of tuples, and several views of equal extents as a view of tuples.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/config.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold {

/// The position of a `zip`. The library reads and writes its columns one by one, so each keeps its wide loads.
template <class... Columns>
struct zip_iterator {
  using value_type = cuda::std::tuple<detail::value_t<Columns>...>;

  cuda::std::tuple<Columns...> columns;

  WARPFOLD_HOST_DEVICE zip_iterator operator+(std::int64_t n) const {
    return advanced(n, std::index_sequence_for<Columns...>{});
  }

 private:
  WARPFOLD_EITHER_SIDE
  template <std::size_t... I>
  WARPFOLD_HOST_DEVICE zip_iterator advanced(std::int64_t n, std::index_sequence<I...> /*columns*/) const {
    return {{(cuda::std::get<I>(columns) + n)...}};
  }
};

/// A `zip` of views. Each keeps its own strides.
template <class... Views>
struct zip_view {
  using value_type = cuda::std::tuple<typename Views::value_type...>;

  cuda::std::tuple<Views...> views;

  static WARPFOLD_HOST_DEVICE constexpr std::size_t rank() {
    return cuda::std::tuple_element_t<0, cuda::std::tuple<Views...>>::rank();
  }
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE std::int64_t extent(std::size_t axis) const {
    return static_cast<std::int64_t>(cuda::std::get<0>(views).extent(axis));
  }
};

namespace detail {

template <class View>
using extent_t = decltype(View::rank(), cuda::std::declval<const View&>().extent(std::size_t{}));

/// A view has a `value_type`, a static `rank()` and an `extent(axis)`, as an `mdspan` has, and is no range.
template <class T>
inline constexpr bool is_view = compiles<extent_t, std::decay_t<T>> && !is_range<std::decay_t<T>>;

template <class View>
inline constexpr bool is_zip_view = false;
template <class... Views>
inline constexpr bool is_zip_view<zip_view<Views...>> = true;

WARPFOLD_EITHER_SIDE
template <class First, class... Rest>
WARPFOLD_HOST_DEVICE zip_view<First, Rest...> zip_views(const First& first, const Rest&... rest) {
  static_assert(((Rest::rank() == First::rank()) && ...),
                "warpfold: the views of a zip differ in rank: give one a further axis of stride 0 to broadcast it");
  for (std::size_t axis = 0; axis != First::rank(); ++axis) {
    [[maybe_unused]] const auto extent = static_cast<std::int64_t>(first.extent(axis));
    (require_argument(static_cast<std::int64_t>(rest.extent(axis)) == extent,
                      "warpfold: the views of a zip differ in their extents: broadcast with a stride of 0",
                      "%lld and %lld on one axis", extent, static_cast<std::int64_t>(rest.extent(axis))),
     ...);
  }
  return {{first, rest...}};
}

}  // namespace detail

/// The range whose item `i` is the tuple of each range's item `i`, or likewise the view of several `mdspan`s. It refers
/// to their items, and can be an output.
WARPFOLD_EITHER_SIDE
template <class First, class... Rest>
WARPFOLD_HOST_DEVICE auto zip(First&& first, Rest&&... rest) {
  constexpr bool is_mixed = ((detail::is_view<Rest> != detail::is_view<First>) || ...);
  static_assert(!is_mixed, "warpfold: zip takes either ranges or views: make an mdspan of each range");
  if constexpr (is_mixed) {
    return first;  // So that no further error follows.
  } else if constexpr (detail::is_view<First>) {
    return detail::zip_views(first, rest...);
  } else {
    using iterator = zip_iterator<decltype(detail::begin_of(first)), decltype(detail::begin_of(rest))...>;
    const std::int64_t n = detail::size_of(first);
    (detail::require_argument(detail::size_of(rest) == n, "warpfold: the ranges of a zip differ in size",
                              "%lld and %lld", n, detail::size_of(rest)),
     ...);
    return iterator_range<iterator>{{{detail::begin_of(first), detail::begin_of(rest)...}}, n};
  }
}

namespace detail {

template <class Iterator>
inline constexpr bool is_zip = false;
template <class... Columns>
inline constexpr bool is_zip<zip_iterator<Columns...>> = true;

template <class Zip>
using column_indices = std::make_index_sequence<cuda::std::tuple_size<decltype(Zip::columns)>::value>;

}  // namespace detail
}  // namespace warpfold
