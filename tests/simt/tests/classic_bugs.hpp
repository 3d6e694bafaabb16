// Three well-known faults in reductions, each beside its repair. All sum ones.
#pragma once

#include <cuda/atomic>

#include "harness.hpp"

namespace simt::test {

inline constexpr unsigned sum_threads = 128;

enum class flaw { none, unsynchronised_last_warp, missing_barrier };

template <flaw Flaw>
__global__ void block_sum_kernel(unsigned* out) {
  __shared__ unsigned sums[sum_threads];
  const unsigned rank = threadIdx.x;
  sums[rank] = 0;  // what an earlier launch left here could pass for the right value
  __syncthreads();
  sums[rank] = 1;
  if (Flaw != flaw::missing_barrier) __syncthreads();
  if (rank < 64) sums[rank] += sums[rank + 64];
  __syncthreads();
  if (rank >= 32) return;
  for (unsigned stride = 32; stride > 0; stride /= 2) {
    if (rank < stride) sums[rank] += sums[rank + stride];
    if (Flaw != flaw::unsynchronised_last_warp) __syncwarp();
  }
  if (rank == 0) *out = sums[0];
}

template <flaw Flaw>
unsigned block_sum() {
  unsigned sum = 0;
  EXPECT_EQ(try_launch({1, sum_threads}, block_sum_kernel<Flaw>, &sum), cudaSuccess);
  return sum;
}

/// Each block writes a partial and takes a ticket; the last one adds the partials up.
template <cuda::thread_scope Scope>
unsigned ticket_sum(unsigned blocks, cuda::memory_order order) {
  std::vector<unsigned> partials(blocks);
  unsigned tickets = 0;
  unsigned sum = 0;
  run({blocks, 32}, [&] {
    if (threadIdx.x != 0) return;
    partials[blockIdx.x] = 1;
    if (cuda::atomic_ref<unsigned, Scope>(tickets).fetch_add(1, order) != blocks - 1) return;
    for (const unsigned partial : partials) sum += partial;
  });
  return sum;
}

}  // namespace simt::test
