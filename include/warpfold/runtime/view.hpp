// An mdspan as plain numbers: the memory that it covers, and its lines along an axis.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cuda/std/mdspan>
#include <type_traits>
#include <utility>
#include <warpfold/core/config.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/runtime/overlap.hpp>

namespace warpfold::detail {

/// Reads an mdspan's items through its own accessor.
template <side Side, class Mdspan>
struct accessor_iterator {
  using value_type = typename Mdspan::value_type;
  /// The test for contiguous iterators in CUDA 12.6 does not compile without it.
  using element_type = typename Mdspan::element_type;

  typename Mdspan::accessor_type accessor;
  typename Mdspan::data_handle_type handle;
  std::int64_t offset;

  WARPFOLD_HOST_DEVICE accessor_iterator operator+(std::int64_t n) const { return {accessor, handle, offset + n}; }
  WARPFOLD_HOST_DEVICE typename Mdspan::reference operator*() const {
    return perform<Side, typename Mdspan::reference, verb::access>(accessor, handle, static_cast<std::size_t>(offset));
  }
};

/// Where the items of a view lie.
template <int Rank>
class view_layout {
 public:
  /// Across the lines.
  static constexpr int max_axes = Rank > 1 ? Rank - 1 : 1;

  /// It asks the mapping only for the offsets of items: `stride()` cannot say where a layout starts, and
  /// `required_span_size()` means nothing where strides are negative.
  template <class Mapping>
  explicit view_layout(const Mapping& mapping) {
    for (int d = 0; d < Rank; ++d) {
      axes_[d].extent = static_cast<std::int64_t>(mapping.extents().extent(static_cast<std::size_t>(d)));
    }
    if (std::any_of(axes_.begin(), axes_.end(), [](strided_axis axis) { return axis.extent == 0; })) return;
    const std::int64_t origin = offset_beside_origin(mapping, -1, std::make_index_sequence<Rank>{});
    lowest_ = origin;
    span_ = 1;
    for (int d = 0; d < Rank; ++d) {
      if (axes_[d].extent == 1) continue;
      axes_[d].stride = offset_beside_origin(mapping, d, std::make_index_sequence<Rank>{}) - origin;
      if (axes_[d].stride < 0) lowest_ -= reach_of(axes_[d]);
      span_ += reach_of(axes_[d]);
    }
  }

  /// The least offset of an item, and the number of offsets from there to the greatest.
  [[nodiscard]] std::int64_t lowest() const { return lowest_; }
  [[nodiscard]] std::int64_t span() const { return span_; }

  /// `span()` if each of those offsets has an item, else 0.
  [[nodiscard]] std::int64_t gapless_items() const {
    std::int64_t covered = 1;
    for (const int d : in_memory_order()) {
      if (magnitude(axes_[d].stride) > covered) return 0;
      covered += reach_of(axes_[d]);
    }
    return span_;
  }

  /// Whether an item lies from `first` to `last`, which count from `lowest()`.
  [[nodiscard]] bool has_item_within(std::int64_t first, std::int64_t last) const {
    return last >= 0 && first < span_ && search(in_memory_order(), Rank - 1, span_ - 1, first, last);
  }

  /// The results come in row-major order of the other axes. `in_layers` sets the last of those apart.
  [[nodiscard]] line_set<max_axes> lines_along(std::int64_t axis, bool in_layers = false) const {
    require_argument(axis >= 0 && axis < Rank, "warpfold: the axis is out of range for the mdspan's rank");
    line_set<max_axes> lines;
    lines.along = axes_[axis];
    if (lines.along.stride < 0) lines.starts.origin = reach_of(lines.along);
    std::array<std::int64_t, Rank> result_strides{};
    for (int d = Rank - 1; d >= 0; --d) {
      result_strides[d] = lines.count;
      if (d != axis) lines.count *= axes_[d].extent;
    }
    const int apart = in_layers ? last_axis_but(axis) : -1;
    if (apart >= 0) {
      lines.layers = axes_[apart];
      lines.count /= lines.layers.extent;
      if (lines.layers.stride < 0) lines.starts.origin += reach_of(lines.layers);
    }
    for (const int d : in_memory_order()) {
      if (d == axis || d == apart || axes_[d].extent == 1) continue;
      // The lines of a reversed axis are taken from its end, and their results stored backwards.
      const bool is_reversed = axes_[d].stride < 0;
      if (is_reversed) lines.results.origin += (axes_[d].extent - 1) * result_strides[d];
      lines.starts.append({axes_[d].extent, magnitude(axes_[d].stride)});
      lines.results.append({axes_[d].extent, is_reversed ? -result_strides[d] : result_strides[d]});
    }
    return lines;
  }

  /// How far apart, in the order of memory, two lines are whose results are neighbours.
  [[nodiscard]] std::int64_t lines_between_results(std::int64_t axis) const {
    const int last = last_axis_but(axis);
    std::int64_t between = 1;
    for (const int d : in_memory_order()) {
      if (d == last) break;
      if (d != axis) between *= axes_[d].extent;
    }
    return between;
  }

 private:
  using axis_order = std::array<int, Rank>;

  static std::int64_t magnitude(std::int64_t stride) { return stride < 0 ? -stride : stride; }
  static std::int64_t reach_of(const strided_axis& axis) { return (axis.extent - 1) * magnitude(axis.stride); }

  /// The axis along which results lie side by side, or -1 if there is one result.
  [[nodiscard]] int last_axis_but(std::int64_t axis) const {
    int last = Rank - 1;
    while (last >= 0 && (last == axis || axes_[last].extent == 1)) --last;
    return last;
  }

  /// The offset of the item whose indices are 0, but for a 1 on `axis`.
  template <class Mapping, std::size_t... D>
  static std::int64_t offset_beside_origin(const Mapping& mapping, int axis, std::index_sequence<D...> /*axes*/) {
    return static_cast<std::int64_t>(
        mapping(static_cast<typename Mapping::index_type>(static_cast<int>(D) == axis)...));
  }

  /// By rising stride, and then the axes of stride 0. Among equals, the last axis comes first.
  [[nodiscard]] axis_order in_memory_order() const {
    const auto key = [&](int d) { return axes_[d].stride == 0 ? INT64_MAX : magnitude(axes_[d].stride); };
    axis_order order{};
    for (int d = 0; d < Rank; ++d) {
      int place = 0;
      for (int other = 0; other < Rank; ++other) place += key(other) < key(d) || (key(other) == key(d) && other > d);
      order[place] = d;
    }
    return order;
  }

  /// `has_item_within` for the axes `order[0]` to `order[top]`, whose items lie from 0 to `reach`. Unless axes
  /// interleave, only one position of the top axis has to be looked into.
  [[nodiscard]] bool search(const axis_order& order, int top, std::int64_t reach,
                            std::int64_t first,  // NOLINT(misc-no-recursion)
                            std::int64_t last) const {
    if (first <= 0) return true;
    if (top < 0) return false;
    const strided_axis& axis = axes_[order[top]];
    const std::int64_t stride = magnitude(axis.stride);
    const std::int64_t rest = reach - reach_of(axis);
    std::int64_t i = stride == 0 ? 0 : std::min(last / stride, axis.extent - 1);
    for (; i >= 0 && i * stride + rest >= first; --i) {
      if (search(order, top - 1, rest, first - i * stride, last - i * stride)) return true;
    }
    return false;
  }

  std::array<strided_axis, Rank> axes_{};
  std::int64_t lowest_ = 0;
  std::int64_t span_ = 0;
};

template <class Mdspan>
using mapping_of_t = typename Mdspan::mapping_type;

template <class Mdspan>
auto layout_of(const Mdspan& in) {
  static_assert(compiles<mapping_of_t, Mdspan>, "warpfold: reduce_axis takes a cuda::std::mdspan");
  static_assert(Mdspan::is_always_strided(), "warpfold: reduce_axis needs a layout with strides");
  static_assert(Mdspan::rank() > 0, "warpfold: an mdspan of rank 0 has no axis");
  return view_layout<static_cast<int>(Mdspan::rank())>(in.mapping());
}

/// The stretch of memory that `in` lies in.
template <side Side, class Mdspan, int Rank>
auto span_of(const Mdspan& in, const view_layout<Rank>& layout) {
  using plain = cuda::std::default_accessor<typename Mdspan::element_type>;
  if constexpr (std::is_same_v<typename Mdspan::accessor_type, plain>) {
    return range(in.data_handle() + layout.lowest(), layout.span());
  } else {
    return range(accessor_iterator<Side, Mdspan>{in.accessor(), in.data_handle(), layout.lowest()}, layout.span());
  }
}

/// An output may lie in the gaps between a view's items.
template <class Out, class Items, int Rank>
void require_apart_from_view(const iterator_range<Out>& out, const iterator_range<Items>& span,
                             const view_layout<Rank>& layout) {
  for_each_array(span, [&](const void* span_first, std::size_t /*bytes*/) {
    for_each_array(out, [&](const void* out_first, std::size_t out_bytes) {
      constexpr auto item_bytes = static_cast<std::int64_t>(sizeof(value_t<Items>));
      const auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out_first) -
                                                   reinterpret_cast<std::uintptr_t>(span_first));
      const std::int64_t last = first + static_cast<std::int64_t>(out_bytes) - 1;
      require_argument(
          last < 0 || !layout.has_item_within(std::max<std::int64_t>(first, 0) / item_bytes, last / item_bytes),
          "warpfold: the output overlaps an item of the mdspan");
    });
  });
}

template <class Fold, int Rank, class Lines, class Items, class Out>
void require_axis_arguments(const Fold& fold, const view_layout<Rank>& layout, const Lines& lines,
                            const iterator_range<Items>& span, const iterator_range<Out>& out) {
  require_argument(out.length >= lines.count, "warpfold: the output is too small: each line gives one result");
  require_apart_from_view(range(out.first, lines.count), span, layout);
  if (lines.count > 0) require_items_or_identity(fold, lines.along.extent);
}

}  // namespace warpfold::detail
