// A line's items in shared memory, from one of them on.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/loose_pack.cuh>

namespace warpfold::detail {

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

/// Those of a zip. Each column is a `staged_items`, or what its `in_words` gave.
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

template <class Item>
__device__ staged_items<Item> as_staged(const staged_items<Item>& items) {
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
