// Adds each item to its bin by atomics, for order-free folds. Each block takes a share of the input, adds it to its
// slots in shared memory, and joins those to the bins in global memory. A last kernel turns bins into results. Of a
// short input each block takes all, and stores results straight from its slots.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bins.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/binned_pack.cuh>
#include <warpfold/kernels/unsorted/gate.cuh>
#include <warpfold/kernels/unsorted/slots.cuh>

namespace warpfold::detail {

template <class Fold, class Input>
struct scatter_shape {
  static constexpr int threads = gpu::tuning::scatter_threads(Input::item_bytes, sizeof(acc_t<quick_t<Fold>>));
  static constexpr int pack_items = gpu::tuning::binned_pack_items(Input::item_bytes);
};

/// Atomics on one word wait for each other. So where many lanes have a pack with one bin, as in sorted input, each run
/// of such lanes is reduced first and added once. Those items then have no bin any more. All 32 lanes call, and learn
/// whether no items are left.
template <class Fold, class Slots, class Input, int N>
__device__ bool add_runs(const Fold& fold, const Slots& slots, binned_pack<Input, N>& pack, unsigned bins,
                         std::int64_t first) {
  const int lane = gpu::lane();
  const bool takes_part = pack.are_bins_equal() && pack.bins[0] < bins;
  if (__popc(__ballot_sync(gpu::all_lanes, takes_part)) < gpu::tuning::min_run_lanes) return false;

  const unsigned bin = takes_part ? pack.bins[0] : pack.none;
  const unsigned heads = __ballot_sync(gpu::all_lanes, gpu::shuffle_up(gpu::all_lanes, bin, 1) != bin) | 1;
  const int lanes_to_end = __ffs(static_cast<int>((heads >> 1 | 1U << 31) >> lane));
  const auto quick = quick_of(fold, first - lane * N);
  using acc = acc_t<quick_t<Fold>>;
  cell<acc> mine;
  if (takes_part) mine = full_tree<N>(quick, [&](int i) { return quick.lift(pack.values[i], first + i); });
  WARPFOLD_UNROLL_BY(sizeof(acc) <= 16 ? 5 : 1)
  for (int stride = 1; stride < gpu::warp_size; stride *= 2) {
    const auto right = gpu::shuffle_down(gpu::all_lanes, from_bytes<gpu::words<acc>>(mine.value), stride);
    if (takes_part && stride < lanes_to_end) mine = quick(mine.value, from_bytes<acc>(right));
  }

  const int head = floor_log2(heads & low_bits(lane + 1));
  const bool adds = takes_part && lane == head && holds_for(quick, mine.value);
  if (adds) {
    const acc_t<Fold> whole = quick.widen(mine.value);
    slots.with_place_of(bin, [&](const auto& at) { Fold::bin_type::join(at, whole); });
  }
  const bool is_done = (__ballot_sync(gpu::all_lanes, adds) >> head & 1) != 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < N; ++i) pack.bins[i] = is_done ? pack.none : +pack.bins[i];
  return __all_sync(gpu::all_lanes, is_done) != 0;
}

/// Adds those of the `length` items from `begin`, a multiple of a pack's size, whose bins are `mine`. All threads call.
/// Returns whether this one met an index out of range.
template <class Fold, class Slots, class Input>
__device__ bool add_to_slots(const Fold& fold, const Slots& slots, const band& mine, const Input& input,
                             std::int64_t begin, int length) {
  using shape = scatter_shape<Fold, Input>;
  constexpr int size = shape::pack_items;
  constexpr int tile = shape::threads * size;
  const bool is_aligned = binned_pack<Input, size>::is_aligned(input);
  bool is_out_of_range = false;
  // Half of the warps go backwards. So extremes are met early even if the items rise or fall, and few replace them.
  int at = gpu::uniform_warp_rank() * gpu::warp_size * size;
  const int step = at < tile / 2 ? tile : -tile;
  if (step < 0) at += (length - 1 - at) / tile * tile;
  for (; 0 <= at && at < length; at += step) {
    const int offset = at + gpu::lane() * size;
    const std::int64_t first = begin + offset;
    binned_pack<Input, size> pack;
    is_out_of_range |= pack.load(input, first, length - offset, is_aligned);
    // The bins before the band wrap around.
    WARPFOLD_UNROLL
    for (int i = 0; i < size; ++i) pack.bins[i] -= mine.first;
    if (add_runs(fold, slots, pack, mine.count, first)) continue;
    WARPFOLD_UNROLL
    for (int i = 0; i < size; ++i) {
      if (pack.bins[i] < mine.count) {
        const auto item = pack.values[i];
        slots.with_place_of(pack.bins[i], [&](const auto& place) { add_to_bin(fold, place, item, first + i); });
      }
      __syncwarp();  // Orders nothing. Without it, lanes that once took different branches would stay apart.
    }
  }
  return is_out_of_range;
}

template <class Fold, class Input>
struct scatter_job {
  Fold fold;
  Input input;
  std::int64_t n;
  /// The items and the bins of each block. Those with the same items run together, and so share the L2 cache.
  std::int64_t share;
  unsigned band;
  unsigned bands;
  unsigned slots;
  unsigned copies;
  global_bins bins;
  fault_sink faults;
  gate entry;
};

struct no_output {};

inline namespace WARPFOLD_ABI {

/// `Out` is `no_output` if there are always bins in global memory.
template <class Fold, class Input, bool IsCache, class Out>
__global__ void __launch_bounds__(scatter_shape<Fold, Input>::threads, 1)
    scatter_items(const __grid_constant__ scatter_job<Fold, Input> job, [[maybe_unused]] Out out) {
  const block_slots<typename Fold::bin_type, IsCache> slots(job.slots, job.copies, job.bins);
  const std::int64_t begin = blockIdx.x / job.bands * job.share;
  const unsigned first_bin = IsCache ? 0 : blockIdx.x % job.bands * job.band;
  const band mine{first_bin, smaller(job.band, job.input.bins - first_bin)};
  gpu::await_earlier_kernels();
  if (job.entry.is_closed()) return;
  if (add_to_slots(job.fold, slots, mine, job.input, begin, static_cast<int>(smaller(job.share, job.n - begin)))) {
    job.faults.report(fault::bad_index);
  }
  if constexpr (!std::is_same_v<Out, no_output>) {
    if (job.bins.capacity == 0) return slots.finish(job.fold, mine, out);
  }
  slots.flush(first_bin);
}

/// A thread for each bin.
template <class Fold, class Out>
__global__ void __launch_bounds__(gpu::tuning::finishing_threads)
    finish_bins(Fold fold, global_bins bins, unsigned count, Out out, gate entry) {
  gpu::await_earlier_kernels();
  const unsigned bin = blockIdx.x * gpu::tuning::finishing_threads + threadIdx.x;
  if (bin < count && !entry.is_closed()) store<side::in_kernel>(out, bin, result_of_bin(fold, bins[bin]));
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
