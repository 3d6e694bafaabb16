// Rows of features as kernels and the host see them: a view of rank 2, in plain numbers and iterators. An input has
//
//   rows.locate<Side>(i, is_bad)    where row `i` lies. It reads a gather's index, and sets `is_bad` if that is bad
//   rows.item<Side>(row, column)    an item of a row that has been located
//
// and an output has `rows.at(i, column)`, the iterator through which that result is stored.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/access.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::detail {

template <class Iterator>
struct strided_rows {
  using value_type = value_t<Iterator>;
  using row_type = std::int64_t;

  /// Row 0, column 0. Either stride may be negative or 0.
  Iterator first;
  std::int64_t row_stride;
  std::int64_t column_stride;

  template <side Side>
  WARPFOLD_HOST_DEVICE row_type locate(std::int64_t i, bool& /*is_bad*/) const {
    return i * row_stride;
  }

  template <side Side>
  WARPFOLD_HOST_DEVICE value_type item(row_type row, std::int64_t column) const {
    return read<Side>(first, row + column * column_stride);
  }

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE Iterator at(std::int64_t i, std::int64_t column) const {
    return first + (i * row_stride + column * column_stride);
  }
};

/// Row `i` is row `indices[i]` of the `count` in `rows`.
template <class Rows, class Indices>
struct gathered_rows {
  static constexpr bool has_nulls = may_be_null<value_t<Indices>>;
  using value_type = picked_t<typename Rows::value_type, Indices>;
  using row_type = picked_t<typename Rows::row_type, Indices>;

  Rows rows;
  std::int64_t count;
  Indices indices;

  template <side Side>
  WARPFOLD_HOST_DEVICE row_type locate(std::int64_t i, bool& is_bad) const {
    const pick picked = pick_among(count, read<Side>(indices, i), is_bad);
    if constexpr (has_nulls) {
      if (!picked.is_found) return null_item<typename Rows::row_type>();
      return {rows.template locate<Side>(picked.position, is_bad), true};
    } else {
      return rows.template locate<Side>(picked.position, is_bad);
    }
  }

  template <side Side>
  WARPFOLD_HOST_DEVICE value_type item(const row_type& row, std::int64_t column) const {
    if constexpr (has_nulls) {
      if (!row.valid) return null_item<typename Rows::value_type>();
      return {rows.template item<Side>(row.value, column), true};
    } else {
      return rows.template item<Side>(row, column);
    }
  }
};

template <class Indices, class... Parts>
struct zipped_rows_of;

template <std::size_t... I, class... Parts>
struct zipped_rows_of<std::index_sequence<I...>, Parts...> {
  using value_type = cuda::std::tuple<typename Parts::value_type...>;
  using row_type = cuda::std::tuple<typename Parts::row_type...>;

  cuda::std::tuple<Parts...> parts;

  template <side Side>
  WARPFOLD_HOST_DEVICE row_type locate(std::int64_t i, bool& is_bad) const {
    return row_type(cuda::std::get<I>(parts).template locate<Side>(i, is_bad)...);
  }

  template <side Side>
  WARPFOLD_HOST_DEVICE value_type item(const row_type& row, std::int64_t column) const {
    return value_type(cuda::std::get<I>(parts).template item<Side>(cuda::std::get<I>(row), column)...);
  }

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE auto at(std::int64_t i, std::int64_t column) const {
    return zip_iterator<decltype(cuda::std::get<I>(parts).at(i, column))...>{
        {cuda::std::get<I>(parts).at(i, column)...}};
  }
};

template <class... Parts>
using zipped_rows = zipped_rows_of<std::index_sequence_for<Parts...>, Parts...>;

template <class... Parts>
zipped_rows<Parts...> zip_rows(const Parts&... parts) {
  return {{parts...}};
}

template <class Rows, class F>
struct onto_rows {
  /// What is in memory.
  using value_type = typename Rows::value_type;
  using row_type = typename Rows::row_type;

  Rows rows;
  F f;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE auto at(std::int64_t i, std::int64_t column) const {
    return onto_iterator<decltype(rows.at(i, column)), F>{rows.at(i, column), f};
  }
};

template <class Rows>
inline constexpr bool are_zipped = false;
template <class Indices, class... Parts>
inline constexpr bool are_zipped<zipped_rows_of<Indices, Parts...>> = true;

/// Whether locating a row reads indices.
template <class Rows>
inline constexpr bool has_indices = false;
template <class Rows, class Indices>
inline constexpr bool has_indices<gathered_rows<Rows, Indices>> = true;
template <class Indices, class... Parts>
inline constexpr bool has_indices<zipped_rows_of<Indices, Parts...>> = (has_indices<Parts> || ...);

template <class Rows>
inline constexpr bool are_strided = false;
template <class Iterator>
inline constexpr bool are_strided<strided_rows<Iterator>> = true;

}  // namespace warpfold::detail
