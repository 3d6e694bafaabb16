// What Python passes to a compiled call, and how that becomes the library's ranges and views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <warpfold/core/range.hpp>
#include <warpfold/core/strided.hpp>
#include <warpfold/runtime/view_lines.hpp>

#include "interface.hpp"

namespace warpfold::python {

/// One input or output. Strides count items.
struct array {
  void* data;
  std::int64_t rank;
  const std::int64_t* extents;
  const std::int64_t* strides;

  [[nodiscard]] std::int64_t size() const {
    std::int64_t items = 1;
    for (std::int64_t d = 0; d < rank; ++d) items *= extents[d];
    return items;
  }
};

/// A call's inputs, and then its outputs.
struct arguments {
  const std::int64_t* layout;
  void* const* addresses;

  [[nodiscard]] std::int64_t input_count() const { return layout[0]; }

  [[nodiscard]] array input(std::int64_t i) const {
    const std::int64_t* words = layout + layout[1 + i];
    return {addresses[i], words[0], words + 1, words + 1 + words[0]};
  }
  [[nodiscard]] array output(std::int64_t i) const { return input(input_count() + i); }
};

template <class T, int Rank>
auto as_view(const array& from) {
  cuda::std::array<std::int64_t, Rank> extents{};
  cuda::std::array<std::int64_t, Rank> strides{};
  for (int d = 0; d < Rank; ++d) {
    extents[d] = from.extents[d];
    strides[d] = from.strides[d];
  }
  return strided(static_cast<T*>(from.data), extents, strides);
}

/// The items in row-major order, for an array of up to `Rank` axes. A `Rank` of 0 says that they are contiguous.
template <class T, int Rank>
auto as_range(const array& from) {
  if constexpr (Rank == 0) {
    return range(static_cast<T*>(from.data), from.size());
  } else {
    detail::view_output<T, Rank> items{static_cast<T*>(from.data), {}, 0};
    for (std::int64_t d = from.rank - 1; d >= 0; --d) items.places.append({from.extents[d], from.strides[d]});
    return range(items, from.size());
  }
}

template <class T, int Rank>
auto as_view_or_range(const array& from) {
  if constexpr (Rank == 0) {
    return as_range<T, 0>(from);
  } else {
    return as_view<T, Rank>(from);
  }
}

/// Item `i` of an mdspan with this accessor is item `i` of `as_range`.
template <class T, int Rank>
struct row_major_accessor {
  using element_type = T;
  using reference = T&;
  using data_handle_type = detail::view_output<T, Rank>;
  using offset_policy = row_major_accessor;

  [[nodiscard]] WARPFOLD_HOST_DEVICE data_handle_type offset(const data_handle_type& items, std::size_t i) const {
    return items + static_cast<std::int64_t>(i);
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE T& access(const data_handle_type& items, std::size_t i) const {
    return *offset(items, i);
  }
};

/// The first axis as rows, and all others as their features. With several of those, each item's place is worked out.
template <class T, int Rank>
auto as_rows_or_range(const array& from) {
  if constexpr (Rank <= 2) {
    return as_view_or_range<T, Rank>(from);
  } else {
    using extents = cuda::std::dextents<std::int64_t, 2>;
    const array row{nullptr, from.rank - 1, from.extents + 1, nullptr};
    return cuda::std::mdspan<T, extents, cuda::std::layout_right, row_major_accessor<T, Rank>>(
        as_range<T, Rank>(from).first, extents(from.extents[0], row.size()));
  }
}

}  // namespace warpfold::python
