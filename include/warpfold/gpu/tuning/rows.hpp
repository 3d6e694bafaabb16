// The tuned constants of rows of features. None of them changes a bit of any result.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/shrink.hpp>

namespace warpfold::gpu::tuning {

inline constexpr int row_threads = 128;

/// The adjacent features that a lane takes: one widest load of the narrowest array that they come from, while their
/// items and their accumulators each stay within 64 bytes.
WARPFOLD_HOST_DEVICE constexpr int adjacent_features(std::size_t narrowest_bytes, std::size_t item_bytes,
                                                     std::size_t acc_bytes) {
  int features = 8;
  while (features > 1 && (features * narrowest_bytes > 16 || features * item_bytes > 64 || features * acc_bytes > 64)) {
    features /= 2;
  }
  return features;
}

/// Where features must be loaded one by one, each takes a register, and a lane takes no more than this many.
inline constexpr int interleaved_features = 4;
/// Rows no wider than this leave most of those loads idle, so there a lane takes one feature.
inline constexpr int single_feature_width = tiny ? 4 : 16;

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
  if (data > 192) return 16;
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
/// Tiles are as small as these limits allow, since the last ones leave the GPU half idle. With 4-byte accumulators the
/// scratch then feeds each warp of an H100 five to ten times.
inline constexpr std::int64_t max_row_tiles = tiny ? 24 : 1 << 16;
constexpr std::int64_t row_scratch_bytes(std::int64_t acc_bytes) {
  return (acc_bytes <= 4 ? 48 : 96) * (std::int64_t{1} << 20);
}
/// A short input gets this much scratch, or 1 part in `row_scratch_share` of its size.
inline constexpr std::int64_t free_row_scratch_bytes = std::int64_t{1} << 22;
inline constexpr std::int64_t row_scratch_share = 8;

/// A warp joins up to `2^row_join_log2` rows of partials. More would save a launch, but leave one warp working alone.
inline constexpr int row_join_log2 = tiny ? 2 : 6;
/// Most tiles have nothing to join, so a warp looks at several.
inline constexpr int row_join_tiles = 4;

}  // namespace warpfold::gpu::tuning
