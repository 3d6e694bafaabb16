// A warp's tile: rows of 32 packs, loaded row by row so that adjacent lanes read adjacent memory.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/late_faults.cuh>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/gpu/tuning/whole.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

using gpu::tuning::tile_size;

template <class Fold, class Items, tile_size Size = tile_size::full>
struct tile_shape {
  static constexpr auto tuned =
      has_gather<Items>
          ? gpu::tuning::gathered_tile_for(Size, sizeof(gpu::loaded_t<Items>), sizeof(acc_t<Fold>))
          : gpu::tuning::warp_tile_for(Size, sizeof(gpu::loaded_t<Items>), gpu::granule<Items>, sizeof(acc_t<Fold>));
  static constexpr int pack_items = tuned.pack_items;
  static constexpr int rows = tuned.rows;
  static constexpr int row_items = gpu::warp_size * pack_items;
  static constexpr int items = rows * row_items;
  /// Whether whole tiles and single rows get code of their own, without the guards of the general case.
  static constexpr bool is_specialised = Size == tile_size::full && rows >= gpu::tuning::specialised_rows;
  static constexpr bool in_loop = gpu::tuning::may_be_in_a_loop(Size, sizeof(acc_t<Fold>));
  using pack = gpu::pack<Items, pack_items>;
};

/// The tree over the `N` items of `pack`, the first of which has the index `index`.
template <int N, class Fold, class Pack>
__device__ acc_t<Fold> reduce_pack(const Fold& fold, const Pack& pack, std::int64_t index) {
  return full_tree<N>(fold, [&](int i) { return fold.lift(pack[i], index + i); });
}

/// Whether this lane's pack of `row` is among the first `packs`. In a loop, the compiler keeps each row's sum in a
/// register throughout, or else their one difference.
template <bool InLoop>
__device__ bool has_pack(int row, int packs) {
  return InLoop ? row * gpu::warp_size < packs - gpu::lane() : row * gpu::warp_size + gpu::lane() < packs;
}

/// `load_rows`, pack by pack. `mine` is the lane's pack of the first row.
template <int PackItems, bool Aligned, bool InLoop, class Pack, int Rows, class Items>
__device__ void load_each_row(Pack (&loaded)[Rows], const Items& mine, int packs) {
  gpu::late_faults<Items> faults;
  const Items& watched = faults.watch(mine);
  WARPFOLD_UNROLL
  for (int row = 0; row < Rows; ++row) {
    if (!has_pack<InLoop>(row, packs)) continue;
    loaded[row].template load<Aligned>(watched, row * gpu::warp_size * PackItems);
  }
}

/// `load_rows` for narrow items at any address. A pack ends in the first word of the next, which a neighbour has
/// loaded.
template <int PackItems, class Pack, int Rows, class Items>
__device__ void load_shifted_rows(Pack (&loaded)[Rows], const Items& items, const Items& mine, int packs) {
  const int lane = gpu::lane();
  const std::uint32_t ends = packs > 0 ? Pack::load_ends(items, packs) : 0;
  WARPFOLD_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const int pack = row * gpu::warp_size + lane;
    loaded[row].from.remember(items);
    if (pack < packs) loaded[row].load_words(mine, row * gpu::warp_size * PackItems, pack > 0);
  }
  if (lane == 0) loaded[0].words[0] = ends;
  WARPFOLD_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const std::uint32_t offered = lane == 0 ? +loaded[smaller(row + 1, Rows - 1)].words[0] : +loaded[row].words[0];
    const std::uint32_t next = gpu::shuffle(gpu::all_lanes, offered, (lane + 1) % gpu::warp_size);
    loaded[row].shift(items, row * gpu::warp_size + lane + 1 == packs ? ends : next);
  }
}

/// Loads the first `packs` packs from `items`. Lane `l` gets pack `32 * row + l` in `loaded[row]`. All 32 lanes call,
/// and all loads are issued before any is used.
template <int PackItems, bool InLoop = false, bool KnownAligned = false, class Pack, int Rows, class Items>
__device__ void load_rows(Pack (&loaded)[Rows], const Items& items, int packs) {
  const int lane = gpu::lane();
  const Items mine = items + (lane < packs ? lane * PackItems : 0);
  if (KnownAligned || Pack::is_aligned(items)) {
    load_each_row<PackItems, true, InLoop>(loaded, mine, packs);
  } else if constexpr (Pack::is_shifted) {
    load_shifted_rows<PackItems>(loaded, items, mine, packs);
  } else {
    load_each_row<PackItems, false, InLoop>(loaded, mine, packs);
    // Orders nothing. Without it the compiler may interleave both kinds of load, and each row then waits for the last.
    if constexpr (InLoop) __syncwarp();
  }
}

/// The tree over the first `filled` of the accumulators that the lanes hold in `held`, row after row. Lane 0 gets it.
///
/// Reducing each row by itself would take five shuffles a row. Here two lanes that are about to join split their rows
/// instead: each sends half and joins the other half, so all rows together take about as many shuffles as there are
/// rows.
template <bool IsFull, tile_size Size, class Fold, int Rows>
__device__ acc_t<Fold> reduce_rows(const Fold& fold, cell<acc_t<Fold>> (&held)[Rows], int filled) {
  using acc = acc_t<Fold>;
  const int lane = gpu::lane();
  const auto has = [&](int row, int in_lane) { return IsFull || row * gpu::warp_size < filled - in_lane; };
  WARPFOLD_UNROLL
  for (int level = 0; level < log2_of<Rows>; ++level) {
    const int stride = 1 << level;
    const bool on_the_left = (lane & stride) == 0;
    const int within = lane & (2 * stride - 1);
    WARPFOLD_UNROLL
    for (int i = 0; i < Rows / 2; ++i) {
      if (i >= Rows >> (level + 1)) continue;
      const acc even = held[2 * i].value;
      const acc odd = held[2 * i + 1].value;
      const acc theirs = gpu::shuffle_xor(gpu::all_lanes, gpu::select(on_the_left, odd, even), stride);
      const int row = 2 * stride * i + within;
      if constexpr (IsFull && Fold::symmetric) {
        held[i] = fold(gpu::select(on_the_left, even, odd), theirs);
      } else {
        held[i] = gpu::select(on_the_left, even, theirs);
        if (has(row, lane - within + stride)) held[i] = fold(held[i].value, gpu::select(on_the_left, theirs, odd));
      }
    }
  }
  // Now a lane holds row `lane % Rows` of the `Rows` lanes around it.
  acc mine = held[0].value;
  const int row = lane % Rows;
  [[maybe_unused]] constexpr int unrolled = sizeof(acc) <= gpu::tuning::unrolled_join_bytes(Size) ? 5 : 1;
  WARPFOLD_UNROLL_BY(unrolled)
  for (int stride = Rows; stride < gpu::warp_size; stride *= 2) {
    const acc right = gpu::shuffle_down(gpu::all_lanes, mine, stride);
    if ((lane & (2 * stride - 1)) < Rows && has(row, lane - row + stride)) overwrite(mine, fold(mine, right));
  }
  return reduce_to_first<Rows, Size>(fold, mine, whole_warp(), (filled + gpu::warp_size - 1) / gpu::warp_size);
}

/// The ordered tree over the first `count` items of `Rows` rows, which start at index `index`. Lane 0 gets it.
template <int Rows, bool IsFull, tile_size Size = tile_size::full, class Fold, class Items>
__device__ acc_t<Fold> reduce_tile(const Fold& fold, const Items& items, int count, std::int64_t index) {
  using shape = tile_shape<Fold, Items, Size>;
  const int lane = gpu::lane();
  const int packs = IsFull ? Rows * gpu::warp_size : count >> log2_of<shape::pack_items>;
  const int loose = IsFull ? 0 : count & (shape::pack_items - 1);

  typename shape::pack loaded[Rows];
  load_rows<shape::pack_items, shape::in_loop>(loaded, items, packs);

  // Items that fill no pack are reduced one a lane, and then stand in for the pack after the last.
  cell<acc_t<Fold>> stand_in;
  if (loose != 0) {
    const int mine = packs * shape::pack_items + lane;
    if (lane < loose) stand_in = fold.lift(read<side::in_kernel>(items, mine), index + mine);
    stand_in = gpu::shuffle(gpu::all_lanes,
                            reduce_to_first<shape::pack_items, Size>(fold, stand_in.value, whole_warp(), loose), 0);
  }

  cell<acc_t<Fold>> held[Rows];
  WARPFOLD_UNROLL
  for (int row = 0; row < Rows; ++row) {
    const int pack = row * gpu::warp_size + lane;
    held[row] = stand_in;
    if (has_pack<shape::in_loop>(row, packs))
      held[row] = reduce_pack<shape::pack_items>(fold, loaded[row], index + pack * shape::pack_items);
  }
  const int filled = packs + (loose != 0 ? 1 : 0);
  // Picking from several rows would take the register that the kernel of runs has to spare.
  if constexpr (can_pick<Fold> && Rows == 1) {
    return pick_lane(fold, held[0].value, lane < filled);
  } else {
    return reduce_rows<IsFull, Size>(fold, held, filled);
  }
}

}  // namespace warpfold::detail
