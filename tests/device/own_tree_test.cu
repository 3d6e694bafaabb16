// A result depends on its own items alone: wherever they lie, whatever lies around them, and with tiny tiles too.
#include <gtest/gtest.h>

#include <cstdint>
#include <cuda/std/mdspan>
#include <numeric>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

/// The keys of a tile by key. A tile of segments has a power of two of items, and at these sizes fewer.
constexpr std::int64_t tile = std::int64_t{32} * wf::gpu::tuning::key_rows *
                              wf::gpu::tuning::key_pack_items(sizeof(int)) *
                              wf::gpu::tuning::run_warps(wf::gpu::tuning::run_resident_warps);

/// Copies of one group, each followed by a few random neighbours, such that a copy starts at every offset within two
/// tiles.
struct batch {
  static constexpr std::int64_t copies = 2 * tile;

  explicit batch(const std::vector<float>& group)
      : length(static_cast<std::int64_t>(group.size())), period(length + 20) {
    while (std::gcd(period, copies) != 1) ++period;
    values = noise<float>(copies * period, 1);
    for (std::int64_t begin = 0; begin < copies * period; begin += period) {
      std::copy(group.begin(), group.end(), values.begin() + begin);
      numbers.push_back(static_cast<std::int64_t>(offsets.size()));
      offsets.push_back(begin);
      for (std::int64_t at = begin + length; at < begin + period; at += 1 + hash(at) % 19) offsets.push_back(at);
    }
    offsets.push_back(copies * period);
  }

  /// The copies' results among those of all groups.
  [[nodiscard]] std::vector<float> of_copies(const std::vector<float>& results) const {
    return generate(copies, [&](std::int64_t copy) { return results[numbers[copy]]; });
  }

  std::int64_t length;
  std::int64_t period;
  std::vector<float> values;
  std::vector<std::int64_t> offsets;
  /// Which of the groups each copy is.
  std::vector<std::int64_t> numbers;
};

class OwnTree : public testing::TestWithParam<std::int64_t> {};

TEST_P(OwnTree, AGroupHasTheBitsOfReduceAtEveryOffsetInEveryShape) {
  const auto group = noise<float>(GetParam());
  const float alone = wf::device::reduce(device_array<float>(group), wf::sum{});
  ASSERT_TRUE(same_bits(alone, tree(group, add{})));
  const std::vector<float> want(batch::copies, alone);

  const batch all(group);
  const device_array<float> values(all.values);
  const device_array<std::int64_t> offsets(all.offsets);
  const device_array<float> by_segment(offsets.size() - 1);
  wf::device::reduce_segments(values, offsets, by_segment, wf::sum{});
  EXPECT_TRUE(same_bits(all.of_copies(by_segment.to_host()), want));

  const device_array<float> by_key(by_segment.size());
  wf::device::reduce_by_key(device_array<int>(keys_of(all.offsets)), values, wf::range(discard{}, by_key.size()),
                            by_key, wf::sum{});
  EXPECT_TRUE(same_bits(all.of_copies(by_key.to_host()), want));

  const auto bounds = [&](std::int64_t skipped) {
    return generate(batch::copies, [&](std::int64_t copy) { return copy * all.period + skipped; });
  };
  const device_array<float> by_bounds(batch::copies);
  wf::device::reduce_segments(values, device_array<std::int64_t>(bounds(0)),
                              device_array<std::int64_t>(bounds(all.length)), by_bounds, wf::sum{});
  EXPECT_TRUE(same_bits(by_bounds.to_host(), want));

  using extents = cuda::std::dextents<std::int64_t, 2>;
  const cuda::std::layout_stride::mapping<extents> rows(extents(batch::copies, all.length),
                                                        cuda::std::array<std::int64_t, 2>{all.period, 1});
  const device_array<float> by_row(batch::copies);
  wf::device::reduce_axis(cuda::std::mdspan<float, extents, cuda::std::layout_stride>(values.begin(), rows), 1, by_row,
                          wf::sum{});
  EXPECT_TRUE(same_bits(by_row.to_host(), want));
}

/// For a lane, for a round, and in several chunks. The simulator takes the longest only with tiny tiles.
std::vector<std::int64_t> group_lengths() {
  if (on_simulator && !wf::gpu::tuning::tiny) return {3, 13, 77, 531};
  return {2, 3, 13, 77, 531, 4096};
}

INSTANTIATE_TEST_SUITE_P(Lengths, OwnTree, testing::ValuesIn(group_lengths()));

}  // namespace
