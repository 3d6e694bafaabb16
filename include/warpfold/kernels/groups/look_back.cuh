// How blocks share out tiles of keys, and how a tile learns of the heads before it: their number, and the last of them.
//
// Each tile posts a word with its own heads. A block knows what came before its last tile, so it only adds the words
// from there on, about one for each block of the grid, which it loads all at once. No answer waits for another answer.
//
// Tiles go out by ticket, so every earlier tile belongs to a block that is running: waiting for its word cannot hang,
// in whatever order blocks start. No accumulator travels this way, so no rounding depends on timing.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/message_words.cuh>
#include <warpfold/gpu/ticket.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

/// A head is the first item of a run. These are the heads before some position.
struct heads_summary {
  std::int64_t count;
  /// The position of the last, if there is one.
  std::int64_t last;
};

/// Heads within a tile. Positions count from its start.
struct alignas(8) tile_heads {
  int count;
  int last;
};

/// All 32 lanes call, and all get the result.
__device__ inline int greatest_of_lanes(int mine) {
  return reduce_to_all<gpu::warp_size>(make_fold<side::in_kernel, int>(max{}), mine, gpu::all_lanes);
}

/// `before`, which reaches up to `origin`, and then `more` from there.
__device__ inline heads_summary followed_by(const heads_summary& before, std::int64_t origin, const tile_heads& more) {
  return {before.count + more.count, more.count > 0 ? origin + more.last : before.last};
}

/// Its words must be zero before the first tile starts. There is one for each tile, rounded up to a multiple of four.
struct look_back {
  gpu::four_words* words;
  /// Two counters: of tickets, and of blocks that are done.
  unsigned* tickets;
  int tiles;
  /// Below `2^count_bits`.
  int tile_keys;
  static constexpr int count_bits = 15;

  /// One thread calls each of these two. Tickets count from 0.
  __device__ int take_ticket() const { return static_cast<int>(atomicAdd(tickets, 1U)); }
  __device__ void post(int tile, const tile_heads& heads) const {
    gpu::post_word(&words[tile / 4].at[tile % 4],
                   static_cast<unsigned>(heads.last << count_bits | heads.count) | posted);
  }

  /// The heads before tile `end`, given those before tile `begin`. A full warp calls.
  __device__ heads_summary advance(heads_summary before, int begin, int end) const {
    for (int first = begin & -4; first < end; first += loads * row_tiles) {
      const tile_heads mine = gather(first, begin, end);
      before = followed_by(before, std::int64_t{first} * tile_keys,
                           {sum_of_lanes(mine.count), greatest_of_lanes(mine.last)});
    }
    return before;
  }

  /// A full warp of each block calls, once its block is done with all this. The last one zeroes it for the next call.
  __device__ void leave_zero() const {
    const bool is_last = gpu::lane() == 0 && gpu::draws_last<unsigned>(tickets + 1, gridDim.x);
    if (__any_sync(gpu::all_lanes, is_last) == 0) return;
    __syncwarp();  // Hands what lane 0 acquired to the other lanes.
    if (gpu::lane() == 0) *tickets = 0;
    for (int i = gpu::lane(); 4 * i < tiles; i += gpu::warp_size) words[i] = {};
  }

 private:
  static constexpr int loads = gpu::tuning::look_back_loads;
  static constexpr int row_tiles = 4 * gpu::warp_size;
  static constexpr unsigned posted = 1U << 31;

  /// This lane's share of the heads in `loads` rows of tiles from `first`, as far as they lie in `[begin, end)`.
  __device__ tile_heads gather(int first, int begin, int end) const {
    const int mine = first + 4 * gpu::lane();
    const auto tile_of = [&](int row, int i) { return mine + row * row_tiles + i; };
    const auto is_wanted = [&](int row, int i) { return tile_of(row, i) >= begin && tile_of(row, i) < end; };
    gpu::four_words seen[loads] = {};
    for (unsigned missing = low_bits(loads);; __nanosleep(gpu::tuning::look_back_pause)) {
      WARPFOLD_UNROLL
      for (int row = 0; row < loads; ++row) {
        if ((missing >> row & 1) != 0 && tile_of(row, 0) < end)
          seen[row] = gpu::poll_words(words + mine / 4 + row * gpu::warp_size);
      }
      missing = 0;
      WARPFOLD_UNROLL
      for (int word = 0; word < 4 * loads; ++word) {
        if (seen[word / 4].at[word % 4] == 0 && tile_of(word / 4, word % 4) < end) missing |= 1U << word / 4;
      }
      if (__any_sync(gpu::all_lanes, missing != 0) == 0) break;
    }

    tile_heads found{0, 0};
    WARPFOLD_UNROLL
    for (int row = 0; row < loads; ++row) {
      if (first + row * row_tiles >= end) break;
      WARPFOLD_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (!is_wanted(row, i)) continue;
        const auto count = static_cast<int>(seen[row].at[i] & low_bits(count_bits));
        found.count += count;
        if (count > 0)
          found.last =
              (tile_of(row, i) - first) * tile_keys + static_cast<int>((seen[row].at[i] & ~posted) >> count_bits);
      }
    }
    return found;
  }
};

}  // namespace warpfold::detail
