// Block scaling for fp8: a scale for each 128 x 128 block of a weight matrix, which maps its greatest magnitude to 448.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cuda/std/mdspan>
#include <vector>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/reducers.hpp>

#include "support/example.cuh"

namespace wf = warpfold;
using example::device_array;

namespace {

constexpr int height = 1024;
constexpr int width = 2048;
constexpr int side = 128;

struct to_scale {
  __host__ __device__ float operator()(__nv_bfloat16 greatest) const {
    return fmaxf(__bfloat162float(greatest), 1e-12F) / 448;
  }
};

__host__ __device__ int block_of(int i) { return i / width / side * (width / side) + i % width / side; }

__global__ void quantise(const __nv_bfloat16* weights, const float* scales, __nv_fp8_e4m3* out) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  out[i] = __nv_fp8_e4m3(__bfloat162float(weights[i]) / scales[block_of(i)]);
}

}  // namespace

int main() {
  return example::run([] {
    constexpr int items = height * width;
    std::vector<__nv_bfloat16> x(items);
    for (int i = 0; i < items; ++i) x[i] = __float2bfloat16(std::tan(static_cast<float>(i)));
    const device_array<__nv_bfloat16> weights(x);
    const device_array<float> scales(items / side / side);
    const device_array<__nv_fp8_e4m3> quantised(items);

    // [blocks]
    using four_axes = cuda::std::mdspan<__nv_bfloat16, cuda::std::dextents<int, 4>>;
    const four_axes blocks(weights.begin(), height / side, side, width / side, side);
    wf::device::reduce_axes(blocks, {1, 3}, scales, wf::finished(wf::abs_max{}, to_scale{}));
    // [/blocks]
    quantise<<<items / 256, 256>>>(weights.begin(), scales.begin(), quantised.begin());

    const std::vector<float> got = scales.to_host();
    const std::vector<__nv_fp8_e4m3> narrow = quantised.to_host();
    std::vector<float> want(got.size());
    float worst = 0;
    for (int i = 0; i < items; ++i) {
      const float weight = __bfloat162float(x[i]);
      const float scale = got[block_of(i)];
      want[block_of(i)] = std::max(want[block_of(i)], to_scale{}(__float2bfloat16(std::abs(weight))));
      worst = std::max(worst, std::abs(static_cast<float>(narrow[i]) * scale - weight) / (448 * scale));
    }
    std::printf("%zu scales; the worst error is %.1f%% of its block's greatest weight\n", got.size(), 100 * worst);
    return got == want && worst < 1.0F / 16;
  });
}
