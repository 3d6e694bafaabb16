// The tiles, launches and scratch of runs and segments.
#pragma once

#include <cstdint>
#include <optional>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/plan/machine.hpp>
#include <warpfold/plan/whole.hpp>

namespace warpfold::plan {

/// What plans need to know of a call's types.
struct group_types {
  /// Of one item; by key, with its key.
  std::int64_t item_bytes;
  std::int64_t acc_bytes;
  /// The most items that a warp reduces in one round, a power of two.
  int round_items;
  /// How many warps of the kernel a multiprocessor holds.
  int resident_warps;
  bool has_large_tiles = false;
  /// See `tuning::group_costs`.
  bool is_wide = false;
};

/// How many windows the scratch may have, if each has `other_bytes` besides its entry and its two partials.
inline std::int64_t affordable_windows(const group_types& types, std::int64_t input_bytes, std::int64_t other_bytes) {
  using namespace gpu::tuning;
  const std::int64_t scale = detail::smaller<std::int64_t>(detail::ceil_div<std::int64_t>(types.acc_bytes, 16), 16);
  return scale * detail::larger(free_scratch_bytes, input_bytes / scratch_share) /
         (16 + 2 * types.acc_bytes + other_bytes);
}

/// Kernels number tiles in an `int`. That allows more items than any GPU holds.
inline void require_few_tiles(std::int64_t tiles) {
  detail::require_argument(tiles <= detail::pow2(30),
                           "warpfold: this input is too long for one call: reduce it in parts");
}

struct segments_plan {
  /// A segment weighs as much as `2^weight_log2` items.
  int weight_log2;
  int min_tile_log2;
  /// The most tiles that there can be. The GPU makes them as small as that allows.
  std::int64_t tiles;
  std::int64_t blocks;
};

inline segments_plan segments_in_tiles(const machine& gpu, const group_types& types, int weight_log2,
                                       std::int64_t tiles) {
  require_few_tiles(tiles);
  const std::int64_t block_warps = gpu::tuning::segment_threads(types.is_wide) / 32;
  const std::int64_t warps = std::int64_t{gpu.multiprocessors} * types.resident_warps * gpu::tuning::segment_waves;
  return {weight_log2, detail::floor_log2(types.round_items), tiles,
          detail::ceil_div(detail::smaller(tiles, warps), block_warps)};
}

inline int segment_weight_log2(const group_types& types) {
  return detail::ceil_log2(static_cast<std::int64_t>(gpu::tuning::segment_bytes) / types.item_bytes);
}

/// For `segments > 0` that lie side by side, somewhere in `items`.
inline segments_plan plan_segments(const machine& gpu, const group_types& types, std::int64_t items,
                                   std::int64_t segments) {
  using namespace detail;
  const int weight_log2 = segment_weight_log2(types);
  const std::int64_t places = smaller(items, pow2(62)) + (segments << weight_log2);
  const std::int64_t busy =
      std::int64_t{gpu.multiprocessors} * types.resident_warps * gpu::tuning::segment_tiles_a_warp;
  const bool is_large = types.has_large_tiles || items / segments >= gpu::tuning::long_segment_bytes / types.item_bytes;
  const std::int64_t tile_bytes = gpu::tuning::segment_tile_bytes(types.acc_bytes, is_large);
  const int fastest_log2 = smaller(ceil_log2(tile_bytes / types.item_bytes), ceil_log2(places / busy));
  const std::int64_t input_bytes = smaller(places, pow2(50)) * types.item_bytes;
  const int frugal_log2 = ceil_log2(ceil_div(places, affordable_windows(types, input_bytes, 8)));
  const int tile_log2 =
      larger(floor_log2(types.round_items), smaller(larger(fastest_log2, frugal_log2), quick_items_log2));
  return segments_in_tiles(gpu, types, weight_log2, ceil_shift(places, tile_log2));
}

/// For `segments > 0` with their own begins and ends, which may cover any number of items.
inline segments_plan plan_bounded_segments(const machine& gpu, const group_types& types, std::int64_t segments) {
  const std::int64_t tiles = detail::smaller(gpu::tuning::bounded_tiles, 4 * affordable_windows(types, 0, 8));
  return segments_in_tiles(gpu, types, segment_weight_log2(types),
                           detail::larger(tiles, segments / gpu::tuning::bounded_segments_a_tile));
}

struct few_segments_plan {
  int threads;
  /// With the helpers.
  std::int64_t blocks;
  /// See `detail::few_segments`. There are no helpers or places if no segment can be a giant.
  bool by_warps;
  std::int64_t longest_own;
  int helpers;
  int min_chunk_log2;
  int places;
};

/// Whether `segments` that lie somewhere in `items`, if that number is known, are better off in one launch than in
/// tiles.
inline bool are_few(const group_types& types, std::optional<std::int64_t> items, std::int64_t segments) {
  using namespace gpu::tuning;
  if (types.acc_bytes > static_cast<std::int64_t>(max_ticket_bytes) || segments > max_few_segments) return false;
  if (!items) return segments <= max_unsized_segments;
  return *items <= few_segments_bytes(types.acc_bytes) / types.item_bytes || segments <= lone_segments(types.acc_bytes);
}

/// The threads for each of `segments` with up to `length` items. They have a warp for each row if all then fit the GPU,
/// and at least one for two tiles.
inline int threads_a_segment(const machine& gpu, const chunk_traits& traits, std::int64_t length, std::int64_t segments,
                             int max_threads) {
  using namespace detail;
  if (length <= traits.tile_items) return 32;
  const std::int64_t fitting = pow2(floor_log2(gpu.multiprocessors * gpu::tuning::few_segments_threads / segments + 1));
  return larger(at_most(fitting, threads_for(length, traits.row_items, max_threads)),
                threads_for(length, 2 * traits.tile_items, max_threads));
}

/// For segments that `are_few`, and lie somewhere in `items`, if that number is known.
inline few_segments_plan plan_few_segments(const machine& gpu, const chunk_traits& traits,
                                           std::optional<std::int64_t> items, std::int64_t segments) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  const std::int64_t most_items = smaller(items.value_or(pow2(62)), pow2(62));
  const int max_threads = smaller(tuning::chunk_threads, traits.max_threads);
  const int team = threads_a_segment(gpu, traits, 2 * smaller(most_items / segments, pow2(32)), segments, max_threads);

  few_segments_plan made{};
  made.by_warps = team == 32;
  made.threads = made.by_warps ? max_threads : team;
  made.longest_own = larger<std::int64_t>(tuning::own_segment_tiles * block_items(traits, team),
                                          items.value_or(0) / tuning::own_segment_share);
  made.blocks = ceil_div<std::int64_t>(segments, made.threads / team);
  if (most_items <= made.longest_own) return made;

  made.min_chunk_log2 = floor_log2(block_items(traits, made.threads));
  const std::int64_t chunks = ceil_shift(most_items, made.min_chunk_log2);
  made.places = at_most(chunks + chunks / 8, tuning::ticket_words);
  // Helpers are idle in most calls, so they only fill the GPU up, unless the input is long.
  const int resident = gpu.multiprocessors * tuning::few_segments_threads / made.threads;
  const std::int64_t needed = larger<std::int64_t>(chunks / tuning::chunks_a_helper, (gpu.multiprocessors + 1) / 2);
  made.helpers = at_most(smaller(larger(needed, resident - made.blocks), chunks), resident);
  made.blocks += made.helpers;
  return made;
}

struct lengths_plan {
  std::int64_t blocks;
  /// The offsets that each writes.
  std::int64_t share;
};

inline lengths_plan plan_lengths(std::int64_t segments) {
  using detail::ceil_div;
  constexpr std::int64_t step = std::int64_t{gpu::tuning::length_threads} * gpu::tuning::lengths_a_thread;
  const std::int64_t offsets = segments + 1;
  const std::int64_t share = ceil_div<std::int64_t>(ceil_div(offsets, step), gpu::tuning::length_blocks) * step;
  return {ceil_div(offsets, share), share};
}

struct runs_plan {
  int warp_keys;
  std::int64_t tiles;
  std::int64_t blocks;
  int chunk_log2;
  /// None if no run can have several chunks.
  std::int64_t windows;
  /// The look-back's counters and words.
  std::int64_t look_back_words;
  /// Whether those and a counter for each window fit a scratch's tickets, so that nothing has to be cleared or joined
  /// by another launch.
  bool is_one_launch;
};

/// For `n` items, of which a warp can compare `max_warp_keys` at a time.
inline runs_plan plan_runs(const machine& gpu, const group_types& types, int max_warp_keys, std::int64_t n) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  const std::int64_t resident =
      std::int64_t{gpu.multiprocessors} * tuning::run_blocks(types.resident_warps, types.is_wide);
  const int warps = tuning::run_warps(types.resident_warps, types.is_wide);
  // The end of the input counts as one more head.
  const auto share_of = [&](std::int64_t blocks) { return pow2(ceil_log2(ceil_div(n + 1, blocks * warps))); };
  const std::int64_t even = larger(
      share_of(resident), smaller<std::int64_t>(share_of(gpu.multiprocessors), max_warp_keys / tuning::key_rows));
  const int warp_keys = at_most(larger<std::int64_t>(even, tuning::min_warp_keys), max_warp_keys);
  const std::int64_t tiles = ceil_div(n + 1, std::int64_t{warp_keys} * warps);
  require_few_tiles(tiles);

  // The look-back's word for each tile counts against the scratch.
  const std::int64_t input_bytes = n * types.item_bytes - tuning::scratch_share * 4 * tiles;
  const int frugal_log2 = ceil_log2(ceil_div(n, affordable_windows(types, input_bytes, 0)));
  int chunk_log2 = smaller(larger(floor_log2(larger(max_warp_keys, types.round_items)), frugal_log2), quick_items_log2);

  const std::int64_t words = tuning::ticket_spacing + ceil_div<std::int64_t>(tiles, 4) * 4;
  const auto windows = [&](int log2) { return n > pow2(log2) ? ceil_shift(n, log2) : 0; };
  const auto fits = [&](int log2) { return words + windows(log2) <= tuning::ticket_words; };
  // Chunks twice as long cost less than two launches do.
  const bool is_one_launch = types.acc_bytes <= tuning::max_counted_bytes && fits(chunk_log2 + 1);
  if (is_one_launch && !fits(chunk_log2)) ++chunk_log2;
  return {warp_keys, tiles, smaller(tiles, resident), chunk_log2, windows(chunk_log2), words, is_one_launch};
}

}  // namespace warpfold::plan
