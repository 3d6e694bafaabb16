// The intrinsics that involve one thread alone.
#pragma once

#include <cstdint>

namespace simt::detail {

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <class Byte>
unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<unsigned>(static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift));
  }
  return sum;
}

}  // namespace simt::detail

inline unsigned __float_as_uint(float x) { return simt::detail::bit_cast<unsigned>(x); }
inline int __float_as_int(float x) { return simt::detail::bit_cast<int>(x); }
inline float __uint_as_float(unsigned x) { return simt::detail::bit_cast<float>(x); }
inline float __int_as_float(int x) { return simt::detail::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return simt::detail::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return simt::detail::bit_cast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int hi, int lo) {
  return simt::detail::bit_cast<double>(std::uint64_t{static_cast<unsigned>(hi)} << 32 | static_cast<unsigned>(lo));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

/// The position of the `offset`th set bit from `base` on, downwards if `offset` is negative; all ones if there is none.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1U) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += static_cast<unsigned>(step)) {
    if ((mask >> bit & 1U) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (x >> bit & 1U);
  return reversed;
}

inline unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned shift) {
  return static_cast<unsigned>((std::uint64_t{hi} << 32 | lo) >> (shift % 32));
}

inline unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned shift) {
  return static_cast<unsigned>((std::uint64_t{hi} << 32 | lo) >> (32 - shift % 32));
}

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{y} << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    const unsigned source = selector >> (4 * i) & 7U;
    result |= static_cast<unsigned>(bytes >> (8 * source) & 0xFFU) << (8 * i);
  }
  return result;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) { return simt::detail::dot_bytes<std::uint8_t>(a, b, c); }
inline int __dp4a(int a, int b, int c) {
  return static_cast<int>(simt::detail::dot_bytes<std::int8_t>(static_cast<unsigned>(a), static_cast<unsigned>(b),
                                                               static_cast<unsigned>(c)));
}

template <class T>
T __ldg(const T* address) {
  return *address;
}
