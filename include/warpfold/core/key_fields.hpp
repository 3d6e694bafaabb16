// The keys of `group_by` as fields: unsigned integers that compare, first field first, as the keys do.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/access.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/ordered.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// Has `count`, and `split(key, fields)` with its inverse `join(fields)`. `highest(fields)` writes the most that each
/// field can be, and `bits` is their total width.
template <class Key, class = void>
struct key_fields {
  static constexpr int count = 0;
};

/// Both zeros are +0. All NaN are one, which comes last.
template <class T>
struct key_fields<T, std::enable_if_t<is_number<T> && sizeof(T) <= 8>> {
  static constexpr int count = 1;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr auto all_ones = static_cast<ordered_t<T>>(~ordered_t<T>{0});

  static WARPFOLD_HOST_DEVICE void split(const T& key, std::uint64_t* fields) {
    fields[0] = ordered_bits(key);
    if constexpr (is_float<T>) {
      const auto x = convert<native_t<T>>(key);
      if (fields[0] == sign_bit_of<T>() - 1U) ++fields[0];
      if (x != x) fields[0] = all_ones;  // NOLINT(misc-redundant-expression)
    }
  }
  static WARPFOLD_HOST_DEVICE T join(const std::uint64_t* fields) {
    return from_ordered_bits<T>(static_cast<ordered_t<T>>(fields[0]));
  }
  static WARPFOLD_HOST_DEVICE void highest(std::uint64_t* fields) { fields[0] = all_ones; }
};

template <class T>
struct key_fields<T, std::enable_if_t<is_128_bit_integer<T>>> {
  static constexpr int count = 2;
  static constexpr int bits = 128;

  static WARPFOLD_HOST_DEVICE void split(const T& key, std::uint64_t* fields) {
    fields[0] = static_cast<std::uint64_t>(ordered_bits(key) >> 64);
    fields[1] = static_cast<std::uint64_t>(key);
  }
  static WARPFOLD_HOST_DEVICE T join(const std::uint64_t* fields) {
    return from_ordered_bits<T>(ordered_t<T>{fields[0]} << 64 | fields[1]);
  }
  static WARPFOLD_HOST_DEVICE void highest(std::uint64_t* fields) { fields[0] = fields[1] = ~std::uint64_t{0}; }
};

template <class Indices, class... T>
struct tuple_fields;

template <std::size_t... I, class... T>
struct tuple_fields<std::index_sequence<I...>, T...> {
  static constexpr int count = (key_fields<T>::count + ...);
  static constexpr int bits = (key_fields<T>::bits + ...);
  template <std::size_t Element>
  static constexpr int before = ((I < Element ? key_fields<T>::count : 0) + ...);

  static WARPFOLD_HOST_DEVICE void split(const cuda::std::tuple<T...>& key, std::uint64_t* fields) {
    (key_fields<T>::split(cuda::std::get<I>(key), fields + before<I>), ...);
  }
  static WARPFOLD_HOST_DEVICE cuda::std::tuple<T...> join(const std::uint64_t* fields) {
    return cuda::std::tuple<T...>(key_fields<T>::join(fields + before<I>)...);
  }
  static WARPFOLD_HOST_DEVICE void highest(std::uint64_t* fields) { (key_fields<T>::highest(fields + before<I>), ...); }
};

template <class... T>
struct key_fields<cuda::std::tuple<T...>, std::enable_if_t<((key_fields<T>::count > 0) && ...)>>
    : tuple_fields<std::index_sequence_for<T...>, T...> {};

template <class Key>
WARPFOLD_HOST_DEVICE constexpr bool require_group_key() {
  static_assert(!may_be_null<Key>,
                "warpfold: the keys of group_by cannot be nullable: give null keys a value of their own, or use "
                "reduce_by_index");
  static_assert(may_be_null<Key> || key_fields<Key>::count > 0,
                "warpfold: the keys of group_by must be numbers, or a zip of them");
  return key_fields<Key>::count > 0;
}

template <class Key>
struct split_key {
  std::uint64_t at[key_fields<Key>::count];

  WARPFOLD_HOST_DEVICE explicit split_key(const Key& key) { key_fields<Key>::split(key, at); }
};

/// Compares and gives keys that are known by their positions in `keys`.
template <side Side, class Keys>
struct keys_by_position {
  using key = value_t<Keys>;

  Keys keys;

  /// Negative if the first comes first, and zero if they are equal.
  WARPFOLD_HOST_DEVICE int compare(std::int64_t first, std::int64_t second) const {
    const split_key<key> a(read<Side>(keys, first));
    const split_key<key> b(read<Side>(keys, second));
    int order = 0;
    WARPFOLD_UNROLL
    for (int i = key_fields<key>::count - 1; i >= 0; --i)
      order = a.at[i] == b.at[i] ? order : (a.at[i] < b.at[i] ? -1 : 1);
    return order;
  }
  WARPFOLD_HOST_DEVICE bool operator()(std::int64_t first, std::int64_t second) const {
    return compare(first, second) == 0;
  }
  WARPFOLD_HOST_DEVICE key key_of(std::int64_t position) const {
    return key_fields<key>::join(split_key<key>(read<Side>(keys, position)).at);
  }
};

/// An output iterator that is given what stands for a key, and stores `from.key_of` that.
template <side Side, class Out, class From>
struct key_output {
  using value_type = void;

  struct reference {
    const key_output& to;

    template <class Stand>
    WARPFOLD_HOST_DEVICE void operator=(const Stand& stand) const {  // NOLINT(misc-unconventional-assign-operator)
      store<Side>(to.out, to.position, to.from.key_of(stand));
    }
  };

  checked_output<Out> out;
  From from;
  std::int64_t position = 0;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE key_output operator+(std::int64_t n) const { return {out, from, position + n}; }
  WARPFOLD_HOST_DEVICE reference operator*() const { return {*this}; }
};

template <side Side, class Out, class From>
auto keys_from(const From& from, const iterator_range<Out>& out, const fault_sink& faults) {
  return range(key_output<Side, Out, From>{checked(out.first, faults), from}, out.length);
}

}  // namespace warpfold::detail
