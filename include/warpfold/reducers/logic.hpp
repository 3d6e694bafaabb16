// all, any and the bit operations.
#pragma once

#include <warpfold/core/bins.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold {
namespace detail {

template <side Side, integer_join Join, class Item, class Acc>
struct bitwise_fold : basic_fold<Item, Acc> {
  static_assert(is_integer<Acc>, "warpfold: bit_and, bit_or and bit_xor need integers");

  static constexpr bool has_identity = true;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr integer_join hardware_join = Join;
  static constexpr bool has_bin = sizeof(Acc) <= 8;
  static constexpr bool has_neutral = true;
  using bin_type = word_bin<Join, Acc>;

  WARPFOLD_HOST_DEVICE Acc lift(const Item& item, std::int64_t /*index*/) const { return cast<Side, Acc>(item); }
  WARPFOLD_HOST_DEVICE Acc operator()(Acc a, Acc b) const {
    if constexpr (Join == integer_join::bit_and) {
      return static_cast<Acc>(a & b);
    } else if constexpr (Join == integer_join::bit_or) {
      return static_cast<Acc>(a | b);
    } else {
      return static_cast<Acc>(a ^ b);
    }
  }
  WARPFOLD_HOST_DEVICE Acc identity() const { return static_cast<Acc>(Join == integer_join::bit_and ? -1 : 0); }
  WARPFOLD_HOST_DEVICE Acc neutral() const { return identity(); }
};

/// Joins in `Chosen`, or in the item's type if that is `void`.
template <integer_join Join, class Chosen = void>
struct bitwise : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using natural = std::conditional_t<std::is_void_v<Chosen>, Item, Chosen>;
    return bitwise_fold<Side, Join, Item, widened_t<natural, Init>>{};
  }
};

/// Joins truth values, which no initial value widens.
template <integer_join Join>
struct logical : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    static_assert(is_number<Item> || std::is_constructible_v<bool, const Item&>,
                  "warpfold: all and any need items that convert to bool");
    return bitwise_fold<Side, Join, Item, bool>{};
  }
};

}  // namespace detail

/// Whether every item is true, or non-zero.
struct all : detail::logical<detail::integer_join::bit_and> {};
/// Whether some item is true, or non-zero.
struct any : detail::logical<detail::integer_join::bit_or> {};

struct bit_and : detail::bitwise<detail::integer_join::bit_and> {};
struct bit_or : detail::bitwise<detail::integer_join::bit_or> {};
struct bit_xor : detail::bitwise<detail::integer_join::bit_xor> {};

}  // namespace warpfold
