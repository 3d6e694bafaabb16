// exact_sum on the host: its rounding, its special values and its adaptors.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>
#include <warpfold/host.hpp>

#include "support/exact.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

template <class T>
class ExactSum : public testing::Test {
 protected:
  static T of(const std::vector<T>& x) { return wf::host::reduce(x, wf::exact_sum{}); }
  static testing::AssertionResult gives(const std::vector<T>& x, T want) { return same_bits(of(x), want); }
};
using floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSum, floats, );

TYPED_TEST(ExactSum, MatchesTheBigIntegerAtEveryExponent) {
  using T = TypeParam;
  for (int low = least_exponent<T>; low <= greatest_exponent<T>; ++low) {
    for (const int spread : {0, 3, 40, 130}) {
      const auto x = scattered<T>(1 + hash(low) % 9, low, std::min(low + spread, greatest_exponent<T>), low + 2000);
      ASSERT_TRUE(this->gives(x, true_sum(x))) << "exponents from " << low << ", spread " << spread;
    }
  }
}

TYPED_TEST(ExactSum, SurvivesTotalCancellationInAnyOrder) {
  using T = TypeParam;
  EXPECT_TRUE(this->gives({T{1e30F}, 1, T{-1e30F}}, 1));
  const T tiny = std::numeric_limits<T>::denorm_min();
  auto x = cancelling_around(scattered<T>(5000, least_exponent<T>, greatest_exponent<T>), {-tiny});
  std::mt19937 random(1);
  for (int round = 0; round < 5; ++round) {
    EXPECT_TRUE(this->gives(x, -tiny));
    std::shuffle(x.begin(), x.end(), random);
  }
}

TYPED_TEST(ExactSum, RoundsTiesToEvenUnlessAnyLowerBitIsSet) {
  using T = TypeParam;
  constexpr int digits = std::numeric_limits<T>::digits;
  for (int exponent = least_exponent<T> + digits + 1; exponent <= greatest_exponent<T>; exponent += 7) {
    for (const T sign : {T{1}, T{-1}}) {
      const T even = std::ldexp(sign, exponent);
      const T half = std::ldexp(sign, exponent - digits);
      const T odd = even + 2 * half;
      ASSERT_TRUE(this->gives({even, half}, even));
      ASSERT_TRUE(this->gives({odd, half}, odd + 2 * half));
      for (int lower = exponent - digits - 1; lower >= least_exponent<T>; lower -= 1 + (exponent - lower) / 128 * 40) {
        ASSERT_TRUE(this->gives({even, half, std::ldexp(sign, lower)}, odd)) << exponent << ", " << lower;
        ASSERT_TRUE(this->gives({odd, half, std::ldexp(-sign, lower)}, odd)) << exponent << ", " << lower;
      }
    }
  }
}

TYPED_TEST(ExactSum, AddsSubnormals) {
  using limits = std::numeric_limits<TypeParam>;
  const auto tiny = limits::denorm_min();
  EXPECT_TRUE(this->gives({tiny, tiny, tiny}, 3 * tiny));
  EXPECT_TRUE(this->gives({limits::min(), -tiny}, limits::min() - tiny));
  EXPECT_TRUE(this->gives({limits::min() - tiny, tiny}, limits::min()));
}

TYPED_TEST(ExactSum, OverflowsOnlyAtTheEnd) {
  using T = TypeParam;
  using limits = std::numeric_limits<TypeParam>;
  const T most = limits::max();
  const T half_a_step = std::ldexp(T{1}, greatest_exponent<T> - limits::digits);
  EXPECT_TRUE(this->gives(cancelling_around(std::vector<T>(1000, most), {most}), most));
  EXPECT_TRUE(this->gives({most, most}, limits::infinity()));
  EXPECT_TRUE(this->gives(std::vector<T>(1000, -most), -limits::infinity()));
  EXPECT_TRUE(this->gives({most, half_a_step}, limits::infinity()));
  EXPECT_TRUE(this->gives({most, half_a_step, -limits::denorm_min()}, most));
}

TYPED_TEST(ExactSum, IsMinusZeroOnlyIfEveryItemIs) {
  const TypeParam zero = 0;
  EXPECT_TRUE(this->gives({}, zero));
  EXPECT_TRUE(this->gives({-zero}, -zero));
  EXPECT_TRUE(this->gives({-zero, -zero, -zero}, -zero));
  EXPECT_TRUE(this->gives({-zero, zero, -zero}, zero));
  EXPECT_TRUE(this->gives({-1, -zero, 1}, zero));
}

TYPED_TEST(ExactSum, TreatsInfinitiesAndNanAsAdditionDoes) {
  using limits = std::numeric_limits<TypeParam>;
  const auto inf = limits::infinity();
  EXPECT_TRUE(this->gives({-limits::max(), -limits::max(), inf}, inf));
  EXPECT_TRUE(this->gives({-inf, 1, -inf}, -inf));
  EXPECT_TRUE(std::isnan(this->of({inf, 1, -inf})));
  EXPECT_TRUE(std::isnan(this->of({1, -limits::quiet_NaN(), inf})));
}

TYPED_TEST(ExactSum, HasRoomForTwoToThe63Items) {
  using T = TypeParam;
  const auto fold = wf::detail::make_fold<wf::detail::side::host, T>(wf::exact_sum{});
  const auto doubled = [&](T x, int times) {
    auto acc = fold.lift(x, 0);
    for (int i = 0; i < times; ++i) acc = fold(acc, acc);
    return acc;
  };
  const T most = std::numeric_limits<T>::max();
  EXPECT_EQ(fold.finish(doubled(T{0.1F}, 32)), T{0.1F} * 0x1p32F);
  EXPECT_EQ(fold.finish(doubled(most, 63)), std::numeric_limits<T>::infinity());
  EXPECT_EQ(fold.finish(doubled(-most, 63)), -std::numeric_limits<T>::infinity());
  EXPECT_EQ(fold.finish(fold(fold(doubled(most, 62), fold.lift(3, 0)), doubled(-most, 62))), 3);
}

TEST(ExactSumAdaptors, InitialValueIsExactTooAndMayWidenTheResult) {
  const std::vector<float> x{1, -1e30F, 0x1p-40F};
  EXPECT_TRUE(same_bits(wf::host::reduce(x, wf::with_init(wf::exact_sum{}, 1e30F)), 1.0F));
  EXPECT_TRUE(same_bits(wf::host::reduce(x, wf::with_init(wf::exact_sum{}, double{1e30F})), 1 + 0x1p-40));
  EXPECT_TRUE(same_bits(wf::host::reduce(std::vector<float>{}, wf::with_init(wf::exact_sum{}, 7)), 7.0F));
}

TEST(ExactSumAdaptors, SkipsFilteredItems) {
  const std::vector<double> x{1e300, std::nan(""), 2, -1e300};
  EXPECT_EQ(wf::host::reduce(x, wf::filtered([](double item) { return !std::isnan(item); }, wf::exact_sum{})), 2);
}

TEST(ExactSumItems, OfSixteenBitsGiveAFloat) {
  const std::vector<__nv_bfloat16> x{__float2bfloat16(1e30F), __float2bfloat16(3), __float2bfloat16(-1e30F)};
  EXPECT_TRUE(same_bits(wf::host::reduce(x, wf::exact_sum{}), 3.0F));
  EXPECT_TRUE(same_bits(wf::host::reduce(std::vector(4, __float2half(60000)), wf::exact_sum{}), 240000.0F));
}

}  // namespace
