// fuse on the host: each part behaves as it does alone.
#include <gtest/gtest.h>

#include <cstdint>
#include <cuda/std/tuple>
#include <stdexcept>
#include <vector>
#include <warpfold/host.hpp>

#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using cuda::std::get;
using cuda::std::make_tuple;

TEST(Fuse, GivesTheBitsOfEachReducerAlone) {
  const auto x = noise<float>(10007);
  const auto [sum, least, top, moments] =
      wf::host::reduce(x, wf::fuse(wf::sum{}, wf::min{}, wf::argmax{}, wf::moments{}));
  EXPECT_TRUE(same_bits(sum, tree(x, add{})));
  EXPECT_EQ(least, wf::host::reduce(x, wf::min{}));
  EXPECT_EQ(top.index, wf::host::reduce(x, wf::argmax{}).index);
  EXPECT_TRUE(same_bits(moments, wf::host::reduce(x, wf::moments{})));
}

TEST(Fuse, KeepsOrderAndNeedsAnIdentityFromEveryPart) {
  const auto both = wf::fuse(concatenate{}, wf::count{});
  EXPECT_TRUE(wf::host::reduce(intervals(1001), both) == make_tuple(between(0, 1001), 1001));
  EXPECT_THROW(wf::host::reduce(intervals(0), both), std::invalid_argument);
  EXPECT_TRUE(wf::host::reduce(std::vector<int>{}, wf::fuse(wf::sum{}, wf::product{})) == make_tuple(0, 1));
}

TEST(Fuse, PartsHaveTheirOwnAdaptorsAndMayRepeatOrNest) {
  const auto odd = [](int x) { return x % 2 != 0; };
  const auto square = [](int x) { return x * x; };
  const auto negate = [](std::int64_t x) { return -x; };
  const auto got = wf::host::reduce(std::vector{1, 2, 3, 4},
                                    wf::fuse(wf::filtered(odd, wf::sum{}), wf::mapped(square, wf::sum{}),
                                             wf::finished(wf::sum{}, negate), wf::fuse(wf::sum{}, wf::sum{})));
  EXPECT_TRUE(got == make_tuple(4, 30, -10, make_tuple(10, 10)));
  EXPECT_EQ(get<0>(get<0>(wf::host::reduce(std::vector{1, 2}, wf::fuse(wf::fuse(wf::max{}))))), 2);
}

TEST(Fuse, InitialValuesGoElementByElement) {
  const auto twice = [](int x) { return 2 * x; };
  const auto seeded = wf::with_init(wf::mapped(twice, wf::fuse(wf::sum{}, wf::max{})), make_tuple(0.5, 5));
  EXPECT_TRUE(wf::host::reduce(std::vector{1, 2}, seeded) == make_tuple(6.5, 5));
  EXPECT_TRUE(wf::host::reduce(std::vector<int>{}, seeded) == make_tuple(0.5, 5));
  const auto one_seeded = wf::fuse(wf::with_init(wf::sum{}, 10), wf::sum{});
  EXPECT_TRUE(wf::host::reduce(std::vector{1, 2, 3}, one_seeded) == make_tuple(16, 6));
}

}  // namespace
