// Reduces segments, a warp for each tile.
//
// Segments with their own begins and ends get offsets too, by `segment_lengths.cuh`: those that they would have if they
// lay side by side. Only the positions of their items differ.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/late_faults.cuh>
#include <warpfold/gpu/prefetch.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/kernels/groups/engine.cuh>
#include <warpfold/kernels/groups/long_groups.cuh>
#include <warpfold/kernels/groups/segment_tiles.cuh>

namespace warpfold::detail {

/// Stands for the begins of segments that lie side by side.
struct at_their_offsets {};

template <class Fold, class Values, class Offsets, class Begins, class Out>
struct segments_job {
  using shape = group_shape<Fold, Values>;
  static constexpr bool are_adjacent = std::is_same_v<Begins, at_their_offsets>;
  static constexpr int threads = gpu::tuning::segment_threads(shape::is_wide);

  Fold fold;
  Values values;
  segment_tiles<Offsets> tiles;
  Begins begins;
  Out out;
  window_scratch<acc_t<Fold>> scratch;
};

/// Some of the segments that start in a tile: as many as a list can hold.
struct segment_slice {
  std::int64_t tile;
  std::int64_t first;
  int count;
};

/// Checks a segment, and reduces its chunk that starts in `tile`, if it has one. Returns whether it is valid. All 32
/// lanes call.
template <class Job>
__device__ bool reduce_long_segment(const Job& job, std::int64_t segment, std::int64_t tile, bool starts_before) {
  const segment_span& span = *job.tiles.span;
  const std::int64_t begin = job.tiles.offset(segment);
  const std::int64_t next = job.tiles.offset(segment + 1);
  if (begin < span.lowest || begin > next || next > span.highest) return false;
  const std::int64_t place = begin - span.lowest + (segment << job.tiles.weight_log2);
  const std::int64_t chunk = tile - (place >> span.tile_log2);
  if (starts_before ? chunk <= 0 : chunk != 0) return false;
  if (chunk << span.tile_log2 >= next - begin) return starts_before;

  long_group group{segment, begin, next - begin, place, 0, span.lowest, span.highest};
  if constexpr (!Job::are_adjacent) group.begin = offset_at<side::in_kernel>(job.begins, segment);
  reduce_chunk_of<Job::are_adjacent>(job.fold, job.values, job.out, group, chunk, span.tile_log2, job.scratch);
  return true;
}

/// What the two kinds of list for `reduce_short_groups` share.
template <class Job>
class segment_list {
 public:
  static constexpr bool has_empty_groups = decltype(Job::fold)::has_identity;

  int start;
  int end;

  __device__ segment_list(const Job& job, const segment_slice& slice)
      : start(slice.count > gpu::tuning::unaligned_segments
                  ? -static_cast<int>(slice.first & (gpu::tuning::aligned_segments - 1))
                  : 0),
        end(slice.count),
        out_(gpu::as_base(job.out + slice.first)) {}

  [[nodiscard]] __device__ bool has(int k) const { return static_cast<unsigned>(k) < static_cast<unsigned>(end); }

  template <class Position>
  static __device__ std::int64_t first_index(Position /*begin*/) {
    return 0;
  }

  template <class Result>
  __device__ void store(int k, const Result& result) const {
    detail::store<side::in_kernel>(out_, k, result);
  }

 private:
  decltype(Job::out) out_;
};

/// Segments that lie side by side. Positions count from just before the tile's items, and fit an `int`.
template <class Job>
class adjacent_segments : public segment_list<Job> {
  using values_type = decltype(Job::values);
  using offsets_type = decltype(Job::tiles.offsets);
  using offset_type = value_t<offsets_type>;
  /// Offsets before the origin wrap around in this.
  using word = std::conditional_t<sizeof(offset_type) <= 4, std::uint32_t, std::uint64_t>;

  struct offset_pair {
    offset_type begin;
    offset_type end;
  };

  /// No valid segment of the slice starts before this.
  static __device__ std::int64_t origin_of(const Job& job, const segment_slice& slice) {
    const segment_span& span = *job.tiles.span;
    const std::int64_t skipped =
        (slice.tile << span.tile_log2) - ((slice.first + slice.count) << job.tiles.weight_log2);
    return smaller(span.lowest + larger<std::int64_t>(skipped, 0), span.highest);
  }

  std::int64_t origin_;

 public:
  using position = int;

  values_type items;

  __device__ adjacent_segments(const Job& job, const segment_slice& slice)
      : segment_list<Job>(job, slice),
        origin_(origin_of(job, slice)),
        items(gpu::as_base(job.values + origin_)),
        offsets_(gpu::as_base(job.tiles.offsets + slice.first)),
        behind_(at_most(origin_ - job.tiles.span->lowest, gpu::loose_margin)),
        limit_(at_most(job.tiles.span->highest - origin_, 1 << 30)),
        tile_end_(smaller(1 << job.tiles.span->tile_log2, limit_)) {
    // Few segments are long ones, whose own loads keep memory busy.
    const int tile_begin = slice.count << job.tiles.weight_log2;
    if (slice.count <= 2 || gpu::lane() != 0) return;
    gpu::prefetch(offsets_, smaller(slice.count, gpu::tuning::near_segments + gpu::warp_size));
    if (!decltype(Job::fold)::reads_items || tile_begin >= tile_end_) return;
    gpu::prefetch(items + tile_begin,
                  gpu::tuning::first_fetch(sizeof(value_t<values_type>), tile_end_ - tile_begin, slice.count));
  }

  __device__ offset_pair load(int k) const {
    if (!this->has(k)) return {};
    const offsets_type mine = offsets_ + k;
    if (k + gpu::tuning::near_segments < this->end) gpu::prefetch_line(mine, gpu::tuning::near_segments);
    return {read<side::in_kernel>(mine, 0), read<side::in_kernel>(mine, 1)};
  }

  __device__ group_bounds<int> locate(int k, const offset_pair& loaded) const {
    const word begin = convert<word>(loaded.begin) - static_cast<word>(origin_);
    const word next = convert<word>(loaded.end) - static_cast<word>(origin_);
    const bool is_plain = begin <= next && next <= static_cast<word>(limit_);
    return {static_cast<int>(begin),
            !this->has(k) ? no_group : (is_plain ? static_cast<int>(next - begin) : left_to_caller)};
  }

  __device__ bool has_margin(int at, int n) const {
    return at + behind_ >= gpu::loose_margin && at + n + gpu::loose_margin <= limit_;
  }
  __device__ bool reaches(int at) const { return at < tile_end_; }

 private:
  offsets_type offsets_;
  /// How many items of the segments lie before position 0, as far as it matters, and from there on.
  int behind_;
  int limit_;
  /// About where the tile's items end.
  int tile_end_;
};

/// Segments that lie anywhere. Their bounds have been checked, and bad ones have no items.
template <class Job>
class scattered_segments : public segment_list<Job> {
 public:
  using position = std::int64_t;

  decltype(Job::values) items;

  __device__ scattered_segments(const Job& job, const segment_slice& slice)
      : segment_list<Job>(job, slice), items(job.values), job_(job), first_(slice.first) {}

  __device__ group_bounds<std::int64_t> load(int k) const {
    if (!this->has(k)) return {0, no_group};
    const std::int64_t segment = first_ + k;
    return {offset_at<side::in_kernel>(job_.begins, segment),
            at_most(job_.tiles.offset(segment + 1) - job_.tiles.offset(segment), left_to_caller)};
  }

  /// Also finds a stretch without gaps that these segments cover, within which loads may be wide.
  __device__ group_bounds<std::int64_t> locate(int /*k*/, const group_bounds<std::int64_t>& group) {
    const std::int64_t group_end = group.length > 0 ? group.begin + group.length : group.begin;
    const bool continues = gpu::shuffle_up(gpu::all_lanes, group_end, 1) == group.begin && group.length >= 0;
    const int last = __ffs(static_cast<int>(~(__ballot_sync(gpu::all_lanes, continues) >> 1))) - 1;
    const std::int64_t begin = gpu::shuffle(gpu::all_lanes, group.begin, 0);
    if (begin != covered_end_) covered_begin_ = begin;
    covered_end_ = gpu::shuffle(gpu::all_lanes, group_end, last);
    return group;
  }

  __device__ bool has_margin(std::int64_t at, int n) const {
    return at - gpu::loose_margin >= covered_begin_ && at + n + gpu::loose_margin <= covered_end_;
  }
  static __device__ bool reaches(std::int64_t /*at*/) { return false; }

 private:
  const Job& job_;
  std::int64_t first_;
  std::int64_t covered_begin_ = 0;
  std::int64_t covered_end_ = 0;
};

inline namespace WARPFOLD_ABI {

template <class Job>
__global__ void __launch_bounds__(Job::threads,
                                  gpu::resident_blocks(Job::threads, Job::shape::warps* gpu::warp_size / Job::threads))
    reduce_segment_tiles(const __grid_constant__ Job given) {
  gpu::late_faults<decltype(Job::values)> faults;
  const Job& job = faults.watch(given);
  using list_type = std::conditional_t<Job::are_adjacent, adjacent_segments<Job>, scattered_segments<Job>>;
  constexpr int warps = Job::threads / gpu::warp_size;
  using queue_type = group_queue<typename list_type::position>;
  __shared__ typename queue_type::storage queues[warps];
  gpu::await_earlier_kernels();
  const int rank = gpu::uniform_warp_rank();

  // One loop over the tiles and their slices, so that little is alive while a long segment needs the registers.
  int tile = static_cast<int>(blockIdx.x) * warps + rank;
  for (int done = 0; tile < job.tiles.span->tiles;) {
    const std::int64_t first = job.tiles.first_segment[tile] + done;
    const std::int64_t rest = job.tiles.first_segment[tile + 1] - first;
    if (rest < 0 || rest > pow2(smaller(job.tiles.span->tile_log2, 30))) return job.tiles.fail();
    const segment_slice slice{tile, first, at_most(rest, max_list_groups)};
    const bool is_entered = done == 0 && first > 0;
    done = rest <= max_list_groups ? 0 : done + max_list_groups;

    queue_type queue(queues[rank]);
    reduce_short_groups<Job::shape::lane_items, Job::shape::pack_items>(job.fold, list_type(job, slice), queue);
    // The segment before the first may have a chunk in this tile too.
    for (int k = is_entered ? -1 : queue.take_left(); k != queue.none; k = queue.take_left()) {
      if (!reduce_long_segment(job, first + k, tile, k < 0)) return job.tiles.fail();
    }
    if (done == 0) tile += static_cast<int>(gridDim.x) * warps;
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
