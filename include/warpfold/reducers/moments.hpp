// moments: the count, mean and variance in one pass.
//
// An accumulator holds the sums of `item - pivot` and of its square. A join moves these sums to a common pivot, which
// takes no division. The pivot starts as the first item, and moves to the mean whenever the count reaches a power of
// two. So the sum of squares stays near the squared deviations, and taking the mean out of it at the end cancels
// only a bit or two.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/floats.hpp>
#include <warpfold/reducers/adaptors.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/rounded.hpp>
#include <warpfold/reducers/sample_moments.hpp>
#include <warpfold/reducers/short_moments.hpp>
#include <warpfold/reducers/with_init.hpp>

namespace warpfold {
namespace detail {

/// The exponent and the first 20 bits of the fraction: all of a count up to 2^20.
WARPFOLD_HOST_DEVICE inline std::uint32_t upper_word(double x) {
  return static_cast<std::uint32_t>(from_bytes<std::uint64_t>(x) >> 32);
}

struct pivoted_sums {
  /// A `double`, which spares each join a conversion.
  double count;
  double pivot;
  double gaps;
  double squares;

  /// These sums and `other`'s, about this pivot. No plain `+` here has an inexact product to be fused with.
  [[nodiscard]] WARPFOLD_HOST_DEVICE pivoted_sums plus(const pivoted_sums& other) const {
    const double shift = rounded_add(other.pivot, -pivot);
    const double moved = ::fma(other.count, shift, other.gaps);
    return {count + other.count, pivot, gaps + moved, ::fma(shift, moved + other.gaps, squares + other.squares)};
  }

  /// The same about the middle of the two pivots, for equal counts. Nearly every join of the tree is of this kind.
  [[nodiscard]] WARPFOLD_HOST_DEVICE pivoted_sums plus_as_many(const pivoted_sums& other) const {
    const double half = rounded_multiply(other.pivot, 0.5);
    const double shift = ::fma(pivot, -0.5, half);
    const double both = count + other.count;
    return {both, ::fma(pivot, 0.5, half), gaps + other.gaps,
            ::fma(shift, ::fma(both, shift, 2 * (other.gaps - gaps)), squares + other.squares)};
  }

  [[nodiscard]] WARPFOLD_HOST_DEVICE sample_moments moments() const {
    const auto n = static_cast<std::int64_t>(count);
    if (!is_finite(pivot)) return {n, pivot, not_a_number()};
    // `offset + remainder / count` is `gaps / count` to twice the digits, which the two subtractions below may need.
    const double each = ratio_of_counts(1, count);
    const double guess = rounded_multiply(gaps, each);
    const double offset = ::fma(::fma(-guess, count, gaps), each, guess);
    const double remainder = ::fma(-offset, count, gaps);
    const double deviations = ::fma(-offset, remainder, ::fma(-offset, gaps, squares));
    return {n, ::fma(remainder, each, rounded_add(pivot, offset)), deviations <= 0 ? 0 : deviations};
  }
};

template <>
inline constexpr bool is_builtin_acc<pivoted_sums> = true;

/// For sums that overflow, or are not finite. It is rare, and so is kept out of the unrolled trees.
#ifdef __CUDA_ARCH__
__noinline__
#endif
WARPFOLD_HOST_DEVICE inline pivoted_sums join_by_means(pivoted_sums a, pivoted_sums b) {
  const sample_moments merged = merge_moments(a.moments(), b.moments());
  return {a.count + b.count, merged.mean, 0, merged.squared_deviations};
}

/// The sums of up to `quick_items` short integers and of their squares.
template <class Item>
struct power_sums {
  std::conditional_t<sizeof(Item) == 1, std::uint32_t, std::uint64_t> squares;
  word_for_t<Item> total;
  std::uint32_t count;
};

template <class Item>
struct power_sums_fold : basic_fold<Item, power_sums<Item>> {
  using acc_type = power_sums<Item>;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr bool has_neutral = true;
  static constexpr bool counts_items = true;

  WARPFOLD_HOST_DEVICE acc_type lift(Item item, std::int64_t /*index*/) const {
    const auto x = convert<word_for_t<Item>>(item);
    return {static_cast<std::uint32_t>(x * x), x, 1};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return {a.squares + b.squares, a.total + b.total, a.count + b.count};
  }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return {}; }
  WARPFOLD_HOST_DEVICE bool is_empty(const acc_type& acc) const { return acc.count == 0; }
};

template <side Side, class Item>
struct moments_fold : basic_fold<Item, pivoted_sums> {
  static_assert(is_number<Item>, "warpfold: moments needs items that are numbers, or its own results");
  using result_type = sample_moments;
  static constexpr bool has_identity = true;
  static constexpr bool costly = true;
  static constexpr bool has_quick = is_short_integer<Item>;

  WARPFOLD_HOST_DEVICE pivoted_sums lift(const Item& item, std::int64_t /*index*/) const {
    const double x = convert<double>(cast<Side, native_t<Item>>(item));
    if constexpr (is_short_integer<Item>) {
      return {1, 0, x, x * x};
    } else if constexpr (std::is_integral_v<Item> && sizeof(Item) == 8) {
      // The gap keeps the digits that the pivot lacks.
      const Item low = item & 0xffffffff;
      const auto high = static_cast<double>(item - low);
      const auto rest = static_cast<double>(static_cast<std::uint32_t>(low));
      const double pivot = rounded_add(high, rest);
      const double gap = rounded_add(rounded_add(high, -pivot), rest);
      return {1, pivot, gap, gap * gap};
    } else {
      return {1, x, -0.0, 0};  // The compiler can drop the addition of a -0, but not that of a +0.
    }
  }

  /// By value, or the compiler may choose between the operands' addresses, in local memory.
  WARPFOLD_HOST_DEVICE pivoted_sums operator()(pivoted_sums a, pivoted_sums b) const {
    if constexpr (!is_wide && !is_short_integer<Item>) {
      // Up to this count, the spare digits of a `double` hold the middle of two nearby pivots exactly.
      if (upper_word(a.count) == upper_word(b.count) && upper_word(a.count) < upper_word(0x1p20))
        return a.plus_as_many(b);
    }
    const double count = a.count + b.count;
    const bool reaches_a_power = (upper_word(a.count) ^ upper_word(count)) >> 20 != 0;
    pivoted_sums left = a;
    if (reaches_a_power && count >= first_move) left = pivoted_sums{-0.0, next_pivot(a, b), -0.0, -0.0}.plus(a);
    pivoted_sums joined = left.plus(b);
    if constexpr (is_float<Item> && is_wide) {
      if (!is_finite(joined.squares)) joined = join_by_means(a, b);
      joined.count = count;  // Not that from the call, so that the compiler knows the counts of a tree.
    } else if constexpr (is_float<Item>) {
      // No sum of floats overflows a `double`, so an item is not finite. The pivot keeps what the mean then is.
      if (!is_finite(joined.squares)) joined.pivot = rounded_add(a.pivot, b.pivot);
    }
    return joined;
  }

  WARPFOLD_HOST_DEVICE sample_moments finish(const pivoted_sums& acc) const { return acc.moments(); }
  WARPFOLD_HOST_DEVICE pivoted_sums identity() const { return {0, not_a_number(), 0, 0}; }

  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<moments_fold, power_sums_fold<Item>>{};
  }
  template <class Sums>
  static WARPFOLD_HOST_DEVICE pivoted_sums widened(const Sums& sums) {
    return {static_cast<double>(sums.count), 0, static_cast<double>(sums.total), static_cast<double>(sums.squares)};
  }

 private:
  static constexpr bool is_wide = sizeof(native_t<Item>) > 4;
  /// The sums of short integers are exact without a move for as long as a quick fold is used.
  static constexpr double first_move = is_short_integer<Item> ? 2 * quick_items : 3;

  /// Near the mean of `a` and `b`.
  static WARPFOLD_HOST_DEVICE double next_pivot(const pivoted_sums& a, const pivoted_sums& b) {
    if (is_wide && a.count == b.count) return ::fma(a.pivot, 0.5, rounded_multiply(b.pivot, 0.5));
    const double gaps = rounded_add(a.gaps, ::fma(b.count, rounded_add(b.pivot, -a.pivot), b.gaps));
    const double mean = ::fma(gaps, rough_reciprocal(a.count + b.count), a.pivot);
    // A pivot with no more digits than an item keeps later sums exact, or nearly.
    if constexpr (std::is_integral_v<Item>) {
      return ::rint(mean);
    } else {
      return is_wide ? mean : gpu::to_double(gpu::to_float(mean));
    }
  }
};

struct merge_after {
  sample_moments earlier;

  WARPFOLD_HOST_DEVICE sample_moments operator()(const sample_moments& later) const {
    return merge_moments(earlier, later);
  }
};

}  // namespace detail

/// The count, mean and variance in one pass, as `sample_moments`. Items that are such results are merged.
struct moments : detail::takes_own_init {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    if constexpr (std::is_same_v<Item, sample_moments>) {
      return detail::merging_fold{};
    } else if constexpr (detail::is_short_float<Item>) {
      return detail::short_moments_fold<Item>{};
    } else if constexpr (detail::is_128_bit_integer<Item>) {
      return detail::anchored_moments_fold<Item>{};
    } else {
      return detail::moments_fold<Side, Item>{};
    }
  }

  template <class Init>
  WARPFOLD_HOST_DEVICE auto starting_from(const Init& earlier) const {
    static_assert(std::is_convertible_v<Init, sample_moments>,
                  "warpfold: the initial value of moments is an earlier result");
    return finished(*this, detail::merge_after{earlier});
  }
};

}  // namespace warpfold
