// Two shared libraries that instantiate the same call must each keep their own kernels and default stream.
#include <cstddef>
#include <numeric>

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "library.hpp"

namespace {

class SharedLibraries : public testing::Test {
 protected:
  static constexpr std::size_t count = 1'000'003;
  static constexpr long long expected_sum = count * (count + 1) / 2;

  void SetUp() override {
    ASSERT_EQ(cudaMallocManaged(&items, count * sizeof(int)), cudaSuccess);
    ASSERT_EQ(cudaMallocManaged(&total, sizeof(long long)), cudaSuccess);
    ASSERT_EQ(cudaMallocManaged(&architecture, sizeof(int)), cudaSuccess);
    std::iota(items, items + count, 1);
    *total = -1;
  }

  void TearDown() override {
    EXPECT_EQ(cudaFree(items), cudaSuccess);
    EXPECT_EQ(cudaFree(total), cudaSuccess);
    EXPECT_EQ(cudaFree(architecture), cudaSuccess);
  }

  int* items = nullptr;
  long long* total = nullptr;
  int* architecture = nullptr;
};

TEST_F(SharedLibraries, BothSumCorrectlyInTurn) {
  for (const library& each : {legacy_library(), per_thread_library(), legacy_library(), per_thread_library()}) {
    EXPECT_EQ(each.sum(items, count), expected_sum);
    EXPECT_EQ(each.sum(items, 100), 5050);
  }
}

TEST_F(SharedLibraries, EachLaunchesItsOwnKernels) {
  for (const library& each : {legacy_library(), per_thread_library()}) {
    *architecture = -1;
    each.store_architecture(architecture);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    const int own = *architecture;
    EXPECT_EQ(each.architecture_of_reduction(items, count), own);
  }
}

// Work on the legacy stream would invalidate this capture, and would be missing from the graph.
TEST_F(SharedLibraries, ThePerThreadLibraryKeepsItsDefaultStream) {
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(per_thread_library().sum_into(items, count, total));
  ASSERT_EQ(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(*total, -1);

  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  ASSERT_EQ(cudaGraphLaunch(executable, cudaStreamPerThread), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(*total, expected_sum);
  EXPECT_EQ(cudaGraphExecDestroy(executable), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

}  // namespace
