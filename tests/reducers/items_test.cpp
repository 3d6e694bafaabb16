// norm, abs_max and elementwise, and 128-bit and complex items: their types and special values, on the host.
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <cuda/std/array>
#include <functional>
#include <limits>
#include <stdexcept>
#include <vector>
#include <warpfold/host.hpp>

#include "support/data.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using cuda::std::array;
using std::vector;
using wf::host::reduce;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr __int128_t two_to_100 = __int128_t{1} << 100;

template <class T>
T norm_of_3_4_12(T unit) {
  return reduce(vector<T>{3 * unit, -4 * unit, 12 * unit}, wf::norm{});
}

TEST(Norm, IsRightWhereTheSquaresLeaveTheRange) {
  for (const float unit : {1e20F, 1e-25F}) EXPECT_FLOAT_EQ(norm_of_3_4_12(unit), 13 * unit);
  for (const double unit : {1e200, 1e-200}) EXPECT_DOUBLE_EQ(norm_of_3_4_12(unit), 13 * unit);
  for (int exponent = -1074; exponent <= 1020; ++exponent) {
    ASSERT_EQ(norm_of_3_4_12(std::ldexp(1, exponent)), std::ldexp(13, exponent));
  }
  EXPECT_TRUE(same_bits(reduce(vector(4, __float2bfloat16(0x1p126F)), wf::norm{}), 0x1p127F));
  EXPECT_TRUE(same_bits(reduce(vector(4, __float2half(65504)), wf::norm{}), 131008.0F));
  EXPECT_TRUE(same_bits(reduce(vector(4, __float2half(0x1p-24F)), wf::norm{}), 0x1p-23F));
}

template <class T>
void expect_special_norms() {
  constexpr T top = std::numeric_limits<T>::max();
  EXPECT_TRUE(same_bits(reduce(vector<T>{}, wf::norm{}), T{0}));
  EXPECT_TRUE(same_bits(reduce(vector<T>{-0.0}, wf::norm{}), T{0}));
  EXPECT_EQ(reduce(vector<T>{0, -top, 1}, wf::norm{}), top);
  EXPECT_EQ(reduce(vector<T>{top, top}, wf::norm{}), inf);
  EXPECT_EQ(reduce(vector<T>{0, -inf, top, inf}, wf::norm{}), inf);
  EXPECT_TRUE(std::isnan(reduce(vector<T>{inf, 0, NAN}, wf::norm{})));
}

TEST(Norm, OfZerosInfinitiesAndNan) {
  expect_special_norms<float>();
  expect_special_norms<double>();
}

TEST(Norm, TakesIntegersComplexNumbersAndAnEarlierNorm) {
  EXPECT_TRUE(same_bits(reduce(vector<std::int8_t>(4, -128), wf::norm{}), 256.0));
  EXPECT_TRUE(same_bits(reduce(vector{3 * two_to_100, -4 * two_to_100}, wf::norm{}), 0x5p100));
  EXPECT_TRUE(same_bits(reduce(vector<std::complex<float>>{{3, -4}, {0, 12}}, wf::norm{}), 13.0F));
  EXPECT_TRUE(same_bits(reduce(vector{3.0F, 4.0F}, wf::with_init(wf::norm{}, 12)), 13.0F));
  EXPECT_TRUE(same_bits(reduce(vector{__float2half(1)}, wf::with_init(wf::norm{}, 1e30F)), 1e30F));
  EXPECT_TRUE(same_bits(reduce(vector{1.0F}, wf::with_init(wf::norm{}, 0x1p900)), 0x1p900));
}

TEST(AbsMax, GivesTheItemsTypeOrItsUnsignedTwin) {
  EXPECT_TRUE(same_bits(reduce(vector{1.0F, -3.0F, 2.0F}, wf::abs_max{}), 3.0F));
  EXPECT_TRUE(same_bits(reduce(vector{__float2bfloat16(-inf)}, wf::abs_max{}), __float2bfloat16(inf)));
  EXPECT_TRUE(same_bits(reduce(vector{__nv_fp8_e4m3(-448.0F)}, wf::abs_max{}), __nv_fp8_e4m3(448.0F)));
  EXPECT_TRUE(same_bits(reduce(vector<std::int8_t>{127, -128}, wf::abs_max{}), std::uint8_t{128}));
  EXPECT_TRUE(same_bits(reduce(vector{INT64_MAX, INT64_MIN}, wf::abs_max{}), std::uint64_t{1} << 63));
  EXPECT_TRUE(same_bits(reduce(vector{1U, ~0U}, wf::abs_max{}), ~0U));
  EXPECT_TRUE(same_bits(reduce(vector{-two_to_100, two_to_100 - 1}, wf::abs_max{}), __uint128_t{1} << 100));
  const vector pairs{__floats2half2_rn(1, -5), __floats2half2_rn(-4, 1)};
  EXPECT_TRUE(same_bits(reduce(pairs, wf::abs_max{}), __floats2half2_rn(4, 5)));
}

TEST(AbsMax, OfNothingZerosAndNan) {
  EXPECT_EQ(reduce(vector<int>{}, wf::abs_max{}), 0U);
  EXPECT_TRUE(same_bits(reduce(vector{-0.0}, wf::abs_max{}), 0.0));
  EXPECT_TRUE(std::isnan(reduce(vector{inf, -NAN, 1.0F}, wf::abs_max{})));
  EXPECT_EQ(reduce(vector{-1e-9F}, wf::with_init(wf::abs_max{}, 1e-4F)), 1e-4F);
}

TEST(Elementwise, ReducesEachElementOfVectorsAndArrays) {
  const vector<int3> x{{1, 9, -4}, {5, 2, -7}, {3, 9, 0}};
  EXPECT_TRUE(same_bits(reduce(x, wf::elementwise(wf::sum{})), array<std::int64_t, 3>{9, 20, -11}));
  EXPECT_EQ(reduce(x, wf::elementwise(wf::argmax{}))[2].index, 2);
  EXPECT_TRUE(same_bits(reduce(x, wf::elementwise([](int a, int /*b*/) { return a; })), array<int, 3>{1, 9, -4}));
  const auto positive = wf::filtered([](int item) { return item > 1; }, wf::count{});
  EXPECT_TRUE(same_bits(reduce(x, wf::elementwise(positive)), array<std::int64_t, 3>{2, 3, 0}));
  EXPECT_TRUE(same_bits(reduce(vector<float4>{}, wf::elementwise(wf::min{})), array<float, 4>{inf, inf, inf, inf}));
  const vector<array<uchar2, 2>> nested{{{{1, 2}, {3, 4}}}, {{{4, 3}, {2, 1}}}};
  const auto greatest = reduce(nested, wf::elementwise(wf::elementwise(wf::max{})));
  EXPECT_TRUE(same_bits(greatest, array<array<std::uint8_t, 2>, 2>{{{4, 3}, {3, 4}}}));
}

TEST(Elementwise, GivesEachElementTheBitsThatItHasAlone) {
  const auto x = noise<float>(777);
  const auto wide = generate(777, [&](std::int64_t i) { return array<float, 9>{1, 2, 3, 4, 5, 6, 7, x[i], 9}; });
  EXPECT_TRUE(same_bits(reduce(wide, wf::elementwise(wf::sum{}))[7], reduce(x, wf::sum{})));
}

TEST(Elementwise, TakesOneInitialValueOrOneForEachElement) {
  const vector<int2> x{{1, 9}, {5, 2}};
  EXPECT_TRUE(same_bits(reduce(x, wf::with_init(wf::elementwise(wf::max{}), 7)), array<int, 2>{7, 9}));
  EXPECT_TRUE(same_bits(reduce(x, wf::with_init(wf::elementwise(wf::max{}), int2{0, 10})), array<int, 2>{5, 10}));
}

TEST(Elementwise, KeepsTheSpotCheck) {
  const auto x = generate(100, [](std::int64_t i) { return int2{0, static_cast<int>(i)}; });
  EXPECT_THROW(reduce(x, wf::elementwise(std::minus<>{})), wf::law_error);
}

TEST(Int128, WorksWhereverIntegersDo) {
  const vector x{-two_to_100, -3 * two_to_100};
  EXPECT_TRUE(same_bits(reduce(x, wf::sum{}), -4 * two_to_100));
  EXPECT_EQ(reduce(x, wf::mean{}), -0x1p101);
  EXPECT_EQ(reduce(x, wf::logsumexp{}), -0x1p100);
  EXPECT_EQ(reduce(x, wf::argmin{}).index, 1);
  EXPECT_TRUE(same_bits(reduce(x, wf::bit_xor{}), 2 * two_to_100));
  EXPECT_TRUE(same_bits(reduce(vector(3, INT64_MAX), wf::sum<__int128_t>{}), 3 * __int128_t{INT64_MAX}));
  EXPECT_TRUE(same_bits(reduce(vector(100, __int128_t{2}), wf::product{}), two_to_100));
  EXPECT_TRUE(same_bits(reduce(vector{1}, wf::with_init(wf::sum{}, two_to_100)), two_to_100 + 1));

  vector<__int128_t> greatest(2);
  wf::host::reduce_segments(x, vector{0, 2, 2}, greatest, wf::max{});
  EXPECT_TRUE(same_bits(greatest, vector{-two_to_100, static_cast<__int128_t>(__uint128_t{1} << 127)}));
  EXPECT_TRUE(same_bits(reduce(vector<__uint128_t>{}, wf::min{}), ~__uint128_t{0}));
  vector<std::int64_t> too_narrow(1);
  EXPECT_THROW(wf::host::reduce_segments(x, vector{0, 2}, too_narrow, wf::sum{}), std::invalid_argument);
}

TEST(Int128, HasAMeanThatNeitherWrapsNorCancels) {
  const auto top = static_cast<__int128_t>(~__uint128_t{0} >> 1);
  EXPECT_EQ(reduce(vector(5, top), wf::mean{}), 0x1p127);
  EXPECT_EQ(reduce(vector(5, ~__uint128_t{0}), wf::mean{}), 0x1p128);
  EXPECT_EQ(reduce(vector{top, top, ~top, ~top}, wf::mean{}), -0.5);
}

TEST(Mean, OfComplexNumbersIsThatOfEachPart) {
  using complex = std::complex<double>;
  EXPECT_TRUE(same_bits(reduce(vector<std::complex<float>>{{1, 2}, {2, -5}}, wf::mean{}), complex(1.5, -1.5)));
  EXPECT_EQ(reduce(vector(4, complex(1e308, -1e-308)), wf::mean{}), complex(1e308, -1e-308));
  const complex none = reduce(vector<complex>{}, wf::mean{});
  EXPECT_TRUE(std::isnan(none.real()) && std::isnan(none.imag()));
}

}  // namespace
