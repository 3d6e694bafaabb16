// device::reduce: order, bits, lengths, alignments and types.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

constexpr std::int64_t longest = scaled(1 << 17, 1 << 24);

TEST(Reduce, JoinsEveryItemOnceAndInOrder) {
  const device_array<interval> in(intervals(longest + 1));
  for (const std::int64_t n : lengths(300, longest)) {
    ASSERT_EQ(wf::device::reduce(wf::range(in.begin(), n), concatenate{}), between(0, n));
  }
}

TEST(Reduce, FloatSumHasTheBitsOfTheTreeAndOfTheHost) {
  const auto x = noise<float>(longest + 1);
  const device_array<float> in(x);
  for (const std::int64_t n : lengths(300, longest)) {
    const float got = wf::device::reduce(wf::range(in.begin(), n), wf::sum{});
    ASSERT_TRUE(same_bits(got, tree(x.data(), n, add{}))) << "n = " << n;
    ASSERT_TRUE(same_bits(got, wf::host::reduce(wf::range(x.data(), n), wf::sum{}))) << "n = " << n;
  }
}

TEST(Reduce, FloatSumIsWithinThePairwiseErrorBound) {
  const auto x = generate(longest - 3, [](std::int64_t i) { return 0.1F + static_cast<float>(hash(i) % 1000); });
  long double exact = 0;
  for (const float item : x) exact += item;
  const long double bound = std::log2(x.size()) * std::numeric_limits<float>::epsilon() / 2 * exact;
  EXPECT_LE(std::abs(wf::device::reduce(device_array<float>(x), wf::sum{}) - exact), bound);
}

TEST(Reduce, CommutativeTreeTakesEveryItemOnce) {
  const auto x = generate(longest + 1, [](std::int64_t i) { return static_cast<std::int32_t>(hash(i)); });
  std::vector<std::int64_t> sums{0};
  for (const std::int32_t item : x) sums.push_back(sums.back() + item);
  const device_array<std::int32_t> in(x);
  for (const std::int64_t n : lengths(300, longest)) {
    ASSERT_EQ(wf::device::reduce(wf::range(in.begin(), n), wf::sum{}), sums[n]) << "n = " << n;
  }
}

TEST(ReduceQuick, ReachesEveryPathOfBothTrees) {
  for (const std::int64_t n : {1, 3, 33, 1027, 5000, 70001}) {
    const auto x = generate(n, [](std::int64_t i) { return static_cast<std::int32_t>(i % 7); });
    EXPECT_EQ(wf::device::reduce(device_array<interval>(intervals(n), n % 2), concatenate{}), between(0, n));
    EXPECT_EQ(wf::device::reduce(device_array<std::int32_t>(x), wf::sum{}), loop(x, add{}));
  }
}

TEST(Reduce, AppliesMapsInOrder) {
  for (const auto& [n, want] : {std::pair{4, 1026U}, {100003, 1878822257U}}) {
    const auto maps = generate(n, [](std::int64_t i) { return affine{31, static_cast<std::uint32_t>(i)}; });
    EXPECT_EQ(wf::device::reduce(device_array<affine>(maps), compose{}).b, want);
  }
}

TEST(ReduceQuick, ShortItemsMayLieAtAnyAddress) {
  const auto shorts = generate(10007, [](std::int64_t i) { return static_cast<std::int16_t>(i % 7); });
  const auto bytes = generate(4099, [](std::int64_t i) { return static_cast<std::int8_t>(hash(i)); });
  std::int64_t bytes_sum = 0;
  for (const std::int8_t item : bytes) bytes_sum += item;
  for (int skew = 0; skew < 16; ++skew) {
    EXPECT_EQ(wf::device::reduce(device_array<std::int16_t>(shorts, skew), wf::sum{}), 30015);
    EXPECT_EQ(wf::device::reduce(device_array<std::int8_t>(bytes, skew), wf::sum{}), bytes_sum);
  }
}

TEST(Reduce, AlignmentChangesNoBit) {
  const auto x = noise<float>(70001);
  for (int skew = 0; skew < 4; ++skew) {
    EXPECT_TRUE(same_bits(wf::device::reduce(device_array<float>(x, skew), wf::sum{}), tree(x, add{})));
  }
}

template <class Blob>
class ReduceItems : public testing::Test {};
using blobs =
    testing::Types<blob<std::uint8_t, 1>, blob<std::uint8_t, 2>, blob<std::uint8_t, 3>, blob<std::uint32_t, 3>,
                   blob<std::uint8_t, 17>, blob<std::uint64_t, 5>, blob<std::uint64_t, 128>>;
TYPED_TEST_SUITE(ReduceItems, blobs);

TYPED_TEST(ReduceItems, OfAnySizeNeedNoConstructorOrAssignment) {
  const std::int64_t limit = scaled(1 << 18, 1 << 22) / static_cast<std::int64_t>(sizeof(TypeParam)) + 513;
  const auto x = generate(limit + 1, TypeParam::make);
  for (const int skew : {0, 1, 2, 3}) {
    const device_array<TypeParam> in(x, skew);
    for (const std::int64_t n : skew == 0 ? lengths(scaled(5, 40), limit) : std::vector{limit / 7, limit + 1}) {
      ASSERT_TRUE(same_bits(wf::device::reduce(wf::range(in.begin(), n), twist{}), loop(x, 0, n, twist{})))
          << "n = " << n << ", skew " << skew;
    }
  }
}

struct multiply_pair {
  __host__ __device__ float operator()(const cuda::std::tuple<float, std::int16_t>& pair) const {
    return cuda::std::get<0>(pair) * static_cast<float>(cuda::std::get<1>(pair));
  }
};

TEST(Reduce, MappedProductIsRoundedBeforeItIsAdded) {
  const auto a = noise<float>(70001);
  const auto b = generate(70001, [](std::int64_t i) { return static_cast<std::int16_t>(hash(i)); });
  const auto products = generate(70001, [&](std::int64_t i) { return a[i] * static_cast<float>(b[i]); });
  for (const int skew : {0, 1}) {
    const device_array<float> in_a(a);
    const device_array<std::int16_t> in_b(b, skew);
    EXPECT_TRUE(same_bits(wf::device::reduce(wf::zip(in_a, in_b), wf::mapped(multiply_pair{}, wf::sum{})),
                          tree(products, add{})));
  }
}

/// Sums positions, and counts its joins in device memory.
struct counted_sum {
  unsigned* joins;
  __device__ std::int64_t operator()(std::int64_t a, std::int64_t b) const {
    atomicAdd(joins, 1U);
    return a + b;
  }
};

TEST(Reduce, JoinsOnTheDeviceOncePerPairOfNeighbours) {
  for (const std::int64_t n : {1, 2, 777, 40001}) {
    const device_array<unsigned> joins(std::vector{0U});
    const device_array<std::int64_t> out(1);
    wf::device::reduce_into(wf::range(computed<position>{}, n), out.begin(), counted_sum{joins.begin()});
    EXPECT_EQ(out.at(0), n * (n - 1) / 2);
    EXPECT_EQ(joins.at(0), n - 1);
  }
}

TEST(ReduceQuick, ReadsItsLengthOnTheDevice) {
  const auto x = noise<float>(70001);
  const device_array<float> in(x);
  for (const int n : {0, 1, 8193, 70001}) {
    const device_array<int> length(std::vector{n});
    const device_array<float> out(1);
    wf::device::reduce_into(wf::range(in.begin(), length.begin(), in.size()), out.begin(), wf::sum{});
    EXPECT_TRUE(same_bits(out.at(0), n == 0 ? 0.0F : tree(x.data(), n, add{}))) << "n = " << n;
  }
}

TEST(ReduceDeathTest, LengthAboveTheCapacityIsNamed) {
  const auto call = [] {
    const device_array<float> in(10);
    const device_array<int> length(std::vector{11});
    const device_array<float> out(1);
    wf::device::reduce_into(wf::range(in.begin(), length.begin(), in.size()), out.begin(), wf::sum{});
    abort_if_the_device_failed();
  };
  EXPECT_DEATH(call(), "above the range's capacity");
}

}  // namespace
