// The launches that reduce segments.
#pragma once

#include <cstdint>
#include <optional>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/detail/few_segments.cuh>
#include <warpfold/device/detail/groups.cuh>
#include <warpfold/kernels/groups/segment_lengths.cuh>
#include <warpfold/kernels/groups/segments.cuh>
#include <warpfold/plan/groups.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

/// Finds the first segment of each tile, and zeroes `entries` if there are any.
template <class Offsets>
void enqueue_search(const segment_tiles<Offsets>& tiles, window_entry* entries, cudaStream_t stream) {
  constexpr int threads = gpu::tuning::segment_search_threads;
  runtime::launch(find_segment_tiles<Offsets>, {tiles.capacity / threads + 1, threads}, stream, tiles, entries);
}

/// For `segments > 0` that have offsets, in tiles.
template <class Fold, class Values>
class segment_tile_launches {
 public:
  /// Adds what it needs to `layout`.
  segment_tile_launches(const plan::segments_plan& planned, std::int64_t segments, runtime::scratch_layout& layout)
      : plan_(planned),
        segments_(segments),
        span_(layout.add<segment_span>(1)),
        first_segment_(layout.add<std::int64_t>(planned.tiles + 1)),
        entries_(layout.add<window_entry>(planned.tiles)),
        partials_(layout.add<acc_t<Fold>>(2 * planned.tiles)) {}

  /// No offset may exceed `items`.
  template <class Offsets, class Begins, class Out>
  void enqueue(const Fold& fold, const Values& values, const Offsets& offsets, std::int64_t items, const Begins& begins,
               const Out& out, const fault_sink& faults, const runtime::scratch_view& scratch,
               cudaStream_t stream) const {
    using job_type = segments_job<Fold, Values, Offsets, Begins, Out>;
    const job_type job{fold,
                       values,
                       {offsets, segments_, items, plan_.weight_log2, plan_.min_tile_log2, plan_.tiles, scratch[span_],
                        scratch[first_segment_], faults},
                       begins,
                       out,
                       {scratch[entries_], scratch[partials_], plan_.tiles}};
    enqueue_search(job.tiles, job.scratch.entries, stream);
    runtime::launch(reduce_segment_tiles<job_type>, {plan_.blocks, job_type::threads}, stream, job);
    if (plan_.tiles > 1) enqueue_join(fold, out, job.scratch, &job.tiles.span->failed, stream);
  }

 private:
  plan::segments_plan plan_;
  std::int64_t segments_;
  runtime::scratch_array<segment_span> span_;
  runtime::scratch_array<std::int64_t> first_segment_;
  runtime::scratch_array<window_entry> entries_;
  runtime::scratch_array<acc_t<Fold>> partials_;
};

/// For `segments > 0` that lie side by side, somewhere in `items`.
template <class Fold, class Values>
class segment_launches {
 public:
  /// Adds what it needs to `layout`.
  segment_launches(std::int64_t items, std::int64_t segments, runtime::scratch_layout& layout) : items_(items) {
    const plan::machine gpu = runtime::current_machine();
    if (plan::are_few(group_types_of<Fold, Values>(), items, segments)) {
      few_.emplace(gpu, items, segments, layout);
    } else {
      tiles_.emplace(plan::plan_segments(gpu, group_types_of<Fold, Values>(), items, segments), segments, layout);
    }
  }

  template <class Offsets, class Out>
  void enqueue(const Fold& fold, const Values& values, const Offsets& offsets, const Out& out, const fault_sink& faults,
               const runtime::scratch_view& scratch, cudaStream_t stream) const {
    if (few_)
      few_->enqueue(fold, values, items_, offsets, offsets + 1, out, faults, fault::bad_offsets, scratch, stream);
    if (tiles_) tiles_->enqueue(fold, values, offsets, items_, at_their_offsets{}, out, faults, scratch, stream);
  }

 private:
  std::int64_t items_;
  std::optional<few_segments_launch<Fold, Values>> few_;
  std::optional<segment_tile_launches<Fold, Values>> tiles_;
};

/// Gives `segments > 0` with their own begins and ends the offsets that they would have side by side.
class length_launches {
 public:
  /// None of those offsets exceeds this, unless their sum has wrapped.
  static constexpr std::int64_t offset_limit = pow2(62);

  /// Adds what it needs to `layout`.
  length_launches(std::int64_t segments, runtime::scratch_layout& layout)
      : segments_(segments),
        plan_(plan::plan_lengths(segments)),
        totals_(layout.add<std::uint64_t>(plan_.blocks)),
        offsets_(layout.add<std::uint64_t>(segments + gpu::tuning::lengths_a_thread)) {}

  /// No end may exceed `items`. Returns the offsets.
  template <class Begins, class Ends>
  const std::uint64_t* enqueue(std::int64_t items, const Begins& begins, const Ends& ends, const fault_sink& faults,
                               const runtime::scratch_view& scratch, cudaStream_t stream) const {
    using lengths_type = segment_lengths<Begins, Ends>;
    constexpr int threads = gpu::tuning::length_threads;
    const lengths_type lengths{begins, ends, segments_, items, plan_.share, faults};
    if (plan_.blocks > 1) {
      runtime::launch(add_lengths<lengths_type>, {plan_.blocks - 1, threads}, stream, lengths, scratch[totals_]);
    }
    runtime::launch(write_offsets<lengths_type>, {plan_.blocks, threads}, stream, lengths, scratch[totals_],
                    scratch[offsets_]);
    return scratch[offsets_];
  }

 private:
  std::int64_t segments_;
  plan::lengths_plan plan_;
  runtime::scratch_array<std::uint64_t> totals_;
  runtime::scratch_array<std::uint64_t> offsets_;
};

/// For `segments > 0` with their own begins and ends. The number of `items` decides whether they are few, and then
/// sizes their blocks. Nothing grows with it past a bound.
template <class Fold, class Values>
class bounded_segment_launches {
 public:
  /// Adds what it needs to `layout`.
  bounded_segment_launches(std::int64_t segments, runtime::scratch_layout& layout,
                           std::optional<std::int64_t> items = {}) {
    const plan::machine gpu = runtime::current_machine();
    if (plan::are_few(group_types_of<Fold, Values>(), items, segments)) {
      few_.emplace(gpu, items, segments, layout);
    } else {
      lengths_.emplace(segments, layout);
      tiles_.emplace(plan::plan_bounded_segments(gpu, group_types_of<Fold, Values>(), segments), segments, layout);
    }
  }

  /// No end may exceed `items`.
  template <class Begins, class Ends, class Out>
  void enqueue(const Fold& fold, const Values& values, std::int64_t items, const Begins& begins, const Ends& ends,
               const Out& out, const fault_sink& faults, const runtime::scratch_view& scratch,
               cudaStream_t stream) const {
    if (few_) few_->enqueue(fold, values, items, begins, ends, out, faults, fault::bad_bounds, scratch, stream);
    if (!lengths_ || !tiles_) return;
    const std::uint64_t* offsets = lengths_->enqueue(items, begins, ends, faults, scratch, stream);
    tiles_->enqueue(fold, values, offsets, length_launches::offset_limit, begins, out, faults, scratch, stream);
  }

 private:
  std::optional<few_segments_launch<Fold, Values>> few_;
  std::optional<length_launches> lengths_;
  std::optional<segment_tile_launches<Fold, Values>> tiles_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
