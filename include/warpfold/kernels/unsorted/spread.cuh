// Spreads the results of the bins that have items over all bins. The others get the result of no items.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/sorting.cuh>

namespace warpfold::detail {

/// What a reduction by key has left of sorted indices. Unless one is out of range, `bins` ascend and all fit.
template <class Result>
struct bins_with_items {
  const std::uint32_t* bins;
  const Result* results;
  const std::int64_t* count;
  std::int64_t capacity;
};

/// How many of `count` different, ascending `bins`, all below `limit`, are below `bin`. All threads call.
__device__ inline std::int64_t count_bins_below(const std::uint32_t* bins, std::int64_t count, std::int64_t limit,
                                                std::int64_t bin) {
  std::int64_t low = larger<std::int64_t>(count - (limit - bin), 0);
  for (std::int64_t high = smaller(count, bin); low < high;) {
    const std::int64_t step = ceil_div<std::int64_t>(high - low, gpu::tuning::sorting_threads);
    const std::int64_t mine = low + (threadIdx.x + 1) * step - 1;
    low += __syncthreads_count(mine < high && bins[mine] < bin) * step;
    high = smaller(high, low + step - 1);
  }
  return low;
}

inline namespace WARPFOLD_ABI {

/// A block for each tile of the `bins`. It also checks as many of those that have items.
template <class Fold, class Out>
__global__ void __launch_bounds__(gpu::tuning::sorting_threads)
    spread_results(Fold fold, bins_with_items<result_t<Fold>> from, std::uint32_t bins, Out out, fault_sink faults) {
  constexpr int threads = gpu::tuning::sorting_threads;
  __shared__ short sources[sorting_tile];
  gpu::await_earlier_kernels();
  const std::int64_t count = smaller(*from.count, from.capacity);
  const std::int64_t first_bin = blockIdx.x * sorting_tile;
  bool is_bad = *from.count > count;
  WARPFOLD_UNROLL
  for (int i = 0; i < sorting_tile; i += threads) {
    sources[i + threadIdx.x] = -1;
    if (first_bin + i + threadIdx.x < count) is_bad |= from.bins[first_bin + i + threadIdx.x] >= bins;
  }
  if (is_bad) faults.report(fault::bad_index);
  const std::int64_t first = count_bins_below(from.bins, count, bins, first_bin);
  __syncthreads();  // No bin has a source.

  WARPFOLD_UNROLL
  for (int i = 0; i < sorting_tile; i += threads) {
    const int source = i + static_cast<int>(threadIdx.x);
    const std::int64_t bin = first + source < count ? from.bins[first + source] - first_bin : -1;
    if (0 <= bin && bin < sorting_tile) sources[bin] = static_cast<short>(source);
  }
  __syncthreads();  // Each bin with items has its source.

  WARPFOLD_UNROLL_BY(sizeof(result_t<Fold>) <= 16 ? gpu::tuning::sorting_items_a_thread : 1)
  for (int i = 0; i < sorting_tile; i += threads) {
    const std::int64_t bin = first_bin + i + threadIdx.x;
    const int source = sources[i + threadIdx.x];
    if (bin < bins) store<side::in_kernel>(out, bin, source < 0 ? empty_result(fold) : from.results[first + source]);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
