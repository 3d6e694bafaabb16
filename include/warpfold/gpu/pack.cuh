// A pack is the `N` adjacent items that one lane loads at once, in the widest words that their address allows.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/access.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/gpu/source.cuh>
#include <warpfold/gpu/validity_bits.cuh>

namespace warpfold::gpu {

inline constexpr std::size_t widest_load = 16;

/// The part of a load's width that divides an item's size: `widest_load / granule` items fill whole loads.
template <class Iterator>
inline constexpr std::size_t granule = std::gcd(widest_load, sizeof(loaded_t<Iterator>));
template <class First, class... Rest>
inline constexpr std::size_t granule<zip_iterator<First, Rest...>> =
    std::gcd(granule<First>, granule<zip_iterator<Rest...>>);
template <>
inline constexpr std::size_t granule<zip_iterator<>> = widest_load;
/// Packs of two loads need half as many registers and loads for their validity bits.
template <class T>
inline constexpr std::size_t granule<nullable_iterator<T*>> = (granule<T*> + 1) / 2;

/// Calls `put(i, item)` for each of `N` gathered items whose bit of `wanted` is set. One test for a bad index serves
/// them all, so that their loads are in flight together.
template <int N, class Gather, class Indices, class Put>
__device__ void load_picked(const Gather& gathered, const Indices& indices, unsigned wanted, const Put& put) {
  bool is_bad = false;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) {
    if ((wanted >> i & 1) != 0) put(i, detail::read_picked<detail::side::in_kernel>(gathered, indices[i], is_bad));
  }
  gathered.faults.report_if(is_bad);
}

/// Any iterator: item by item. The indices of a gather are a pack themselves.
template <class Iterator, int N, bool InMemory = source<Iterator>::in_memory>
struct pack {
  using item_type = detail::value_t<Iterator>;
  static constexpr bool can_skip_to_alignment = false;
  static constexpr bool is_shifted = false;

  struct item_array {
    item_type at[N];
  };

  // Not an array of cells: under -G, constructing arrays within arrays looks like recursion, and the stack goes
  // unsized.
  detail::cell<item_array> items;

  /// Whether `load<true>` may be used at multiples of `N` from `first`.
  static __device__ bool is_aligned([[maybe_unused]] const Iterator& first) {
    if constexpr (detail::is_gather<Iterator>) {
      return pack<decltype(first.indices), N>::is_aligned(first.indices);
    } else {
      return true;
    }
  }

  template <bool Aligned>
  __device__ void load(const Iterator& first, std::int64_t offset) {
    if constexpr (detail::is_gather<Iterator>) {
      pack<decltype(first.indices), N> indices;
      indices.template load<Aligned>(first.indices, offset);
      load_picked<N>(first, indices, ~0U,
                     [&](int i, const item_type& item) { detail::overwrite(items.value.at[i], item); });
    } else {
      load_some(first, offset, ~0U);
    }
  }

  /// Loads item `i` if bit `i` of `wanted` is set.
  __device__ void load_some(const Iterator& first, std::int64_t offset, unsigned wanted) {
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      if ((wanted >> i & 1) != 0)
        detail::overwrite(items.value.at[i], detail::read<detail::side::in_kernel>(first, offset + i));
    }
  }

  __device__ item_type operator[](int i) const { return items.value.at[i]; }
};

using detail::raw_word;

/// Items from adjacent memory: the bytes stay packed in registers until an item is asked for.
template <class Iterator, int N>
struct pack<Iterator, N, true> {
  using item_type = detail::value_t<Iterator>;
  using loaded = loaded_t<Iterator>;
  static constexpr std::size_t bytes = N * sizeof(loaded);
  static constexpr std::size_t wide = std::gcd(widest_load, bytes);
  static constexpr std::size_t narrow = std::gcd(wide, alignof(loaded));
  static constexpr int word_count = static_cast<int>((bytes + 3) / 4);
  /// Whether every address is a few items short of an aligned one.
  static constexpr bool can_skip_to_alignment = narrow == wide || narrow == sizeof(loaded);
  /// Whether a pack that is not aligned is loaded as whole words, and shifted into place.
  static constexpr bool is_shifted = narrow < 4 && bytes % 4 == 0 && bytes >= 8;

  std::uint32_t words[word_count] = {};
  source<Iterator> from;

  static __device__ bool is_aligned(const Iterator& first) { return wide == narrow || skew<wide>(first) == 0; }

  /// Requires `can_skip_to_alignment`.
  static __device__ int items_to_alignment(const Iterator& first) {
    return wide == narrow ? 0 : static_cast<int>((wide - skew<wide>(first)) % wide / sizeof(loaded));
  }

  template <bool Aligned>
  __device__ void load(const Iterator& first, std::int64_t offset) {
    from.remember(first);
    if constexpr (!Aligned && is_shifted) {
      const Iterator mine = first + offset;
      words[0] = load_ends(mine, 1);
      load_words(mine, 0, false);
      shift(mine, words[0]);
    } else {
      copy<(Aligned ? wide : narrow), bytes>(address(first, offset), 0);
    }
  }

  __device__ void load_some(const Iterator& first, std::int64_t offset, unsigned wanted) {
    from.remember(first);
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      if ((wanted >> i & 1) != 0) copy<narrow, sizeof(loaded)>(address(first, offset + i), i * sizeof(loaded));
    }
  }

  __device__ item_type operator[](int i) const {
    detail::cell<loaded> item;
    // Copying narrow items out of `words` would make the compiler keep each in a register of its own.
    if constexpr (sizeof(loaded) <= 2 && bytes % 4 == 0) {
      item = detail::from_bytes<loaded>(words[i * sizeof(loaded) / 4] >> (i * sizeof(loaded) % 4 * 8));
    } else {
      item = detail::from_memory<loaded>(reinterpret_cast<const unsigned char*>(words) + i * sizeof(loaded));
    }
    return from.item(item.value);
  }

  // The steps of a shifted load. The words at the two ends of some adjacent packs lie partly outside them. The bytes
  // inside add up to one word, and are loaded singly to stay in bounds:
  //
  //   memory   | . a b c | d e f g | h . . . |
  //   ends       h a b c

  static __device__ std::uint32_t load_ends(const Iterator& first, int packs) {
    const int before = skew<4>(first);
    std::uint32_t ends = 0;
    WARPFOLD_UNROLL
    for (int byte = 0; byte < 4; byte += static_cast<int>(narrow)) {
      const int at = byte - before + (byte < before ? packs * static_cast<int>(bytes) : 0);
      ends |= std::uint32_t{reinterpret_cast<const raw_word<narrow>*>(address(first, 0) + at)->parts[0]} << (8 * byte);
    }
    return ends;
  }

  /// Loads the aligned words in which the pack's words begin. The first reaches into the pack before it. `offset`
  /// is a multiple of `N`.
  __device__ void load_words(const Iterator& first, std::int64_t offset, bool with_first) {
    const auto* aligned = reinterpret_cast<const raw_word<4>*>(address(first, offset) - skew<4>(first));
    WARPFOLD_UNROLL
    for (int i = 0; i < word_count; ++i) {
      if (i > 0 || with_first) words[i] = aligned[i].parts[0];
    }
  }

  /// `next` is the aligned word after those loaded.
  __device__ void shift(const Iterator& first, std::uint32_t next) {
    WARPFOLD_UNROLL
    for (int i = 0; i < word_count; ++i) {
      words[i] = __funnelshift_r(words[i], i + 1 < word_count ? words[i + 1] : next, 8 * skew<4>(first));
    }
  }

 private:
  static __device__ const unsigned char* address(const Iterator& first, std::int64_t offset) {
    return reinterpret_cast<const unsigned char*>(source<Iterator>::address(first) + offset);
  }

  template <std::size_t Width>
  static __device__ int skew(const Iterator& first) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address(first, 0)) % Width);
  }

  /// Copies `Bytes` to the pack's byte `to`, in words of `Width`.
  template <std::size_t Width, std::size_t Bytes>
  __device__ void copy(const unsigned char* first, std::size_t to) {
    constexpr int count = static_cast<int>(Bytes / Width);
    // A loop waits for its loads in each round. The 69 words of the widest built-in accumulator need none.
    WARPFOLD_UNROLL_BY(count <= 72 ? count : 4)
    for (int i = 0; i < count; ++i) {
      const raw_word<Width> word = reinterpret_cast<const raw_word<Width>*>(first)[i];
      if constexpr (Width >= 4) {
        // Under -G, a `memcpy` of this width takes a register for each byte, too many for 1,024 threads.
        WARPFOLD_UNROLL
        for (std::size_t part = 0; part < Width / 4; ++part) words[(to + i * Width) / 4 + part] = word.parts[part];
      } else {
        ::memcpy(reinterpret_cast<unsigned char*>(words) + to + i * Width, &word, Width);
      }
    }
  }
};

/// Nullable items in memory: a pack of the values, null or not, and their validity bits.
template <class T, int N>
struct pack<nullable_iterator<T*>, N, false> {
  using iterator = nullable_iterator<T*>;
  using item_type = typename iterator::value_type;
  static constexpr bool can_skip_to_alignment = false;
  static constexpr bool is_shifted = false;

  pack<T*, N> values;
  std::uint32_t valid = 0;

  /// A slice of an Arrow array skips as many bits as values, so both are aligned or neither is.
  static __device__ bool is_aligned(const iterator& first) {
    return pack<T*, N>::is_aligned(first.values) && first.valid.bit_in_byte() % N == 0;
  }

  template <bool Aligned>
  __device__ void load(const iterator& first, std::int64_t offset) {
    values.template load<Aligned>(first.values, offset);
    valid = validity_bits<N, Aligned>(first.valid, offset);
  }

  __device__ void load_some(const iterator& first, std::int64_t offset, unsigned wanted) {
    values.load_some(first.values, offset, wanted);
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      if ((wanted >> i & 1) != 0) valid = (valid & ~(1U << i)) | unsigned{first.valid[offset + i]} << i;
    }
  }

  __device__ item_type operator[](int i) const { return {values[i], (valid >> i & 1) != 0}; }
};

/// A zip: a pack for each column.
template <class First, class... Rest, int N>
struct pack<zip_iterator<First, Rest...>, N, false> {
  using iterator = zip_iterator<First, Rest...>;
  using item_type = typename iterator::value_type;
  using indices = std::index_sequence_for<First, Rest...>;
  static constexpr bool can_skip_to_alignment = false;
  static constexpr bool is_shifted = false;

  cuda::std::tuple<pack<First, N>, pack<Rest, N>...> columns;

  static __device__ bool is_aligned(const iterator& first) { return all_aligned(first, indices{}); }

  template <bool Aligned>
  __device__ void load(const iterator& first, std::int64_t offset) {
    load_columns<Aligned>(first, offset, indices{});
  }

  __device__ void load_some(const iterator& first, std::int64_t offset, unsigned wanted) {
    load_some_of_columns(first, offset, wanted, indices{});
  }

  __device__ item_type operator[](int i) const { return gather(i, indices{}); }

 private:
  template <std::size_t... I>
  static __device__ bool all_aligned(const iterator& first, std::index_sequence<I...> /*columns*/) {
    return (cuda::std::tuple_element_t<I, decltype(columns)>::is_aligned(cuda::std::get<I>(first.columns)) && ...);
  }
  template <bool Aligned, std::size_t... I>
  __device__ void load_columns(const iterator& first, std::int64_t offset, std::index_sequence<I...> /*columns*/) {
    (cuda::std::get<I>(columns).template load<Aligned>(cuda::std::get<I>(first.columns), offset), ...);
  }
  template <std::size_t... I>
  __device__ void load_some_of_columns(const iterator& first, std::int64_t offset, unsigned wanted,
                                       std::index_sequence<I...> /*columns*/) {
    (cuda::std::get<I>(columns).load_some(cuda::std::get<I>(first.columns), offset, wanted), ...);
  }
  template <std::size_t... I>
  __device__ item_type gather(int i, std::index_sequence<I...> /*columns*/) const {
    return {cuda::std::get<I>(columns)[i]...};
  }
};

}  // namespace warpfold::gpu
