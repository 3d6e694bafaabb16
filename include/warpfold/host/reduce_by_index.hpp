// host::reduce_by_index: the GPU's bits on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>
#include <warpfold/core/access.hpp>
#include <warpfold/core/indices.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/host/reduce_segments.hpp>
#include <warpfold/reducers/binned_rows.hpp>
#include <warpfold/reducers/moved.hpp>
#include <warpfold/runtime/group_checks.hpp>

namespace warpfold {
namespace detail {

/// Bin `k` has the items at `positions[offsets[k]]` up to `positions[offsets[k + 1]]`, in their order.
struct binned_positions {
  std::vector<std::int64_t> positions;
  std::vector<std::int64_t> offsets;
};

/// A counting sort. An index out of range throws.
template <class Indices>
binned_positions sort_into_bins(const iterator_range<Indices>& indices, std::int64_t bins) {
  const auto for_each_item = [&](const auto& visit) {
    for (std::int64_t i = indices.length - 1; i >= 0; --i) {
      const std::int64_t bin = bin_of(read<side::host>(indices.first, i), bins, {});
      if (bin != no_bin) visit(i, static_cast<std::size_t>(bin));
    }
  };
  binned_positions binned{{}, std::vector<std::int64_t>(static_cast<std::size_t>(bins) + 1)};
  auto& offsets = binned.offsets;
  for_each_item([&](std::int64_t /*i*/, std::size_t bin) { ++offsets[bin]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  binned.positions.resize(static_cast<std::size_t>(offsets.back()));
  // Each bin is filled from its end, which leaves its offset at its start.
  for_each_item(
      [&](std::int64_t i, std::size_t bin) { binned.positions[static_cast<std::size_t>(--offsets[bin])] = i; });
  return binned;
}

}  // namespace detail

namespace host {

/// As `device::reduce_by_index`, on one CPU thread. An index out of range gives `std::invalid_argument`, with nothing
/// written.
template <class Indices, class Values, class Out, class Reducer>
void reduce_by_index(const Indices& indices, const Values& values, Out&& out, const Reducer& reducer) {
  using namespace detail;
  const auto bins = view_of(indices);
  if constexpr (takes_rows<Values, Out>) {
    if (!require_rows_by_index(bins, values, out)) return;
    const binned_positions binned = sort_into_bins(bins, height_of(out));
    const auto [fold, rows] = binned_rows(make_fold<side::host, grouped_item_t<Values>>(reducer), host_rows(values),
                                          bins.length, binned.positions.data());
    for_each_segment(binned.offsets.data(), binned.offsets.data() + 1, height_of(out), bins.length, fault::bad_offsets,
                     row_segments(fold, rows, host_rows(out), width_of(out)));
  } else {
    const auto items = view_of(values);
    const auto results = view_of(out);
    require_by_index_arguments(bins, items, results);
    const binned_positions binned = sort_into_bins(bins, results.length);
    host::reduce_segments(binned.positions, binned.offsets, results, fetched(items.first, reducer));
  }
}

}  // namespace host
}  // namespace warpfold
