// From the user's views of rank 2 to rows, and what the calls for rows check before they start, on either side.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cuda/std/tuple>
#include <numeric>
#include <type_traits>
#include <utility>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/view.hpp>
#include <warpfold/runtime/view_overlap.hpp>

namespace warpfold::detail {

template <class View>
inline constexpr bool holds_gather = is_gather_view<View>;
template <class... Views>
inline constexpr bool holds_gather<zip_view<Views...>> = (holds_gather<Views> || ...);
template <class View, class F>
inline constexpr bool holds_gather<onto_view<View, F>> = holds_gather<View>;

/// Whether a call reduces rows of features, and not single items.
template <class Values, class Out>
inline constexpr bool takes_rows = [] {
  static_assert(is_view<Values> == is_view<Out>,
                "warpfold: for rows of features, both the values and the output must be views of rank 2");
  static_assert(!holds_gather<std::decay_t<Out>>,
                "warpfold: a gather cannot be an output: to scatter, use reduce_by_index");
  return is_view<Values> && is_view<Out>;
}();

template <class Values>
auto pick_grouped_item() {
  if constexpr (is_view<Values>) {
    return type_is<typename Values::value_type>{};
  } else {
    return type_is<item_t<const Values>>{};
  }
}

/// The item of a range, or of rows of features.
template <class Values>
using grouped_item_t = typename decltype(pick_grouped_item<Values>())::type;

template <class View>
std::int64_t height_of(const View& view) {
  return static_cast<std::int64_t>(view.extent(0));
}

template <class View>
std::int64_t width_of(const View& view) {
  return static_cast<std::int64_t>(view.extent(1));
}

/// `prepare(range)` checks a stretch of memory or some indices, and gives the range through which they are reached.
template <side Side, class View, class Prepare>
auto rows_of(const View& view, const Prepare& prepare) {
  static_assert(View::rank() == 2, "warpfold: rows of features need views of rank 2");
  if constexpr (is_zip_view<View>) {
    return cuda::std::apply([&](const auto&... part) { return zip_rows(rows_of<Side>(part, prepare)...); }, view.views);
  } else if constexpr (is_gather_view<View>) {
    auto rows = rows_of<Side>(view.view, prepare);
    auto indices = prepare(view.indices).first;
    return gathered_rows<decltype(rows), decltype(indices)>{rows, height_of(view.view), indices};
  } else if constexpr (is_onto_view<View>) {
    auto rows = rows_of<Side>(view.view, prepare);
    return onto_rows<decltype(rows), decltype(view.f)>{rows, view.f};
  } else {
    const auto layout = layout_of(view);
    auto lowest = prepare(span_of<Side>(view, layout)).first;
    return strided_rows<decltype(lowest)>{lowest + layout.origin(), layout.axis(0).stride, layout.axis(1).stride};
  }
}

template <class View>
auto host_rows(const View& view) {
  return rows_of<side::host>(view, [](const auto& memory) { return memory; });
}

/// Calls `visit(strided)` for each `strided_rows` that `rows` are made of.
template <class Rows, class Visit>
void for_each_strided(const Rows& rows, const Visit& visit) {
  if constexpr (are_strided<Rows>) {
    visit(rows);
  } else if constexpr (are_zipped<Rows>) {
    cuda::std::apply([&](const auto&... part) { (for_each_strided(part, visit), ...); }, rows.parts);
  } else {
    for_each_strided(rows.rows, visit);
  }
}

/// The memory of `height` by `width` results, both above 0.
template <class Iterator>
class result_area {
 public:
  result_area(const strided_rows<Iterator>& out, std::int64_t height, std::int64_t width)
      : lowest_(out.at(out.row_stride < 0 ? height - 1 : 0, out.column_stride < 0 ? width - 1 : 0)),
        inner_{width, std::abs(out.column_stride)},
        outer_{height, std::abs(out.row_stride)} {
    if (inner_.stride > outer_.stride) std::swap(inner_, outer_);
  }

  /// The first two results to meet are `a` steps apart on one axis and `b` on the other, where `a / b` is the ratio of
  /// the strides in its lowest terms.
  void require_distinct() const {
    const std::int64_t common = std::gcd(inner_.stride, outer_.stride);
    const bool meet = common == 0 ? inner_.extent > 1 || outer_.extent > 1
                                  : outer_.stride / common < inner_.extent && inner_.stride / common < outer_.extent;
    require_argument(!meet, "warpfold: the output's strides give several results the same place");
  }

  template <class Input>
  void require_apart_from(const Input& input) const {
    if constexpr (is_zip_view<Input>) {
      cuda::std::apply([&](const auto&... part) { (require_apart_from(part), ...); }, input.views);
    } else if constexpr (is_gather_view<Input>) {
      require_apart_from(input.view);
      require_apart_from(input.indices);
    } else if constexpr (is_view<Input>) {
      const auto layout = layout_of(input);
      const auto span = span_of<side::host>(input, layout);
      for_each_stretch_near(span, [&](const auto& stretch) { require_apart_from_view(stretch, span, layout); });
    } else {
      for_each_stretch_near(input, [&](const auto& stretch) { require_apart(stretch, input); });
    }
  }

 private:
  /// If the area reaches into `input`, calls `check(range)` for each of its stretches without gaps. The two may still
  /// be different columns of one matrix.
  template <class Input, class Check>
  void for_each_stretch_near(const Input& input, const Check& check) const {
    const std::int64_t reach = (inner_.extent - 1) * inner_.stride + (outer_.extent - 1) * outer_.stride;
    if (!overlap(range(lowest_, reach + 1), input)) return;
    const std::int64_t stretch = inner_.stride == 1 ? inner_.extent : 1;
    for (std::int64_t i = 0; i < outer_.extent; ++i) {
      for (std::int64_t j = 0; j < inner_.extent; j += stretch) {
        check(range(lowest_ + (i * outer_.stride + j * inner_.stride), stretch));
      }
    }
  }

  Iterator lowest_;
  strided_axis inner_;
  strided_axis outer_;
};

/// Checks that `out` can take a row of results for each of `groups` groups of the rows of `values`. `others` are the
/// call's further inputs, as ranges. Returns whether there are any results.
template <class Values, class Out, class... Others>
bool require_room_for_rows(const Values& values, const Out& out, std::int64_t groups, const Others&... others) {
  require_argument(width_of(out) == width_of(values), "warpfold: the values and the output differ in their width",
                   "%lld and %lld", width_of(values), width_of(out));
  require_argument(height_of(out) >= groups, "warpfold: the output has too few rows: each segment gives one",
                   "room for %lld of %lld", height_of(out), groups);
  if (groups == 0 || width_of(out) == 0) return false;
  require_zipped_views_apart(out);
  for_each_strided(host_rows(out), [&](const auto& part) {
    const result_area area(part, groups, width_of(out));
    area.require_distinct();
    area.require_apart_from(values);
    (area.require_apart_from(others), ...);
  });
  return true;
}

/// The same by index, where each row of `out` is a bin.
template <class Indices, class Values, class Out>
bool require_rows_by_index(const iterator_range<Indices>& indices, const Values& values, const Out& out) {
  require_an_index_for_each(indices, height_of(values), height_of(out));
  return require_room_for_rows(values, out, height_of(out), indices);
}

}  // namespace warpfold::detail
