// device::group_by, group_by_into and their host twin. Also with tiny tiles.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <stdexcept>
#include <tuple>
#include <vector>
#include <warpfold/device/group_by.cuh>
#include <warpfold/host.hpp>
#include <warpfold/sort.cuh>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/indices.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

/// Enough for the waiting call to start from a sample.
constexpr std::int64_t sampled = wf::gpu::tuning::tiny ? 3001 : scaled(0, wf::gpu::tuning::max_unsampled_keys + 77);

template <class Key, class Result>
struct groups {
  std::vector<Key> keys;
  std::vector<Result> results;
};

template <class Key, class Reducer>
auto expected_groups(const std::vector<Key>& keys, const std::vector<float>& x, const Reducer& reducer) {
  std::map<Key, std::vector<float>> items;
  for (std::size_t i = 0; i < x.size(); ++i) items[keys[i]].push_back(x[i]);
  groups<Key, wf::reduce_result_t<Reducer, float>> want;
  for (const auto& [key, theirs] : items) {
    want.keys.push_back(key);
    want.results.push_back(wf::host::reduce(theirs, reducer));
  }
  return want;
}

enum class call : std::uint8_t { waiting, into, host };

template <class Reducer>
void expect_groups(const std::vector<std::int64_t>& keys, const Reducer& reducer, call which = call::waiting) {
  const auto x = noise<float>(static_cast<std::int64_t>(keys.size()));
  const auto want = expected_groups(keys, x, reducer);
  const auto count = static_cast<std::int64_t>(want.keys.size());
  groups<std::int64_t, float> got{std::vector<std::int64_t>(want.keys.size()), std::vector<float>(want.keys.size())};
  if (which == call::host) {
    EXPECT_EQ(wf::host::group_by(keys, x, got.keys, got.results, reducer), count);
  } else {
    const device_array<std::int64_t> in_keys(keys, 1);
    const device_array<float> in(x);
    const device_array<std::int64_t> out_keys(count);
    const device_array<float> out(count);
    if (which == call::waiting) {
      EXPECT_EQ(wf::device::group_by(in_keys, in, out_keys, out, reducer), count);
    } else {
      const device_array<std::int64_t> out_count(1);
      wf::device::group_by_into(in_keys, in, out_keys, out, out_count.begin(), reducer);
      EXPECT_EQ(out_count.at(0), count);
    }
    got = {out_keys.to_host(), out.to_host()};
  }
  EXPECT_TRUE(same_bits(got.keys, want.keys));
  EXPECT_TRUE(same_bits(got.results, want.results));
}

std::vector<std::int64_t> keys_in(pattern kind, std::int64_t n, std::int64_t distinct, std::int64_t first,
                                  std::int64_t step) {
  auto keys = indices_in<std::int64_t>(kind, n, distinct);
  for (std::int64_t& key : keys) key = first + key * step;
  return keys;
}

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::lowest();

TEST(GroupByQuick, GivesEachKeyTheBitsOfItsItemsAlone) {
  expect_groups(keys_in(pattern::zipf, 900, 200, -300, 3), wf::exact_sum{});
  expect_groups(keys_in(pattern::zipf, 900, 200, -300, 3), wf::sum{});
}

TEST(GroupBy, TakesKeysOfAnySpan) {
  // One key, as bins, in 32 bits, in 40 bits that share the others, in 40 around zero, and in all 64.
  const std::pair<std::int64_t, std::int64_t> spans[] = {
      {7, 0}, {-20, 1}, {lowest, 1 << 20}, {1LL << 50, 1LL << 32}, {-(1LL << 39), 1LL << 32}, {lowest / 2, 1LL << 55}};
  for (const auto& [first, step] : spans) {
    SCOPED_TRACE(testing::Message() << "from " << first << " in steps of " << step);
    const auto keys = keys_in(pattern::uniform, 2500, 250, first, step);
    for (const call which : {call::waiting, call::into, call::host}) {
      expect_groups(keys, wf::sum{}, which);
      expect_groups(keys, wf::exact_sum{}, which);
    }
  }
}

TEST(GroupBy, TakesNoItemsOrOne) {
  for (const call which : {call::waiting, call::into, call::host}) {
    expect_groups({}, wf::exact_sum{}, which);
    expect_groups({lowest}, wf::exact_sum{}, which);
    expect_groups({-1 - lowest, lowest}, wf::sum{}, which);
  }
}

TEST(GroupBy, FindsKeysThatItsSampleMisses) {
  if (sampled == 0) GTEST_SKIP() << "too long for the simulator without tiny tiles";
  for (const std::int64_t stray : {std::int64_t{3}, std::int64_t{-40}, lowest}) {
    auto keys = keys_in(pattern::uniform, sampled, 6, 0, 1);
    keys[1] = stray;
    expect_groups(keys, wf::exact_sum{});
  }
  expect_groups(keys_in(pattern::uniform, sampled, 9, lowest / 2, 1LL << 60 >> 1), wf::sum{});
}

/// Keys all over the 64 bits, with the least three among them, since the kernels use their codes as marks too.
std::vector<std::int64_t> hashed_keys(pattern kind, std::int64_t distinct) {
  auto keys = indices_in<std::int64_t>(kind, sampled, distinct);
  for (std::int64_t& key : keys)
    key = static_cast<std::int64_t>(static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U) ^ lowest;
  for (int i = 0; i < 3; ++i) keys[5 + i] = lowest + i;
  return keys;
}

std::int64_t most_ranked() { return wf::plan::plan_dictionary(wf::runtime::current_machine(), sampled).capacity; }

TEST(GroupByQuick, SortsFewKeysOfManyBitsByTheirRanks) {
  if (sampled == 0) GTEST_SKIP() << "too long for the simulator without tiny tiles";
  ASSERT_LT(20, most_ranked());
  expect_groups(hashed_keys(pattern::zipf, 20), wf::sum{});
}

TEST(GroupBy, TakesAsManyKeysAsItCanRankAndMore) {
  if (sampled == 0) GTEST_SKIP() << "too long for the simulator without tiny tiles";
  // One frequent key makes the sample look as if there were few.
  for (const std::int64_t others : {most_ranked() - 1, most_ranked(), sampled / 4}) {
    std::vector<std::int64_t> keys(sampled, -1 - lowest);
    for (std::int64_t i = 0; i < others; ++i) keys[4 * i + 1] = lowest / 2 + (i << 40);
    expect_groups(keys, wf::exact_sum{});
  }
}

TEST(GroupBy, FillsShortOutputsAndThrows) {
  const device_array<std::int64_t> keys(std::vector<std::int64_t>{9, 2, 5, 2});
  const device_array<float> x(std::vector<float>{1, 2, 4, 8});
  const auto expect_short = [&](const auto& reducer) {
    const device_array<std::int64_t> out_keys(1);
    const device_array<float> out(2);
    EXPECT_TRUE(throws<std::length_error>([&] { wf::device::group_by(keys, x, out_keys, out, reducer); }, "3 groups"));
    EXPECT_EQ(out_keys.at(0), 2);
    EXPECT_EQ(out.to_host(), (std::vector<float>{10, 4}));
  };
  expect_short(wf::sum{});
  expect_short(wf::exact_sum{});
}

TEST(GroupBy, MakesOneKeyOfBothZerosAndOneOfAllNaN) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> keys{-nan, -0.0F, infinity, 1e-45F, 0.0F, nan, -infinity, -0.0F};
  const std::vector<float> x{1, 2, 4, 8, 16, 32, 64, 128};
  const auto expect_right = [&](std::vector<float> got_keys, const std::vector<float>& got) {
    EXPECT_TRUE(std::isnan(got_keys[4]));
    got_keys.pop_back();
    EXPECT_TRUE(same_bits(got_keys, {-infinity, 0.0F, 1e-45F, infinity}));
    EXPECT_EQ(got, (std::vector<float>{64, 146, 8, 4, 33}));
  };
  const device_array<float> out_keys(5);
  const device_array<float> out(5);
  EXPECT_EQ(wf::device::group_by(device_array<float>(keys), device_array<float>(x), out_keys, out, wf::sum{}), 5);
  expect_right(out_keys.to_host(), out.to_host());
  std::vector<float> host_keys(5);
  std::vector<float> on_host(5);
  EXPECT_EQ(wf::host::group_by(keys, x, host_keys, on_host, wf::sum{}), 5);
  expect_right(host_keys, on_host);
}

TEST(GroupByQuick, KeepsAKeyWhoseItemsCancelOrAreNull) {
  const device_array<std::int8_t> keys(std::vector<std::int8_t>{5, -128, 5, 127});
  const device_array<int> x(std::vector<int>{3, 9, -3, 4});
  const device_array<std::uint8_t> valid(std::vector<std::uint8_t>{0b1101});
  const device_array<int> out_keys(3);
  const device_array<int> out(3);
  const device_array<int> count(1);
  wf::device::group_by_into(keys, wf::nullable(x, valid.begin()), out_keys, out, count.begin(), wf::sum{});
  EXPECT_EQ(count.at(0), 3);
  EXPECT_EQ(out_keys.to_host(), (std::vector<int>{-128, 5, 127}));
  EXPECT_EQ(out.to_host(), (std::vector<int>{0, 0, 4}));
}

// On a GPU this would compile three more sorts, and its kernels are those of the tests above.
#ifdef WARPFOLD_SIMULATOR
TEST(GroupBy, OrdersZippedKeysByTheirFirstColumnFirst) {
  constexpr std::int64_t n = 1500;
  const auto x = noise<float>(n);
  // As bins, in one code of 32 bits, in one of 64, and in several.
  for (const int shift : {0, 12, 40, 100}) {
    const auto wide =
        generate(n, [&](std::int64_t i) { return (__int128_t{hash(i) % 5} - 2) * (__int128_t{1} << shift); });
    const auto narrow = generate(n, [](std::int64_t i) { return static_cast<short>(hash(~i) % 7 - 3); });
    const auto keys = generate(n, [&](std::int64_t i) {
      return std::tuple(narrow[i], shift == 100 ? wide[i] + hash(i * 3) % 2 : wide[i] + (__int128_t{3} << shift));
    });
    std::map<std::tuple<short, __int128_t>, std::int64_t> want;
    for (std::int64_t i = 0; i < n; ++i) {
      if (const auto [at, is_new] = want.emplace(keys[i], i); !is_new && x[i] > x[at->second]) at->second = i;
    }

    const device_array<short> firsts(narrow);
    const device_array<__int128_t> seconds(generate(n, [&](std::int64_t i) { return std::get<1>(keys[i]); }));
    const device_array<short> out_firsts(n);
    const device_array<__int128_t> out_seconds(n);
    const device_array<wf::indexed<float>> out(n);
    ASSERT_EQ(wf::device::group_by(wf::zip(firsts, seconds), device_array<float>(x), wf::zip(out_firsts, out_seconds),
                                   out, wf::argmax{}),
              static_cast<std::int64_t>(want.size()));
    std::int64_t group = 0;
    for (const auto& [key, winner] : want) {
      EXPECT_TRUE(std::tuple(out_firsts.at(group), out_seconds.at(group)) == key) << shift << ": " << group;
      EXPECT_EQ(out.at(group++).index, winner);
    }
  }
}
#endif

}  // namespace
