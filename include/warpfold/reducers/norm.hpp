// norm: the square root of the sum of squares, with no overflow or underflow on the way.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/complex.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold {
namespace detail {

// A sum of squares is one of the next two. Each is made from a number, and has `+` and `root()`.

/// In a `T` whose range holds every square and their sum.
template <class T>
class plain_squares {
 public:
  template <class Number, std::enable_if_t<is_number<Number>, int> = 0>
  WARPFOLD_HOST_DEVICE explicit plain_squares(const Number& number) : total_(convert<T>(number)) {
    // An exact product may be fused with the addition that follows, since that changes no bit.
    if constexpr (2 * digits_of<Number> <= digits_of<T> || is_integer<T>) {
      total_ *= total_;
    } else {
      total_ = rounded_multiply(total_, total_);
    }
  }
  template <class Small>
  WARPFOLD_HOST_DEVICE explicit plain_squares(plain_squares<Small> small) : total_(static_cast<T>(small.total())) {}

  WARPFOLD_HOST_DEVICE plain_squares operator+(plain_squares x) const {
    x.total_ += total_;
    return x;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE T total() const { return total_; }
  [[nodiscard]] WARPFOLD_HOST_DEVICE auto root() const { return std::sqrt(total_); }

 private:
  T total_;
};

/// The squares of doubles over `4^(exponent - 1023)`, where `exponent` is the greatest of their exponent fields.
/// Scaling by a power of two rounds nothing, so the digits are those of the plain sum wherever that stays in range.
class scaled_squares {
 public:
  template <class Number, std::enable_if_t<is_number<Number>, int> = 0>
  WARPFOLD_HOST_DEVICE explicit scaled_squares(const Number& number) {
    const auto x = convert<double>(number);
    // Within these limits, the scale and its reciprocal are both normal numbers.
    exponent_ = smaller(larger(static_cast<int>(from_bytes<std::uint64_t>(x) >> 52 & 0x7ff), 1), 2045);
    const double scaled = rounded_multiply(x, with_exponent(2046 - exponent_));
    total_ = rounded_multiply(scaled, scaled);
  }

  WARPFOLD_HOST_DEVICE scaled_squares operator+(scaled_squares x) const {
    const int top = larger(exponent_, x.exponent_);
    x.total_ = ::fma(total_, weight_under(top), rounded_multiply(x.total_, x.weight_under(top)));
    x.exponent_ = top;
    return x;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double root() const {
    return rounded_multiply(std::sqrt(total_), with_exponent(exponent_));
  }

 private:
  /// `2^(field - 1023)`, but 0 for a field of 0.
  static WARPFOLD_HOST_DEVICE double with_exponent(int field) {
    return from_bytes<double>(std::uint64_t{static_cast<std::uint32_t>(field) << 20} << 32);
  }
  /// What turns the total into one for the exponent `top`.
  [[nodiscard]] WARPFOLD_HOST_DEVICE double weight_under(int top) const {
    return with_exponent(larger(1023 - 2 * (top - exponent_), 0));
  }

  double total_;
  int exponent_;
};

template <class T>
inline constexpr bool is_builtin_acc<plain_squares<T>> = true;
template <>
inline constexpr bool is_builtin_acc<scaled_squares> = true;

template <side Side, class Item, class Squares, class Result>
struct norm_fold : basic_fold<Item, Squares> {
  using result_type = Result;
  static constexpr bool has_identity = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = is_integer<Result>;
  static constexpr bool has_quick = is_short_integer<Item> && std::is_same_v<Squares, plain_squares<double>>;
  static constexpr bool has_neutral = true;

  WARPFOLD_HOST_DEVICE Squares lift(const Item& item, std::int64_t /*index*/) const {
    if constexpr (is_complex<Item>) {
      const auto parts = from_bytes<complex_parts<part_t<Item>>>(item);
      return square_of(parts.re) + square_of(parts.im);
    } else {
      return square_of(item);
    }
  }
  WARPFOLD_HOST_DEVICE Squares operator()(const Squares& a, const Squares& b) const { return a + b; }
  WARPFOLD_HOST_DEVICE Result finish(const Squares& acc) const { return convert<Result>(acc.root()); }
  WARPFOLD_HOST_DEVICE Squares identity() const { return Squares(0); }
  WARPFOLD_HOST_DEVICE Squares neutral() const { return identity(); }

  /// The squares of `quick_items` short integers add up exactly, in a `double` as in this integer.
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    using word = std::conditional_t<sizeof(Item) == 1, std::uint32_t, std::int64_t>;
    return small_quick<norm_fold, norm_fold<Side, Item, plain_squares<word>, word>>{};
  }
  template <class Small>
  static WARPFOLD_HOST_DEVICE Squares widened(const Small& small) {
    return Squares(small);
  }

 private:
  template <class Number>
  static WARPFOLD_HOST_DEVICE Squares square_of(const Number& x) {
    // Another library's float has no conversion but its own.
    return Squares(cast<Side, std::conditional_t<is_short_float<Number>, Number, native_t<Number>>>(x));
  }
};

template <class T>
inline constexpr bool is_long_float = is_float<T> && sizeof(T) > 4;
template <>
inline constexpr bool is_long_float<void> = false;

/// The cheapest sum of squares that is safe for these numbers and this initial value.
template <class Number, class Init>
using squares_for_t =
    std::conditional_t<is_long_float<native_t<Number>> || is_long_float<Init>, scaled_squares,
                       plain_squares<std::conditional_t<
                           (std::is_same_v<Number, __half> || is_fp8<Number>) && std::is_void_v<Init>, float, double>>>;

}  // namespace detail

/// The Euclidean norm of real or complex items: a `float` for floats of up to 32 bits, else a `double`. An initial
/// value is the norm of earlier items.
struct norm : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using namespace detail;
    using part = part_t<Item>;
    if constexpr (is_number<part>) {
      using natural = std::conditional_t<std::is_same_v<native_t<part>, float>, float, double>;
      return norm_fold<Side, Item, squares_for_t<part, Init>, widened_t<natural, Init>>{};
    } else {
      static_assert(is_number<part>, "warpfold: norm needs real or complex numbers: for vectors, use elementwise");
      return stand_in_fold<Item>{};
    }
  }
};

}  // namespace warpfold
