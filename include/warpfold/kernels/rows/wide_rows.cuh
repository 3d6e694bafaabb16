// Rows whose accumulators are too wide for shuffles. A block is one warp, which takes one column as it would take
// segments of single items: a lane for each batch, and the joins in shared memory.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/publish.cuh>
#include <warpfold/kernels/groups/wide_groups.cuh>
#include <warpfold/kernels/rows/round.cuh>

namespace warpfold::detail {

/// The items of one column, from `row` on.
template <class Rows>
struct column_iterator {
  using value_type = typename Rows::value_type;

  const Rows* rows;
  std::int64_t row;
  std::int64_t column;
  bool* is_bad;

  __device__ column_iterator operator+(std::int64_t n) const { return {rows, row + n, column, is_bad}; }
  __device__ value_type operator*() const {
    return rows->template item<side::in_kernel>(rows->template locate<side::in_kernel>(row, *is_bad), column);
  }
};

/// Reduces and stores each team's stretch: by `strip` itself, unless its fold has wide groups. All 32 lanes call.
template <class Strip>
__device__ void reduce_stretches(const Strip& strip, const row_stretch& stretch) {
  using fold_type = std::decay_t<decltype(strip.fold)>;
  if constexpr (!has_wide_groups<fold_type>) {
    strip(stretch);
  } else {
    constexpr int batch = Strip::batch;
    const std::int64_t column = strip.columns[0];
    const column_iterator<std::decay_t<decltype(strip.rows)>> items{&strip.rows, stretch.first, column, &strip.is_bad};
    const int skipped = stretch.rank * batch;
    // A stretch that is too long for a round has all the lanes.
    const acc_t<fold_type>& total = __any_sync(gpu::all_lanes, stretch.count > gpu::warp_size * batch) != 0
                                        ? reduce_wide_chunk(strip.fold, items, stretch.count, stretch.index)
                                        : reduce_wide_round<batch>(strip.fold, items + skipped, stretch.count - skipped,
                                                                   stretch.index + skipped, stretch.rank);
    if (stretch.rank == 0 && stretch.is_partial) {
      gpu::publish_copy(*strip.partials.at(stretch.to, column), total);
    } else if (stretch.rank == 0) {
      const auto out = checked(strip.out.at(stretch.to, column), strip.faults);
      if (stretch.count == 0) store<side::in_kernel>(out, 0, empty_result(strip.fold));
      if (stretch.count > 0) store<side::in_kernel>(out, 0, result_from(strip.fold, total));
    }
  }
}

}  // namespace warpfold::detail
