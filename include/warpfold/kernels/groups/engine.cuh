// A warp reduces a list of groups of any lengths, and gives each the tree of its own items.
//
// It looks at 32 groups at a time. A short one is reduced by its lane, then and there. A longer one waits in a queue,
// and is cut, from its own start, into packs. As many whole groups as have a lane for each pack make a round:
//
//   lane     0  1  2  3  4  5  6 ... 31
//   group    a  a  b  b  b  c  c ...  -
//   rank     0  1  0  1  2  0  1
//
// Each lane reduces its pack, the lanes of a group join by their ranks, and rank 0 stores the result. A group of more
// than 32 packs is left to the caller, and so is one whose quick fold fails.
//
// The list says where its groups lie. They are numbered from 0 to below `list.end`, at most `max_list_groups`.
//
//   list.items                 what positions count from
//   list.start                 where the first 32 begin: 0, or a little below so that their stores fill whole sectors
//   list.load(k)               starts to load what `locate` needs; `k` may lie outside the list
//   list.locate(k, loaded)     the `group_bounds`. All lanes call, each for the group after its neighbour's
//   list.has_margin(at, n)     whether `gpu::loose_margin` items on each side of these may be read
//   list.reaches(at)           whether this position is still among the warp's own, and so worth a prefetch
//   list.first_index(begin)    the index of the first item of the group at `begin`
//   list.store(k, result)
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/loose_pack.cuh>
#include <warpfold/gpu/prefetch.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/kernels/groups/group_queue.cuh>
#include <warpfold/kernels/groups/wide_groups.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/logic.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

/// Lengths that stand for no group at all, and for one that only the caller can reduce.
inline constexpr int no_group = -1;
inline constexpr int left_to_caller = 1 << 30;

/// Stores the result of group `k`, or leaves the group to the caller if `quick` has failed.
template <class List, class Quick, class Queue>
__device__ void finish_group(const List& list, int k, const Quick& quick, const acc_t<Quick>& acc,
                             [[maybe_unused]] Queue& queue) {
  if constexpr (Quick::can_fail) {
    if (!quick.holds(acc)) return queue.leave(k);
  }
  list.store(k, quick.result(acc));
}

/// The tree over the first `N` of the `left` items from `first`, if there are any.
template <int N, class Fold, class Items>
__device__ cell<acc_t<Fold>> reduce_lane_pack(const Fold& fold, const Items& first, int left, bool has_margin,
                                              std::int64_t index) {
  cell<acc_t<Fold>> acc;
  if (left > 0) {
    gpu::loose_pack<Items, N> pack;
    pack.load(first, smaller(left, N), has_margin);
    acc = reduce_loose_pack(fold, pack, smaller(left, N) - 1, index);
  }
  return acc;
}

/// Which pack a lane has in a round.
struct lane_place {
  /// Which of the round's groups, and which of that group's packs.
  int group;
  int rank;
  /// How many groups the round has.
  int groups;
};

/// Hands out the lanes, given that group `lane` needs `packs > 0` of them. Spare lanes get ranks beyond the last
/// group's end.
__device__ inline lane_place place_packs(int packs) {
  const int first_lane = sum_of_lanes_below(packs);
  const unsigned starts =
      reduce_to_all<gpu::warp_size>(make_fold<side::in_kernel, unsigned>(bit_or{}),
                                    first_lane + packs <= gpu::warp_size ? 1U << first_lane : 0, gpu::all_lanes);
  const unsigned so_far = starts << (gpu::warp_size - 1 - gpu::lane());
  return {__popc(so_far) - 1, __clz(static_cast<int>(so_far)), __popc(starts)};
}

/// A round in packs of `N`, from the front of a queue that is not empty.
template <int N, class Fold, class List, class Queue>
__device__ void reduce_round(const Fold& fold, const List& list, Queue& queue) {
  const lane_place place =
      place_packs(gpu::lane() < queue.size() ? (queue[gpu::lane()].length + N - 1U) / N : gpu::warp_size);
  const auto group = queue[place.group];
  queue.pop(place.groups);

  const int skipped = place.rank * N;
  const int left = group.length - skipped;
  const std::int64_t first_index = list.first_index(group.begin);
  const auto at = group.begin + skipped;
  if constexpr (has_wide_groups<Fold>) {
    const acc_t<Fold>& mine =
        reduce_wide_round<N>(fold, list.items + (left > 0 ? at : 0), left, first_index + skipped, place.rank);
    if (place.rank == 0) list.store(group.number, result_from(fold, mine));
  } else {
    using acc = acc_t<quick_t<Fold>>;
    const auto quick = quick_of(fold, first_index);
    cell<acc> mine = reduce_lane_pack<N>(quick, list.items + (left > 0 ? at : 0), left,
                                         list.has_margin(at, smaller(left, N)), first_index + skipped);
    const int reach = reach_of<N>(place.rank, left);
    WARPFOLD_UNROLL_BY(sizeof(acc) <= 8 ? 5 : 1)
    for (int stride = 1; stride < gpu::warp_size; stride *= 2) {
      if (sizeof(acc) > 4 && __any_sync(gpu::all_lanes, stride < reach) == 0) break;
      // What comes from a lane without a pack stays raw words.
      const auto right = gpu::shuffle_down(gpu::all_lanes, from_bytes<gpu::words<acc>>(mine.value), stride);
      if (stride < reach) mine = quick(mine.value, from_bytes<acc>(right));
    }
    if (place.rank == 0) finish_group(list, group.number, quick, mine.value, queue);
  }
}

/// A lane reduces group `k`, of 1 to `N` items.
template <int N, class Fold, class List, class Position, class Queue>
__device__ void reduce_in_lane(const Fold& fold, const List& list, int k, const group_bounds<Position>& group,
                               Queue& queue) {
  const auto items = gpu::as_base(list.items + group.begin);
  constexpr int ahead = gpu::tuning::near_items(sizeof(value_t<std::remove_const_t<decltype(items)>>));
  if (Fold::reads_items && list.reaches(group.begin + ahead)) gpu::prefetch_line(items, ahead);
  const std::int64_t first_index = list.first_index(group.begin);
  const auto quick = quick_of(fold, first_index);
  const gpu::unloaded_pack<std::decay_t<decltype(items)>, N> pack{items, group.length - 1};
  finish_group(list, k, quick, reduce_loose_pack(quick, pack, pack.last, first_index), queue);
}

/// The lanes that pass `wanted` put their groups in the queue, or leave them to the caller. All lanes call.
template <int PackItems, class Position, class Queue>
__device__ void put_off(int k, const group_bounds<Position>& group, bool wanted, Queue& queue) {
  const bool is_long = group.length > gpu::warp_size * PackItems;
  if (is_long) queue.leave(k);
  queue.push(wanted && group.length > 0 && !is_long, k, group);
}

/// Each lane stores its group, puts it in the queue, or leaves it to the caller.
template <int LaneItems, int PackItems, class Fold, class List, class Position, class Queue>
__device__ void sort_out(const Fold& fold, const List& list, int k, const group_bounds<Position>& group, Queue& queue) {
  constexpr int few = gpu::tuning::few_items;
  if constexpr (List::has_empty_groups) {
    if (group.length == 0) list.store(k, empty_result(fold));
  }
  if constexpr (few < LaneItems) {
    if (__any_sync(gpu::all_lanes, group.length > few) == 0) {
      if (group.length > 0) reduce_in_lane<few>(fold, list, k, group, queue);
      return;
    }
  }

  // NOLINTNEXTLINE(misc-redundant-expression): a lane takes no wide group by itself.
  bool by_lane = group.length > 0 && group.length <= LaneItems;
  if (const unsigned longer = __ballot_sync(gpu::all_lanes, group.length > LaneItems); longer != 0) {
    // A few short groups among longer ones cost less in a round.
    if (__popc(longer) > __popc(__ballot_sync(gpu::all_lanes, by_lane))) by_lane = false;
    put_off<PackItems>(k, group, !by_lane, queue);
  }
  if constexpr (LaneItems > 0) {
    if (by_lane) reduce_in_lane<LaneItems>(fold, list, k, group, queue);
  }
}

/// All 32 lanes call. Afterwards `queue.take_left()` gives the groups that it has not stored. A lane takes a group of
/// up to `LaneItems` by itself, and a round has packs of `PackItems`.
template <int LaneItems, int PackItems, class Fold, class List, class Queue>
__device__ void reduce_short_groups(const Fold& fold, List list, Queue& queue) {
  auto loaded = list.load(list.start + gpu::lane());
  for (int first = list.start;;) {
    // Waiting for more groups fills the rounds, but their items should still be in the cache.
    for (; first < list.end && queue.size() <= gpu::tuning::queued_groups; first += gpu::warp_size) {
      const int k = first + gpu::lane();
      const auto group = list.locate(k, loaded);
      loaded = list.load(k + gpu::warp_size);
      sort_out<LaneItems, PackItems>(fold, list, k, group, queue);
    }
    if (queue.size() == 0) return;
    reduce_round<PackItems>(fold, list, queue);
    __syncwarp();  // Orders nothing. Without it the compiler takes the whole loop as divergent, and spills.
  }
}

/// How `reduce_short_groups` takes `Fold` over `Items`.
template <class Fold, class Items>
struct group_shape {
  static constexpr gpu::tuning::group_costs costs{gpu::item_bytes<Items>, sizeof(acc_t<quick_t<Fold>>),
                                                  quick_t<Fold>::costly, has_wide_groups<Fold>, adds_in_slot<Fold>};
  static constexpr int pack_items = gpu::tuning::group_pack_items(costs);
  static constexpr int lane_items = gpu::tuning::group_lane_items(costs);
  /// No longer group is reduced in a round.
  static constexpr int round_items = gpu::warp_size * pack_items;
  static constexpr auto tiles = gpu::tuning::group_tiles(costs);
  static constexpr bool has_long_packs = gpu::tuning::has_long_packs(costs) && !quick_t<Fold>::order_free;
  static constexpr bool keeps_order = gpu::tuning::keeps_order(costs) && !quick_t<Fold>::has_add;
  static constexpr int warps = gpu::tuning::group_warps(costs, sizeof(acc_t<Fold>));
  static constexpr int keyed_warps = gpu::tuning::keyed_group_warps(costs, sizeof(acc_t<Fold>));
  static constexpr bool is_wide = costs.is_wide;
  static constexpr bool has_large_tiles = gpu::tuning::has_large_tiles(costs);
};

}  // namespace warpfold::detail
