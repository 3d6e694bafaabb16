// The product of floats. Each of its n - 1 roundings counts in full, whatever the tree, so it keeps spare digits; and
// it keeps an exponent of its own, so that only the result can overflow or underflow.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/complex.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold::detail {

// A significand is one of the next three. Each has `*`, `size()`, `scaled(power of two)` and `to<Result>(scale)`.

/// For results of up to 32 bits.
struct plain_significand {
  double value;

  template <class Number>
  static WARPFOLD_HOST_DEVICE plain_significand of(const Number& x) {
    return plain_significand{convert<double>(x)};
  }
  WARPFOLD_HOST_DEVICE plain_significand operator*(plain_significand x) const {
    return plain_significand{rounded_multiply(value, x.value)};
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double size() const { return ::fabs(value); }
  [[nodiscard]] WARPFOLD_HOST_DEVICE plain_significand scaled(double by) const {
    return plain_significand{rounded_multiply(value, by)};
  }
  template <class Result, class Scale>
  [[nodiscard]] WARPFOLD_HOST_DEVICE Result to(const Scale& scale) const {
    return convert<Result>(scale(value));
  }
};

/// The plain product, and what its roundings have lost.
struct compensated_significand {
  double value;
  double lost;

  template <class Number>
  static WARPFOLD_HOST_DEVICE compensated_significand of(const Number& x) {
    return {convert<double>(x), 0};
  }
  WARPFOLD_HOST_DEVICE compensated_significand operator*(const compensated_significand& x) const {
    const double product = rounded_multiply(value, x.value);
    const double rounding = ::fma(value, x.value, -product);
    return {product, ::fma(rounded_add(value, lost), x.lost, ::fma(lost, x.value, rounding))};
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double size() const { return ::fabs(value); }
  [[nodiscard]] WARPFOLD_HOST_DEVICE compensated_significand scaled(double by) const {
    return {rounded_multiply(value, by), rounded_multiply(lost, by)};
  }
  template <class Result, class Scale>
  [[nodiscard]] WARPFOLD_HOST_DEVICE Result to(const Scale& scale) const {
    // A zero must keep its sign, and an infinity leaves NaN in `lost`.
    return scale(value != 0 && is_finite(value) ? rounded_add(value, lost) : value);
  }
};

struct complex_significand {
  complex_parts<double> parts;

  template <class Number>
  static WARPFOLD_HOST_DEVICE complex_significand of(const Number& z) {
    if constexpr (is_complex<Number>) {
      return complex_significand{parts_of<double>(z)};
    } else {
      return complex_significand{{convert<double>(z), 0}};
    }
  }
  WARPFOLD_HOST_DEVICE complex_significand operator*(const complex_significand& z) const {
    return complex_significand{parts * z.parts};
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double size() const { return larger(::fabs(parts.re), ::fabs(parts.im)); }
  [[nodiscard]] WARPFOLD_HOST_DEVICE complex_significand scaled(double by) const {
    return complex_significand{{rounded_multiply(parts.re, by), rounded_multiply(parts.im, by)}};
  }
  template <class Result, class Scale>
  [[nodiscard]] WARPFOLD_HOST_DEVICE Result to(const Scale& scale) const {
    return complex_parts<double>{scale(parts.re), scale(parts.im)}.as<Result>();
  }
};

/// `significand * 2^(400 steps)`. A finite significand other than 0 stays within 2^±300, so no product of two leaves
/// the range of a `double`, and one step brings it back.
template <class Significand>
struct scaled_product {
  Significand significand;
  std::int64_t steps;

  WARPFOLD_HOST_DEVICE scaled_product(const Significand& from, std::int64_t from_steps)
      : significand(from), steps(from_steps) {}

  template <class Number,
            std::enable_if_t<
                is_number<Number> || (is_complex<Number> && std::is_same_v<Significand, complex_significand>), int> = 0>
  WARPFOLD_HOST_DEVICE explicit scaled_product(const Number& x) : significand(Significand::of(x)), steps(0) {
    // A `double` can be two steps out of range, and a `float` none.
    if constexpr (sizeof(Number) > (is_complex<Number> ? 8 : 4)) *this = in_range().in_range();
  }

  [[nodiscard]] WARPFOLD_HOST_DEVICE scaled_product in_range() const {
    const double size = significand.size();
    if (size <= 0x1p300 && size >= 0x1p-300) return *this;
    return {significand.scaled(size > 1 ? 0x1p-400 : 0x1p400), steps + (size > 1 ? 1 : -1)};
  }
};

template <class Significand>
inline constexpr bool is_builtin_acc<scaled_product<Significand>> = true;

/// Whether `product_fold` takes these types.
template <class Item, class Result>
WARPFOLD_HOST_DEVICE constexpr bool has_scaled_product() {
  if constexpr (is_complex<Result>) {
    return (is_number<Item> || is_complex<Item>) && sizeof(Result) <= 16;
  } else {
    return is_number<Item> && is_float<Result> && sizeof(Result) <= 8;
  }
}

template <class Result>
using significand_for_t =
    std::conditional_t<is_complex<Result>, complex_significand,
                       std::conditional_t<sizeof(Result) == 8, compensated_significand, plain_significand>>;

template <side Side, class Item, class Result>
struct product_fold : basic_fold<Item, scaled_product<significand_for_t<Result>>> {
  using acc_type = scaled_product<significand_for_t<Result>>;
  using result_type = Result;
  static constexpr bool has_identity = true;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const {
    return acc_type(cast<Side, native_t<Item>>(item));
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return acc_type(a.significand * b.significand, a.steps + b.steps).in_range();
  }
  WARPFOLD_HOST_DEVICE Result finish(const acc_type& acc) const {
    return acc.significand.template to<Result>([&](double x) {
      // Four steps take any significand out of a `double`'s range.
      for (int i = 0; i < 4 && i < larger(acc.steps, -acc.steps); ++i) {
        x = rounded_multiply(x, acc.steps > 0 ? 0x1p400 : 0x1p-400);
      }
      return x;
    });
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return acc_type(1.0F); }
};

}  // namespace warpfold::detail
