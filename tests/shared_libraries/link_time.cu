// Built for sm_80 and linked for sm_90. A dependent launch would read the input before it has been written.
#include <gtest/gtest.h>

#include <cstdint>
#include <warpfold/device/reduce.cuh>
#include <warpfold/reducers.hpp>

#include "support/device.cuh"

namespace {

namespace wf = warpfold;
using namespace test;

/// Lets a dependent launch start, and only writes a while later.
__global__ void fill_late(int* items, int value) {
  asm volatile("griddepcontrol.launch_dependents;");
  const long long start = clock64();
  while (clock64() - start < 200'000) {
  }
  items[threadIdx.x] = value;
}

TEST(LinkTimeOptimisation, OfOlderCodeGetsNoDependentLaunch) {
  if (wf::runtime::device_attribute(cudaDevAttrComputeCapabilityMajor) < 9) GTEST_SKIP() << "this needs sm_90";
  constexpr int n = 256;
  const device_array<int> in(n);
  for (int round = 0; round < 50; ++round) {
    fill_late<<<1, n>>>(in.begin(), round);
    ASSERT_EQ(wf::device::reduce(in, wf::sum{}), std::int64_t{n} * round);
  }
}

}  // namespace
