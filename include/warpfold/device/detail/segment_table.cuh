// Which segments start in which tile, and which of them a block stores.
#pragma once

#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/launch.cuh>
#include <warpfold/gpu/tuning.hpp>

namespace warpfold::detail {

/// The segments of a call, and its tiles of `2^tile_log2` items.
template <class Offsets>
struct segment_table {
  Offsets offsets;
  std::int64_t segments;
  std::int64_t items;
  std::int64_t tiles;
  int tile_log2;
  /// For each tile, and one more, the first segment that starts in it or later.
  std::int64_t* first_segment;

  __device__ std::int64_t offset(std::int64_t segment) const { return offset_at<side::in_kernel>(offsets, segment); }

  /// Empty segments at the very end belong to the last tile.
  __device__ std::int64_t tile_of(std::int64_t position) const { return smaller(position >> tile_log2, tiles - 1); }

  /// The first segment of `[begin, end)` that starts at `position` or later, or `end`.
  __device__ std::int64_t first_from(std::int64_t position, std::int64_t begin, std::int64_t end) const {
    while (begin < end) {
      const std::int64_t middle = begin + (end - begin) / 2;
      if (offset(middle) < position) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

/// The segments `[begin, end)` that a block stores: the `front` first and the `back` last of them.
struct segment_share {
  std::int64_t begin;
  std::int64_t end;
  int front;
  int back;
};

/// What is left of the segments that start in a tile, without the groups that lie within it.
__device__ inline segment_share share_of_tile(std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t group = gpu::tuning::segment_group;
  if (end - begin > group) {
    const std::int64_t skip_begin = (begin + group - 1) & -group;
    const std::int64_t skip_end = (end - 1) & -group;
    if (skip_begin < skip_end)
      return {begin, end, static_cast<int>(skip_begin - begin), static_cast<int>(end - skip_end)};
  }
  return {begin, end, static_cast<int>(end - begin), 0};
}

inline namespace WARPFOLD_ABI {

template <class Offsets>
__global__ void find_first_segments(segment_table<Offsets> table) {
  gpu::await_earlier_kernels();
  const std::int64_t tile = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (tile > table.tiles) return;
  // With the two ends fixed, every segment falls to some tile and is checked there, however wrong the offsets are.
  if (tile == 0 || tile == table.tiles) {
    table.first_segment[tile] = tile == 0 ? 0 : table.segments;
  } else {
    table.first_segment[tile] = table.first_from(tile << table.tile_log2, 0, table.segments);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
