// A warp's tile that short or strided lines share.
#pragma once

#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning.hpp>
#include <warpfold/warp/detail/tile.cuh>

namespace warpfold::detail {

/// The packs of a tile are numbered row by row, and the bits of that number say, from the lowest: which of
/// `2^abreast_log2` neighbouring lines, which of a line's `2^packs_log2` packs, and which set of neighbours. Lines that
/// are neighbours in memory lie abreast, so that a row's loads coalesce.
struct weave {
  int abreast_log2;
  int packs_log2;

  /// Which of the tile's lines this lane has in `row`, and which of that line's packs.
  [[nodiscard]] __device__ int line(int row) const {
    const int pack = row * gpu::warp_size + gpu::lane();
    return (pack >> (abreast_log2 + packs_log2) << abreast_log2) | (pack & ((1 << abreast_log2) - 1));
  }
  [[nodiscard]] __device__ int place(int row) const {
    return (row * gpu::warp_size + gpu::lane()) >> abreast_log2 & ((1 << packs_log2) - 1);
  }
};

/// Where a lane's pack lies.
struct woven_pack {
  std::int64_t first_item;
  std::int64_t index;
  /// The items from its start to the end of its line; at most 0 if there is no such pack.
  int left;
};

template <class Fold, class Items>
struct woven_tile {
  static constexpr int rows = tile_shape<Fold, Items>::rows;
  static constexpr int pack_items = smaller(tile_shape<Fold, Items>::pack_items, gpu::tuning::line_pack_items);
  static constexpr int packs_log2 = log2_of<rows * gpu::warp_size>;

  /// A line's result is left in the lane and row of its first pack.
  cell<acc_t<Fold>> held[rows];

  /// `pack_in(row)` gives this lane's `woven_pack`, whose items lie `step` apart.
  template <class PackIn>
  __device__ woven_tile(const Fold& fold, const Items& items, std::int64_t step, weave shape, const PackIn& pack_in) {
    cell<value_t<Items>> loaded[rows][pack_items];
    const auto load = [&](std::int64_t known_step) {
      WARPFOLD_UNROLL
      for (int row = 0; row < rows; ++row) {
        const woven_pack pack = pack_in(row);
        WARPFOLD_UNROLL
        for (int i = 0; i < pack_items; ++i) {
          if (i < pack.left) loaded[row][i] = read<side::in_kernel>(items, pack.first_item + i * known_step);
        }
      }
    };
    if (step == 1) {
      load(1);
    } else {
      load(step);
    }

    WARPFOLD_UNROLL
    for (int row = 0; row < rows; ++row) {
      const woven_pack pack = pack_in(row);
      const auto lift = [&](int i) { return lift_item(fold, loaded[row][i].value, pack.index + i); };
      if (pack.left > 0) held[row] = short_tree<pack_items>(fold, lift, pack.left);
    }
    join_packs(fold, shape, [&](int row) { return pack_in(row).left; });
  }

 private:
  /// Joins a line's packs: first those in other lanes, then those in other rows.
  template <class Left>
  __device__ void join_packs(const Fold& fold, weave shape, const Left& left) {
    const int packs = 1 << shape.packs_log2;
    int stride = 1;
    WARPFOLD_UNROLL_BY(1)
    for (; stride < packs && stride << shape.abreast_log2 < gpu::warp_size; stride *= 2) {
      const int needed = (shape.place(0) & (2 * stride - 1)) == 0 ? stride * pack_items : INT32_MAX;
      WARPFOLD_UNROLL
      for (int row = 0; row < rows; ++row) {
        const auto right = gpu::shuffle_down(gpu::all_lanes, held[row].value, stride << shape.abreast_log2);
        if (left(row) > needed) held[row] = fold(held[row].value, right);
      }
    }
    const bool leads = (shape.place(0) & (stride - 1)) == 0;
    WARPFOLD_UNROLL
    for (int level = 0; level < log2_of<rows>; ++level) {
      if (stride << level >= packs) break;
      WARPFOLD_UNROLL
      for (int row = 0; row < rows; row += 2 << level) {
        if (leads && left(row + (1 << level)) > 0) held[row] = fold(held[row].value, held[row + (1 << level)].value);
      }
    }
  }
};

}  // namespace warpfold::detail
