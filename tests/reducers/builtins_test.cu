// Each built-in reducer and adaptor on the device, beside the host. The device takes quick folds and, where order is
// free, other trees, which the host lacks.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cuda/std/complex>
#include <functional>
#include <limits>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host.hpp>
#include <warpfold/warp/reduce.cuh>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

constexpr float inf = std::numeric_limits<float>::infinity();

/// Long enough for several blocks, whatever the item.
constexpr std::int64_t longest = (1 << 18) + 77;

template <class T>
testing::AssertionResult same(const T& got, const T& want) {
  return same_bits(got, want);
}

template <class T>
testing::AssertionResult same(const wf::indexed<T>& got, const wf::indexed<T>& want) {
  return got.index == want.index ? same_bits(got.value, want.value) : same_bits(got.index, want.index);
}

/// For no items, and for lengths that end inside a pack, a row, a tile, a block and a grid.
template <class T, class Reducer>
void expect_the_hosts_bits(const std::vector<T>& x, const Reducer& reducer) {
  const device_array<T> in(x);
  for (const std::int64_t n : {std::int64_t{0}, std::int64_t{3}, std::int64_t{77}, std::int64_t{4999}, in.size()}) {
    EXPECT_TRUE(
        same(wf::device::reduce(wf::range(in.begin(), n), reducer), wf::host::reduce(wf::range(x.data(), n), reducer)))
        << "n = " << n;
  }
}

template <class T, class Reducer>
auto on_device(const std::vector<T>& x, const Reducer& reducer) {
  return wf::device::reduce(device_array<T>(x), reducer);
}

template <class T>
std::vector<T> integers(std::int64_t n = longest) {
  return generate(n, [](std::int64_t i) { return static_cast<T>(hash(i)); });
}

TEST(Sum, ShortIntegersAreWidened) {
  expect_the_hosts_bits(integers<std::uint8_t>(), wf::sum{});
  EXPECT_EQ(on_device(std::vector<std::uint8_t>(1000, 200), wf::sum{}), 200000U);
}

TEST(Sum, HalvesDoNotOverflowOnTheWay) {
  constexpr std::int64_t n = scaled(1 << 16, 1 << 20);
  const __half eights[] = {__float2half(8), __float2half(-8)};
  EXPECT_EQ(on_device(generate(2 * n, [&](std::int64_t i) { return eights[i / n]; }), wf::sum{}), 0.0F);
  const auto x = noise<float>(longest);
  expect_the_hosts_bits(generate(longest, [&](std::int64_t i) { return __float2half(x[i]); }), wf::sum{});
}

TEST(Sum, HalfPairsRoundAsOnTheHost) {
  const auto x = noise<float>(2 * 70001);
  expect_the_hosts_bits(generate(70001, [&](std::int64_t i) { return __floats2half2_rn(x[2 * i], x[2 * i + 1]); }),
                        wf::sum{});
}

TEST(Product, ComplexNumbersRoundAsOnTheHost) {
  const auto angles = noise<float>(70001);
  const auto turn = [&](std::int64_t i) { return cuda::std::complex<float>(std::cos(angles[i]), std::sin(angles[i])); };
  expect_the_hosts_bits(generate(70001, turn), wf::product{});
}

#ifdef __CUDACC__  // libcu++ may leave this type out for other compilers.
TEST(Sum, TakesComplexHalves) {
  using complex = cuda::std::complex<__half>;
  const auto got = on_device(std::vector(100000, complex(__float2half(1), __float2half(-2))), wf::sum{});
  EXPECT_TRUE(got == cuda::std::complex<float>(1e5F, -2e5F));
}
#endif

TEST(Functors, OfTheHostsStandardLibraryRunOnTheDevice) { expect_the_hosts_bits(noise<double>(70001), std::plus<>{}); }

TEST(Extrema, AgreeWithTheHost) {
  expect_the_hosts_bits(noise<float>(longest), wf::minmax{});
  expect_the_hosts_bits(noise<float>(longest), wf::argmin{});
}

TEST(Extrema, InfinitiesAndZerosAreOrdered) {
  EXPECT_TRUE(same(on_device(std::vector(1000, inf), wf::minmax{}), {inf, inf}));
  EXPECT_TRUE(same(on_device(std::vector(1000, inf), wf::argmin{}), {inf, 0}));
  for (const float zero : {0.0F, -0.0F}) {
    std::vector x(1000, zero);
    x[777] = -zero;
    EXPECT_TRUE(same(on_device(x, wf::minmax{}), {-0.0F, 0.0F}));
    EXPECT_TRUE(same(on_device(x, wf::argmin{}), {zero, 0}));
  }
}

/// The compiler sees both items.
template <class T>
__global__ void join_constant_zeros(wf::min_max<T>* out) {
  for (const int first : {0, 1}) {
    wf::partial<wf::minmax, T> mine;
    mine.add(first == 0 ? T{0} : -T{0});
    mine.add(first == 0 ? -T{0} : T{0});
    out[first] = wf::warp::reduce(mine, wf::minmax{});
  }
}

template <class T>
void expect_constant_zeros_ordered() {
  const device_array<wf::min_max<T>> out(2);
  launch(join_constant_zeros<T>, 1, 1, out.begin());
  EXPECT_TRUE(same(out.at(0), {-T{0}, T{0}}));
  EXPECT_TRUE(same(out.at(1), {-T{0}, T{0}}));
}

TEST(Extrema, ConstantZerosAreOrderedToo) {
  expect_constant_zeros_ordered<float>();
  expect_constant_zeros_ordered<double>();
}

template <class T>
void expect_nan_wins_everywhere() {
  for (int at = 0; at < 135; ++at) {
    std::vector<T> x(135, -inf);
    x[at] = std::numeric_limits<float>::quiet_NaN();
    const auto both = on_device(x, wf::minmax{});
    EXPECT_TRUE(std::isnan(static_cast<float>(both.min)) && std::isnan(static_cast<float>(both.max))) << "at " << at;
    x.back() = x[at];
    EXPECT_EQ(on_device(x, wf::argmin{}).index, at);
  }
}

TEST(Extrema, ANanWinsAtEveryPosition) {
  expect_nan_wins_everywhere<float>();
  expect_nan_wins_everywhere<double>();
  expect_nan_wins_everywhere<__nv_bfloat16>();
}

TEST(ExtremaQuick, TiesGoToTheSmallestIndex) {
  std::vector<std::uint8_t> x(5000, 0);
  x[33] = x[1025] = x[4999] = 7;
  EXPECT_TRUE(same(on_device(x, wf::argmax{}), {7, 33}));
  EXPECT_TRUE(same(on_device(std::vector<std::int16_t>(5000, INT16_MIN), wf::argmin{}), {INT16_MIN, 0}));
  EXPECT_TRUE(same(on_device(std::vector(5000, 1.0F), wf::argmin{}), {1.0F, 0}));
}

/// Each value beats the one before it, and does so from two places that different blocks reduce.
template <class T, class Reducer>
void expect_each_beats_the_last(const std::vector<T>& values, Reducer reducer) {
  for (std::size_t k = 1; k < values.size(); ++k) {
    std::vector<T> x(longest, values[k - 1]);
    x[longest / 3] = x[longest - 1] = values[k];
    EXPECT_TRUE(same(on_device(x, reducer), {values[k], longest / 3})) << k;
  }
}

TEST(Extrema, IndicesAreFoundAmongNumbersOfEitherSign) {
  expect_each_beats_the_last<float>({inf, 1, 1e-40F, 0, -1e-40F, -1, -2, -inf}, wf::argmin{});
  expect_each_beats_the_last<std::int16_t>({INT16_MAX, 1, 0, -1, INT16_MIN}, wf::argmin{});
  expect_each_beats_the_last<std::uint32_t>({0, 1, INT32_MAX, 1U << 31, UINT32_MAX}, wf::argmax{});
}

TEST(Extrema, ShortIntegersKeepTheirValueAndPlaceInAPack) {
  expect_the_hosts_bits(integers<std::uint8_t>(), wf::argmax{});
  expect_the_hosts_bits(integers<std::int16_t>(), wf::argmin{});
  for (int at = 0; at < 35; ++at) {
    const auto bytes = generate(35, [&](std::int64_t i) -> std::uint8_t { return i < at ? 254 : 255; });
    const auto shorts = generate(35, [&](std::int64_t i) -> std::int16_t { return i < at ? -1 : -2; });
    EXPECT_TRUE(same(on_device(bytes, wf::argmax{}), {255, at}));
    EXPECT_TRUE(same(on_device(shorts, wf::argmin{}), {-2, at}));
  }
}

TEST(LogicQuick, OneItemDecides) {
  for (const int at : {0, 1500, 2002}) {
    std::vector x(2003, 256);
    EXPECT_TRUE(on_device(x, wf::all{}));
    x[at] = 0;
    EXPECT_FALSE(on_device(x, wf::all{}));
  }
}

TEST(Logic, BitsAgreeWithTheHost) { expect_the_hosts_bits(integers<std::int16_t>(), wf::bit_xor{}); }

struct low_byte {
  __host__ __device__ std::int8_t operator()(std::int32_t x) const { return static_cast<std::int8_t>(x); }
};

struct halve {
  __host__ __device__ double operator()(std::int64_t x) const { return static_cast<double>(x) / 2; }
};

TEST(Adaptors, MapItemsForAQuickFold) {
  expect_the_hosts_bits(integers<std::int32_t>(),
                        wf::with_init(wf::finished(wf::mapped(low_byte{}, wf::sum{}), halve{}), 10));
}

TEST(Adaptors, InitialValueIsJoinedOnceOnTheLeft) {
  expect_the_hosts_bits(intervals(70001), wf::with_init(wf::associative(concatenate{}), between(-5, 0)));
}

struct above {
  float limit;
  __host__ __device__ bool operator()(float x) const { return x > limit; }
};

TEST(Adaptors, FilteredStrikesItemsOutOfTheTree) {
  const auto x = noise<float>(70001);
  for (const float limit : {0.0F, 31.9F, inf}) {
    expect_the_hosts_bits(x, wf::filtered(above{limit}, wf::sum{}));
    expect_the_hosts_bits(x, wf::filtered(above{limit}, wf::count{}));
  }
}

/// Addition of integers from 1, which zeroed memory and the identity are not.
struct add_positive {
  __host__ __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const {
    forbid(a == 0 || b == 0, "the operator saw padding");
    return a + b;
  }
  __host__ __device__ std::uint32_t identity() const { return 0; }
};

TEST(Adaptors, CommutativeOperatorSeesRealItemsOnly) {
  expect_the_hosts_bits(generate(longest, [](std::int64_t i) { return 1 + hash(i) % 1000; }),
                        wf::commutative(add_positive{}));
}

}  // namespace
