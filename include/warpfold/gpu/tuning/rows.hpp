// The tuned constants of rows of features. None of them changes a bit of any result.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/shrink.hpp>

namespace warpfold::gpu::tuning {

inline constexpr int row_threads = 128;

/// The adjacent features that a lane takes: one widest load of the widest array that they come from, while their
/// items and their accumulators each stay within 64 bytes.
WARPFOLD_HOST_DEVICE constexpr int adjacent_features(std::size_t widest_bytes, std::size_t item_bytes,
                                                     std::size_t acc_bytes) {
  int features = 8;
  while (features > 1 && (features * widest_bytes > 16 || features * item_bytes > 64 || features * acc_bytes > 64)) {
    features /= 2;
  }
  return features;
}

/// Where features must be loaded one by one, each takes a register, and a lane takes no more than this many.
inline constexpr int interleaved_features = 4;
/// Rows no wider than this give each lane one feature instead. That leaves fewer loads idle and fewer registers in use,
/// but more rounds for each segment, and gathered rows more indices to follow.
constexpr int single_feature_width(std::int64_t mean_rows, bool has_indices) {
  if (!has_indices && mean_rows < 8) return 2;
  return !has_indices && mean_rows >= 24 ? 256 : (tiny ? 4 : 16);
}
/// Gathered rows no wider than this are faster in half packs: all lanes of a team have columns, and more warps fit.
inline constexpr int half_pack_width = tiny ? 8 : 128;

/// The rows that a lane loads at once. `row_bytes` are the registers for its items of one row, and `acc_bytes` those
/// for their accumulators.
WARPFOLD_HOST_DEVICE constexpr int batch_rows(std::size_t row_bytes, std::size_t acc_bytes) {
  int rows = tiny ? 2 : (acc_bytes <= 16 ? 16 : (acc_bytes <= 64 ? 8 : 2));
  while (rows > 1 && rows * row_bytes > (rows > 8 ? 128 : 192)) rows /= 2;
  return rows;
}

/// Gathered rows need teams of a batch's size. Rows narrower than that are limited by their scattered sectors anyway.
inline constexpr int gathered_batch_rows = 8;

/// A round in which no stretch has more rows than this takes fewer instructions.
WARPFOLD_HOST_DEVICE constexpr int few_rows(int batch) { return batch >= 8 ? batch / 4 : (tiny ? 1 : batch); }

/// What a lane holds while it reduces a batch.
struct row_registers {
  std::size_t batch_bytes;
  std::size_t acc_bytes;
  /// Each needs an address, and so does each part of a zip, for a row or two ahead.
  std::size_t loads_a_row;
  std::size_t location_bytes;
  /// Joins of structs need temporaries, and so does a second attempt after a quick fold has failed.
  bool joins_structs;
  bool can_fail;
};

/// The warps that should share a multiprocessor, which sets their registers: the most that do not spill.
WARPFOLD_HOST_DEVICE constexpr int row_warps(const row_registers& held) {
  const std::size_t data = held.batch_bytes + 2 * held.acc_bytes + held.location_bytes * (held.loads_a_row - 1);
  if (held.acc_bytes > 128) return 8;
  if (data > 192) return data > 224 || held.can_fail ? 16 : 20;
  // The registers of 24 warps leave room for these.
  const std::size_t all =
      data + 2 * (held.location_bytes - 8) + (held.joins_structs ? 32 : 0) + (held.can_fail ? 64 : 0);
  return all > 160 ? 24 : (all > 80 ? 32 : 40);
}

/// The levels of a lane's stack of subtrees that lie in shared memory. More would leave the L1 cache too little room
/// for the loads in flight.
WARPFOLD_HOST_DEVICE constexpr int shared_levels(std::size_t acc_bytes) {
  return tiny ? 1 : (acc_bytes > 48 ? 2 : (acc_bytes > 16 ? 3 : 4));
}
/// The driver reserves a stack for every thread that the GPU can hold, so beyond this a warp shares one.
inline constexpr std::size_t own_stack_bytes = 64;

/// A segment weighs as much as `2^segment_rows_log2` rows: even an empty one takes a team for a round.
inline constexpr int segment_rows_log2 = tiny ? 1 : 2;
/// Smaller tiles cut more segments into chunks, whose partials must be stored and joined.
inline constexpr int min_tile_rows = tiny ? 4 : 32;
/// More would only lengthen the search.
inline constexpr std::int64_t max_row_tiles = tiny ? 24 : 1 << 16;
/// The last tiles leave the GPU half idle, for a time that grows with their rows and their teams, and small tiles leave
/// many partials. The two costs balance at a scratch of this many times `sqrt(items * accumulator's bytes * team)`.
inline constexpr double row_scratch_factor = 256;
constexpr std::int64_t max_row_scratch_bytes(std::int64_t acc_bytes) {
  return (acc_bytes <= 4 ? 48 : 96) * (std::int64_t{1} << 20);
}

/// A call of few items is one chain of waits. That is shortest with small teams, which take a tile in one round.
inline constexpr std::int64_t few_row_items = tiny ? 1 << 12 : 1 << 21;
inline constexpr int few_items_team = 8;
/// Teams of half a warp give the same tiles twice the warps, so the last ones end sooner. That pays from this mean
/// length on, if all their lanes have whole packs. Gathered rows often come from the cache, and then the joins between
/// teams cost more.
constexpr int half_team_rows(bool has_indices) { return has_indices ? 256 : 8; }

/// A warp joins up to `2^row_join_log2` rows of partials. More would save a launch, but leave one warp working alone.
inline constexpr int row_join_log2 = tiny ? 2 : 6;
/// Most tiles have nothing to join, so a warp looks at several. This many warps are soon launched, and still even out
/// their work.
inline constexpr std::int64_t row_join_warps = tiny ? 8 : 8192;

}  // namespace warpfold::gpu::tuning
