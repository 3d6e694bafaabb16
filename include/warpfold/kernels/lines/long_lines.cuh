// Long contiguous lines: each is reduced as a whole input is, with a block for each chunk.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/kernels/lines/job.cuh>
#include <warpfold/kernels/lines/tiling.hpp>
#include <warpfold/kernels/whole/chunk.cuh>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

/// Neighbouring blocks take the same chunk of `abreast` lines, and so find in the cache what those have in common.
template <class Fold, class Items, class Lines, class Out>
__global__ void __launch_bounds__(max_stretch_threads<Fold, Items>(), chunk_blocks<Fold, Items>)
    reduce_long_lines(divisor abreast, divisor chunks, int chunk_log2, lines_job<Fold, Items, Lines, Out> job) {
  auto block = static_cast<int>(blockIdx.x);
  const int within = abreast.take_remainder(block);
  const int chunk = chunks.take_remainder(block);
  const int line = block * abreast.value + within;
  gpu::await_earlier_kernels();
  const chunk_meeting<acc_t<Fold>> meeting{
      job.partials == nullptr ? nullptr : job.partials + std::int64_t{line} * chunks.value, nullptr};
  cell<acc_t<Fold>> acc;
  const bool has_all = reduce_chunk<false>(job.fold, start_of_line(job.items, job.lines, line), job.lines.length, 0,
                                           chunk_log2, chunk, meeting, acc);
  if (has_all && threadIdx.x == 0) job.store_result(line, result_from(job.fold, acc.value));
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
