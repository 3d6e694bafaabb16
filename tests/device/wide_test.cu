// Ordered accumulators that are joined in shared memory. Also with tiny tiles.
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host/reduce.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

/// Each part of its result changes with any other grouping, order or index. They fill no whole number of words.
struct fingerprints {
  static constexpr int parts = 65;
  struct prints {
    std::uint16_t at[parts];
  };

  __host__ __device__ prints lift(std::uint8_t item, std::int64_t index) const {
    prints one{};
    for (int i = 0; i < parts; ++i) one.at[i] = static_cast<std::uint16_t>(hash(index << 8 | item) >> i % 16);
    return one;
  }
  __host__ __device__ prints operator()(const prints& a, const prints& b) const {
    prints both{};
    for (int i = 0; i < parts; ++i) both.at[i] = static_cast<std::uint16_t>(3 * a.at[i] + (2 * i + 5) * b.at[i]);
    return both;
  }
};

static_assert(wf::detail::joins_in_slots<wf::detail::fold_t<wf::detail::side::gpu, fingerprints, std::uint8_t>>);

void expect_the_tree(const std::vector<std::int64_t>& sizes, int skew) {
  const auto x = generate(sizes.back(), [](std::int64_t i) { return static_cast<std::uint8_t>(hash(i)); });
  const device_array<std::uint8_t> in(x, skew);
  for (const std::int64_t n : sizes) {
    ASSERT_TRUE(same_bits(wf::device::reduce(wf::range(in.begin(), n), fingerprints{}),
                          wf::host::reduce(wf::range(x.data(), n), fingerprints{})))
        << "n = " << n;
  }
}

TEST(Wide, HasTheTreeAtEveryShortLength) { expect_the_tree(lengths(70, 1 << 12), 0); }

TEST(WideQuick, TakesItemsAtAnyAddress) { expect_the_tree({33, 1000, 5001}, 3); }

TEST(Wide, LongChunksHaveRoundsOfTwoPacksOfOneAndOfSingleItems) {
  using fold = wf::detail::fold_t<wf::detail::side::gpu, fingerprints, std::uint8_t>;
  constexpr auto traits = wf::detail::chunk_traits_of<fold, const std::uint8_t*>();
  const std::int64_t n = (std::int64_t{4} * traits.row_items << traits.max_chunks_log2) - 45;
  ASSERT_EQ(wf::plan::whole_pass(traits, {90, 132}, n).chunk_log2, wf::detail::floor_log2(4 * traits.row_items));
  expect_the_tree({n}, 0);
}

}  // namespace
