// For order-free folds: each thread gathers whatever it loads, and the threads meet once, at the end.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/detail/tile.cuh>

namespace warpfold::detail {

/// Deals the first `packs` packs of a tile to the lanes.
template <class Shape, class Items, class Taker>
__device__ void deal_tile(const Items& items, int packs, std::int64_t index, Taker& taker) {
  typename Shape::pack loaded[Shape::rows];
  load_rows<Shape::pack_items, Shape::in_loop, Shape::pack::can_skip_to_alignment>(loaded, items, packs);
  const std::int64_t lane_index = index + gpu::lane() * Shape::pack_items;
  WARPFOLD_UNROLL
  for (int row = 0; row < Shape::rows; ++row) {
    if (!has_pack<Shape::in_loop>(row, packs)) break;
    taker.template take<Shape::pack_items>(loaded[row], lane_index + row * Shape::row_items);
  }
}

/// Deals `n` items to the lanes of `warps` full warps, which take turns at the tiles; the caller's is number `warp`,
/// and gets none if that is not below `warps`.
/// Each lane gets `taker.take<N>(pack, index)` for its packs, and `taker.take_one(item, index)` for at most one of the
/// loose items before the first aligned pack and after the last. Returns how many threads got any: they are the first.
template <class Shape, class Items, class Taker>
__device__ int deal_items(const Items& items, std::int64_t n, std::int64_t index, int warp, int warps, Taker& taker) {
  using pack_type = typename Shape::pack;
  constexpr int pack_items = Shape::pack_items;
  const int lane = gpu::lane();
  int head = 0;
  if constexpr (pack_type::can_skip_to_alignment) head = at_most(n, pack_type::items_to_alignment(items));
  const int loose = head + static_cast<int>((n - head) & (pack_items - 1));
  const std::int64_t packed = n - loose;

  // The loose item is loaded first and used last, so that its latency is hidden.
  const bool has_loose = warp == 0 && lane < loose;
  const auto loose_position = [&] { return lane < head ? lane : packed + lane; };
  cell<value_t<Items>> loose_item;
  if (has_loose) loose_item = read<side::in_kernel>(items, loose_position());

  WARPFOLD_UNROLL_BY(1)
  for (std::int64_t at = warp < warps ? warp * Shape::items : packed; at < packed; at += warps * Shape::items) {
    if (Shape::is_specialised && packed - at >= Shape::items) {
      deal_tile<Shape>(items + (head + at), Shape::rows * gpu::warp_size, index + head + at, taker);
    } else {
      const int packs = at_most(packed - at, Shape::items) >> log2_of<pack_items>;
      deal_tile<Shape>(items + (head + at), packs, index + head + at, taker);
    }
  }
  if (has_loose) taker.take_one(loose_item.value, index + loose_position());

  const int first_turn = at_most(packed, warps * Shape::items);
  const int in_last_warp = smaller((first_turn & (Shape::items - 1)) >> log2_of<pack_items>, gpu::warp_size);
  return larger(loose, (first_turn >> log2_of<Shape::items>)*gpu::warp_size + in_last_warp);
}

/// Joins the items that one thread is dealt in `acc`. That lies apart, since an `add` may index it and so move it to
/// local memory.
template <class Fold>
struct dealt_items {
  const Fold& fold;
  cell<acc_t<Fold>>& acc;
  bool started = false;

  __device__ void take_one(const typename Fold::item_type& item, std::int64_t index) {
    if (started) {
      add_item(fold, acc.value, item, index);
    } else {
      acc = fold.lift(item, index);
    }
    started = true;
  }

  template <int N, class Pack>
  __device__ void take(const Pack& pack, std::int64_t index) {
    if constexpr (Fold::has_add) {
      take_one(pack[0], index);
      WARPFOLD_UNROLL
      for (int i = 1; i < N; ++i) add_item(fold, acc.value, pack[i], index + i);
    } else {
      join(reduce_pack<N>(fold, pack, index));
    }
  }

  __device__ void join(const acc_t<Fold>& taken) {
    if (started) {
      acc = fold(acc.value, taken);
    } else {
      acc = taken;
    }
    started = true;
  }
};

/// Whether each lane takes its items of a tile with a quick fold of its own. That counts indices from the lane's first
/// item, which makes them constants.
template <class Fold>
inline constexpr bool has_lane_quick = Fold::order_free && Fold::has_quick && quick_t<Fold>::order_free &&
                                       quick_t<Fold>::uses_index && !quick_t<Fold>::can_fail;

template <class Fold>
struct quickly_dealt_items : dealt_items<Fold> {};

template <class Shape, class Items, class Fold>
__device__ void deal_tile(const Items& items, int packs, std::int64_t index, quickly_dealt_items<Fold>& whole) {
  const auto quick = quick_of(whole.fold, index + gpu::lane() * Shape::pack_items);
  cell<acc_t<quick_t<Fold>>> acc;
  dealt_items<quick_t<Fold>> taker{quick, acc};
  deal_tile<Shape>(items, packs, index, taker);
  if (taker.started) whole.join(quick.widen(acc.value));
}

/// The accumulator of `n > 0` items. All 32 lanes call; lane 0 gets it.
template <tile_size Size, class Fold, class Items>
__device__ acc_t<Fold> reduce_unordered(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
  cell<acc_t<Fold>> mine;
  if constexpr (Fold::has_neutral) mine = fold.neutral();
  using first_fold = std::conditional_t<has_lane_quick<Fold>, quick_t<Fold>, Fold>;
  using taker_type = std::conditional_t<has_lane_quick<Fold>, quickly_dealt_items<Fold>, dealt_items<Fold>>;
  taker_type taker{dealt_items<Fold>{fold, mine, Fold::has_neutral}};
  const int dealt = deal_items<tile_shape<first_fold, Items, Size>>(items, n, index, 0, 1, taker);
  const int holders = Fold::has_neutral ? gpu::warp_size : dealt;
  if constexpr (gpu::can_redux<Fold>) {
    if (holders == gpu::warp_size) return reduce_to_all<gpu::warp_size>(fold, mine.value, gpu::all_lanes);
  }
  if constexpr (can_pick<Fold>) {
    return pick_lane(fold, mine.value, gpu::lane() < holders);
  } else {
    return reduce_to_first<gpu::warp_size, Size>(fold, mine.value, whole_warp(), holders);
  }
}

}  // namespace warpfold::detail
