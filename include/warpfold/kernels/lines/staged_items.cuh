// A line's items in shared memory, from one of them on.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/gpu/loose_pack.cuh>

namespace warpfold::detail {

/// What is staged of a column: all of it, but for validity bits.
template <class Items>
WARPFOLD_HOST_DEVICE const auto& staged_part_of(const Items& items) {
  if constexpr (is_nullable<Items>) {
    return items.values;
  } else {
    return items;
  }
}

template <class Items>
using staged_t = std::decay_t<decltype(staged_part_of(cuda::std::declval<const Items&>()))>;

/// The size of what is staged of an item.
template <class Items>
inline constexpr int staged_bytes = sizeof(value_t<staged_t<Items>>);
template <class... Columns>
inline constexpr int staged_bytes<zip_iterator<Columns...>> = sizeof(cuda::std::tuple<value_t<staged_t<Columns>>...>);

template <class Item>
struct staged_items {
  /// Narrow items are read in words where they are adjacent, since the lanes' lines may share banks.
  static constexpr bool is_narrow = sizeof(Item) < 4;

  const unsigned char* first;
  int pitch;

  __device__ staged_items operator+(int n) const { return {first + n * pitch, pitch}; }
  __device__ const Item& operator[](int i) const { return *reinterpret_cast<const Item*>(first + i * pitch); }

  [[nodiscard]] __device__ bool can_read_words() const { return !is_narrow || pitch == sizeof(Item); }

  /// The first `N` items, read in words if they are narrow. A tile has the margin for that.
  template <int N>
  __device__ auto in_words() const {
    if constexpr (is_narrow) {
      gpu::loose_pack<const Item*, N> words;
      words.load(&(*this)[0], N, true);
      return words;
    } else {
      return *this;
    }
  }
};

/// A thread holds the validity bits of its share in one word.
inline constexpr int max_nullable_share = 64;

/// Those of a `nullable`. `Values` is a `staged_items`, or what its `in_words` gave.
template <class Values>
struct staged_nullable {
  Values values;
  std::uint64_t valid;

  __device__ staged_nullable operator+(int n) const { return {values + n, valid >> n}; }
  __device__ auto operator[](int i) const {
    return nullable_item<std::decay_t<decltype(values[i])>>{values[i], (valid >> i & 1) != 0};
  }

  [[nodiscard]] __device__ bool can_read_words() const { return values.can_read_words(); }

  template <int N>
  __device__ auto in_words() const {
    return staged_nullable<decltype(values.template in_words<N>())>{values.template in_words<N>(), valid};
  }
};

/// Those of a zip. Each column is one of the above, or what its `in_words` gave.
template <class... Columns>
struct staged_zip {
  cuda::std::tuple<Columns...> columns;

  __device__ staged_zip operator+(int n) const {
    return cuda::std::apply([&](const Columns&... column) { return staged_zip{{(column + n)...}}; }, columns);
  }
  __device__ auto operator[](int i) const {
    return cuda::std::apply(
        [&](const Columns&... column) { return cuda::std::tuple<std::decay_t<decltype(column[i])>...>{column[i]...}; },
        columns);
  }

  [[nodiscard]] __device__ bool can_read_words() const {
    return cuda::std::apply([](const Columns&... column) { return (column.can_read_words() && ...); }, columns);
  }

  template <int N>
  __device__ auto in_words() const {
    return cuda::std::apply(
        [](const Columns&... column) {
          return staged_zip<decltype(column.template in_words<N>())...>{{column.template in_words<N>()...}};
        },
        columns);
  }
};

template <class Column>
__device__ Column as_staged(const Column& items) {
  return items;
}

template <class... Columns>
__device__ staged_zip<Columns...> as_staged(const cuda::std::tuple<Columns...>& columns) {
  return {columns};
}

/// Calls `use(pack)`, where `pack[i]` gives one of the first `N` of `items`.
template <int N, class Staged, class Use>
__device__ auto with_pack(const Staged& items, const Use& use) {
  if constexpr (!std::is_same_v<decltype(items.template in_words<N>()), Staged>) {
    if (items.can_read_words()) return use(items.template in_words<N>());
  }
  return use(items);
}

/// Up to `N` of them, as `reduce_loose_pack` takes them.
template <class Staged, int N>
struct staged_pack {
  Staged items;

  __device__ decltype(auto) operator[](int i) const { return items[i]; }
  __device__ staged_pack<Staged, N / 2> half(bool upper) const { return {items + (upper ? N / 2 : 0)}; }
};

}  // namespace warpfold::detail
