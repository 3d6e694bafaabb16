// How the kernels of `group_by` see its keys: their bounds, and their codes as keys of the sort or as bins.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/key_fields.hpp>
#include <warpfold/core/key_packing.hpp>
#include <warpfold/core/ordered.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/kernels/unsorted/dictionary.cuh>

namespace warpfold::detail {

template <class Key>
using bounds_t = field_bounds<key_fields<Key>::count>;
template <class Key>
using packing_t = key_packing<key_fields<Key>::count>;

/// Every `stride`th key.
template <class Keys>
struct sampled_keys {
  using value_type = value_t<Keys>;

  Keys keys;
  std::int64_t stride;
  std::int64_t position = 0;

  WARPFOLD_EITHER_SIDE
  __host__ __device__ sampled_keys operator+(std::int64_t n) const { return {keys, stride, position + n * stride}; }
  __device__ value_type operator*() const { return read<side::in_kernel>(keys, position); }
};

template <class Key>
struct bounds_fold : basic_fold<Key, bounds_t<Key>> {
  static constexpr bool symmetric = true;
  static constexpr bool order_free = true;

  __host__ __device__ bounds_t<Key> lift(const Key& key, std::int64_t /*index*/) const {
    bounds_t<Key> bounds;
    key_fields<Key>::split(key, bounds.low);
    key_fields<Key>::split(key, bounds.high);
    return bounds;
  }
  __host__ __device__ bounds_t<Key> operator()(bounds_t<Key> a, const bounds_t<Key>& b) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < key_fields<Key>::count; ++i) {
      a.low[i] = smaller(a.low[i], b.low[i]);
      a.high[i] = larger(a.high[i], b.high[i]);
    }
    return a;
  }
};

/// Keys that have a single code, as bins. Any that the packing does not cover go to the bin after the greatest code.
template <class Key>
struct bin_of_key {
  packing_t<Key> packing;
  unsigned uncovered;

  __host__ __device__ unsigned operator()(const Key& key) const {
    const split_key<Key> fields(key);
    return packing.covers(fields.at) ? static_cast<unsigned>(packing.pack(fields.at, 0)) : uncovered;
  }
};

/// Whether a `Word` may hold the rank of a code that is too long for it.
template <class Key, class Word>
inline constexpr bool may_be_rank = sizeof(Word) == 4 && key_fields<Key>::bits > 32;

/// Turns a single code back into its key. A signed `Word` holds a code with its top bit inverted, so that an integer
/// key can be its own code.
template <class Key, class Word>
struct key_of_code {
  packing_t<Key> packing;
  /// If ranks stand for the codes, the code of each.
  const std::uint64_t* of_ranks = nullptr;

  __host__ __device__ Key key_of(Word word) const {
    std::uint64_t code = ordered_bits(word);
    if (may_be_rank<Key, Word> && of_ranks != nullptr) code = of_ranks[code];
    std::uint64_t fields[key_fields<Key>::count];
    packing.unpack(code, fields);
    return key_fields<Key>::join(fields);
  }
};

/// Positions in the order of an earlier sort, or in their own if there was none.
struct sorted_positions {
  using value_type = std::int64_t;

  const std::int64_t* order = nullptr;
  std::int64_t first = 0;

  __host__ __device__ sorted_positions operator+(std::int64_t n) const { return {order, first + n}; }
  __host__ __device__ std::int64_t operator*() const { return order != nullptr ? order[first] : first; }
};

/// One of the codes of each key, for the sort: like `bin_keys`.
template <class Keys, class Word>
struct code_keys {
  using key = value_t<Keys>;

  Keys keys;
  packing_t<key> packing;
  int code = 0;
  sorted_positions order{};
  /// If it has places, a code's rank stands for it.
  dictionary ranked{};

  __device__ key load(std::int64_t i) const { return read<side::in_kernel>(keys, *(order + i)); }
  __device__ Word key_of(const key& whole) const {
    std::uint64_t bits = packing.pack(split_key<key>(whole).at, code);
    if (may_be_rank<key, Word> && ranked.places != nullptr) bits = ranked.ranks[ranked.place_of(bits)];
    return from_ordered_bits<Word>(static_cast<ordered_t<Word>>(bits));
  }
  static __device__ bool is_skipped(Word /*code*/) { return false; }
};

}  // namespace warpfold::detail
