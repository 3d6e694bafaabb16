// The result of `moments`, and the folds that merge such results.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold {

/// The result of `moments`. `with_init(moments{}, earlier)` carries on from an earlier one.
struct sample_moments {
  std::int64_t count;
  double mean;
  /// The sum of `(item - mean)^2`.
  double squared_deviations;

  /// Divides by `count - ddof`. It is NaN unless that is positive and all items are finite.
  [[nodiscard]] WARPFOLD_HOST_DEVICE double variance(std::int64_t ddof = 0) const {
    if (count <= ddof || !detail::is_finite(mean)) return detail::not_a_number();
    return squared_deviations / static_cast<double>(count - ddof);
  }
};

namespace detail {

/// `1 / n` to 17 bits with no division, and exactly for a power of two.
WARPFOLD_HOST_DEVICE inline double rough_reciprocal(double n) {
  // Negating the exponent and the fraction is within an eighth of it. Newton's method does the rest.
  const auto first = from_bytes<double>(0x7fe0000000000000 - from_bytes<std::int64_t>(n));
  const double error = ::fma(-n, first, 1.0);
  const double second = ::fma(first, ::fma(error, error, error), first);
  return ::fma(second, ::fma(-n, second, 1.0), second);
}

/// `part / whole` for counts. A division's rare cases would keep a user's kernel from having 1,024 threads.
WARPFOLD_HOST_DEVICE inline double ratio_of_counts(double part, double whole) {
  double each = rough_reciprocal(whole);
  for (int step = 0; step < 2; ++step) each = ::fma(each, ::fma(-whole, each, 1.0), each);
  const double guess = rounded_multiply(part, each);
  return ::fma(::fma(-guess, whole, part), each, guess);
}

/// Merges two results by the update of Chan, Golub and LeVeque. No mean of finite items overflows in it.
WARPFOLD_HOST_DEVICE inline sample_moments merge_moments(const sample_moments& a, const sample_moments& b) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
  // The larger part's mean moves, by the smaller part's share of the gap: an outlier's rounding error shrinks with it.
  const bool from_a = a.count > b.count;
  const double from = from_a ? +a.mean : +b.mean;
  const double towards = from_a ? +b.mean : +a.mean;
  const double gap = rounded_add(towards, -from);
  const double share =
      ratio_of_counts(static_cast<double>(from_a ? +b.count : +a.count), static_cast<double>(a.count + b.count));
  const double mean = is_finite(gap) ? ::fma(gap, share, from)
                                     : ::fma(towards, share, rounded_multiply(from, rounded_add(1.0, -share)));
  const double weight = rounded_multiply(static_cast<double>(from_a ? +a.count : +b.count), share);
  const double within = rounded_add(a.squared_deviations, b.squared_deviations);
  return {a.count + b.count, mean, ::fma(rounded_multiply(gap, weight), gap, within)};
}

template <>
inline constexpr bool is_builtin_acc<sample_moments> = true;

/// For items that are results of `moments`.
struct merging_fold : basic_fold<sample_moments, sample_moments> {
  static constexpr bool has_identity = true;

  WARPFOLD_HOST_DEVICE sample_moments lift(const sample_moments& item, std::int64_t /*index*/) const { return item; }
  /// By value, or the compiler may choose between the operands' addresses, in local memory.
  WARPFOLD_HOST_DEVICE sample_moments operator()(sample_moments a, sample_moments b) const {
    return merge_moments(a, b);
  }
  WARPFOLD_HOST_DEVICE sample_moments identity() const { return {0, not_a_number(), not_a_number()}; }
};

/// The moments of `item - anchor`. The anchor is within 1 of the mean, so only differences are ever rounded.
template <class Integer>
struct anchored_moments {
  Integer anchor;
  sample_moments rest;
};

template <class Integer>
inline constexpr bool is_builtin_acc<anchored_moments<Integer>> = true;

/// For 128-bit integers, which have more digits than even two `double`s.
template <class Item>
struct anchored_moments_fold : basic_fold<Item, anchored_moments<Item>> {
  using acc_type = anchored_moments<Item>;
  using result_type = sample_moments;
  static constexpr bool has_identity = true;

  WARPFOLD_HOST_DEVICE acc_type lift(Item item, std::int64_t /*index*/) const { return {item, {1, 0, 0}}; }
  WARPFOLD_HOST_DEVICE acc_type operator()(acc_type a, acc_type b) const {
    // The larger part keeps its anchor, so the mean is at most half of the type's range from it.
    const Item anchor = a.rest.count > b.rest.count ? +a.anchor : +b.anchor;
    sample_moments rest = merge_moments(about(anchor, a), about(anchor, b));
    const double step = ::trunc(rest.mean);
    rest.mean = rounded_add(rest.mean, -step);
    const auto size = static_cast<bits>(::fabs(step));
    return {static_cast<Item>(static_cast<bits>(anchor) + (step < 0 ? -size : size)), rest};
  }
  WARPFOLD_HOST_DEVICE sample_moments finish(const acc_type& acc) const { return about(0, acc); }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {0, merging_fold{}.identity()}; }

 private:
  using bits = unsigned_t<Item>;

  /// The moments of `item - origin`.
  static WARPFOLD_HOST_DEVICE sample_moments about(Item origin, const acc_type& acc) {
    const bits ahead = static_cast<bits>(acc.anchor) - static_cast<bits>(origin);
    const bool below = acc.anchor < origin;
    const auto size = static_cast<double>(below ? -ahead : ahead);
    return {acc.rest.count, rounded_add(acc.rest.mean, below ? -size : size), acc.rest.squared_deviations};
  }
};

}  // namespace detail
}  // namespace warpfold
