#include <cstddef>

#include <warpfold/warpfold.cuh>

#include "library.hpp"

/// Outside the anonymous namespace, so that both libraries instantiate the same templates with it.
struct compiled_architecture {
  __host__ __device__ int operator()(int /*left*/, int /*right*/) const {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
  }
};

namespace {

namespace wf = warpfold;

long long sum(const int* items, std::size_t count) { return wf::device::reduce(wf::range(items, count), wf::sum{}); }

void sum_into(const int* items, std::size_t count, long long* out) {
  wf::device::reduce_into(wf::range(items, count), out, wf::sum{});
}

int architecture_of_reduction(const int* items, std::size_t count) {
  return wf::device::reduce(wf::range(items, count), compiled_architecture{});
}

__global__ void architecture_kernel(int* out) { *out = compiled_architecture{}(0, 0); }

void store_architecture(int* out) { architecture_kernel<<<1, 1>>>(out); }

}  // namespace

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
library per_thread_library() { return {sum, sum_into, architecture_of_reduction, store_architecture}; }
#else
library legacy_library() { return {sum, sum_into, architecture_of_reduction, store_architecture}; }
#endif
