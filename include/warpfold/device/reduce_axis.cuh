// device::reduce_axis: one result for each line of an mdspan.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/device/detail/lines.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/view.hpp>

namespace warpfold::device {
inline namespace WARPFOLD_ABI {

/// Enqueues the reduction of each line of `in` along `axis`, with the bits that `device::reduce` gives for that line.
/// `in` is a `cuda::std::mdspan` with strides; the results come in row-major order of its other extents.
template <class Mdspan, class Out, class Reducer>
void reduce_axis(const Mdspan& in, std::int64_t axis, Out&& out, const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  const auto layout = layout_of(in);
  const auto lines = layout.lines_along(axis);
  const auto fold = make_fold<side::gpu, typename Mdspan::value_type>(reducer);
  const auto items = gpu_input(span_of<side::gpu>(in, layout), "mdspan", ctx);
  const auto results = gpu_output(out, "output", ctx.stream());
  require_axis_arguments(fold, layout, lines, items, results);
  if (lines.count > 0) enqueue_lines(fold, items.first, layout, axis, checked(results.first, ctx.faults()), ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::device
