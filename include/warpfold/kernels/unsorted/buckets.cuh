// Reduces items that `partition.cuh` has moved into buckets, each of whose bins fit shared memory.
//
// A block takes a bucket, and stores its results straight from shared memory. A bucket of more than a share of the
// items is split: it is cut from its own start into shares, and a block joins each to bins in global memory.
//
// Positions are divided into windows of a share's size. In each, at most one split bucket starts, which takes the
// window's global bins, and at most one later share.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/block_sums.cuh>
#include <warpfold/kernels/unsorted/partition.cuh>
#include <warpfold/kernels/unsorted/scatter.cuh>

namespace warpfold::detail {

/// Turns an index into that of its bucket, by which the items are counted. One out of range stays so.
struct bucket_of_index {
  std::int64_t bins;
  int bucket_log2;

  template <class Index>
  __host__ __device__ auto operator()(const Index& index) const {
    const auto bin = nulls<Index>::value(index);
    const unsigned bucket = is_index_below(bin, bins) ? convert<unsigned>(bin) >> bucket_log2 : ~0U;
    if constexpr (may_be_null<Index>) {
      return nullable_item<unsigned>{bucket, nulls<Index>::is_valid(index)};
    } else {
      return bucket;
    }
  }
};

/// The bucket that is split and starts in a window, and the one with a later share there: each plus 1, or 0 for none.
struct bucket_window {
  unsigned starting;
  unsigned continuing;
};

struct bucket_layout {
  unsigned bins;
  unsigned buckets;
  int bucket_log2;
  /// A coarse bucket has `2^fan_log2` buckets.
  int fan_log2;
  /// Where each starts, and the last ends.
  cursor* starts;
  cursor* coarse_starts;

  std::int64_t share;
  unsigned windows;
  bucket_window* in_windows;
  unsigned char* window_bins;
  std::size_t window_bytes;

  /// Where the loads of a bucket start.
  __device__ std::int64_t origin(unsigned bucket) const {
    return static_cast<std::int64_t>(starts[bucket]) & -gpu::tuning::max_binned_pack_items;
  }
  __device__ unsigned bins_in(unsigned bucket) const {
    return smaller(bins - (bucket << bucket_log2), 1U << bucket_log2);
  }
  __device__ global_bins bins_of(std::int64_t window) const {
    return {window_bins + static_cast<std::size_t>(window) * window_bytes, std::size_t{1} << bucket_log2};
  }
};

template <class Fold, class Items, class Out>
struct buckets_job {
  using shape = scatter_shape<Fold, typename moved_items<Items>::input_type>;

  Fold fold;
  moved_items<Items> moved;
  bucket_layout layout;
  Out out;
  /// Behind a closed one nothing is counted, so the other kernels find no work.
  gate entry;
};

inline namespace WARPFOLD_ABI {

/// One block. `cursors` has the buckets' counts, and is left with their starts.
template <class Abi>
__global__ void __launch_bounds__(gpu::tuning::placing_threads)
    place_buckets(bucket_layout layout, cursor* cursors, cursor* coarse_cursors) {
  gpu::await_earlier_kernels();
  for (unsigned window = threadIdx.x; window < layout.windows; window += blockDim.x) layout.in_windows[window] = {};
  const unsigned fan = 1U << layout.fan_log2;
  cursor before = 0;
  for (unsigned first = 0; first < layout.buckets; first += blockDim.x) {
    const unsigned bucket = first + threadIdx.x;
    const cursor count = bucket < layout.buckets ? cursors[bucket] : 0;
    const auto sums = sums_in_block<std::uint64_t>(count);  // Its barrier also follows the clearing of the windows.
    const cursor start = before + sums.below;
    before += sums.total;
    if (bucket < layout.buckets) {
      layout.starts[bucket] = cursors[bucket] = start;
      if (bucket % fan == 0) layout.coarse_starts[bucket / fan] = coarse_cursors[bucket / fan] = start;
      const std::int64_t origin = layout.origin(bucket);
      for (std::int64_t at = origin + layout.share; at < static_cast<std::int64_t>(start + count); at += layout.share) {
        layout.in_windows[origin / layout.share].starting = bucket + 1;
        layout.in_windows[at / layout.share].continuing = bucket + 1;
      }
    }
    __syncthreads();  // The sums have been read.
  }
  if (threadIdx.x == 0) layout.starts[layout.buckets] = layout.coarse_starts[ceil_div(layout.buckets, fan)] = before;
}

/// A block for each window.
template <class Abi>
__global__ void clear_split_buckets(bucket_layout layout) {
  gpu::await_earlier_kernels();
  if (layout.in_windows[blockIdx.x].starting == 0) return;
  auto* const words = reinterpret_cast<uint4*>(layout.bins_of(blockIdx.x).memory);
  for (std::size_t i = threadIdx.x; i < layout.window_bytes / sizeof(uint4); i += blockDim.x) words[i] = {};
}

/// A block for each window's later share, and then one for each bucket.
template <class Job>
__global__ void __launch_bounds__(Job::shape::threads, 1) reduce_buckets(const __grid_constant__ Job job) {
  const bucket_layout& layout = job.layout;
  gpu::await_earlier_kernels();
  const bool is_later = blockIdx.x < layout.windows;
  if (is_later ? layout.in_windows[blockIdx.x].continuing == 0 : job.entry.is_closed()) return;
  const unsigned bucket = is_later ? layout.in_windows[blockIdx.x].continuing - 1 : blockIdx.x - layout.windows;
  const std::int64_t origin = layout.origin(bucket);
  const auto end = static_cast<std::int64_t>(layout.starts[bucket + 1]);
  const bool is_split = end - origin > layout.share;
  const std::int64_t window = is_split ? origin / layout.share : 0;
  const std::int64_t begin = origin + (is_later ? (blockIdx.x - window) * layout.share : 0);
  const band mine{bucket << layout.bucket_log2, layout.bins_in(bucket)};

  const block_slots<typename decltype(job.fold)::bin_type, false> slots(1U << layout.bucket_log2, 1,
                                                                        layout.bins_of(window));
  add_to_slots(job.fold, slots, {0, mine.count}, job.moved.of_bins(mine.first, mine.count), begin,
               static_cast<int>(smaller(end - begin, layout.share)));
  is_split ? slots.flush(0) : slots.finish(job.fold, mine, job.out);
}

/// A block for each window.
template <class Job>
__global__ void __launch_bounds__(Job::shape::threads) finish_split_buckets(const __grid_constant__ Job job) {
  gpu::await_earlier_kernels();
  if (job.layout.in_windows[blockIdx.x].starting == 0) return;
  const unsigned bucket = job.layout.in_windows[blockIdx.x].starting - 1;
  for (unsigned bin = threadIdx.x; bin < job.layout.bins_in(bucket); bin += blockDim.x) {
    store<side::in_kernel>(job.out, (bucket << job.layout.bucket_log2) + bin,
                           result_of_bin(job.fold, job.layout.bins_of(blockIdx.x)[bin]));
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
