// How the columns of rows are shared out. A warp takes a strip of them, and divides into teams of lanes. Each team
// spans the strip, and takes rows of its own. With teams of four lanes, and two features a lane:
//
//   column of the strip    0 1 2 3 4 5 6 7
//   lane, if adjacent      0 0 1 1 2 2 3 3
//   lane, if interleaved   0 1 2 3 0 1 2 3
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/rows.hpp>

namespace warpfold::detail {

/// Adjacent features are one wide load, or half as wide a one. Interleaved ones may have any strides.
enum class feature_layout : std::uint8_t { adjacent, half_adjacent, interleaved, single };

/// Where a lane can take `adjacent` adjacent ones.
WARPFOLD_HOST_DEVICE constexpr int features_a_lane(feature_layout layout, int adjacent) {
  switch (layout) {
    case feature_layout::adjacent:
      return adjacent;
    case feature_layout::half_adjacent:
      return adjacent / 2;
    case feature_layout::interleaved:
      return smaller(adjacent, gpu::tuning::interleaved_features);
    default:
      return 1;
  }
}

struct row_strips {
  std::int64_t width;
  std::int64_t count;
  /// A team has `2^team_log2` lanes.
  int team_log2;
};

}  // namespace warpfold::detail
