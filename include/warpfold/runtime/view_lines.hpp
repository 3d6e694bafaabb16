// The arguments of `reduce_axes`: a view, or a zip of them, and the axes to reduce, as lines; and the output.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>
#include <iterator>
#include <type_traits>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/runtime/view.hpp>
#include <warpfold/runtime/view_overlap.hpp>

namespace warpfold::detail {

/// The views of a zip, or a lone one.
template <class View>
auto views_in(const View& view) {
  if constexpr (is_zip_view<View>) {
    return view.views;
  } else {
    return cuda::std::tuple<View>(view);
  }
}

template <class... Columns>
zip_iterator<Columns...> zip_of(const cuda::std::tuple<Columns...>& columns) {
  return {columns};
}

/// The iterator `make(view)`, or for a zip of views the zip of their iterators.
template <class View, class Make>
auto iterator_over(const View& view, const Make& make) {
  if constexpr (is_zip_view<View>) {
    constexpr std::size_t count = cuda::std::tuple_size<decltype(view.views)>::value;
    const auto columns = map_tuple(
        view.views, [&](const auto& each, int /*column*/) { return make(each); }, std::make_index_sequence<count>{});
    return zip_of(columns);
  } else {
    return make(view);
  }
}

/// What `{}` is taken for, as a list of axes.
struct no_axes {
  [[nodiscard]] static const int* begin() { return nullptr; }
  [[nodiscard]] static std::size_t size() { return 0; }
};

/// Stands for the number of axes where the compiler does not know it.
inline constexpr int any_number_of_axes = -1;

template <class Axes>
constexpr int count_of_axes() {
  static_assert(is_range<const Axes> || std::is_array_v<Axes>,
                "warpfold: reduce_axes takes its axes in braces, or as a range: for one axis, use reduce_axis");
  return std::is_same_v<Axes, no_axes> ? 0 : any_number_of_axes;
}

/// A `View`, of whose axes `Listed` are reduced. Knowing their number spares the kernels code.
template <class View, int Listed>
class view_lines {
  static_assert(is_view<View>, "warpfold: reduce_axis and reduce_axes take a cuda::std::mdspan, or a zip of them");
  static constexpr int rank = layout_rank<View>;
  static constexpr int columns = cuda::std::tuple_size<decltype(views_in(std::declval<View>()))>::value;
  static_assert(columns <= max_line_columns, "warpfold: reduce_axis and reduce_axes take a zip of up to 8 views");
  static constexpr bool is_counted = Listed != any_number_of_axes;

 public:
  using lines_type =
      line_set<larger(rank - (is_counted ? Listed : 0), 1), is_counted ? larger(Listed, 1) : rank, columns>;

  template <class Axes>
  view_lines(const View& in, const Axes& axes)
      : layouts_(layouts_of(views_in(in), std::make_index_sequence<columns>{})) {
    static_assert(std::is_integral_v<std::decay_t<decltype(*std::begin(axes))>>, "warpfold: axes must be integers");
    auto listed = std::begin(axes);
    for (auto left = std::size(axes); left > 0; --left, ++listed) {
      const auto axis = static_cast<std::int64_t>(*listed);
      require_argument(View::rank() != 0 && axis >= 0 && axis < rank,
                       "warpfold: an axis is out of range for the mdspan's rank", "axis %lld, rank %lld", axis,
                       View::rank());
      require_argument(!is_reduced_[axis], "warpfold: an axis is listed twice");
      is_reduced_[axis] = true;
    }
    for (int d = 0; d < rank; ++d) (is_reduced_[d] ? length_ : count_) *= extent(d);
    const auto weights = weights_of(views_in(in), std::make_index_sequence<columns>{});
    leader_ = static_cast<int>(std::max_element(weights.begin(), weights.end()) - weights.begin());
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t length() const { return length_; }
  [[nodiscard]] const view_layout<rank>& layout(int column) const { return layouts_[column]; }
  /// The column with the most bytes to read.
  [[nodiscard]] int leader() const { return leader_; }

  /// A line's items come in row-major order of the reduced axes, or `in_any_order`, and the results in row-major order
  /// of the others. `in_layers` sets the last of those apart.
  [[nodiscard]] lines_type lines(bool in_any_order = false, bool in_layers = false) const {
    lines_type lines;
    lines.count = count_;
    lines.length = length_;
    for (int c = 0; c < columns; ++c) lines.columns[c].starts.origin = layouts_[c].origin();
    const auto in_memory = layouts_[leader_].in_memory_order();
    for (int i = 0; i < rank; ++i) {
      const int d = in_any_order ? in_memory[i] : rank - 1 - i;
      if (is_reduced_[d] && extent(d) != 1) append(lines, &places::along, d, in_any_order && is_reversed(d));
    }

    const int apart = in_layers ? last_kept_axis() : -1;
    if (apart >= 0) {
      lines.layers = layouts_[0].axis(apart);
      lines.count /= lines.layers.extent;
    }
    for (const int d : in_memory) {
      if (is_reduced_[d] || d == apart || extent(d) == 1) continue;
      std::int64_t result_stride = 1;
      for (int later = d + 1; later < rank; ++later) result_stride *= is_reduced_[later] ? 1 : extent(later);
      // The lines of a reversed axis are taken from its end, and their results stored backwards.
      append(lines, &places::starts, d, is_reversed(d));
      if (is_reversed(d)) lines.results.origin += (extent(d) - 1) * result_stride;
      lines.results.append({extent(d), is_reversed(d) ? -result_stride : result_stride});
    }
    return lines;
  }

  /// How far apart, in the order of memory, two lines are whose results are neighbours.
  [[nodiscard]] std::int64_t lines_between_results() const {
    const int last = last_kept_axis();
    std::int64_t between = 1;
    for (const int d : layouts_[leader_].in_memory_order()) {
      if (d == last) break;
      if (!is_reduced_[d]) between *= extent(d);
    }
    return between;
  }

  /// `out` must have the extents of the axes that are kept, apart from any of 1.
  template <int Rank>
  void require_extents_of_results(const view_layout<Rank>& out) const {
    int d = 0;
    const auto require_next_kept = [&](std::int64_t given) {
      while (d < rank && (is_reduced_[d] || extent(d) == 1)) ++d;
      const std::int64_t kept = d < rank ? extent(d++) : 1;
      require_argument(given == kept, "warpfold: the output's extents are not those of the axes that are kept",
                       "%lld in place of %lld", given, kept);
    };
    for (int i = 0; i < Rank; ++i) {
      if (out.axis(i).extent != 1) require_next_kept(out.axis(i).extent);
    }
    require_next_kept(1);
  }

 private:
  using places = line_places<lines_type::max_axes, lines_type::max_along>;

  template <class Views, std::size_t... C>
  static std::array<view_layout<rank>, columns> layouts_of(const Views& views, std::index_sequence<C...> /*columns*/) {
    return {layout_of(cuda::std::get<C>(views))...};
  }

  template <class... Views, std::size_t... C>
  [[nodiscard]] std::array<std::int64_t, columns> weights_of(const cuda::std::tuple<Views...>& /*views*/,
                                                             std::index_sequence<C...> /*columns*/) const {
    return {layouts_[C].distinct_items() * std::int64_t{sizeof(typename Views::value_type)}...};
  }

  [[nodiscard]] std::int64_t extent(int d) const { return layouts_[0].axis(d).extent; }
  [[nodiscard]] bool is_reversed(int d) const { return layouts_[leader_].axis(d).stride < 0; }

  /// The axis along which results lie side by side, or -1 if there is one result.
  [[nodiscard]] int last_kept_axis() const {
    int last = rank - 1;
    while (last >= 0 && (is_reduced_[last] || extent(last) == 1)) --last;
    return last;
  }

  /// Adds axis `d` to a `list` of each column. It is merged into the one before only if it can be in all.
  template <class List>
  void append(lines_type& lines, List places::* list, int d, bool backwards) const {
    const auto axis_of = [&](int c) {
      return strided_axis{extent(d), layouts_[c].axis(d).stride * (backwards ? -1 : 1)};
    };
    bool merges = true;
    for (int c = 0; c < columns; ++c) merges = merges && (lines.columns[c].*list).is_continued_by(axis_of(c));
    for (int c = 0; c < columns; ++c) {
      if (backwards) lines.columns[c].starts.origin -= (extent(d) - 1) * axis_of(c).stride;
      (lines.columns[c].*list).append(axis_of(c), merges);
    }
  }

  std::array<view_layout<rank>, columns> layouts_;
  std::array<bool, rank> is_reduced_{};
  std::int64_t count_ = 1;
  std::int64_t length_ = 1;
  int leader_ = 0;
};

/// Stores to the items of a view, in row-major order.
template <class T, int Rank>
struct view_output {
  using value_type = T;

  T* lowest;
  axis_list<Rank> places;
  std::int64_t position;

  WARPFOLD_HOST_DEVICE view_output operator+(std::int64_t n) const { return {lowest, places, position + n}; }
  WARPFOLD_HOST_DEVICE T& operator*() const { return lowest[places.offset_of(position)]; }
};

/// Calls `visit(span, layout)` for each view in `in`, and for the indices of its gathers.
template <side Side, class View, class Visit>
void for_each_span(const View& in, const Visit& visit) {
  const auto visit_view = [&](const auto& view) {
    if constexpr (is_gather_view<std::decay_t<decltype(view)>>) {
      for_each_span<Side>(view.view, visit);
      for_each_array(view.indices, [&](const void* first, std::size_t bytes) {
        using extents = cuda::std::dextents<std::int64_t, 1>;
        for_each_span<Side>(cuda::std::mdspan<const char, extents>(static_cast<const char*>(first), bytes), visit);
      });
    } else {
      const auto layout = layout_of(view);
      visit(span_of<Side>(view, layout), layout);
    }
  };
  cuda::std::apply([&](const auto&... view) { (visit_view(view), ...); }, views_in(in));
}

/// `results_in` for one mdspan.
template <side Side, class Mdspan, class View, class Lines, class Reach>
auto results_in_mdspan(const Mdspan& out, const View& in, const Lines& lines, const Reach& reach) {
  const auto layout = layout_of(out);
  auto all = span_of<Side>(out, layout);
  using item = std::remove_pointer_t<decltype(all.first)>;
  static_assert(std::is_pointer_v<decltype(all.first)> && !std::is_const_v<item>,
                "warpfold: an mdspan that is an output needs the default accessor, and items that are not const");
  lines.require_extents_of_results(layout);
  require_argument(layout.is_nested(), "warpfold: the output has a stride of 0, or axes that overlap or interleave");
  view_output<item, layout_rank<Mdspan>> results{reach(all).first, {}, 0};
  results.places.origin = layout.origin();
  for (int d = layout_rank<Mdspan> - 1; d >= 0; --d) {
    if (layout.axis(d).extent != 1) results.places.append(layout.axis(d));
  }
  for_each_span<Side>(in, [&](const auto& span, const auto& of_input) {
    if (!covers_an_item(all, span, of_input)) return;
    // The input may still lie in the output's gaps, as another column of the same matrix does.
    for (std::int64_t i = 0; i < lines.count(); ++i) require_apart_from_view(range(&*(results + i), 1), span, of_input);
  });
  return results;
}

/// Checks the output `out` for the `lines` of `in`, and returns an iterator over it. It is a range or a view.
/// `reach(range)` gives a range as `Side` takes it.
template <side Side, class Out, class View, class Lines, class Reach>
auto results_in(Out& out, const View& in, const Lines& lines, const Reach& reach) {
  if constexpr (is_zip_view<std::remove_const_t<Out>>) {
    const auto results = iterator_over(out, [&](const auto& view) { return results_in<Side>(view, in, lines, reach); });
    require_zipped_views_apart(out);
    return results;
  } else if constexpr (is_onto_view<std::remove_const_t<Out>>) {
    return onto(results_in<Side>(out.view, in, lines, reach), out.f);
  } else if constexpr (is_view<Out>) {
    return results_in_mdspan<Side>(out, in, lines, reach);
  } else {
    const auto results = reach(out);
    require_argument(results.length >= lines.count(), "warpfold: the output is too small: each line gives one result",
                     "room for %lld of %lld", results.length, lines.count());
    require_apart(range(results.first, lines.count()));
    for_each_span<Side>(in, [&](const auto& span, const auto& layout) {
      require_apart_from_view(range(results.first, lines.count()), span, layout);
    });
    return results.first;
  }
}

}  // namespace warpfold::detail
