// Items or rows picked by their indices, with no copy.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/bits.hpp>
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

template <class Index>
WARPFOLD_HOST_DEVICE constexpr bool require_index() {
  static_assert(std::is_integral_v<Index> && sizeof(Index) <= 8, "warpfold: indices must be integers of up to 64 bits");
  return true;
}

/// Whether `index` names one of `count` things. A negative one wraps to more than any count.
template <class Index>
WARPFOLD_HOST_DEVICE bool is_index_below(Index index, std::int64_t count) {
  static_assert(require_index<Index>());
  return static_cast<std::uint64_t>(convert<std::int64_t>(index)) < static_cast<std::uint64_t>(count);
}

/// Where an index leads. The last position stands in for a bad index, so that operators still see a real item.
struct pick {
  std::int64_t position;
  /// Not for a null index, nor for a bad one.
  bool is_found;
};

/// Sets `is_bad` if `index` is out of range. It has no branch, so the loads of several picks can be in flight together.
/// Requires `count > 0`, unless the index may be null.
template <class Index>
WARPFOLD_HOST_DEVICE pick pick_among(std::int64_t count, const Index& index, bool& is_bad) {
  const bool is_valid = nulls<Index>::is_valid(index);
  const auto value = nulls<Index>::value(index);
  static_assert(require_index<decltype(value)>());
  // In this word, a negative index wraps to more than any that is valid. 32 bits take half the instructions.
  using word = std::conditional_t<sizeof(value) <= 4, std::uint32_t, std::uint64_t>;
  constexpr word greatest = std::is_signed_v<decltype(value)> ? ~word{0} / 2 : ~word{0};
  const auto last = static_cast<word>(smaller<std::uint64_t>(count - 1, greatest));
  const auto position = convert<word>(value);
  const bool is_inside = position <= last && (!may_be_null<Index> || count > 0);
  is_bad = is_bad || (is_valid && !is_inside);
  return {static_cast<std::int64_t>(smaller(position, last)), is_valid && is_inside};
}

/// A null index gives a null item.
template <class Item, class Indices>
using picked_t = std::conditional_t<may_be_null<value_t<Indices>>, nullable_item<Item>, Item>;

template <class Indices>
WARPFOLD_HOST_DEVICE void require_values_to_pick(std::int64_t values, std::int64_t indices) {
  require_argument(values > 0 || indices == 0 || may_be_null<value_t<Indices>>,
                   "warpfold: gather has indices, but no values for them to name");
}

/// Where a gather's bad indices go.
struct index_faults {
  fault_sink sink;
  /// If it is given, a bad index only sets this, and its owner reports the fault.
  bool* noted = nullptr;

  WARPFOLD_HOST_DEVICE void report_if(bool is_bad) const {
    if (!is_bad) return;
    if (noted == nullptr) return sink.report(fault::bad_gather);
    *noted = true;
  }
};

}  // namespace detail

/// The position of a `gather`.
template <class Values, class Indices>
struct gather_iterator {
  using value_type = detail::picked_t<detail::value_t<Values>, Indices>;

  Values values;
  std::int64_t count;
  Indices indices;
  detail::index_faults faults;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE gather_iterator operator+(std::int64_t n) const { return {values, count, indices + n, faults}; }
};

/// A `gather` of the rows of a view.
template <class View, class Indices>
struct gather_view {
  using value_type = detail::picked_t<typename View::value_type, Indices>;

  View view;
  iterator_range<Indices> indices;

  static WARPFOLD_HOST_DEVICE constexpr std::size_t rank() { return 2; }
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE std::int64_t extent(std::size_t axis) const {
    return axis == 0 ? indices.length : static_cast<std::int64_t>(view.extent(1));
  }
};

/// The range whose item `i` is `values[indices[i]]`, or for a view of rank 2, the view whose row `i` is that row of it.
/// It refers to the items of both. An index out of range is a fault in the data, and a null index gives null items.
WARPFOLD_EITHER_SIDE
template <class Values, class Indices>
WARPFOLD_HOST_DEVICE auto gather(const Values& values, const Indices& indices) {
  using namespace detail;
  const auto picks = view_of(indices);
  using index_iterator = decltype(picks.first);
  if constexpr (is_view<Values>) {
    static_assert(Values::rank() == 2, "warpfold: gather takes a range of items, or a view of rank 2 for its rows");
    require_values_to_pick<index_iterator>(static_cast<std::int64_t>(values.extent(0)), picks.length);
    return gather_view<Values, index_iterator>{values, picks};
  } else {
    require_values_to_pick<index_iterator>(size_of(values), picks.length);
    using iterator = gather_iterator<decltype(begin_of(values)), index_iterator>;
    return range(iterator{begin_of(values), size_of(values), picks.first, {}}, picks.length);
  }
}

namespace detail {

template <class Iterator>
inline constexpr bool is_gather = false;
template <class Values, class Indices>
inline constexpr bool is_gather<gather_iterator<Values, Indices>> = true;

template <class View>
inline constexpr bool is_gather_view = false;
template <class View, class Indices>
inline constexpr bool is_gather_view<gather_view<View, Indices>> = true;

/// Whether `Iterator` is or holds a gather, so that reading through it can find a fault.
template <class Iterator>
inline constexpr bool has_gather = is_gather<Iterator>;
template <class... Columns>
inline constexpr bool has_gather<zip_iterator<Columns...>> = (has_gather<Columns> || ...);
template <class Values>
inline constexpr bool has_gather<nullable_iterator<Values>> = has_gather<Values>;

/// Calls `visit` for every gather within `items`.
WARPFOLD_EITHER_SIDE
template <class Iterator, class Visit>
WARPFOLD_HOST_DEVICE void visit_gathers([[maybe_unused]] Iterator& items, [[maybe_unused]] const Visit& visit) {
  if constexpr (is_zip<Iterator>) {
    cuda::std::apply([&](auto&... column) { (visit_gathers(column, visit), ...); }, items.columns);
  } else if constexpr (is_nullable<Iterator>) {
    visit_gathers(items.values, visit);
  } else if constexpr (is_gather<Iterator>) {
    visit(items);
    visit_gathers(items.values, visit);
    visit_gathers(items.indices, visit);
  }
}

#ifndef __CUDACC_RTC__

struct fault_sender {
  fault_sink faults;

  template <class Gather>
  WARPFOLD_HOST_DEVICE void operator()(Gather& gathered) const {
    gathered.faults.sink = faults;
  }
};

/// Makes every gather within `items` report to `faults`.
template <class Iterator>
void send_faults(Iterator& items, const fault_sink& faults) {
  if constexpr (has_gather<Iterator>) visit_gathers(items, fault_sender{faults});
}

template <class Iterator>
Iterator reporting_to(const fault_sink& faults, Iterator items) {
  send_faults(items, faults);
  return items;
}

#endif

}  // namespace detail
}  // namespace warpfold
