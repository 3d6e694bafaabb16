// Keys that need many bits but are not many, such as hashes, are sorted by their ranks, which need few. A hash table
// collects their distinct codes. Once those are sorted, it gives the rank of each.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/ordered.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/bin_place.cuh>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/block_sums.cuh>

namespace warpfold::detail {

/// The type that atomics take.
using code_word = unsigned long long;

/// A code lies at the first place from that of its hash that was free. Free places hold 0, so code 0 has one more
/// after them, which holds 1.
struct dictionary {
  code_word* places = nullptr;
  int places_log2 = 0;
  /// The rank of the code at each place, and the code of each rank.
  std::uint32_t* ranks = nullptr;
  std::uint64_t* codes = nullptr;

  /// Requires that `code` has been added.
  __device__ unsigned place_of(std::uint64_t code) const {
    unsigned place = first_place(code);
    while (places[place] != held(code)) place = next_place(place);
    return place;
  }

  enum class outcome : std::uint8_t { known, added, too_full };

  /// The atomic only picks one of the codes that ask for a place.
  __device__ outcome add(std::uint64_t code) const {
    unsigned place = first_place(code);
    for (int tries = 0; tries < gpu::tuning::max_dictionary_tries; ++tries, place = next_place(place)) {
      code_word seen = gpu::load_relaxed(places + place);
      if (seen == 0) seen = atomicCAS(places + place, 0, held(code));
      if (seen == 0) return outcome::added;
      if (seen == held(code)) return outcome::known;
    }
    return outcome::too_full;
  }

  static __host__ __device__ constexpr unsigned hash(std::uint64_t code, int bits) {
    const std::uint64_t mixed = (code ^ code >> 32) * 0x9e3779b97f4a7c15U;
    return static_cast<unsigned>((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U >> (64 - bits));
  }

 private:
  static __device__ code_word held(std::uint64_t code) { return code == 0 ? 1 : code; }
  __device__ unsigned first_place(std::uint64_t code) const {
    return code == 0 ? 1U << places_log2 : hash(code, places_log2);
  }
  __device__ unsigned next_place(unsigned place) const { return (place + 1) & low_bits(places_log2); }
};

/// The distinct codes, in no order. A count above the capacity only says that there are too many.
template <class Word>
struct code_list {
  Word* codes;
  code_word* count;
  unsigned capacity;

  /// Appends those of `mine` whose bit of `wanted` is set. All threads call; it is a barrier.
  template <int N>
  __device__ void append(const Word (&mine)[N], unsigned wanted) const {
    __shared__ code_word first;
    if (__syncthreads_or(wanted != 0) == 0) return;
    const auto sums = sums_in_block(static_cast<unsigned>(__popc(wanted)));
    if (threadIdx.x == 0) first = atomicAdd(count, code_word{sums.total});  // It only hands out places.
    __syncthreads();                                                        // The block has its places.
    code_word at = first + sums.below;
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      if ((wanted >> i & 1) != 0 && at < capacity) codes[at++] = mine[i];
    }
  }
};

inline namespace WARPFOLD_ABI {

/// Adds `n` codes at distances of `stride` to `table` and `list`. `Keys` is a `code_keys`. Any number of blocks will
/// do.
template <class Keys, class Word>
__global__ void __launch_bounds__(gpu::tuning::sorting_threads)
    collect_codes(Keys keys, std::int64_t n, std::int64_t stride, dictionary table, code_list<Word> list) {
  constexpr int threads = gpu::tuning::sorting_threads;
  constexpr int count = gpu::tuning::collecting_items_a_thread;
  constexpr int recent_log2 = gpu::tuning::recent_codes_log2;
  // Some codes that the block has met, by their hashes: all blocks would otherwise wait for a frequent code's place.
  // At first each word holds a code that does not belong there.
  __shared__ code_word recent[1 << recent_log2];
  static_assert(dictionary::hash(0, recent_log2) == 0 && dictionary::hash(2, recent_log2) != 0);
  for (unsigned i = threadIdx.x; i < 1 << recent_log2; i += threads) recent[i] = i == 0 ? 2 : 0;
  gpu::await_earlier_kernels();

  for (std::int64_t tile = blockIdx.x; tile * count * threads < n; tile += gridDim.x) {
    const auto position = [&](int k) { return (tile * count + k) * threads + threadIdx.x; };
    cell<decltype(keys.load(0))> loaded[count];
    WARPFOLD_UNROLL
    for (int k = 0; k < count; ++k) {
      if (position(k) < n) loaded[k] = keys.load(position(k) * stride);
    }
    // The first of these barriers also follows the filling of `recent`.
    if (__syncthreads_or(threadIdx.x == 0 && gpu::load_relaxed(list.count) > list.capacity) != 0) return;
    Word words[count] = {};
    unsigned added = 0;
    WARPFOLD_UNROLL
    for (int k = 0; k < count; ++k) {
      if (position(k) >= n) break;
      words[k] = keys.key_of(loaded[k].value);
      const code_word code = ordered_bits(words[k]);
      code_word* const met = recent + dictionary::hash(code, recent_log2);
      if (gpu::load_relaxed(met) == code) continue;
      atomicExch(met, code);
      const dictionary::outcome outcome = table.add(code);
      if (outcome == dictionary::outcome::added) added |= 1U << k;
      if (outcome == dictionary::outcome::too_full) atomicMax(list.count, code_word{list.capacity} + 1);
    }
    list.append(words, added);
  }
}

/// A thread for each of the `sorted` codes.
template <class Word>
__global__ void rank_codes(const Word* sorted, unsigned count, dictionary table) {
  gpu::await_earlier_kernels();
  const unsigned rank = blockIdx.x * blockDim.x + threadIdx.x;
  if (rank >= count) return;
  table.codes[rank] = ordered_bits(sorted[rank]);
  table.ranks[table.place_of(table.codes[rank])] = rank;
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
