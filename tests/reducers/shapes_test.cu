// The reducers with wide accumulators, in every shape and in a grid: each must have the host's bits.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cuda/std/mdspan>
#include <utility>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/device.cuh"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

/// Reduces a fused result to one number that every part shows in.
struct digest {
  __host__ __device__ double operator()(const cuda::std::tuple<wf::sample_moments, double, double>& parts) const {
    return cuda::std::get<0>(parts).variance() + cuda::std::get<1>(parts) + cuda::std::get<2>(parts);
  }
};

const auto statistics = wf::finished(wf::fuse(wf::moments{}, wf::mean{}, wf::exact_sum{}), digest{});
using statistics_type = std::remove_const_t<decltype(statistics)>;

constexpr std::int64_t n = 32000;

TEST(WideReducers, WorkByKeyAndBySegments) {
  const auto x = noise<double>(n);
  const device_array<double> in(x);
  const auto offsets = offsets_with(n, [](std::int64_t s) { return 1 + hash(s) % (s % 5 == 0 ? 3000 : 9); });
  std::vector<double> want(offsets.size() - 1);
  wf::host::reduce_segments(x, offsets, want, statistics);

  const device_array<double> by_segment(static_cast<std::int64_t>(want.size()));
  wf::device::reduce_segments(in, device_array<std::int64_t>(offsets), by_segment, statistics);
  EXPECT_TRUE(same_bits(by_segment.to_host(), want));

  const device_array<double> by_key(by_segment.size());
  wf::device::reduce_by_key(device_array<int>(keys_of(offsets)), in, wf::range(discard{}, n), by_key, statistics);
  EXPECT_TRUE(same_bits(by_key.to_host(), want));
}

TEST(WideReducers, WorkAlongAxesWhoseTilesHoldOneItemALine) {
  using matrix = cuda::std::mdspan<const double, cuda::std::dextents<int, 2>>;
  const auto x = noise<double>(n);
  const device_array<double> in(x);
  for (const auto& [height, width] : {std::pair{6, 32}, {1000, 32}, {17, 100}, {3, 10000}}) {
    for (const int axis : {0, 1}) {
      std::vector<double> want(axis == 0 ? width : height);
      wf::host::reduce_axis(matrix(x.data(), height, width), axis, want, statistics);
      const device_array<double> out(static_cast<std::int64_t>(want.size()));
      wf::device::reduce_axis(matrix(in.begin(), height, width), axis, out, statistics);
      EXPECT_TRUE(same_bits(out.to_host(), want)) << height << " x " << width << ", axis " << axis;
    }
  }
}

TEST(Logsumexp, WorksByKeyBySegmentsAndAlongAnAxis) {
  constexpr int lines = 11;
  constexpr int length = 3000;
  // A plain sum of exponentials would overflow.
  const auto x = generate(lines * length, [](std::int64_t i) { return 1000 + hash(i) % 4096 / 512.0; });
  const auto offsets = offsets_with(lines * length, [](std::int64_t /*s*/) { return length; });
  const auto want = for_segments(offsets, [&](auto begin, auto end) {
    long double sum = 0;
    for (auto i = begin; i < end; ++i) sum += std::exp(static_cast<long double>(x[i] - 1000));
    return static_cast<double>(1000 + std::log(sum));
  });

  const device_array<double> in(x);
  const device_array<double> out(3 * lines);
  const auto results = [&](int shape) { return wf::range(out.begin() + shape * lines, lines); };
  wf::device::reduce_by_key(device_array<int>(keys_of(offsets)), in, wf::range(discard{}, lines), results(0),
                            wf::logsumexp{});
  wf::device::reduce_segments(in, device_array<std::int64_t>(offsets), results(1), wf::logsumexp{});
  wf::device::reduce_axis(cuda::std::mdspan<double, cuda::std::dextents<int, 2>>(in.begin(), lines, length), 1,
                          results(2), wf::logsumexp{});
  for (int i = 0; i < 3 * lines; ++i) EXPECT_NEAR(out.at(i), want[i % lines], 1e-11) << i;
}

__global__ void describe(const double* in, double* out, statistics_type reducer,
                         wf::grid::scratch_view<statistics_type, double> scratch) {
  wf::grid::reduce_into(in[blockIdx.x * blockDim.x + threadIdx.x], out, reducer, scratch);
}

TEST(WideReducers, WorkInAGrid) {
  const auto x = noise<double>(std::int64_t{5} * 64);
  const device_array<double> out(1);
  const wf::grid::scratch<statistics_type, double> scratch(5);
  launch(describe, 5, 64, device_array<double>(x).begin(), out.begin(), statistics, scratch.view());
  EXPECT_TRUE(same_bits(out.at(0), wf::host::reduce(x, statistics)));
}

}  // namespace
