// `moments` of 8- and 16-bit floats. These have so few digits that a `double` adds them exactly unless their sizes lie
// far apart, and then their variance is large too. So a plain total serves where wider items need a pivot.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/rounded.hpp>
#include <warpfold/reducers/sample_moments.hpp>

namespace warpfold::detail {

struct total_and_spread {
  /// A `double`, which spares each join a conversion.
  double count;
  double total;
  /// Twice the squared deviations, so that for two items it is just the square of their gap.
  double spread;
};

template <>
inline constexpr bool is_builtin_acc<total_and_spread> = true;

template <class Item>
struct short_moments_fold : basic_fold<Item, total_and_spread> {
  using result_type = sample_moments;
  static constexpr bool has_identity = true;
  static constexpr bool costly = true;

  WARPFOLD_HOST_DEVICE total_and_spread lift(const Item& item, std::int64_t /*index*/) const {
    return {1, convert<double>(item), 0};
  }

  /// The update of Chan, Golub and LeVeque. By value, or the compiler may choose between the operands' addresses.
  WARPFOLD_HOST_DEVICE total_and_spread operator()(total_and_spread a, total_and_spread b) const {
    const double count = a.count + b.count;
    const auto bits = from_bytes<std::uint64_t>(a.count);
    double gap = 0;
    double weight = 0;
    // Nearly every join of the tree is of two equal powers of two, whose reciprocal is a matter of the exponent.
    if (bits == from_bytes<std::uint64_t>(b.count) && bits << 12 == 0) {
      gap = b.total - a.total;
      weight = from_bytes<double>(0x7fe0000000000000 - bits);
    } else {
      // The two products nearly cancel, so what the first loses to rounding is put back.
      const double product = rounded_multiply(a.total, b.count);
      gap = ::fma(b.total, a.count, -product) - ::fma(a.total, b.count, -product);
      weight = reciprocal(rounded_multiply(a.count * b.count, count * 0.5));
    }
    return {count, a.total + b.total, ::fma(gap * weight, gap, a.spread + b.spread)};
  }

  WARPFOLD_HOST_DEVICE sample_moments finish(const total_and_spread& acc) const {
    const auto count = static_cast<std::int64_t>(acc.count);
    if (!is_finite(acc.total)) return {count, acc.total, not_a_number()};
    return {count, ratio_of_counts(acc.total, acc.count), acc.spread * 0.5};
  }
  WARPFOLD_HOST_DEVICE total_and_spread identity() const { return {0, not_a_number(), 0}; }

 private:
  /// `1 / n` to 53 bits: this step cubes the rough one's error.
  static WARPFOLD_HOST_DEVICE double reciprocal(double n) {
    const double rough = rough_reciprocal(n);
    const double error = ::fma(-n, rough, 1.0);
    return ::fma(rough, ::fma(error, error, error), rough);
  }
};

}  // namespace warpfold::detail
