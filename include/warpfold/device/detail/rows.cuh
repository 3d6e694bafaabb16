// The launches that reduce segments of rows.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/device/detail/segments.cuh>
#include <warpfold/kernels/rows/row_segments.cuh>
#include <warpfold/plan/rows.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/row_views.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {

/// Whether every row of `rows` can be taken in aligned packs of `features`.
template <class Rows>
bool are_in_packs(const Rows& rows, int features, bool may_broadcast) {
  bool all = true;
  for_each_strided(rows, [&](const auto& part) {
    constexpr auto item_bytes = static_cast<std::int64_t>(sizeof(*part.first));
    const auto load_bytes = std::gcd(static_cast<std::int64_t>(gpu::widest_load), features * item_bytes);
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(part.first) % load_bytes == 0 &&
                            part.row_stride * item_bytes % load_bytes == 0;
    all = all && (part.column_stride == 1 ? is_aligned && !(may_broadcast && must_broadcast(features, item_bytes))
                                          : may_broadcast && part.column_stride == 0);
  });
  return all;
}

template <class Rows>
inline constexpr bool holds_zip = holds_zip<decltype(Rows::rows)>;
template <class Iterator>
inline constexpr bool holds_zip<strided_rows<Iterator>> = false;
template <class Indices, class... Parts>
inline constexpr bool holds_zip<zipped_rows_of<Indices, Parts...>> = true;

template <class Fold, class Rows, class Out>
inline constexpr bool may_have_packs =
    lie_in_memory<Rows> && lie_in_memory<Out> && adjacent_features_of<Fold, Rows> > 1;

/// Only narrow items need those: wider ones are as fast interleaved.
template <class Fold, class Rows, class Out>
inline constexpr bool may_have_half_packs =
    may_have_packs<Fold, Rows, Out> && adjacent_features_of<Fold, Rows> > gpu::tuning::interleaved_features;

template <class Fold, class Rows, class Out>
plan::row_facts facts_of(const Rows& rows, const Out& out, const plan::row_sizes& sizes) {
  plan::row_facts facts{sizes, sizeof(typename Rows::value_type), sizeof(acc_t<Fold>)};
  if constexpr (may_have_packs<Fold, Rows, Out>) {
    const auto has_packs_of = [&](int features) {
      return sizes.width % features == 0 && are_in_packs(rows, features, holds_zip<Rows>) &&
             are_in_packs(out, features, false);
    };
    facts.has_packs = has_packs_of(adjacent_features_of<Fold, Rows>);
    facts.has_half_packs = may_have_half_packs<Fold, Rows, Out> && has_packs_of(adjacent_features_of<Fold, Rows> / 2);
  }
  if constexpr (are_strided<Rows>) facts.is_by_columns = std::abs(rows.row_stride) < std::abs(rows.column_stride);
  return facts;
}

inline namespace WARPFOLD_ABI {

template <class View>
auto gpu_input_rows(const View& values, const context& ctx) {
  return rows_of<side::gpu>(values, [&](const auto& memory) { return gpu_input(memory, "values", ctx); });
}

template <class View>
auto gpu_output_rows(const View& out, const context& ctx) {
  return rows_of<side::gpu>(out, [&](const auto& memory) { return gpu_output(memory, "output", ctx.stream()); });
}

/// For segments that have offsets. Requires a segment and a column.
template <class Fold, class Rows, class Out>
class row_launches {
 public:
  /// Adds what it needs to `layout`.
  row_launches(const Fold& fold, const Rows& rows, const Out& out, const plan::row_sizes& sizes,
               runtime::scratch_layout& layout)
      : fold_(fold), rows_(rows), out_(out), segments_(sizes.segments) {
    const plan::row_facts facts = facts_of<Fold>(rows, out, sizes);
    layout_ = plan::layout_for(facts);
    with_shape([&](auto shape) {
      using shape_type = decltype(shape);
      const int max_team = facts.is_by_columns ? 1 : shape_type::max_team;
      plan_ =
          plan::plan_rows(facts, plan::strips_for(sizes.width, shape_type::features, shape_type::min_team, max_team),
                          shape_type::batch);
    });
    span_ = layout.add<segment_span>(1);
    first_segment_ = layout.add<std::int64_t>(plan_.tiles + 1);
    entering_ = layout.add<entering_chunk>(plan_.tiles);
    partials_ = layout.add<acc_t<Fold>>(plan_.max_chunks > 1 ? 2 * plan_.tiles * sizes.width : 0);
  }

  /// No offset may exceed `limit`.
  template <class Offsets, class Begins>
  void enqueue(const Offsets& offsets, std::int64_t limit, const Begins& begins, const fault_sink& faults,
               const runtime::scratch_view& scratch, cudaStream_t stream) const {
    using job_type = row_segments_job<Fold, Rows, Offsets, Begins, Out>;
    constexpr int threads = gpu::tuning::row_threads;
    const job_type job{fold_,
                       rows_,
                       {offsets, segments_, limit, gpu::tuning::segment_rows_log2, plan_.min_tile_log2, plan_.tiles,
                        scratch[span_], scratch[first_segment_], faults},
                       begins,
                       {out_, scratch[partials_], scratch[entering_]},
                       plan_.strips};
    enqueue_search(job.tiles, nullptr, stream);
    with_shape([&](auto shape) {
      runtime::launch(reduce_row_tiles<decltype(shape), job_type>,
                      {plan::row_blocks(plan_.strips, plan_.tiles), threads}, stream, job);
    });

    const auto strips =
        plan::strips_for(plan_.strips.width, joining_shape<Fold>::features, 1, joining_shape<Fold>::max_team);
    for (int spacing_log2 = 0; pow2(spacing_log2) < plan_.max_chunks; spacing_log2 += gpu::tuning::row_join_log2) {
      const auto jobs = ceil_div<std::int64_t>(ceil_shift(plan_.tiles, spacing_log2), gpu::tuning::row_join_tiles);
      runtime::launch(join_row_chunks<Fold, Out>, {plan::row_blocks(strips, jobs), threads}, stream,
                      joining_fold<Fold>{fold_}, job.outputs, strips, job.tiles.span, spacing_log2, faults);
    }
  }

 private:
  /// Calls `use(shape)`. A layout that these types cannot have is not compiled.
  template <class Use>
  void with_shape(const Use& use) const {
    if constexpr (may_have_packs<Fold, Rows, Out>) {
      if (layout_ == feature_layout::adjacent) return use(row_shape<Fold, Rows, feature_layout::adjacent>{});
    }
    if constexpr (may_have_half_packs<Fold, Rows, Out>) {
      if (layout_ == feature_layout::half_adjacent) return use(row_shape<Fold, Rows, feature_layout::half_adjacent>{});
    }
    if constexpr (adjacent_features_of<Fold, Rows> > 1) {
      if (layout_ == feature_layout::interleaved) return use(row_shape<Fold, Rows, feature_layout::interleaved>{});
    }
    use(row_shape<Fold, Rows, feature_layout::single>{});
  }

  Fold fold_;
  Rows rows_;
  Out out_;
  std::int64_t segments_;
  feature_layout layout_;
  plan::rows_plan plan_{};
  runtime::scratch_array<segment_span> span_;
  runtime::scratch_array<std::int64_t> first_segment_;
  runtime::scratch_array<entering_chunk> entering_;
  runtime::scratch_array<acc_t<Fold>> partials_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
