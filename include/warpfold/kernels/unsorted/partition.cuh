// Moves each item, with its bin, to the stretch of its bucket: the bins that share their high bits. The order within a
// bucket is left to chance, which makes this cheaper than a pass of a stable sort.
//
// A block ranks a tile's items by atomics in shared memory, reserves room in each bucket, and puts the tile in order in
// shared memory, so that it can write whole pieces. With too many buckets those would be short. Then a first launch
// makes coarse buckets, and a second divides each of them.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/whole_store.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/binned_pack.cuh>
#include <warpfold/kernels/unsorted/block_sums.cuh>
#include <warpfold/kernels/unsorted/gate.cuh>

namespace warpfold::detail {

/// A position in the items, in the type that atomics take.
using cursor = unsigned long long;

/// Counts bins from `first`. Those before it wrap around, and so are out of range.
struct bin_after {
  unsigned first;

  __host__ __device__ unsigned operator()(unsigned bin) const { return bin - first; }
};

/// Items in scratch, and the bin of each. `Items` is a pointer, or `unread_items`.
template <class Items>
struct moved_items {
  using input_type = binned_input<const unsigned*, bin_after, Items>;

  unsigned* bins;
  Items items;

  /// Those of the `count` bins from `first`. So a load may start before their stretch, at an aligned address.
  __device__ input_type of_bins(unsigned first, unsigned count) const { return {bins, {first}, items, count}; }
};

template <class Items>
struct partition_shape {
  static constexpr std::size_t item_bytes = 4 + (std::is_pointer_v<Items> ? sizeof(value_t<Items>) : 0);
  static constexpr int threads = gpu::tuning::partition_threads;
  static constexpr int thread_items = gpu::tuning::partition_items(item_bytes);
  static constexpr int pack_items = smaller(thread_items, gpu::tuning::partition_pack_items);
  static constexpr int tile = threads * thread_items;
  static constexpr std::size_t shared_bytes = tile * item_bytes;
};

template <class Items>
struct partition_target {
  moved_items<Items> to;
  /// A bucket has `2^bucket_log2` bins.
  int bucket_log2;
  /// Where each bucket's next items go.
  cursor* cursors;
};

/// Moves the `length` items from `begin`, whose bins count from `first_bin`, and lie in no more buckets than there are
/// threads. All threads call.
template <class Input, class Items>
__device__ void partition_tile(const Input& input, std::int64_t begin, int length, unsigned first_bin,
                               const partition_target<Items>& target) {
  using shape = partition_shape<Items>;
  using item = value_t<Items>;
  constexpr int size = shape::pack_items;
  constexpr int rows = shape::thread_items / size;
  __shared__ unsigned in_tile[shape::threads];
  __shared__ cursor shifts[shape::threads];
  auto* const staged_bins = reinterpret_cast<unsigned*>(gpu::dynamic_shared());
  auto* const staged_items = reinterpret_cast<item*>(staged_bins + shape::tile);

  in_tile[threadIdx.x] = 0;
  binned_pack<Input, size> packs[rows];
  const bool is_aligned = packs[0].is_aligned(input);
  WARPFOLD_UNROLL
  for (int row = 0; row < rows; ++row) {
    const int offset = (row * shape::threads + static_cast<int>(threadIdx.x)) * size;
    packs[row].load(input, begin + offset, length - offset, is_aligned);
  }
  // Calls `visit(item's number, its bin, its bucket)`.
  const auto for_each_item = [&](const auto& visit) {
    WARPFOLD_UNROLL
    for (int i = 0; i < shape::thread_items; ++i) {
      const unsigned bin = packs[i / size].bins[i % size];
      if (bin < input.bins) visit(i, bin, bin >> target.bucket_log2);
    }
  };
  __syncthreads();  // The counts are zero.

  // These atomics, and those on the cursors, only hand out places.
  for_each_item([&](int /*i*/, unsigned /*bin*/, unsigned bucket) { atomicAdd(in_tile + bucket, 1); });
  __syncthreads();  // The counts are complete.
  const unsigned count = in_tile[threadIdx.x];
  const cursor reserved =
      count > 0 ? atomicAdd(target.cursors + (first_bin >> target.bucket_log2) + threadIdx.x, cursor{count}) : 0;
  const auto sums = sums_in_block(count);
  in_tile[threadIdx.x] = sums.below;
  __syncthreads();  // Each bucket has its place in the tile.

  for_each_item([&](int i, unsigned bin, unsigned bucket) {
    const unsigned place = atomicAdd(in_tile + bucket, 1);
    staged_bins[place] = bin;
    if constexpr (std::is_pointer_v<Items>) store_whole(staged_items[place], packs[i / size].values[i % size]);
  });
  shifts[threadIdx.x] = reserved - sums.below;
  __syncthreads();  // The tile is in order.

  WARPFOLD_UNROLL_BY(4)
  for (unsigned place = threadIdx.x; place < sums.total; place += shape::threads) {
    const unsigned bin = staged_bins[place];
    const cursor to = shifts[bin >> target.bucket_log2] + place;
    target.to.bins[to] = first_bin + bin;
    if constexpr (std::is_pointer_v<Items>) store_whole(target.to.items[to], staged_items[place]);
  }
}

inline namespace WARPFOLD_ABI {

/// A block for each tile. The indices have been checked.
template <class Input, class Items>
__global__ void __launch_bounds__(gpu::tuning::partition_threads, gpu::tuning::partition_blocks)
    partition_input(const __grid_constant__ Input input, std::int64_t n, partition_target<Items> target, gate entry) {
  constexpr int tile = partition_shape<Items>::tile;
  gpu::await_earlier_kernels();
  if (entry.is_closed()) return;
  const std::int64_t begin = std::int64_t{blockIdx.x} * tile;
  partition_tile(input, begin, at_most(n - begin, tile), 0, target);
}

/// Divides `count` coarse buckets of `2^coarse_log2` bins, which lie between the `starts`. Each is cut into tiles from
/// its own start, so there is a block for each tile of the whole, and two spare ones for each bucket.
template <class Items>
__global__ void __launch_bounds__(gpu::tuning::partition_threads, gpu::tuning::partition_blocks)
    partition_buckets(moved_items<Items> from, const cursor* starts, unsigned count, int coarse_log2,
                      partition_target<Items> target) {
  using shape = partition_shape<Items>;
  gpu::await_earlier_kernels();
  const auto origin = [&](unsigned bucket) { return starts[bucket] / shape::pack_items * shape::pack_items; };
  const auto first_block = [&](unsigned bucket) { return origin(bucket) / shape::tile + 2 * bucket; };
  const unsigned bucket = __syncthreads_count(threadIdx.x < count && first_block(threadIdx.x) <= blockIdx.x) - 1;
  const cursor begin = origin(bucket) + (blockIdx.x - first_block(bucket)) * shape::tile;
  if (begin >= starts[bucket + 1]) return;
  partition_tile(from.of_bins(bucket << coarse_log2, 1U << coarse_log2), static_cast<std::int64_t>(begin),
                 at_most(static_cast<std::int64_t>(starts[bucket + 1] - begin), shape::tile), bucket << coarse_log2,
                 target);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
