// The operator check with __device__ lambdas.
#include <gtest/gtest.h>

#include <vector>
#include <warpfold/device/check_operator.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/reducers/laws.hpp>

#include "support/device.cuh"

namespace {

namespace wf = warpfold;
using namespace test;

struct point {
  int x;
  int y;
  __host__ __device__ bool operator==(point other) const { return x == other.x && y == other.y; }
};

// A test's body is a private member, where nvcc allows no such lambda.
void check_numbers() {
  const device_array<int> in(std::vector{1, 2, 3});
  const auto weighted = [] __device__(int a, int b) { return a + 20 * b; };
  EXPECT_TRUE(throws<wf::law_error>([&] { wf::device::reduce(in, weighted); }, "= 1241"));
  EXPECT_EQ(wf::device::reduce(in, wf::associative(weighted)), 101);
  EXPECT_FALSE(wf::device::check_operator(in, weighted).ok());
}

void check_structs() {
  const device_array<point> in(std::vector<point>(100, {1, 2}));
  const auto half_right = [] __device__(point a, point b) { return point{a.x + b.x, a.y - b.y}; };
  const auto same_x = [] __device__(point a, point b) { return a.x == b.x; };
  EXPECT_EQ(wf::device::check_operator(in, half_right).associativity, wf::verdict::broken);
  EXPECT_EQ(wf::device::check_operator(in, half_right, same_x).associativity, wf::verdict::held);
}

TEST(CheckOperatorQuick, TakesADeviceLambdaOnNumbers) { check_numbers(); }
TEST(CheckOperatorQuick, ComparesStructsByEqualityOrByADeviceLambda) { check_structs(); }

}  // namespace
