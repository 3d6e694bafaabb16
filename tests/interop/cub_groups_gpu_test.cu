// One source against the DeviceSegmentedReduce and DeviceRunLengthEncode of CUB and of warpfold.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <limits>
#include <numeric>
#include <vector>
#include <warpfold/interop/cub.cuh>

#include "interop/cub_calls.cuh"
#include "support/device.cuh"
#include "support/graph.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

struct of_cub {
  using segmented = cub::DeviceSegmentedReduce;
  using run_length = cub::DeviceRunLengthEncode;
};

struct of_warpfold {
  using segmented = wf::DeviceSegmentedReduce;
  using run_length = wf::DeviceRunLengthEncode;
};

template <class Library>
class EitherLibrary : public testing::Test {};
using libraries = testing::Types<of_cub, of_warpfold>;
TYPED_TEST_SUITE(EitherLibrary, libraries);

/// Segments in no order: some overlap, one is long, and the last is empty.
struct segments {
  std::vector<float> x = small_numbers(200'000);
  std::vector<int> begins{700, 0, 5, 150'000, 3, 9};
  std::vector<int> ends{1700, 200'000, 6, 150'077, 20, 9};
  std::int64_t count = 6;
  device_array<float> in{x};
  device_array<int> firsts{begins};
  device_array<int> lasts{ends};

  /// `result(first, last)` for each.
  template <class Result>
  auto each(Result result) const {
    return generate(count, [&](std::int64_t s) { return result(x.data() + begins[s], x.data() + ends[s]); });
  }
  [[nodiscard]] std::vector<float> sums(float init) const {
    return each([=](const float* first, const float* last) { return std::accumulate(first, last, init); });
  }
};

TYPED_TEST(EitherLibrary, SumsSegmentsWithAnyBounds) {
  const segments all;
  const device_array<float> out(all.count);
  run([&](void* temp, std::size_t& bytes) {
    return TypeParam::segmented::Sum(temp, bytes, all.in.begin(), out.begin(), all.count, all.firsts.begin(),
                                     all.lasts.begin(), 0);  // NOLINT(modernize-use-nullptr): as old callers write it
  });
  EXPECT_EQ(out.to_host(), all.sums(0));
  run([&](void* temp, std::size_t& bytes) {
    return TypeParam::segmented::Reduce(temp, bytes, all.in.begin(), out.begin(), all.count, all.firsts.begin(),
                                        all.lasts.begin(), cuda::std::plus<>{}, 100.0F);
  });
  EXPECT_EQ(out.to_host(), all.sums(100));
}

TYPED_TEST(EitherLibrary, CountsIndicesWithinASegmentAndGivesLimitsForAnEmptyOne) {
  const segments all;
  const device_array<cub::KeyValuePair<int, float>> out(all.count);
  run([&](void* temp, std::size_t& bytes) {
    return TypeParam::segmented::ArgMin(temp, bytes, all.in.begin(), out.begin(), all.count, all.firsts.begin(),
                                        all.lasts.begin());
  });
  const auto want = all.each([](const float* first, const float* last) {
    const float* least = std::min_element(first, last);
    return first == last ? std::pair(1, std::numeric_limits<float>::max())
                         : std::pair(static_cast<int>(least - first), *least);
  });
  EXPECT_EQ(generate(all.count, [&](std::int64_t s) { return std::pair(out.at(s).key, out.at(s).value); }), want);
}

TYPED_TEST(EitherLibrary, EncodesRunsIntoOutputsThatJustHoldThem) {
  const int n = 300'000;
  const auto offsets = offsets_with(n, [](std::int64_t s) { return 1 + hash(s) % (s % 100 == 0 ? 20'000 : 9); });
  const auto runs = static_cast<std::int64_t>(offsets.size()) - 1;
  const device_array<int> in(keys_of(offsets));
  const device_array<int> keys(runs);
  const device_array<int> lengths(runs);
  const auto count = result_of<int>([&](void* temp, std::size_t& bytes, int* out) {
    return TypeParam::run_length::Encode(temp, bytes, in.begin(), keys.begin(), lengths.begin(), out, n);
  });
  EXPECT_EQ(count, runs);
  EXPECT_EQ(keys.to_host(), generate(runs, [](std::int64_t i) { return static_cast<int>(i); }));
  EXPECT_EQ(lengths.to_host(),
            for_segments(offsets, [](auto begin, auto end) { return static_cast<int>(end - begin); }));
}

template <class Library>
class EitherNewLibrary : public testing::Test {};
#if CUB_VERSION >= 300500
using new_libraries = libraries;
#else
using new_libraries = testing::Types<of_warpfold>;
#endif
TYPED_TEST_SUITE(EitherNewLibrary, new_libraries);

TYPED_TEST(EitherNewLibrary, ReducesSegmentsOfOneSize) {
  const auto x = small_numbers(300'000);
  const device_array<float> in(x);
  for (const int size : {0, 3, 1000, 100'000}) {
    const std::int64_t count = in.size() / std::max(size, 30);
    const auto first = [&](std::int64_t s) { return x.data() + s * size; };
    const device_array<float> sums(count);
    run([&](void* temp, std::size_t& bytes) {
      return TypeParam::segmented::Sum(temp, bytes, in.begin(), sums.begin(), count, size, cudaStream_t{});
    });
    EXPECT_EQ(sums.to_host(), generate(count, [&](auto s) { return std::accumulate(first(s), first(s + 1), 0.0F); }));

    const device_array<cuda::std::pair<int, float>> greatest(count);
    check(TypeParam::segmented::ArgMax(in.begin(), greatest.begin(), count, size));
    const auto found = greatest.to_host();
    for (std::int64_t s = 0; s < count; ++s) {
      ASSERT_EQ(found[s].first, size == 0 ? 1 : std::max_element(first(s), first(s + 1)) - first(s)) << size;
      ASSERT_EQ(found[s].second, size == 0 ? std::numeric_limits<float>::lowest() : first(s)[found[s].first]);
    }
  }
}

TYPED_TEST(EitherNewLibrary, NeedsNoScratchAndCanBeCaptured) {
  const segments all;
  const device_array<float> sums(all.count);
  const device_array<int> in(std::vector{4, 4, 2, 4});
  const device_array<int> keys(3);
  const device_array<int> lengths(3);
  const device_array<int> runs(1);
  const stream on;
  const cuda::stream_ref env{cudaStream_t{on}};
  const graph both(on, [&] {
    check(
        TypeParam::segmented::Sum(all.in.begin(), sums.begin(), all.count, all.firsts.begin(), all.lasts.begin(), env));
    check(TypeParam::run_length::Encode(in.begin(), keys.begin(), lengths.begin(), runs.begin(), 4, env));
  });
  both.run();
  EXPECT_EQ(sums.to_host(), all.sums(0));
  EXPECT_EQ(keys.to_host(), (std::vector{4, 2, 4}));
  EXPECT_EQ(lengths.to_host(), (std::vector{2, 1, 1}));
}

TEST(UnlikeCub, ASegmentHasTheBitsOfItsOwnTree) {
  const auto x = noise<float>(30'003);
  const device_array<float> in(x);
  const device_array<int> offsets(std::vector{0, 10'001, 20'002, 30'003});
  const device_array<float> by_size(3);
  const device_array<float> by_bounds(3);
  check(wf::DeviceSegmentedReduce::Sum(in.begin(), by_size.begin(), 3, 10'001));
  check(wf::DeviceSegmentedReduce::Sum(in.begin(), by_bounds.begin(), 3, offsets.begin(), offsets.begin() + 1));
  const auto want = generate(3, [&](std::int64_t s) { return tree(x.data() + 10'001 * s, 10'001, add{}); });
  EXPECT_TRUE(same_bits(by_size.to_host(), want));
  EXPECT_TRUE(same_bits(by_bounds.to_host(), want));
}

TEST(UnlikeCub, ASegmentThatEndsBeforeItBeginsIsEmptyWhereverItLies) {
  const device_array<float> in(small_numbers(50));
  const device_array<int> bounds(std::vector{40, -1, -2});
  const device_array<cub::KeyValuePair<int, float>> out(2);
  check(wf::DeviceSegmentedReduce::ArgMin(in.begin(), out.begin(), 2, bounds.begin(), bounds.begin() + 1));
  for (const auto& found : out.to_host()) {
    EXPECT_EQ(std::pair(found.key, found.value), std::pair(1, std::numeric_limits<float>::max()));
  }
}

TEST(UnlikeCub, NoSegmentsStillGiveASizeToAllocate) {
  float* const none = nullptr;
  int* const no_bounds = nullptr;
  run([&](void* temp, std::size_t& bytes) {
    return wf::DeviceSegmentedReduce::Sum(temp, bytes, none, none, 0, no_bounds, no_bounds);
  });
}

TEST(UnlikeCub, BadSegmentsGiveACode) {
  const device_array<float> data(10);
  const auto sum = [&](float* out, std::int64_t count, int size) {
    return wf::DeviceSegmentedReduce::Sum(data.begin(), out, count, size);
  };
  EXPECT_EQ(sum(data.begin() + 8, -1, 2), cudaErrorInvalidValue);
  EXPECT_EQ(sum(data.begin() + 8, 2, -1), cudaErrorInvalidValue);
  EXPECT_EQ(sum(data.begin() + 7, 2, 4), cudaErrorInvalidValue);
  EXPECT_EQ(sum(data.begin() + 8, std::int64_t{1} << 61, 1000), cudaErrorInvalidValue);
}

}  // namespace
