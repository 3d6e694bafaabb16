// nullable: an input with an Arrow validity bitmap, and the fold that skips its null items.
#pragma once

#include <warpfold/core/maybe.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/unwrap.hpp>
#include <warpfold/reducers/adaptors.hpp>
#include <warpfold/reducers/bind.hpp>

namespace warpfold {
namespace detail {

/// `make_fold` comes here for items that may be null. The fold is that of `filtered` around `mapped`.
template <class Item>
struct null_skipping {
  struct is_valid {
    WARPFOLD_HOST_DEVICE bool operator()(const Item& item) const { return nulls<Item>::is_valid(item); }
  };
  struct value_of {
    WARPFOLD_HOST_DEVICE non_null_t<Item> operator()(const Item& item) const { return nulls<Item>::value(item); }
  };

  WARPFOLD_EITHER_SIDE
  template <side Side, class Init, class Reducer>
  static WARPFOLD_HOST_DEVICE auto bind(const Reducer& reducer) {
    using of_values = mapped_fold<Side, value_of, Item, fold_t<Side, Reducer, non_null_t<Item>, Init>>;
    static_assert(of_values::has_identity,
                  "warpfold: all items may be null, so the reducer needs an identity: use with_init");
    const maybe_fold<of_values> fold(of_values(make_fold<Side, non_null_t<Item>, Init>(reducer), {}));
    return filtered_fold<Side, is_valid, maybe_fold<of_values>>(fold, {});
  }
};

template <class Word>
WARPFOLD_HOST_DEVICE const std::uint8_t* bitmap_bytes(const Word& first) {
  static_assert(std::is_pointer_v<Word>, "warpfold: a validity bitmap is a pointer, or a range of adjacent words");
  static_assert(!std::is_same_v<std::remove_cv_t<std::remove_pointer_t<Word>>, bool>,
                "warpfold: a validity bitmap has a bit for each item, not a bool: for flags, use filtered on a zip");
  return reinterpret_cast<const std::uint8_t*>(first);
}

/// The position of bit `bit_offset` in `bitmap`, of which `n` bits will be read.
WARPFOLD_EITHER_SIDE
template <class Bitmap>
WARPFOLD_HOST_DEVICE validity validity_in([[maybe_unused]] const Bitmap& bitmap, std::int64_t bit_offset,
                                          [[maybe_unused]] std::int64_t n) {
  require_argument(bit_offset >= 0, "warpfold: a validity bitmap cannot have a negative offset");
  if constexpr (std::is_same_v<Bitmap, decltype(nullptr)>) {
    return {nullptr, 0};
  } else if constexpr (is_range<const Bitmap>) {
    const std::int64_t bits = size_of(bitmap) * 8 * static_cast<std::int64_t>(sizeof(item_t<const Bitmap>));
    require_argument(n == 0 || bit_offset <= bits - n, "warpfold: the validity bitmap has too few bits for the values",
                     "%lld past its offset, for %lld", bits - bit_offset, n);
    return {bitmap_bytes(gpu_begin(bitmap)), bit_offset};
  } else {
    return {bitmap_bytes(detail::unwrap(bitmap)), bit_offset};
  }
}

template <class Values>
using view_mapping_t = typename std::remove_reference_t<Values>::mapping_type;

/// An `mdspan` is known by its shape, so that its header need not be included.
WARPFOLD_EITHER_SIDE
template <template <class, class, class, class> class Mdspan, class T, class Extents, class Layout, class Accessor,
          class Bitmap>
WARPFOLD_HOST_DEVICE auto nullable_view(const Mdspan<T, Extents, Layout, Accessor>& view, const Bitmap& bitmap,
                                        std::int64_t bit_offset) {
  static_assert(std::is_same_v<typename Accessor::data_handle_type, T*> && std::is_empty_v<Accessor> &&
                    std::is_same_v<typename Accessor::reference, T&>,
                "warpfold: nullable takes an mdspan of plain memory: to zip it, pass zip(nullable(view, bitmap), ...)");
  using accessor = nullable_accessor<std::remove_cv_t<T>>;
  const auto span = static_cast<std::int64_t>(view.mapping().required_span_size());
  return Mdspan<typename accessor::element_type, Extents, Layout, accessor>(
      {view.data_handle(), validity_in(bitmap, bit_offset, span)}, view.mapping(), accessor{});
}

}  // namespace detail

/// `values` with an Arrow validity bitmap: item `i` is null unless bit `bit_offset + i` is set. For an `mdspan`, `i` is
/// the item's offset in memory. Null items are skipped as by `filtered`, and their bytes may be anything.
///
/// `bitmap` is a range of integers, whose size is checked, or a pointer. A null pointer means that no item is null.
WARPFOLD_EITHER_SIDE
template <class Values, class Bitmap>
WARPFOLD_HOST_DEVICE auto nullable(Values&& values, const Bitmap& bitmap, std::int64_t bit_offset = 0) {
  using namespace detail;
  if constexpr (compiles<view_mapping_t, Values>) {
    return nullable_view(values, bitmap, bit_offset);
  } else if constexpr (has_device_length<std::remove_reference_t<Values>>) {
    const auto all = warpfold::nullable(range(values.first, values.capacity), bitmap, bit_offset);
    return range(all.first, values.count, values.capacity);
  } else {
    const std::int64_t n = size_of(values);
    using iterator = nullable_iterator<decltype(begin_of(values))>;
    return range(iterator{begin_of(values), validity_in(bitmap, bit_offset, n)}, n);
  }
}

}  // namespace warpfold
