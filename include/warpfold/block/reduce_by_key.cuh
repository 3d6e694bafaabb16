// block::reduce_by_key: one result for each run of adjacent threads with equal keys.
#pragma once

#include <warpfold/block/detail/exchange.cuh>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/contribution.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>
#include <warpfold/warp/reduce_by_key.cuh>

namespace warpfold {
namespace detail {

/// `pass` through the warps' slots, which are free again afterwards.
template <class T>
__device__ T pass_between_warps(const T& value, bool writes, int to, bool reads, int from) {
  const T passed = pass(block_buffer().warps, value, writes, to, reads, from);
  __syncthreads();  // The slots have been read.
  return passed;
}

/// What a warp learns from the other warps' heads.
struct warp_surroundings {
  /// Where the runs that cross its edges begin and end, counted from its lane 0.
  thread_run outer;
  int heads_before;
};

/// `heads` has a bit for each lane of the caller's warp that starts a run. All threads call.
__device__ inline warp_surroundings surroundings_of(unsigned heads) {
  std::uint32_t* all_heads = block_buffer().warps;
  const int warp = gpu::warp_rank();
  if (gpu::lane() == 0) all_heads[warp] = heads;
  __syncthreads();  // Every warp's heads are there.
  warp_surroundings found{{0, gpu::block_size() - warp * gpu::warp_size}, 0};
  for (int other = ceil_div(gpu::block_size(), gpu::warp_size) - 1; other > warp; --other) {
    if (all_heads[other] != 0) found.outer.end = (other - warp) * gpu::warp_size + lowest_bit(all_heads[other]);
  }
  for (int other = 0; other < warp; ++other) {
    if (all_heads[other] != 0) found.outer.begin = (other - warp) * gpu::warp_size + floor_log2(all_heads[other]);
    found.heads_before += __popc(all_heads[other]);
  }
  __syncthreads();  // They have been read.
  return found;
}

/// Builds every run's own tree, level by level, in its first thread. `run` is counted from the warp's lane 0.
///
/// Only the run that enters a warp reaches back into an earlier one, and at each level only one of its joins does.
/// So one slot a warp carries all right operands that a shuffle cannot.
template <class Fold>
__device__ void join_thread_runs(const Fold& fold, acc_t<Fold>& mine, thread_run run) {
  const int lane = gpu::lane();
  const int warp = gpu::warp_rank();
  const lane_run own{own_warp().mask, run.begin, lane - run.begin};
  const int count = run.end - run.begin;
  WARPFOLD_UNROLL_BY(1)
  for (int stride = 1; __syncthreads_or(stride < count) != 0; stride *= 2) {  // The last level's slots have been read.
    const bool joins = (own.rank & (2 * stride - 1)) == 0 && own.rank + stride < count;
    const bool sends = (own.rank & (2 * stride - 1)) == stride && lane < stride;
    const bool receives = joins && lane + stride >= gpu::warp_size;
    // A thread that sends needs no right operand, so its own accumulator takes that place on the way to the slot.
    const auto words = from_bytes<gpu::words<acc_t<Fold>>>(mine);
    const auto right =
        pass(block_buffer().warps, gpu::select(sends, words, own.from_above(words, stride % gpu::warp_size)), sends,
             warp, receives, warp + (lane + stride) / gpu::warp_size);
    if (joins) overwrite(mine, fold(mine, from_bytes<acc_t<Fold>>(right)));
  }
}

}  // namespace detail

namespace block {

/// A run is a stretch of threads for which `equal(previous key, next key)` holds. `x` is as for `reduce`, with
/// indices that count through the whole block. All threads call; calls may follow each other with no barrier.
template <class Key, class X, class Reducer, class Equal = detail::equality>
__device__ auto reduce_by_key(const Key& key, const X& x, const Reducer& reducer, Equal equal = {}) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  const unsigned mask = own_warp().mask;
  const int lane = gpu::lane();
  const int warp = gpu::warp_rank();

  const Key previous = pass_between_warps(gpu::shuffle(mask, key, lane > 0 ? lane - 1 : gpu::lanes_in_warp() - 1),
                                          lane == 0, warp, lane == 0 && warp > 0, warp - 1);
  const bool is_head = gpu::thread_rank() == 0 || !same_run<side::in_kernel>(equal, previous, key);
  const unsigned heads = __ballot_sync(mask, is_head);
  const warp_surroundings around = surroundings_of(heads);
  const thread_run run = run_around(lane, heads, around.outer);

  auto acc = contribution(fold, x, gpu::thread_rank());
  join_thread_runs(fold, acc, run);
  // A run that began in an earlier warp is the last to begin there.
  const int first_warp = (warp * gpu::warp_size + run.begin) / gpu::warp_size;
  const auto total = pass_between_warps(gpu::shuffle(mask, acc, larger(run.begin, 0)),
                                        is_head && run.end > gpu::warp_size, warp, run.begin < 0, first_warp);
  return run_result<result_t<decltype(fold)>>{result_from(fold, total),
                                              around.heads_before + __popc(heads & low_bits(lane + 1)) - 1, is_head};
}

}  // namespace block
}  // namespace warpfold
