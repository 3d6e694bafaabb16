// sum, product and count.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/complex.hpp>
#include <warpfold/reducers/paired.hpp>
#include <warpfold/reducers/product.hpp>
#include <warpfold/reducers/rounded.hpp>

namespace warpfold {
namespace detail {

enum class operation : std::uint8_t { add, multiply };

template <class T>
using sum_of_t = decltype(cuda::std::declval<const T&>() + cuda::std::declval<const T&>());
template <class T>
using product_of_t = decltype(cuda::std::declval<const T&>() * cuda::std::declval<const T&>());

/// `a + b` or `a * b` for numbers. Integers wrap; floats are rounded once, alike on every path.
template <operation Operation, class T>
WARPFOLD_HOST_DEVICE T calculate_number(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, bool>) {
    return Operation == operation::add ? a || b : a && b;
  } else if constexpr (is_integer<T>) {
    using wrapping = unsigned_t<decltype(+a)>;
    const auto x = convert<wrapping>(a);
    const auto y = convert<wrapping>(b);
    return static_cast<T>(Operation == operation::add ? x + y : x * y);
  } else {
    const auto x = convert<native_t<T>>(a);
    const auto y = convert<native_t<T>>(b);
    return convert<T>(Operation == operation::add ? rounded_add(x, y) : rounded_multiply(x, y));
  }
}

/// `a + b` or `a * b`, spelt out because a complex type's own operators leave the rounding to the compiler.
template <operation Operation, class T>
WARPFOLD_HOST_DEVICE T calculate_complex(const T& a, const T& b) {
  using part = typename T::value_type;
  const auto x = parts_of<native_t<part>>(a);
  const auto y = parts_of<native_t<part>>(b);
  const auto z = Operation == operation::add ? x + y : x * y;
  return z.template as<T>();
}

template <side Side, operation Operation, class Item, class Acc>
struct arithmetic_fold : basic_fold<Item, Acc> {
  static constexpr bool adds = Operation == operation::add;
  static constexpr bool known = is_number<Acc> || is_complex<Acc>;
  static_assert(known || (adds ? compiles<sum_of_t, Acc> : compiles<product_of_t, Acc>),
                "warpfold: sum needs items with operator+, and product needs items with operator*: for arrays and "
                "vectors, use elementwise");
  static_assert(!is_float<Item> || !is_integer<Acc>,
                "warpfold: an integer accumulator would drop the fractions of these items: round them with mapped");
  static_assert(require_plain<Acc>());

  static constexpr bool has_identity = known || std::is_constructible_v<Acc, int>;
  static constexpr bool symmetric = known;
  static constexpr bool order_free = is_integer<Acc>;
  static constexpr integer_join hardware_join =
      adds && order_free && !std::is_same_v<Acc, bool> ? integer_join::add : integer_join::none;
  static constexpr bool has_quick = hardware_join == integer_join::add && is_short_integer<Item> && sizeof(Acc) != 4;
  static constexpr bool has_bin = hardware_join == integer_join::add;
  static constexpr bool has_neutral = is_number<Acc>;
  using bin_type = sum_bin<Acc>;

  WARPFOLD_HOST_DEVICE Acc lift(const Item& item, std::int64_t /*index*/) const {
    if constexpr (is_complex<Item> && is_complex<Acc>) {
      return from_bytes<Acc>(parts_of<typename Acc::value_type>(item));
    } else {
      return cast<Side, Acc>(item);
    }
  }

  WARPFOLD_HOST_DEVICE Acc operator()(const Acc& a, const Acc& b) const {
    if constexpr (is_number<Acc>) {
      return calculate_number<Operation>(a, b);
    } else if constexpr (is_complex<Acc>) {
      return calculate_complex<Operation>(a, b);
    } else {
      constexpr verb which = adds ? verb::plus : verb::times;
      return perform<Side, Acc, which>(a, b);
    }
  }

  WARPFOLD_HOST_DEVICE Acc identity() const {
    if constexpr (is_complex<Acc>) {
      return from_bytes<Acc>(convert<typename Acc::value_type>(adds ? 0 : 1));
    } else {
      return cast<Side, Acc>(adds ? 0 : 1);
    }
  }

  /// Adding +0 would change a -0.
  WARPFOLD_HOST_DEVICE Acc neutral() const { return cast<Side, Acc>(adds ? -0.0F : 1.0F); }

  /// `quick_items` short integers cannot overflow 32 bits.
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<arithmetic_fold, arithmetic_fold<Side, Operation, Item, word_for_t<Item>>>{};
  }
  template <class Word>
  static WARPFOLD_HOST_DEVICE Acc widened(Word total) {
    return static_cast<Acc>(total);
  }
};

template <class T>
using unspecialised_t = typename sum_type<T>::unspecialised;

/// The type of the result of `sum{}` and `product{}`.
template <class Item>
using natural_result_t = std::conditional_t<is_16_bit_pair<Item>, float2, with_part_t<Item, sum_type_t<part_t<Item>>>>;

/// Gives a `Chosen`, or the natural result if that is `void`. Unless it is `Careful`, it also accumulates in that type.
template <operation Operation, class Chosen, bool Careful = false>
struct arithmetic : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    static_assert(!std::is_void_v<Chosen> || !std::is_class_v<Item> || sizeof(Item) > 2 || is_short_float<Item> ||
                      !compiles<unspecialised_t, Item>,
                  "warpfold: this class would be added in 16 bits or fewer: specialise warpfold::sum_type for it");
    using result = widened_t<std::conditional_t<std::is_void_v<Chosen>, natural_result_t<Item>, Chosen>, Init>;
    if constexpr (is_16_bit_pair<Item>) {
      using each = arithmetic<Operation, element_t<result>, Careful>;
      return paired_fold<decltype(each{}.template bind<Side, element_t<Item>, void>()), Item, result>{};
    } else if constexpr (Careful && has_scaled_product<Item, result>()) {
      return product_fold<Side, Item, result>{};
    } else {
      return arithmetic_fold<Side, Operation, Item, result>{};
    }
  }
};

template <side Side, class Item, class Acc>
struct count_fold : arithmetic_fold<Side, operation::add, Acc, Acc> {
  using item_type = Item;
  using bin_type = count_bin<Acc>;
  static constexpr bool has_quick = sizeof(Acc) > 4;
  static constexpr bool counts_items = true;
  static constexpr bool reads_items = false;

  WARPFOLD_HOST_DEVICE Acc lift(const Item& /*item*/, std::int64_t /*index*/) const { return 1; }
  WARPFOLD_HOST_DEVICE bool is_empty(Acc acc) const { return acc == 0; }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<count_fold, count_fold<Side, Item, std::uint32_t>>{};
  }
};

}  // namespace detail

/// Adds integers in 64 bits, 8- and 16-bit floats in `float` and other items in their own type; or all in `T`.
template <class T = void>
struct sum : detail::arithmetic<detail::operation::add, T> {};

/// Gives the type that `sum` would. Floats are multiplied with twice their digits, and no overflow on the way.
template <class T = void>
struct product : detail::arithmetic<detail::operation::multiply, T, true> {};

/// The number of items.
struct count : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return detail::count_fold<Side, Item, detail::widened_t<std::int64_t, Init>>{};
  }
};

}  // namespace warpfold
