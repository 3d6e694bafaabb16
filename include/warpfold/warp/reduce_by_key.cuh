// warp::reduce_by_key: one result for each run of adjacent lanes with equal keys.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/contribution.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>

namespace warpfold {

/// What each thread learns about its run.
template <class T>
struct run_result {
  /// The result of the whole run.
  T value;
  /// How many runs come before it.
  int index;
  /// Whether this thread is its first.
  bool is_head;
};

namespace detail {

/// The threads of one run.
struct thread_run {
  int begin;
  int end;
};

/// The run of `lane` among `heads`, a bit for each lane that starts one. `outer` says where the runs that cross the
/// warp's edges begin and end.
__device__ inline thread_run run_around(int lane, unsigned heads, thread_run outer) {
  const unsigned so_far = heads & low_bits(lane + 1);
  const unsigned later = heads & ~so_far;
  return {so_far != 0 ? floor_log2(so_far) : outer.begin, later != 0 ? lowest_bit(later) : outer.end};
}

}  // namespace detail

namespace warp {

/// A run is a stretch of lanes for which `equal(previous key, next key)` holds. `x` is as for `reduce`, with indices
/// that count through the whole warp. All lanes of the warp call.
template <class Key, class X, class Reducer, class Equal = detail::equality>
__device__ auto reduce_by_key(const Key& key, const X& x, const Reducer& reducer, Equal equal = {}) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  const lane_run lanes = own_warp();
  const Key previous = gpu::shuffle_up(lanes.mask, key, 1);
  const bool is_head = lanes.rank == 0 || !same_run<side::in_kernel>(equal, previous, key);
  const unsigned heads = __ballot_sync(lanes.mask, is_head);
  const thread_run run = run_around(lanes.rank, heads, {0, gpu::lanes_in_warp()});

  // All runs go through the levels of their own trees together.
  const lane_run own{lanes.mask, run.begin, lanes.rank - run.begin};
  const int count = run.end - run.begin;
  auto acc = contribution(fold, x, lanes.rank);
  WARPFOLD_UNROLL_BY(sizeof(acc) <= 16 ? 5 : 1)
  for (int stride = 1; stride < gpu::warp_size; stride *= 2) join_from_above(fold, acc, own, count, stride);
  return run_result<result_t<decltype(fold)>>{result_from(fold, gpu::shuffle(lanes.mask, acc, run.begin)),
                                              __popc(heads & low_bits(lanes.rank + 1)) - 1, is_head};
}

}  // namespace warp
}  // namespace warpfold
