// The plans of rows of features, for sizes that the tests cannot run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <warpfold/plan/rows.hpp>

namespace {

namespace plan = warpfold::plan;

constexpr std::int64_t mebibyte = 1 << 20;

plan::rows_plan plan_for(const plan::row_facts& facts) {
  return plan::plan_rows(facts, plan::strips_for(facts.width, 4, 1, 32), 8);
}

/// Calls `visit(facts, plan)` for floats, from a few to far more than a GPU holds.
template <class Visit>
void for_each_case(const Visit& visit) {
  for (std::int64_t width = 1; width < 1 << 28; width = 5 * width - 2) {
    for (std::int64_t rows = 0; rows * width < std::int64_t{1} << 40; rows = 7 * rows + 1) {
      for (const std::int64_t segments : {std::int64_t{1}, rows / 9 + 1, rows + 1}) {
        for (const bool are_adjacent : {true, false}) {
          SCOPED_TRACE(testing::Message() << rows << " x " << width << " in " << segments);
          const plan::row_facts facts{{rows, width, segments, are_adjacent}, 4};
          visit(facts, plan_for(facts));
        }
      }
    }
  }
}

TEST(RowsPlan, KeepsScratchWithinWhatTheManualSays) {
  for_each_case([](const plan::row_facts& facts, const plan::rows_plan& planned) {
    const std::int64_t partial_rows = planned.max_chunks > 1 ? 2 * planned.tiles : 0;
    const std::int64_t bytes = (facts.rows + 4 * facts.segments) * facts.width * 4;
    const auto root = static_cast<std::int64_t>(1450 * std::sqrt(static_cast<double>(bytes)));
    const std::int64_t usual = facts.are_adjacent ? std::min(root, 48 * mebibyte) : 48 * mebibyte;
    EXPECT_LE(partial_rows * facts.width * 4, std::max(usual, bytes / 16384));
  });
}

TEST(RowsPlan, HasEnoughTilesForAQuickFold) {
  for_each_case([](const plan::row_facts& facts, const plan::rows_plan& planned) {
    EXPECT_GE(planned.tiles * warpfold::detail::quick_items, facts.rows + 4 * facts.segments);
  });
}

TEST(RowsPlan, JoinsNothingWhereNoSegmentCanBeLongerThanATile) {
  EXPECT_EQ(plan_for({{32, 128, 1000, true}, 4}).max_chunks, 1);
  EXPECT_EQ(plan_for({{33, 128, 1000, true}, 4}).max_chunks, 2);
}

TEST(RowsPlan, StripsCoverTheWidthWithNoneToSpare) {
  for (std::int64_t width = 1; width < 3000; ++width) {
    const plan::row_strips strips = plan::strips_for(width, 4, 1, 32);
    const std::int64_t columns = 4 << strips.team_log2;
    EXPECT_GE(strips.count * columns, width);
    EXPECT_LT((strips.count - 1) * columns, width);
  }
}

TEST(RowsPlan, InterleavesRowsWithoutPacksIfTheirSegmentsAreShort) {
  const auto layout = [](std::int64_t width, std::int64_t mean) {
    return plan::layout_for({{1000 * mean, width, 1000, true}, 4});
  };
  EXPECT_EQ(layout(2, 4), plan::feature_layout::single);
  EXPECT_EQ(layout(3, 4), plan::feature_layout::interleaved);
  EXPECT_EQ(layout(3, 16), plan::feature_layout::single);
  EXPECT_EQ(layout(129, 16), plan::feature_layout::interleaved);
  EXPECT_EQ(layout(129, 32), plan::feature_layout::single);
}

TEST(RowsPlan, HasSmallerTeamsForFewItemsAndForLongSegmentsInPacks) {
  const auto team = [](std::int64_t rows, std::int64_t width, std::int64_t mean) {
    return plan::max_team_for({{rows, width, rows / mean, true}, 4}, plan::feature_layout::adjacent, 4);
  };
  EXPECT_EQ(team(1000, 128, 1), 8);
  EXPECT_EQ(team(1 << 20, 128, 32), 16);
  EXPECT_EQ(team(1 << 20, 128, 1), 32);
  EXPECT_EQ(team(1 << 20, 100, 32), 32);
}

TEST(RowsPlan, RefusesMoreWarpsThanAGridHas) {
  EXPECT_THROW(plan_for({{INT64_MAX, 1 << 20, 1, true}, 4}), std::invalid_argument);
  EXPECT_THROW(plan_for({{1, INT64_MAX / 2, 1, true}, 4}), std::invalid_argument);
}

}  // namespace
