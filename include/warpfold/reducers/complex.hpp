// Complex numbers of any library, by their layout.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold::detail {

template <class T>
using complex_part_t =
    std::enable_if_t<is_float<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type),
                     decltype(cuda::std::declval<const T&>().real(), cuda::std::declval<const T&>().imag())>;
template <class T>
inline constexpr bool is_complex = compiles<complex_part_t, T>;

template <class T, bool IsComplex = is_complex<T>>
struct part_of_number : type_is<T> {};
template <class T>
struct part_of_number<T, true> : type_is<typename T::value_type> {};

/// The type of the parts of a complex `T`, or else `T` itself.
template <class T>
using part_t = typename part_of_number<T>::type;

/// The complex type of the same library as `T` whose parts are `Part`; for a real `T`, `Part` itself.
template <class T, class Part, bool IsComplex = is_complex<T>>
struct with_part : type_is<Part> {};
template <class T, class Part>
struct with_part<T, Part, true> : type_is<T> {};  // No template, so it has no other precision.
template <template <class> class Complex, class Own, class Part>
struct with_part<Complex<Own>, Part, true> : type_is<Complex<Part>> {};

template <class T, class Part>
using with_part_t = typename with_part<T, Part>::type;

/// The layout of every complex type. Going by it needs none of their members, which the GPU may not be able to call.
template <class Part>
struct complex_parts {
  Part re;
  Part im;

  WARPFOLD_HOST_DEVICE complex_parts operator+(const complex_parts& z) const {
    return {rounded_add(re, z.re), rounded_add(im, z.im)};
  }
  /// The schoolbook formula.
  WARPFOLD_HOST_DEVICE complex_parts operator*(const complex_parts& z) const {
    return {rounded_add(rounded_multiply(re, z.re), -rounded_multiply(im, z.im)),
            rounded_add(rounded_multiply(re, z.im), rounded_multiply(im, z.re))};
  }

  template <class Complex>
  [[nodiscard]] WARPFOLD_HOST_DEVICE Complex as() const {
    using part = part_t<Complex>;
    return from_bytes<Complex>(complex_parts<part>{convert<part>(re), convert<part>(im)});
  }
};

template <class Part, class Complex>
WARPFOLD_HOST_DEVICE complex_parts<Part> parts_of(const Complex& z) {
  const auto parts = from_bytes<complex_parts<typename Complex::value_type>>(z);
  return {convert<Part>(parts.re), convert<Part>(parts.im)};
}

}  // namespace warpfold::detail
