// mean: a total and a count, divided once.
#pragma once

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

// A total is one of the next four. Each has `of(item)`, `+`, `neutral()` and `over(count)`.

/// A `double`, or in a quick fold an integer that holds the total exactly, as the `double` then does.
template <class T>
struct plain_total {
  static constexpr bool is_exact = is_integer<T>;

  T value;

  template <class Number>
  static WARPFOLD_HOST_DEVICE plain_total of(Number x) {
    return plain_total{convert<T>(x)};
  }
  static WARPFOLD_HOST_DEVICE plain_total neutral() { return plain_total{static_cast<T>(-0.0)}; }
  WARPFOLD_HOST_DEVICE plain_total operator+(plain_total x) const {
    if constexpr (is_exact) {
      return plain_total{value + x.value};
    } else {
      return plain_total{rounded_add(value, x.value)};
    }
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double over(double count) const { return value / count; }
};

/// For `double` items: their total, and that of the items over 2^64, which stands in if the first overflows.
struct guarded_total {
  static constexpr bool is_exact = false;

  double value;
  double scaled;

  template <class Number>
  static WARPFOLD_HOST_DEVICE guarded_total of(Number x) {
    return {convert<double>(x), rounded_multiply(convert<double>(x), 0x1p-64)};
  }
  static WARPFOLD_HOST_DEVICE guarded_total neutral() { return {-0.0, -0.0}; }
  WARPFOLD_HOST_DEVICE guarded_total operator+(const guarded_total& x) const {
    return {rounded_add(value, x.value), rounded_add(scaled, x.scaled)};
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double over(double count) const {
    const bool finite = is_finite(value);
    return (finite ? +value : +scaled) / (finite ? count : count * 0x1p-64);
  }
};

/// For 64- and 128-bit integers: their exact total in two's complement, with one word more than they have.
template <int Words>
struct long_total {
  static constexpr bool is_exact = true;

  /// The lowest comes first.
  std::uint64_t words[Words];

  template <class Integer>
  static WARPFOLD_HOST_DEVICE long_total of(Integer x) {
    long_total total{};
    for (int i = 0; i < Words - 1; ++i) total.words[i] = static_cast<std::uint64_t>(x >> 64 * i);
    total.words[Words - 1] = is_negative(x) ? ~std::uint64_t{0} : 0;
    return total;
  }
  static WARPFOLD_HOST_DEVICE long_total neutral() { return {}; }
  WARPFOLD_HOST_DEVICE long_total operator+(long_total x) const {
    std::uint64_t carry = 0;
    for (int i = 0; i < Words; ++i) {
      const std::uint64_t sum = words[i] + x.words[i];
      x.words[i] = sum + carry;
      carry = sum < words[i] || x.words[i] < sum ? 1 : 0;
    }
    return x;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE double over(double count) const { return from_word<0>(0) / count; }

 private:
  /// The value of the words from `I` up, plus `carry`. Each is taken as signed and lends to the next, so that a small
  /// negative total is not the difference of two large numbers.
  template <int I>
  [[nodiscard]] WARPFOLD_HOST_DEVICE double from_word(std::uint64_t carry) const {
    const auto digit = static_cast<std::int64_t>(words[I] + carry);
    if constexpr (I == Words - 1) {
      return static_cast<double>(digit);
    } else {
      const bool lends = digit < 0 || static_cast<std::int64_t>(words[I]) < 0;
      return ::fma(from_word<I + 1>(lends ? 1 : 0), 0x1p64, static_cast<double>(digit));
    }
  }
};

/// For complex items: a `Total` for each part.
template <class Total>
struct complex_total {
  static constexpr bool is_exact = false;

  Total re;
  Total im;

  template <class Complex>
  static WARPFOLD_HOST_DEVICE complex_total of(const Complex& z) {
    const auto parts = parts_of<double>(z);
    return {Total::of(parts.re), Total::of(parts.im)};
  }
  static WARPFOLD_HOST_DEVICE complex_total neutral() { return {Total::neutral(), Total::neutral()}; }
  WARPFOLD_HOST_DEVICE complex_total operator+(const complex_total& z) const { return {re + z.re, im + z.im}; }
  [[nodiscard]] WARPFOLD_HOST_DEVICE complex_parts<double> over(double count) const {
    return {re.over(count), im.over(count)};
  }
};

template <class Number>
using real_total_for_t =
    std::conditional_t<sizeof(native_t<Number>) <= 4, plain_total<double>,
                       std::conditional_t<is_integer<Number>, long_total<sizeof(Number) / 8 + 1>, guarded_total>>;

template <class Item>
using total_for_t =
    std::conditional_t<is_complex<Item>, complex_total<real_total_for_t<part_t<Item>>>, real_total_for_t<Item>>;

template <class Item>
using quick_total_for_t =
    std::conditional_t<std::is_integral_v<Item> && sizeof(Item) <= 4,
                       plain_total<std::conditional_t<is_short_integer<Item>, word_for_t<Item>, std::int64_t>>,
                       total_for_t<Item>>;

template <class Total, class Count>
struct counted {
  Total total;
  Count count;
};

template <class Total, class Count>
inline constexpr bool is_builtin_acc<counted<Total, Count>> = true;

template <side Side, class Item, class Total = total_for_t<Item>, class Count = std::int64_t>
struct mean_fold : basic_fold<Item, counted<Total, Count>> {
  static_assert(is_number<part_t<Item>>, "warpfold: mean needs items that are numbers");
  using acc_type = counted<Total, Count>;
  using result_type = with_part_t<Item, double>;
  static constexpr bool has_identity = true;
  static constexpr bool symmetric = true;
  static constexpr bool costly = std::is_same_v<Total, guarded_total>;
  static constexpr bool order_free = Total::is_exact;
  static constexpr bool has_quick = true;
  static constexpr bool has_neutral = true;
  static constexpr bool counts_items = true;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const {
    return {Total::of(cast<Side, native_t<Item>>(item)), 1};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return {a.total + b.total, a.count + b.count};
  }
  WARPFOLD_HOST_DEVICE result_type finish(const acc_type& acc) const {
    const auto count = static_cast<double>(acc.count);
    if constexpr (is_complex<Item>) {
      const auto parts = acc.count == 0 ? complex_parts<double>{not_a_number(), not_a_number()} : acc.total.over(count);
      return parts.template as<result_type>();
    } else {
      return acc.count == 0 ? not_a_number() : acc.total.over(count);
    }
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return neutral(); }

  WARPFOLD_HOST_DEVICE acc_type neutral() const { return {Total::neutral(), 0}; }
  WARPFOLD_HOST_DEVICE bool is_empty(const acc_type& acc) const { return acc.count == 0; }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<mean_fold, mean_fold<Side, Item, quick_total_for_t<Item>, std::uint32_t>>{};
  }
  template <class Small>
  static WARPFOLD_HOST_DEVICE acc_type widened(const counted<Small, std::uint32_t>& acc) {
    if constexpr (std::is_same_v<Small, Total>) {
      return {acc.total, acc.count};
    } else {
      return {Total::of(acc.total.value), acc.count};
    }
  }
};

}  // namespace detail

/// The mean, as a `double`, or a complex `double` for complex items. That of no items is NaN.
struct mean : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return detail::mean_fold<Side, Item>{};
  }
};

}  // namespace warpfold
