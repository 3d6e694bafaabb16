// gather and onto for single items, in every shape and on the host, also with tiny tiles.
#include <gtest/gtest.h>

#include <cstdint>
#include <cuda/std/functional>
#include <cuda/std/mdspan>
#include <stdexcept>
#include <vector>
#include <warpfold/device/check_operator.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

constexpr int table_size = 1000;
constexpr const char* bad_index = "an index of gather";

std::vector<int> random_indices(std::int64_t n) {
  return generate(n, [](std::int64_t i) { return static_cast<int>(hash(i) % table_size); });
}

/// Neither commutative nor idempotent, so it shows a result that is stored twice.
struct halve_and_add {
  __host__ __device__ float operator()(float was, float result) const { return was / 2 + result; }
};

TEST(GatherQuick, GivesTheBitsOfTheCopiedItems) {
  const auto table = noise<float>(table_size);
  const device_array<float> on_device(table);
  for (const std::int64_t n : lengths(5, scaled(10000, 1 << 21))) {
    const auto indices = random_indices(n);
    const float want = tree(generate(n, [&](auto i) { return table[indices[i]]; }), add{});
    EXPECT_TRUE(
        same_bits(wf::device::reduce(wf::gather(on_device, device_array<int>(indices, n % 3)), wf::sum{}), want));
    EXPECT_TRUE(same_bits(wf::host::reduce(wf::gather(table, indices), wf::sum{}), want));
  }
}

TEST(GatherQuick, OntoStoresEachSegmentOnce) {
  const std::int64_t n = scaled(5001, 1100001);
  const auto table = noise<float>(table_size);
  const auto indices = random_indices(n);
  const auto copied = generate(n, [&](auto i) { return table[indices[i]]; });
  for (const auto& offsets : cuts_of(n)) {
    const auto want =
        for_segments(offsets, [&](auto a, auto b) { return 3 + (a == b ? 0 : tree(&copied[a], b - a, add{})); });
    std::vector<float> on_host(want.size(), 6);
    const device_array<float> out(on_host);
    wf::device::reduce_segments(wf::gather(device_array<float>(table), device_array<int>(indices)),
                                device_array<std::int64_t>(offsets), wf::onto(out, halve_and_add{}), wf::sum{});
    EXPECT_TRUE(same_bits(out.to_host(), want));
    wf::host::reduce_segments(wf::gather(table, indices), offsets, wf::onto(on_host, halve_and_add{}), wf::sum{});
    EXPECT_TRUE(same_bits(on_host, want));
  }
}

TEST(Gather, ServesAsKeysAndValues) {
  const device_array<float> table(std::vector<float>{1, 10, 1});
  const device_array<int> indices(std::vector<int>{0, 2, 1, 1, 1, 0});
  const device_array<float> keys(3);
  const device_array<float> sums(std::vector<float>{200, 400, 600});
  const auto picked = wf::gather(table, indices);
  EXPECT_EQ(wf::device::reduce_by_key(picked, picked, keys, wf::onto(sums, halve_and_add{}), wf::sum{}), 3);
  EXPECT_EQ(keys.to_host(), (std::vector<float>{1, 10, 1}));
  EXPECT_EQ(sums.to_host(), (std::vector<float>{102, 230, 301}));

  const auto bad = wf::gather(wf::range(table.begin(), 2), indices);
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_by_key(bad, picked, keys, wf::onto(sums, halve_and_add{}), wf::sum{}); }, bad_index));
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_by_key(picked, bad, keys, wf::onto(sums, halve_and_add{}), wf::sum{}); }, bad_index));
}

TEST(Gather, NestsAndZips) {
  const std::vector<int> table{5, 7, 11};
  const std::vector<std::uint8_t> inner{2, 0};
  const std::vector<std::int64_t> outer{1, 0, 0};
  const auto times = [](auto pair) { return cuda::std::get<0>(pair) * cuda::std::get<1>(pair); };
  const auto picked = wf::gather(table, wf::gather(inner, outer));
  EXPECT_EQ(wf::host::reduce(wf::zip(picked, table), wf::mapped(times, wf::sum{})), 5 * 5 + 11 * 7 + 11 * 11);
  EXPECT_EQ(wf::host::reduce(wf::gather(wf::zip(table, table), inner), wf::mapped(times, wf::sum{})), 121 + 25);
}

TEST(Gather, RowsMayBeReducedAlongAnAxis) {
  std::vector<float> table{1, 2, 3, 10, 20, 30};
  const std::vector<int> indices{1, 1, 0, 1};
  const device_array<float> on_device(table);
  device_array<int> picks(indices);
  const auto rows = wf::gather(wf::strided(on_device.begin(), {2, 3}, {3, 1}), picks);
  const device_array<float> columns(3);
  wf::device::reduce_axis(rows, 0, columns, wf::sum{});
  EXPECT_EQ(columns.to_host(), (std::vector<float>{31, 62, 93}));
  std::vector<float> on_host(4);
  wf::host::reduce_axis(wf::gather(wf::strided(table.data(), {2, 3}, {3, 1}), indices), 1, on_host, wf::sum{});
  EXPECT_EQ(on_host, (std::vector<float>{60, 60, 6, 60}));
  EXPECT_TRUE(
      throws<std::invalid_argument>([&] { wf::device::reduce_axis(rows, 0, on_device, wf::sum{}); }, "overlaps"));

  picks.assign({1, 2, 0, 1});
  wf::status status;
  wf::device::reduce_axis(rows, 0, columns, wf::sum{}, wf::context().reporting_to(status));
  check(cudaDeviceSynchronize());
  EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, bad_index));
}

TEST(Gather, ANullIndexSkipsItsItem) {
  const std::vector<float> table{5, 7};
  const std::vector<int> indices{1, -1, 0, 99, 1};
  const std::vector<std::uint8_t> bitmap{0b10101};
  EXPECT_EQ(wf::device::reduce(wf::gather(device_array<float>(table),
                                          wf::nullable(device_array<int>(indices), device_array<std::uint8_t>(bitmap))),
                               wf::sum{}),
            19);
  EXPECT_EQ(wf::host::reduce(wf::gather(table, wf::nullable(indices, bitmap)), wf::count{}), 3);
  const std::vector<float> nothing;
  EXPECT_EQ(wf::host::reduce(wf::gather(nothing, wf::nullable(indices, std::vector<std::uint8_t>{0})), wf::count{}), 0);
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::host::reduce(wf::gather(nothing, wf::nullable(indices, bitmap)), wf::sum{}); }, bad_index));
}

TEST(Gather, ABadIndexIsAFaultInTheData) {
  const auto table = noise<float>(table_size);
  const device_array<float> values(table);
  // Three segments, and then the same with too many empty ones for the kernel of a few.
  std::vector<std::int64_t> bounds{0, 3, 40};
  bounds.resize(wf::gpu::tuning::max_few_segments + 2, 2999);
  const device_array<std::int64_t> offsets(bounds);
  const device_array<float> out(bounds.size() - 1);
  for (const int bad : {-1, table_size, INT32_MIN}) {
    for (const int at : {1, 20, 2998, 2999}) {
      auto indices = random_indices(3000);
      indices[at] = bad;
      const device_array<int> on_device(indices);
      const auto picked = wf::gather(values, on_device);
      EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::device::reduce(picked, wf::sum{}); }, bad_index));
      EXPECT_TRUE(
          throws<std::invalid_argument>([&] { wf::host::reduce(wf::gather(table, indices), wf::sum{}); }, bad_index));

      for (const std::size_t segments : {std::size_t{3}, bounds.size() - 1}) {
        wf::status status;
        wf::device::reduce_segments(picked, wf::range(offsets.begin(), segments + 1),
                                    wf::onto(wf::range(out.begin(), segments), halve_and_add{}), wf::sum{},
                                    wf::context().reporting_to(status));
        check(cudaDeviceSynchronize());
        // The last index is in no segment.
        EXPECT_EQ(static_cast<bool>(throws<std::invalid_argument>([&] { status.check(); }, bad_index)), at != 2999);
      }
    }
  }
}

TEST(Gather, ABadIndexThrowsFromTheChecksOfAnOperator) {
  const device_array<float> table(noise<float>(4));
  const device_array<int> indices(std::vector<int>(100, 4));
  EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::device::check_operator(wf::gather(table, indices), wf::sum{}); },
                                            bad_index));
}

TEST(Gather, MistakesInTheArgumentsThrow) {
  const device_array<float> values(noise<float>(table_size));
  const device_array<int> indices(random_indices(10));
  const device_array<std::int64_t> offsets(std::vector<std::int64_t>{0, 10});
  EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::gather(wf::range(values.begin(), 0), indices); }, "no values"));
  const auto last = wf::onto(wf::range(values.begin() + table_size - 1, 1), halve_and_add{});
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_segments(wf::gather(values, indices), offsets, last, wf::sum{}); }, "overlaps"));
}

TEST(Onto, AddsInFloatOntoHalves) {
  const device_array<float> items(std::vector<float>{0.5, 0.75, 2, 3});
  const device_array<__half> out(std::vector<__half>(2, __float2half(2048)));
  const cuda::std::mdspan<const float, cuda::std::dextents<int, 2>> matrix(items.begin(), 2, 2);
  wf::device::reduce_axis(matrix, 1, wf::onto(out, cuda::std::plus<>{}), wf::sum{});
  EXPECT_EQ(__half2float(out.at(0)), 2050);
  EXPECT_EQ(__half2float(out.at(1)), 2052);
}

TEST(Onto, ChecksThatWhatItStoresFits) {
  const device_array<int> items(std::vector<int>{100, 100});
  const device_array<std::int8_t> out(std::vector<std::int8_t>{-100});
  wf::status status;
  const auto add_and_check = [&] {
    wf::device::reduce_into(items, wf::onto(out.begin(), cuda::std::plus<>{}), wf::sum{},
                            wf::context().reporting_to(status));
    check(cudaDeviceSynchronize());
    status.check();
  };
  add_and_check();
  EXPECT_EQ(out.at(0), 100);
  EXPECT_TRUE(throws<std::invalid_argument>(add_and_check, "does not fit"));
}

}  // namespace
