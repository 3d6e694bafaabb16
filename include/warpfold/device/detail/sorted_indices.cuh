// Turns indices into segments: the items, or their positions, in the stable order of their bins, and each bin's offset.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/stable_sort.cuh>
#include <warpfold/kernels/unsorted/sorting.cuh>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {

/// Bin `k` has `items[offsets[k]]` up to `items[offsets[k + 1]]`. The items of null indices follow the last bin, and
/// were not read. After a fault the offsets are still valid ones, and the items real.
template <class Item>
struct binned_items {
  iterator_range<const Item*> items;
  iterator_range<const std::int64_t*> offsets;
};

inline namespace WARPFOLD_ABI {

/// Sorts `Items` by their indices.
template <class Indices, class Items>
class index_sort {
  using index = value_t<Indices>;

 public:
  /// Adds what it needs to `layout`.
  index_sort(const iterator_range<Indices>& indices, std::int64_t bins, runtime::scratch_layout& layout)
      : indices_(indices),
        bins_(checked_bin_count(bins)),
        sort_(indices.length, ceil_log2(keys()), key_array(indices.first), layout) {}

  /// Returns the sorted indices, which may not have been checked, and the sorted items.
  std::pair<sorted_bins, const value_t<Items>*> enqueue(const Items& items, const fault_sink& faults,
                                                        const runtime::scratch_view& scratch,
                                                        cudaStream_t stream) const {
    const auto sorted = sort_.enqueue(bin_keys<Indices>{indices_.first, bins_, faults}, items, scratch, stream);
    return {{sorted.keys, indices_.length, low_bits(sort_.bits()), bins_, keys(), faults}, sorted.values};
  }

 private:
  /// An array of 32-bit indices is sorted as it is.
  static const std::uint32_t* key_array([[maybe_unused]] const Indices& indices) {
    if constexpr (std::is_pointer_v<Indices> && std::is_integral_v<index> && sizeof(index) == 4) {
      return reinterpret_cast<const std::uint32_t*>(indices);
    } else {
      return nullptr;
    }
  }

  /// How many different keys there may be.
  [[nodiscard]] std::uint32_t keys() const { return bins_ + (may_be_null<index> ? 1 : 0); }

  iterator_range<Indices> indices_;
  std::uint32_t bins_;
  stable_sort<std::uint32_t, Items> sort_;
};

/// The same, and then checks the indices and finds the offsets.
template <class Indices, class Items = counting<std::int64_t>>
class sorted_indices {
 public:
  /// Adds what it needs to `layout`.
  sorted_indices(const iterator_range<Indices>& indices, std::int64_t bins, runtime::scratch_layout& layout)
      : sort_(indices, bins, layout), offsets_(layout.add<std::int64_t>(bins + 1)) {}

  binned_items<value_t<Items>> enqueue(const Items& items, const fault_sink& faults,
                                       const runtime::scratch_view& scratch, cudaStream_t stream) const {
    constexpr int threads = gpu::tuning::sorting_threads;
    const auto [keys, sorted_items] = sort_.enqueue(items, faults, scratch, stream);
    const std::int64_t span_blocks = ceil_div<std::int64_t>(keys.bins / gpu::tuning::gap_span, threads);
    runtime::launch(find_bin_offsets<this_abi>, {span_blocks + keys.n / sorting_tile + 1, threads}, stream, keys,
                    span_blocks, scratch[offsets_]);
    return {{sorted_items, keys.n}, {scratch[offsets_], std::int64_t{keys.bins} + 1}};
  }

 private:
  index_sort<Indices, Items> sort_;
  runtime::scratch_array<std::int64_t> offsets_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
