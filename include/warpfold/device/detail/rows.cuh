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

/// Whether `holds(strided, is_weight)` for each `strided_rows` that `rows` are made of.
template <class Rows, class Holds>
bool all_parts(const Rows& rows, const Holds& holds, bool is_weight = false) {
  if constexpr (are_strided<Rows>) {
    return holds(rows, is_weight);
  } else if constexpr (are_zipped<Rows>) {
    return cuda::std::apply([&](const auto&... part) { return (all_parts(part, holds, is_weight) && ...); },
                            rows.parts);
  } else {
    return all_parts(rows.rows, holds, is_weight || are_weights<Rows>);
  }
}

/// Whether every row of `rows`, weights aside, can be taken in aligned packs of `features`.
template <class Rows>
bool are_in_packs(const Rows& rows, int features) {
  return all_parts(rows, [&](const auto& part, bool is_weight) {
    if constexpr (std::is_pointer_v<decltype(part.first)>) {
      constexpr auto item_bytes = static_cast<std::int64_t>(sizeof(*part.first));
      const auto load_bytes = std::gcd(static_cast<std::int64_t>(gpu::widest_load), features * item_bytes);
      if (part.column_stride == 1 && reinterpret_cast<std::uintptr_t>(part.first) % load_bytes == 0 &&
          part.row_stride * item_bytes % load_bytes == 0)
        return true;
    }
    return is_weight;
  });
}

template <class Fold, class Rows, class Out>
inline constexpr bool may_have_packs =
    lie_in_memory<Rows> && lie_in_memory<Out> && adjacent_features_of<Fold, Rows> > 1;

/// Only narrow items need those: wider ones are as fast interleaved.
template <class Fold, class Rows, class Out>
inline constexpr bool may_have_half_packs =
    may_have_packs<Fold, Rows, Out> && adjacent_features_of<Fold, Rows> > gpu::tuning::interleaved_features;

template <class Fold, class Rows, class Out>
plan::row_facts layout_facts_of(const Rows& rows, const Out& out, const plan::row_sizes& sizes) {
  plan::row_facts facts{sizes, sizeof(acc_t<Fold>)};
  if constexpr (may_have_packs<Fold, Rows, Out>) {
    const auto has_packs_of = [&](int features) {
      return sizes.width % features == 0 && are_in_packs(rows, features) && are_in_packs(out, features);
    };
    facts.has_packs = has_packs_of(adjacent_features_of<Fold, Rows>);
    facts.has_half_packs = may_have_half_packs<Fold, Rows, Out> && has_packs_of(adjacent_features_of<Fold, Rows> / 2);
  }
  if constexpr (are_strided<Rows>) facts.is_by_columns = std::abs(rows.row_stride) < std::abs(rows.column_stride);
  facts.has_indices = has_indices<Rows>;
  return facts;
}

/// Those of the rows with their weights, if they have any, or else of the rows as they are.
template <class Fold, class Rows, class Out>
plan::row_facts facts_of(const Rows& rows, const Out& out, const plan::row_sizes& sizes) {
  const auto with_weights = weighted<Rows>::of(rows);
  if (all_parts(with_weights, [](const auto& part, bool is_weight) { return !is_weight || part.column_stride == 0; }))
    return layout_facts_of<Fold>(with_weights, out, sizes);
  plan::row_facts facts = layout_facts_of<Fold>(rows, out, sizes);
  facts.is_weighted = false;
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
    is_weighted_ = facts.is_weighted;
    layout_ = plan::layout_for(facts);
    with_shape([&](auto shape, const auto& /*rows*/) {
      plan_ = plan::plan_rows(facts, strips_of(shape, facts, facts.is_by_columns), decltype(shape)::batch);
    });
    joining_strips_ = strips_of(joining_shape<Fold>{}, facts, false);
    span_ = layout.add<segment_span>(1);
    first_segment_ = layout.add<std::int64_t>(plan_.tiles + 1);
    entering_ = layout.add<entering_chunk>(plan_.tiles);
    partials_ = layout.add<acc_t<Fold>>(plan_.max_chunks > 1 ? 2 * plan_.tiles * sizes.width : 0);
  }

  /// No offset may exceed `limit`.
  template <class Offsets, class Begins>
  void enqueue(const Offsets& offsets, std::int64_t limit, const Begins& begins, const fault_sink& faults,
               const runtime::scratch_view& scratch, cudaStream_t stream) const {
    constexpr int threads = joining_shape<Fold>::threads;  // The other shapes have the same.
    const segment_tiles<Offsets> tiles{offsets,
                                       segments_,
                                       limit,
                                       gpu::tuning::segment_rows_log2,
                                       plan_.min_tile_log2,
                                       plan_.tiles,
                                       scratch[span_],
                                       scratch[first_segment_],
                                       faults};
    const row_outputs<Fold, Out> outputs{out_, scratch[partials_], scratch[entering_]};
    enqueue_search(tiles, nullptr, stream);
    with_shape([&](auto shape, const auto& rows) {
      using job_type = row_segments_job<Fold, std::decay_t<decltype(rows)>, Offsets, Begins, Out>;
      runtime::launch(reduce_row_tiles<decltype(shape), job_type>,
                      {plan::row_blocks(plan_.strips, plan_.tiles, threads), threads}, stream,
                      job_type{fold_, rows, tiles, begins, outputs, plan_.strips});
    });

    for (int spacing_log2 = 0; pow2(spacing_log2) < plan_.max_chunks; spacing_log2 += gpu::tuning::row_join_log2) {
      const int jobs = plan::joining_jobs(joining_strips_, ceil_shift(plan_.tiles, spacing_log2));
      runtime::launch(join_row_chunks<Fold, Out>, {plan::row_blocks(joining_strips_, jobs, threads), threads}, stream,
                      joining_fold<Fold>{fold_}, outputs, joining_strips_, tiles.span, spacing_log2, jobs, faults);
    }
  }

 private:
  template <class Shape>
  static plan::row_strips strips_of(Shape /*shape*/, const plan::row_facts& facts, bool is_by_columns) {
    const int wanted = is_by_columns ? 1 : plan::max_team_for(facts, Shape::layout, Shape::features);
    return plan::strips_for(facts.width, Shape::features, Shape::min_team, smaller(wanted, Shape::max_team));
  }

  /// Calls `use(shape, rows)`. A layout that these types cannot have is not compiled.
  template <class Use>
  void with_shape(const Use& use) const {
    const auto with_weights = weighted<Rows>::of(rows_);
    if (layout_ == feature_layout::adjacent || layout_ == feature_layout::half_adjacent)
      return is_weighted_ ? with_packs(with_weights, use) : with_packs(rows_, use);
    if constexpr (adjacent_features_of<Fold, weighted_t<Rows>> > 1) {
      if (layout_ == feature_layout::interleaved)
        return use(row_shape<Fold, weighted_t<Rows>, feature_layout::interleaved>{}, with_weights);
    }
    use(row_shape<Fold, Rows, feature_layout::single>{}, rows_);
  }

  template <class Packed, class Use>
  void with_packs([[maybe_unused]] const Packed& rows, [[maybe_unused]] const Use& use) const {
    if constexpr (may_have_half_packs<Fold, Packed, Out>) {
      if (layout_ == feature_layout::half_adjacent)
        return use(row_shape<Fold, Packed, feature_layout::half_adjacent>{}, rows);
    }
    if constexpr (may_have_packs<Fold, Packed, Out>) use(row_shape<Fold, Packed, feature_layout::adjacent>{}, rows);
  }

  Fold fold_;
  Rows rows_;
  Out out_;
  std::int64_t segments_;
  plan::row_strips joining_strips_;
  bool is_weighted_;
  feature_layout layout_;
  plan::rows_plan plan_{};
  runtime::scratch_array<segment_span> span_;
  runtime::scratch_array<std::int64_t> first_segment_;
  runtime::scratch_array<entering_chunk> entering_;
  runtime::scratch_array<acc_t<Fold>> partials_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
