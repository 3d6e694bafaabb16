// device::reduce_segments: one result for each stretch of the values, with the bits of `device::reduce` on that
// stretch.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/rows.cuh>
#include <warpfold/device/detail/segments.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/row_views.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::device {
inline namespace WARPFOLD_ABI {

/// Enqueues `out[s] = ` the reduction of `values[offsets[s]]` up to `values[offsets[s + 1]]`, for `m + 1` offsets and
/// `m` results. An item's index is its position in its segment. Offsets that decrease or pass the end are a fault in
/// the data. If `values` and `out` are views of rank 2, the segments are of rows, and each column is reduced by itself.
template <class Values, class Offsets, class Out, class Reducer>
void reduce_segments(const Values& values, const Offsets& offsets, Out&& out, const Reducer& reducer,
                     const context& ctx = {}) {
  using namespace detail;
  auto fold = make_fold<side::gpu, grouped_item_t<Values>>(reducer);
  static_assert(require_identity<decltype(fold)>());
  const auto bounds = gpu_input(offsets, "offsets", ctx);
  const std::int64_t segments = segments_between(bounds);
  runtime::scratch_layout layout;
  if constexpr (takes_rows<Values, Out>) {
    if (!require_room_for_rows(values, out, segments, bounds)) return;
    const row_launches launches(fold, gpu_input_rows(values, ctx), gpu_output_rows(out, ctx),
                                {height_of(values), width_of(values), segments, true}, layout);
    launches.enqueue(bounds.first, height_of(values), at_their_offsets{}, ctx.faults(), runtime::scratch(layout, ctx),
                     ctx.stream());
  } else {
    auto items = gpu_input(values, "values", ctx);
    const auto results = gpu_output(out, "output", ctx.stream());
    if (checked_segment_count(items, bounds, results) == 0) return;
    const segment_launches<decltype(fold), decltype(items.first)> launches(items.length, segments, layout);
    launches.enqueue(fold, items.first, bounds.first, checked(results.first, ctx.faults()), ctx.faults(),
                     runtime::scratch(layout, ctx), ctx.stream());
  }
}

/// The same for `values[begins[s]]` up to `values[ends[s]]`. These segments may come in any order, leave gaps and
/// overlap. One that ends before it begins, or lies outside the values, is a fault in the data.
template <class Values, class Begins, class Ends, class Out, class Reducer, detail::if_predicate<Reducer> = 0>
void reduce_segments(const Values& values, const Begins& begins, const Ends& ends, Out&& out, const Reducer& reducer,
                     const context& ctx = {}) {
  using namespace detail;
  auto fold = make_fold<side::gpu, grouped_item_t<Values>>(reducer);
  static_assert(require_identity<decltype(fold)>());
  const auto starts = gpu_input(begins, "begins", ctx);
  const auto stops = gpu_input(ends, "ends", ctx);
  const std::int64_t segments = segments_between(starts, stops);
  runtime::scratch_layout layout;
  if constexpr (takes_rows<Values, Out>) {
    if (!require_room_for_rows(values, out, segments, starts, stops)) return;
    const length_launches lengths(segments, layout);
    const row_launches launches(fold, gpu_input_rows(values, ctx), gpu_output_rows(out, ctx),
                                {height_of(values), width_of(values), segments, false}, layout);
    const runtime::scratch scratch(layout, ctx);
    const fault_sink faults = ctx.faults();
    launches.enqueue(lengths.enqueue(height_of(values), starts.first, stops.first, faults, scratch, ctx.stream()),
                     length_launches::offset_limit, starts.first, faults, scratch, ctx.stream());
  } else {
    auto items = gpu_input(values, "values", ctx);
    const auto results = gpu_output(out, "output", ctx.stream());
    if (checked_segment_count(items, starts, stops, results) == 0) return;
    const bounded_segment_launches<decltype(fold), decltype(items.first)> launches(segments, layout, items.length);
    launches.enqueue(fold, items.first, items.length, starts.first, stops.first, checked(results.first, ctx.faults()),
                     ctx.faults(), runtime::scratch(layout, ctx), ctx.stream());
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::device
