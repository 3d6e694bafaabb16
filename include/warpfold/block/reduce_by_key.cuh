// block::reduce_by_key: one result for each run of adjacent threads with equal keys.
#pragma once

#include <warpfold/block/detail/exchange.cuh>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/cut_tree.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/partial.cuh>
#include <warpfold/warp/reduce_by_key.cuh>

namespace warpfold {
namespace detail {

/// A warp's first and last run. On the way to the first warp they hold the warp's own pieces and `runs` is its mask of
/// heads; on the way back they hold the whole runs, and `runs` is the number of heads in earlier warps.
template <class Acc>
struct warp_ends {
  end_pieces<Acc> pieces;
  unsigned runs;
};

/// In the first warp, where lane `w` holds the ends of warp `w`.
template <class Fold>
__device__ warp_ends<acc_t<Fold>> join_warp_ends(const Fold& fold, const warp_ends<acc_t<Fold>>& own, int warps) {
  const lane_run lanes = own_warp();
  const int warp = lanes.rank;
  const unsigned own_heads = warp < warps ? own.runs : 1;
  const lane_heads heads{__ballot_sync(lanes.mask, (own_heads & 1) != 0) | ~lanes.mask,
                         __ballot_sync(lanes.mask, own_heads > 1)};
  end_pieces<acc_t<Fold>> pieces = own.pieces;
  cell<acc_t<Fold>> slot;
  cut_lanes(fold, pieces, slot, heads, lanes.mask, warps);

  // The warps in which the two runs start and end.
  const int back_from = last_at_or_below(heads.anywhere(), warp);
  const int next = first_above(heads.anywhere(), warp);
  const int back_to = next == gpu::warp_size || (heads.at_start >> next & 1) != 0 ? next - 1 : next;
  const int front_from = (own_heads & 1) != 0 ? warp : last_at_or_below(heads.anywhere(), warp - 1);
  const int front_to = own_heads > 1 ? warp : back_to;
  const auto whole_run = [&](int from, int to, const acc_t<Fold>& own_piece) {
    return gpu::select(from == to, own_piece, gpu::shuffle(lanes.mask, slot.value, split_of(from, to)));
  };
  return {
      {whole_run(front_from, front_to, own.pieces.first.value), whole_run(back_from, back_to, own.pieces.last.value)},
      static_cast<unsigned>(sum_of_lanes_below(__popc(own_heads), lanes.mask))};
}

/// `pass` through the warps' slots, which are free again afterwards.
template <class T>
__device__ T pass_between_warps(const T& value, bool writes, int to, bool reads, int from) {
  const T passed = pass(block_buffer().warps, value, writes, to, reads, from);
  __syncthreads();  // The slots have been read.
  return passed;
}

}  // namespace detail

namespace block {

/// A run is a stretch of threads for which `equal(previous key, next key)` holds. `x` is an item, whose index is the
/// thread's rank, or a `partial`. All threads call; calls may follow each other with no barrier between them.
template <class Key, class X, class Reducer, class Equal = detail::equality>
__device__ auto reduce_by_key(const Key& key, const X& x, const Reducer& reducer, Equal equal = {}) {
  using namespace detail;
  auto fold = fold_for(x, reducer);
  using acc = acc_t<decltype(fold)>;
  const unsigned mask = own_warp().mask;
  const int lane = gpu::lane();
  const int warp = gpu::warp_rank();
  const int warps = ceil_div(gpu::block_size(), gpu::warp_size);

  const Key previous = pass_between_warps(gpu::shuffle(mask, key, lane > 0 ? lane - 1 : gpu::lanes_in_warp() - 1),
                                          lane == 0, warp, lane == 0 && warp > 0, warp - 1);
  const bool is_head = gpu::thread_rank() == 0 || !same_run<side::in_kernel>(equal, previous, key);
  const unsigned heads = __ballot_sync(mask, is_head);
  const acc in_warp = reduce_lane_runs(fold, contribution(fold, x, gpu::thread_rank()), heads);

  const bool holds_a_warp = warp == 0 && lane < warps;
  warp_ends<acc> ends{{in_warp, gpu::shuffle(mask, in_warp, gpu::lanes_in_warp() - 1)}, heads};
  ends = pass_between_warps(ends, lane == 0, warp, holds_a_warp, lane);
  if (warp == 0) ends = join_warp_ends(fold, ends, warps);
  ends = pass_between_warps(ends, holds_a_warp, lane, true, warp);

  const unsigned heads_so_far = heads & low_bits(lane + 1);
  const acc total = gpu::select(heads_so_far <= 1, ends.pieces.first.value,
                                gpu::select(heads_so_far == heads, ends.pieces.last.value, in_warp));
  return run_result<result_t<decltype(fold)>>{result_from(fold, total),
                                              static_cast<int>(ends.runs) + __popc(heads_so_far) - 1, is_head};
}

}  // namespace block
}  // namespace warpfold
