// 100,000 grid and device reductions, while other kernels compete for the GPU.
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/grid/reduce.cuh>

#include "support/device.cuh"
#include "support/graph.cuh"
#include "support/operators.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

using scratch = wf::grid::scratch<compose, affine>;

__global__ void compose_all(const affine* maps, affine* out, scratch::view_type view) {
  wf::grid::reduce_into(maps[blockIdx.x * blockDim.x + threadIdx.x], out, compose{}, view);
}

/// Its blocks keep the memory busy, and end at uneven times.
__global__ void compete(unsigned* counters, unsigned count) {
  for (unsigned i = 0; i < blockIdx.x % 32; ++i)
    atomicAdd(counters + hash((blockIdx.x * 32 + i) * 256 + threadIdx.x) % count, 1U);
}

TEST(Soak, HasNoMismatch) {
  constexpr int rounds = 50'000;
  constexpr unsigned max_blocks = 500;
  constexpr unsigned threads[] = {32, 45, 128, 256};
  // Each round takes other items than the last, so an accumulator left over from it gives a wrong result.
  const auto blocks_in = [](int round) { return 1 + hash(round) % max_blocks; };
  const auto first_in = [](int round) { return round % 1000; };
  const auto maps = affine_maps(max_blocks * 256 + 1000);
  const device_array<affine> in(maps);
  const device_array<affine> by_grid(rounds);
  const device_array<affine> by_device(rounds);
  const device_array<unsigned> counters(1 << 22);
  const scratch grid_scratch(max_blocks);
  const stream streams[3];

  for (int round = 0; round < rounds; ++round) {
    const affine* first = in.begin() + first_in(round);
    const unsigned block = threads[round % 4];
    compose_all<<<blocks_in(round), block, 0, streams[0]>>>(first, by_grid.begin() + round, grid_scratch.view());
    wf::device::reduce_into(wf::range(first, blocks_in(round) * block), by_device.begin() + round, compose{},
                            streams[1]);
    if (round % 8 == 0) compete<<<1024, 256, 0, streams[2]>>>(counters.begin(), 1 << 22);
  }
  check(cudaGetLastError());

  // The maps are invertible, so only a stretch's own composition leads from the prefix before it to the one after.
  std::vector<affine> prefixes{{1, 0}};
  for (const affine map : maps) prefixes.push_back(compose{}(prefixes.back(), map));
  for (const auto* results : {&by_grid, &by_device}) {
    const auto got = results->to_host();
    for (int round = 0; round < rounds; ++round) {
      const int first = first_in(round);
      ASSERT_EQ(compose{}(prefixes[first], got[round]), prefixes[first + blocks_in(round) * threads[round % 4]])
          << (results == &by_grid ? "grid" : "device") << " reduction " << round;
    }
  }
}

}  // namespace
