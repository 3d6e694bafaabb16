// How the warps of a block exchange accumulators: through one small buffer, in rounds if they are large.
//
// A call is `join_warps` and then `broadcast`, and has a barrier in each. The warps' slots are read before the second
// barrier and next written after it; the result's slot is read before the next call's first barrier and next written
// after it. So calls of any types can follow each other with no barrier between them.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/redux.cuh>
#include <warpfold/gpu/tuning/whole.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

struct alignas(gpu::tuning::round_bytes) exchange_buffer {
  static constexpr int round_words = gpu::tuning::round_bytes / 4;
  std::uint32_t warps[gpu::warp_size * round_words];
  std::uint32_t result[round_words];
};

__device__ inline exchange_buffer& block_buffer() {
  __shared__ exchange_buffer buffer;
  return buffer;
}

/// The words of a `T` that pass in one round, as they lie in the buffer: aligned for the widest access.
template <class T, int Words = smaller(gpu::words<T>::count, exchange_buffer::round_words)>
struct __attribute__((aligned(Words % 4 == 0 ? 16 : 8 - Words % 2 * 4), may_alias)) round_of {
  std::uint32_t at[Words];
};

/// A `T` cut into rounds.
template <class T>
struct rounds_of {
  static constexpr int count = ceil_div(gpu::words<T>::count, exchange_buffer::round_words);
  round_of<T> at[count];
};

/// The `value` of each thread that `writes` goes through `slots[to]` to each thread that `reads` `slots[from]`.
/// All threads call. It ends without a barrier, so the slots are still being read.
template <class T>
__device__ T pass(std::uint32_t* slots, const T& value, bool writes, int to, bool reads, int from) {
  auto* typed = reinterpret_cast<round_of<T>*>(slots);
  auto rounds = from_bytes<rounds_of<T>>(value);
  WARPFOLD_UNROLL
  for (int round = 0; round < rounds_of<T>::count; ++round) {
    if (round > 0) __syncthreads();  // The last round has been read.
    if (writes) typed[to] = rounds.at[round];
    __syncthreads();  // This round has been written.
    if (reads) rounds.at[round] = typed[from];
  }
  return from_bytes<T>(rounds);
}

/// The tree over the first `warps` of `slots`. The first warp calls, and its lane 0 gets the result.
template <class Fold>
__device__ acc_t<Fold> join_slots(const Fold& fold, const round_of<acc_t<Fold>>* slots, int warps) {
  using acc = acc_t<Fold>;
  const auto slot = [&](int i) { return from_bytes<acc>(round_of<acc>(slots[i])); };
  const int lane = gpu::lane();
  if constexpr (gpu::can_redux<Fold>) {
    return gpu::redux_first<Fold::hardware_join>(slot(lane < warps ? lane : 0), lane < warps);
  } else if constexpr (can_pick<Fold>) {
    return pick_lane(fold, slot(lane < warps ? lane : 0), lane < warps);
  } else {
    constexpr int share = gpu::tuning::warps_a_lane(sizeof(acc));
    constexpr int lanes = gpu::warp_size / share;
    constexpr bool loads_all = std::is_same_v<acc, float>;
    const int count = warps - lane * share;
    cell<acc> mine[share];
    WARPFOLD_UNROLL
    for (int i = 0; i < share; ++i) {
      // Any bits are a float, and loading them without a guard takes fewer, wider loads.
      if (loads_all || i < count) mine[i] = slot((loads_all ? lane % lanes : lane) * share + i);
    }
    return reduce_to_first<lanes>(fold, join_first(fold, mine, count), whole_warp(), (warps + share - 1) / share);
  }
}

/// The tree over the accumulators in lane 0 of the first `warps` warps. All threads call; thread 0 gets the result.
template <class Fold>
__device__ acc_t<Fold> join_warps(const Fold& fold, acc_t<Fold> mine, int warps) {
  using acc = acc_t<Fold>;
  const int lane = gpu::lane();
  const int warp = gpu::warp_rank();
  const bool writes = lane == 0 && warp < warps;
  if constexpr (rounds_of<acc>::count > 1) {
    overwrite(mine, pass(block_buffer().warps, mine, writes, warp, warp == 0 && lane < warps, lane));
    if (warp == 0) overwrite(mine, reduce_to_first(fold, mine, whole_warp(), warps));
  } else {
    auto* slots = reinterpret_cast<round_of<acc>*>(block_buffer().warps);
    if (writes) slots[warp] = from_bytes<round_of<acc>>(mine);
    __syncthreads();  // Every warp's accumulator is in its slot.
    if (warp == 0 && warps > 1) overwrite(mine, join_slots(fold, slots, warps));
  }
  return mine;
}

/// Thread 0's `value`, in every thread. All threads call, after a barrier that follows the last `broadcast`.
template <class T>
__device__ T broadcast(const T& value) {
  return pass(block_buffer().result, value, gpu::thread_rank() == 0, 0, true, 0);
}

/// `join_warps` and `broadcast` in one, for all warps of a block whose warps are full. The whole block waits for the
/// first warp, so this keeps that warp's path as short as it can be.
template <class Fold>
__device__ acc_t<Fold> join_full_warps(const Fold& fold, const acc_t<Fold>& mine) {
  using round = round_of<acc_t<Fold>>;
  auto* slots = reinterpret_cast<round*>(block_buffer().warps);
  auto* result = reinterpret_cast<round*>(block_buffer().result);
  // A vote shows the compiler that the warp stays together, so its shuffles need no check.
  const bool joins = __any_sync(gpu::all_lanes, gpu::warp_rank() == 0) != 0;
  if (gpu::lane() == 0) slots[gpu::warp_rank()] = from_bytes<round>(mine);
  __syncthreads();  // Every warp's accumulator is in its slot.
  if (joins) {
    const acc_t<Fold> total = join_slots(fold, slots, gpu::block_size() >> log2_of<gpu::warp_size>);
    if (gpu::lane() == 0) *result = from_bytes<round>(total);
  }
  __syncthreads();  // The result is there, and the slots have been read.
  return from_bytes<acc_t<Fold>>(round(*result));
}

}  // namespace warpfold::detail
