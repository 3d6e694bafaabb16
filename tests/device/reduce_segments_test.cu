// device::reduce_segments and its host twin, also with tiny tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using offset_list = std::vector<std::int64_t>;

/// Few segments are also reduced among many, by the other kernels.
template <class Value, class Offset, class Reducer>
auto by_segments(const std::vector<Value>& values, const std::vector<Offset>& offsets, Reducer reducer) {
  const auto segments = static_cast<std::int64_t>(offsets.size()) - 1;
  const device_array<Value> items(values, segments % 2);
  const auto cut_at = [&](const std::vector<Offset>& cut) {
    const device_array<wf::reduce_result_t<Reducer, Value>> out(static_cast<std::int64_t>(cut.size()) - 1);
    wf::device::reduce_segments(items, device_array<Offset>(cut), out, reducer);
    const auto all = out.to_host();
    return std::vector(all.begin(), all.begin() + segments);
  };
  auto results = cut_at(offsets);
  if (segments <= wf::gpu::tuning::max_few_segments && sizeof(Value) <= wf::gpu::tuning::max_ticket_bytes) {
    EXPECT_TRUE(same_bits(cut_at(among_many(offsets)), results)) << "among many";
  }
  return results;
}

/// Joins intervals, checks each item's index, and refuses the zeros that stand outside all segments.
struct concatenate_segment {
  struct acc {
    interval items;
    std::int32_t origin;
  };
  __host__ __device__ acc lift(interval item, std::int64_t index) const {
    forbid(item.end == 0, "an item outside the segments was lifted");
    return {item, static_cast<std::int32_t>(item.begin - index)};
  }
  __host__ __device__ acc operator()(acc a, acc b) const {
    forbid(a.origin != b.origin, "items of two segments were joined");
    return {concatenate{}(a.items, b.items), a.origin};
  }
  __host__ __device__ interval finish(acc a) const { return {a.origin, a.items.end}; }
  __host__ __device__ acc identity() const { return {{-1, -1}, -1}; }
};

void expect_intervals(std::int64_t n, const offset_list& offsets) {
  const auto values = generate(
      n, [&](std::int64_t i) { return i >= offsets.front() && i < offsets.back() ? between(i, i + 1) : interval{}; });
  const auto want = for_segments(offsets, [](auto a, auto b) { return a == b ? interval{-1, -1} : between(a, b); });
  EXPECT_TRUE(same_bits(by_segments(values, offsets, concatenate_segment{}), want)) << "n = " << n;
}

/// The same for segments with their own begins and ends, on the device and on the host.
void expect_intervals(std::int64_t n, const offset_list& begins, const offset_list& ends) {
  const auto segments = static_cast<std::int64_t>(begins.size());
  std::vector<interval> values(n);
  for (std::int64_t s = 0; s < segments; ++s) {
    for (std::int64_t i = begins[s]; i < ends[s]; ++i) values[i] = between(i, i + 1);
  }
  const auto want =
      generate(segments, [&](auto s) { return begins[s] == ends[s] ? interval{-1, -1} : between(begins[s], ends[s]); });
  for (const std::int64_t all : {segments, segments + wf::gpu::tuning::max_few_segments}) {
    const auto padded = [&](offset_list bounds) {
      bounds.resize(all);
      return device_array<std::int64_t>(bounds);
    };
    const device_array<interval> out(all);
    wf::device::reduce_segments(device_array<interval>(values), padded(begins), padded(ends), out,
                                concatenate_segment{});
    const auto got = out.to_host();
    EXPECT_TRUE(same_bits(std::vector(got.begin(), got.begin() + segments), want)) << "of " << all;
    if (segments > wf::gpu::tuning::max_few_segments) break;
  }
  std::vector<interval> on_host(segments);
  wf::host::reduce_segments(values, begins, ends, on_host, concatenate_segment{});
  EXPECT_TRUE(same_bits(on_host, want));
}

TEST(ReduceSegments, WithTheirOwnEndsComeInAnyOrderWithGapsAndOverlaps) {
  const std::int64_t n = scaled(30000, 3000000);
  for (const std::int64_t longest : {std::int64_t{3}, std::int64_t{40}, std::int64_t{900}, n}) {
    const std::int64_t segments = std::min<std::int64_t>(n / 2, 8 * n / longest);
    const auto begins = generate(segments, [&](std::int64_t s) -> std::int64_t { return hash(s) % n; });
    expect_intervals(n, begins,
                     generate(segments, [&](auto s) { return std::min(n, begins[s] + hash(~s) % longest); }));
  }
}

TEST(ReduceSegments, WithTheirOwnEndsMayLieSideBySide) {
  const std::int64_t n = scaled(20001, 1100001);
  for (const auto& offsets : cuts_of(n)) {
    expect_intervals(n, {offsets.begin(), offsets.end() - 1}, {offsets.begin() + 1, offsets.end()});
  }
  expect_intervals(n, {}, {});
}

TEST(ReduceSegments, WithTheirOwnEndsMayFillTheBlocksThatAddUpTheirLengths) {
  const std::int64_t share = wf::plan::plan_lengths(wf::gpu::tuning::max_few_segments).share;
  const std::int64_t full = (wf::gpu::tuning::max_few_segments / share + 1) * share;
  for (const std::int64_t segments : {full - 1, full, full + 1, full + share}) {
    ASSERT_EQ(wf::plan::plan_lengths(segments).share, share);
    expect_intervals(2 * segments, generate(segments, [](std::int64_t s) { return 2 * s; }),
                     generate(segments, [](std::int64_t s) { return 2 * s + 1 + s % 2; }));
  }
}

/// Ones, which count how often they are read.
struct counted_ones {
  using value_type = int;
  unsigned* reads;
  __host__ __device__ counted_ones operator+(std::int64_t /*n*/) const { return *this; }
  __device__ int operator*() const {
    atomicAdd(reads, 1U);
    return 1;
  }
};

TEST(ReduceSegments, ReadEachOfTheirItemsOnceAndNoOthers) {
  const device_array<unsigned> reads(std::vector{0U});
  const auto values = wf::range(counted_ones{reads.begin()}, std::int64_t{1} << 28);
  const device_array<int> offsets(std::vector{10, 20, 30, 9000, 9100, 20000});
  const device_array<int> out(2);
  wf::device::reduce_segments(values, wf::range(offsets.begin(), 3), out, wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector{10, 10}));
  EXPECT_EQ(reads.at(0), 20U);
  wf::device::reduce_segments(values, wf::range(offsets.begin() + 1, 2), wf::range(offsets.begin() + 4, 2), out,
                              wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector{9080, 19970}));
  EXPECT_EQ(reads.at(0), 20U + 9080 + 19970);

  const device_array<int> many(among_many(std::vector{10, 20, 9000}));
  wf::device::reduce_segments(values, many, device_array<int>(many.size()), wf::sum{});
  check(cudaDeviceSynchronize());
  EXPECT_EQ(reads.at(0), 20U + 9080 + 19970 + 8990);
}

TEST(ReduceSegments, JoinsSegmentsOfAnyLengthWhereverTheyEnd) {
  const std::int64_t n = scaled(20001, 1100001);
  for (const auto& offsets : cuts_of(n)) expect_intervals(n, offsets);
}

TEST(ReduceSegments, TakesAnyLengthWithEmptySegmentsAnywhere) {
  for (const std::int64_t n : lengths(70, scaled(1 << 13, 1 << 18))) {
    auto offsets = offsets_with(n, [&](std::int64_t s) { return hash(s + n) % 4; });
    offsets.insert(offsets.end(), n % 3, n);
    expect_intervals(n, offsets);
  }
}

TEST(ReduceSegments, LeavesAloneTheItemsOutsideTheOffsets) {
  for (const std::int64_t begin : {1, 1023, 1024, 3000}) {
    for (const std::int64_t end : {3000, 3072, 3073, 8191}) expect_intervals(8192, {begin, (begin + end) / 2, end});
    expect_intervals(8192, {begin, begin});
  }
}

TEST(ReduceSegments, SharesOutCrowdsOfEmptySegments) {
  for (const std::int64_t place : {0, 1024, 1500, 4096}) {
    offset_list offsets{0};
    offsets.insert(offsets.end(), 30000, place);
    offsets.push_back(4096);
    expect_intervals(4096, offsets);
  }
  for (const std::uint32_t rarity : {8, 50, 9000}) {
    const std::int64_t n = rarity < 100 ? 3000 : 20;
    expect_intervals(n, offsets_with(n, [&](std::int64_t s) { return hash(s) % rarity == 0 ? 1 + s % 3 : 0; }));
  }
}

TEST(ReduceSegmentsQuick, ReachesEveryKernel) {
  expect_intervals(0, {0, 0, 0});
  offset_list offsets{3, 3, 5, 40, 700, 1024, 3500};
  offsets.insert(offsets.end(), 5000, 3600);
  // So many chunks that a block joins their partials, and so many segments that several blocks add up their lengths.
  const std::int64_t n = wf::gpu::tuning::tiny ? 9000 : 300000;
  offsets.push_back(n - 1);
  offsets = among_many(offsets);
  const auto segments = static_cast<std::int64_t>(offsets.size()) - 1;
  using fold = wf::detail::fold_t<wf::detail::side::gpu, concatenate_segment, interval>;
  const auto plan = wf::plan::plan_segments(wf::runtime::current_machine(),
                                            wf::detail::group_types_of<fold, const interval*>(), n, segments);
  ASSERT_GT(plan.tiles * (n - 3600) / (n + segments),
            32 * wf::gpu::tuning::join_pack(sizeof(concatenate_segment::acc)));
  ASSERT_GT(wf::plan::plan_lengths(segments).blocks, 1);
  expect_intervals(n, offsets);
  expect_intervals(n, {offsets.begin(), offsets.end() - 1}, {offsets.begin() + 1, offsets.end()});
}

TEST(ReduceSegmentsQuick, GivesAFewAWarpOrABlockEachAndSharesOutTheGiants) {
  using fold = wf::detail::fold_t<wf::detail::side::gpu, concatenate_segment, interval>;
  constexpr auto traits = wf::detail::chunk_traits_of<fold, const interval*>();
  for (const bool by_warps : {true, false}) {
    // Giants of several chunks stand among short segments, in two words of the helpers' bitmap.
    const std::int64_t giant = std::int64_t{by_warps ? 10 : 40} * traits.tile_items + 5;
    const std::int64_t segments = 60;
    offset_list offsets{2};
    for (std::int64_t s = 0; s < segments; ++s) {
      offsets.push_back(offsets.back() + (s == 3 || s == 40 ? giant : s % 5 + (by_warps ? 0 : traits.tile_items)));
    }
    const auto plan = wf::plan::plan_few_segments(wf::runtime::current_machine(), traits, offsets.back(), segments);
    ASSERT_TRUE(wf::plan::are_few(wf::detail::group_types_of<fold, const interval*>(), offsets.back(), segments));
    ASSERT_EQ(plan.by_warps, by_warps);
    ASSERT_GT(giant, std::max(plan.longest_own, std::int64_t{1} << plan.min_chunk_log2));
    expect_intervals(offsets.back(), offsets);
    // Overlapping giants have more chunks than the input does.
    expect_intervals(offsets.back(), {0, 1, 2, 7, 7}, {offsets.back(), offsets.back(), offsets[50], 7, 9});
  }
}

// Under initcheck, this shows whether a tile leaves padding unwritten for the next kernel's wide loads.
TEST(ReduceSegmentsQuick, TakesAccumulatorsWithPadding) {
  const device_array<std::uint8_t> values(
      generate(20000, [](std::int64_t i) { return static_cast<std::uint8_t>(i == 9000 ? 9 : 1); }));
  const std::vector<std::uint16_t> few{0, 5, 19000, 20000};
  for (const auto& cut : {few, among_many(few)}) {
    const device_array<std::uint16_t> offsets(cut);
    const device_array<std::uint8_t> best(offsets.size() - 1);
    const device_array<std::int64_t> where(best.size());
    wf::device::reduce_segments(values, offsets, best, wf::max{});
    EXPECT_EQ((std::vector{best.at(0), best.at(1), best.at(2)}), (std::vector<std::uint8_t>{1, 9, 1}));
    wf::device::reduce_segments(values, offsets, wf::zip(best, where), wf::argmax{});
    EXPECT_EQ((std::vector{where.at(0), where.at(1), where.at(2)}), (std::vector<std::int64_t>{0, 8995, 0}));
  }
}

TEST(ReduceSegments, FloatSumsHaveTheBitsOfTheirOwnTreeAndOfTheHost) {
  const std::int64_t n = scaled(40001, 1100001);
  const auto x = noise<float>(n);
  for (const auto& offsets : cuts_of(n)) {
    const auto want = for_segments(offsets, [&](auto a, auto b) { return tree(x.data() + a, b - a, add{}); });
    EXPECT_TRUE(same_bits(by_segments(x, offsets, wf::sum{}), want));
    std::vector<float> on_host(want.size());
    wf::host::reduce_segments(x, offsets, on_host, wf::sum{});
    EXPECT_TRUE(same_bits(on_host, want));
  }
}

TEST(ReduceSegments, EmptySegmentsGetTheIdentityAndNoSegmentsGetNothing) {
  EXPECT_EQ(by_segments(std::vector{4.0F, 5.0F}, offset_list{0, 0, 2, 2}, wf::sum{}), (std::vector{0.0F, 9.0F, 0.0F}));
  const device_array<float> values(2);
  const device_array<std::int64_t> offsets(offset_list{1});
  const device_array<float> out(1);
  wf::device::reduce_segments(values, offsets, out, wf::sum{});
  wf::device::reduce_segments(values, wf::range(offsets.begin(), 0), out, wf::sum{});
  EXPECT_TRUE(is_poison(out.at(0)));
}

TEST(ReduceSegments, ArgmaxOfBytesGivesPositionsWithinTheSegment) {
  const std::int64_t n = scaled(350000, 40000000);
  auto bytes = generate(n, [](std::int64_t i) { return static_cast<std::uint8_t>(hash(i) % 255); });
  const offset_list offsets{0, 10, n / 2, n - 5, n};
  for (const std::int64_t i : offset_list{3, n / 2 - 1, n / 2 + 77, n - 100, n - 5}) bytes[i] = 255;
  const device_array<std::uint8_t> maxima(4);
  const device_array<std::int64_t> positions(4);
  wf::device::reduce_segments(device_array<std::uint8_t>(bytes), device_array<std::int64_t>(offsets),
                              wf::zip(maxima, positions), wf::argmax{});
  EXPECT_EQ(maxima.to_host(), std::vector<std::uint8_t>(4, 255));
  EXPECT_EQ(positions.to_host(), (offset_list{3, n / 2 - 11, 77, 0}));
}

TEST(ReduceSegments, JoinsTheInitialValueOnceToLargeAccumulators) {
  using wide = blob<std::uint64_t, 128>;
  const auto values = generate(1500, wide::make);
  const offset_list offsets{0, 0, 1, 33, 64, 1500};
  const wide init = wide::make(-1);
  const auto want =
      for_segments(offsets, [&](auto a, auto b) { return a == b ? init : twist{}(init, loop(values, a, b, twist{})); });
  EXPECT_TRUE(same_bits(by_segments(values, offsets, wf::with_init(twist{}, init)), want));
}

TEST(ReduceSegments, RefusesAnOutputThatIsTooSmallOrOverlaps) {
  const device_array<float> values(4);
  const device_array<std::int64_t> offsets(offset_list{0, 1, 4});
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_segments(values, offsets, device_array<float>(1), wf::sum{}); }, "too small"));
  EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::device::reduce_segments(values, offsets, values, wf::sum{}); },
                                            "overlaps"));
  const device_array<std::uint8_t> bytes(4);
  const device_array<std::int64_t> out(3);
  const auto one_upon_the_other =
      wf::zip(wf::range(reinterpret_cast<std::uint8_t*>(out.begin() + 1), 2), wf::range(out.begin(), 2));
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_segments(bytes, device_array<std::uint16_t>(3), one_upon_the_other, wf::argmax{}); },
      "overlaps"));
}

TEST(ReduceSegments, RefusesBeginsAndEndsThatDoNotMatchTheOutput) {
  const device_array<interval> values(4);
  const device_array<std::int64_t> bounds(offset_list{0, 1, 4});
  const auto refuses = [&](std::int64_t ends, std::int64_t results, const char* words) {
    const device_array<interval> out(results);
    return throws<std::invalid_argument>(
        [&] {
          wf::device::reduce_segments(values, bounds, wf::range(bounds.begin(), ends), out, concatenate_segment{});
        },
        words);
  };
  EXPECT_TRUE(refuses(2, 3, "differ in size"));
  EXPECT_TRUE(refuses(3, 2, "too small"));
}

/// Each has a bad offset for 5,000 values.
std::vector<offset_list> bad_offsets() {
  offset_list crowd(4000, 7);
  crowd[1024] = 4000;
  std::vector<offset_list> all{{0, 3000, 2999, 5000}, {0, 5001}, {-1, 5}, {9, 3}, {0, INT64_MAX, 5000},
                               {0, INT64_MIN, 5000},  crowd};
  for (std::int64_t seed = 0; seed < 20; ++seed) {
    auto offsets = offsets_with(5000, [&](std::int64_t s) { return hash(s + 999 * seed) % (2 << seed % 10); });
    const std::size_t at = 1 + hash(seed) % (offsets.size() - 2);
    offsets[at] = seed % 2 == 0 ? offsets[at - 1] - 1 - seed * seed : offsets[at + 1] + 1 + seed * seed;
    all.push_back(offsets);
  }
  for (std::size_t i = all.size(); i-- > 0;) all.push_back(among_many(all[i]));
  return all;
}

TEST(ReduceSegments, ReportBadOffsetsToAStatusAndLeaveTheGpuUsable) {
  const std::vector<float> ones(5000, 1);
  const device_array<float> values(ones);
  wf::status status;
  for (const offset_list& offsets : bad_offsets()) {
    const device_array<std::int64_t> bounds(offsets);
    const device_array<float> out(bounds.size() - 1);
    wf::device::reduce_segments(values, bounds, out, wf::sum{}, wf::context{}.reporting_to(status));
    check(cudaDeviceSynchronize());
    EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, "offsets decrease"));
    EXPECT_EQ(by_segments(ones, offset_list{0, 1, 5000}, wf::sum{}), (std::vector{1.0F, 4999.0F}));

    std::vector<float> on_host(offsets.size(), -1);
    EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::host::reduce_segments(ones, offsets, on_host, wf::sum{}); },
                                              "offsets decrease"));
    EXPECT_EQ(on_host[0], -1);
  }
}

TEST(ReduceSegments, ReportBadBeginsAndEnds) {
  const device_array<interval> values(intervals(100));
  wf::status status;
  for (const auto& [begin, end] : {std::pair{5, 4}, {-1, 3}, {90, 101}}) {
    const offset_list begins{0, begin, 3};
    const offset_list ends{100, end, 9};
    for (const auto& [from, to] : {std::pair{begins, ends}, {among_many(begins), among_many(ends)}}) {
      wf::device::reduce_segments(values, device_array<std::int64_t>(from), device_array<std::int64_t>(to),
                                  device_array<interval>(std::ptrdiff_t(to.size())), concatenate_segment{},
                                  wf::context{}.reporting_to(status));
      check(cudaDeviceSynchronize());
      EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, "ends before it begins"));
    }
    std::vector<interval> on_host(3);
    EXPECT_TRUE(throws<std::invalid_argument>(
        [&] { wf::host::reduce_segments(intervals(100), begins, ends, on_host, concatenate_segment{}); },
        "ends before"));
  }
}

TEST(ReduceSegments, ReportASumThatTheOutputCannotHold) {
  const std::vector<int> large(3000, 1'000'000'000);
  wf::status status;
  for (const int length : {3, 100, 3000}) {
    const std::vector offsets{0, length};
    const device_array<int> out(1);
    wf::device::reduce_segments(device_array<int>(large), device_array<int>(offsets), out, wf::sum{},
                                wf::context{}.reporting_to(status));
    check(cudaDeviceSynchronize());
    EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, "does not fit"));
    std::vector<int> on_host(1);
    EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::host::reduce_segments(large, offsets, on_host, wf::sum{}); },
                                              "does not fit"));
  }
}

TEST(ReduceSegmentsDeathTest, BadOffsetsFailAnAssertionWithoutAStatus) {
  const auto call = [] {
    const device_array<float> values(std::vector<float>(5000, 1));
    const device_array<std::int64_t> offsets(bad_offsets()[0]);
    const device_array<float> out(offsets.size());
    wf::device::reduce_segments(values, offsets, out, wf::sum{});
    abort_if_the_device_failed();
  };
  EXPECT_DEATH(call(), "offsets decrease");
}

}  // namespace
