// Turns the bins that have items into groups: a key and a result for each, side by side.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/block_sums.cuh>
#include <warpfold/kernels/unsorted/slots.cuh>
#include <warpfold/reducers/fuse.hpp>
#include <warpfold/reducers/logic.hpp>

namespace warpfold::detail {

/// Marks a bin that has an item. The bin of another fold may stay blank, as that of a sum does if the items cancel.
template <class Item>
struct marker_fold : bitwise_fold<side::gpu, integer_join::bit_or, Item, bool> {
  __host__ __device__ bool lift(const Item& /*item*/, std::int64_t /*index*/) const { return true; }
};

template <class Fold>
using marked_fold =
    fused_fold<typename Fold::item_type, std::index_sequence<0, 1>, marker_fold<typename Fold::item_type>, Fold>;

/// The number of groups when a key was outside the bounds that were guessed.
inline constexpr std::int64_t wrong_guess = -1;

/// The bins of a `marked_fold`. One more follows them, for the keys that have none.
struct marked_bins {
  global_bins bins;
  unsigned count;
  /// The bins of each block, a multiple of its threads.
  unsigned share;

  __device__ bool is_marked(unsigned bin) const { return !word_bin<integer_join::bit_or, bool>::is_blank(bins[bin]); }
  __device__ bool is_group(unsigned bin) const { return bin < count && is_marked(bin); }
};

inline namespace WARPFOLD_ABI {

template <class Abi>
__global__ void __launch_bounds__(gpu::tuning::grouping_threads) count_groups(marked_bins marked, unsigned* counts) {
  gpu::await_earlier_kernels();
  unsigned mine = 0;
  for (unsigned i = threadIdx.x; i < marked.share; i += blockDim.x) {
    mine += marked.is_group(blockIdx.x * marked.share + i) ? 1 : 0;
  }
  const unsigned total = sums_in_block(mine).total;
  if (threadIdx.x == 0) counts[blockIdx.x] = total;
}

/// `counts` has the groups of each block but the last. There are no more blocks than threads. After a wrong guess, only
/// that is stored.
template <class Fold, class OutKeys, class OutValues, class OutCount>
__global__ void __launch_bounds__(gpu::tuning::grouping_threads)
    store_groups(Fold fold, marked_bins marked, const unsigned* counts, iterator_range<OutKeys> out_keys,
                 iterator_range<OutValues> out_values, OutCount out_count) {
  gpu::await_earlier_kernels();
  const bool is_wrong = marked.is_marked(marked.count);
  unsigned before = sums_in_block(threadIdx.x < blockIdx.x ? counts[threadIdx.x] : 0U).total;
  for (unsigned i = threadIdx.x; i < marked.share && !is_wrong; i += blockDim.x) {
    const unsigned bin = blockIdx.x * marked.share + i;
    const bool is_group = marked.is_group(bin);
    __syncthreads();  // The last sums have been read.
    const auto sums = sums_in_block(is_group ? 1U : 0U);
    const unsigned group = before + sums.below;
    before += sums.total;
    if (is_group && group < out_keys.length) store<side::in_kernel>(out_keys.first, group, bin);
    if (is_group && group < out_values.length) {
      const auto at = marked_fold<Fold>::bin_type::template part<1>(marked.bins[bin]);
      store<side::in_kernel>(out_values.first, group, result_of_bin(fold, at));
    }
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    store<side::in_kernel>(out_count, 0, is_wrong ? wrong_guess : std::int64_t{before});
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
