// Plain types, and storage for those that have no default constructor or no assignment.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <warpfold/core/config.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

template <class T>
inline constexpr bool is_16_bit_pair = std::is_same_v<T, __half2> || std::is_same_v<T, __nv_bfloat162>;

/// `cuda::std::complex` of a 16-bit float, which holds such a pair. Its header is too heavy to include for the name.
template <class T, class = void>
inline constexpr bool is_16_bit_complex = false;
template <class T>
inline constexpr bool
    is_16_bit_complex<T, std::enable_if_t<is_16_bit_float<decltype(cuda::std::declval<const T&>().imag())>>> =
        sizeof(T) == 4 && std::is_trivially_destructible_v<T>;

/// Whether a copy of the bytes is a copy of the value. The half pairs qualify, though they spell out their copies.
template <class T>
inline constexpr bool is_plain = (std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>) ||
                                 is_16_bit_pair<T> || is_16_bit_complex<T>;
template <class A, class B>
inline constexpr bool is_plain<cuda::std::pair<A, B>> = is_plain<A> && is_plain<B>;
template <class T, std::size_t N>
inline constexpr bool is_plain<cuda::std::array<T, N>> = is_plain<T>;
template <class... T>
inline constexpr bool is_plain<cuda::std::tuple<T...>> = (is_plain<T> && ...);

template <class T>
WARPFOLD_HOST_DEVICE constexpr bool require_plain() {
  static_assert(is_plain<T>,
                "warpfold: items, keys and accumulators must be trivially copy-constructible and destructible");
  static_assert(sizeof(T) <= 1024, "warpfold: items, keys and accumulators must not exceed 1 KiB");
  return true;
}

/// Assignment for plain types, which may have `const` members.
template <class T>
WARPFOLD_HOST_DEVICE void overwrite(T& target, T value) {  // NOLINT(performance-unnecessary-value-param): may alias
  ::new (static_cast<void*>(&target)) T(value);
}

/// A plain `T` that can be declared empty (its bytes are zero then) and assigned.
template <class T>
union cell {
  T value;
  unsigned char bytes[sizeof(T)];

  WARPFOLD_HOST_DEVICE cell() : bytes{} {}
  WARPFOLD_HOST_DEVICE cell(const T& from) : value(from) {}
  WARPFOLD_HOST_DEVICE cell(const cell& other) : value(other.value) {}
  WARPFOLD_HOST_DEVICE cell& operator=(const T& from) {
    overwrite(value, from);
    return *this;
  }
  WARPFOLD_HOST_DEVICE cell& operator=(const cell& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    overwrite(value, other.value);
    return *this;
  }
};

/// A word that may be read from memory of any type.
template <std::size_t Bytes>
struct __attribute__((aligned(Bytes), may_alias)) raw_word {
  using part =
      std::conditional_t<Bytes == 1, std::uint8_t, std::conditional_t<Bytes == 2, std::uint16_t, std::uint32_t>>;
  part parts[Bytes / sizeof(part)];
};

/// Whether `T` is a 128-bit integer, or an instance of a template on one.
template <class T>
inline constexpr bool has_128_bit_integer = is_128_bit_integer<T>;
template <template <class...> class Template, class... T>
inline constexpr bool has_128_bit_integer<Template<T...>> = (has_128_bit_integer<T> || ...);

/// The `To` that starts with the `Bytes` at `from`. Further bytes are zero.
template <class To, std::size_t Bytes = sizeof(To)>
WARPFOLD_HOST_DEVICE To from_memory(const void* from) {
  cell<To> to;
  ::memcpy(static_cast<void*>(&to.value), from, Bytes);
#if defined(__CUDA_ARCH__) && defined(WARPFOLD_HAS_INT128)
  if constexpr (has_128_bit_integer<To> && alignof(To) == 16) {
    // nvcc would put narrower words together in local memory, so that is spelt out.
    WARPFOLD_UNROLL
    for (std::size_t at = 0; at < sizeof(To); at += 16) {
      std::uint64_t halves[2];
      ::memcpy(halves, to.bytes + at, 16);
      const __uint128_t whole = __uint128_t{halves[1]} << 64 | halves[0];
      ::memcpy(to.bytes + at, &whole, 16);
    }
  }
#endif
  return to.value;
}

/// The same for the bytes of a value.
template <class To, class From>
WARPFOLD_HOST_DEVICE To from_bytes(const From& from) {
  return from_memory<To, (sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From))>(&from);
}

}  // namespace warpfold::detail
