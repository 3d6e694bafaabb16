// The exact sum, by a big integer and the C library's rounding, and inputs that are hard to sum.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "support/data.hpp"

namespace test {

/// The sum of `n` finite items, rounded once. It is written out in hexadecimal, for `strtod` to round.
template <class T>
T true_sum(const T* x, std::int64_t n) {
  constexpr int lowest = -1128;
  constexpr int length = 2240;
  // `counts[k]` counts 2^(lowest + k).
  std::vector<std::int64_t> counts(length);
  for (std::int64_t i = 0; i < n; ++i) {
    int exponent = 0;
    const auto whole = static_cast<std::int64_t>(std::ldexp(std::frexp(static_cast<double>(x[i]), &exponent), 53));
    counts[exponent - 53 - lowest] += whole % (1 << 26);
    counts[exponent - 27 - lowest] += whole / (1 << 26);
  }
  for (const int sign : {1, -1}) {
    std::string digits(length / 4, '0');
    std::int64_t carry = 0;
    for (int k = 0; k < length; k += 4) {
      carry += sign * (counts[k] + 2 * counts[k + 1] + 4 * counts[k + 2] + 8 * counts[k + 3]);
      digits[(length - 1 - k) / 4] = "0123456789abcdef"[carry & 15];
      carry >>= 4;
    }
    if (carry < 0) continue;
    const std::string text = (sign < 0 ? "-0x" : "0x") + digits + "p" + std::to_string(lowest);
    if constexpr (std::is_same_v<T, float>) {
      return std::strtof(text.c_str(), nullptr);
    } else {
      return std::strtod(text.c_str(), nullptr);
    }
  }
  std::abort();
}

template <class T>
T true_sum(const std::vector<T>& x) {
  return true_sum(x.data(), static_cast<std::int64_t>(x.size()));
}

/// The exponents of the least subnormal and of the greatest number.
template <class T>
inline constexpr int least_exponent = std::numeric_limits<T>::min_exponent - std::numeric_limits<T>::digits;
template <class T>
inline constexpr int greatest_exponent = std::numeric_limits<T>::max_exponent - 1;

/// Of both signs, with random significands and exponents from `low` to `high`.
template <class T>
std::vector<T> scattered(std::int64_t n, int low, int high, std::uint64_t seed = 0) {
  return generate(n, [&](std::int64_t i) {
    constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
    const std::uint64_t at = 3 * i + (seed << 40);
    const std::uint64_t bits = std::uint64_t{hash(at)} << 32 | hash(at + 1);
    const T significand = 1 + std::ldexp(static_cast<T>(bits >> (64 - fraction_bits)), -fraction_bits);
    return std::ldexp(bits % 2 == 0 ? significand : -significand,
                      low + static_cast<int>(hash(at + 2) % (high - low + 1)));
  });
}

/// `x`, then `rest`, then `x` negated: the sum is that of `rest`, unless any bit of any item is lost.
template <class T>
std::vector<T> cancelling_around(std::vector<T> x, const std::vector<T>& rest) {
  const std::size_t n = x.size();
  x.insert(x.end(), rest.begin(), rest.end());
  for (std::size_t i = 0; i < n; ++i) x.push_back(-x[i]);
  return x;
}

}  // namespace test
