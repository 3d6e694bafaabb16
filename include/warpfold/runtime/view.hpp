// An mdspan as plain numbers: its axes, and the memory that it covers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cuda/std/mdspan>
#include <numeric>
#include <type_traits>
#include <utility>
#include <warpfold/core/config.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>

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
  using axis_order = std::array<int, Rank>;

  /// It asks the mapping only for the offsets of items: `stride()` cannot say where a layout starts, and
  /// `required_span_size()` means nothing where strides are negative. A mapping of rank 0 gets one axis of extent 1.
  template <class Mapping>
  explicit view_layout(const Mapping& mapping) {
    constexpr auto rank = static_cast<int>(Mapping::extents_type::rank());
    for (int d = 0; d != rank; ++d) {
      axes_[d].extent = static_cast<std::int64_t>(mapping.extents().extent(static_cast<std::size_t>(d)));
    }
    if (std::any_of(axes_.begin(), axes_.end(), [](strided_axis axis) { return axis.extent == 0; })) return;
    const std::int64_t origin = offset_beside_origin(mapping, -1, std::make_index_sequence<rank>{});
    span_ = 1;
    for (int d = 0; d < Rank; ++d) {
      if (axes_[d].extent == 1) continue;
      axes_[d].stride = offset_beside_origin(mapping, d, std::make_index_sequence<rank>{}) - origin;
      if (axes_[d].stride < 0) origin_ += reach_of(axes_[d]);
      span_ += reach_of(axes_[d]);
    }
    lowest_ = origin - origin_;
  }

  /// Its stride is 0 if its extent is 1, or if the view is empty.
  [[nodiscard]] const strided_axis& axis(int d) const { return axes_[d]; }

  /// How far the item whose indices are all 0 lies past `lowest()`.
  [[nodiscard]] std::int64_t origin() const { return origin_; }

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

  /// Whether each axis steps over all that the finer ones cover, so that no two indices have one offset.
  [[nodiscard]] bool is_nested() const {
    std::int64_t covered = 1;
    for (const int d : in_memory_order()) {
      if (axes_[d].extent > 1 && magnitude(axes_[d].stride) < covered) return span_ == 0;
      covered += reach_of(axes_[d]);
    }
    return true;
  }

  /// Whether an item lies from `first` to `last`, which count from `lowest()`.
  [[nodiscard]] bool has_item_within(std::int64_t first, std::int64_t last) const {
    return last >= 0 && first < span_ && search(in_memory_order(), Rank - 1, span_ - 1, first, last);
  }

  /// How many items it has, if those of a broadcast axis count once.
  [[nodiscard]] std::int64_t distinct_items() const {
    std::int64_t items = 1;
    for (const strided_axis& each : axes_) items *= each.stride == 0 ? 1 : each.extent;
    return items;
  }

  /// The offset of each of those by its number, from `lowest()`.
  [[nodiscard]] std::int64_t offset_of_distinct(std::int64_t number) const {
    std::int64_t offset = 0;
    for (const strided_axis& each : axes_) {
      if (each.stride == 0) continue;
      offset += number % each.extent * magnitude(each.stride);
      number /= each.extent;
    }
    return offset;
  }

  /// The items lie in stripes of `width` offsets, which start at multiples of `period` from `lowest()`.
  struct stripes {
    std::int64_t period = 0;
    std::int64_t width = 1;
  };

  /// The axes whose strides are below `least_step` make up a stripe. The period is 0 if that is all of them.
  [[nodiscard]] stripes in_stripes(std::int64_t least_step) const {
    stripes found;
    for (const strided_axis& each : axes_) {
      if (magnitude(each.stride) < least_step) {
        found.width += reach_of(each);
      } else {
        found.period = std::gcd(found.period, each.stride);
      }
    }
    return found;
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

 private:
  static std::int64_t magnitude(std::int64_t stride) { return stride < 0 ? -stride : stride; }
  static std::int64_t reach_of(const strided_axis& axis) { return (axis.extent - 1) * magnitude(axis.stride); }

  /// The offset of the item whose indices are 0, but for a 1 on `axis`.
  template <class Mapping, std::size_t... D>
  static std::int64_t offset_beside_origin(const Mapping& mapping, [[maybe_unused]] int axis,
                                           std::index_sequence<D...> /*axes*/) {
    return static_cast<std::int64_t>(
        mapping(static_cast<typename Mapping::index_type>(static_cast<int>(D) == axis)...));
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
  std::int64_t origin_ = 0;
  std::int64_t lowest_ = 0;
  std::int64_t span_ = 0;
};

template <class Mdspan>
using mapping_of_t = typename Mdspan::mapping_type;

template <class View>
inline constexpr int layout_rank = larger(static_cast<int>(View::rank()), 1);

template <class Mdspan>
auto layout_of(const Mdspan& in) {
  static_assert(compiles<mapping_of_t, Mdspan>, "warpfold: this view must be a cuda::std::mdspan");
  static_assert(Mdspan::is_always_strided(), "warpfold: an mdspan needs a layout with strides");
  return view_layout<layout_rank<Mdspan>>(in.mapping());
}

/// The stretch of memory that `in` lies in.
template <side Side, class Mdspan, int Rank>
auto span_of(const Mdspan& in, const view_layout<Rank>& layout) {
  using plain = cuda::std::default_accessor<typename Mdspan::element_type>;
  if constexpr (std::is_same_v<typename Mdspan::accessor_type, plain> ||
                is_nullable<typename Mdspan::data_handle_type>) {
    return range(in.data_handle() + layout.lowest(), layout.span());
  } else {
    return range(accessor_iterator<Side, Mdspan>{in.accessor(), in.data_handle(), layout.lowest()}, layout.span());
  }
}

}  // namespace warpfold::detail
