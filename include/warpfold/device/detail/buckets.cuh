// The launches for more bins than atomics in global memory suit: count the items of each bucket, move them there, and
// reduce them.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/indices.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/device/detail/bins.cuh>
#include <warpfold/kernels/unsorted/buckets.cuh>
#include <warpfold/kernels/unsorted/partition.cuh>
#include <warpfold/plan/bins.hpp>
#include <warpfold/reducers/arithmetic.hpp>
#include <warpfold/reducers/moved.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

/// `Input` is a `binned_input` whose keys are indices. `Fold` must not use an item's position.
template <class Fold, class Input>
class bucket_launches {
  using item = typename Fold::item_type;
  using items = std::conditional_t<Fold::reads_items, item*, unread_items<item>>;
  using shape = partition_shape<items>;
  using counter = count_fold<side::gpu, char, std::int64_t>;
  using counted_input = binned_input<typename Input::keys_type, bucket_of_index, unread_items<char>>;

 public:
  /// For the first `n` items. Adds what it needs to `layout`.
  bucket_launches(const plan::buckets_plan& planned, const Input& input, std::int64_t n,
                  runtime::scratch_layout& layout)
      : plan_(planned),
        input_(input),
        n_(n),
        counting_({input.keys, {input.bins, planned.bucket_log2}, {}, static_cast<unsigned>(planned.buckets)}, n,
                  layout),
        starts_(layout.add<cursor>(planned.buckets + 1)),
        coarse_starts_(layout.add<cursor>(planned.coarse_buckets + 1)),
        coarse_cursors_(layout.add<cursor>(planned.coarse_buckets)),
        in_windows_(layout.add<bucket_window>(planned.windows)),
        window_bins_(layout.add<unsigned char>(planned.windows * window_bytes())),
        coarse_(planned.fan_log2 > 0 ? n : 0, layout),
        fine_(n, layout) {}

  template <class Out>
  void enqueue(const Fold& fold, const Out& out, const fault_sink& faults, const runtime::scratch_view& scratch,
               cudaStream_t stream, const gate& entry) const {
    const bucket_layout layout{input_.bins,
                               static_cast<unsigned>(plan_.buckets),
                               plan_.bucket_log2,
                               plan_.fan_log2,
                               scratch[starts_],
                               scratch[coarse_starts_],
                               plan_.share,
                               static_cast<unsigned>(plan_.windows),
                               scratch[in_windows_],
                               scratch[window_bins_],
                               static_cast<std::size_t>(window_bytes())};
    auto* const cursors =
        reinterpret_cast<cursor*>(counting_.enqueue(counter{}, faults, scratch, stream, entry).memory);
    runtime::launch(place_buckets<this_abi>, {1, gpu::tuning::placing_threads}, stream, layout, cursors,
                    scratch[coarse_cursors_]);
    runtime::launch(clear_split_buckets<this_abi>, {plan_.windows, gpu::tuning::placing_threads}, stream, layout);
    enqueue_partition({fine_.in(scratch), plan_.bucket_log2, cursors}, scratch, stream, entry);

    using job_type = buckets_job<Fold, items, Out>;
    constexpr int threads = job_type::shape::threads;
    const job_type job{fold, fine_.in(scratch), layout, out, entry};
    const std::size_t slot_bytes = std::size_t{Fold::bin_type::bytes(gpu::memory::shared)} << plan_.bucket_log2;
    runtime::launch(reduce_buckets<job_type>, {plan_.windows + plan_.buckets, threads, slot_bytes}, stream, job);
    runtime::launch(finish_split_buckets<job_type>, {plan_.windows, threads}, stream, job);
  }

 private:
  class room_for_items {
   public:
    room_for_items(std::int64_t n, runtime::scratch_layout& layout)
        : bins_(layout.add<unsigned>(n)), items_(layout.add<item>(Fold::reads_items ? n : 0)) {}

    [[nodiscard]] moved_items<items> in(const runtime::scratch_view& scratch) const {
      if constexpr (Fold::reads_items) {
        return {scratch[bins_], scratch[items_]};
      } else {
        return {scratch[bins_], {}};
      }
    }

   private:
    runtime::scratch_array<unsigned> bins_;
    runtime::scratch_array<item> items_;
  };

  [[nodiscard]] std::int64_t window_bytes() const {
    return std::int64_t{Fold::bin_type::bytes(gpu::memory::global)} << plan_.bucket_log2;
  }

  void enqueue_partition(const partition_target<items>& fine, const runtime::scratch_view& scratch, cudaStream_t stream,
                         const gate& entry) const {
    const std::int64_t tiles = ceil_div<std::int64_t>(n_, shape::tile);
    const int coarse_log2 = plan_.bucket_log2 + plan_.fan_log2;
    const partition_target<items> coarse{coarse_.in(scratch), coarse_log2, scratch[coarse_cursors_]};
    runtime::launch(partition_input<Input, items>, {tiles, shape::threads, shape::shared_bytes}, stream, input_, n_,
                    plan_.fan_log2 > 0 ? coarse : fine, entry);
    if (plan_.fan_log2 == 0) return;
    runtime::launch(partition_buckets<items>, {tiles + 2 * plan_.coarse_buckets, shape::threads, shape::shared_bytes},
                    stream, coarse.to, scratch[coarse_starts_], static_cast<unsigned>(plan_.coarse_buckets),
                    coarse_log2, fine);
  }

  plan::buckets_plan plan_;
  Input input_;
  std::int64_t n_;
  scatter_launches<counter, counted_input> counting_;
  runtime::scratch_array<cursor> starts_;
  runtime::scratch_array<cursor> coarse_starts_;
  runtime::scratch_array<cursor> coarse_cursors_;
  runtime::scratch_array<bucket_window> in_windows_;
  runtime::scratch_array<unsigned char> window_bins_;
  room_for_items coarse_;
  room_for_items fine_;
};

/// Moves the items into buckets, and stores the result of each bin.
template <class Fold, class Keys, class Values, class Out>
void enqueue_by_buckets(const Fold& fold, const binned_input<Keys, key_is_index, Values>& input, std::int64_t n,
                        const Out& out, const context& ctx, const gate& entry = {}) {
  if constexpr (Fold::uses_index) {
    using numbered = binned_input<Keys, key_is_index, zip_iterator<Values, counting<std::uint32_t>>>;
    enqueue_by_buckets(moved_fold<Fold, item_and_position<value_t<Values>, std::uint32_t>>(fold, {}),
                       numbered{input.keys, {}, {{input.values, {}}}, input.bins}, n, out, ctx, entry);
  } else {
    using input_type = binned_input<Keys, key_is_index, Values>;
    const auto planned =
        plan::plan_buckets(runtime::current_machine(), bin_types_of<Fold, input_type>(), n, input.bins);
    runtime::scratch_layout layout;
    const bucket_launches<Fold, input_type> launches(planned, input, n, layout);
    launches.enqueue(fold, out, ctx.faults(), runtime::scratch(layout, ctx), ctx.stream(), entry);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
