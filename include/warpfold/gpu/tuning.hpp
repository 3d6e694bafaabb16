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

/// Eight 16-byte loads a lane.
inline constexpr int max_rows = 8;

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
  std::size_t rows = max_rows;
  while (rows > 1 && (rows * items * item_bytes > load_bytes || rows * acc_bytes > row_acc_bytes)) rows /= 2;
  // Wide accumulators leave few rows; longer packs make up the bytes in flight.
  while (items < 16 && 2 * rows * items * item_bytes <= load_bytes && 2 * items * acc_bytes <= pack_acc_bytes)
    items *= 2;
  return {static_cast<int>(items), static_cast<int>(rows)};
}

/// Tiles of this many rows have small items and accumulators, for which the guards are most of the instructions.
inline constexpr int specialised_rows = 4;

/// Up to this many rows, a lone block has a warp for each.
inline constexpr std::int64_t lone_block_rows = 16;

/// Blocks that reduce a chunk of a long input. Small ones retire often, which evens out the tail.
inline constexpr int chunk_threads = 256;

/// Blocks shrink until there are this many chunks: one multiprocessor takes in only 64 bytes a cycle.
inline constexpr std::int64_t min_chunks = 64;
inline constexpr int min_chunk_threads = 64;

/// A lone block is as large as its registers allow: 1,024 threads leave each 64.
WARPFOLD_HOST_DEVICE constexpr int lone_block_threads(std::size_t item_bytes, std::size_t acc_bytes) {
  return item_bytes <= 32 && acc_bytes <= 16 ? 1024 : chunk_threads;
}

/// Up to this many tiles a warp, one block beats the host's cost of a second launch. A graph has no such cost, and
/// there the limit is one tile.
inline constexpr int lone_block_tiles = 2;

/// Enough chunks that the last wave is short; few enough that one block joins them in a moment. Small items
/// with a wide accumulator leave no time to spare for more blocks' joins.
WARPFOLD_HOST_DEVICE constexpr int max_chunks_log2(std::size_t item_bytes, std::size_t acc_bytes) {
  return acc_bytes <= (item_bytes < 4 ? 8 : 16) ? 14 : (acc_bytes <= 64 ? 13 : 11);
}

/// The accumulator bytes that a warp passes through the block's shared buffer in one round.
inline constexpr std::size_t round_bytes = 32;

/// The adjacent warps' accumulators that one lane joins by itself: each doubling saves a round of shuffles, and these
/// few registers still allow full occupancy.
WARPFOLD_HOST_DEVICE constexpr int warps_a_lane(std::size_t acc_bytes) {
  return acc_bytes <= 4 ? 8 : (acc_bytes <= 8 ? 4 : 2);
}

/// Up to this size, a block of full warps has code of its own. Beyond, that costs more in registers than it saves.
inline constexpr std::size_t full_block_bytes = 4;

/// Up to this size, a lane that may hold either operand has code for both orders instead of choosing word by word.
inline constexpr std::size_t two_order_bytes = 16;

/// The depth of the tree that one thread can build alone. Its stack is reserved for every thread of the GPU, so it is
/// kept to about 16 KiB.
WARPFOLD_HOST_DEVICE constexpr int serial_levels(std::size_t acc_bytes) {
  return acc_bytes <= 384 ? 40 : (acc_bytes <= 640 ? 26 : 20);
}

/// The adjacent items that a thread holds in the cut tree: 64 bytes of each input, and no more accumulators than fit
/// its registers.
WARPFOLD_HOST_DEVICE constexpr int cut_items_for(std::size_t widest_input, std::size_t acc_bytes) {
  std::size_t items = 16;
  while (items > 1 && (items * widest_input > 64 || items * acc_bytes > (acc_bytes <= 8 ? 64 : 128))) items /= 2;
  return static_cast<int>(items);
}

/// A block's most threads, and how many such blocks should share a multiprocessor, which sets their registers.
struct occupancy {
  int threads;
  int blocks;
};

/// By key, tiles are large: the look-back can pass only so many tiles a microsecond.
WARPFOLD_HOST_DEVICE constexpr occupancy runs_occupancy(std::size_t widest_input, std::size_t acc_bytes) {
  return widest_input <= 16 && acc_bytes <= 8 ? occupancy{512, 2} : occupancy{256, acc_bytes <= 32 ? 2 : 1};
}

/// A short by-key input has a kernel of its own for these types. Its large blocks leave a thread only 64 registers.
WARPFOLD_HOST_DEVICE constexpr bool suits_short_runs(std::size_t widest_input, std::size_t acc_bytes) {
  return widest_input <= 16 && acc_bytes <= 16;
}

/// The pairs of keys that a thread of that kernel has in flight at once.
WARPFOLD_HOST_DEVICE constexpr int short_runs_batch(std::size_t key_bytes) { return key_bytes <= 8 ? 8 : 4; }

/// Segment tiles wait for no other, so several small blocks hide each other's barriers best. They stay within the
/// 48 KiB of shared memory that every GPU has.
WARPFOLD_HOST_DEVICE constexpr occupancy segments_occupancy(std::size_t item_bytes, std::size_t acc_bytes) {
  const int threads = acc_bytes <= 128 ? 256 : (acc_bytes <= 320 ? 128 : (acc_bytes <= 640 ? 64 : 32));
  return {threads, item_bytes <= 16 && acc_bytes <= 8 ? 4 : (acc_bytes <= 32 ? 3 : 1)};
}

/// A thread takes this many of a segment tile's packs: its fixed costs, and the chain of loads from the table of tiles
/// to the offsets, then come once for twice the items.
WARPFOLD_HOST_DEVICE constexpr int segments_parts(std::size_t item_bytes, std::size_t acc_bytes) {
  return item_bytes <= 16 && acc_bytes <= 8 ? 2 : 1;
}

/// Tiles shrink, down to `min_cut_threads`, until there are this many: a short input then still spreads over the GPU.
inline constexpr std::int64_t min_cut_tiles = 256;
inline constexpr int min_cut_threads = 128;

/// Keys up to this size wait in shared memory for their output; reading them again would miss the L2 cache.
inline constexpr std::size_t staged_key_bytes = 16;

/// How far ahead a by-key tile prefetches into L2, so that memory stays busy while tiles wait for their look-back.
inline constexpr std::int64_t prefetch_bytes = std::int64_t{4} << 20;

/// A tile without heads needs no look-back. One in this many does it anyway, so that no other has far to look.
inline constexpr int look_back_period = 32;

/// Memory idles while tiles search for their first segment. Four ways halve the trips; more cost too many loads.
inline constexpr int segment_search_ways = 4;

/// Segments that start in one tile beyond this many go to blocks of their own, this many each.
inline constexpr std::int64_t segment_group = 8192;

/// The segments whose offsets a thread has in flight at once.
inline constexpr int segment_batch = 4;

/// The same while the thread also holds a tile's items. More would spill registers.
WARPFOLD_HOST_DEVICE constexpr int tile_segment_batch(std::size_t offset_bytes, std::size_t acc_bytes) {
  return acc_bytes > 16 ? 1 : (offset_bytes <= 4 ? segment_batch : segment_batch / 2);
}

/// As `prefetch_bytes`, for segments. From about 14 MiB on, lines are evicted before their use.
inline constexpr std::int64_t segments_prefetch_bytes = std::int64_t{6} << 20;

/// The pieces that cross tiles may take this much scratch, or else 1 part in `crossing_share` of the input.
inline constexpr std::int64_t crossing_bytes = std::int64_t{1} << 16;
inline constexpr std::int64_t crossing_share = 200;

/// Along an axis, packs are read item by item, and longer ones would make a load touch too many cache lines.
inline constexpr int line_pack_items = 4;

/// The blocks of `chunk_threads` that should share a multiprocessor along an axis: 64 registers a thread, if that will
/// do.
WARPFOLD_HOST_DEVICE constexpr int line_blocks(std::size_t item_bytes, std::size_t acc_bytes) {
  return item_bytes <= 16 && acc_bytes <= 8 ? 4 : (acc_bytes <= 32 ? 2 : 1);
}

/// Strided lines need more registers: spilling even a few costs 8% of their speed.
inline constexpr int strided_line_blocks = 3;

/// Lines are split into pieces until there are about this many warps or blocks, unless they are short already.
inline constexpr int line_warps_log2 = 17;
inline constexpr int line_blocks_log2 = 14;
inline constexpr int unsplit_line_tiles_log2 = 2;

/// This many warps share a piece of strided lines. More would leave a block only one cache line of each row, but in a
/// pass of few tiles they can save a further pass.
constexpr int line_team_log2(int all_tiles_log2) { return all_tiles_log2 <= 12 ? 3 : 2; }

/// Every pass shortens the lines by at least this much, even if a tile holds only one item of each.
inline constexpr int min_piece_log2 = 4;

/// A warp takes at most `2^line_tiles_log2` tiles of strided lines, which bounds its stack.
inline constexpr int line_tiles_log2 = 8;

/// Its stack lies in shared memory if it is this small: in local memory the stream of items would evict it.
inline constexpr std::size_t shared_stack_bytes = 160;

/// Contiguous lines of up to this many tiles go to one warp each.
inline constexpr int warp_line_tiles = 2;

/// This many contiguous lines fill the GPU without being split.
inline constexpr std::int64_t many_lines = 2048;

/// About as many lines as there are multiprocessors.
inline constexpr std::int64_t few_lines = 128;

}  // namespace warpfold::gpu::tuning
