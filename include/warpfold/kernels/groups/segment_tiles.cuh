// Shares out segments in tiles of equal weight, whatever their lengths are.
//
// A segment's place is the number of items before it, plus a small weight for each segment before it. A tile is a
// window of places. It takes the segments that start in it, and the chunk of an earlier segment that does.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/kernels/groups/long_groups.cuh>

namespace warpfold::detail {

/// What only the GPU knows of a call's tiles.
struct alignas(16) segment_span {
  /// The first and the last offset.
  std::int64_t lowest;
  std::int64_t highest;
  int tiles;
  int tile_log2;
  /// Set by whoever finds bad offsets.
  unsigned failed;
};

template <class Offsets>
struct segment_tiles {
  Offsets offsets;
  std::int64_t segments;
  /// No offset may be greater.
  std::int64_t items;
  int weight_log2;
  /// Tiles are as small as this allows, and as their number, which is at most `capacity`, and that 2^30.
  int min_tile_log2;
  std::int64_t capacity;

  segment_span* span;
  /// For each tile, and one more, the first segment that starts in it or later.
  std::int64_t* first_segment;
  fault_sink faults;

  __device__ std::int64_t offset(std::int64_t segment) const { return offset_at<side::in_kernel>(offsets, segment); }

  /// Any threads may call.
  __device__ void fail() const {
    atomicOr(&span->failed, 1U);  // Only the next kernel reads it.
    faults.report(fault::bad_offsets);
  }

  /// Without tiles if the first or the last offset is bad.
  __device__ segment_span measure() const {
    const std::int64_t lowest = offset(0);
    const std::int64_t highest = offset(segments);
    if (lowest < 0 || lowest > highest || highest > items) return {0, 0, 0, min_tile_log2, 1};
    const std::int64_t places = highest - lowest + (segments << weight_log2);
    int tile_log2 = larger(min_tile_log2, floor_log2(places) - floor_log2(capacity));
    if (ceil_shift(places, tile_log2) > capacity) ++tile_log2;
    return {lowest, highest, static_cast<int>(ceil_shift(places, tile_log2)), tile_log2, 0};
  }

  /// The first segment that starts in `tile` or later. The answers for the first tile and for the one after the last
  /// are fixed. So even among bad offsets each segment falls to some tile, and is checked there.
  __device__ std::int64_t search(const segment_span& found, std::int64_t tile) const {
    if (tile == 0 || tile == found.tiles) return tile == 0 ? 0 : segments;
    // How far a segment starts after the tile does. The arithmetic wraps only for bad offsets.
    const auto lead = [&](std::int64_t segment) {
      return static_cast<std::int64_t>(
          static_cast<std::uint64_t>(offset(segment)) +
          static_cast<std::uint64_t>((segment << weight_log2) - found.lowest - (tile << found.tile_log2)));
    };
    // `below` starts before the tile, and `above` does not.
    std::int64_t below = 0;
    std::int64_t above = segments;
    const auto narrow_to = [&](std::int64_t width) {
      constexpr int ways = gpu::tuning::segment_search_ways;
      while (above - below > width) {
        const auto probe = [first = below, all = above - below](int k) { return first + (all * k >> log2_of<ways>); };
        int first_above = ways;
        WARPFOLD_UNROLL
        for (int k = ways - 1; k > 0; --k) {
          if (lead(probe(k)) >= 0) first_above = k;
        }
        below = probe(first_above - 1);
        above = probe(first_above);
      }
    };

    narrow_to(gpu::tuning::segment_guess_tiles * segments / found.tiles + 1);
    for (int guess = 0; guess < gpu::tuning::segment_guesses && above - below > 16; ++guess) {
      const auto behind = static_cast<float>(lead(below));
      const float share = behind / (behind - static_cast<float>(lead(above)));
      const auto step = static_cast<std::int64_t>(::fminf(::fmaxf(share, 0), 1) * static_cast<float>(above - below));
      // Not quite at an end, so that a good guess also closes the range from the other side.
      const std::int64_t probe = below + smaller(larger<std::int64_t>(step, 4), above - below - 4);
      if (lead(probe) >= 0) {
        above = probe;
      } else {
        below = probe;
      }
    }
    narrow_to(1);
    return above;
  }
};

inline namespace WARPFOLD_ABI {

/// A thread for each tile that there may be, and one more.
template <class Offsets>
__global__ void find_segment_tiles(segment_tiles<Offsets> tiles, window_entry* entries) {
  gpu::await_earlier_kernels();
  const std::int64_t tile = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const segment_span span = tiles.measure();
  if (tile == 0) {
    *tiles.span = span;
    if (span.failed != 0) tiles.faults.report(fault::bad_offsets);
  }
  if (entries != nullptr && tile < tiles.capacity) entries[tile] = {};
  if (tile <= span.tiles) tiles.first_segment[tile] = tiles.search(span, tile);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
