// Checks the results for segments and lines with plain loops, since CUB has no call for columns and keeps no order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda/std/functional>
#include <type_traits>

#include "support/buffer.cuh"
#include "support/items.cuh"

namespace bench {

template <class T>
using operator_for = std::conditional_t<std::is_same_v<T, affine>, compose, cuda::std::plus<>>;

/// The items of one result.
struct stretch {
  std::int64_t first;
  std::int64_t length;
  std::int64_t step;
};

/// Each thread loops over its share of a result's items, and the first then loops over the shares.
template <class T, class StretchOf>
__global__ void check_by_loops(const T* items, const T* results, std::int64_t count, StretchOf stretch_of, int* flag) {
  using wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
  __shared__ wide shares[1024];
  // Evenly spaced results, among them the first and the last.
  const std::int64_t result = gridDim.x == 1 ? 0 : (count - 1) * blockIdx.x / (gridDim.x - 1);
  const stretch mine = stretch_of(result);
  wide acc{};
  if constexpr (std::is_same_v<T, affine>) acc = compose{}.identity();
  const std::int64_t end = mine.length * (threadIdx.x + 1) / blockDim.x;
  for (std::int64_t i = mine.length * threadIdx.x / blockDim.x; i < end; ++i) {
    acc = operator_for<T>{}(acc, items[mine.first + i * mine.step]);
  }
  shares[threadIdx.x] = acc;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned i = 1; i < blockDim.x; ++i) acc = operator_for<T>{}(acc, shares[i]);
  if (!agree(results[result], static_cast<T>(acc))) atomicOr(flag, 1);
}

/// Whether up to 4,096 evenly spaced results are right. Result `i` reduces the items `stretch_of(i)`.
template <class T, class StretchOf>
bool agree_with_loops(const buffer<T>& items, const buffer<T>& results, StretchOf stretch_of) {
  const buffer<int> flag(1);
  check(cudaMemsetAsync(flag.begin(), 0, sizeof(int), stream()));
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(results.size(), 4096));
  check_by_loops<<<blocks, 1024, 0, stream()>>>(items.begin(), results.begin(), results.size(), stretch_of,
                                                flag.begin());
  return flag.at(0) == 0;
}

}  // namespace bench
