// min, max, minmax and abs_max. Any NaN gives NaN, infinities are ordinary values, and -0 is below +0.
#pragma once

#include <cuda/std/limits>
#include <cuda/std/utility>
#include <warpfold/core/compare.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/floats.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/paired.hpp>

namespace warpfold {

/// The result of `minmax`.
template <class T>
struct min_max {
  T min;
  T max;
};

namespace detail {

template <class T>
inline constexpr bool is_builtin_acc<min_max<T>> = true;

enum class extreme : std::uint8_t { least, greatest };

/// Whether `a` is strictly nearer to the extreme than `b`.
template <side Side, extreme Which, class T>
WARPFOLD_HOST_DEVICE bool beats(const T& a, const T& b) {
  return Which == extreme::least ? is_less<Side>(a, b) : is_less<Side>(b, a);
}

/// The number that every other one beats or equals.
template <extreme Which, class T>
WARPFOLD_HOST_DEVICE T farthest_from() {
  using limits = cuda::std::numeric_limits<native_t<T>>;
  if constexpr (is_float<T>) {
    return convert<T>(Which == extreme::least ? limits::infinity() : -limits::infinity());
  } else if constexpr (is_128_bit_integer<T>) {
    constexpr auto top = static_cast<T>(~unsigned_t<T>{0} >> (128 - digits_of<T>));
    return Which == extreme::least ? top : ~top;
  } else {
    return Which == extreme::least ? limits::max() : limits::lowest();
  }
}

/// Any NaN gives some NaN.
template <extreme Which, class T>
WARPFOLD_HOST_DEVICE T float_extreme(T a, T b) {
#ifdef __CUDA_ARCH__
  return gpu::min_or_max<Which == extreme::least>(a, b);
#else
  if (a != a || b != b) return cuda::std::numeric_limits<T>::quiet_NaN();  // NOLINT(misc-redundant-expression)
  const bool a_is_below = a < b || (a == b && std::signbit(a));
  return a_is_below == (Which == extreme::least) ? a : b;
#endif
}

/// Gives a `T`. A short float is compared as the `float` that holds it exactly.
template <side Side, extreme Which, class Item, class T>
struct extreme_fold : basic_fold<Item, native_t<T>> {
  using acc_type = native_t<T>;
  using result_type = T;
  static constexpr bool has_identity = is_number<T>;
  static constexpr bool symmetric = is_number<T>;
  static constexpr bool order_free = is_number<T>;
  static constexpr integer_join hardware_join =
      !is_integer<T> ? integer_join::none : (Which == extreme::least ? integer_join::min : integer_join::max);
  static constexpr bool has_quick = is_short_integer<T> && std::is_same_v<Item, T>;
  static constexpr bool has_bin = is_number<T> && sizeof(T) <= 8;
  static constexpr bool has_neutral = is_number<T>;
  using bin_type = word_bin<Which == extreme::least ? integer_join::min : integer_join::max, acc_type>;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const {
    return cast<Side, acc_type>(item);
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    if constexpr (is_float<T>) {
      return float_extreme<Which>(a, b);
    } else {
      if (beats<Side, Which>(b, a)) return b;
      return a;
    }
  }
  WARPFOLD_HOST_DEVICE T finish(const acc_type& acc) const {
    if constexpr (is_float<T>) {
      // The host and the GPU make different NaNs.
      return cast<Side, T>(
          acc == acc ? acc : cuda::std::numeric_limits<acc_type>::quiet_NaN());  // NOLINT(misc-redundant-expression)
    } else {
      return acc;
    }
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return farthest_from<Which, acc_type>(); }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return identity(); }

  /// A short integer would be cut to its size after each join.
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<extreme_fold, extreme_fold<Side, Which, Item, std::int32_t>>{};
  }
  static WARPFOLD_HOST_DEVICE acc_type widened(std::int32_t word) { return static_cast<acc_type>(word); }
};

template <side Side, extreme Which, class Item, class T>
WARPFOLD_HOST_DEVICE auto make_extreme_fold() {
  if constexpr (is_16_bit_pair<Item>) {
    return paired_fold<extreme_fold<Side, Which, element_t<Item>, element_t<T>>, Item, T>{};
  } else {
    return extreme_fold<Side, Which, Item, T>{};
  }
}

/// Compares in `Chosen`, or in the item's type if that is `void`.
template <extreme Which, class Chosen = void>
struct extremum : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using natural = std::conditional_t<std::is_void_v<Chosen>, Item, Chosen>;
    return make_extreme_fold<Side, Which, Item, widened_t<natural, Init>>();
  }
};

template <side Side, class Item, class T = Item,
          class Least = decltype(make_extreme_fold<Side, extreme::least, Item, T>())>
struct minmax_fold : basic_fold<Item, min_max<acc_t<Least>>> {
  using least = Least;
  using greatest = decltype(make_extreme_fold<Side, extreme::greatest, Item, T>());
  using acc_type = min_max<acc_t<Least>>;
  using result_type = min_max<T>;
  using bin_type = pair_bin<acc_type, typename least::bin_type, typename greatest::bin_type>;
  static constexpr bool has_quick = least::has_quick;
  static constexpr bool has_bin = least::has_bin;
  static constexpr bool has_neutral = least::has_neutral;
  static constexpr bool has_identity = least::has_identity;
  static constexpr bool symmetric = least::symmetric;
  static constexpr bool order_free = least::order_free;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t index) const {
    return {least{}.lift(item, index), greatest{}.lift(item, index)};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return {least{}(a.min, b.min), greatest{}(a.max, b.max)};
  }
  WARPFOLD_HOST_DEVICE result_type finish(const acc_type& acc) const {
    return {least{}.finish(acc.min), greatest{}.finish(acc.max)};
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {least{}.identity(), greatest{}.identity()}; }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return identity(); }

  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<minmax_fold, minmax_fold<Side, Item, std::int32_t>>{};
  }
  static WARPFOLD_HOST_DEVICE acc_type widened(const min_max<std::int32_t>& words) {
    return {least::widened(words.min), greatest::widened(words.max)};
  }
};

/// Gives a `T`, which holds the magnitude of every item.
template <side Side, class Item, class T>
struct abs_max_fold : extreme_fold<Side, extreme::greatest, Item, T> {
  using acc_type = native_t<T>;
  static constexpr bool has_quick = is_short_integer<T>;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t /*index*/) const {
    // In a word, a short integer's magnitude takes one instruction.
    using natural = std::conditional_t<is_short_integer<Item>, std::int32_t, native_t<Item>>;
    return convert<acc_type>(magnitude(cast<Side, natural>(item)));
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return 0; }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return 0; }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t /*first_index*/) const {
    return small_quick<abs_max_fold, abs_max_fold<Side, Item, std::int32_t>>{};
  }
};

}  // namespace detail

/// The least item. Of a class with `operator<`, the first of the least.
struct min : detail::extremum<detail::extreme::least> {};

/// The greatest item. Of a class with `operator<`, the first of the greatest.
struct max : detail::extremum<detail::extreme::greatest> {};

/// Both, as `{min, max}`.
struct minmax : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return detail::minmax_fold<Side, Item>{};
  }
};

/// The greatest magnitude, in the item's type, or its unsigned twin. That of no items is 0.
struct abs_max : detail::builtin {
  template <detail::side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using namespace detail;
    if constexpr (is_16_bit_pair<Item>) {
      return paired_fold<abs_max_fold<Side, element_t<Item>, element_t<Item>>, Item, Item>{};
    } else if constexpr (is_number<Item>) {
      return abs_max_fold<Side, Item, widened_t<typename magnitude_type<Item>::type, Init>>{};
    } else {
      static_assert(is_number<Item>, "warpfold: abs_max needs real numbers: for vectors, use elementwise");
      return stand_in_fold<Item>{};
    }
  }
};

}  // namespace warpfold
