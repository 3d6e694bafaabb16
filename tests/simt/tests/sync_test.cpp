#include "harness.hpp"

namespace simt::test {
namespace {

TEST(SimtSync, ShufflesReadTheDocumentedLaneAtEveryWidth) {
  for (unsigned width = 1; width <= 32; width *= 2) {
    for (const unsigned d : {0U, 1U, 3U, 16U, 31U}) {
      SCOPED_TRACE(testing::Message() << "width " << width << ", operand " << d);
      const int w = static_cast<int>(width);
      const int operand = static_cast<int>(d);
      EXPECT_EQ(per_thread(64, [=](unsigned i) { return __shfl_sync(all_lanes, i, operand, w); }),
                tabulate(64, [=](unsigned i) { return i - i % width + d % width; }));
      EXPECT_EQ(per_thread(64, [=](unsigned i) { return __shfl_up_sync(all_lanes, i, d, w); }),
                tabulate(64, [=](unsigned i) { return i % width >= d ? i - d : i; }));
      EXPECT_EQ(per_thread(64, [=](unsigned i) { return __shfl_down_sync(all_lanes, i, d, w); }),
                tabulate(64, [=](unsigned i) { return i % width + d < width ? i + d : i; }));
      // A group may read earlier groups, but not later ones.
      EXPECT_EQ(per_thread(64, [=](unsigned i) { return __shfl_xor_sync(all_lanes, i, operand, w); }),
                tabulate(64, [=](unsigned i) { return (i ^ d) / width <= i / width ? i ^ d : i; }));
    }
  }
}

TEST(SimtSync, ShufflesCarryAllSixtyFourBits) {
  EXPECT_EQ(per_thread(32, [](unsigned i) { return __shfl_xor_sync(all_lanes, i / 3.0, 1); }),
            tabulate(32, [](unsigned i) { return (i ^ 1) / 3.0; }));
  EXPECT_EQ(per_thread(32, [](unsigned i) { return __shfl_xor_sync(all_lanes, -(1LL << 40) * i - 1, 1); }),
            tabulate(32, [](unsigned i) { return -(1LL << 40) * (i ^ 1) - 1; }));
}

TEST(SimtSync, AShuffleFromOutsideTheMaskGivesGarbage) {
  const auto got = per_thread(2, [](unsigned i) { return __shfl_down_sync(3, i, 1); });
  EXPECT_EQ(got[0], 1U);
  EXPECT_GT(got[1], 1000U);
}

TEST(SimtSync, DisjointGroupsMakeDifferentCallsAndThenMeet) {
  const auto got = per_thread(32, [](unsigned i) {
    unsigned value = i;
    if (i % 2 == 0) {
      value = __reduce_add_sync(0x55555555U, value);
    } else {
      for (int round = 0; round < 3; ++round) value = __shfl_sync(0xAAAAAAAAU, value + 1, 31);
    }
    return __shfl_xor_sync(all_lanes, value, 1);
  });
  EXPECT_EQ(got, tabulate(32, [](unsigned i) { return i % 2 == 0 ? 34U : 240U; }));
}

TEST(SimtSync, VotesCountTheLanesOfTheMask) {
  run({1, 8}, [] {
    const unsigned i = threadIdx.x;
    EXPECT_EQ(__ballot_sync(0xFF, i % 3 == 0), 0b01001001U);
    EXPECT_EQ(__any_sync(0xFF, i == 7), 1);
    EXPECT_EQ(__any_sync(0xFF, i == 8), 0);
    EXPECT_EQ(__all_sync(0xFF, i < 8), 1);
    EXPECT_EQ(__all_sync(0xFF, i < 7), 0);
  });
}

TEST(SimtSync, WarpReductionsRespectSignedness) {
  run({1, 4}, [] {
    const int x = static_cast<int>(threadIdx.x) - 2;
    const auto bits = static_cast<unsigned>(x);
    EXPECT_EQ(__reduce_add_sync(0xF, x), -2);
    EXPECT_EQ(__reduce_min_sync(0xF, x), -2);
    EXPECT_EQ(__reduce_max_sync(0xF, x), 1);
    EXPECT_EQ(__reduce_add_sync(0xF, bits), ~1U);
    EXPECT_EQ(__reduce_min_sync(0xF, bits), 0U);
    EXPECT_EQ(__reduce_max_sync(0xF, bits), ~0U);
    EXPECT_EQ(__reduce_and_sync(0xF, threadIdx.x | 8), 8U);
    EXPECT_EQ(__reduce_or_sync(0xF, threadIdx.x | 8), 11U);
    EXPECT_EQ(__reduce_xor_sync(0xF, threadIdx.x + 1), 4U);
  });
}

TEST(SimtSync, BarriersTallyTheThreadsThatHaveNotExited) {
  run({5, 100}, [] {
    const unsigned i = threadIdx.x;
    __syncwarp();
    if (i >= 70) return;
    EXPECT_EQ(__syncthreads_count(i % 2 == 0), 35);
    EXPECT_EQ(__syncthreads_or(i == 69), 1);
    EXPECT_EQ(__syncthreads_or(i == 70), 0);
    EXPECT_EQ(__syncthreads_and(i < 70), 1);
    EXPECT_EQ(__syncthreads_and(i < 69), 0);
  });
}

}  // namespace
}  // namespace simt::test
