// device::reduce_by_key and its host twin, also with tiny tiles.
#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

#ifdef WARPFOLD_SIMULATOR
#include <simt/simt.hpp>
#endif

namespace {

namespace wf = warpfold;
using namespace test;

template <class Key, class Result>
struct runs {
  std::vector<Key> keys;
  std::vector<Result> values;
};

/// With outputs of exactly `count` runs.
template <class Key, class Value, class Reducer, class... Equal>
auto by_key(const std::vector<Key>& keys, const std::vector<Value>& values, std::int64_t count, Reducer reducer,
            Equal... equal) {
  using result = wf::reduce_result_t<Reducer, Value>;
  const device_array<Key> out_keys(count);
  const device_array<result> out_values(count);
  const std::int64_t skew = count % 3;
  EXPECT_EQ(wf::device::reduce_by_key(device_array<Key>(keys, skew), device_array<Value>(values, skew / 2), out_keys,
                                      out_values, reducer, equal...),
            count);
  return runs<Key, result>{out_keys.to_host(), out_values.to_host()};
}

void expect_intervals(const std::vector<int>& keys) {
  const auto offsets = runs_of(keys);
  const auto got = by_key(keys, intervals(offsets.back()), std::ptrdiff_t(offsets.size()) - 1, concatenate{});
  EXPECT_TRUE(same_bits(got.keys, for_segments(offsets, [&](auto begin, auto /*end*/) { return keys[begin]; })));
  EXPECT_TRUE(same_bits(got.values, for_segments(offsets, between)));
}

std::vector<int> digits(std::int64_t n) {
  return generate(n, [](std::int64_t i) { return static_cast<int>(hash(i) % 10); });
}

TEST(ReduceByKey, JoinsEachRunInOrderAtAnyLength) {
  for (const std::int64_t n : lengths(70, scaled(1 << 15, 1 << 20))) {
    SCOPED_TRACE(n);
    expect_intervals(digits(n));
  }
}

/// A few tiles, and more than the GPU has blocks for.
std::vector<std::int64_t> both_kinds_of_length() { return {scaled(13001, 32767), scaled(60001, 4200001)}; }

TEST(ReduceByKey, JoinsRunsOfAnyLengthWhereverTheyEnd) {
  for (const std::int64_t n : both_kinds_of_length()) {
    for (const auto& offsets : cuts_of(n)) expect_intervals(keys_of(offsets));
  }
}

using interval_job = wf::detail::runs_job<wf::detail::fold_t<wf::detail::side::gpu, concatenate, interval>, const int*,
                                          const interval*, int*, interval*, std::int64_t*, wf::detail::equality>;

wf::plan::runs_plan plan_for(std::int64_t n) {
  return wf::plan::plan_runs(wf::runtime::current_machine(),
                             wf::detail::group_types_of<interval_job::fold_type, const interval*>(sizeof(int)),
                             interval_job::max_warp_keys, n);
}

/// About the shortest input whose plan is `wanted`.
template <class Predicate>
std::int64_t length_where(const Predicate& wanted) {
  std::int64_t n = 4100;
  while (!wanted(plan_for(n))) n += n / 8;
  return n;
}

TEST(ReduceByKeyQuick, JoinsLongRunsInOneLaunchAndLeavesItsTicketsZero) {
  expect_intervals({});
  expect_intervals(digits(33));
  const std::int64_t n = length_where([](const auto& plan) { return plan.windows > 40 && plan.tiles > 2; });
  ASSERT_TRUE(plan_for(n).is_one_launch);
  for (int turn = 0; turn < 2; ++turn) expect_intervals(keys_of({0, 1, 2, 40, 700, 1024, 4000 + turn, 4002, n}));
}

TEST(ReduceByKey, JoinsLongRunsInALastLaunch) {
  const std::int64_t n = length_where([](const auto& plan) { return !plan.is_one_launch; });
  // So many chunks that a block joins their partials.
  ASSERT_GT((n - 4001) >> plan_for(n).chunk_log2, 32 * wf::gpu::tuning::join_pack(sizeof(interval)));
  expect_intervals(keys_of({0, 1, 2, 40, 700, 1024, 4000, 4001, n}));
}

/// Has runs of one or two items, and now and then a long one.
std::vector<std::int64_t> dense_cut() {
  const std::int64_t n =
      length_where([](const auto& plan) { return plan.warp_keys >= interval_job::max_warp_keys / 2; });
  return offsets_with(n, [](std::int64_t s) { return 1 + hash(s) % (s % 300 == 0 ? 700 >> s % 7 : 2); });
}

TEST(ReduceByKeyQuick, ReducesCrowdsOfRunsInRegisters) {
  static_assert(wf::detail::dense_runs<interval_job>::is_possible);
  expect_intervals(keys_of(dense_cut()));
}

TEST(ReduceByKey, FillsAShortOutputFromACrowdOfRuns) {
  const auto offsets = dense_cut();
  const auto want = for_segments(offsets, between);
  const device_array<int> keys(keys_of(offsets));
  const device_array<interval> values(intervals(keys.size()));
  for (const std::int64_t room : {0, 1, 77, 1500}) {
    const device_array<int> out_keys(room);
    const device_array<interval> out(room + 1);
    const device_array<std::int64_t> count(1);
    wf::device::reduce_by_key_into(keys, values, out_keys, wf::range(out.begin(), room), count.begin(), concatenate{});
    auto got = out.to_host();
    EXPECT_TRUE(is_poison(got.back()));
    got.pop_back();
    EXPECT_TRUE(same_bits(got, std::vector(want.begin(), want.begin() + room)));
  }
}

// Under initcheck, this shows whether a tile leaves padding unwritten for the next kernel's wide loads.
TEST(ReduceByKeyQuick, TakesAccumulatorsWithPadding) {
  const std::vector<std::int64_t> offsets{0, 5, 20000, 33000};
  const auto keys = keys_of(offsets);
  const auto values = generate(33000, [](std::int64_t i) { return static_cast<std::int8_t>(i == 6000 ? 9 : 1); });
  EXPECT_EQ(by_key(keys, values, 3, wf::max{}).values, (std::vector<std::int8_t>{1, 9, 1}));

  const device_array<std::int8_t> best(3);
  const device_array<std::int64_t> where(3);
  wf::device::reduce_by_key(device_array<int>(keys), device_array<std::int8_t>(values), wf::range(discard{}, 3),
                            wf::zip(best, where), wf::argmax{});
  EXPECT_EQ(where.to_host(), (std::vector<std::int64_t>{0, 6000, 20000}));
}

void expect_float_sums(std::int64_t n) {
  const auto x = noise<float>(n);
  for (const auto& offsets : cuts_of(n)) {
    const auto keys = keys_of(offsets);
    const auto want = for_segments(offsets, [&](auto a, auto b) { return tree(x.data() + a, b - a, add{}); });
    EXPECT_TRUE(same_bits(by_key(keys, x, keys.back() + 1, wf::sum{}).values, want));

    std::vector<int> host_keys(want.size());
    std::vector<float> host_sums(want.size());
    EXPECT_EQ(wf::host::reduce_by_key(keys, x, host_keys, host_sums, wf::sum{}), keys.back() + 1);
    EXPECT_TRUE(same_bits(host_sums, want));
    EXPECT_EQ(host_keys.back(), keys.back());
  }
}

TEST(ReduceByKey, FloatSumsHaveTheBitsOfTheirOwnTreeAndOfTheHost) {
  for (const std::int64_t n : both_kinds_of_length()) expect_float_sums(n);
}

TEST(ReduceByKey, OneRunOverManyTilesHasTheBitsOfReduce) {
  const auto x = noise<float>(scaled(1 << 20, 1 << 25) + 77);
  EXPECT_TRUE(same_bits(by_key(std::vector<int>(x.size(), 7), x, 1, wf::sum{}).values[0], tree(x, add{})));
}

#ifdef WARPFOLD_SIMULATOR
TEST(ReduceByKey, DoesNotHangWhenTheLastBlockStartsFirstAndAlone) {
  const simt::scoped_schedule schedule({simt::default_seed(), 1, simt::block_order::reverse});
  expect_intervals(digits(5000));
  expect_intervals(digits(150000));
  expect_intervals(keys_of({0, 5, 90000, 150000}));
}
#endif

struct same_tens {
  __host__ __device__ bool operator()(int a, int b) const { return a / 10 == b / 10; }
};

TEST(ReduceByKey, ReportsTheFirstKeyOfARunAndCountsItsItems) {
  const std::vector keys{10, 11, 12, 20, 21};
  const auto got = by_key(keys, keys, 2, wf::count{}, same_tens{});
  EXPECT_EQ(got.keys, (std::vector{10, 20}));
  EXPECT_EQ(got.values, (std::vector<std::int64_t>{3, 2}));

  const auto many = generate(40000, [](std::int64_t i) { return static_cast<int>(i); });
  const auto tens = by_key(many, many, 4000, wf::count{}, same_tens{});
  EXPECT_EQ(tens.keys, generate(4000, [](std::int64_t i) { return static_cast<int>(10 * i); }));
  EXPECT_EQ(tens.values, std::vector<std::int64_t>(4000, 10));
}

TEST(ReduceByKey, AKeyUnequalToItselfIsARunOfItsOwn) {
  const std::vector keys{std::numeric_limits<float>::quiet_NaN(), 2.0F, 2.0F};
  EXPECT_EQ(by_key(keys, std::vector{5.0F, 6.0F, 7.0F}, 2, wf::sum{}).values, (std::vector{5.0F, 13.0F}));
}

/// Sees only the values 1 to `last`, and only keys that are there.
struct guarded {
  int last;
  __host__ __device__ int operator()(int a, int b) const {
    forbid(a < 1 || b > last || a >= b, "the operator saw garbage");
    return b;
  }
};

struct guarded_equal {
  __host__ __device__ bool operator()(int a, int b) const {
    forbid(a < 1 || b > 3 || a > b, "the predicate saw garbage");
    return a == b;
  }
};

TEST(ReduceByKey, OperatorAndPredicateSeeRealItemsOnly) {
  for (const int n : {1001, 2501, 40001}) {
    const int length = 2 * (n / 5);
    const auto keys = generate(n, [&](std::int64_t i) { return static_cast<int>(i / length + 1); });
    const auto values = generate(n, [](std::int64_t i) { return static_cast<int>(i + 1); });
    EXPECT_EQ(by_key(keys, values, 3, guarded{n}, guarded_equal{}).values, (std::vector{length, 2 * length, n}));
  }
}

using wide = blob<std::uint64_t, 128>;

struct same_first_word {
  __host__ __device__ bool operator()(const wide& a, const wide& b) const { return a.data.at[0] == b.data.at[0]; }
};

// These never take just one launch.
TEST(ReduceByKeyQuick, TakesKeysAndValuesOfAKibibyte) {
  const std::vector<std::int64_t> offsets{0, 1, 31, 32, 200, 203, 1500};
  const auto numbers = keys_of(offsets);
  const auto values = generate(1500, wide::make);
  const auto got = by_key(generate(1500, [&](std::int64_t i) { return wide::make(numbers[i]); }), values, 6, twist{},
                          same_first_word{});
  EXPECT_TRUE(same_bits(got.keys, generate(6, wide::make)));
  EXPECT_TRUE(
      same_bits(got.values, for_segments(offsets, [&](auto a, auto b) { return loop(values, a, b, twist{}); })));
}

TEST(ReduceByKey, TakesZippedKeysAndIndicesOfTheWholeInput) {
  for (const std::int64_t fifth : {1, 500, 9000}) {
    const auto in_fifths = [&](const auto& parts) {
      return generate(5 * fifth, [&](std::int64_t i) { return parts[i / fifth]; });
    };
    const device_array<std::int8_t> first(in_fifths(std::vector<std::int8_t>{1, 1, 1, 2, 2}));
    const device_array<double> second(in_fifths(std::vector{5.0, 5.0, 6.0, 6.0, 6.0}));
    const device_array<std::int8_t> out_first(3);
    const device_array<wf::indexed<std::int64_t>> out(3);
    EXPECT_EQ(wf::device::reduce_by_key(wf::zip(first, second), wf::range(computed<position>{}, 5 * fifth),
                                        wf::zip(out_first, wf::range(discard{}, 3)), out, wf::argmax{}),
              3);
    EXPECT_EQ(out_first.to_host(), (std::vector<std::int8_t>{1, 1, 2}));
    EXPECT_EQ(out.at(0).index, 2 * fifth - 1);
    EXPECT_EQ(out.at(2).index, 5 * fifth - 1);
  }
}

void expect_short_outputs_filled(std::int64_t n) {
  const auto offsets = offsets_with(n, [&](std::int64_t /*s*/) { return n / 10; });
  const device_array<int> keys(keys_of(offsets));
  const device_array<interval> values(intervals(n));
  const device_array<int> out_keys(10);
  const device_array<interval> out_values(10);
  const auto short_keys = wf::range(out_keys.begin(), 3);
  const auto short_values = wf::range(out_values.begin(), 5);
  EXPECT_TRUE(throws<std::length_error>(
      [&] { wf::device::reduce_by_key(keys, values, short_keys, short_values, concatenate{}); }, "10 runs"));

  const device_array<std::int64_t> count(1);
  wf::device::reduce_by_key_into(keys, values, short_keys, short_values, count.begin(), concatenate{});
  EXPECT_EQ(count.at(0), 10);
  for (int run = 0; run < 10; ++run) {
    EXPECT_TRUE(run < 3 ? out_keys.at(run) == run : is_poison(out_keys.at(run))) << run;
    EXPECT_TRUE(run < 5 ? out_values.at(run) == between(offsets[run], offsets[run + 1])
                        : is_poison(out_values.at(run)));
  }
}

TEST(ReduceByKey, ShortOutputsAreFilledAndTheTrueCountIsReported) {
  for (const std::int64_t n : {9000, 90000}) {
    expect_short_outputs_filled(n);
    expect_intervals(keys_of({0, n}));  // The runs that were dropped have left nothing behind.
  }
}

TEST(ReduceByKey, ThrowsForAResultOrKeyThatItsOutputCannotHoldAndLeavesTheGpuUsable) {
  const device_array<std::int8_t> narrow(2);
  const device_array<int> wide_enough(2);
  const device_array<int> out(2);
  const device_array<int> keys(std::vector{1, 1, 1, 300});
  const auto sums_of = [&](int value, const auto& out_keys) {
    return wf::device::reduce_by_key(keys, device_array<int>(std::vector(4, value)), out_keys, out, wf::sum{});
  };
  EXPECT_TRUE(throws<std::invalid_argument>([&] { sums_of(1'000'000'000, wide_enough); }, "does not fit"));
  EXPECT_TRUE(throws<std::invalid_argument>([&] { sums_of(1, narrow); }, "does not fit"));
  EXPECT_EQ(sums_of(7, wide_enough), 2);
  EXPECT_EQ(out.to_host(), (std::vector{21, 7}));
}

TEST(ReduceByKey, RefusesBadArgumentsBeforeItWrites) {
  const device_array<int> keys(digits(200));
  const device_array<interval> values(intervals(200));
  const device_array<int> out_keys(200);
  const device_array<interval> out(200);
  const device_array<std::int8_t> count(1);
  const auto refuses = [](const auto& call, const char* words) { return throws<std::invalid_argument>(call, words); };
  EXPECT_TRUE(
      refuses([&] { wf::device::reduce_by_key(wf::range(keys.begin(), 9), values, out_keys, out, concatenate{}); },
              "differ in size"));
  EXPECT_TRUE(refuses([&] { wf::device::reduce_by_key(keys, values, keys, out, concatenate{}); }, "overlaps"));
  EXPECT_TRUE(
      refuses([&] { wf::device::reduce_by_key_into(keys, values, out_keys, out, count.begin(), concatenate{}); },
              "might not hold"));
  EXPECT_TRUE(is_poison(out.at(0)));
}

}  // namespace
