// What the library knows about number types: which are wider, and how to convert between them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>

// Declared here, since <cuda_fp8.h> is slow to compile. Whoever has such items has included it.
struct __nv_fp8_e4m3;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
struct __nv_fp8_e5m2;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

namespace warpfold {
namespace detail {

template <class T>
struct type_is {
  using type = T;
};

// Without GNU extensions, the standard traits do not know the 128-bit integers.
template <class T>
inline constexpr bool is_128_bit_integer = false;
template <class T>
inline constexpr bool is_signed_integer = std::is_integral_v<T> && std::is_signed_v<T>;
template <class T>
struct integer_twins {
  using with_sign = std::make_signed_t<T>;
  using without_sign = std::make_unsigned_t<T>;
};

#ifdef WARPFOLD_HAS_INT128
template <>
inline constexpr bool is_128_bit_integer<__int128_t> = true;
template <>
inline constexpr bool is_128_bit_integer<__uint128_t> = true;
template <>
inline constexpr bool is_signed_integer<__int128_t> = true;
template <>
struct integer_twins<__int128_t> {
  using with_sign = __int128_t;
  using without_sign = __uint128_t;
};
template <>
struct integer_twins<__uint128_t> : integer_twins<__int128_t> {};
#endif

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> || is_128_bit_integer<T>;

template <class Integer>
using unsigned_t = typename integer_twins<Integer>::without_sign;

template <class T>
inline constexpr bool is_16_bit_float = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool is_fp8 = std::is_same_v<T, __nv_fp8_e4m3> || std::is_same_v<T, __nv_fp8_e5m2>;

template <class T>
inline constexpr bool is_short_float = is_16_bit_float<T> || is_fp8<T>;

template <class T>
inline constexpr bool is_short_integer = std::is_integral_v<T> && sizeof(T) <= 2;

/// The 32-bit integer that a register holds a short integer as.
template <class T>
using word_for_t = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;

template <class T>
using wide_integer_t =
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, std::int64_t>;

}  // namespace detail

/// The type in which `sum{}` and `product{}` accumulate items of type `T`. Specialise it with `using type = float;`
/// for another library's 16-bit float; the other built-in reducers then treat that type as a float too.
template <class T>
struct sum_type {
  using unspecialised = void;
  using type = std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8, detail::wide_integer_t<T>,
                                  std::conditional_t<detail::is_short_float<T>, float, T>>;
};

namespace detail {

template <class T>
using sum_type_t = typename sum_type<T>::type;

template <class T>
inline constexpr bool is_float = std::is_floating_point_v<sum_type_t<T>>;
template <>
inline constexpr bool is_float<void> = false;

template <class T>
inline constexpr bool is_number = is_integer<T> || is_float<T>;

/// A built-in type that holds every value of the number type `T`.
template <class T>
using native_t = std::conditional_t<is_float<T> && !std::is_arithmetic_v<T>, sum_type_t<T>, T>;

/// `static_cast`, but through the half intrinsics, since the conversion operators can be compiled out.
WARPFOLD_EITHER_SIDE
template <class To, class From>
WARPFOLD_HOST_DEVICE To convert(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_same_v<From, __half>) {
    return convert<To>(__half2float(x));
  } else if constexpr (std::is_same_v<From, __nv_bfloat16>) {
    return convert<To>(__bfloat162float(x));
  } else if constexpr (is_fp8<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, __nv_fp8_e5m2>) {
    To rounded(x);
    // The constructor turns an infinity into the greatest number, whose bits are one less.
    if (::fabs(static_cast<double>(x)) > 0x1.fffffffffffffp1023) ++rounded.__x;
    return rounded;
  } else if constexpr (std::is_same_v<To, __half>) {
    return std::is_same_v<From, float> ? __float2half(static_cast<float>(x)) : __double2half(static_cast<double>(x));
  } else if constexpr (std::is_same_v<To, __nv_bfloat16>) {
    return std::is_same_v<From, float> ? __float2bfloat16(static_cast<float>(x))
                                       : __double2bfloat16(static_cast<double>(x));
  } else {
    return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse)
  }
}

template <class T>
inline constexpr int digits_of =
    is_128_bit_integer<T> ? 128 - int{is_signed_integer<T>} : std::numeric_limits<native_t<T>>::digits;
template <>
inline constexpr int digits_of<__half> = 11;
template <>
inline constexpr int digits_of<__nv_bfloat16> = 8;
template <>
inline constexpr int digits_of<__nv_fp8_e4m3> = 4;
template <>
inline constexpr int digits_of<__nv_fp8_e5m2> = 3;

/// Whether converting the number type `From` to the number type `To` can lose digits or range.
template <class From, class To>
WARPFOLD_HOST_DEVICE constexpr bool narrows() {
  if constexpr (is_number<From> && is_number<To>) {
    constexpr bool overflows = (std::is_same_v<From, __nv_bfloat16> && std::is_same_v<To, __half>) ||
                               (std::is_same_v<From, __nv_fp8_e5m2> && std::is_same_v<To, __nv_fp8_e4m3>);
    return (is_float<From> && !is_float<To>) || digits_of<From> > digits_of<To> || overflows;
  } else {
    return false;
  }
}

template <class Integer>
WARPFOLD_HOST_DEVICE bool is_negative([[maybe_unused]] Integer x) {
  if constexpr (is_signed_integer<Integer>) {
    return x < 0;
  } else {
    return false;
  }
}

/// The type that holds the magnitude of every `T`.
template <class T, bool IsSigned = is_signed_integer<T>>
struct magnitude_type : type_is<T> {};
template <class T>
struct magnitude_type<T, true> : type_is<unsigned_t<T>> {};

/// `|x|` for a built-in number. That of the lowest integer fits too, since it is unsigned.
template <class T>
WARPFOLD_HOST_DEVICE typename magnitude_type<T>::type magnitude(T x) {
  if constexpr (is_signed_integer<T>) {
    const auto bits = convert<unsigned_t<T>>(x);
    return x < 0 ? static_cast<unsigned_t<T>>(0 - bits) : bits;
  } else if constexpr (is_float<T>) {
    return std::fabs(x);
  } else {
    return x;
  }
}

template <class Acc, class Init>
WARPFOLD_HOST_DEVICE constexpr auto pick_widened() {
  if constexpr (!is_number<Acc> || !is_number<Init>) {
    return type_is<Acc>{};
  } else if constexpr (is_float<Init> && !is_float<Acc>) {
    return type_is<std::conditional_t<narrows<Acc, Init>(), double, Init>>{};
  } else if constexpr (is_float<Acc> != is_float<Init> || sizeof(Init) <= sizeof(Acc)) {
    return type_is<Acc>{};
  } else if constexpr (is_signed_integer<Acc> && !is_signed_integer<Init>) {
    return type_is<typename integer_twins<Init>::with_sign>{};
  } else {
    return type_is<Init>{};
  }
}

/// The accumulator that takes the place of `Acc` when the initial value is an `Init` (`void` for none).
template <class Acc, class Init>
using widened_t = typename decltype(pick_widened<Acc, Init>())::type;

}  // namespace detail
}  // namespace warpfold
