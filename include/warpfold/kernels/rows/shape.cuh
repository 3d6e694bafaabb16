// The sizes that follow from a call's types: a lane's features, a batch's rows and a multiprocessor's warps.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning/rows.hpp>
#include <warpfold/kernels/groups/engine.cuh>
#include <warpfold/kernels/rows/features.cuh>
#include <warpfold/kernels/rows/strips.hpp>

namespace warpfold::detail {

template <class Fold, class Rows>
inline constexpr int adjacent_features_of =
    gpu::tuning::adjacent_features(widest_bytes<Rows>, sizeof(typename Rows::value_type), sizeof(acc_t<quick_t<Fold>>));

/// How a lane takes `Fold` over `Rows`.
template <class Fold, class Rows, feature_layout Layout>
struct row_shape {
  static constexpr feature_layout layout = Layout;
  static constexpr bool are_adjacent = Layout == feature_layout::adjacent || Layout == feature_layout::half_adjacent;
  static constexpr int features = features_a_lane(Layout, adjacent_features_of<Fold, Rows>);
  using columns = lane_columns<features, are_adjacent>;
  /// A lane's features of one row are `packs` packs.
  static constexpr int packs = are_adjacent ? 1 : features;
  using pack = row_pack<Rows, features / packs>;

  static constexpr std::size_t row_bytes = packs * pack::bytes;
  static constexpr std::size_t acc_bytes = features * sizeof(acc_t<quick_t<Fold>>);
  /// See `wide_rows.cuh`.
  static constexpr bool is_wide = has_wide_groups<Fold>;
  static constexpr int threads = is_wide ? gpu::warp_size : gpu::tuning::row_threads;
  /// Then the warp keeps one stack, a level in each lane, and so takes only one column.
  static constexpr bool shares_stack = !quick_t<Fold>::order_free && acc_bytes > gpu::tuning::own_stack_bytes;
  static constexpr int max_team = shares_stack || is_wide ? 1 : gpu::warp_size;
  static constexpr int batch =
      is_wide ? group_shape<Fold, const typename Rows::value_type*>::pack_items
              : smaller(gpu::tuning::batch_rows(row_bytes, acc_bytes),
                        has_indices<Rows> ? smaller(gpu::tuning::gathered_batch_rows, max_team) : INT32_MAX);
  /// A team needs a lane for the indices of each row of its batch.
  static constexpr int min_team = has_indices<Rows> && !is_wide ? batch : 1;
  static constexpr int warps =
      gpu::tuning::row_warps({batch * row_bytes, acc_bytes, packs, sizeof(typename Rows::row_type),
                              std::is_class_v<acc_t<quick_t<Fold>>>, quick_t<Fold>::can_fail});
};

}  // namespace warpfold::detail
