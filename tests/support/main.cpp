// Runs kernel tests where there is something to run them on. Without a GPU they are skipped, never passed.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A forked child cannot use its parent's CUDA context.

  cudaDeviceProp properties{};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, 0); error != cudaSuccess) {
    const char* required = std::getenv("WARPFOLD_REQUIRE_GPU");
    const bool must_run = required != nullptr && std::string_view(required) == "1";
    std::printf("%s: no GPU (%s)\n", must_run ? "FAILED" : "SKIPPED", cudaGetErrorString(error));
    return must_run ? 1 : 77;
  }
  std::printf("Running on: %s\n", properties.name);
  return RUN_ALL_TESTS();
}
