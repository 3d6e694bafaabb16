// Reduces a few segments in one launch, with no search. Each has a warp or a block of its own, which takes it unless it
// is a giant. The grid starts with some more blocks, the helpers. Each of those looks at the lengths of all segments,
// so they agree on the giants without a word between them, and take their chunks in turn.
#pragma once

#include <warpfold/block/reduce.cuh>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/kernels/whole/chunk.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

/// What a block reduces at a time: a whole segment, or a chunk of a giant.
struct segment_chunk {
  std::int64_t begin;
  /// Of the whole segment. It is negative if the bounds are bad.
  std::int64_t length;
  int segment;
  int chunk;
  /// How many chunks the earlier giants have besides their first. No two giants of several chunks have the same.
  int place;
};

template <class Begins, class Ends>
struct few_segments {
  Begins begins;
  Ends ends;
  int count;
  /// No end may be greater.
  std::int64_t items;
  /// Whether a segment has a warp rather than a block.
  bool by_warps;
  /// A longer segment is a giant.
  std::int64_t longest_own;
  int helpers;
  /// The giants' chunks are as small as this allows, and as their places, which are below `places`.
  int min_chunk_log2;
  int places;
  fault_sink faults;
  fault if_bad;

  /// Unchecked. It is huge if the segment ends before it begins.
  __device__ std::uint64_t span(int segment) const {
    return static_cast<std::uint64_t>(offset_at<side::in_kernel>(ends, segment)) -
           static_cast<std::uint64_t>(offset_at<side::in_kernel>(begins, segment));
  }

  __device__ segment_chunk operator[](int segment) const {
    const std::int64_t begin = offset_at<side::in_kernel>(begins, segment);
    const std::int64_t end = offset_at<side::in_kernel>(ends, segment);
    return {begin, are_valid_bounds(begin, end, items) ? end - begin : -1, segment, 0, 0};
  }
};

/// A helper's way through the giants. It lies in shared memory, which leaves the registers to the chunks.
class giant_walk {
 public:
  /// Marks the giants, and returns whether there are any, and none of them is bad. All threads call.
  template <class Segments>
  __device__ bool survey(const Segments& segments) {
    constexpr int batch = gpu::tuning::surveyed_a_thread;
    const int threads = gpu::block_size();
    for (int i = gpu::thread_rank(); i * gpu::warp_size < segments.count; i += threads) giants_[i] = 0;
    __syncthreads();  // None is marked yet.

    // Overlapping segments can have more items than 64 bits count. A bad one makes this negative.
    float total = 0;
    for (int first = gpu::thread_rank(); first < segments.count; first += batch * threads) {
      std::uint64_t spans[batch];
      WARPFOLD_UNROLL
      for (int i = 0; i < batch; ++i) spans[i] = segments.span(smaller(first + i * threads, segments.count - 1));
      unsigned found = 0;
      WARPFOLD_UNROLL
      for (int i = 0; i < batch; ++i)
        found |= spans[i] > static_cast<std::uint64_t>(segments.longest_own) ? 1U << i : 0;
      for (; found != 0; found &= found - 1) {
        const int segment = first + lowest_bit(found) * threads;
        if (segment >= segments.count) break;
        const std::int64_t length = segments[segment].length;
        total += length < 0 ? -0x1p100F : static_cast<float>(length);
        atomicOr(&giants_[segment / gpu::warp_size], 1U << segment % gpu::warp_size);  // Only keeps the bits apart.
      }
    }
    if (__syncthreads_or(total != 0 ? 1 : 0) == 0) return false;  // All are marked.

    // The margin covers the rounding of the sum.
    const float least_chunk = block::reduce(total, sum{}) * 1.01F / static_cast<float>(segments.places);
    if (least_chunk < 0) return false;
    if (gpu::thread_rank() == 0) {
      chunk_log2_ =
          larger(segments.min_chunk_log2, ceil_log2(static_cast<std::int64_t>(::fminf(least_chunk, 0x1p61F)) + 1));
      at_ = {0, 0, 0, static_cast<int>(blockIdx.x)};
    }
    __syncwarp();  // The first warp may start.
    return true;
  }

  /// The helper's next chunk, or one of no items. The first warp calls, and a barrier must follow.
  template <class Segments>
  __device__ segment_chunk next(const Segments& segments) {
    for (cursor at = at_; at.word * gpu::warp_size < segments.count; ++at.word) {
      const unsigned here = giants_[at.word];
      if (here == 0) continue;
      const bool is_giant = (here >> gpu::lane() & 1) != 0;
      segment_chunk mine = is_giant ? segments[at.word * gpu::warp_size + gpu::lane()] : segment_chunk{};
      const int more = is_giant ? static_cast<int>((mine.length - 1) >> chunk_log2_) : 0;
      mine.place = at.places + sum_of_lanes_below(more);
      mine.chunk = at.wanted - mine.place - at.giants - __popc(here & low_bits(gpu::lane()));
      const unsigned holder = __ballot_sync(gpu::all_lanes, is_giant && mine.chunk >= 0 && mine.chunk <= more);
      if (holder != 0) {
        at.wanted += segments.helpers;
        __syncwarp();  // All lanes have read the cursor.
        if (gpu::lane() == 0) at_ = at;
        return gpu::shuffle(gpu::all_lanes, mine, lowest_bit(holder));
      }
      at.places += sum_of_lanes(more);
      at.giants += __popc(here);
    }
    return {};
  }

  [[nodiscard]] __device__ int chunk_log2() const { return chunk_log2_; }

 private:
  struct cursor {
    /// A word of the bitmap, and what lies before it.
    int word;
    int giants;
    int places;
    /// The number of the next chunk, among those of all giants.
    int wanted;
  };

  unsigned giants_[gpu::tuning::max_few_segments / gpu::warp_size];
  int chunk_log2_;
  cursor at_;
};

/// `segment`, if there is something to reduce for its own warp or block, in which one thread passes `is_first`.
template <class Fold, class Segments, class Out>
__device__ segment_chunk own_segment(const Fold& fold, const Segments& segments, int segment, const Out& out,
                                     bool is_first) {
  const segment_chunk own = segments[segment];
  if (own.length < 0 && is_first) segments.faults.report(segments.if_bad);
  if (own.length == 0 && is_first) store<side::in_kernel>(out, segment, empty_result(fold));
  return own.length > segments.longest_own ? segment_chunk{} : own;
}

inline namespace WARPFOLD_ABI {

/// `meeting` has a ticket and two partials for each place.
template <class Fold, class Values, class Segments, class Out>
__global__ void __launch_bounds__(gpu::tuning::chunk_threads, gpu::tuning::few_segments_blocks(sizeof(acc_t<Fold>)))
    reduce_few_segments(Fold fold, Values values, Segments segments, chunk_meeting<acc_t<Fold>> meeting, Out out) {
  __shared__ giant_walk walk;
  __shared__ segment_chunk current;
  gpu::await_earlier_kernels();
  const int own = static_cast<int>(blockIdx.x) - segments.helpers;
  if (own < 0 && !walk.survey(segments)) return;

  if (own >= 0 && segments.by_warps) {
    const int segment = own * (gpu::block_size() >> log2_of<gpu::warp_size>)+gpu::uniform_warp_rank();
    if (segment >= segments.count) return;
    const segment_chunk work = own_segment(fold, segments, segment, out, gpu::lane() == 0);
    if (work.length <= 0) return;
    const acc_t<Fold> acc = reduce_stretch<tile_size::compact>(fold, values + work.begin, work.length, 0);
    if (gpu::lane() == 0) store<side::in_kernel>(out, segment, result_from(fold, acc));
    return;
  }

  for (;;) {
    segment_chunk work{};
    chunk_meeting<acc_t<Fold>> with{nullptr, nullptr};
    int chunk_log2 = 62;
    if (own >= 0) {
      work = own_segment(fold, segments, own, out, threadIdx.x == 0);
      if (threadIdx.x == 0) current.segment = own;
    } else {
      if (gpu::uniform_warp_rank() == 0) {
        work = walk.next(segments);
        if (gpu::lane() == 0) current = work;
      }
      __syncthreads();  // The chunk is chosen.
      work = current;
      chunk_log2 = walk.chunk_log2();
      if (work.length > pow2(chunk_log2)) with = {meeting.partials + 2 * work.place, meeting.ticket + work.place};
    }
    if (work.length <= 0) return;

    cell<acc_t<Fold>> acc;
    const bool has_all =
        reduce_chunk<true>(fold, values + work.begin, work.length, 0, chunk_log2, work.chunk, with, acc);
    if (has_all && threadIdx.x == 0) {
      store<side::in_kernel>(out, current.segment, result_from(fold, acc.value));
    }
    if (static_cast<int>(blockIdx.x) >= segments.helpers) return;
    __syncthreads();  // The chunk has been read, and the block's buffer is free again.
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
