// The tuned constants of `reduce_by_index` and `group_by`. None of them changes a bit of any result.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/shrink.hpp>

namespace warpfold::gpu::tuning {

/// The kernels before and after the sort stream through memory, with enough loads in flight to keep it busy.
inline constexpr int sorting_threads = tiny ? 32 : 256;
inline constexpr int sorting_items_a_thread = 8;

/// Items of up to this size travel through the sort. For wider ones it is cheaper to fetch them by their positions.
inline constexpr std::size_t max_carried_bytes = 16;

/// Offsets of empty bins are written by the thread that finds the gap, except for whole spans of this many bins.
inline constexpr int gap_span = tiny ? 4 : 32;

}  // namespace warpfold::gpu::tuning
