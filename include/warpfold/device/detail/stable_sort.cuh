// Sorts items by keys, and keeps the order of items with equal keys. The sort itself is in `<warpfold/sort.cuh>`.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/sorting.cuh>
#include <warpfold/reducers/moved.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {

/// What an item of this size travels as, so that all such items share one instance of the sort.
template <std::size_t Bytes>
struct carrier {
  struct alignas(std::gcd(Bytes, 16)) type {
    std::uint32_t words[Bytes / 4];
  };
};
template <>
struct carrier<1> : type_is<std::uint8_t> {};
template <>
struct carrier<2> : type_is<std::uint16_t> {};
template <>
struct carrier<4> : type_is<std::uint32_t> {};
template <>
struct carrier<8> : type_is<std::uint64_t> {};

/// What travels through the sort for `reducer` over `values`, and the reducer for that: the items themselves, or their
/// positions if they are wide or the reducer needs them.
template <class Values, class Reducer>
auto travelling(const Values& values, const Reducer& reducer) {
  constexpr std::size_t bytes = sizeof(value_t<Values>);
  if constexpr (bytes <= gpu::tuning::max_carried_bytes && (bytes <= 2 || bytes % 4 == 0) &&
                !fold_t<side::gpu, Reducer, value_t<Values>>::uses_index) {
    return std::pair<Values, const Reducer&>(values, reducer);
  } else {
    return std::pair(counting<std::int64_t>{}, fetched(values, reducer));
  }
}

inline namespace WARPFOLD_ABI {

/// The seam, which `<warpfold/sort.cuh>` specialises. Both functions sort `n` pairs by the lowest `bits > 0` of their
/// keys. Without `scratch`, they only set `bytes` to what they need.
template <class Key, class Value, class = void>
struct pair_sort {
  static_assert(sizeof(Key) == 0, "warpfold: this call sorts, so it needs #include <warpfold/sort.cuh>");

  static void keeping_input(void* scratch, std::size_t& bytes, sort_arrays<const Key, const Value> from,
                            sort_arrays<Key, Value> to, std::int64_t n, int bits, cudaStream_t stream);
  /// Returns `from` or `spare`, whichever has the result.
  static sort_arrays<Key, Value> in_place(void* scratch, std::size_t& bytes, sort_arrays<Key, Value> from,
                                          sort_arrays<Key, Value> spare, std::int64_t n, int bits, cudaStream_t stream);
};

/// Sorts `Items` by integers of type `Key`. Inputs that are plain arrays are read where they lie.
template <class Key, class Items>
class stable_sort {
  using item = value_t<Items>;
  using value = typename carrier<sizeof(item)>::type;
  using sort = pair_sort<Key, value>;
  static constexpr bool has_item_array = std::is_pointer_v<Items> && alignof(item) >= alignof(value);

 public:
  /// For `n` items, by the lowest `bits` of their keys. `key_array` holds those, if any array does. Adds what it needs
  /// to `layout`.
  stable_sort(std::int64_t n, int bits, const Key* key_array, runtime::scratch_layout& layout)
      : n_(n),
        bits_(larger(bits, 1)),
        key_array_(key_array),
        keys_{layout.add<Key>(key_array == nullptr ? n : 0), layout.add<Key>(n)},
        values_{layout.add<value>(has_item_array ? 0 : n), layout.add<value>(n)} {
    if (copies_both()) {
      sort::in_place(nullptr, bytes_, {}, {}, n, bits_, nullptr);
    } else {
      sort::keeping_input(nullptr, bytes_, {}, {}, n, bits_, nullptr);
    }
    scratch_ = layout.add<char>(static_cast<std::int64_t>(bytes_));
  }

  /// `keys` is like `bin_keys`. Returns where the sorted keys and items will lie.
  template <class Keys>
  sort_arrays<const Key, const item> enqueue(const Keys& keys, const Items& items, const runtime::scratch_view& scratch,
                                             cudaStream_t stream) const {
    const sort_arrays<Key, value> copies{key_array_ == nullptr ? scratch[keys_[0]] : nullptr,
                                         has_item_array ? nullptr : scratch[values_[0]]};
    sort_arrays<Key, value> sorted{scratch[keys_[1]], scratch[values_[1]]};
    if (n_ > 0) {
      if (copies.keys != nullptr || copies.values != nullptr) {
        runtime::launch(write_sort_input<Keys, Items, Key, value>,
                        {ceil_div(n_, sorting_tile), gpu::tuning::sorting_threads}, stream, keys, items, n_, copies);
      }
      std::size_t bytes = bytes_;
      if (copies_both()) {
        sorted = sort::in_place(scratch[scratch_], bytes, copies, sorted, n_, bits_, stream);
      } else {
        sort_arrays<const Key, const value> from{key_array_ != nullptr ? key_array_ : copies.keys, copies.values};
        if constexpr (has_item_array) from.values = reinterpret_cast<const value*>(items);
        sort::keeping_input(scratch[scratch_], bytes, from, sorted, n_, bits_, stream);
      }
    }
    return {sorted.keys, reinterpret_cast<const item*>(sorted.values)};
  }

  /// The same sort, in the same scratch. It needs none of its own, since fewer bits never need more.
  [[nodiscard]] stable_sort by_fewer_bits(int bits) const {
    stable_sort other = *this;
    other.bits_ = larger(bits, 1);
    return other;
  }

  [[nodiscard]] int bits() const { return bits_; }

 private:
  [[nodiscard]] bool copies_both() const { return key_array_ == nullptr && !has_item_array; }

  std::int64_t n_;
  int bits_;
  const Key* key_array_;
  /// A copy of the input, and the output.
  runtime::scratch_array<Key> keys_[2];
  runtime::scratch_array<value> values_[2];
  std::size_t bytes_ = 0;
  runtime::scratch_array<char> scratch_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
