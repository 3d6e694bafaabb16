// Gathered rows as an mdspan, which is what the calls along axes take. Its offsets name a row and a column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/strided.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/runtime/row_views.hpp>

namespace warpfold::detail {

template <side Side, class Rows>
struct gathered_accessor {
  using reference = typename Rows::value_type;
  using element_type = const reference;
  using offset_policy = gathered_accessor;

  struct data_handle_type {
    Rows rows;
    /// The low bits of an offset are the column.
    int column_bits;
    fault_sink faults;
  };

  WARPFOLD_HOST_DEVICE reference access(const data_handle_type& from, std::size_t offset) const {
    const auto at = static_cast<std::int64_t>(offset);
    bool is_bad = false;
    const auto row = from.rows.template locate<Side>(at >> from.column_bits, is_bad);
    if (is_bad) from.faults.report(fault::bad_gather);
    return from.rows.template item<Side>(row, at & (pow2(from.column_bits) - 1));
  }
};

/// `view` with an mdspan in the place of each gather. `prepare` is that of `rows_of`.
template <side Side, class View, class Prepare>
auto with_gathers_as_mdspans(const View& view, const Prepare& prepare, const fault_sink& faults) {
  if constexpr (!holds_gather<View>) {
    return view;
  } else if constexpr (is_zip_view<View>) {
    return cuda::std::apply(
        [&](const auto&... part) { return zip_views(with_gathers_as_mdspans<Side>(part, prepare, faults)...); },
        view.views);
  } else {
    auto rows = rows_of<Side>(view, prepare);
    using accessor = gathered_accessor<Side, decltype(rows)>;
    using extents = cuda::std::dextents<std::int64_t, 2>;
    const int column_bits = ceil_log2(width_of(view));
    const layout_any_stride::mapping<extents> mapping{
        extents(height_of(view), width_of(view)), {pow2(column_bits), 1}, 0};
    return cuda::std::mdspan<typename accessor::element_type, extents, layout_any_stride, accessor>(
        typename accessor::data_handle_type{rows, column_bits, faults}, mapping, accessor{});
  }
}

}  // namespace warpfold::detail
