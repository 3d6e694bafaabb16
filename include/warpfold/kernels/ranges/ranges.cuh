// A list of ranges, each reduced as a whole input is. The list travels in the kernel's parameters, so that it needs no
// copy of its own, and a graph keeps it.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/ranges.hpp>
#include <warpfold/kernels/whole/chunk.cuh>

namespace warpfold::detail {

/// The chunks of up to `Capacity` ranges, numbered in order. Each range has at least one.
template <int Capacity>
struct range_chunks {
  int ranges = 0;
  /// Range `r` has the chunks from `first[r]` to below `first[r + 1]`.
  int first[Capacity + 1] = {};

  [[nodiscard]] __device__ int count_of(int range) const { return first[range + 1] - first[range]; }

  [[nodiscard]] __device__ int range_of(int chunk) const {
    int low = 0;
    WARPFOLD_UNROLL_BY(1)
    for (int high = ranges; high - low > 1;) {
      const int middle = (low + high) / 2;
      (first[middle] <= chunk ? low : high) = middle;
    }
    return low;
  }
};

/// The ranges of one launch.
template <class Items>
struct range_list {
  static constexpr int capacity = gpu::tuning::listed_ranges(sizeof(Items) + sizeof(std::int64_t) + sizeof(int));

  range_chunks<capacity> chunks;
  cell<Items> items[capacity];
  std::int64_t lengths[capacity] = {};
};

inline namespace WARPFOLD_ABI {

/// A block for each chunk. It stores the result of a range that has no other, and else `partials[its number]`.
template <class Fold, class Items, class Out>
__global__ void __launch_bounds__(max_stretch_threads<Fold, Items>(), chunk_blocks<Fold, Items>)
    reduce_listed_chunks(Fold fold, int chunk_log2, acc_t<Fold>* partials, Out out, range_list<Items> list) {
  const int range = list.chunks.range_of(static_cast<int>(blockIdx.x));
  const int first = list.chunks.first[range];
  const Items items = list.items[range].value;
  const std::int64_t n = list.lengths[range];
  const chunk_meeting<acc_t<Fold>> meeting{list.chunks.count_of(range) > 1 ? partials + first : nullptr, nullptr};
  gpu::await_earlier_kernels();
  if constexpr (Fold::has_identity) {
    if (n == 0) {
      if (threadIdx.x == 0) store<side::in_kernel>(out, range, empty_result(fold));
      return;
    }
  }
  cell<acc_t<Fold>> acc;
  const bool has_all = reduce_chunk<false>(fold, items, n, 0, chunk_log2, blockIdx.x - first, meeting, acc);
  if (has_all && threadIdx.x == 0) store<side::in_kernel>(out, range, result_from(fold, acc.value));
}

/// A block for each range joins its partials, if it has any. `Joining` is the `joining_fold`.
template <class Joining, int Capacity, class Out>
__global__ void __launch_bounds__(max_stretch_threads<Joining, const acc_t<Joining>*>())
    join_listed_chunks(Joining fold, const acc_t<Joining>* partials, Out out, range_chunks<Capacity> chunks) {
  const auto range = static_cast<int>(blockIdx.x);
  const int first = chunks.first[range];
  const int count = chunks.count_of(range);
  gpu::await_earlier_kernels();
  if (count == 1) return;
  cell<acc_t<Joining>> acc;
  reduce_chunk<false>(fold, partials + first, count, 0, ceil_log2(count), 0, {nullptr, nullptr}, acc);
  if (threadIdx.x == 0) store<side::in_kernel>(out, range, result_from(fold, acc.value));
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
