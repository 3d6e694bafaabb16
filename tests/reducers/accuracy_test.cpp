// Each rounding reducer keeps the bound that docs/reproducibility.md gives it, on seeded hard inputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>
#include <warpfold/host.hpp>

#include "support/bounds.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using wf::host::reduce;

constexpr std::uint64_t seeds = 8 * 14 * 3;
constexpr double double_roundoff = unit_roundoff<double>;
constexpr double least_double = std::numeric_limits<double>::denorm_min();

wide size_of(wide x) { return x < 0 ? -x : x; }

testing::AssertionResult within(wide got, wide want, wide bound) {
  if (size_of(got - want) <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure() << static_cast<long double>(got) << " is off by "
                                     << static_cast<long double>(size_of(got - want) / bound) << " times the bound";
}

struct truth {
  wide total = 0;
  wide sizes = 0;
  wide mean = 0;
  wide variance = 0;

  template <class T>
  explicit truth(const std::vector<T>& x) {
    for (const T item : x) {
      total += item;
      sizes += size_of(item);
    }
    mean = total / x.size();
    for (const T item : x) variance += (item - mean) * (item - mean) / x.size();
  }
};

template <class T>
void expect_accurate_mean(const std::vector<T>& x) {
  const truth want(x);
  const wide error = wf::detail::is_integer<T> ? (sizeof(T) > 8 ? 5 : 3) * size_of(want.mean)
                                               : (levels(x.size()) + 1) * want.sizes / x.size();
  EXPECT_TRUE(within(reduce(x, wf::mean{}), want.mean, double_roundoff * error + least_double));
}

template <class T>
void expect_accurate_moments(const std::vector<T>& x, const wf::sample_moments& got) {
  const truth want(x);
  const double error = 4 * (levels(x.size()) + 2) * double_roundoff;
  const wide deviation = std::sqrt(static_cast<long double>(want.variance));
  EXPECT_TRUE(within(got.mean, want.mean, 2 * double_roundoff * size_of(want.mean) + error * deviation + least_double));
  if (want.variance * x.size() > std::numeric_limits<double>::max()) {
    EXPECT_EQ(got.variance(), std::numeric_limits<double>::infinity());
  } else {
    EXPECT_TRUE(within(got.variance(), want.variance, error * want.variance + 2 * least_double));
  }
}

template <class T>
class Accuracy : public testing::Test {};
using floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Accuracy, floats, );

TYPED_TEST(Accuracy, OfSums) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // No partial sum of these overflows.
    const auto x = hard_input<T>(seed, least_exponent<T>, greatest_exponent<T> - 15);
    const truth want(x);
    EXPECT_TRUE(within(reduce(x, wf::sum{}), want.total, levels(x.size()) * unit_roundoff<T> * want.sizes));
    const auto any = hard_input<T>(seed, least_exponent<T>, greatest_exponent<T>);
    EXPECT_TRUE(same_bits(reduce(any, wf::exact_sum{}), true_sum(any)));
  }
}

TYPED_TEST(Accuracy, OfMeansAndMoments) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // In the second, the squares of doubles are what is near the limits.
    for (const int share : {1, 2}) {
      const auto x = hard_input<T>(seed, least_exponent<T> / share, greatest_exponent<T> / share - 4 * (share - 1));
      expect_accurate_mean(x);
      expect_accurate_moments(x, reduce(x, wf::moments{}));
    }
  }
}

TYPED_TEST(Accuracy, OfMomentsInTheLopsidedTreesThatAFilterLeaves) {
  using T = TypeParam;
  const auto kept = [](T item) { return !std::isnan(item); };
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // Items are struck out at random, or so as to leave the first alone in its subtree.
    auto x = hard_input<T>(seed, -60, 60);
    for (std::size_t i = 1; i < x.size(); ++i) {
      if (seed % 3 == 0 ? i < x.size() / 4 : hash(seed << 20 | i) % 8 < seed % 7) x[i] = NAN;
    }
    const wf::sample_moments got = reduce(x, wf::filtered(kept, wf::moments{}));
    x.erase(std::stable_partition(x.begin(), x.end(), kept), x.end());
    expect_accurate_moments(x, got);
  }
}

template <class Short>
void expect_accurate_short_moments(int low, int high) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    auto x = hard_input<float>(seed, low, high);
    // Most offsets would leave these types no digit, so here is one that leaves a few.
    if (seed % 8 >= 6)
      x = generate(length_for(seed), [&](std::int64_t i) { return 200.0F + static_cast<float>(hash(i) % 4); });
    std::vector<Short> items;
    for (float& item : x) item = items.emplace_back(std::clamp(item, -std::ldexp(1.0F, high), std::ldexp(1.0F, high)));
    expect_accurate_moments(x, reduce(items, wf::moments{}));

    const auto kept = [](float item) {
      return hash(static_cast<std::uint64_t>(std::ilogb(item))) % 3 != 0 || item >= 200;
    };
    const wf::sample_moments got = reduce(items, wf::filtered(kept, wf::moments{}));
    x.erase(std::stable_partition(x.begin(), x.end(), kept), x.end());
    if (!x.empty()) expect_accurate_moments(x, got);
  }
}

TEST(Accuracy, OfMomentsOfShortFloats) {
  expect_accurate_short_moments<__nv_bfloat16>(-130, 126);
  expect_accurate_short_moments<__half>(-24, 15);
}

template <class T>
void expect_accurate_integer_statistics() {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // Anywhere in the type's range, or at its top with a few or very few items below.
    auto x = generate(seed < 3 ? 300001 : length_for(seed), [&](std::int64_t i) {
      const std::uint64_t bits = std::uint64_t{hash(seed << 20 | i)} << 32 | hash(~(seed << 20 | i));
      const std::uint64_t below = seed % 3 == 1 ? bits % 100 : (bits % 1000 == 0 ? 1 : 0);
      return static_cast<T>(seed % 3 == 0 ? bits : std::numeric_limits<T>::max() - below);
    });
    expect_accurate_mean(x);
    expect_accurate_moments(x, reduce(x, wf::moments{}));
  }
}

TEST(Accuracy, OfMeansAndMomentsOfIntegers) {
  expect_accurate_integer_statistics<std::uint16_t>();
  expect_accurate_integer_statistics<std::int32_t>();
  expect_accurate_integer_statistics<std::int64_t>();
  expect_accurate_integer_statistics<std::uint64_t>();
}

TEST(Accuracy, OfMeansAndMomentsOf128BitIntegers) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // Of up to 113 bits, as the truth has, and spread over few or all of them.
    const auto gaps = generate(length_for(seed), [&](std::int64_t i) {
      const auto word = [&](std::uint64_t k) { return __int128_t{hash(seed << 20 | i | k << 40)} << 32 * k; };
      return ((word(0) | word(1) | word(2)) - (__int128_t{1} << 95)) >> seed % 96;
    });
    expect_accurate_mean(gaps);
    wf::sample_moments got = reduce(gaps, wf::moments{});
    expect_accurate_moments(gaps, got);
    const auto far = [](__int128_t gap) { return gap - (__int128_t{5} << 124); };
    got.squared_deviations = reduce(gaps, wf::mapped(far, wf::moments{})).squared_deviations;
    expect_accurate_moments(gaps, got);
  }
}

TYPED_TEST(Accuracy, OfComplexMeansIsThatOfTheirParts) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; seed += 3) {
    const auto re = hard_input<T>(seed, least_exponent<T>, greatest_exponent<T>);
    const std::vector<T> im(re.rbegin(), re.rend());
    const auto z =
        generate(static_cast<std::int64_t>(re.size()), [&](std::int64_t i) { return std::complex(re[i], im[i]); });
    EXPECT_TRUE(same_bits(reduce(z, wf::mean{}), std::complex(reduce(re, wf::mean{}), reduce(im, wf::mean{})))) << seed;
  }
}

TEST(Accuracy, OfMergedMoments) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // The counts differ by up to 2^40, and the first result's items are not all equal.
    const auto means = hard_input<double>(seed, -400, 400);
    const auto x = generate(static_cast<std::int64_t>(means.size()), [&](std::int64_t i) {
      return wf::sample_moments{2 + (std::int64_t{hash(i)} << 8 >> hash(seed << 20 | i) % 41), means[i],
                                i == 0 ? 1.0 : 0.0};
    });
    wide count = 0;
    wide total = 0;
    wide greatest = 0;
    for (const wf::sample_moments& part : x) {
      count += part.count;
      total += wide{part.mean} * part.count;
      greatest = std::max(greatest, size_of(part.mean));
    }
    wide variance = 1 / count;
    for (const auto& part : x)
      variance += (part.mean - total / count) * (part.mean - total / count) * part.count / count;

    const wf::sample_moments got = reduce(x, wf::moments{});
    const double error = 4 * (levels(x.size()) + 2) * double_roundoff;
    const wide shift = error * greatest;
    const wide deviation = std::sqrt(static_cast<long double>(variance));
    EXPECT_TRUE(within(got.mean, total / count, shift));
    EXPECT_TRUE(within(got.variance(), variance, error * variance + shift * (2 * deviation + shift)));
  }
}

/// `roundoff` is that of the sum of squares.
template <class T>
void expect_accurate_norm(const std::vector<T>& x, double roundoff) {
  using result = wf::reduce_result_t<wf::norm, T>;
  wide squares = 0;
  for (const T& item : x) {
    const wide value = wf::detail::convert<long double>(item);
    squares += value * value;
  }
  const wide want = std::sqrt(static_cast<long double>(squares));
  const double error = unit_roundoff<result> + (levels(x.size()) + 3) / 2 * roundoff;
  EXPECT_TRUE(within(reduce(x, wf::norm{}), want, error * want + std::numeric_limits<result>::denorm_min()));
}

TYPED_TEST(Accuracy, OfNorms) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    expect_accurate_norm(hard_input<T>(seed, least_exponent<T>, greatest_exponent<T> - 8), double_roundoff);
  }
}

TEST(Accuracy, OfNormsOfHalvesAndIntegers) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    const auto x = scattered<double>(length_for(seed), seed % 2 == 0 ? -24 : 12, 14, seed);
    expect_accurate_norm(std::vector<__half>(x.begin(), x.end()), unit_roundoff<float>);
    expect_accurate_norm(
        generate(length_for(seed), [&](std::int64_t i) { return static_cast<std::int64_t>(x[i] * 0x1p47) + i; }),
        double_roundoff);
  }
}

TEST(Accuracy, HoldsWhereSumsOverflowOrIntegersHaveMoreDigitsThanADouble) {
  EXPECT_EQ(reduce(std::vector(4, 1e308), wf::mean{}), 1e308);
  EXPECT_EQ(reduce(std::vector{1e308, -1e308, 1e308, -1e308}, wf::moments{}).mean, 0);
  constexpr std::int64_t now = 1'700'000'000'000'000'000;
  EXPECT_EQ(reduce(std::vector{now, now + 100, now + 200}, wf::moments{}).variance(1), 10000);
  EXPECT_EQ(reduce(std::vector{now + 1, -now}, wf::mean{}), 0.5);
}

TYPED_TEST(Accuracy, OfProducts) {
  using T = TypeParam;
  const auto expect = [](const std::vector<T>& x, wide want) {
    const double lost = static_cast<double>(x.size()) * double_roundoff;
    const double error = unit_roundoff<T> + (sizeof(T) == 4 ? lost : 2 * lost * lost);
    EXPECT_TRUE(within(reduce(x, wf::product{}), want, error * size_of(want) + std::numeric_limits<T>::denorm_min()));
  };
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    // Each item's rounded reciprocal follows it much later, and then one that takes the result anywhere.
    auto x = hard_input<T>(seed, -greatest_exponent<T>, greatest_exponent<T> - 2);
    x.push_back(scattered<T>(1, least_exponent<T>, greatest_exponent<T> - 1, seed)[0]);
    wide want = x.back();
    for (std::size_t i = 0, n = x.size() - 1; i < n; ++i) {
      x.push_back(x[i] == 0 ? x[i] = 1 : 1 / x[i]);
      want *= wide{x[i]} * x.back();
    }
    expect(x, want);
  }
  const double spread = sizeof(T) == 4 ? 2e-4 : 1e-8;
  const auto near_one =
      generate(1000000, [&](std::int64_t i) { return static_cast<T>(1 + spread * (hash(i) * 0x1p-31 - 1)); });
  wide want = 1;
  for (const T item : near_one) want *= item;
  expect(near_one, want);
}

TYPED_TEST(Accuracy, OfComplexProducts) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; seed += 8) {
    const std::int64_t n = length_for(seed);
    // The first half would overflow, but for the second.
    const auto x =
        generate(2 * n, [&](std::int64_t i) { return std::polar<T>(i < n ? 2 : 0.5, hash(seed << 20 | i) % 999); });
    wide re = 1;
    wide im = 0;
    for (std::int64_t i = 0; i < 2 * n; ++i) {
      const std::complex<T> z = x[i / 2 + i % 2 * n];
      re = std::exchange(im, re * z.imag() + im * z.real()) * -z.imag() + re * z.real();
    }
    const std::complex<T> got = reduce(x, wf::product{});
    const double bound = unit_roundoff<T> + 3 * static_cast<double>(x.size()) * double_roundoff;
    EXPECT_TRUE(within(got.real(), re, bound) && within(got.imag(), im, bound)) << seed;
  }
}

TYPED_TEST(Accuracy, OfLogsumexp) {
  using T = TypeParam;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    auto x = hard_input<T>(seed, least_exponent<T>, greatest_exponent<T> - 1);
    EXPECT_LE(logsumexp_error(reduce(x, wf::logsumexp{}), x), 1) << seed;
    // Beside a 0, the small terms are the whole result.
    for (T& item : x) item = -std::abs(item) - static_cast<T>(seed % 80);
    x[hash(seed) % x.size()] = 0;
    EXPECT_LE(logsumexp_error(reduce(x, wf::logsumexp{}), x), 1) << seed;
  }
  EXPECT_NEAR(reduce(std::vector<T>{0, -20}, wf::logsumexp{}), 2.0611536e-9, 1e-15);
}

}  // namespace
