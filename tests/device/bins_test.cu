// device::reduce_by_index for order-free reducers, which go to bins by atomics and need no sort. Also with tiny tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/host.hpp>
#include <warpfold/runtime/workspace.hpp>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/indices.hpp"
#include "support/oracle.hpp"

#ifndef WARPFOLD_SIMULATOR
#include "support/graph.cuh"
#endif

namespace {

namespace wf = warpfold;
using namespace test;

constexpr bool tiny = wf::gpu::tuning::tiny;
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class Index, class T, class Reducer>
auto by_index(const std::vector<Index>& indices, const std::vector<T>& x, std::int64_t bins, const Reducer& reducer,
              std::int64_t skew = 0) {
  const device_array<wf::reduce_result_t<Reducer, T>> out(bins);
  wf::device::reduce_by_index(device_array<Index>(indices, skew), device_array<T>(x, skew), out, reducer);
  return out.to_host();
}

template <class T>
void expect_exact_sums(const std::vector<int>& indices, const std::vector<T>& x, std::int64_t bins, int skew = 0) {
  const auto groups = items_by_bin(indices, x, bins);
  const auto want = generate(bins, [&](std::int64_t k) { return wf::host::reduce(groups[k], wf::exact_sum{}); });
  EXPECT_TRUE(same_bits(by_index(indices, x, bins, wf::exact_sum{}, skew), want));
}

constexpr wf::plan::bin_types types = [] {
  using namespace wf::detail;
  return bin_types_of<fold_t<side::gpu, wf::exact_sum, float>, binned_input<const int*, key_is_index, const float*>>();
}();

/// Bins with copies in shared memory, without, in bands, behind a cache, in buckets, and in buckets within coarse ones.
constexpr std::int64_t few = 3;
constexpr std::int64_t some = tiny ? 77 : 4001;
constexpr std::int64_t banded = tiny ? 150 : 9001;
constexpr std::int64_t many = tiny ? 300 : 20011;
constexpr std::int64_t more = tiny ? 1021 : scaled(50021, 1100001);
constexpr std::int64_t most = tiny ? 3001 : 2200001;
constexpr std::int64_t length = tiny ? 9001 : scaled(20011, 200003);
/// Just enough items to need bins in global memory.
constexpr std::int64_t short_length = wf::gpu::tuning::max_unshared_items + 573;

wf::plan::way way(std::int64_t n, std::int64_t bins) {
  return wf::plan::way_to_bins(wf::runtime::current_machine(), types, n, bins);
}

TEST(Bins, AreWhereTheseTestsExpectThem) {
  const wf::plan::machine gpu = wf::runtime::current_machine();
  const auto scatter = [&](std::int64_t bins) { return wf::plan::plan_scatter(gpu, types, length, bins); };
  const auto buckets = [&](std::int64_t bins) { return wf::plan::plan_buckets(gpu, types, length, bins); };
  EXPECT_GT(scatter(few).shares, 1);
  EXPECT_GT(scatter(few).copies, 1);
  EXPECT_TRUE(scatter(many).is_cache);
  EXPECT_EQ(way(length, many), wf::plan::way::scatter);
  if (!on_simulator) return;  // Other GPUs have other sizes.
  EXPECT_EQ(scatter(some).copies, 1);
  EXPECT_FALSE(scatter(some).is_cache);
  EXPECT_GT(scatter(banded).bands, 1);
  EXPECT_EQ(way(length, more), wf::plan::way::buckets);
  EXPECT_EQ(buckets(more).fan_log2, 0);
  EXPECT_GT(buckets(most).fan_log2, 0);
}

TEST(BinsQuick, HoldExactSums) {
  ASSERT_TRUE(wf::plan::is_unshared(101) && !wf::plan::is_unshared(short_length));
  for (const std::int64_t bins : {few, banded, many}) {
    for (const std::int64_t n : {std::int64_t{101}, short_length}) {
      expect_exact_sums(indices_in(bins == few ? pattern::short_runs : pattern::zipf, n, bins), noise<float>(n), bins);
    }
  }
}

TEST(BinsQuick, SplitABucketWithMostOfTheItems) {
  const std::int64_t n = tiny ? 1500 : 80001;
  const std::int64_t bins = on_simulator && !tiny ? more : most;
  if (on_simulator) {
    ASSERT_LT(wf::plan::plan_buckets(wf::runtime::current_machine(), types, n, bins).share, n * 85 / 100);
  }
  expect_exact_sums(indices_in(pattern::mostly_one, n, bins), noise<float>(n), bins);
}

TEST(Bins, HoldExactSumsAtAnySkew) {
  const auto x = noise<float>(length);
  for (const pattern kind : patterns) {
    for (const std::int64_t bins : {few, some, banded, many, on_simulator && !tiny ? more : most}) {
      SCOPED_TRACE(testing::Message() << bins << " bins, pattern " << static_cast<int>(kind));
      expect_exact_sums(indices_in(kind, length, bins), x, bins);
    }
  }
  expect_exact_sums(indices_in(pattern::zipf, length, more), x, more);
}

void expect_sums_after_a_sample(pattern kind) {
  if (on_simulator && !tiny) GTEST_SKIP() << "too long for the simulator without tiny tiles";
  constexpr std::int64_t n = wf::gpu::tuning::min_sampled_items;
  constexpr std::int64_t bins = tiny ? 500 : 1 << 15;
  ASSERT_EQ(way(n, bins), wf::plan::way::either);
  // A plain loop adds these exactly.
  const auto x = generate(n, [](std::int64_t i) { return static_cast<float>(1 + i % 7); });
  const auto indices = indices_in(kind, n, bins);
  std::vector<float> want(bins);
  for (std::int64_t i = 0; i < n; ++i) want[indices[i]] += x[i];
  EXPECT_TRUE(same_bits(by_index(indices, x, bins, wf::exact_sum{}), want));
}

TEST(BinsQuick, HoldExactSumsWhereASampleShowsRepeats) { expect_sums_after_a_sample(pattern::sorted); }
TEST(Bins, HoldExactSumsWhereASampleShowsNoRepeats) { expect_sums_after_a_sample(pattern::uniform); }

TEST(Bins, TakeAnyNumberOfItemsAtAnyAddress) {
  for (const std::int64_t n : {0, 1, 7, 8, 9, 255, 256, 257, 8191, 8193, 16384, 16385}) {
    for (const int skew : {0, 1}) expect_exact_sums(indices_in(pattern::short_runs, n, 5), noise<float>(n), 5, skew);
  }
}

/// Every exponent, in pairs that cancel, with some small numbers that must survive them.
template <class T>
std::vector<T> wild(std::int64_t n) {
  using limits = std::numeric_limits<T>;
  return generate(n, [](std::int64_t i) {
    const int range = limits::max_exponent - limits::min_exponent + limits::digits;
    const T size = std::ldexp(static_cast<T>(hash(i / 3) * 0x1.fffp-33), limits::max_exponent - hash(~(i / 3)) % range);
    return i % 3 == 0 ? size : (i % 3 == 1 ? -size : limits::denorm_min() * static_cast<T>(hash(i) % 999));
  });
}

TEST(Bins, HoldExactSumsOfAnyExponents) {
  for (const std::int64_t bins : {few, many}) {
    for (const pattern kind : {pattern::uniform, pattern::sorted}) {
      const auto of_threes = indices_in(kind, length / 3 + 1, bins);
      const auto indices = generate(length, [&](std::int64_t i) { return of_threes[i / 3]; });
      expect_exact_sums(indices, wild<float>(length), bins);
      expect_exact_sums(indices, wild<double>(length), bins);
    }
  }
}

TEST(Bins, CarryWhenADigitOverflows) {
  // These have the greatest addends of their digits. The cache has fewer slots than there are bins in use.
  for (const float x : {0x1.fffffep6F, -0x1.fffffep6F, 0x1.fffffep0F}) {
    for (const std::int64_t bins : {few, many}) {
      const auto indices = indices_in(pattern::uniform, length, std::min<std::int64_t>(bins, length / 16));
      expect_exact_sums(indices, std::vector<float>(length, x), bins);
    }
  }
}

TEST(Bins, KeepInfinitiesNaNAndTheSignOfZero) {
  constexpr float huge = std::numeric_limits<float>::max();
  const std::vector<std::vector<float>> groups{{},
                                               {-0.0F},
                                               {-0.0F, 0.0F},
                                               {-0.0F, 1.5F, -1.5F},
                                               {-0.0F, 0x1p20F, -0x1p19F, -0x1p19F, 3, -1, -2},
                                               {infinity, 1},
                                               {-infinity, huge, huge},
                                               {infinity, -infinity},
                                               {1, -not_a_number},
                                               {huge, huge, -huge, -huge, -0.0F}};
  const std::vector<float> want{0, -0.0F, 0, 0, 0, infinity, -infinity, not_a_number, not_a_number, 0};
  for (const std::int64_t bins : {std::int64_t{10}, many}) {
    // Once, a few times, and so often that lanes, warps and blocks each have some.
    for (const int repeats : {1, 7, 900}) {
      std::vector<int> indices;
      std::vector<float> x;
      for (std::size_t k = 0; k < groups.size(); ++k) {
        for (const float item : groups[k]) x.insert(x.end(), repeats, item);
        indices.resize(x.size(), static_cast<int>(k));
      }
      auto got = by_index(indices, x, bins, wf::exact_sum{});
      got.resize(want.size());
      EXPECT_TRUE(same_bits(got, want)) << bins << " bins, " << repeats << " repeats";
    }
  }
}

TEST(Bins, DoWhatTheManualShows) {
  const device_array<int> indices(std::vector<int>{2, 0, 2, 2});
  const device_array<float> values(std::vector<float>{1e8F, 5, 1, -1e8F});
  const device_array<float> sums(3);
  // [scatter]
  // The indices are 2, 0, 2, 2, and the values 1e8, 5, 1, -1e8.
  wf::device::reduce_by_index(indices, values, sums, wf::exact_sum{});  // 5, 0, 1
  // [/scatter]
  EXPECT_EQ(sums.to_host(), (std::vector<float>{5, 0, 1}));
}

/// Gives memory of its own, and remembers the most that it was asked for.
struct measuring_allocator {
  std::size_t most = 0;
  wf::workspace memory;

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    most = std::max(most, bytes);
    return memory.allocate(bytes, stream);
  }
  void deallocate(void* pointer, std::size_t bytes, cudaStream_t stream) { memory.deallocate(pointer, bytes, stream); }
};

TEST(Bins, TakeMoreBinsThanItems) {
  for (const std::int64_t n : {std::int64_t{0}, std::int64_t{101}, short_length}) {
    expect_exact_sums(indices_in(pattern::uniform, n, more), noise<float>(n), more);
  }
}

TEST(Bins, NeedNoMoreScratchForMoreItems) {
  for (const std::int64_t bins : {few, many}) {
    measuring_allocator allocator;
    wf::device::reduce_by_index(device_array<int>(indices_in(pattern::uniform, length, bins)),
                                device_array<float>(noise<float>(length)), device_array<float>(bins), wf::exact_sum{},
                                {wf::context(), allocator});
    EXPECT_GT(allocator.most, 0U);
    EXPECT_LE(allocator.most, 84U * bins + 1024);
  }
}

TEST(BinsQuick, GiveEmptyOnesTheIdentityOfArgmax) {
  const auto got = by_index<int, float>({1, 0, 1}, {-4, -7, -2}, 3, wf::argmax{});
  const wf::indexed<float> want[] = {{-7, 1}, {-2, 2}, {-infinity, -1}};
  for (int k = 0; k < 3; ++k) {
    EXPECT_EQ(got[k].value, want[k].value);
    EXPECT_EQ(got[k].index, want[k].index);
  }
}

void expect_winners(const std::vector<int>& indices, const std::vector<float>& x, std::int64_t bins) {
  const auto got = by_index(indices, x, bins, wf::argmax{});
  auto want = got;
  wf::host::reduce_by_index(indices, x, want, wf::argmax{});
  for (std::int64_t k = 0; k < bins; ++k) {
    ASSERT_EQ(got[k].index, want[k].index) << "bin " << k << " of " << bins;
    ASSERT_TRUE(same_bits(got[k].value, want[k].value));
  }
}

TEST(BinsQuick, LetTheLatestOfRisingItemsWin) {
  const auto x = generate(short_length, [](std::int64_t i) { return static_cast<float>(i); });
  for (const std::int64_t bins : {few, many, more})
    expect_winners(indices_in(pattern::zipf, short_length, bins), x, bins);
}

TEST(Bins, LetTheFirstOfEqualItemsWin) {
  const float choices[] = {-1, -0.0F, 0.0F, -infinity, -1, 0.0F, 2, not_a_number, -not_a_number};
  for (const int kinds : {6, 7, 9}) {
    const auto x = generate(length, [&](std::int64_t i) { return choices[hash(~i) % kinds]; });
    for (const pattern kind : {pattern::uniform, pattern::short_runs}) {
      for (const std::int64_t bins : {few, 10 * many}) expect_winners(indices_in(kind, length, bins), x, bins);
    }
  }
}

struct is_odd {
  __host__ __device__ bool operator()(std::int64_t x) const { return x % 2 != 0; }
};
struct top_half {
  __host__ __device__ short operator()(std::int64_t x) const { return static_cast<short>(x >> 48); }
};
struct as_float {
  __host__ __device__ float operator()(std::int64_t x) const { return static_cast<float>(x); }
};

TEST(Bins, HoldEveryKindThroughTheAdaptors) {
  const auto reducer =
      wf::fuse(wf::count{}, wf::sum{}, wf::with_init(wf::min{}, std::int64_t{-5}), wf::bit_xor{}, wf::bit_and{},
               wf::mapped(top_half{}, wf::max{}), wf::mapped(is_odd{}, wf::all{}), wf::sum<__int128_t>{},
               wf::filtered(is_odd{}, wf::mapped(as_float{}, wf::fuse(wf::exact_sum{}, wf::min{}))));
  const std::int64_t n = length / 2;
  const auto x = generate(
      n, [](std::int64_t i) { return static_cast<std::int64_t>(std::uint64_t{hash(~i)} << 32 | hash(7 * i)); });
  for (const pattern kind : {pattern::zipf, pattern::short_runs}) {
    for (const std::int64_t bins : {few, many, tiny ? most : 65536}) {
      const auto indices = indices_in<std::uint16_t>(kind, n, bins);
      const auto got = by_index(indices, x, bins, reducer);
      auto want = got;
      wf::host::reduce_by_index(indices, x, want, reducer);
      EXPECT_TRUE(got == want) << bins << " bins, pattern " << static_cast<int>(kind);
    }
  }
}

/// Adds to a gradient: a null index pads, a null value is missing, and the values are picked from a table.
TEST(BinsQuick, SkipNullsAndAddOntoTheOutput) {
  const device_array<std::int64_t> indices(std::vector<std::int64_t>{2, -99, 0, 2, 2, 1});
  const device_array<int> table(std::vector<int>{1, 10, 100, 1000});
  const device_array<int> picks(std::vector<int>{0, 77, 1, 2, 3, 77});
  const device_array<std::uint8_t> valid(std::vector<std::uint8_t>{0b111101, 0b001111});
  const device_array<std::int64_t> out(std::vector<std::int64_t>{5, 6, 7});
  wf::device::reduce_by_index(wf::nullable(indices, valid.begin()),
                              wf::nullable(wf::gather(table, picks), valid.begin() + 1),
                              wf::onto(out, cuda::std::plus<>{}), wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector<std::int64_t>{15, 6, 108}));
}

TEST(BinsQuick, ReportAnIndexOutOfRange) {
  wf::status status;
  const std::pair<std::int64_t, std::int64_t> sizes[] = {
      {100, many}, {short_length, few}, {short_length, banded}, {short_length, many}, {short_length, more}};
  for (const auto& [n, bins] : sizes) {
    for (const std::int64_t bad : {std::int64_t{-1}, bins, std::int64_t{1} << 30}) {
      auto indices = indices_in(pattern::uniform, n, bins);
      indices.back() = static_cast<int>(bad);
      wf::device::reduce_by_index(device_array<int>(indices), device_array<float>(noise<float>(n)),
                                  device_array<float>(bins), wf::exact_sum{}, wf::context().reporting_to(status));
      check(cudaDeviceSynchronize());
      EXPECT_TRUE(throws<std::invalid_argument>([&] { status.check(); }, "an index is negative")) << bad;
    }
  }
}

TEST(Bins, AreAtMost2To31) {
  const auto none = wf::range(static_cast<const int*>(nullptr), 0);
  const device_array<float> out(1);
  const auto call = [&] {
    wf::device::reduce_by_index(none, device_array<float>(0), wf::range(out.begin(), (1LL << 31) + 1), wf::exact_sum{});
  };
  EXPECT_TRUE(throws<std::invalid_argument>(call, "at most 2^31 bins"));
}

// These need a real GPU, and stand here to share the kernels of the tests above.
#ifndef WARPFOLD_SIMULATOR
TEST(Bins, DoNotStallOnMillionsOfOnes) {
  constexpr std::int64_t n = 1 << 25;
  EXPECT_EQ(by_index(std::vector<int>(n), std::vector<float>(n, 1), 2, wf::exact_sum{}), (std::vector<float>{n, 0}));
}

TEST(Bins, AreClearedEachTimeThatAGraphRuns) {
  const test::stream on;
  const auto x = noise<float>(length);
  const device_array<float> values(x);
  for (const std::int64_t bins : {few, most}) {
    device_array<int> indices(length);
    const device_array<float> out(bins);
    const graph captured(on, [&] { wf::device::reduce_by_index(indices, values, out, wf::exact_sum{}, on); });
    for (const pattern kind : {pattern::mostly_one, pattern::zipf}) {
      indices.assign(indices_in(kind, length, bins));
      captured.run();
      EXPECT_TRUE(same_bits(out.to_host(), by_index(indices.to_host(), x, bins, wf::exact_sum{})));
    }
  }
}
#endif

// Without optimisation, so many atomics take minutes.
#if !defined(WARPFOLD_SIMULATOR) && !defined(__CUDACC_DEBUG__)
/// Goes round 2^22 bins, with its last items in bin 1.
struct round_robin {
  __host__ __device__ int operator()(std::int64_t i) const {
    return i >> 32 != 0 ? 1 : static_cast<int>(i % (1 << 22));
  }
};
struct every_64th {
  __host__ __device__ int operator()(std::int64_t i) const { return i % 64 == 63 ? 1 : 0; }
};
struct rising_steps {
  __host__ __device__ float operator()(std::int64_t i) const { return i >> 32 != 0 ? 3.0F : 1.0F; }
};

constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;

TEST(Bins, TakeMoreThan2To32Items) {
  constexpr std::int64_t n = two_to_32 + two_to_32 / 16;
  const device_array<std::int64_t> counts(2);
  const device_array<float> sums(2);
  const device_array<wf::indexed<float>> winners(2);
  wf::device::reduce_by_index(wf::range(computed<every_64th>{}, n), wf::range(computed<rising_steps>{}, n),
                              wf::zip(counts, sums, winners), wf::fuse(wf::count{}, wf::exact_sum{}, wf::argmax{}));
  EXPECT_EQ(counts.to_host(), (std::vector<std::int64_t>{n / 64 * 63, n / 64}));
  EXPECT_EQ(sums.to_host(), (std::vector<float>{0x1p22F * 19 * 63, 0x1p22F * 19}));
  EXPECT_EQ(winners.at(0).index, two_to_32);
  EXPECT_EQ(winners.at(1).index, two_to_32 + 63);
}

TEST(Bins, MoveMoreThan2To32ItemsIntoBuckets) {
  constexpr std::int64_t n = two_to_32 + 12345;
  if (!has_free_memory(9 * n)) GTEST_SKIP() << "the GPU has too little memory";
  const device_array<std::int64_t> counts(1 << 22);
  const auto indices = wf::range(computed<round_robin>{}, n);
  wf::device::reduce_by_index(indices, indices, counts, wf::count{});
  std::vector<std::int64_t> want(1 << 22, 1 << 10);
  want[1] += 12345;
  EXPECT_TRUE(counts.to_host() == want);
}
#endif

}  // namespace
