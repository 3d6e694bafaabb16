// The stable sort behind `group_by`, and behind `reduce_by_index` where the order of items matters. It is CUB's, whose
// header takes seconds to compile, so `warpfold.cuh` leaves it out: a file whose calls sort includes this one too.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/detail/stable_sort.cuh>
#include <warpfold/runtime/error.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Key, class Value>
struct pair_sort<Key, Value, void> {
  static void keeping_input(void* scratch, std::size_t& bytes, sort_arrays<const Key, const Value> from,
                            sort_arrays<Key, Value> to, std::int64_t n, int bits, cudaStream_t stream) {
    runtime::check(
        cub::DeviceRadixSort::SortPairs(scratch, bytes, from.keys, to.keys, from.values, to.values, n, 0, bits, stream),
        "sorting");
  }

  static sort_arrays<Key, Value> in_place(void* scratch, std::size_t& bytes, sort_arrays<Key, Value> from,
                                          sort_arrays<Key, Value> spare, std::int64_t n, int bits,
                                          cudaStream_t stream) {
    cub::DoubleBuffer<Key> keys(from.keys, spare.keys);
    cub::DoubleBuffer<Value> values(from.values, spare.values);
    runtime::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, n, 0, bits, stream), "sorting");
    return {keys.Current(), values.Current()};
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
