// logsumexp: log(exp(x0) + exp(x1) + ...) in one pass, with no overflow.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/floats.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold {
namespace detail {

/// Stands for `(1 + rest) * exp(peak)`, where `peak` is the greatest item. Keeping the 1 apart saves a small `rest`.
template <class T>
struct scaled_exponential {
  T peak;
  T rest;

  WARPFOLD_HOST_DEVICE scaled_exponential(T greatest, T others) : peak(greatest), rest(others) {}
  template <class Number, std::enable_if_t<is_number<Number>, int> = 0>
  WARPFOLD_HOST_DEVICE explicit scaled_exponential(const Number& x) : peak(convert<T>(x)), rest(0) {}
};

/// `exp(-|gap|)`. Two equal infinities leave a NaN, for which any finite number will do.
template <class T>
WARPFOLD_HOST_DEVICE T decay_over(T gap) {
  const T exponent = std::fmin(-std::fabs(gap), T{0});
#ifdef __CUDA_ARCH__
  return gpu::rough_exp(exponent);
#else
  return std::exp(exponent);
#endif
}

/// The same, but 0 for what would be subnormal. Unlike the library's `exp` it has no branch, so a GPU can overlap the
/// joins of a tree, and its coefficients fit in the instructions.
WARPFOLD_HOST_DEVICE inline double decay_over(double gap) {
  // -|gap| is k ln 2 + r. Adding `whole` rounds to an integer, which is then the low word.
  constexpr double whole = 0x1.8p52;
  const double shifted = ::fma(::fabs(gap), -1.4426950408889634, whole);
  const double k = rounded_add(shifted, -whole);
  const double r = ::fma(k, -2.3190468138462996e-17, ::fma(k, -0.6931471805599453, -::fabs(gap)));
  // Taylor's series of (exp(r) - 1) / r, times 12!, which makes all coefficients but the last whole numbers.
  double series = ::fma(r, 0x1.3b13bp-4, 1.0);
  double coefficient = 1;
  WARPFOLD_UNROLL
  for (int i = 12; i > 1; --i) {
    coefficient *= i;
    series = ::fma(series, r, coefficient);
  }
  const double power = ::fma(rounded_multiply(r, 1 / 479001600.0), series, 1.0);
  const auto scaled = from_bytes<std::uint64_t>(power) + (from_bytes<std::uint64_t>(shifted) << 52);
  return ::fabs(gap) < 708.39 ? from_bytes<double>(scaled) : 0;
}

template <class T>
inline constexpr bool is_builtin_acc<scaled_exponential<T>> = true;

template <side Side, class Item, class T>
struct logsumexp_fold : basic_fold<Item, scaled_exponential<T>> {
  using acc_type = scaled_exponential<T>;
  using result_type = T;
  static constexpr bool has_identity = true;
  static constexpr bool costly = true;
  static constexpr bool symmetric = true;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const {
    return acc_type(cast<Side, native_t<Item>>(item));
  }
  /// By value, or the compiler chooses between the operands' addresses, in local memory.
  WARPFOLD_HOST_DEVICE acc_type operator()(acc_type a, acc_type b) const {
    const T decay = decay_over(rounded_add(a.peak, -b.peak));
    const bool second = a.peak < b.peak;
    const T rest = rounded_add(second ? std::fma(a.rest, decay, b.rest) : std::fma(b.rest, decay, a.rest), decay);
    if constexpr (sizeof(T) == 4) {
      return {float_extreme<extreme::greatest>(a.peak, b.peak), rest};
    } else {
      return {second || b.peak != b.peak ? +b.peak : +a.peak, rest};  // NOLINT(misc-redundant-expression)
    }
  }
  WARPFOLD_HOST_DEVICE T finish(const acc_type& acc) const { return rounded_add(acc.peak, std::log1p(acc.rest)); }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {farthest_from<extreme::greatest, T>(), 0}; }
};

}  // namespace detail

/// A `float` for items of `float` or 16 bits, and a `double` for `double` or integers. That of no items is -inf.
/// The host and the GPU have their own `exp` and `log1p`, so their last bits may differ.
struct logsumexp : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    static_assert(detail::is_number<Item>, "warpfold: logsumexp needs items that are numbers");
    using natural = std::conditional_t<detail::is_float<Item>, detail::native_t<Item>, double>;
    return detail::logsumexp_fold<Side, Item, detail::widened_t<natural, Init>>{};
  }
};

}  // namespace warpfold
