// How a launch cuts lines into tiles, and how a tile lies in shared memory.
//
// Beside the axis along the lines, a tile knows two: `inner`, whose lines interleave in memory as a matrix's columns
// do, and `outer`, whose lines follow each other as its rows do. The items at one outer position are a slab. Any dense
// view is a stack of slabs; further axes only move the whole tile. A tile of two slabs with three lines each:
//
//              inner ->          In this tile a share has two items, so two threads reduce each line. They are the
//            | a0 b0 c0          members of its team. Neighbouring threads take the same share of neighbouring lines:
//      along | a1 b1 c1
//            | a2 b2 c2            thread   0  1  2  3  4  5    6  7  8  9  10 11
//            v a3 b3 c3            line     a  b  c  d  e  f    a  b  c  d  e  f
//   outer      d0 e0 f0            items    0 and 1             2 and 3
//     |        ...
//
// Each view of a zip has its part of the tile to itself, and lays it out as suits its own strides.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/divisor.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// Strips are copied in words. That is fastest if they lie in shared memory as they do in a sector, or a cache line.
inline constexpr int word_bytes = 16;
inline constexpr int sector_bytes = 32;
inline constexpr int cache_line_bytes = 128;

/// A tile is copied as strips, whose items lie side by side in shared memory.
enum class strip_kind : std::uint8_t {
  tile,      ///< All of it is one strip.
  slab,      ///< Each slab is one.
  share,     ///< The shares of one member of all teams.
  position,  ///< The items at one position of all lines.
};

/// Accumulators in shared memory lie an odd number of their alignment apart, which spreads them over the banks.
template <class Acc>
inline constexpr int acc_pitch = static_cast<int>((sizeof(Acc) / alignof(Acc) | 1) * alignof(Acc));

struct line_tiling {
  std::int64_t length = 1;
  std::int64_t inner_extent = 1;
  std::int64_t outer_extent = 1;

  /// A full tile. It has several slabs only if it has all inner lines, so its lines' numbers are consecutive.
  divisor tile_inner;
  int tile_outer = 1;
  divisor tile_lines;
  divisor tile_length;
  int members = 1;
  int share_log2 = 0;

  /// A block takes the tiles of one chunk of its lines. Its number counts through these, and then the further axes.
  divisor inner_sets;
  divisor chunks;
  divisor outer_sets;
  int chunk_log2 = 0;

  /// A block of short lines may take a tile in each of several layers. Then its number first counts through their sets.
  int layers_log2 = 0;
  divisor layer_sets;
  int layer_pitch = 0;
  /// The threads that copy one tile: a power of two if there are layers, else the whole block.
  int copiers = 0;

  /// Where the accumulators that members hand on lie in shared memory, and the stacks of the lines.
  int exchange_at = 0;
  int stacks_at = 0;
};

/// What a strip is copied in.
enum class unit_kind : std::uint8_t {
  item,        ///< Through registers, from any iterator and with any strides.
  word,        ///< The aligned words that a contiguous strip touches.
  exact_word,  ///< For bent lines: words of `unit_bytes`, none of which reaches beyond its strip or around a bend.
};

/// How one column's part of a tile is copied, and where it lies in shared memory.
struct tile_layout {
  /// The byte at which it starts, and the bytes from one to the next. A pitch is 0 where the column is broadcast.
  int at = 0;
  int inner_pitch = 0;
  int item_pitch = 0;
  int share_pitch = 0;
  int slab_pitch = 0;

  strip_kind strips = strip_kind::tile;
  unit_kind units = unit_kind::item;
  bool through_l1 = false;
  /// From strip to strip: the items in the input, and the bytes in shared memory. For words they agree modulo 16 bytes.
  std::int64_t strip_stride = 0;
  int strip_pitch = 0;
  /// The most units that a strip touches.
  divisor strip_units;
  /// A thread copies the same unit of strips this far apart, so that it works out its addresses only once. For words,
  /// such strips are aligned alike.
  int strip_step = 1;
  /// Strips that follow each other along a bent line have no one stride. They are this many positions apart. Else 0.
  int strip_positions = 0;
  /// The size of an input without gaps, in which a word may reach beyond its strip. Otherwise 0.
  std::int64_t gapless_bytes = 0;

  /// For items and exact words: the size of one, and that of a strip's items at one position.
  int unit_bytes = 0;
  divisor position_bytes;
  std::int64_t inner_stride = 0;
};

/// The lines and items of one block.
struct block_lines {
  std::int64_t first;
  int inner_count;
  int outer_count;
  int chunk;
  /// The position of the chunk in its lines.
  std::int64_t begin;
  int length;

  [[nodiscard]] WARPFOLD_HOST_DEVICE int count() const { return inner_count * outer_count; }
};

WARPFOLD_HOST_DEVICE inline block_lines lines_of_block(const line_tiling& tiling, int block) {
  const std::int64_t inner = std::int64_t{tiling.inner_sets.take_remainder(block)} * tiling.tile_inner.value;
  const int chunk = tiling.chunks.take_remainder(block);
  const std::int64_t outer = std::int64_t{tiling.outer_sets.take_remainder(block)} * tiling.tile_outer;
  const std::int64_t begin = std::int64_t{chunk} << tiling.chunk_log2;
  return {(block * tiling.outer_extent + outer) * tiling.inner_extent + inner,
          at_most(tiling.inner_extent - inner, tiling.tile_inner.value),
          at_most(tiling.outer_extent - outer, tiling.tile_outer),
          chunk,
          begin,
          at_most(tiling.length - begin, 1 << tiling.chunk_log2)};
}

}  // namespace warpfold::detail
