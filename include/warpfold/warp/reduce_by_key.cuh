// warp::reduce_by_key: one result for each run of adjacent lanes with equal keys.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/cut_tree.cuh>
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

/// The accumulator of the caller's run, as far as that lies in its warp. `heads` has a bit for each lane that starts
/// one.
template <class Fold>
__device__ acc_t<Fold> reduce_lane_runs(const Fold& fold, const acc_t<Fold>& mine, unsigned heads) {
  const lane_run warp = own_warp();
  const unsigned starts = heads | ~warp.mask | 1;
  end_pieces<acc_t<Fold>> pieces{mine, mine};
  cell<acc_t<Fold>> slot = mine;
  cut_lanes(fold, pieces, slot, {starts, 0}, warp.mask, gpu::lanes_in_warp());
  const int holder = split_of(last_at_or_below(starts, warp.rank), first_above(starts, warp.rank) - 1);
  return gpu::shuffle(warp.mask, slot.value, holder);
}

}  // namespace detail

namespace warp {

/// A run is a stretch of lanes for which `equal(previous key, next key)` holds. `x` is an item, whose index is the
/// lane's number, or a `partial`. All lanes of the warp call.
template <class Key, class X, class Reducer, class Equal = detail::equality>
__device__ auto reduce_by_key(const Key& key, const X& x, const Reducer& reducer, Equal equal = {}) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  const lane_run lanes = own_warp();
  const Key previous = gpu::shuffle_up(lanes.mask, key, 1);
  const bool is_head = lanes.rank == 0 || !same_run<side::in_kernel>(equal, previous, key);
  const unsigned heads = __ballot_sync(lanes.mask, is_head);
  return run_result<result_t<decltype(fold)>>{
      result_from(fold, reduce_lane_runs(fold, contribution(fold, x, lanes.rank), heads)),
      __popc(heads & low_bits(lanes.rank + 1)) - 1, is_head};
}

}  // namespace warp
}  // namespace warpfold
