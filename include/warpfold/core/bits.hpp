// Integer helpers for positions in the tree.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

template <class T>
WARPFOLD_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WARPFOLD_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

/// `min(n, limit)`, for a 64-bit `n` that is not negative.
WARPFOLD_HOST_DEVICE constexpr int at_most(std::int64_t n, int limit) {
  return n < limit ? static_cast<int>(n) : limit;
}

template <class T>
WARPFOLD_HOST_DEVICE constexpr T ceil_div(T n, T divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

template <class T>
WARPFOLD_HOST_DEVICE constexpr T round_up(T n, T unit) {
  return ceil_div(n, unit) * unit;
}

WARPFOLD_HOST_DEVICE constexpr std::int64_t pow2(int exponent) { return std::int64_t{1} << exponent; }

/// How many times `2^shift` it takes to cover `n`.
WARPFOLD_HOST_DEVICE constexpr std::int64_t ceil_shift(std::int64_t n, int shift) { return ((n - 1) >> shift) + 1; }

/// Requires `n > 0`.
WARPFOLD_HOST_DEVICE inline int floor_log2(std::int64_t n) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(n);
#else
  return 63 - __builtin_clzll(static_cast<unsigned long long>(n));
#endif
}

/// The position of the lowest set bit. Requires one.
template <class Unsigned>
WARPFOLD_HOST_DEVICE int lowest_bit(Unsigned bits) {
#ifdef __CUDA_ARCH__
  return (sizeof(bits) <= 4 ? __ffs(static_cast<int>(bits)) : __ffsll(static_cast<long long>(bits))) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

WARPFOLD_HOST_DEVICE inline int ceil_log2(std::int64_t n) { return n <= 1 ? 0 : floor_log2(n - 1) + 1; }

template <int N>
inline constexpr int log2_of = 1 + log2_of<N / 2>;
template <>
inline constexpr int log2_of<1> = 0;

/// The position of the right half of the lowest tree node that spans the positions `first` to `last`: they part at
/// the highest bit in which they differ. If they are equal, that position.
WARPFOLD_HOST_DEVICE inline std::int64_t split_of(std::int64_t first, std::int64_t last) {
  const int level = floor_log2((first ^ last) | 1);
  return last >> level << level;
}

/// The lowest `count` bits, for `count` from 0 to 32.
WARPFOLD_HOST_DEVICE constexpr unsigned low_bits(int count) { return count >= 32 ? ~0U : (1U << count) - 1; }

}  // namespace warpfold::detail
