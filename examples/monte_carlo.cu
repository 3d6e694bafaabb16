// Estimates the integral of 4 / (1 + x^2) over [0, 1], which is pi, in one launch. Each thread gathers its samples in
// a partial, and the kernel ends with their total: no atomics on floats, so every run gives the same bits.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

/// The integrand at the `i`th random point.
__host__ __device__ double sample(std::uint64_t i) {
  std::uint64_t bits = (i + 1) * 0xd1342543de82ef95;
  bits = (bits ^ bits >> 32) * 0xaf251af3b0f025b5;
  const double x = static_cast<double>((bits ^ bits >> 29) >> 11) * 0x1p-53;
  return 4 / (1 + x * x);
}

using scratch = wf::grid::scratch<wf::sum<>, double>;

__global__ void sum_samples(std::int64_t samples, double* total, scratch::view_type view) {
  wf::partial<wf::sum<>, double> mine;
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < samples; i += threads) mine.add(sample(i));
  wf::grid::reduce_into(mine, total, wf::sum{}, view);
}

bool estimate() {
  constexpr int blocks = 512;
  const scratch shared_by_all_launches(blocks);
  const example::device_array<double> total(1);
  bool ok = true;
  for (const int samples : {100, 100'000, 10'000'000}) {  // With few samples, most threads gather nothing.
    sum_samples<<<blocks, 256>>>(samples, total.begin(), shared_by_all_launches.view());
    const double pi = total.to_host()[0] / samples;
    double looped = 0;
    for (int i = 0; i < samples; ++i) looped += sample(i);
    std::printf("%8d samples: %.6f; a loop gives %.6f\n", samples, pi, looped / samples);
    ok = ok && std::abs(pi - looped / samples) < 1e-10;
  }
  return ok;
}

}  // namespace

int main() { return example::run(estimate); }
