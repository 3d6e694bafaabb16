// The plans of runs and segments, for GPUs and sizes that the tests cannot run.
#include <gtest/gtest.h>

#include <cstdint>
#include <stdexcept>
#include <warpfold/plan/groups.hpp>

namespace {

namespace plan = warpfold::plan;

constexpr plan::machine gpus[] = {{40}, {132}, {170}};
constexpr std::int64_t mebibyte = 1 << 20;

/// Calls `visit(gpu, types, items)` for narrow and wide types, and for inputs from tiny to huge.
template <class Visit>
void for_each_case(const Visit& visit) {
  for (const plan::machine& gpu : gpus) {
    for (const plan::group_types& types :
         {plan::group_types{1, 16, 1024, 32}, {4, 4, 512, 32}, {8, 16, 256, 32}, {4, 1024, 32, 8}}) {
      for (std::int64_t items = 1; items < std::int64_t{1} << 39; items = 3 * items + 1) {
        SCOPED_TRACE(testing::Message() << items << " items of " << types.item_bytes << " into " << types.acc_bytes);
        visit(gpu, types, items);
      }
    }
  }
}

TEST(SegmentsPlan, KeepsScratchWithinOnePercentOfALargeInput) {
  for_each_case([](const plan::machine& gpu, const plan::group_types& types, std::int64_t items) {
    const auto planned = plan::plan_segments(gpu, types, items, 1);
    const std::int64_t allowed =
        std::max(mebibyte, (items + 4) * types.item_bytes / 100) * (types.acc_bytes <= 16 ? 1 : 16);
    EXPECT_LE(planned.tiles * (24 + 2 * types.acc_bytes), allowed);
  });
}

TEST(SegmentsPlan, SpreadsALongInputOverTheGpuInABoundedGrid) {
  for_each_case([](const plan::machine& gpu, const plan::group_types& types, std::int64_t items) {
    const auto planned = plan::plan_segments(gpu, types, items, 1);
    const std::int64_t warps = planned.blocks * warpfold::gpu::tuning::segment_threads() / 32;
    EXPECT_GE(planned.blocks, 1);
    EXPECT_LE(warps, gpu.multiprocessors * types.resident_warps * warpfold::gpu::tuning::segment_waves);
    if (items >= 64 * mebibyte) {
      EXPECT_GE(warps, gpu.multiprocessors * types.resident_warps);
    }
  });
}

TEST(SegmentsPlan, GivesCrowdsOfEmptySegmentsTilesOfTheirOwn) {
  EXPECT_GE(plan::plan_segments(gpus[1], {4, 4, 512, 32}, 0, 100'000'000).tiles, 100'000'000 / 4096);
}

TEST(SegmentsPlan, RefusesAnEndlessInput) {
  EXPECT_THROW(plan::plan_segments(gpus[1], {4, 4, 512, 32}, INT64_MAX, 2), std::invalid_argument);
}

TEST(FewSegmentsPlan, LeavesALongRaggedInputToTiles) {
  constexpr plan::group_types floats{4, 4, 512, 32};
  EXPECT_TRUE(plan::are_few(floats, 4'000'000, 1000));
  EXPECT_TRUE(plan::are_few(floats, 1 << 28, 2));
  EXPECT_TRUE(plan::are_few(floats, std::nullopt, 1000));
  EXPECT_FALSE(plan::are_few(floats, 1 << 26, 1000));
  EXPECT_FALSE(plan::are_few(floats, 4'000'000, 1'000'000));
  EXPECT_FALSE(plan::are_few({4, 64, 256, 24}, 100, 2));
}

TEST(FewSegmentsPlan, HasHelpersAndTicketsWheneverThereMayBeAGiant) {
  constexpr plan::chunk_traits traits{1024, 128, 1024, 14};
  for_each_case([&](const plan::machine& gpu, const plan::group_types& /*types*/, std::int64_t items) {
    for (const std::int64_t segments : {1, 100, 1000, warpfold::gpu::tuning::max_few_segments}) {
      const auto planned = plan::plan_few_segments(gpu, traits, items, segments);
      EXPECT_EQ(planned.helpers > 0, items > planned.longest_own);
      EXPECT_GE(planned.places, planned.helpers);
      EXPECT_LE(planned.places, warpfold::gpu::tuning::ticket_words);
      EXPECT_GE((planned.blocks - planned.helpers) * (planned.by_warps ? planned.threads / 32 : 1), segments);
      EXPECT_LE(planned.longest_own, std::max<std::int64_t>(32768, items / 4096));
    }
  });
  EXPECT_GE(plan::plan_few_segments(gpus[1], traits, std::nullopt, 1).helpers, gpus[1].multiprocessors);
}

TEST(LengthsPlan, CoversEveryOffsetWithBlocksThatOneBlockCanAddUp) {
  for (std::int64_t power = 2; power < std::int64_t{1} << 40; power *= 2) {
    for (const std::int64_t segments : {power - 1, power, power + 1}) {
      const auto planned = plan::plan_lengths(segments);
      EXPECT_GT(planned.blocks * planned.share, segments);
      EXPECT_LE((planned.blocks - 1) * planned.share, segments);
      EXPECT_LE(planned.blocks, warpfold::gpu::tuning::length_threads);
    }
  }
}

TEST(RunsPlan, HasChunksThatHoldAWarpsKeysAndARoundAndKeepsScratchSmall) {
  for_each_case([](const plan::machine& gpu, const plan::group_types& types, std::int64_t items) {
    constexpr int warp_keys = 1024;
    const auto planned = plan::plan_runs(gpu, types, warp_keys, items);
    EXPECT_GE(std::int64_t{1} << planned.chunk_log2, std::max(warp_keys, types.round_items));
    EXPECT_GT(planned.tiles * planned.warp_keys * warpfold::gpu::tuning::run_warps(types.resident_warps), items);
    EXPECT_EQ(planned.windows > 0, items > std::int64_t{1} << planned.chunk_log2);
    if (planned.is_one_launch) {
      EXPECT_LE(planned.look_back_words + planned.windows, warpfold::gpu::tuning::ticket_words);
    }
    if (types.acc_bytes <= 16 && items * types.item_bytes >= 256 * mebibyte) {
      EXPECT_LE(4 * planned.tiles + planned.windows * (16 + 2 * types.acc_bytes), items * types.item_bytes / 100);
    }
  });
}

TEST(RunsPlan, SpreadsAShortInputOverManyBlocks) {
  EXPECT_GE(plan::plan_runs(gpus[1], {8, 4, 512, 32}, 1024, 20000).blocks, 40);
  EXPECT_GE(plan::plan_runs(gpus[1], {8, 4, 512, 32}, 1024, 1000000).blocks, 264);
  EXPECT_TRUE(plan::plan_runs(gpus[1], {8, 4, 512, 32}, 1024, 12000000).is_one_launch);
}

TEST(GroupsPlan, RefusesMoreTilesThanKernelsCanNumber) {
  EXPECT_THROW(plan::plan_runs(gpus[1], {8, 4, 512, 32}, 1024, std::int64_t{1} << 60), std::invalid_argument);
  EXPECT_THROW(plan::plan_segments(gpus[1], {4, 4, 512, 32}, std::int64_t{1} << 60, 1), std::invalid_argument);
}

}  // namespace
