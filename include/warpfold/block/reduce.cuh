// Reductions over the threads of a block of any shape. `x` is an item, an array of adjacent items or a `partial`. An
// item's index is its place among those reduced. All threads call, and all get the result. Calls may follow each other
// with no barrier between them.
#pragma once

#include <warpfold/block/detail/exchange.cuh>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning/whole.hpp>
#include <warpfold/warp/detail/contribution.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>

namespace warpfold {
namespace detail {

/// Lane 0 gets the result. Where it needs no choice of operands, the exchange to all lanes is the shorter code.
template <class Fold>
__device__ acc_t<Fold> reduce_full_warp(const Fold& fold, const acc_t<Fold>& mine) {
  if constexpr (Fold::symmetric) {
    return reduce_to_all<gpu::warp_size>(fold, mine, gpu::all_lanes);
  } else {
    return reduce_to_first(fold, mine, whole_warp(), gpu::warp_size);
  }
}

/// The tree over the `x` of the first `count > 0` threads, where this thread's has the place `rank`. Thread 0 gets
/// it. A `broadcast` must follow.
template <class Fold, class X>
__device__ acc_t<Fold> block_reduce_threads(const Fold& fold, const X& x, std::int64_t rank, int count) {
  const int warps = (count + gpu::warp_size - 1) >> log2_of<gpu::warp_size>;
  cell<acc_t<Fold>> mine;
  const auto reduce_first_threads = [&](const lane_run& warp) {
    const int in_warp = smaller(count - gpu::warp_rank() * gpu::warp_size, gpu::warp_size);
    if (gpu::lane() < in_warp) mine = contribution(fold, x, rank);
    mine = reduce_to_first(fold, mine.value, warp, in_warp);
  };
  // All threads take the same branch. The usual one has a constant mask and no guards.
  if (!gpu::all_warps_are_full()) {
    reduce_first_threads(own_warp());
  } else if (count < gpu::block_size()) {
    reduce_first_threads(whole_warp());
  } else {
    mine = reduce_full_warp(fold, contribution(fold, x, rank));
  }
  return join_warps(fold, mine.value, warps);
}

}  // namespace detail

namespace block {

/// Over all threads.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  if constexpr (sizeof(acc_t<decltype(fold)>) <= gpu::tuning::full_block_bytes) {
    if (gpu::all_warps_are_full()) {
      return result_from(fold,
                         join_full_warps(fold, reduce_full_warp(fold, contribution(fold, x, gpu::thread_rank()))));
    }
  }
  return result_from(fold, broadcast(block_reduce_threads(fold, x, gpu::thread_rank(), gpu::block_size())));
}

/// Over the first `count` items or partials, or all if there are fewer. All threads pass the same `count`.
template <class X, class Reducer>
__device__ auto reduce(const X& x, const Reducer& reducer, std::int64_t count) {
  using namespace detail;
  const auto fold = fold_for(x, reducer);
  if (count <= 0) return empty_result_or_fail(fold);
  const int threads = threads_holding<X>(count, gpu::block_size());
  return result_from(fold, broadcast(block_reduce_threads(fold, cut_to(x, count), gpu::thread_rank(), threads)));
}

}  // namespace block
}  // namespace warpfold
