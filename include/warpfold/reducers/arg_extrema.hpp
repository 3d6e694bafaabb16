// argmin and argmax.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/ordered.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/whole_store.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/extrema.hpp>

namespace warpfold {

/// The result of `argmin` and `argmax`. The index of an empty input is -1.
template <class T>
struct indexed {
  T value;
  std::int64_t index;
};

namespace detail {

template <class T>
struct member_copy<indexed<T>> {
  static WARPFOLD_HOST_DEVICE void copy(unsigned char* to, const indexed<T>& from) {
    copy_members(to, from, from.value, from.index);
  }
};

template <class T>
inline constexpr bool is_builtin_acc<indexed<T>> = true;

/// Whether `a` wins over `b` whatever their indices are. A NaN wins over every number.
template <side Side, extreme Which, class T>
WARPFOLD_HOST_DEVICE bool wins(const T& a, const T& b) {
  if constexpr (is_16_bit_float<T>) {
    const bool ahead = Which == extreme::least ? __hltu(a, b) : __hgtu(a, b);
    const bool b_is_number = __heq(b, b);
    return ahead && b_is_number;
  } else if constexpr (is_float<T>) {
    const auto x = cast<Side, native_t<T>>(a);
    const auto y = cast<Side, native_t<T>>(b);
    return !(Which == extreme::least ? x >= y : x <= y) && y == y;  // NOLINT(misc-redundant-expression)
  } else {
    return beats<Side, Which>(a, b);
  }
}

template <class T>
inline constexpr bool has_arg_score = is_number<T> && sizeof(T) <= 4;

/// One number `wins` over another just if its score is higher.
template <extreme Which, class T>
WARPFOLD_HOST_DEVICE std::uint32_t arg_score(const T& value) {
  constexpr std::uint32_t reversal = Which == extreme::least ? ~0U : 0;
  if constexpr (is_float<T>) {
    const float x = convert<float>(value);
    const std::uint32_t rising = ordered_bits(x == 0 ? 0.0F : x);  // -0 equals +0.
    return x == x ? rising ^ reversal : ~0U;                       // NOLINT(misc-redundant-expression)
  } else {
    return ordered_bits(value) ^ reversal;
  }
}

/// What the quick folds below share. They count indices from `first_index`, in 32 bits or fewer.
template <class Item, class Acc>
struct basic_arg_quick : basic_fold<Item, Acc> {
  static constexpr bool uses_index = true;

  std::int64_t first_index;

  WARPFOLD_HOST_DEVICE std::uint32_t offset_of(std::int64_t index) const {
    return static_cast<std::uint32_t>(index) - static_cast<std::uint32_t>(first_index);
  }
};

template <class T>
struct with_offset {
  T value;
  std::uint32_t offset;
};

/// Joins keep their order, so a tie goes to the left operand and needs no look at the indices.
template <side Side, extreme Which, class Item>
struct ordered_arg_quick : basic_arg_quick<Item, with_offset<Item>> {
  using acc_type = with_offset<Item>;
  static constexpr bool has_score = has_arg_score<Item>;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t index) const {
    return {item, this->offset_of(index)};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    const bool second = wins<Side, Which>(b.value, a.value);
    // Copies, and the unary pluses, make these choices between values and not between addresses.
    return {second ? Item(b.value) : Item(a.value), second ? +b.offset : +a.offset};
  }
  WARPFOLD_HOST_DEVICE std::uint32_t score(const acc_type& acc) const { return arg_score<Which>(acc.value); }
  WARPFOLD_HOST_DEVICE std::uint32_t place(const acc_type& acc) const { return acc.offset; }
  WARPFOLD_HOST_DEVICE indexed<Item> widen(const acc_type& acc) const {
    return {acc.value, this->first_index + acc.offset};
  }
  WARPFOLD_HOST_DEVICE indexed<Item> result(const acc_type& acc) const { return widen(acc); }
};

/// A short integer in the upper half of one word, and its offset in the lower. For `argmax` the offset counts
/// backwards, so that one comparison of words settles ties too.
template <extreme Which, class Item>
struct packed_arg_quick : basic_arg_quick<Item, word_for_t<Item>> {
  using word = word_for_t<Item>;
  static_assert(quick_items_log2 <= 16);
  static constexpr bool least = Which == extreme::least;
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;
  static constexpr bool has_neutral = true;
  static constexpr integer_join hardware_join = least ? integer_join::min : integer_join::max;

  WARPFOLD_HOST_DEVICE word lift(Item item, std::int64_t index) const {
    const std::uint32_t offset = this->offset_of(index);
    return static_cast<word>(convert<std::uint32_t>(item) * 0x10000U + (least ? offset : 0xffffU - offset));
  }
  WARPFOLD_HOST_DEVICE word operator()(word a, word b) const { return least ? smaller(a, b) : larger(a, b); }
  WARPFOLD_HOST_DEVICE word neutral() const { return farthest_from<Which, word>(); }
  WARPFOLD_HOST_DEVICE indexed<Item> widen(word acc) const {
    return {static_cast<Item>(acc >> 16), this->first_index + ((least ? acc : ~acc) & 0xffff)};
  }
  WARPFOLD_HOST_DEVICE indexed<Item> result(word acc) const { return widen(acc); }
};

template <side Side, extreme Which, class Item>
struct arg_extreme_fold : basic_fold<Item, indexed<Item>> {
  using acc_type = indexed<Item>;
  static constexpr bool has_identity = is_number<Item>;
  static constexpr bool uses_index = true;
  static constexpr bool symmetric = is_number<Item>;
  static constexpr bool order_free = is_number<Item>;
  static constexpr bool has_quick = is_number<Item>;
  static constexpr bool has_score = has_arg_score<Item>;
  static constexpr bool has_bin = is_number<Item> && sizeof(Item) <= 8;
  using bin_type = winner_bin<arg_extreme_fold>;

  static WARPFOLD_HOST_DEVICE bool outdoes(const Item& a, const Item& b) { return wins<Side, Which>(a, b); }

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t index) const { return {item, index}; }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    const bool second = b.index < a.index ? !wins<Side, Which>(a.value, b.value) : wins<Side, Which>(b.value, a.value);
    return {second ? Item(b.value) : Item(a.value), second ? +b.index : +a.index};
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {farthest_from<Which, Item>(), -1}; }

  WARPFOLD_HOST_DEVICE std::uint32_t score(const acc_type& acc) const { return arg_score<Which>(acc.value); }
  WARPFOLD_HOST_DEVICE std::uint64_t place(const acc_type& acc) const {
    return static_cast<std::uint64_t>(acc.index) ^ std::uint64_t{1} << 63;  // A user's indices may be negative.
  }

  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    using type =
        std::conditional_t<is_short_integer<Item>, packed_arg_quick<Which, Item>, ordered_arg_quick<Side, Which, Item>>;
    return type{{{}, first_index}};
  }
};

template <extreme Which>
struct arg_extremum : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return arg_extreme_fold<Side, Which, Item>{};
  }
};

}  // namespace detail

/// The least item and its index: the smallest index among equal values (-0 equals +0), or of a NaN if there is one.
struct argmin : detail::arg_extremum<detail::extreme::least> {};

/// The greatest item and its index, with the same rules.
struct argmax : detail::arg_extremum<detail::extreme::greatest> {};

}  // namespace warpfold
