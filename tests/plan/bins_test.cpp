// The plans of reduce_by_index and group_by.
#include <gtest/gtest.h>

#include <cstdint>
#include <warpfold/plan/bins.hpp>
#include <warpfold/plan/keys.hpp>

#include "support/data.hpp"

namespace {

namespace plan = warpfold::plan;
using warpfold::detail::field_bounds;
using warpfold::detail::key_packing;

constexpr plan::machine large{132, 227 << 10, 50 << 20};
constexpr plan::machine small{14, 64 << 10, 1 << 20};
constexpr plan::bin_types exact_floats{44, 84, 8, true, false, 8192};
constexpr plan::bin_types counts{4, 8, 8, false, false, 8192};
constexpr plan::bin_types widest{1020, 2028, 64, true, true, 512};

template <class Check>
void for_every_size(const Check& check) {
  for (const plan::machine& gpu : {large, small}) {
    for (const plan::bin_types& types : {exact_floats, counts, widest}) {
      for (const std::int64_t n : test::lengths(3, std::int64_t{1} << 44)) {
        for (const std::int64_t bins : test::lengths(3, (std::int64_t{1} << 31) - 1)) check(gpu, types, n, bins);
      }
    }
  }
}

bool has_slots_for(const plan::scatter_plan& made, const plan::machine& gpu, std::int64_t bins) {
  return (made.bands - 1) * made.band < bins && bins <= made.bands * made.band && made.slots > 0 &&
         made.slots % 4 == 0 && made.shared_bytes <= gpu.block_shared_bytes &&
         (made.is_cache ? made.bands == 1 : made.slots >= made.band * made.copies);
}

TEST(ScatterPlan, FewItemsNeedNoBinsInGlobalMemory) {
  for_every_size([](const plan::machine& gpu, const plan::bin_types& types, std::int64_t n, std::int64_t bins) {
    if (!plan::is_unshared(n)) return;
    const plan::scatter_plan made = plan::plan_unshared(gpu, types, n, bins);
    ASSERT_TRUE(made.shares == 1 && made.share == n && made.capacity == 0 && !made.is_cache) << n;
    ASSERT_TRUE(has_slots_for(made, gpu, bins)) << bins;
  });
}

TEST(ScatterPlan, SharesCoverTheItemsAndSlotsFitSharedMemory) {
  for_every_size([](const plan::machine& gpu, const plan::bin_types& types, std::int64_t n, std::int64_t bins) {
    const plan::scatter_plan made = plan::plan_scatter(gpu, types, n, bins);
    ASSERT_TRUE((made.shares - 1) * made.share < n && n <= made.shares * made.share && made.share <= 1 << 30) << n;
    ASSERT_TRUE(has_slots_for(made, gpu, bins)) << bins;
    ASSERT_TRUE(bins <= made.capacity && made.capacity < bins + 8) << bins;
  });
}

TEST(ScatterPlan, ExactSumsHave16384BinsInSharedMemory) {
  EXPECT_EQ(plan::plan_scatter(large, exact_floats, 1 << 26, 4096).bands, 1);
  EXPECT_EQ(plan::plan_scatter(large, exact_floats, 1 << 26, 16384).bands, 4);
  EXPECT_TRUE(plan::plan_scatter(large, exact_floats, 1 << 26, 32768).is_cache);
  EXPECT_EQ(plan::plan_scatter(large, exact_floats, 1 << 26, 4).copies, 32);
}

TEST(BucketsPlan, BucketsFitSharedMemoryAndATileMeetsNoMoreThanItHasThreads) {
  for_every_size([](const plan::machine& gpu, const plan::bin_types& types, std::int64_t n, std::int64_t bins) {
    const plan::buckets_plan made = plan::plan_buckets(gpu, types, n, bins);
    if (plan::way_to_bins(gpu, types, n, bins) == plan::way::scatter) return;
    constexpr int threads = warpfold::gpu::tuning::partition_threads;
    ASSERT_TRUE(made.bucket_log2 >= 2 && types.shared_bytes << made.bucket_log2 <= gpu.block_shared_bytes) << bins;
    ASSERT_TRUE(made.buckets << made.bucket_log2 >= bins && made.coarse_buckets << made.fan_log2 >= made.buckets)
        << bins;
    ASSERT_TRUE(made.coarse_buckets <= threads && 1 << made.fan_log2 <= threads) << bins;
    ASSERT_TRUE(made.share % 8 == 0 && made.share <= 1 << 30 && made.windows * made.share >= n) << n;
  });
}

TEST(BucketsPlan, ItemsAreNeverMovedForFewBins) {
  for (const std::int64_t n : test::lengths(3, std::int64_t{1} << 44)) {
    EXPECT_EQ(plan::way_to_bins(large, exact_floats, n, 16384), plan::way::scatter);
    EXPECT_EQ(plan::way_to_bins(large, counts, n, 1 << 20), plan::way::scatter);
  }
}

TEST(BucketsPlan, TheGpuChoosesWhereBothWaysAreAffordable) {
  EXPECT_EQ(plan::way_to_bins(large, exact_floats, 1 << 26, 1 << 16), plan::way::either);
  EXPECT_EQ(plan::way_to_bins(large, exact_floats, 1 << 30, 1 << 16), plan::way::scatter);
  EXPECT_EQ(plan::way_to_bins(large, exact_floats, 1 << 26, 1 << 24), plan::way::buckets);
  EXPECT_EQ(plan::way_to_bins(small, exact_floats, 1 << 26, 1 << 24), plan::way::scatter) << "no room for a tile";
  EXPECT_EQ(plan::way_to_bins(large, counts, 1 << 26, 1 << 24), plan::way::either);
}

TEST(BucketsPlan, ItemsAreMovedIfThatIsLessWorkThanClearingTheBins) {
  EXPECT_EQ(plan::way_to_bins(large, exact_floats, 1 << 17, 1 << 20), plan::way::buckets);
  EXPECT_EQ(plan::way_to_bins(large, exact_floats, 1 << 30, 1 << 20), plan::way::scatter);
}

TEST(BucketsPlan, ItemsAreMovedTwiceForThousandsOfBuckets) {
  EXPECT_EQ(plan::plan_buckets(large, counts, 1 << 26, 1 << 24).fan_log2, 0);
  EXPECT_GT(plan::plan_buckets(large, exact_floats, 1 << 26, 1 << 24).fan_log2, 0);
}

TEST(KeyPacking, KeepsTheOrderOfFieldsAndCanBeUndone) {
  const key_packing<3> packing(field_bounds<3>{{10, 7, 1000}, {12, 7, 1004}});
  ASSERT_EQ(packing.codes(), 1);
  EXPECT_EQ(packing.greatest(0), 2 * 8 + 4U);
  const std::uint64_t fields[] = {11, 7, 1003};
  EXPECT_EQ(packing.pack(fields, 0), 8 + 3U);
  std::uint64_t back[3];
  packing.unpack(8 + 3, back);
  EXPECT_TRUE(back[0] == 11 && back[1] == 7 && back[2] == 1003);
  for (const std::uint64_t outside : {999, 1005}) {
    const std::uint64_t stray[] = {11, 7, outside};
    EXPECT_FALSE(packing.covers(stray));
  }
}

TEST(KeyPacking, StartsANewCodeForAFieldThatDoesNotFit) {
  const key_packing<3> packing(field_bounds<3>{{0, 0, 0}, {255, 1, ~std::uint64_t{0}}});
  ASSERT_EQ(packing.codes(), 2);
  EXPECT_EQ(packing.bits(0), 64);
  EXPECT_EQ(packing.bits(1), 9);
  EXPECT_EQ(plan::sort_passes(packing), 10);
  EXPECT_FALSE(plan::are_few(large, packing, 8, 1 << 26));
}

TEST(KeyPlan, ADictionaryTakesAMillionKeysAndItsSampleMustShowRepeats) {
  const plan::dictionary_plan all = plan::plan_dictionary(large, 60'000'000);
  EXPECT_TRUE(1'000'000 < all.capacity && all.capacity < 1 << all.places_log2 && 8 << all.places_log2 < large.l2_bytes);
  const plan::dictionary_plan sample = plan::plan_dictionary_sample(large, all);
  EXPECT_TRUE(sample.capacity < sample.keys && sample.keys * sample.stride <= all.keys);
}

TEST(KeyPlan, MarginsStopAtTheBoundsOfTheType) {
  const auto guess = plan::with_margins(field_bounds<2>{{2, 100}, {250, 132}}, field_bounds<2>{{0, 0}, {255, 255}});
  EXPECT_TRUE(guess.low[0] == 0 && guess.high[0] == 255 && guess.low[1] == 98 && guess.high[1] == 134);
}

}  // namespace
