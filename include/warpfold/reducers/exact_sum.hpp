// exact_sum: the true sum, rounded once.
#pragma once

#include <warpfold/core/bins.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/floats.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/rounded.hpp>
#include <warpfold/reducers/superaccumulator.hpp>

#if defined(__CUDACC__) || defined(WARPFOLD_SIMULATOR)
#include <warpfold/reducers/exact_bins.cuh>
#include <warpfold/reducers/gatherers.cuh>
#endif

namespace warpfold {
namespace detail {

template <class T>
inline constexpr bool is_builtin_acc<superaccumulator<T>> = true;

/// A sum, rounded up at every step and rounded down. If the two agree, no step has rounded.
struct bracket {
  double above;
  double below;

  WARPFOLD_HOST_DEVICE bracket operator+(const bracket& x) const {
    return {add_upwards(above, x.above), add_downwards(below, x.below)};
  }
};

/// Floats within about 2^20 of each other add up in a `double` with no rounding.
template <class Fold>
struct exact_float_quick : basic_fold<typename Fold::item_type, bracket> {
  static constexpr bool can_fail = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr bool has_neutral = true;

  WARPFOLD_HOST_DEVICE bracket lift(const typename Fold::item_type& item, std::int64_t /*index*/) const {
    const double x = gpu::to_double(Fold::addend(item));
    return {x, x};
  }
  WARPFOLD_HOST_DEVICE bracket operator()(const bracket& a, const bracket& b) const { return a + b; }
  WARPFOLD_HOST_DEVICE bracket neutral() const { return {-0.0, -0.0}; }
  /// An infinity or NaN is right too.
  WARPFOLD_HOST_DEVICE bool holds(const bracket& acc) const { return !(acc.below < acc.above); }
  WARPFOLD_HOST_DEVICE superaccumulator<float> widen(const bracket& acc) const {
    return superaccumulator<float>::of_sum(acc.above);
  }
  WARPFOLD_HOST_DEVICE float result(const bracket& acc) const {
    const float sum = gpu::to_float(acc.above);
    return sum == sum ? sum : cuda::std::numeric_limits<float>::quiet_NaN();  // NOLINT(misc-redundant-expression)
  }
};

struct sum_and_rest {
  double sum;
  bracket rest;
};

/// The plain sum of doubles, and the sum of what its roundings have lost, which is exact if they lie within about
/// 2^40 of each other.
template <class Fold>
struct exact_double_quick : basic_fold<typename Fold::item_type, sum_and_rest> {
  static constexpr bool can_fail = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr bool has_neutral = true;

  WARPFOLD_HOST_DEVICE sum_and_rest lift(const typename Fold::item_type& item, std::int64_t /*index*/) const {
    return {Fold::addend(item), {0, 0}};
  }
  WARPFOLD_HOST_DEVICE sum_and_rest operator()(const sum_and_rest& a, const sum_and_rest& b) const {
    const split_sum sum(a.sum, b.sum);
    return {sum.nearest, a.rest + b.rest + bracket{sum.lost, sum.lost}};
  }
  WARPFOLD_HOST_DEVICE sum_and_rest neutral() const { return {-0.0, {0, 0}}; }
  /// An overflow leaves NaN in the rest.
  WARPFOLD_HOST_DEVICE bool holds(const sum_and_rest& acc) const {
    return acc.rest.above == acc.rest.below && is_finite(acc.sum);
  }
  WARPFOLD_HOST_DEVICE superaccumulator<double> widen(const sum_and_rest& acc) const {
    superaccumulator<double> whole(acc.sum);
    if (acc.rest.above != 0) whole.add(acc.rest.above);
    return whole;
  }
  /// Adding a zero could change the sign of a zero.
  WARPFOLD_HOST_DEVICE double result(const sum_and_rest& acc) const {
    return acc.rest.above != 0 ? rounded_add(acc.sum, acc.rest.above) : acc.sum;
  }
};

template <class Fold>
class exact_gatherer;  // In `exact_bins.cuh`.

template <side Side, class Item, class T>
struct exact_fold : basic_fold<Item, superaccumulator<T>> {
  using acc_type = superaccumulator<T>;
  using result_type = T;
  using gatherer_type = exact_gatherer<exact_fold>;
  using bin_type = exact_bin<T>;
  static constexpr bool has_identity = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr bool has_quick = true;
  static constexpr bool has_add = true;
  static constexpr bool has_gatherer = Side != side::host;
  static constexpr bool has_bin = true;

  static WARPFOLD_HOST_DEVICE T addend(const Item& item) { return exactly<T>(cast<Side, native_t<Item>>(item)); }

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const { return acc_type(addend(item)); }
  WARPFOLD_HOST_DEVICE acc_type operator()(acc_type a, const acc_type& b) const {
    a.add(b);
    return a;
  }
  WARPFOLD_HOST_DEVICE T finish(const acc_type& acc) const { return acc.rounded(); }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {}; }

  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return std::conditional_t<sizeof(T) == 4, exact_float_quick<exact_fold>, exact_double_quick<exact_fold>>{};
  }
  WARPFOLD_HOST_DEVICE void add(acc_type& acc, const Item& item, std::int64_t /*index*/) const {
    acc.add(addend(item));
  }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const Item& item, std::int64_t /*index*/) const {
    bin_type::add(at, addend(item));
  }
  WARPFOLD_DEVICE gatherer_type gatherer() const { return {}; }
};

}  // namespace detail

/// The exact sum of `float` or `double` items, rounded once to the nearest even, so that no order, shape or split
/// changes it. Only the final sum can overflow. 16-bit floats give a `float`.
struct exact_sum : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using natural = detail::native_t<Item>;
    static_assert(std::is_same_v<natural, float> || std::is_same_v<natural, double>,
                  "warpfold: exact_sum needs float or double items: for integers, sum is exact");
    return detail::exact_fold<Side, Item, detail::widened_t<natural, Init>>{};
  }
};

}  // namespace warpfold
