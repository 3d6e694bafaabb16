// The README's program. Its test compares what it prints.
// [program]
#include <thrust/device_vector.h>

#include <cstdio>
#include <warpfold/warpfold.cuh>

namespace wf = warpfold;

__global__ void normalize(float* x) {  // In your own kernel, every thread gets the result.
  x[threadIdx.x] /= wf::block::reduce(x[threadIdx.x], wf::sum{});
}

int main() {
  thrust::device_vector<float> x{3, 1, 4, 1, 7};
  const float total = wf::device::reduce(x, wf::sum{});  // 16

  const thrust::device_vector<int> offsets{0, 2, 5};
  thrust::device_vector<float> sums(2);
  wf::device::reduce_segments(x, offsets, sums, wf::sum{});  // 4 and 12, each with the bits that it has alone

  normalize<<<1, 5>>>(x.data().get());
  std::printf("%g %g %g\n", total, float{sums[1]}, float{x[2]});  // 16 12 0.25
}
// [/program]

#include <cstdlib>

#include "support/example.cuh"

/// Without a GPU, this ends the program as skipped before `main` starts.
const struct skipper {
  skipper() {
    if (!example::has_gpu()) std::exit(77);
  }
} at_start;
