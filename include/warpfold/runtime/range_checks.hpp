// The checks that `reduce_each` makes on the host and the GPU alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/runtime/overlap.hpp>

namespace warpfold::detail {

/// Each of a container's `ranges` as `reach(range)` gives it, once all are known to suit `fold` and the output.
template <class Ranges, class Out, class Fold, class Reach>
auto checked_ranges(const Ranges& ranges, const iterator_range<Out>& out, const Fold& fold, const Reach& reach) {
  const auto count = static_cast<std::int64_t>(std::size(ranges));
  require_argument(out.length >= count, "warpfold: the output is too small: each range gives one result",
                   "room for %lld of %lld", out.length, count);
  auto next = std::begin(ranges);
  std::vector<decltype(reach(*next))> all;
  all.reserve(std::size(ranges));
  for (std::int64_t i = 0; i < count; ++i, ++next) {
    all.push_back(reach(*next));
    require_items_or_identity(fold, all.back().length);
    require_apart(range(out.first, count), all.back());
  }
  return all;
}

template <class Ranges>
constexpr auto pick_listed_item() {
  using listed = std::remove_reference_t<decltype(*std::begin(std::declval<const Ranges&>()))>;
  static_assert(is_range<const listed>,
                "warpfold: reduce_each takes a container of ranges, such as a std::vector of range(pointer, n)");
  return type_is<item_t<const listed>>{};
}

/// What a list in braces is taken for. Its elements are copies, and that of a vector would copy all its items.
template <class Range, std::size_t Count>
auto braced_ranges(const Range (&ranges)[Count]) {
  static_assert(
      std::is_trivially_destructible_v<Range>,
      "warpfold: braces would copy these containers with their items: list range(v.begin(), v.size()) for each");
  return range(+ranges, Count);
}

/// The items of a container's ranges.
template <class Ranges>
using listed_item_t = typename decltype(pick_listed_item<Ranges>())::type;

}  // namespace warpfold::detail
