// Items that may be null, and the iterator that takes their validity from a bitmap. `reducers/nullable.hpp` makes such
// ranges, and the fold that skips their nulls.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold {

/// An item of a `nullable` range. A reducer sees only `value`, and only if it is `valid`.
template <class T>
struct nullable_item {
  T value;
  bool valid;
};

namespace detail {

/// A position in an Arrow validity bitmap, whose bits count from the lowest of each byte.
struct validity {
  /// Null if all items are valid.
  const std::uint8_t* bitmap;
  std::int64_t bit;

  WARPFOLD_HOST_DEVICE validity operator+(std::int64_t n) const { return {bitmap, bit + n}; }

  WARPFOLD_HOST_DEVICE const std::uint8_t* byte() const { return bitmap + (bit >> 3); }
  WARPFOLD_HOST_DEVICE int bit_in_byte() const { return static_cast<int>(bit & 7); }
  /// The bytes that hold the bits of `n` items.
  WARPFOLD_HOST_DEVICE iterator_range<const std::uint8_t*> bytes_of(std::int64_t n) const {
    if (bitmap == nullptr || n == 0) return {nullptr, 0};
    return {byte(), (bit_in_byte() + n + 7) >> 3};
  }

  WARPFOLD_HOST_DEVICE bool operator[](std::int64_t i) const {
    const std::int64_t at = bit_in_byte() + i;
    return bitmap == nullptr || (byte()[at >> 3] >> (at & 7) & 1) != 0;
  }
};

}  // namespace detail

/// The position of a `nullable`. The library reads its two parts by themselves, so the values keep their wide loads.
template <class Values>
struct nullable_iterator {
  using value_type = nullable_item<detail::value_t<Values>>;

  Values values;
  detail::validity valid;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE nullable_iterator operator+(std::int64_t n) const { return {values + n, valid + n}; }
};

namespace detail {

template <class Iterator>
inline constexpr bool is_nullable = false;
template <class Values>
inline constexpr bool is_nullable<nullable_iterator<Values>> = true;

template <class T>
inline constexpr bool is_plain<nullable_item<T>> = is_plain<T>;

/// Whether an item can be null. That of a zip is null if any of its elements is.
template <class Item>
inline constexpr bool may_be_null = false;
template <class T>
inline constexpr bool may_be_null<nullable_item<T>> = true;
template <class... T>
inline constexpr bool may_be_null<cuda::std::tuple<T...>> = (may_be_null<T> || ...);

template <class T>
WARPFOLD_HOST_DEVICE nullable_item<T> null_item() {
  return {cell<T>().value, false};
}

/// What is behind an item that may be null. Any other item is valid, and its own value.
template <class Item, class Indices = void>
struct nulls {
  using value_type = Item;
  static WARPFOLD_HOST_DEVICE bool is_valid(const Item& /*item*/) { return true; }
  static WARPFOLD_HOST_DEVICE const Item& value(const Item& item) { return item; }
};

template <class T>
struct nulls<nullable_item<T>> {
  using value_type = typename nulls<T>::value_type;
  static WARPFOLD_HOST_DEVICE bool is_valid(const nullable_item<T>& item) {
    return item.valid && nulls<T>::is_valid(item.value);
  }
  static WARPFOLD_HOST_DEVICE value_type value(const nullable_item<T>& item) { return nulls<T>::value(item.value); }
};

template <class... T, std::size_t... I>
struct nulls<cuda::std::tuple<T...>, std::index_sequence<I...>> {
  using value_type = cuda::std::tuple<typename nulls<T>::value_type...>;
  static WARPFOLD_HOST_DEVICE bool is_valid([[maybe_unused]] const cuda::std::tuple<T...>& item) {
    return (nulls<T>::is_valid(cuda::std::get<I>(item)) && ...);
  }
  static WARPFOLD_HOST_DEVICE value_type value([[maybe_unused]] const cuda::std::tuple<T...>& item) {
    return value_type(nulls<T>::value(cuda::std::get<I>(item))...);
  }
};

template <class... T>
struct nulls<cuda::std::tuple<T...>> : nulls<cuda::std::tuple<T...>, std::index_sequence_for<T...>> {};

/// The item that a reducer sees.
template <class Item>
using non_null_t = typename nulls<Item>::value_type;

/// Reads the items of an `mdspan` whose data handle is a `nullable_iterator`.
template <class T>
struct nullable_accessor {
  using element_type = const nullable_item<T>;
  using reference = nullable_item<T>;
  using data_handle_type = nullable_iterator<const T*>;
  using offset_policy = nullable_accessor;

  WARPFOLD_HOST_DEVICE reference access(const data_handle_type& first, std::size_t i) const {
    const auto at = static_cast<std::int64_t>(i);  // A reversed axis gives offsets below 0.
    return {first.values[at], first.valid[at]};
  }
  WARPFOLD_HOST_DEVICE data_handle_type offset(const data_handle_type& first, std::size_t i) const {
    return first + static_cast<std::int64_t>(i);
  }
};

}  // namespace detail
}  // namespace warpfold
