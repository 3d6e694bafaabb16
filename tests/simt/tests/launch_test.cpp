#include <array>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "harness.hpp"

namespace simt::test {
namespace {

unsigned flatten(uint3 index, dim3 size) { return (index.z * size.y + index.y) * size.x + index.x; }

/// The order in which the threads of a launch take a ticket, each named by its rank in the grid.
std::vector<unsigned> arrivals(unsigned blocks, unsigned threads) {
  std::vector<unsigned> order(std::size_t{blocks} * threads);
  unsigned next = 0;
  run({blocks, threads}, [&] { order[atomicAdd(&next, 1U)] = blockIdx.x * threads + threadIdx.x; });
  return order;
}

std::vector<unsigned> arrivals(const schedule& chosen, unsigned blocks, unsigned threads) {
  const scoped_schedule guard{chosen};
  return arrivals(blocks, threads);
}

TEST(SimtLaunch, EveryThreadOfAThreeDimensionalGridRunsOnce) {
  std::vector<int> visits(24 * 105);
  run({{2, 3, 4}, {7, 5, 3}}, [&] {
    const unsigned rank = flatten(threadIdx, blockDim);
    ++visits[flatten(blockIdx, gridDim) * 105 + rank];
    if (rank < 96) {
      EXPECT_EQ(__shfl_sync(all_lanes, rank, 0), rank / 32 * 32);
    }
  });
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
}

TEST(SimtLaunch, ASeedFixesTheSchedule) {
  EXPECT_EQ(arrivals({5}, 7, 40), arrivals({5}, 7, 40));
  EXPECT_NE(arrivals({5}, 7, 40), arrivals({6}, 7, 40));
}

TEST(SimtLaunch, SuccessiveLaunchesAreScheduledDifferently) { EXPECT_NE(arrivals(1, 64), arrivals(1, 64)); }

TEST(SimtLaunch, BlocksStartInTheChosenOrder) {
  const auto forward = tabulate(20, [](unsigned i) { return i; });
  EXPECT_EQ(arrivals({1, 1, block_order::forward}, 20, 1), forward);
  EXPECT_EQ(arrivals({1, 1, block_order::reverse}, 20, 1), tabulate(20, [](unsigned i) { return 19 - i; }));
  EXPECT_NE(arrivals({1, 1, block_order::shuffled}, 20, 1), forward);
}

TEST(SimtLaunch, ResidentBlocksHaveTheirOwnSharedMemory) {
  const scoped_schedule guard{{1, 4}};
  unsigned started = 0;
  run({4, 1, 4}, [&] {
    __shared__ unsigned fixed;
    unsigned& dynamic = *static_cast<unsigned*>(dynamic_shared());
    fixed = dynamic = blockIdx.x;
    atomicAdd(&started, 1U);
    while (atomicAdd(&started, 0U) < 4) __nanosleep(100);
    EXPECT_EQ(fixed, blockIdx.x);
    EXPECT_EQ(dynamic, blockIdx.x);
  });
}

TEST(SimtLaunch, DynamicSharedMemoryIsAlignedGarbageInEveryBlock) {
  run({10, 1, 4}, [] {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(dynamic_shared()) % 128, 0U);
    unsigned& cell = *static_cast<unsigned*>(dynamic_shared());
    EXPECT_NE(cell, 0U);
    cell = 0;
  });
}

__global__ void __launch_bounds__(1024) add_rank(std::array<unsigned, 256> mine, const __grid_constant__ int step) {
  for (unsigned& each : mine) each += threadIdx.x * static_cast<unsigned>(step);
  __syncthreads();
  EXPECT_EQ(mine.back(), threadIdx.x * 2);
}

TEST(SimtLaunch, EachThreadOfAFullBlockOwnsItsArguments) {
  EXPECT_EQ(try_launch({1, 1024}, add_rank, std::array<unsigned, 256>{}, 2), cudaSuccess);
}

__global__ void nothing() {}
__global__ void opts_in() {}

TEST(SimtLaunch, ShapesThatAGpuRefusesAreRefused) {
  for (const shape& size : {shape{0, 1}, shape{1, 0}, shape{1, 1025}, shape{1, {32, 33}}, shape{1, {1, 1, 65}},
                            shape{{1, 65536}, 1}, shape{1U << 31, 1}}) {
    EXPECT_EQ(try_launch(size, nothing), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  }
}

TEST(SimtLaunch, EachKernelOptsInToLargeSharedMemoryAndHasAKibibyteOfStatic) {
  const auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  EXPECT_EQ(cudaFuncSetAttribute(opts_in, attribute, 226 * 1024 + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFuncSetAttribute(opts_in, attribute, 226 * 1024), cudaSuccess);
  EXPECT_EQ(try_launch({1, 1, 226 * 1024}, opts_in), cudaSuccess);
  EXPECT_EQ(try_launch({1, 1, 47 * 1024}, nothing), cudaSuccess);
  EXPECT_EQ(try_launch({1, 1, 47 * 1024 + 1}, nothing), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
}

TEST(SimtLaunch, HostThreadsDoNotDisturbEachOthersSchedules) {
  const auto expected = arrivals({9}, 5, 40);
  std::array<std::thread, 4> hosts;
  for (std::thread& host : hosts) {
    host = std::thread([&] {
      for (int round = 0; round < 10; ++round) EXPECT_EQ(arrivals({9}, 5, 40), expected);
    });
  }
  for (std::thread& host : hosts) host.join();
}

#ifndef __SANITIZE_THREAD__  // which cannot start threads after a fork
TEST(SimtLaunchDeathTest, AForkedChildCanLaunch) {
  const auto expected = arrivals({9}, 5, 40);
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(std::_Exit(arrivals({9}, 5, 40) == expected ? 0 : 1), testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace simt::test
