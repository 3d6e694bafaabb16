// The lanes, tiles, launches and scratch of rows of features.
#pragma once

#include <cmath>
#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/tuning/rows.hpp>
#include <warpfold/kernels/rows/strips.hpp>
#include <warpfold/plan/groups.hpp>

namespace warpfold::plan {

using detail::feature_layout;
using detail::row_strips;

struct row_sizes {
  std::int64_t rows;
  std::int64_t width;
  std::int64_t segments;
  /// If not, the segments may overlap.
  bool are_adjacent;

  [[nodiscard]] std::int64_t mean_rows() const { return rows / segments; }
};

/// What plans need to know of a call. It has a segment and a column.
struct row_facts : row_sizes {
  std::int64_t acc_bytes;
  /// Whether every row of the values and of the output can be taken in aligned packs, or in packs of half that size.
  bool has_packs = false;
  bool has_half_packs = false;
  /// Whether the items of a column lie closer together than those of a row.
  bool is_by_columns = false;
  bool has_indices = false;
  /// Whether all parts but one of each zip are weights, as `weighted` assumes. Rows without a zip qualify.
  bool is_weighted = true;
};

inline feature_layout layout_for(const row_facts& facts) {
  namespace tuning = gpu::tuning;
  const bool prefers_half = facts.has_half_packs && facts.has_indices && facts.width <= tuning::half_pack_width;
  if (facts.has_packs && !prefers_half) return feature_layout::adjacent;
  if (facts.has_half_packs) return feature_layout::half_adjacent;
  // Several whole rows of a zip would take too many registers.
  if (facts.is_by_columns || !facts.is_weighted) return feature_layout::single;
  return facts.width <= tuning::single_feature_width(facts.mean_rows(), facts.has_indices)
             ? feature_layout::single
             : feature_layout::interleaved;
}

/// The most lanes that a team should have, if each takes `features` in `layout`.
inline int max_team_for(const row_facts& facts, feature_layout layout, int features) {
  namespace tuning = gpu::tuning;
  if (detail::larger(facts.rows, facts.segments) <= tuning::few_row_items / facts.width) return tuning::few_items_team;
  const bool fills_half_teams = layout == feature_layout::adjacent && facts.width / features % 16 == 0;
  return fills_half_teams && facts.mean_rows() >= tuning::half_team_rows(facts.has_indices) ? 16 : 32;
}

/// For `width > 0`, of which a lane takes `features`. A team has from `min_team` to `max_team` lanes.
inline row_strips strips_for(std::int64_t width, int features, int min_team, int max_team) {
  const auto lanes = detail::ceil_div<std::int64_t>(width, features);
  const int team_log2 = detail::ceil_log2(detail::larger(detail::at_most(lanes, max_team), min_team));
  return {width, detail::ceil_shift(lanes, team_log2), team_log2};
}

struct rows_plan {
  row_strips strips;
  int min_tile_log2;
  /// The most tiles that there can be. The GPU makes them as small as that allows.
  std::int64_t tiles;
  /// The most chunks that one segment can have. If that is 1, there are no partials.
  std::int64_t max_chunks;
};

/// A lane loads `batch` rows at once.
inline rows_plan plan_rows(const row_facts& facts, const row_strips& strips, int batch) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  const int round_rows = batch * (32 >> strips.team_log2);
  const int min_tile_log2 =
      floor_log2(tuning::tiny ? tuning::min_tile_rows : larger(tuning::min_tile_rows, round_rows));
  // Sizes are cut off where they no longer matter, so that nothing overflows.
  const std::int64_t weights = smaller(facts.segments, pow2(58)) << tuning::segment_rows_log2;
  const std::int64_t places = smaller(facts.rows, pow2(62)) + weights;
  const std::int64_t most_places =
      facts.are_adjacent ? places
                         : std::int64_t{at_most(facts.segments, 1 << 30)} * at_most(facts.rows, 1 << 30) + weights;
  const double work = static_cast<double>(most_places) * static_cast<double>(facts.width) *
                      static_cast<double>(facts.acc_bytes << strips.team_log2);
  const auto scratch_bytes =
      static_cast<std::int64_t>(smaller(static_cast<double>(tuning::max_row_scratch_bytes(facts.acc_bytes)),
                                        tuning::row_scratch_factor * std::sqrt(work)));
  const std::int64_t affordable = smaller(scratch_bytes / (2 * facts.acc_bytes) / facts.width, tuning::max_row_tiles);
  // Unless segments overlap, no tile is then too long for a quick fold.
  const std::int64_t tiles =
      larger(smaller(affordable, ceil_shift(most_places, min_tile_log2)), ceil_shift(places, quick_items_log2));
  require_few_tiles(std::int64_t{at_most(tiles, INT32_MAX)} * at_most(strips.count, INT32_MAX));
  return {strips, min_tile_log2, tiles, larger<std::int64_t>(smaller(tiles, ceil_shift(facts.rows, min_tile_log2)), 1)};
}

/// Into how many shares a join divides the `tiles` that it looks at.
inline int joining_jobs(const row_strips& strips, std::int64_t tiles) {
  using namespace detail;
  return static_cast<int>(
      larger(ceil_div<std::int64_t>(tiles, 32), smaller(tiles, gpu::tuning::row_join_warps / strips.count)));
}

/// The blocks that give each of `jobs` a warp for each strip.
inline std::int64_t row_blocks(const row_strips& strips, std::int64_t jobs, int threads = gpu::tuning::row_threads) {
  return detail::ceil_div<std::int64_t>(jobs * strips.count, threads / 32);
}

}  // namespace warpfold::plan
