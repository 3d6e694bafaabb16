// host::reduce_axes: the GPU's bits on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <warpfold/core/access.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/strided.hpp>
#include <warpfold/host/tree.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/gathered_mdspan.hpp>
#include <warpfold/runtime/view_lines.hpp>

namespace warpfold {
namespace detail {

template <int Listed, class View, class Axes, class Out, class Reducer>
void reduce_axes_on_host(const View& given, const Axes& axes, Out& out, const Reducer& reducer) {
  auto in = with_gathers_as_mdspans<side::host>(given, [](const auto& memory) { return memory; }, {});
  const view_lines<decltype(in), Listed> view(in, axes);
  const auto fold = make_fold<side::host, typename View::value_type>(reducer);
  auto items = iterator_over(in, [](const auto& each) { return span_of<side::host>(each, layout_of(each)).first; });
  const auto results = results_in<side::host>(out, given, view, [](auto& range) { return view_of(range); });
  if (view.count() > 0) require_items_or_identity(fold, view.length());

  auto lines = view.lines();
  for (std::int64_t line = 0; line < lines.count; ++line) {
    const line_iterator<side::host, decltype(items), decltype(lines)> first{start_of_line(items, lines, line), &lines,
                                                                            0};
    store<side::host>(checked(results, {}), lines.results.offset_of(line), result_of_group(fold, first, lines.length));
  }
}

}  // namespace detail

namespace host {

/// As `device::reduce_axes`, on one CPU thread.
template <class View, std::size_t Count, class Out, class Reducer>
void reduce_axes(const View& in, const std::int64_t (&axes)[Count], Out&& out, const Reducer& reducer) {
  detail::reduce_axes_on_host<static_cast<int>(Count)>(in, axes, out, reducer);
}

template <class View, class Axes = detail::no_axes, class Out, class Reducer>
void reduce_axes(const View& in, const Axes& axes, Out&& out, const Reducer& reducer) {
  detail::reduce_axes_on_host<detail::count_of_axes<Axes>()>(in, axes, out, reducer);
}

}  // namespace host
}  // namespace warpfold
