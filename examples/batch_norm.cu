// Batch-norm statistics: each channel's mean and variance in one pass, with the same bits in either memory format.
#include <cuda_bf16.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/reducers.hpp>

#include "support/example.cuh"

namespace wf = warpfold;
using example::device_array;

int main() {
  return example::run([] {
    constexpr std::int64_t n = 32;
    constexpr std::int64_t c = 64;
    constexpr std::int64_t h = 28;
    constexpr std::int64_t w = 28;
    constexpr std::int64_t count = n * h * w;
    const auto activation = [](std::int64_t channel, std::int64_t i) {
      return __float2bfloat16(static_cast<float>(channel) + std::sin(static_cast<float>(i * (channel + 1))));
    };
    std::vector<__nv_bfloat16> first(count * c);
    std::vector<__nv_bfloat16> last(count * c);
    for (std::int64_t channel = 0; channel < c; ++channel) {
      for (std::int64_t i = 0; i < count; ++i) {
        first[(i / (h * w) * c + channel) * h * w + i % (h * w)] = last[i * c + channel] = activation(channel, i);
      }
    }
    const device_array<__nv_bfloat16> x(first);
    const device_array<__nv_bfloat16> y(last);
    const device_array<wf::sample_moments> of_x(c);
    const device_array<wf::sample_moments> of_y(c);

    // [statistics]
    const auto nchw = wf::strided(x.begin(), {n, c, h, w}, {c * h * w, h * w, w, 1});
    const auto channels_last = wf::strided(y.begin(), {n, c, h, w}, {h * w * c, 1, w * c, c});
    wf::device::reduce_axes(nchw, {0, 2, 3}, of_x, wf::moments{});
    wf::device::reduce_axes(channels_last, {0, 2, 3}, of_y, wf::moments{});  // The same bits.
    // [/statistics]

    const std::vector<wf::sample_moments> got = of_x.to_host();
    const std::vector<wf::sample_moments> again = of_y.to_host();
    int wrong = 0;
    for (std::int64_t channel = 0; channel < c; ++channel) {
      double mean = 0;
      double variance = 0;
      for (std::int64_t i = 0; i < count; ++i) mean += __bfloat162float(activation(channel, i));
      mean /= count;
      for (std::int64_t i = 0; i < count; ++i) variance += std::pow(__bfloat162float(activation(channel, i)) - mean, 2);
      variance /= count;
      const wf::sample_moments& mine = got[channel];
      const bool is_right = std::abs(mine.mean - mean) < 1e-9 && std::abs(mine.variance() - variance) < 1e-9;
      const bool is_same = mine.mean == again[channel].mean && mine.variance() == again[channel].variance();
      wrong += is_right && is_same ? 0 : 1;
    }
    std::printf("The last channel has mean %.6f and variance %.6f; %d channels are wrong\n", got.back().mean,
                got.back().variance(), wrong);
    return wrong == 0;
  });
}
