// The four ways to reduce lines along an axis. Each gives a line the tree of that line alone.
#pragma once

#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/launch.cuh>
#include <warpfold/gpu/tuning.hpp>
#include <warpfold/warp/detail/stretch.cuh>
#include <warpfold/warp/detail/woven_tile.cuh>

namespace warpfold::detail {

/// One launch: it reduces each line's pieces of `2^piece_log2` items, which are whole subtrees.
template <class Fold, class Items, class Lines, class Out>
struct lines_job {
  using fold_type = Fold;
  using items_type = Items;
  static constexpr int resident_blocks = gpu::tuning::line_blocks(sizeof(value_t<Items>), sizeof(acc_t<Fold>));

  Fold fold;
  Items items;
  Lines lines;
  Out out;
  int piece_log2;
  /// Where the pieces' accumulators go, or null if a line is one piece.
  acc_t<Fold>* partials;
  std::int64_t partial_line_stride;
  std::int64_t partial_piece_stride;

  __device__ void deliver(std::int64_t line, std::int64_t piece, const acc_t<Fold>& acc) const {
    if (partials != nullptr) {
      overwrite(partials[line * partial_line_stride + piece * partial_piece_stride], acc);
    } else {
      finish(line, acc);
    }
  }
  __device__ void finish(std::int64_t line, const acc_t<Fold>& acc) const {
    store<side::in_kernel>(out, lines.locate(line).result, result_from(fold, acc));
  }
};

__device__ inline std::int64_t warp_in_grid() {
  return std::int64_t{blockIdx.x} * (blockDim.x / gpu::warp_size) + threadIdx.x / gpu::warp_size;
}

inline namespace WARPFOLD_ABI {

/// Lines that fit a tile, as many to a warp as do.
template <class Job>
__global__ void __launch_bounds__(gpu::tuning::chunk_threads, Job::resident_blocks * 3 / 4)
    reduce_short_lines(Job job, weave shape) {
  using tile_type = woven_tile<typename Job::fold_type, typename Job::items_type>;
  gpu::await_earlier_kernels();
  const std::int64_t first_line = warp_in_grid() << (tile_type::packs_log2 - shape.packs_log2);
  const int lines = at_most(larger<std::int64_t>(job.lines.count - first_line, 0), 1 << tile_type::packs_log2);
  const auto pack_in = [&](int row) {
    const int index = shape.place(row) * tile_type::pack_items;
    return woven_pack{job.lines.locate(first_line + shape.line(row)).first_item + index * job.lines.step, index,
                      shape.line(row) < lines ? static_cast<int>(job.lines.length) - index : 0};
  };
  const tile_type tile(job.fold, job.items, job.lines.step, shape, pack_in);
  WARPFOLD_UNROLL
  for (int row = 0; row < tile_type::rows; ++row) {
    if (shape.place(row) == 0 && shape.line(row) < lines)
      job.finish(first_line + shape.line(row), tile.held[row].value);
  }
}

/// Strided lines of any length. A warp takes one piece of each of the lines that lie abreast, and neighbouring warps
/// take the next of the `line_sets` sets of lines.
template <class Job>
__global__ void __launch_bounds__(gpu::tuning::chunk_threads, Job::resident_blocks)
    reduce_strided_lines(Job job, weave shape, std::int64_t line_sets) {
  using tile_type = woven_tile<typename Job::fold_type, typename Job::items_type>;
  gpu::await_earlier_kernels();
  const std::int64_t piece = warp_in_grid() / line_sets;
  if (piece > (job.lines.length - 1) >> job.piece_log2) return;
  const std::int64_t line = ((warp_in_grid() - piece * line_sets) << shape.abreast_log2) + shape.line(0);
  const std::int64_t begin = piece << job.piece_log2;
  const int length = at_most(smaller(job.lines.length - begin, pow2(job.piece_log2)), INT32_MAX);
  const int row_items = tile_type::pack_items * gpu::warp_size >> shape.abreast_log2;
  const int skipped = shape.place(0) * tile_type::pack_items;
  const int left = line < job.lines.count ? length - skipped : 0;
  const bool leads = skipped == 0 && left > 0;
  const std::int64_t first_item = job.lines.locate(line).first_item + (begin + skipped) * job.lines.step;

  tree_builder<acc_t<typename Job::fold_type>, gpu::tuning::line_tiles_log2 + 1> tiles;
  for (int at = 0; at < length; at += tile_type::rows * row_items) {
    const tile_type tile(job.fold, job.items, job.lines.step, shape, [&](int row) {
      const int from = at + row * row_items;
      return woven_pack{first_item + from * job.lines.step, begin + skipped + from, left - from};
    });
    if (leads) tiles.push(job.fold, tile.held[0].value);
  }
  if (leads) job.deliver(line, piece, tiles.total(job.fold));
}

/// Contiguous lines, a warp each.
template <class Job>
__global__ void __launch_bounds__(gpu::tuning::chunk_threads, Job::resident_blocks) reduce_lines_by_warps(Job job) {
  gpu::await_earlier_kernels();
  const std::int64_t line = warp_in_grid();
  if (line >= job.lines.count) return;
  const auto acc = reduce_stretch(job.fold, job.items + job.lines.locate(line).first_item, job.lines.length, 0);
  if (gpu::lane() == 0) job.finish(line, acc);
}

/// Long contiguous lines, a block for each piece.
template <class Job, class Method = chunk_method<typename Job::fold_type, typename Job::items_type>>
__global__ void __launch_bounds__(Method::max_threads) reduce_lines_by_blocks(Job job, unsigned pieces) {
  gpu::await_earlier_kernels();
  const std::int64_t line = blockIdx.x / pieces;
  const std::int64_t piece = blockIdx.x % pieces;
  const std::int64_t begin = piece << job.piece_log2;
  const auto acc = Method::reduce(job.fold, job.items + (job.lines.locate(line).first_item + begin),
                                  smaller(job.lines.length - begin, pow2(job.piece_log2)), begin);
  if (threadIdx.x == 0) job.deliver(line, piece, acc);
}

/// Lines without items.
template <class Fold, class Out>
__global__ void store_empty_results(Fold fold, Out out, std::int64_t count) {
  gpu::await_earlier_kernels();
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) store<side::in_kernel>(out, i, empty_result(fold));
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
