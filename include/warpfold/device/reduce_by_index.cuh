// device::reduce_by_index: one result for each bin, from the items whose index names it.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/bins.cuh>
#include <warpfold/device/detail/buckets.cuh>
#include <warpfold/device/detail/rows_by_index.cuh>
#include <warpfold/device/detail/sorted_indices.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/kernels/unsorted/spread.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold {
namespace detail {
inline namespace WARPFOLD_ABI {

/// Adds the items to their bins by atomics, in any order.
template <class Indices, class Values, class Out, class Fold>
void enqueue_by_atomics(const iterator_range<Indices>& indices, const Values& values, const iterator_range<Out>& out,
                        const Fold& fold, const context& ctx) {
  using input_type = binned_input<Indices, key_is_index, Values>;
  const input_type input{indices.first, {}, values, checked_bin_count(out.length)};
  const std::int64_t n = indices.length;
  const auto results = checked(out.first, ctx.faults());
  if constexpr (sizeof(value_t<Values>) <= gpu::tuning::max_moved_bytes) {
    constexpr plan::bin_types types = bin_types_of<Fold, input_type>();
    const plan::machine machine = runtime::current_machine();
    const plan::way way = plan::way_to_bins(machine, types, n, input.bins);
    if (way == plan::way::buckets) return enqueue_by_buckets(fold, input, n, results, ctx);
    if (way == plan::way::either) {
      using only_indices = binned_input<Indices, key_is_index, unread_items<char>>;
      const auto slots = static_cast<unsigned>(plan::plan_scatter(machine, types, n, input.bins).slots);
      runtime::scratch_layout layout;
      const auto bins_repeat = layout.add<bool>(1);
      const runtime::scratch scratch(layout, ctx);
      runtime::launch(sample_bins<only_indices>, {1, gpu::tuning::sampling_threads}, ctx.stream(),
                      only_indices{indices.first, {}, {}, input.bins}, n, slots,
                      plan::quarters_to_repeat(machine, types, input.bins), scratch[bins_repeat]);
      enqueue_by_scattering(fold, input, n, results, ctx, {scratch[bins_repeat], true});
      return enqueue_by_buckets(fold, input, n, results, ctx, {scratch[bins_repeat], false});
    }
  }
  enqueue_by_scattering(fold, input, n, results, ctx);
}

/// Sorts the items by their indices, which makes each bin a segment. The items of null indices belong to none.
template <class Indices, class Items, class Out, class Reducer>
void enqueue_as_segments(const iterator_range<Indices>& indices, const Items& items, const iterator_range<Out>& out,
                         const Reducer& reducer, const context& ctx) {
  runtime::scratch_layout layout;
  const sorted_indices<Indices, Items> sort(indices, out.length, layout);
  const runtime::scratch scratch(layout, ctx);
  const auto binned = sort.enqueue(items, ctx.faults(), scratch, ctx.stream());
  device::reduce_segments(binned.items, binned.offsets, out, reducer, ctx);
}

/// Without null indices, the sorted ones can be reduced by key, which spares writing and reading the offsets.
template <class Indices, class Items, class Out, class Reducer>
void enqueue_as_runs(const iterator_range<Indices>& indices, const Items& items, const iterator_range<Out>& out,
                     const Reducer& reducer, const context& ctx) {
  using fold_type = fold_t<side::gpu, Reducer, value_t<Items>>;
  if (out.length == 0) return;
  const std::int64_t room = smaller(indices.length, out.length);
  runtime::scratch_layout layout;
  const index_sort<Indices, Items> sort(indices, out.length, layout);
  const auto bins = layout.add<std::uint32_t>(room);
  const auto results = layout.add<result_t<fold_type>>(room);
  const auto count = layout.add<std::int64_t>(1);
  const runtime::scratch scratch(layout, ctx);

  const fault_sink faults = ctx.faults();
  const auto [keys, sorted_items] = sort.enqueue(items, faults, scratch, ctx.stream());
  device::reduce_by_key_into(range(keys.keys, keys.n), range(sorted_items, keys.n), range(scratch[bins], room),
                             range(scratch[results], room), scratch[count], reducer, ctx);
  runtime::launch(spread_results<fold_type, checked_output<Out>>,
                  {ceil_div(out.length, sorting_tile), gpu::tuning::sorting_threads}, ctx.stream(),
                  make_fold<side::gpu, value_t<Items>>(reducer),
                  bins_with_items<result_t<fold_type>>{scratch[bins], scratch[results], scratch[count], room},
                  keys.bins, checked(out.first, faults), faults);
}

template <class Indices, class Values, class Out, class Reducer>
void enqueue_by_sorting(const iterator_range<Indices>& indices, const Values& values, const iterator_range<Out>& out,
                        const Reducer& reducer, const context& ctx) {
  const auto [items, their_reducer] = travelling(values, reducer);
  if constexpr (may_be_null<value_t<Indices>>) {
    enqueue_as_segments(indices, items, out, their_reducer, ctx);
  } else {
    enqueue_as_runs(indices, items, out, their_reducer, ctx);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// Enqueues `out[k] = ` the reduction of the `values[i]` with `indices[i] == k`, in their order, for every `k` of
/// `out`. An item's index, as a reducer sees it, is `i`. A null index skips its item, and one out of range is a fault
/// in the data. If `values` and `out` are views of rank 2, `i` and `k` are rows, and each column is reduced by itself.
template <class Indices, class Values, class Out, class Reducer>
void reduce_by_index(const Indices& indices, const Values& values, Out&& out, const Reducer& reducer,
                     const context& ctx = {}) {
  using namespace detail;
  using fold_type = fold_t<side::gpu, Reducer, grouped_item_t<Values>>;
  static_assert(require_identity<fold_type>());
  const auto bins = gpu_input(indices, "indices", ctx);
  if constexpr (takes_rows<Values, Out>) {
    enqueue_rows_by_index(make_fold<side::gpu, grouped_item_t<Values>>(reducer), bins, values, out, ctx);
  } else {
    const auto items = gpu_input(values, "values", ctx);
    const auto results = gpu_output(out, "output", ctx.stream());
    require_by_index_arguments(bins, items, results);
    if constexpr (fold_type::has_bin) {
      enqueue_by_atomics(bins, items.first, results, make_fold<side::gpu, item_t<const Values>>(reducer), ctx);
    } else {
      enqueue_by_sorting(bins, items.first, results, reducer, ctx);
    }
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
