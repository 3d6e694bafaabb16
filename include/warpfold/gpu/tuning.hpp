// Every tuned constant, with its reason. None of them changes a bit of any result. They were measured on an H100.
#pragma once

#include <cstddef>
#include <cstdint>
#include <warpfold/core/config.hpp>

namespace warpfold::gpu::tuning {

/// What the pool holds on to between calls: enough for any call on a few GiB, so that loops never reach the driver.
inline constexpr std::uint64_t pool_kept_bytes = std::uint64_t{128} << 20;

/// A warp's tile is `rows` rows of 32 packs, each of `pack_items` adjacent items.
struct warp_tile {
  int pack_items;
  int rows;
};

/// `granule` is the part of a 16-byte load that divides the item size.
WARPFOLD_HOST_DEVICE constexpr warp_tile warp_tile_for(std::size_t item_bytes, std::size_t granule,
                                                       std::size_t acc_bytes) {
  // With 128 bytes a lane in flight, half occupancy saturates the memory.
  constexpr std::size_t load_bytes = 128;
  // What a lane holds in accumulators between the loads and the shuffles, and unrolls within a pack.
  constexpr std::size_t row_acc_bytes = 128;
  constexpr std::size_t pack_acc_bytes = 256;

  std::size_t items = 16 / granule;
  while (items > 1 && (items * item_bytes > load_bytes || items * acc_bytes > pack_acc_bytes)) items /= 2;
  std::size_t rows = 8;
  while (rows > 1 && (rows * items * item_bytes > load_bytes || rows * acc_bytes > row_acc_bytes)) rows /= 2;
  // Wide accumulators leave few rows; longer packs make up the bytes in flight.
  while (items < 16 && 2 * rows * items * item_bytes <= load_bytes && 2 * items * acc_bytes <= pack_acc_bytes)
    items *= 2;
  return {static_cast<int>(items), static_cast<int>(rows)};
}

/// Blocks that reduce a chunk of a long input. Small ones retire often, which evens out the tail.
inline constexpr int chunk_threads = 256;

/// A lone block is as large as its registers allow: 1,024 threads leave each 64.
WARPFOLD_HOST_DEVICE constexpr int lone_block_threads(std::size_t item_bytes, std::size_t acc_bytes) {
  return item_bytes <= 32 && acc_bytes <= 16 ? 1024 : chunk_threads;
}

/// Up to this many tiles a warp, one block beats paying for a second launch.
inline constexpr int lone_block_tiles = 2;

/// Enough chunks that the last wave is short; few enough that one block joins them in a moment.
WARPFOLD_HOST_DEVICE constexpr int max_chunks_log2(std::size_t acc_bytes) { return acc_bytes <= 64 ? 13 : 11; }

/// The accumulator bytes that a warp passes through the block's shared buffer in one round.
inline constexpr std::size_t round_bytes = 32;

/// The adjacent warps' accumulators that one lane joins by itself, which saves two rounds of shuffles.
inline constexpr int warps_a_lane = 4;

/// The depth of the tree that one thread can build alone. Its stack is reserved for every thread of the GPU, so it is
/// kept to about 16 KiB.
WARPFOLD_HOST_DEVICE constexpr int serial_levels(std::size_t acc_bytes) {
  return acc_bytes <= 384 ? 40 : (acc_bytes <= 640 ? 26 : 20);
}

}  // namespace warpfold::gpu::tuning
