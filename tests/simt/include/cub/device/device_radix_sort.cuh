// Stands in for CUB's radix sort of pairs. Like CUB, it looks only at the bits that it is given, uses all of its
// scratch, and ends in either half of a double buffer.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
namespace cub {

template <class T>
struct DoubleBuffer {
  T* d_buffers[2];
  int selector = 0;

  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  T* Current() { return d_buffers[selector]; }
};

struct DeviceRadixSort {
  template <class Key, class Value>
  static cudaError_t SortPairs(void* scratch, std::size_t& bytes, const Key* keys, Key* out_keys, const Value* values,
                               Value* out_values, std::int64_t n, int begin_bit, int end_bit, cudaStream_t /*stream*/) {
    constexpr int key_bits = 8 * sizeof(Key);
    if (begin_bit != 0 || end_bit <= 0 || end_bit > key_bits) return cudaErrorInvalidValue;
    if (scratch == nullptr) {
      bytes = 1000;
      return cudaSuccess;
    }
    std::memset(scratch, 0xa5, bytes);
    const auto rank = [&](std::int64_t i) {
      const std::uint64_t sign = std::is_signed_v<Key> ? std::uint64_t{1} << (key_bits - 1) : 0;
      return (static_cast<std::uint64_t>(keys[i]) ^ sign) << (64 - end_bit);
    };
    std::vector<std::int64_t> order(static_cast<std::size_t>(n));
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return rank(a) < rank(b); });
    for (std::int64_t i = 0; i < n; ++i) {
      out_keys[i] = keys[order[i]];
      std::memcpy(out_values + i, values + order[i], sizeof(Value));
    }
    return cudaSuccess;
  }

  template <class Key, class Value>
  static cudaError_t SortPairs(void* scratch, std::size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,
                               std::int64_t n, int begin_bit, int end_bit, cudaStream_t stream) {
    const cudaError_t status = SortPairs(scratch, bytes, keys.d_buffers[0], keys.d_buffers[1], values.d_buffers[0],
                                         values.d_buffers[1], n, begin_bit, end_bit, stream);
    if (scratch == nullptr) return status;
    keys.selector = values.selector = (end_bit + 7) / 8 % 2;
    if (keys.selector == 0) {
      std::swap_ranges(keys.d_buffers[0], keys.d_buffers[0] + n, keys.d_buffers[1]);
      std::swap_ranges(values.d_buffers[0], values.d_buffers[0] + n, values.d_buffers[1]);
    }
    return status;
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
