// The kernels around the sort: one writes its input, and one finds each bin's offset in its output.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/indices.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>

namespace warpfold::detail {

inline constexpr std::int64_t sorting_tile = gpu::tuning::sorting_threads * gpu::tuning::sorting_items_a_thread;

template <class Key, class Value>
struct sort_arrays {
  Key* keys;
  Value* values;
};

/// The keys by which items are sorted into bins. The items of no bin get the key `bins`, and so come last.
template <class Indices>
struct bin_keys {
  Indices indices;
  std::int64_t bins;
  fault_sink faults;

  __device__ value_t<Indices> load(std::int64_t i) const { return read<side::in_kernel>(indices, i); }
  __device__ std::uint32_t key_of(const value_t<Indices>& index) const {
    const std::int64_t bin = bin_of(index, bins, faults);
    return static_cast<std::uint32_t>(bin != no_bin ? bin : (may_be_null<value_t<Indices>> ? bins : 0));
  }
  __device__ bool is_skipped(std::uint32_t key) const { return may_be_null<value_t<Indices>> && key == bins; }
};

/// `n` keys, sorted by the bits of `mask`. Indices that went to the sort unchecked may be above `bins`.
struct sorted_bins {
  const std::uint32_t* keys;
  std::int64_t n;
  std::uint32_t mask;
  std::uint32_t bins;
  /// The least key that is a fault.
  std::uint32_t first_bad;
  fault_sink faults;

  __device__ std::uint32_t bin_of_key(std::uint32_t key) const { return smaller(key & mask, bins); }
  /// The end counts as one more item, in the bin after the last.
  __device__ std::uint32_t bin_at(std::int64_t i) const { return i < n ? bin_of_key(keys[i]) : bins; }

  __device__ std::int64_t first_item_from(std::uint32_t bin) const {
    std::int64_t below = -1;
    std::int64_t above = n;
    while (above - below > 1) {
      const std::int64_t middle = (below + above) / 2;
      (bin_at(middle) < bin ? below : above) = middle;
    }
    return above;
  }
};

/// Writes the offsets of the bins that start at the `N` items from `first`, but not those of empty spans.
template <int N>
__device__ void write_offsets_at_items(const sorted_bins& sorted, std::int64_t first, std::int64_t* offsets) {
  constexpr unsigned span = gpu::tuning::gap_span;
  if (first > sorted.n) return;
  const int count = at_most(sorted.n - first, N);
  gpu::pack<const std::uint32_t*, N> keys;
  count == N ? keys.template load<true>(sorted.keys, first) : keys.load_some(sorted.keys, first, low_bits(count));
  std::uint32_t next = first == 0 ? 0 : sorted.bin_at(first - 1) + 1;
  std::uint32_t greatest = 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) {
    greatest = larger(greatest, keys[i]);
    const std::uint32_t bin = i < count ? sorted.bin_of_key(keys[i]) : sorted.bins;
    WARPFOLD_UNROLL_BY(1)
    for (; next <= bin; ++next) {
      if (next % span == 0) next = bin / span * span;
      offsets[next] = first + i;
    }
  }
  if (count > 0 && greatest >= sorted.first_bad) sorted.faults.report(fault::bad_index);
}

/// Each lane looks for items in one span of bins. The warp writes the offsets of the spans that have none.
__device__ inline void write_offsets_of_empty_spans(const sorted_bins& sorted, std::int64_t my_span,
                                                    std::int64_t* offsets) {
  constexpr int span = gpu::tuning::gap_span;
  const std::int64_t first_bin = my_span * span;
  const bool exists = first_bin + span <= sorted.bins;
  const std::int64_t offset = exists ? sorted.first_item_from(static_cast<std::uint32_t>(first_bin)) : 0;
  const bool is_empty = exists && sorted.bin_at(offset) >= first_bin + span;
  for (unsigned empty = __ballot_sync(gpu::all_lanes, is_empty); empty != 0; empty &= empty - 1) {
    const int owner = lowest_bit(empty);
    const std::int64_t theirs = gpu::shuffle(gpu::all_lanes, offset, owner);
    if (gpu::lane() < span) offsets[first_bin + std::int64_t{owner - gpu::lane()} * span + gpu::lane()] = theirs;
  }
}

inline namespace WARPFOLD_ABI {

/// `Keys` is like `bin_keys`. An array that is null is not written.
template <class Keys, class Items, class Key, class Value>
__global__ void __launch_bounds__(gpu::tuning::sorting_threads)
    write_sort_input(Keys keys, Items items, std::int64_t n, sort_arrays<Key, Value> to) {
  constexpr int count = gpu::tuning::sorting_items_a_thread;
  gpu::await_earlier_kernels();
  const auto position = [](int k) {
    return blockIdx.x * sorting_tile + k * gpu::tuning::sorting_threads + threadIdx.x;
  };
  cell<decltype(keys.load(0))> loaded[count];
  Key key[count];
  Value value[count] = {};
  WARPFOLD_UNROLL
  for (int k = 0; k < count; ++k) {
    if (position(k) < n) loaded[k] = keys.load(position(k));
  }
  WARPFOLD_UNROLL
  for (int k = 0; k < count; ++k) {
    if (position(k) >= n) break;
    key[k] = keys.key_of(loaded[k].value);
    if (to.values != nullptr && !keys.is_skipped(key[k])) {
      value[k] = from_bytes<Value>(read<side::in_kernel>(items, position(k)));
    }
  }
  WARPFOLD_UNROLL
  for (int k = 0; k < count; ++k) {
    if (position(k) >= n) break;
    if (to.keys != nullptr) to.keys[position(k)] = key[k];
    if (to.values != nullptr) to.values[position(k)] = value[k];
  }
}

/// Writes `bins + 1` offsets. The first `span_blocks` take the empty spans, and the others a tile of items each.
template <class Abi>
__global__ void __launch_bounds__(gpu::tuning::sorting_threads)
    find_bin_offsets(sorted_bins sorted, std::int64_t span_blocks, std::int64_t* offsets) {
  constexpr int threads = gpu::tuning::sorting_threads;
  constexpr int count = gpu::tuning::sorting_items_a_thread;
  gpu::await_earlier_kernels();
  if (blockIdx.x < span_blocks) {
    write_offsets_of_empty_spans(sorted, std::int64_t{blockIdx.x} * threads + threadIdx.x, offsets);
  } else {
    write_offsets_at_items<count>(sorted, ((blockIdx.x - span_blocks) * threads + threadIdx.x) * count, offsets);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
