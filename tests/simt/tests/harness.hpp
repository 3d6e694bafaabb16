// Just enough to launch a kernel and read its output, without the library under test.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

namespace simt::test {

inline constexpr unsigned all_lanes = ~0U;

struct shape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
};

template <class... Params, class... Args>
cudaError_t try_launch(const shape& size, void (*kernel)(Params...), Args... args) {
  cudaLaunchConfig_t config{};
  config.gridDim = size.grid;
  config.blockDim = size.block;
  config.dynamicSmemBytes = size.shared_bytes;
  return cudaLaunchKernelEx(&config, kernel, args...);
}

template <class Body>
__global__ void call(Body body) {
  body();
}

/// Runs `body()` in every thread. The simulator lets it capture host variables by reference.
template <class Body>
void run(const shape& size, Body body) {
  ASSERT_EQ(try_launch(size, call<Body>, body), cudaSuccess);
}

/// What `body(rank)` returns in each thread of one block.
template <class Body>
auto per_thread(unsigned threads, Body body) {
  std::vector<decltype(body(0U))> results(threads);
  run({1, threads}, [&] { results[threadIdx.x] = body(threadIdx.x); });
  return results;
}

/// What `per_thread` should give, worked out on the host.
template <class Body>
auto tabulate(unsigned count, Body body) {
  std::vector<decltype(body(0U))> results(count);
  for (unsigned i = 0; i < count; ++i) results[i] = body(i);
  return results;
}

/// For the whole of a death test. TSan cannot start threads in a forked child, so the child starts afresh.
class death_test : public testing::Test {
 protected:
  death_test() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

}  // namespace simt::test
