// Rows of features, by segments and by index, on the device and on the host, also with tiny tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cuda/std/functional>
#include <cuda/std/mdspan>
#include <stdexcept>
#include <vector>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/host.hpp>
#include <warpfold/sort.cuh>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"
#ifndef WARPFOLD_SIMULATOR
#include "support/graph.cuh"
#endif

namespace {

namespace wf = warpfold;
using namespace test;
using offset_list = std::vector<std::int64_t>;
using wf::plan::feature_layout;

/// Whole rows of `width`, one after the other.
template <class T>
auto matrix(T* first, std::size_t items, std::int64_t width) {
  return cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, 2>>(first, items / width, width);
}
template <class T>
auto matrix(const device_array<T>& items, std::int64_t width) {
  return matrix(items.begin(), items.size(), width);
}
template <class T>
auto matrix(std::vector<T>& items, std::int64_t width) {
  return matrix(items.data(), items.size(), width);
}

/// `result(begin, end, column)` for each segment and column, row by row.
template <class Result>
auto for_columns(const offset_list& offsets, std::int64_t width, Result result) {
  return generate((static_cast<std::int64_t>(offsets.size()) - 1) * width,
                  [&](std::int64_t k) { return result(offsets[k / width], offsets[k / width + 1], k % width); });
}

/// The sum by the manual's tree of `item(begin)` to `item(end - 1)`.
template <class Item>
float sum_of(std::int64_t begin, std::int64_t end, Item item) {
  return begin == end ? 0
                      : tree(generate(end - begin, [&](std::int64_t i) -> float { return item(begin + i); }), add{});
}

/// Empty, short and long segments side by side.
offset_list skewed(std::int64_t n) {
  return offsets_with(n, [=](std::int64_t s) { return s == 40 ? n / 2 : 300 / (1 + hash(s) % 400); });
}

template <class T, class Reducer>
auto by_segments(const std::vector<T>& values, std::int64_t width, const offset_list& offsets, Reducer reducer) {
  const device_array<wf::reduce_result_t<Reducer, T>> out((static_cast<std::int64_t>(offsets.size()) - 1) * width);
  wf::device::reduce_segments(matrix(device_array<T>(values), width), device_array<std::int64_t>(offsets),
                              matrix(out, width), reducer);
  return out.to_host();
}

void expect_sums(std::int64_t width, const offset_list& offsets) {
  auto values = noise<float>((offsets.back() + 1) * width);
  const auto want = for_columns(offsets, width, [&](auto begin, auto end, auto column) {
    return sum_of(begin, end, [&](auto i) { return values[i * width + column]; });
  });
  EXPECT_TRUE(same_bits(by_segments(values, width, offsets, wf::sum{}), want)) << "width " << width;
  std::vector<float> on_host(want.size());
  wf::host::reduce_segments(matrix(values, width), offsets, matrix(on_host, width), wf::sum{});
  EXPECT_TRUE(same_bits(on_host, want)) << "width " << width;
}

/// What the plan knows of a call by `offsets`.
template <class Values, class Out, class Reducer>
wf::plan::row_facts facts_for(const Values& values, const offset_list& offsets, const Out& out, Reducer /*reducer*/) {
  using namespace wf::detail;
  return facts_of<fold_t<side::gpu, Reducer, typename Values::value_type>>(
      host_rows(values), host_rows(out),
      {height_of(values), width_of(values), static_cast<std::int64_t>(offsets.size()) - 1, true});
}

TEST(RowsQuick, EachLayoutGivesEachColumnItsOwnTree) {
  const device_array<float> aligned(700 * 17);
  const auto offsets = skewed(700);
  const std::pair<int, feature_layout> cases[] = {
      {2, feature_layout::single}, {8, feature_layout::adjacent}, {17, feature_layout::interleaved}};
  for (const auto& [width, layout] : cases) {
    const auto rows = matrix(aligned.begin(), 700 * width, width);
    EXPECT_EQ(wf::plan::layout_for(facts_for(rows, offsets, rows, wf::sum{})), layout);
    expect_sums(width, offsets);
  }
}

TEST(Rows, MayHaveAnyWidth) {
  for (const std::int64_t width : {1, 2, 4, 5, 12, 16, 31, 32, 33, 64, 100, 128, 129, 132, 300, 1024, 1027}) {
    expect_sums(width, skewed(scaled(20000, 400000) / (width + 10)));
  }
  // Only many items get the largest teams.
  constexpr std::int64_t many = wf::gpu::tuning::few_row_items;
  for (const std::int64_t width : {128, 129, 132}) expect_sums(width, skewed(scaled(20000, many) / width + 100));
  expect_sums(scaled(5001, 100001), {0, 3, 3, 40});
}

TEST(Rows, MayBeCutInAnyWay) {
  for (const std::int64_t width : {1, 4, 65}) {
    for (const auto& offsets : cuts_of(scaled(9000, 70000) / (width / 8 + 1))) expect_sums(width, offsets);
  }
  expect_sums(4, {5, 5, 9, 200});
  expect_sums(4, offset_list(1000, 7));
}

TEST(Rows, MayHaveAnyStrides) {
  constexpr std::int64_t n = 300;
  constexpr std::int64_t width = 20;
  constexpr std::int64_t middle = 20000;
  const auto memory = noise<float>(2 * middle);
  const device_array<float> values(memory);
  const auto offsets = skewed(n);
  const auto m = static_cast<std::int64_t>(offsets.size()) - 1;
  using strides = std::array<std::int64_t, 2>;
  for (const strides& in : {strides{24, 1}, {21, 1}, {1, n}, {-20, 1}, {60, -3}, {0, 1}, {1, 0}}) {
    for (const strides& to : {strides{24, 1}, {1, m}, {-40, -2}}) {
      const device_array<float> out(2 * middle);
      auto want = out.to_host();
      for (std::int64_t k = 0; k < m * width; ++k) {
        want[middle + k / width * to[0] + k % width * to[1]] =
            sum_of(offsets[k / width], offsets[k / width + 1],
                   [&](auto i) { return memory[middle + i * in[0] + k % width * in[1]]; });
      }
      wf::device::reduce_segments(wf::strided(values.begin() + middle, {n, width}, {in[0], in[1]}),
                                  device_array<std::int64_t>(offsets),
                                  wf::strided(out.begin() + middle, {m, width}, {to[0], to[1]}), wf::sum{});
      EXPECT_TRUE(same_bits(out.to_host(), want))
          << "strides " << in[0] << ", " << in[1] << " to " << to[0] << ", " << to[1];
    }
  }
}

/// Joins intervals, and checks that each item's index counts from the start of its segment.
struct concatenate_column {
  struct acc {
    interval items;
    std::int32_t origin;
  };
  __host__ __device__ acc lift(interval item, std::int64_t index) const {
    return {item, static_cast<std::int32_t>(item.begin - index)};
  }
  __host__ __device__ acc operator()(acc a, acc b) const {
    forbid(a.origin != b.origin, "items of two groups were joined");
    return {concatenate{}(a.items, b.items), a.origin};
  }
  __host__ __device__ interval finish(acc a) const { return {a.origin, a.items.end}; }
  __host__ __device__ acc identity() const { return {{-1, -1}, -1}; }
};

TEST(RowsQuick, WithTheirOwnEndsComeInAnyOrderWithGapsAndOverlaps) {
  constexpr std::int64_t n = 500;
  const auto begins = generate(70, [](std::int64_t s) -> std::int64_t { return hash(s) % n; });
  const auto ends =
      generate(70, [&](std::int64_t s) { return std::min(n, begins[s] + hash(~s) % (s % 9 == 0 ? n : 9)); });
  for (const std::int64_t width : {3, 6, 19}) {
    auto values = generate(
        n * width, [&](std::int64_t k) { return between(k % width * n + k / width, k % width * n + k / width + 1); });
    const auto want = generate(70 * width, [&](std::int64_t k) {
      const std::int64_t s = k / width;
      return begins[s] == ends[s] ? interval{-1, -1} : between(k % width * n + begins[s], k % width * n + ends[s]);
    });
    const device_array<interval> out(70 * width);
    wf::device::reduce_segments(matrix(device_array<interval>(values), width), device_array<std::int64_t>(begins),
                                device_array<std::int64_t>(ends), matrix(out, width), concatenate_column{});
    EXPECT_TRUE(same_bits(out.to_host(), want));
    std::vector<interval> on_host(want.size());
    wf::host::reduce_segments(matrix(values, width), begins, ends, matrix(on_host, width), concatenate_column{});
    EXPECT_TRUE(same_bits(on_host, want));
  }
}

/// The device's results and those of the host on each column alone, which other tests check.
template <class T, class Reducer>
void expect_columns_alone(const std::vector<T>& values, std::int64_t width, Reducer reducer) {
  const auto offsets = skewed(static_cast<std::int64_t>(values.size()) / width);
  const auto want = for_columns(offsets, width, [&](auto begin, auto end, auto column) {
    return wf::host::reduce(generate(end - begin, [&](auto i) { return values[(begin + i) * width + column]; }),
                            reducer);
  });
  EXPECT_TRUE(same_bits(by_segments(values, width, offsets, reducer), want));
}

TEST(Rows, AreRedoneWhereAQuickFoldFails) {
  auto values = noise<float>(12 * 900);
  for (std::size_t i = 0; i < values.size(); i += 61) values[i] *= 1e20F;
  expect_columns_alone(values, 12, wf::exact_sum{});
}

TEST(Rows, MayHaveWideAccumulators) {
  using item = blob<std::uint32_t, 20>;
  expect_columns_alone(generate(3 * 2000, item::make), 3, wf::with_init(twist{}, item::make(-1)));
}

// With its usual tiles, this is too much work for the simulator.
#if !defined(WARPFOLD_SIMULATOR) || defined(WARPFOLD_TINY_TILES)
TEST(Rows, ThatOverlapMayOutgrowAQuickFold) {
  constexpr std::int64_t n = 70000;
  constexpr std::int64_t m = wf::gpu::tuning::max_row_tiles;
  ASSERT_GT(m * n, wf::plan::plan_rows({{n, 1, m, false}, 8}, {1, 1, 0}, 1).tiles * wf::detail::quick_items);
  const device_array<std::uint8_t> values(std::vector<std::uint8_t>(n, 255));
  const device_array<std::uint64_t> out(m);
  wf::device::reduce_segments(matrix(values, 1), device_array<std::int64_t>(offset_list(m, 0)),
                              device_array<std::int64_t>(offset_list(m, n)), matrix(out, 1), wf::sum{});
  EXPECT_EQ(out.to_host(), std::vector<std::uint64_t>(m, 255 * n));
}
#endif

#ifndef WARPFOLD_SIMULATOR
TEST(Rows, MayBeMoreThanFitThirtyTwoBits) {
  constexpr std::int64_t half = std::int64_t{1} << 32;
  const device_array<float> row(std::vector<float>{1, 2, 3, 4});
  const device_array<float> out(12);
  wf::device::reduce_segments(wf::strided(row.begin(), {half + 7, 4}, {0, 1}),
                              device_array<std::int64_t>(offset_list{0, 2, half + 2, half + 7}), matrix(out, 4),
                              wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector<float>{2, 4, 6, 8, 0x1p32F, 0x2p32F, 0x3p32F, 0x4p32F, 5, 10, 15, 20}));
}

TEST(Rows, AGraphFollowsNewIndices) {
  const device_array<float> values(std::vector<float>(4000, 1));
  device_array<int> indices(std::vector<int>(1000, 0));
  const device_array<float> out(8);
  const stream on;
  const graph captured(on,
                       [&] { wf::device::reduce_by_index(indices, matrix(values, 4), matrix(out, 4), wf::sum{}, on); });
  captured.run();
  EXPECT_EQ(out.to_host(), (std::vector<float>{1000, 1000, 1000, 1000, 0, 0, 0, 0}));
  indices.assign(generate(1000, [](std::int64_t i) { return i % 4 == 0 ? 0 : 1; }));
  captured.run();
  EXPECT_EQ(out.to_host(), (std::vector<float>{250, 250, 250, 250, 750, 750, 750, 750}));
}
#endif

struct weigh {
  __host__ __device__ float operator()(cuda::std::tuple<__half, float> item) const {
    return __half2float(cuda::std::get<0>(item)) * cuda::std::get<1>(item);
  }
};

TEST(RowsQuick, MayBeGatheredWithPaddingAndWeightsOntoTheOutput) {
  constexpr std::int64_t n = 400;
  const auto offsets = skewed(n);
  const auto bitmap = generate(n / 8, [](std::int64_t i) { return static_cast<std::uint8_t>(hash(i) | hash(~i)); });
  const auto is_valid = [&](std::int64_t i) { return (bitmap[i / 8] >> i % 8 & 1) != 0; };
  const auto indices = generate(n, [&](std::int64_t i) { return is_valid(i) ? static_cast<int>(hash(i) % 50) : -1; });
  // Small integers, so that no sum rounds.
  const auto weights = generate(n, [](std::int64_t i) { return static_cast<float>(hash(i) % 3) - 1; });
  const device_array<int> picks_on_device(indices);
  const device_array<std::uint8_t> bits_on_device(bitmap);
  const device_array<float> weights_on_device(weights);
  const std::pair<std::int64_t, feature_layout> cases[] = {{3, feature_layout::single},
                                                           {8, feature_layout::half_adjacent},
                                                           {21, feature_layout::interleaved},
                                                           {136, feature_layout::adjacent}};
  for (const auto& each : cases) {
    const std::int64_t width = each.first;
    auto table = generate(50 * width, [](std::int64_t k) { return __float2half(static_cast<float>(hash(k) % 9)); });
    const auto want = for_columns(offsets, width, [&](auto begin, auto end, auto column) {
      return __float2half(5 + sum_of(begin, end, [&](auto i) {
                            return is_valid(i) ? __half2float(table[indices[i] * width + column]) * weights[i] : 0;
                          }));
    });
    const auto bags = [&](auto rows, const auto& picks, const auto& bits, const float* factors) {
      return wf::zip(wf::gather(rows, wf::nullable(picks, bits)), wf::strided(factors, {n, width}, {1, 0}));
    };
    std::vector<__half> on_host(want.size(), __float2half(5));
    const device_array<__half> out(on_host);
    const device_array<__half> rows(table);
    const auto on_device = bags(matrix(rows, width), picks_on_device, bits_on_device, weights_on_device.begin());
    const auto facts = facts_for(on_device, offsets, matrix(out, width), wf::mapped(weigh{}, wf::sum{}));
    EXPECT_TRUE(facts.is_weighted);
    EXPECT_EQ(wf::plan::layout_for(facts), each.second);
    wf::device::reduce_segments(on_device, device_array<std::int64_t>(offsets),
                                wf::onto(matrix(out, width), cuda::std::plus<>{}), wf::mapped(weigh{}, wf::sum{}));
    EXPECT_TRUE(same_bits(out.to_host(), want)) << "width " << width;
    wf::host::reduce_segments(bags(matrix(table, width), indices, bitmap, weights.data()), offsets,
                              wf::onto(matrix(on_host, width), cuda::std::plus<>{}), wf::mapped(weigh{}, wf::sum{}));
    EXPECT_TRUE(same_bits(on_host, want)) << "width " << width;
  }
}

TEST(RowsQuick, MayBeZippedWithWholeRowsOfWeights) {
  const device_array<__half> table(
      generate(32, [](std::int64_t k) { return __float2half(static_cast<float>(k % 8)); }));
  const device_array<float> weights(generate(16, [](std::int64_t k) { return static_cast<float>(k < 8 ? 1 : k); }));
  const device_array<__half> out(std::vector<__half>(8, __float2half(0)));
  const device_array<int> picks(std::vector<int>{3, 0});
  const device_array<std::uint8_t> bitmap(std::vector<std::uint8_t>{3});
  const float* factors = weights.begin();
  const auto rows =
      wf::zip(wf::gather(matrix(table, 8), wf::nullable(picks, bitmap)), wf::strided(factors, {2, 8}, {8, 1}));
  const auto facts = facts_for(rows, {0, 2}, matrix(out, 8), wf::mapped(weigh{}, wf::sum{}));
  EXPECT_TRUE(facts.has_packs && !facts.is_weighted);
  wf::device::reduce_segments(rows, device_array<std::int64_t>(offset_list{0, 2}),
                              wf::onto(matrix(out, 8), cuda::std::plus<>{}), wf::mapped(weigh{}, wf::sum{}));
  EXPECT_TRUE(same_bits(out.to_host(),
                        generate(8, [](std::int64_t j) { return __float2half(static_cast<float>(j * (9 + j))); })));
}

TEST(Rows, WeightsMayComeBeforeGatheredRows) {
  using namespace wf::detail;
  using plain = strided_rows<const float*>;
  using gathered = gathered_rows<plain, const int*>;
  testing::StaticAssertTypeEq<weighted_t<zipped_rows<plain, gathered, gathered>>,
                              zipped_rows<weight_rows<plain>, gathered, weight_rows<gathered>>>();
}

/// The positions of each bin's rows.
std::vector<offset_list> members_of(const std::vector<int>& indices, int bins) {
  std::vector<offset_list> members(bins);
  for (std::size_t i = 0; i < indices.size(); ++i) members[indices[i]].push_back(static_cast<std::int64_t>(i));
  return members;
}

TEST(RowsQuick, ByIndexKeepTheirOrderAtAnySkew) {
  const std::int64_t n = scaled(600, 6000);
  constexpr int bins = 90;
  for (const std::int64_t width : {3, 8, 17}) {
    for (const int spread : {1, 7, bins}) {
      const auto indices =
          generate(n, [&](std::int64_t i) { return static_cast<int>(hash(i) % (1 + hash(~i) % spread)); });
      const auto members = members_of(indices, bins);
      auto values = noise<float>(n * width);
      const auto want = generate(bins * width, [&](std::int64_t k) {
        const offset_list& rows = members[k / width];
        return sum_of(0, static_cast<std::int64_t>(rows.size()),
                      [&](auto i) { return values[rows[i] * width + k % width]; });
      });
      const device_array<float> out(bins * width);
      wf::device::reduce_by_index(device_array<int>(indices), matrix(device_array<float>(values), width),
                                  matrix(out, width), wf::sum{});
      EXPECT_TRUE(same_bits(out.to_host(), want));
      std::vector<float> on_host(want.size());
      wf::host::reduce_by_index(indices, matrix(values, width), matrix(on_host, width), wf::sum{});
      EXPECT_TRUE(same_bits(on_host, want));
    }
  }
}

TEST(Rows, ByIndexSkipNullIndicesAndCountFromTheFirstRow) {
  std::vector<float> values{-4, 1, 0, 0, -7, 2, 0, 0, 9, 9, 9, 9, -2, 1, 0, 3};
  const std::vector<int> indices{1, 0, 77, 1};
  const std::vector<std::uint8_t> bitmap{0b1011};
  const std::vector<float> want{-7, 2, 0, 0, -2, 1, 0, 3, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
  const std::vector<int> want_rows{1, 1, 1, 1, 3, 0, 0, 3, -1, -1, -1, -1};
  const device_array<float> greatest(12);
  const device_array<int> rows(12);
  wf::device::reduce_by_index(wf::nullable(device_array<int>(indices), device_array<std::uint8_t>(bitmap)),
                              matrix(device_array<float>(values), 4), wf::zip(matrix(greatest, 4), matrix(rows, 4)),
                              wf::argmax{});
  EXPECT_EQ(greatest.to_host(), want);
  EXPECT_EQ(rows.to_host(), want_rows);
  std::vector<float> host_greatest(12);
  std::vector<int> host_rows(12);
  wf::host::reduce_by_index(wf::nullable(indices, bitmap), matrix(values, 4),
                            wf::zip(matrix(host_greatest, 4), matrix(host_rows, 4)), wf::argmax{});
  EXPECT_EQ(host_greatest, want);
  EXPECT_EQ(host_rows, want_rows);
}

TEST(Rows, MayHaveNullItemsAndWeights) {
  const device_array<__half> values(std::vector<__half>{1.0F, NAN, 3.0F, 10.0F, 20.0F, NAN});
  const device_array<std::uint8_t> bitmap(std::vector<std::uint8_t>{0b011101});
  const device_array<float> weights(std::vector<float>{2, 3});
  const device_array<float> out(3);
  wf::device::reduce_segments(
      wf::zip(wf::nullable(matrix(values, 3), bitmap), wf::strided(weights.begin(), {2, 3}, {1, 0})),
      device_array<std::int64_t>(offset_list{0, 2}), matrix(out, 3), wf::mapped(weigh{}, wf::sum{}));
  EXPECT_EQ(out.to_host(), (std::vector<float>{32, 60, 6}));
}

TEST(Rows, NoneAtAllGiveIdentities) {
  const device_array<float> nothing(0);
  const device_array<float> by_segment(8);
  wf::device::reduce_segments(matrix(nothing, 4), device_array<std::int64_t>(offset_list(3, 0)), matrix(by_segment, 4),
                              wf::sum{});
  EXPECT_EQ(by_segment.to_host(), std::vector<float>(8, 0));
  const device_array<float> by_index(8);
  wf::device::reduce_by_index(device_array<int>(0), matrix(nothing, 4), matrix(by_index, 4), wf::sum{});
  EXPECT_EQ(by_index.to_host(), std::vector<float>(8, 0));
}

/// Whether `call(ctx)` leaves a fault with `words` in its message.
template <class Call>
testing::AssertionResult faults(const Call& call, const char* words) {
  wf::status status;
  call(wf::context().reporting_to(status));
  check(cudaDeviceSynchronize());
  return throws<std::invalid_argument>([&] { status.check(); }, words);
}

TEST(Rows, BadOffsetsAndIndicesAreFaultsInTheData) {
  constexpr std::int64_t n = 900;
  auto host_values = noise<float>(n * 4);
  const device_array<float> values(host_values);
  const auto good = skewed(n);
  const device_array<float> out(static_cast<std::int64_t>(good.size()) * 4);
  for (const std::size_t at : {std::size_t{0}, std::size_t{7}, std::size_t{41}, good.size() - 1}) {
    for (const std::int64_t bad : {std::int64_t{-1}, n + 1, INT64_MAX, INT64_MIN}) {
      auto changed = good;
      changed[at] = bad;
      const device_array<std::int64_t> offsets(changed);
      EXPECT_TRUE(faults(
          [&](const auto& ctx) {
            wf::device::reduce_segments(matrix(values, 4), offsets, matrix(out, 4), wf::sum{}, ctx);
          },
          "offsets"));
    }
  }

  const device_array<std::int64_t> offsets(offset_list{0, 2, 3});
  for (const std::int64_t bad : {std::int64_t{-1}, n}) {
    const offset_list picks{0, bad, 1};
    const device_array<std::int64_t> indices(picks);
    const auto gathered =
        wf::gather(matrix(values, 4), wf::range(static_cast<const std::int64_t*>(indices.begin()), 3));
    EXPECT_TRUE(
        faults([&](const auto& ctx) { wf::device::reduce_segments(gathered, offsets, matrix(out, 4), wf::sum{}, ctx); },
               "index of gather"));
    std::vector<float> on_host(8);
    EXPECT_TRUE(throws<std::invalid_argument>(
        [&] {
          wf::host::reduce_segments(wf::gather(matrix(host_values, 4), picks), offset_list{0, 2, 3}, matrix(on_host, 4),
                                    wf::sum{});
        },
        "index of gather"));
  }
  const device_array<int> bins(std::vector<int>(n, 5000));
  EXPECT_TRUE(faults(
      [&](const auto& ctx) { wf::device::reduce_by_index(bins, matrix(values, 4), matrix(out, 4), wf::sum{}, ctx); },
      "index"));
}

TEST(Rows, MistakesInTheArgumentsThrow) {
  const device_array<float> memory(noise<float>(64));
  const device_array<float> out(64);
  const device_array<std::int64_t> offsets(offset_list{0, 3, 8});
  const auto left_half = wf::strided(memory.begin(), {8, 4}, {8, 1});
  const auto refuses = [&](const wf::strided_view<float, 2>& results, const char* words) {
    return throws<std::invalid_argument>([&] { wf::device::reduce_segments(left_half, offsets, results, wf::sum{}); },
                                         words);
  };
  EXPECT_TRUE(refuses(wf::strided(out.begin(), {2, 5}, {5, 1}), "differ in their width"));
  EXPECT_TRUE(refuses(wf::strided(out.begin(), {1, 4}, {4, 1}), "too few rows"));
  EXPECT_TRUE(refuses(wf::strided(out.begin(), {2, 4}, {0, 1}), "the same place"));
  EXPECT_TRUE(refuses(wf::strided(out.begin(), {2, 4}, {6, 2}), "the same place"));
  EXPECT_TRUE(refuses(wf::strided(memory.begin() + 4, {2, 4}, {7, 1}), "overlaps"));
  EXPECT_FALSE(refuses(wf::strided(memory.begin() + 4, {2, 4}, {8, 1}), "")) << "the right half is free";
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_by_index(device_array<int>(7), left_half, matrix(out, 4), wf::sum{}); },
      "differ in size"));
}

}  // namespace
