// The classic sum through shared memory. Its halving loop and unrolled last warp, which races, become one call.
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

constexpr int threads = 256;

__global__ void sum_blocks(const int* in, int n, std::int64_t* block_sums) {
  __shared__ int tile[threads];
  const int first = blockIdx.x * threads;
  const int count = min(threads, n - first);
  if (threadIdx.x < count) tile[threadIdx.x] = in[first + threadIdx.x];
  // No __syncthreads is needed before or after, and every thread gets the sum.
  const std::int64_t sum = wf::block::reduce_range(wf::range(tile, count), wf::sum{});
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

bool sums_like_a_loop(const std::vector<int>& items) {
  const int n = static_cast<int>(items.size());
  const int blocks = (n + threads - 1) / threads;
  const example::device_array<int> in(items);
  const example::device_array<std::int64_t> block_sums(blocks);
  sum_blocks<<<blocks, threads>>>(in.begin(), n, block_sums.begin());
  example::wait();
  const std::int64_t sum = wf::device::reduce(block_sums, wf::sum{});
  std::printf("%d items sum to %lld\n", n, static_cast<long long>(sum));
  return sum == std::accumulate(items.begin(), items.end(), std::int64_t{0});
}

}  // namespace

int main() {
  return example::run([] {
    std::vector<int> rising(1'000'003);
    std::iota(rising.begin(), rising.end(), 1);
    return sums_like_a_loop(std::vector(1 << 20, 1)) && sums_like_a_loop(rising);
  });
}
