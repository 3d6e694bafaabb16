// Plans and launches the reduction of lines.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/device/detail/segments.cuh>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/gpu/tuning/lines.hpp>
#include <warpfold/kernels/lines/as_segments.cuh>
#include <warpfold/kernels/lines/long_lines.cuh>
#include <warpfold/kernels/lines/short_lines.cuh>
#include <warpfold/kernels/lines/teams.cuh>
#include <warpfold/plan/lines.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/view_lines.hpp>

namespace warpfold::detail {

template <class Items>
inline constexpr int column_bytes = staged_bytes<Items>;
template <class... Columns>
inline constexpr int column_bytes<zip_iterator<Columns...>> = std::max({column_bytes<Columns>...});

template <class Fold, class Items>
constexpr plan::line_traits line_traits_of() {
  using quick = quick_t<Fold>;
  return {staged_bytes<Items>, sizeof(acc_t<Fold>), acc_pitch<acc_t<quick>>, quick::order_free, max_share_for<Fold>,
          column_bytes<Items>, quick::costly};
}

/// What a plan knows of a column from its type.
template <class Items>
constexpr plan::line_column line_column_of() {
  return {sizeof(value_t<Items>), alignof(value_t<Items>), is_copied_in_words<Items>, 0, 0, 0, 0};
}

template <class Items, class Places>
plan::line_column line_column_of([[maybe_unused]] const Items& items, const Places& places,
                                 std::int64_t gapless_items) {
  plan::line_column column = line_column_of<Items>();
  column.along = places.along.axis_or_none(0).stride;
  column.nearest = places.starts.axis_or_none(0).stride;
  column.next = places.starts.axis_or_none(1).stride;
  column.gapless_items = gapless_items;
  for (int i = 0; i < smaller(places.along.count, plan::known_line_axes); ++i) {
    column.axes[i] = places.along.axis_or_none(i);
  }
  if constexpr (is_copied_in_words<Items>) {
    auto bits = reinterpret_cast<std::uintptr_t>(items + places.starts.origin) | word_bytes;
    for (int i = 1; i < places.along.count; ++i) bits |= places.along.axis_or_none(i).stride * column.item_bytes;
    for (int i = 1; i < places.starts.count; ++i) bits |= places.starts.axis_or_none(i).stride * column.item_bytes;
    column.alignment = 1 << lowest_bit(bits);
  }
  return column;
}

inline runtime::launch_shape launch_shape_of(const plan::line_pass& pass) {
  return {pass.blocks, pass.threads, static_cast<std::size_t>(pass.shared_bytes)};
}

inline namespace WARPFOLD_ABI {

/// The lines of a `view_lines` as the kernels take them.
template <class Fold, class Items, class View>
auto arrange_lines(const View& view) {
  constexpr bool in_any_order = Fold::order_free && !Fold::uses_index;
  const auto lines = view.lines(in_any_order);
  if constexpr (View::lines_type::may_have_layers) {
    const bool is_straight = lines.length > 0 && lines.columns[0].along.count <= 1;
    if (is_straight && plan::takes_layers(line_traits_of<Fold, Items>(), lines.length, view.lines_between_results())) {
      return view.lines(in_any_order, true);
    }
  }
  return lines;
}

/// Requires a line with an item.
template <class Fold, class Items, class View>
plan::line_pass plan_lines(const Items& items, const View& view, const typename View::lines_type& lines) {
  const auto& first = lines.columns[0];
  plan::line_shape shape{lines.count,
                         lines.length,
                         first.along.axis_or_none(0).extent,
                         first.starts.axis_or_none(0).extent,
                         first.starts.axis_or_none(1).extent,
                         {},
                         View::lines_type::column_count,
                         view.leader(),
                         lines.layers};
  map_columns(items, [&](const auto& column, int c) {
    return shape.columns[c] = line_column_of(staged_part_of(column), lines.columns[c], view.layout(c).gapless_items());
  });
  return plan::first_line_pass(line_traits_of<Fold, Items>(), chunk_traits_of<Fold, Items>(),
                               runtime::current_machine(), shape);
}

template <class Fold, class Items, class Lines, class Out>
void launch_first_pass(lines_job<Fold, Items, Lines, Out> job, const plan::line_pass& pass, cudaStream_t stream) {
  for (int column = 0; column < Lines::column_count; ++column) job.layouts[column] = pass.layouts[column];
  const runtime::launch_shape shape = launch_shape_of(pass);
  if (pass.kernel == plan::line_kernel::short_lines) {
    runtime::launch(reduce_short_lines<Fold, Items, Lines, Out>, shape, stream, job, pass.tiling);
  } else if (pass.kernel == plan::line_kernel::teams) {
    runtime::launch(reduce_lines_by_teams<Fold, Items, Lines, Out>, shape, stream, job, pass.tiling);
  } else {
    runtime::launch(reduce_long_lines<Fold, Items, Lines, Out>, shape, stream, pass.tiling.tile_lines,
                    pass.tiling.chunks, pass.tiling.chunk_log2, job);
  }
}

/// Requires a line with an item.
template <class Fold, class Items, class View, class Out>
void enqueue_line_passes(const Fold& fold, const Items& items, const View& view, const Out& out, const context& ctx) {
  using lines_type = typename View::lines_type;
  using partial_lines = line_set<lines_type::max_axes>;
  using acc = acc_t<Fold>;
  using joining = joining_fold<Fold>;
  const lines_type lines = arrange_lines<Fold, Items>(view);
  const auto partials_of = [&](const plan::line_pass& pass) {
    return plan::partials_of(pass, lines.count, line_column_of<const acc*>());
  };
  const auto pass_after = [&](const plan::line_pass& pass) {
    return plan::later_line_pass(line_traits_of<joining, const acc*>(), runtime::current_machine(), partials_of(pass));
  };
  plan::line_pass pass = plan_lines<Fold>(items, view, lines);
  std::int64_t all_partials = 0;
  for (plan::line_pass each = pass; each.chunks() > 1; each = pass_after(each)) {
    all_partials += lines.count * each.chunks();
  }
  runtime::scratch_layout layout;
  const auto array = layout.add<acc>(all_partials);
  const runtime::scratch scratch(layout, ctx);

  acc* partials = pass.chunks() > 1 ? scratch[array] : nullptr;
  launch_first_pass(lines_job<Fold, Items, lines_type, Out>{fold, items, lines, out, partials, {}}, pass, ctx.stream());
  while (partials != nullptr) {
    const plan::line_shape shape = partials_of(pass);
    partial_lines of_partials{lines.count, shape.length, {}, lines.results, {}};
    of_partials.columns[0].starts.append({lines.count, shape.lead().nearest});
    of_partials.columns[0].along.append({shape.length, shape.lead().along});
    const acc* from = partials;
    pass = pass_after(pass);
    partials = pass.chunks() > 1 ? partials + shape.lead().gapless_items : nullptr;
    const lines_job<joining, const acc*, partial_lines, Out> job{joining{fold}, from,     of_partials,
                                                                 out,           partials, {pass.layouts[0]}};
    runtime::launch(reduce_lines_by_teams<joining, const acc*, partial_lines, Out>, launch_shape_of(pass), ctx.stream(),
                    job, pass.tiling);
  }
}

/// Requires a line with an item.
template <class Fold, class Items, class Lines, class Out>
void enqueue_lines_as_segments(const Fold& fold, const Items& items, const Lines& lines, const Out& out,
                               const context& ctx) {
  using values = lines_end_to_end<Items, Lines>;
  const std::int64_t n = lines.count * lines.length;
  runtime::scratch_layout layout;
  const segment_tile_launches<Fold, values> launches(
      plan::plan_segments(runtime::current_machine(), group_types_of<Fold, values>(), n, lines.count), lines.count,
      layout);
  const runtime::scratch scratch(layout, ctx);
  launches.enqueue(fold, values{items, lines, 0}, line_offsets{lines.length, 0}, n, at_their_offsets{},
                   line_results<result_t<Fold>, Out, Lines::max_axes>{out, lines.results, 0}, ctx.faults(), scratch,
                   ctx.stream());
}

/// `view` is a `view_lines` with a line, and `items` has each of its columns from the lowest offset.
template <class Fold, class Items, class View, class Out>
void enqueue_lines(const Fold& fold, const Items& items, const View& view, const Out& out, const context& ctx) {
  if constexpr (Fold::has_identity) {
    constexpr int threads = gpu::tuning::line_threads;
    if (view.length() == 0) {
      return runtime::launch(store_empty_results<Fold, Out>, {ceil_div<std::int64_t>(view.count(), threads), threads},
                             ctx.stream(), fold, out, view.count());
    }
  }
  if constexpr (joins_in_slots<Fold> && sizeof(acc_t<quick_t<Fold>>) > gpu::tuning::max_team_bytes) {
    enqueue_lines_as_segments(fold, items, view.lines(false), out, ctx);
  } else {
    enqueue_line_passes(fold, items, view, out, ctx);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
