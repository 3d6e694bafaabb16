// The stable sort behind `group_by`, and behind `reduce_by_index` where the order of items matters. It is CUB's, whose
// header takes seconds to compile, so `warpfold.cuh` leaves it out: a file whose calls sort includes this one too.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/detail/stable_sort.cuh>
#include <warpfold/runtime/error.hpp>

// At -O1, GCC takes an empty struct of CUB's for one that was not initialised.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <cub/device/device_radix_sort.cuh>
#pragma GCC diagnostic pop

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Key, class Value>
struct pair_sort<Key, Value, void> {
  static void keeping_input(void* scratch, std::size_t& bytes, sort_arrays<const Key, const Value> from,
                            sort_arrays<Key, Value> to, std::int64_t n, int bits, cudaStream_t stream) {
    sort(n, bits, stream, scratch, bytes, from.keys, to.keys, from.values, to.values);
  }

  static sort_arrays<Key, Value> in_place(void* scratch, std::size_t& bytes, sort_arrays<Key, Value> from,
                                          sort_arrays<Key, Value> spare, std::int64_t n, int bits,
                                          cudaStream_t stream) {
    cub::DoubleBuffer<Key> keys(from.keys, spare.keys);
    cub::DoubleBuffer<Value> values(from.values, spare.values);
    sort(n, bits, stream, scratch, bytes, keys, values);
    return {keys.Current(), values.Current()};
  }

 private:
  /// CUB's passes are about 5% faster with a length of 32 bits.
  template <class... Arguments>
  static void sort(std::int64_t n, int bits, cudaStream_t stream, Arguments&... first) {
    runtime::check(n <= std::numeric_limits<int>::max()
                       ? cub::DeviceRadixSort::SortPairs(first..., static_cast<int>(n), 0, bits, stream)
                       : cub::DeviceRadixSort::SortPairs(first..., n, 0, bits, stream),
                   "sorting");
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
