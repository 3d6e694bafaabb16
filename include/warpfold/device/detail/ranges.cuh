// Plans and launches the reduction of a list of ranges.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/kernels/ranges/ranges.cuh>
#include <warpfold/plan/ranges.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

/// Fills `list` with as many of `ranges` from `first` as it holds, and returns their plan.
template <class Fold, class Items>
plan::chunking list_ranges(const std::vector<iterator_range<Items>>& ranges, std::int64_t first,
                           range_list<Items>& list) {
  const int count = at_most(static_cast<std::int64_t>(ranges.size()) - first, range_list<Items>::capacity);
  for (int r = 0; r < count; ++r) {
    list.items[r] = ranges[first + r].first;
    list.lengths[r] = ranges[first + r].length;
  }
  const plan::chunking cut =
      plan::cut_ranges(chunk_traits_of<Fold, Items>(), runtime::current_machine(), list.lengths, count);
  list.chunks.ranges = count;
  for (int r = 0; r < count; ++r) {
    const auto chunks = static_cast<int>(plan::chunks_of_range(list.lengths[r], cut.chunk_log2));
    list.chunks.first[r + 1] = list.chunks.first[r] + chunks;
  }
  return cut;
}

template <class Fold, class Items, class Out>
void enqueue_ranges(const Fold& fold, const std::vector<iterator_range<Items>>& ranges, const Out& out,
                    const context& ctx) {
  using joining = joining_fold<Fold>;
  constexpr int joining_threads =
      smaller(gpu::tuning::chunk_threads, max_stretch_threads<joining, const acc_t<Fold>*>());
  constexpr int capacity = range_list<Items>::capacity;
  const auto count = static_cast<std::int64_t>(ranges.size());
  range_list<Items> list;

  // The launches follow each other, and so share their partials.
  std::int64_t most_partials = 0;
  for (std::int64_t first = 0; first < count; first += capacity) {
    const plan::chunking cut = list_ranges<Fold>(ranges, first, list);
    if (cut.chunks > list.chunks.ranges) most_partials = std::max(most_partials, cut.chunks);
  }
  runtime::scratch_layout layout;
  const auto partials = layout.add<acc_t<Fold>>(most_partials);
  const runtime::scratch scratch(layout, ctx);

  for (std::int64_t first = 0; first < count; first += capacity) {
    const plan::chunking cut = list_ranges<Fold>(ranges, first, list);
    runtime::launch(reduce_listed_chunks<Fold, Items, Out>, {cut.chunks, cut.threads}, ctx.stream(), fold,
                    cut.chunk_log2, scratch[partials], out + first, list);
    if (cut.chunks == list.chunks.ranges) continue;
    runtime::launch(join_listed_chunks<joining, capacity, Out>, {list.chunks.ranges, joining_threads}, ctx.stream(),
                    joining{fold}, scratch[partials], out + first, list.chunks);
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
