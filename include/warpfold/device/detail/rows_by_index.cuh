// Rows by index: sorting the indices makes each bin a segment of gathered rows.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/rows.cuh>
#include <warpfold/device/detail/sorted_indices.cuh>
#include <warpfold/reducers/binned_rows.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/row_views.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Fold, class Indices, class Values, class Out>
void enqueue_rows_by_index(const Fold& fold, const iterator_range<Indices>& indices, const Values& values,
                           const Out& out, const context& ctx) {
  if (!require_rows_by_index(indices, values, out)) return;
  const auto rows = gpu_input_rows(values, ctx);
  const auto results = gpu_output_rows(out, ctx);
  const fault_sink faults = ctx.faults();

  runtime::scratch_layout sort_layout;
  const sorted_indices<Indices> sort(indices, height_of(out), sort_layout);
  const runtime::scratch sort_scratch(sort_layout, ctx);
  const auto binned = sort.enqueue({}, faults, sort_scratch, ctx.stream());

  const auto [binned_fold, sorted] = binned_rows(fold, rows, indices.length, binned.items.first);
  runtime::scratch_layout layout;
  const row_launches launches(binned_fold, sorted, results, {indices.length, width_of(out), height_of(out), true},
                              layout);
  launches.enqueue(binned.offsets.first, indices.length, at_their_offsets{}, faults, runtime::scratch(layout, ctx),
                   ctx.stream());
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
