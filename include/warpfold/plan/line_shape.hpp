// The numbers from which lines are planned.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <warpfold/core/lines.hpp>
#include <warpfold/gpu/tuning/lines.hpp>

namespace warpfold::plan {

/// What a plan knows of a fold and its items.
struct line_traits {
  int item_bytes;
  /// The size of a partial, and the room in shared memory for an accumulator that threads work with.
  int partial_bytes;
  int acc_bytes;
  bool order_free;
  /// A power of two.
  int max_share;
  /// The size of an item of a zip's widest column.
  int column_bytes = item_bytes;
  bool costly = false;

  [[nodiscard]] bool is_arithmetic_bound() const {
    return gpu::tuning::is_arithmetic_bound(item_bytes, acc_bytes, costly);
  }
};

/// A line may have more axes, which are too far apart to shape its tiles.
inline constexpr int known_line_axes = 5;

/// What it knows of a view, which may be one column of a zip.
struct line_column {
  int item_bytes;
  int item_alignment;
  /// Whether the items are in an array that can be copied in words.
  bool is_array;
  /// The strides along a leg, and of the first two axes across the lines.
  std::int64_t along;
  std::int64_t nearest;
  std::int64_t next;
  /// The size of the view in items, if it has no gaps. Otherwise 0.
  std::int64_t gapless_items;
  /// The most bytes, up to a word, that divide the first item's address and all strides but `along`
  /// and `nearest`.
  int alignment = 1;
  /// The axes along a bent line, from its leg on.
  std::array<detail::strided_axis, known_line_axes> axes{};

  /// The one of them that has the least stride but 0.
  [[nodiscard]] int closest() const {
    const auto size = [&](int i) { return axes[i].stride == 0 ? INT64_MAX : std::abs(axes[i].stride); };
    int found = 0;
    for (int i = 1; i < known_line_axes; ++i) found = size(i) < size(found) ? i : found;
    return found;
  }
  /// The positions from one index on an `axis` to the next.
  [[nodiscard]] std::int64_t spacing(int axis) const {
    std::int64_t positions = 1;
    for (int i = 0; i < axis; ++i) positions *= axes[i].extent;
    return positions;
  }
};

/// What it knows of the lines: there is one, and it has an item.
struct line_shape {
  std::int64_t count;
  std::int64_t length;
  /// The length of a leg. A straight line is one leg.
  std::int64_t leg;
  /// The extents of the first two axes across the lines, in the order of the leading column's memory.
  std::int64_t nearest;
  std::int64_t next;
  std::array<line_column, detail::max_line_columns> columns;
  int column_count = 1;
  int leader = 0;
  /// Only where `takes_layers` says so.
  detail::strided_axis layers{};
  /// Whether the items are the partials of an earlier pass.
  bool has_partials = false;

  [[nodiscard]] const line_column& lead() const { return columns[leader]; }
  [[nodiscard]] bool is_bent() const { return leg != length; }
  template <class Test>
  [[nodiscard]] bool any_column(const Test& test) const {
    return std::any_of(columns.begin(), columns.begin() + column_count, test);
  }
};

}  // namespace warpfold::plan
