// `moments` of 8- and 16-bit floats. These have so few digits that a `double` adds them exactly unless their sizes lie
// far apart, and then their variance is large too. So a plain total serves where wider items need a pivot.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>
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
    return {1, convert<double>(item), -0.0};  // The compiler can drop the addition of a -0, but not that of a +0.
  }

  /// The update of Chan, Golub and LeVeque. By value, or the compiler may choose between the operands' addresses.
  WARPFOLD_HOST_DEVICE total_and_spread operator()(total_and_spread a, total_and_spread b) const {
    const double count = a.count + b.count;
    const auto bits = from_bytes<std::uint64_t>(a.count);
    const bool is_power_of_two = bits << 12 == 0;
    double gap = 0;
    double weight = 0;
    // Nearly every join of the tree is of two equal powers of two, whose reciprocal is a matter of the exponent.
    if (bits == from_bytes<std::uint64_t>(b.count) && is_power_of_two) {
      gap = b.total - a.total;
      weight = from_bytes<double>(0x7fe0000000000000 - bits);
    } else {
      // The two products nearly cancel, so what the first loses to rounding is put back. No product here meets a plain
      // `+` to be fused with, and so the compiler may work out those of known counts.
      const double product = a.total * b.count;
      gap = ::fma(b.total, a.count, -product);
      if (b.count != 1) gap -= ::fma(a.total, b.count, -product);
      const double pairs = a.count * b.count * (count * 0.5);
      // The tree's left operands are whole subtrees. The others come from a thread's chain, or have lost items.
      weight = reciprocal(pairs, is_power_of_two ? rough_reciprocal(pairs) : foldable_reciprocal(pairs));
    }
    return {count, a.total + b.total, ::fma(gap * weight, gap, a.spread + b.spread)};
  }

  WARPFOLD_HOST_DEVICE sample_moments finish(const total_and_spread& acc) const {
    const auto count = static_cast<std::int64_t>(acc.count);
    if (!is_finite(acc.total)) return {count, acc.total, not_a_number()};
    return {count, ratio_of_counts(acc.total, acc.count), ::fma(acc.spread, 0.5, 0.0)};
  }
  WARPFOLD_HOST_DEVICE total_and_spread identity() const { return {0, not_a_number(), 0}; }

 private:
  /// `x` with its first `digits` binary digits.
  static WARPFOLD_HOST_DEVICE double shortened(double x, int digits) {
    return from_bytes<double>(from_bytes<std::uint64_t>(x) >> (53 - digits) << (53 - digits));
  }

  /// `1 / n` to 16 bits. It takes more instructions than `rough_reciprocal`, but none for a known `n`: the compiler
  /// works out plain arithmetic, and no `fma`.
  static WARPFOLD_HOST_DEVICE double foldable_reciprocal(double n) {
    // Negating the exponent and the fraction is within a nineteenth of it. Newton's method does the rest.
    const double near = shortened(n, 21);
    auto rough = from_bytes<double>(0x7fde623800000000 - from_bytes<std::int64_t>(near));
    WARPFOLD_UNROLL
    for (int step = 0; step < 2; ++step) {
      rough = shortened(rough, 15);
      rough += rough * (1 - near * rough);  // Products of so few digits are exact, fused or not.
    }
    return rough;
  }

  /// `1 / n` to 52 bits, from a `rough` one of 16.
  static WARPFOLD_HOST_DEVICE double reciprocal(double n, double rough) {
    const double error = ::fma(-n, rough, 1.0);
    const double better = ::fma(rough, error, rough);
    return ::fma(better, error * error, better);
  }
};

}  // namespace warpfold::detail
