// Items picked by their indices, with no copy.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold {
namespace detail {

/// Whether `index` names one of `count` things. A negative one wraps to more than any count.
template <class Index>
WARPFOLD_HOST_DEVICE bool is_index_below(Index index, std::int64_t count) {
  static_assert(std::is_integral_v<Index> && sizeof(Index) <= 8, "warpfold: indices must be integers of up to 64 bits");
  return static_cast<std::uint64_t>(convert<std::int64_t>(index)) < static_cast<std::uint64_t>(count);
}

}  // namespace detail

/// The position of a `gather`.
template <class Values, class Indices>
struct gather_iterator {
  using value_type = detail::value_t<Values>;

  Values values;
  std::int64_t count;
  Indices indices;
  detail::fault_sink faults;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE gather_iterator operator+(std::int64_t n) const { return {values, count, indices + n, faults}; }

  /// Where the item of `index` lies. The first value stands in for a bad index, so operators still see a real item.
  template <class Index>
  WARPFOLD_HOST_DEVICE std::int64_t position_of(Index index) const {
    if (detail::is_index_below(index, count)) return detail::convert<std::int64_t>(index);
    faults.report(detail::fault::bad_gather);
    return 0;
  }
};

/// The range whose item `i` is `values[indices[i]]`. It refers to both ranges. An index out of range is a fault in the
/// data.
WARPFOLD_EITHER_SIDE
template <class Values, class Indices, std::enable_if_t<detail::is_range<const Values>, int> = 0>
WARPFOLD_HOST_DEVICE auto gather(const Values& values, const Indices& indices) {
  using iterator = gather_iterator<decltype(detail::begin_of(values)), decltype(detail::begin_of(indices))>;
  const std::int64_t count = detail::size_of(values);
  const std::int64_t n = detail::size_of(indices);
  detail::require_argument(count > 0 || n == 0, "warpfold: gather has indices, but no values for them to name");
  return iterator_range<iterator>{{detail::begin_of(values), count, detail::begin_of(indices), {}}, n};
}

namespace detail {

template <class Iterator>
inline constexpr bool is_gather = false;
template <class Values, class Indices>
inline constexpr bool is_gather<gather_iterator<Values, Indices>> = true;

/// Whether reading through `Iterator` can find a fault. An iterator that holds others specialises this and
/// `send_faults`.
template <class Iterator>
inline constexpr bool finds_faults = is_gather<Iterator>;
template <class... Columns>
inline constexpr bool finds_faults<zip_iterator<Columns...>> = (finds_faults<Columns> || ...);
template <class Values>
inline constexpr bool finds_faults<nullable_iterator<Values>> = finds_faults<Values>;

#ifndef __CUDACC_RTC__

/// Makes every gather within `items` report to `faults`.
template <class Iterator>
void send_faults(Iterator& /*items*/, const fault_sink& /*faults*/) {}

template <class... Columns>
void send_faults(zip_iterator<Columns...>& items, const fault_sink& faults) {
  cuda::std::apply([&](auto&... column) { (send_faults(column, faults), ...); }, items.columns);
}

template <class Values>
void send_faults(nullable_iterator<Values>& items, const fault_sink& faults) {
  send_faults(items.values, faults);
}

template <class Values, class Indices>
void send_faults(gather_iterator<Values, Indices>& items, const fault_sink& faults) {
  items.faults = faults;
  send_faults(items.values, faults);
  send_faults(items.indices, faults);
}

template <class Iterator>
Iterator reporting_to(const fault_sink& faults, Iterator items) {
  send_faults(items, faults);
  return items;
}

#endif

}  // namespace detail
}  // namespace warpfold
