// Reduces segments of rows, a warp for each strip of each tile. The tiles are those of single items, in rows.
//
// A segment that is longer than a tile is cut, from its own start, into chunks of a tile's size, so each of the
// following tiles has one. The chunks of a segment that starts in tile `t` leave their partials in the rows from `2 t`
// on. That meets no other's, since the next such segment cannot start before this one's last chunk does.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning/rows.hpp>
#include <warpfold/kernels/groups/segment_tiles.cuh>
#include <warpfold/kernels/groups/segments.cuh>
#include <warpfold/kernels/rows/round.cuh>
#include <warpfold/kernels/rows/wide_rows.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/logic.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

/// The chunk that a tile has of a segment from an earlier tile. It is chunk 0 if there is none.
struct alignas(16) entering_chunk {
  std::int64_t segment;
  int chunk;
  /// Of the whole segment.
  int chunks;
};

/// Where the results of a call go, on their way through the scratch or straight.
template <class Fold, class Out>
struct row_outputs {
  Out out;
  /// Two rows for each tile.
  acc_t<Fold>* partials;
  /// One for each tile.
  entering_chunk* entering;
};

template <class Fold, class Rows, class Offsets, class Begins, class Out>
struct row_segments_job {
  static constexpr bool are_adjacent = std::is_same_v<Begins, at_their_offsets>;
  /// Only segments that overlap can make tiles grow beyond what the plan expects.
  static constexpr int max_tile_log2 = are_adjacent ? quick_items_log2 : 30;

  Fold fold;
  Rows rows;
  segment_tiles<Offsets> tiles;
  Begins begins;
  row_outputs<Fold, Out> outputs;
  row_strips strips;
};

/// What a tile has of one segment.
struct tile_part {
  static constexpr int whole = -1;
  static constexpr int nothing = -2;
  static constexpr int bad = -3;

  std::int64_t first = 0;
  int count = 0;
  /// Which chunk it is, or one of the three above.
  int chunk = nothing;
};

/// If the segment `enters`, it starts before the tile, and whoever `notes` that leaves the tile's `entering_chunk`.
template <class Job>
__device__ tile_part part_of(const Job& job, const segment_span& span, std::int64_t segment, int tile, bool enters,
                             bool notes) {
  const std::int64_t begin = job.tiles.offset(segment);
  const std::int64_t end = job.tiles.offset(segment + 1);
  if (begin < span.lowest || begin > end || end > span.highest) return {0, 0, tile_part::bad};
  const std::int64_t chunk =
      enters ? tile - ((begin - span.lowest + (segment << job.tiles.weight_log2)) >> span.tile_log2) : 0;
  if (enters && chunk <= 0) return {0, 0, tile_part::bad};
  const std::int64_t chunks = ceil_shift(end - begin, span.tile_log2);
  if (enters && notes)
    job.outputs.entering[tile] = {segment, chunk < chunks ? static_cast<int>(chunk) : 0, static_cast<int>(chunks)};
  if (enters && chunk >= chunks) return {};

  const std::int64_t skipped = chunk << span.tile_log2;
  tile_part part{begin + skipped, at_most(end - begin - skipped, 1 << span.tile_log2),
                 chunks > 1 ? static_cast<int>(chunk) : tile_part::whole};
  if constexpr (!Job::are_adjacent) {
    // A segment with bad bounds has no rows, and its begin may be anything.
    part.first = part.count > 0 ? offset_at<side::in_kernel>(job.begins, segment) + skipped : 0;
  }
  return part;
}

/// Reduces the parts of 32 segments from `first_segment`, of which each lane has one. Those that are `nothing` come
/// first or last. As many as have a team for each batch share a round.
template <class Reducer>
__device__ void reduce_parts(const Reducer& reduce, const tile_part& part, std::int64_t first_segment, int tile,
                             int tile_log2) {
  const int teams = reduce.teams();
  const int batches = (part.count + Reducer::batch - 1) >> log2_of<Reducer::batch>;
  const int needed = part.chunk == tile_part::nothing ? 0 : smaller(larger(batches, 1), teams);
  const int before = sum_of_lanes_below(needed);
  const unsigned present = __ballot_sync(gpu::all_lanes, needed > 0);
  const int end = gpu::warp_size - __clz(static_cast<int>(present));
  WARPFOLD_UNROLL_BY(1)
  for (int next = present == 0 ? 0 : lowest_bit(present); next < end;) {
    // A bit for each team with which a part starts. Spare teams get ranks beyond the last part's end.
    unsigned starts = 1;
    if (teams > 1) {
      const int start = before - gpu::shuffle(gpu::all_lanes, before, next);
      const bool fits = gpu::lane() >= next && needed > 0 && start + needed <= teams;
      starts = reduce_to_all<gpu::warp_size>(make_fold<side::in_kernel, unsigned>(bit_or{}), fits ? 1U << start : 0,
                                             gpu::all_lanes);
    }
    const unsigned so_far = starts << (gpu::warp_size - 1 - reduce.team());
    const int lane = next + __popc(so_far) - 1;
    next += __popc(starts);

    const tile_part mine = gpu::shuffle(gpu::all_lanes, part, lane);
    const bool is_partial = mine.chunk >= 0;
    reduce_stretches(reduce, {mine.first, mine.count, __clz(static_cast<int>(so_far)),
                              std::int64_t{larger(mine.chunk, 0)} << tile_log2,
                              is_partial ? 2 * std::int64_t{tile} - mine.chunk : first_segment + lane, is_partial});
  }
}

template <class Shape>
WARPFOLD_HOST_DEVICE constexpr int resident_row_blocks() {
  return gpu::resident_blocks(Shape::threads, Shape::warps * gpu::warp_size / Shape::threads);
}

/// Which of a launch's jobs a warp has, and which strip. Neighbouring warps share their rows.
struct warp_job {
  std::int64_t job;
  std::int64_t strip;

  __device__ warp_job(const row_strips& strips, int threads) {
    const unsigned warp = blockIdx.x * (threads / gpu::warp_size) + gpu::uniform_warp_rank();
    job = warp / static_cast<unsigned>(strips.count);
    strip = warp % static_cast<unsigned>(strips.count);
  }
};

template <class Fold, class Acc = acc_t<Fold>>
using joining_shape = row_shape<joining_fold<Fold>, strided_rows<const Acc*>, feature_layout::interleaved>;

inline namespace WARPFOLD_ABI {

template <class Shape, class Job>
__global__ void __launch_bounds__(Shape::threads, resident_row_blocks<Shape>())
    reduce_row_tiles(const __grid_constant__ Job job) {
  gpu::await_earlier_kernels();
  const warp_job mine(job.strips, Shape::threads);
  const segment_span& span = *job.tiles.span;
  if (mine.job >= span.tiles) return;
  if constexpr (!Job::are_adjacent) {
    require(span.tile_log2 <= Job::max_tile_log2, "warpfold: these segments cover too many rows for one call");
  }
  const int tile = static_cast<int>(mine.job);
  const std::int64_t first = job.tiles.first_segment[tile];
  const std::int64_t end = job.tiles.first_segment[tile + 1];
  if (end < first || end - first > pow2(span.tile_log2)) return job.tiles.fail();

  const strip_reducer<Shape, Job::max_tile_log2, decltype(job.fold), decltype(job.rows), decltype(job.outputs.out)>
      reduce{job.fold,
             job.rows,
             job.outputs.out,
             {job.outputs.partials, job.strips.width, 1},
             job.tiles.faults,
             {job.strips, mine.strip},
             job.strips.team_log2};
  // The segment before the first may have a chunk in this tile too.
  WARPFOLD_UNROLL_BY(1)
  for (std::int64_t from = first - 1; from < end; from += gpu::warp_size) {
    const std::int64_t segment = from + gpu::lane();
    tile_part part;
    if (segment >= 0 && segment < end) part = part_of(job, span, segment, tile, segment < first, mine.strip == 0);
    if (__any_sync(gpu::all_lanes, part.chunk == tile_part::bad) != 0) return job.tiles.fail();
    reduce_parts(reduce, part, from, tile, span.tile_log2);
  }
  if (reduce.is_bad) job.tiles.faults.report(fault::bad_gather);
}

/// One level of joins. Of each segment's partials, every `2^spacing_log2`th is still alive. They are joined in families
/// of `2^row_join_log2`, into the first of each, or into the results if there is one family.
///
/// The chunks between a family's first two partials lie in adjacent tiles, of which exactly one has a number that the
/// spacing divides. So only those tiles are looked at. Each of `jobs` has up to 32 of them, and does their joins.
template <class Fold, class Out>
__global__ void __launch_bounds__(joining_shape<Fold>::threads, resident_row_blocks<joining_shape<Fold>>())
    join_row_chunks(const __grid_constant__ joining_fold<Fold> fold,
                    const __grid_constant__ row_outputs<Fold, Out> outputs, row_strips strips, const segment_span* span,
                    int spacing_log2, int jobs, const __grid_constant__ fault_sink faults) {
  constexpr int family = 1 << gpu::tuning::row_join_log2;
  gpu::await_earlier_kernels();
  const warp_job mine(strips, joining_shape<Fold>::threads);
  // After bad offsets, partials may be missing.
  if (span->failed != 0) return;
  // Tiles with work often come in crowds, so a warp's tiles lie far apart.
  const std::int64_t tile = (mine.job + std::int64_t{gpu::lane()} * jobs) << spacing_log2;
  entering_chunk entering{};
  if (mine.job < jobs && tile > 0 && tile < span->tiles) entering = outputs.entering[tile];
  const int partial = (entering.chunk - 1) >> spacing_log2;
  const int later = entering.chunk > 0 ? (entering.chunks - 1) >> spacing_log2 : 0;
  const bool joins = entering.chunk > 0 && partial % family == 0 && partial < later;

  WARPFOLD_UNROLL_BY(1)
  for (unsigned left = __ballot_sync(gpu::all_lanes, joins); left != 0; left &= left - 1) {
    const auto its = [&](auto value) { return gpu::shuffle(gpu::all_lanes, value, lowest_bit(left)); };
    const std::int64_t first_row =
        its(2 * (tile - entering.chunk) + (joins ? std::int64_t{partial} << spacing_log2 : 0));
    const bool is_partial = its(later) >= family;
    using rows_type = strided_rows<const acc_t<Fold>*>;
    const rows_type rows{outputs.partials + first_row * strips.width, strips.width << spacing_log2, 1};
    const strip_reducer<joining_shape<Fold>, gpu::tuning::row_join_log2, joining_fold<Fold>, rows_type, Out> reduce{
        fold, rows, outputs.out, {outputs.partials, strips.width, 1}, faults, {strips, mine.strip}, strips.team_log2};
    reduce_stretches(reduce, {0, smaller(its(later - partial) + 1, family), reduce.team(), 0,
                              is_partial ? first_row : its(entering.segment), is_partial});
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
