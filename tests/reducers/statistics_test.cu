// mean, moments, logsumexp and fuse on the GPU: the host's bits, at every scope.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cuda/std/tuple>
#include <limits>
#include <vector>
#include <warpfold/block/reduce.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host.hpp>
#include <warpfold/warp/reduce.cuh>

#include "support/bounds.hpp"
#include "support/data.hpp"
#include "support/device.cuh"
#include "support/exact.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using cuda::std::get;

/// Its product would be fused into the reducer's first addition, if the reducer let it.
struct third_of {
  __host__ __device__ double operator()(float x) const { return x * (1.0 / 3); }
};

__host__ __device__ auto statistics() {
  return wf::fuse(wf::mapped(third_of{}, wf::mean{}), wf::mapped(third_of{}, wf::moments{}), wf::logsumexp{});
}
using summary = wf::reduce_result_t<decltype(statistics()), float>;

testing::AssertionResult matches_the_host(const summary& got, const float* x, std::int64_t n) {
  const summary want = wf::host::reduce(wf::range(x, n), statistics());
  if (auto same = same_bits(get<0>(got), get<0>(want)); !same) return same << " as the mean of " << n;
  if (auto same = same_bits(get<1>(got), get<1>(want)); !same) return same << " as the moments of " << n;
  if (get<2>(got) == get<2>(want) || std::abs(get<2>(got) - get<2>(want)) < 1e-5F) return testing::AssertionSuccess();
  return testing::AssertionFailure() << get<2>(got) << " instead of " << get<2>(want) << " as the logsumexp of " << n;
}

TEST(Statistics, HaveTheHostsBitsAtEveryLength) {
  constexpr std::int64_t longest = scaled(1 << 14, 1 << 20);
  const auto x = noise<float>(longest + 1);
  const device_array<float> in(x);
  for (const std::int64_t n : lengths(70, longest)) {
    ASSERT_TRUE(matches_the_host(wf::device::reduce(wf::range(in.begin(), n), statistics()), x.data(), n));
  }
}

template <class T, class Reducer>
void expect_the_hosts_bits(const std::vector<T>& x, const Reducer& reducer) {
  EXPECT_TRUE(same_bits(wf::device::reduce(device_array<T>(x), reducer), wf::host::reduce(x, reducer)));
}

TEST(Statistics, NormKeepsSubnormalItems) {
  expect_the_hosts_bits(scattered<float>(5001, least_exponent<float>, -130), wf::norm{});
  expect_the_hosts_bits(scattered<double>(5001, least_exponent<double>, -1020), wf::norm{});
}

TEST(Statistics, MomentsOf128BitIntegersHaveTheHostsBits) {
  for (const int shift : {0, 50, 95}) {
    const auto item = [&](std::int64_t i) { return (__int128_t{hash(i)} << shift) - (__int128_t{1} << 126) + i; };
    expect_the_hosts_bits(generate(5001, item), wf::moments{});
  }
}

TEST(StatisticsQuick, KeepInfinitiesAndNan) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  const auto with = [](float filler, float item) {
    std::vector<float> x(9001, filler);
    x[4500] = item;
    return wf::device::reduce(device_array<float>(x, 1), statistics());
  };
  const summary above = with(1, inf);
  EXPECT_TRUE(get<0>(above) == inf && get<1>(above).mean == inf && get<2>(above) == inf);
  EXPECT_EQ(get<2>(with(-inf, -inf)), -inf);
  EXPECT_EQ(get<2>(with(-inf, 1000)), 1000);
  const summary spoilt = with(inf, std::numeric_limits<float>::quiet_NaN());
  EXPECT_TRUE(std::isnan(get<0>(spoilt)) && std::isnan(get<1>(spoilt).mean) && std::isnan(get<2>(spoilt)));
}

TEST(Statistics, LogsumexpKeepsItsBoundWithTheGpusOwnExp) {
  for (std::uint64_t seed = 0; seed < 8 * 14; ++seed) {
    auto x = hard_input<float>(seed, -149, 126);
    for (float& item : x) item = -std::abs(item) - static_cast<float>(seed % 80);
    x[hash(seed) % x.size()] = 0;
    EXPECT_LE(logsumexp_error(get<2>(wf::device::reduce(device_array<float>(x), statistics())), x), 1) << seed;
  }
}

__global__ void reduce_in_a_kernel(const float* items, summary* of_warps, summary* of_block) {
  of_warps[threadIdx.x] = wf::warp::reduce(items[threadIdx.x], statistics());
  wf::partial<decltype(statistics()), float> mine(statistics());
  mine.add(items[2 * threadIdx.x]);
  mine.add(items[2 * threadIdx.x + 1]);
  of_block[threadIdx.x] = wf::block::reduce(mine, statistics());
}

TEST(StatisticsQuick, WorkInsideAKernelWithTheBitsOfTheDeviceCall) {
  const auto x = noise<float>(192);
  const device_array<float> in(x);
  const device_array<summary> of_warps(96);
  const device_array<summary> of_block(96);
  launch(reduce_in_a_kernel, 1, 96, in.begin(), of_warps.begin(), of_block.begin());
  EXPECT_TRUE(matches_the_host(of_warps.at(37), x.data() + 32, 32));
  EXPECT_TRUE(matches_the_host(of_block.at(95), x.data(), 192));
  EXPECT_EQ(get<2>(of_warps.at(31)), get<2>(wf::device::reduce(wf::range(in.begin(), 32), statistics())));
  EXPECT_EQ(get<2>(of_block.at(95)), get<2>(wf::device::reduce(in, statistics())));
}

TEST(StatisticsQuick, MomentsOfWholeSubtreesHaveTheHostsBits) {
  constexpr std::int64_t longest = 1 << 15;
  for (const auto& x : {noise<float>(longest + 1), scattered<float>(longest + 1, -149, 127),
                        scattered<float>(longest + 1, -149, -140)}) {
    const device_array<float> in(x);
    for (const std::int64_t n : {1, 2, 64, 1000, 4096, 32768, 32769}) {
      EXPECT_TRUE(same_bits(wf::device::reduce(wf::range(in.begin(), n), wf::moments{}),
                            wf::host::reduce(wf::range(x.data(), n), wf::moments{})))
          << "n = " << n;
    }
  }
}

struct alternating_halves {
  __host__ __device__ __half operator()(std::int64_t i) const { return __float2half(i % 2 == 0 ? 60000.0F : 59968.0F); }
};

TEST(Statistics, CountHalvesBeyondTwoToThe32) {
  constexpr std::int64_t n = scaled(1 << 15, std::int64_t{1} << 32) + 6;
  const auto got = wf::device::reduce(wf::range(computed<alternating_halves>{}, n), wf::moments{});
  EXPECT_EQ(got.count, n);
  EXPECT_EQ(got.mean, 59984);
  EXPECT_EQ(got.variance(), 256);
}

}  // namespace
