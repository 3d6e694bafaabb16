// device::reduce_by_index and its host twin, where the order of items matters. Also with tiny tiles.
#include <gtest/gtest.h>

#include <cstdint>
#include <stdexcept>
#include <vector>
#include <warpfold/device/group_by.cuh>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/host.hpp>
#include <warpfold/sort.cuh>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/indices.hpp"
#include "support/operators.hpp"
#include "support/oracle.hpp"

#ifndef WARPFOLD_SIMULATOR
#include "support/graph.cuh"
#endif

namespace {

namespace wf = warpfold;
using namespace test;

template <class Index>
void expect_each_bin_has_its_own_tree(pattern kind, std::int64_t n, std::int64_t bins) {
  SCOPED_TRACE(testing::Message() << n << " items, " << bins << " bins, pattern " << static_cast<int>(kind));
  const auto indices = indices_in<Index>(kind, n, bins);
  const auto x = noise<float>(n);
  const auto groups = items_by_bin(indices, x, bins);
  const auto want = generate(bins, [&](std::int64_t k) { return groups[k].empty() ? 0 : tree(groups[k], add{}); });

  const device_array<float> out(bins);
  wf::device::reduce_by_index(device_array<Index>(indices, 1), device_array<float>(x, 3), out, wf::sum{});
  EXPECT_TRUE(same_bits(out.to_host(), want));
  // Indices that may be null take another way.
  const device_array<Index> on_device(indices);
  const device_array<float> again(bins);
  wf::device::reduce_by_index(wf::nullable(on_device, nullptr), device_array<float>(x), again, wf::sum{});
  EXPECT_TRUE(same_bits(again.to_host(), want));
  std::vector<float> on_host(want.size(), 7);
  wf::host::reduce_by_index(indices, x, on_host, wf::sum{});
  EXPECT_TRUE(same_bits(on_host, want));
}

TEST(SortedBinsQuick, GiveEachBinItsOwnTree) {
  expect_each_bin_has_its_own_tree<int>(pattern::zipf, 3000, 700);
  expect_each_bin_has_its_own_tree<std::int64_t>(pattern::far_apart, 300, 700);
}

TEST(SortedBins, GiveEachBinItsOwnTreeAtAnySkew) {
  for (const pattern kind : patterns) {
    for (const std::int64_t bins : {1, 2, 255, 256, 257, 20000}) {
      expect_each_bin_has_its_own_tree<int>(kind, scaled(4099, 50021), bins);
    }
  }
}

TEST(SortedBins, TakeAnyNumberOfItems) {
  for (const std::int64_t n : {0, 1, 7, 8, 9, 255, 256, 2047, 2048, 2049}) {
    expect_each_bin_has_its_own_tree<int>(pattern::uniform, n, 96);
    expect_each_bin_has_its_own_tree<std::int64_t>(pattern::uniform, n, 97);
  }
}

/// The items' positions, as the digits of one number.
struct spell_positions : compose {
  __host__ __device__ affine lift(float /*item*/, std::int64_t index) const {
    return {10, static_cast<std::uint32_t>(index)};
  }
  __host__ __device__ std::uint32_t finish(affine f) const { return f.b; }
};

TEST(SortedBinsQuick, SkipNullIndicesAndCountPositionsInTheWholeInput) {
  const std::vector<short> indices{99, 3, 0, 3, -5, 3, 0, 1};
  const std::vector<std::uint8_t> valid{0b01101110};
  const std::vector<float> x(8);
  const std::vector<std::uint32_t> want{26, 0, 0, 135};

  const device_array<short> on_device(indices);
  const device_array<std::uint8_t> bitmap(valid);
  const device_array<std::uint32_t> out(4);
  wf::device::reduce_by_index(wf::nullable(on_device, bitmap.begin()), device_array<float>(x), out, spell_positions{});
  EXPECT_EQ(out.to_host(), want);
  std::vector<std::uint32_t> on_host(4);
  wf::host::reduce_by_index(wf::nullable(indices, valid.data()), x, on_host, spell_positions{});
  EXPECT_EQ(on_host, want);
}

template <class Index>
void expect_fault_for(Index bad) {
  auto indices = indices_in<Index>(pattern::uniform, 500, 100);
  indices[333] = bad;
  const auto x = noise<float>(500);
  wf::status status;
  const device_array<float> out(100);
  wf::device::reduce_by_index(device_array<Index>(indices), device_array<float>(x), out, wf::sum{},
                              wf::context().reporting_to(status));
  check(cudaDeviceSynchronize());
  EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, "an index is negative")) << bad;

  std::vector<float> on_host(100, 7);
  EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::host::reduce_by_index(indices, x, on_host, wf::sum{}); },
                                            "an index is negative"));
  EXPECT_EQ(on_host, std::vector<float>(100, 7));
}

TEST(SortedBinsQuick, ReportAnIndexOutOfRange) {
  for (const int bad : {-1, 100, 127, 128, 1 << 30}) expect_fault_for(bad);
  for (const std::int64_t bad : {-1LL, 100LL, 1LL << 32}) expect_fault_for(bad);
}

TEST(SortedBins, KeepTheMeanOfManyHalves) {
  const device_array<__half> out(1);
  wf::device::reduce_by_index(device_array<int>(std::vector<int>(10000)),
                              device_array<__half>(std::vector<__half>(10000, __float2half(0.5F))), out, wf::mean{});
  EXPECT_EQ(__half2float(out.at(0)), 0.5F);
}

// These need a real GPU, and stand here to share the sorts of the tests above.
#ifndef WARPFOLD_SIMULATOR
TEST(SortedBins, CanBeCapturedAndDoNotStallOnMillionsOfOnes) {
  constexpr std::int64_t n = 1 << 25;
  const test::stream on;
  device_array<int> indices(n);
  const device_array<float> ones(std::vector<float>(n, 1));
  const device_array<float> out(2);
  const graph captured(on, [&] { wf::device::reduce_by_index(indices, ones, out, wf::sum{}, on); });
  for (const int bin : {0, 1}) {
    indices.assign(std::vector<int>(n, bin));
    captured.run();
    EXPECT_EQ(out.at(bin), n);
    EXPECT_EQ(out.at(1 - bin), 0);
  }
}

/// Bin 0 has the even items below 2^32, and bin 1 the odd ones and all later ones.
struct odd_or_late {
  __host__ __device__ int operator()(std::int64_t i) const { return i >> 32 != 0 ? 1 : static_cast<int>(i % 2); }
};
struct four_if_late {
  __host__ __device__ __half operator()(std::int64_t i) const { return __float2half(i >> 32 != 0 ? 4.0F : 1.0F); }
};

TEST(SortedBins, TakeMoreThan2To32Items) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + (1 << 28);
  if (!has_free_memory(14 * n)) GTEST_SKIP() << "the GPU has too little memory";
  const device_array<__half> out(2);
  wf::device::reduce_by_index(wf::range(computed<odd_or_late>{}, n), wf::range(computed<four_if_late>{}, n), out,
                              wf::mean{});
  EXPECT_EQ(__half2float(out.at(0)), 1);
  EXPECT_EQ(__half2float(out.at(1)), __half2float(__float2half(12.0F / 9)));

  const device_array<int> keys(2);
  const device_array<__half> means(2);
  EXPECT_EQ(wf::device::group_by(wf::range(computed<odd_or_late>{}, n), wf::range(computed<four_if_late>{}, n), keys,
                                 means, wf::mean{}),
            2);
  EXPECT_EQ(keys.to_host(), (std::vector<int>{0, 1}));
  EXPECT_TRUE(same_bits(means.to_host(), out.to_host()));
}
#endif

TEST(SortedBins, RefuseBadArguments) {
  const device_array<int> indices(std::vector<int>(4));
  const device_array<float> x(5);
  const device_array<float> out(2);
  const auto refuses = [&](std::int64_t n, float* first, std::int64_t bins, const char* words) {
    return throws<std::invalid_argument>(
        [&] { wf::device::reduce_by_index(indices, wf::range(x.begin(), n), wf::range(first, bins), wf::sum{}); },
        words);
  };
  EXPECT_TRUE(refuses(5, out.begin(), 2, "differ in size"));
  EXPECT_TRUE(refuses(4, out.begin(), 0, "the output is empty"));
  EXPECT_TRUE(refuses(4, x.begin() + 3, 2, "overlaps"));
}

}  // namespace
