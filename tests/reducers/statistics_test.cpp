// mean, moments and logsumexp on the host: their accuracy and their special values.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>
#include <warpfold/host.hpp>

#include "support/data.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct wide_moments {
  long double mean = 0;
  long double variance = 0;
};

/// Two passes in `long double`, about the last item.
template <class T>
wide_moments two_passes(const std::vector<T>& x) {
  const long double pivot = x.back();
  long double shift = 0;
  for (const T item : x) shift += item - pivot;
  shift /= x.size();
  long double squares = 0;
  for (const T item : x) squares += (item - pivot - shift) * (item - pivot - shift);
  return {pivot + shift, squares / x.size()};
}

template <class T>
void expect_accurate(const std::vector<T>& x, double variance_error) {
  const wide_moments want = two_passes(x);
  const wf::sample_moments got = wf::host::reduce(x, wf::moments{});
  EXPECT_EQ(got.count, static_cast<std::int64_t>(x.size()));
  EXPECT_LE(std::abs(got.mean / want.mean - 1), 1e-15);
  EXPECT_LE(std::abs(wf::host::reduce(x, wf::mean{}) / want.mean - 1), 1e-15);
  EXPECT_LE(std::abs(got.variance() / want.variance - 1), variance_error);
}

template <class T>
std::vector<T> noise_around(double offset, std::int64_t n) {
  return generate(n, [&](std::int64_t i) { return static_cast<T>(offset + hash(i) * 0x1p-32); });
}

TEST(Moments, StayAccurateFarFromZero) {
  for (const std::int64_t n : {1000, 65536, 1000003}) {
    expect_accurate(noise_around<double>(1e9, n), 1e-7);
    expect_accurate(noise_around<float>(1e4, n), 1e-13);
  }
}

TEST(Moments, StayAccurateBehindALeadingOutlier) {
  for (const double outlier : {0.0, 1e9 + 1e3, 1e15}) {
    auto x = noise_around<double>(1e9, 100003);
    x[0] = outlier;
    expect_accurate(x, 1e-8);
  }
  auto x = noise_around<float>(1e4, 100003);
  x[0] = -1e7F;
  expect_accurate(x, 1e-13);
}

TEST(Moments, AreRightAtEveryShortLength) {
  for (std::int64_t n = 2; n <= 200; ++n) expect_accurate(noise_around<double>(3, n), 1e-14);
}

// NIST's Statistical Reference Datasets for univariate statistics. Each tolerance is what reading the decimal items
// into doubles leaves of the certified value.
TEST(Moments, MatchTheCertifiedValuesOfNumAcc1To4) {
  const auto expect = [](const std::vector<double>& x, double mean, double deviation, double error) {
    const wf::sample_moments got = wf::host::reduce(x, wf::moments{});
    EXPECT_NEAR(got.mean / mean, 1, 1e-15);
    EXPECT_NEAR(wf::host::reduce(x, wf::mean{}) / mean, 1, 1e-15);
    EXPECT_NEAR(std::sqrt(got.variance(1)) / deviation, 1, error);
  };
  const auto alternating = [](double first, double low, double high) {
    return generate(1001, [&](std::int64_t i) { return i == 0 ? first : (i % 2 == 1 ? low : high); });
  };
  expect({10000001, 10000003, 10000002}, 10000002, 1, 0);
  expect(alternating(1.2, 1.1, 1.3), 1.2, 0.1, 1e-15);
  expect(alternating(1000000.2, 1000000.1, 1000000.3), 1000000.2, 0.1, 1e-9);
  expect(alternating(10000000.2, 10000000.1, 10000000.3), 10000000.2, 0.1, 1e-8);
}

TEST(Moments, OfEqualItemsAreThatItemAndZero) {
  for (const double item : {0.1, -1e-300, std::numeric_limits<double>::max()}) {
    const wf::sample_moments got = wf::host::reduce(std::vector(777, item), wf::moments{});
    EXPECT_EQ(got.mean, item);
    EXPECT_EQ(got.variance(), 0);
  }
}

TEST(Moments, VarianceIsNanWithoutDegreesOfFreedom) {
  const wf::sample_moments one = wf::host::reduce(std::vector{5}, wf::moments{});
  EXPECT_EQ(one.variance(), 0);
  EXPECT_TRUE(std::isnan(one.variance(1)));
  const wf::sample_moments none = wf::host::reduce(std::vector<int>{}, wf::moments{});
  EXPECT_EQ(none.count, 0);
  EXPECT_TRUE(std::isnan(none.mean) && std::isnan(none.variance()));
  EXPECT_TRUE(std::isnan(wf::host::reduce(std::vector<int>{}, wf::mean{})));
}

TEST(Moments, CarryOnFromAnEarlierResult) {
  const auto after = [](wf::sample_moments earlier, const std::vector<int>& x) {
    return wf::host::reduce(x, wf::with_init(wf::moments{}, earlier));
  };
  const wf::sample_moments none = wf::host::reduce(std::vector<int>{}, wf::moments{});
  const wf::sample_moments all = after(after(none, {2, 4, 4}), {4, 5, 5, 7, 9});
  EXPECT_EQ(all.count, 8);
  EXPECT_DOUBLE_EQ(all.mean, 5);
  EXPECT_DOUBLE_EQ(all.variance(), 4);
  EXPECT_EQ(after({std::int64_t{1} << 60, 1, 0}, {1, 1, 1}).count, (std::int64_t{1} << 60) + 3);
}

TEST(Moments, MergeTheirOwnResults) {
  const auto of = [](const std::vector<double>& x) { return wf::host::reduce(x, wf::moments{}); };
  const auto merged = [](const std::vector<wf::sample_moments>& x) { return wf::host::reduce(x, wf::moments{}); };
  const wf::sample_moments all = merged({of({}), of({2, 4, 4}), of({}), of({4}), of({5, 5, 7, 9})});
  EXPECT_EQ(all.count, 8);
  EXPECT_DOUBLE_EQ(all.mean, 5);
  EXPECT_DOUBLE_EQ(all.variance(), 4);
  EXPECT_TRUE(same_bits(merged({}), of({})));
  EXPECT_TRUE(same_bits(merged({all}), all));
  EXPECT_EQ(merged({all, of({1, inf})}).mean, inf);
  EXPECT_TRUE(std::isnan(merged({all, of({1, inf})}).variance()));
  EXPECT_EQ(wf::host::reduce(std::vector{all}, wf::with_init(wf::moments{}, all)).count, 16);
}

TEST(Moments, KeepEveryDigitOf128BitIntegers) {
  const __int128_t far = (__int128_t{1} << 126) + (__int128_t{1} << 70);
  EXPECT_EQ(wf::host::reduce(std::vector{-far, 100 - far, 200 - far}, wf::moments{}).variance(1), 10000);
  const wf::sample_moments ends = wf::host::reduce(std::vector{__uint128_t{0}, ~__uint128_t{0}}, wf::moments{});
  EXPECT_EQ(ends.mean, 0x1p127);
  EXPECT_EQ(ends.variance(), 0x1p254);
}

TEST(Mean, WithAnInfinityIsThatInfinityWhereverItLies) {
  for (std::size_t n = 1; n <= 12; ++n) {
    for (std::size_t at = 0; at < n; ++at) {
      std::vector<double> x(n, 2);
      x[at] = -inf;
      const wf::sample_moments got = wf::host::reduce(x, wf::moments{});
      ASSERT_EQ(wf::host::reduce(x, wf::mean{}), -inf);
      ASSERT_EQ(got.mean, -inf);
      ASSERT_TRUE(std::isnan(got.variance()));
    }
  }
  EXPECT_EQ(wf::host::reduce(std::vector{inf, 1.0, 2.0}, wf::mean{}), inf);
  EXPECT_TRUE(std::isnan(wf::host::reduce(std::vector{inf, 1.0, -inf}, wf::moments{}).mean));
  EXPECT_TRUE(std::isnan(wf::host::reduce(std::vector{1.0, 2.0, nan}, wf::moments{}).mean));
}

TEST(Moments, OfShortFloatsHaveTheSameSpecialValues) {
  const auto of = [](const std::vector<__nv_bfloat16>& x) { return wf::host::reduce(x, wf::moments{}); };
  EXPECT_EQ(of({1.0F, 2.0F, -INFINITY}).mean, -INFINITY);
  EXPECT_TRUE(std::isnan(of({1.0F, 2.0F, -INFINITY}).variance()));
  EXPECT_TRUE(std::isnan(of({INFINITY, 2.0F, -INFINITY}).mean));
  EXPECT_TRUE(std::isnan(of({}).mean));
  const wf::sample_moments equal = of(std::vector<__nv_bfloat16>(777, 0x1.fep127F));
  EXPECT_EQ(equal.mean, 0x1.fep127);
  EXPECT_EQ(equal.variance(), 0);
}

TEST(Mean, OfNanosecondTimestampsDoesNotOverflow) {
  const auto x = generate(100001, [](std::int64_t i) { return 1'700'000'000'000'000'000 + i * 1'000'000'000; });
  EXPECT_DOUBLE_EQ(wf::host::reduce(x, wf::mean{}), 1.70005e18);
  EXPECT_DOUBLE_EQ(wf::host::reduce(x, wf::moments{}).mean, 1.70005e18);
}

TEST(Mean, TakesSmallIntegersBoolsAndHalves) {
  EXPECT_EQ(wf::host::reduce(std::vector<std::uint8_t>(1000, 200), wf::mean{}), 200);
  const bool flags[] = {true, false, false, false};
  EXPECT_EQ(wf::host::reduce(wf::range(&flags[0], 4), wf::mean{}), 0.25);
  const auto halves = generate(4096, [](std::int64_t i) { return __float2half(i % 2 == 0 ? 60000.0F : 59968.0F); });
  EXPECT_EQ(wf::host::reduce(halves, wf::mean{}), 59984);
  EXPECT_EQ(wf::host::reduce(halves, wf::moments{}).variance(), 256);
}

template <class T>
void expect_accurate_logsumexp(T offset, T scale) {
  auto x = noise<T>(100003);
  for (T& item : x) item = offset + scale * item;
  const long double peak = *std::max_element(x.begin(), x.end());
  long double total = 0;
  for (const T item : x) total += std::exp(item - peak);
  const long double want = peak + std::log(total);
  EXPECT_LE(std::abs(wf::host::reduce(x, wf::logsumexp{}) / want - 1), 2 * std::numeric_limits<T>::epsilon());
}

TEST(Logsumexp, NeitherOverflowsNorUnderflows) {
  for (const float offset : {0.0F, 1e4F, -1e4F}) {
    for (const float scale : {0.01F, 1.0F, 1e30F}) {
      expect_accurate_logsumexp<float>(offset, scale);
      expect_accurate_logsumexp<double>(offset, scale);
    }
  }
}

TEST(Logsumexp, IsRightWithInfinitiesAndNan) {
  const auto of = [](const std::vector<double>& x) { return wf::host::reduce(x, wf::logsumexp{}); };
  EXPECT_EQ(of({}), -inf);
  EXPECT_EQ(of({-inf, -inf, -inf}), -inf);
  EXPECT_EQ(of({-inf, -inf, 3, -inf}), 3);
  EXPECT_EQ(of({inf, inf, 1, -inf}), inf);
  EXPECT_EQ(of({-1.7e308, 1.7e308}), 1.7e308);
  for (const double other : {-inf, 1.0, inf}) {
    for (std::size_t at = 0; at < 5; ++at) {
      std::vector<double> x(5, other);
      x[at] = nan;
      EXPECT_TRUE(std::isnan(of(x)));
    }
  }
}

TEST(Logsumexp, TakesIntegersHalvesAndAnInitialValue) {
  EXPECT_TRUE(same_bits(wf::host::reduce(std::vector(4, 1000), wf::logsumexp{}), 1000 + std::log(4.0)));
  EXPECT_TRUE(same_bits(wf::host::reduce(std::vector(4, __float2half(2)), wf::logsumexp{}), 2 + std::log(4.0F)));
  EXPECT_TRUE(same_bits(wf::host::reduce(std::vector{0.0F}, wf::with_init(wf::logsumexp{}, 0.0)), std::log(2.0)));
}

}  // namespace
