// Numbers as unsigned integers in the same order.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

template <class T>
using ordered_t = std::conditional_t<
    sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<sizeof(T) <= 8, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>, __uint128_t>>;

template <class T>
WARPFOLD_HOST_DEVICE constexpr ordered_t<T> sign_bit_of() {
  return is_float<T> || is_signed_integer<T> ? static_cast<ordered_t<T>>(ordered_t<T>{1} << (8 * sizeof(T) - 1)) : 0;
}

/// -0 comes just before +0, and a NaN beyond the infinity of its sign.
template <class T>
WARPFOLD_HOST_DEVICE ordered_t<T> ordered_bits(const T& x) {
  const auto bits = from_bytes<ordered_t<T>>(x);
  return static_cast<ordered_t<T>>(is_float<T> && (bits & sign_bit_of<T>()) != 0 ? ~bits : bits ^ sign_bit_of<T>());
}

template <class T>
WARPFOLD_HOST_DEVICE T from_ordered_bits(ordered_t<T> bits) {
  return from_bytes<T>(
      static_cast<ordered_t<T>>(is_float<T> && (bits & sign_bit_of<T>()) == 0 ? ~bits : bits ^ sign_bit_of<T>()));
}

}  // namespace warpfold::detail
