// device::reduce_axes: one result for each line of an mdspan along several axes at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/strided.hpp>
#include <warpfold/device/detail/lines.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/gathered_mdspan.hpp>
#include <warpfold/runtime/view_lines.hpp>

namespace warpfold {
namespace detail {
inline namespace WARPFOLD_ABI {

template <int Listed, class View, class Axes, class Out, class Reducer>
void enqueue_axes(const View& given, const Axes& axes, Out& out, const Reducer& reducer, const context& ctx) {
  auto in = with_gathers_as_mdspans<side::gpu>(
      given, [&](const auto& memory) { return gpu_input(memory, "gather", ctx); }, ctx.faults());
  const view_lines<decltype(in), Listed> lines(in, axes);
  const auto fold = make_fold<side::gpu, typename View::value_type>(reducer);
  const auto items = iterator_over(
      in, [&](const auto& view) { return gpu_input(span_of<side::gpu>(view, layout_of(view)), "mdspan", ctx).first; });
  const auto results =
      results_in<side::gpu>(out, given, lines, [&](auto& range) { return gpu_output(range, "output", ctx.stream()); });
  if (lines.count() == 0) return;
  require_items_or_identity(fold, lines.length());
  enqueue_lines(fold, items, lines, checked(results, ctx.faults()), ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// Enqueues the reduction of `in` along all of `axes`, such as `{0, 2, 3}`. Each result has the bits that
/// `device::reduce` gives for its items in row-major order of those axes, however they are listed or stored.
///
/// `in` is a `cuda::std::mdspan` with strides, or a `zip` of them. `out` is a range, which gets the results in
/// row-major order of the other axes, or a view with their extents.
template <class View, std::size_t Count, class Out, class Reducer>
void reduce_axes(const View& in, const std::int64_t (&axes)[Count], Out&& out, const Reducer& reducer,
                 const context& ctx = {}) {
  detail::enqueue_axes<static_cast<int>(Count)>(in, axes, out, reducer, ctx);
}

/// The same for a range of axes on the host. With none, each item is a group.
template <class View, class Axes = detail::no_axes, class Out, class Reducer>
void reduce_axes(const View& in, const Axes& axes, Out&& out, const Reducer& reducer, const context& ctx = {}) {
  detail::enqueue_axes<detail::count_of_axes<Axes>()>(in, axes, out, reducer, ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
