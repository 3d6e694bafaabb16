// How a block reduces a chunk for `exact_sum`. No order changes the result, so items go through bins instead of the
// tree, and the chunks' accumulators are added column by column.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/device/detail/chunk_method.cuh>
#include <warpfold/device/detail/exact_bins.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/tuning_exact_sum.hpp>
#include <warpfold/reducers/exact_sum.hpp>
#include <warpfold/warp/detail/tile.cuh>

namespace warpfold::detail {

/// Calls `visit` on each of `n` items, in some thread of the block. The warps take turns at the tiles.
template <class Shape, class Items, class Visit>
__device__ void visit_items(const Items& items, int n, const Visit& visit) {
  const int lane = gpu::lane();
  const int warps = gpu::block_size() / gpu::warp_size;
  for (int at = gpu::warp_rank() * Shape::items; at < n; at += warps * Shape::items) {
    const int count = smaller(n - at, Shape::items);
    const int packs = count / Shape::pack_items;
    typename Shape::pack loaded[Shape::rows];
    load_rows<Shape::pack_items>(loaded, items + at, packs);
    WARPFOLD_UNROLL
    for (int row = 0; row < Shape::rows; ++row) {
      if (row * gpu::warp_size + lane >= packs) break;
      WARPFOLD_UNROLL
      for (int i = 0; i < Shape::pack_items; ++i) visit(loaded[row][i]);
    }
    if (lane < count % Shape::pack_items) visit(read<side::in_kernel>(items, at + packs * Shape::pack_items + lane));
  }
}

/// Adds the totals of `Count` digits, each below 2^62, to `sum`.
template <int Count, class T>
__device__ void add_digits(superaccumulator<T>& sum, const std::int64_t* digits) {
  const auto digit = [&](int i) { return i < Count ? digits[i] : 0; };
  std::int64_t carry = 0;
  WARPFOLD_UNROLL_BY(4)
  for (int i = 0; i < superaccumulator<T>::word_count; ++i) {
    const std::int64_t odd = digit(2 * i + 1);
    carry += sum.words[i] + digit(2 * i) + ((odd & 0xffff) << digit_bits);
    sum.words[i] = static_cast<std::uint32_t>(carry);
    carry = (carry >> 32) + (odd >> digit_bits);
  }
}

template <class Fold, class Items>
struct chunk_method<Fold, Items, std::void_t<typename Fold::exact_type>> {
  using number = typename Fold::exact_type;
  using bins_type = exact_bins<number>;
  /// No accumulators are held between the loads and the bins.
  using shape = tile_shape<basic_fold<value_t<Items>, number>, Items>;

  static constexpr int warp_items = shape::items;
  static constexpr int threads = gpu::tuning::exact_sum_threads;
  static constexpr int max_threads = threads;

  static __device__ acc_t<Fold> reduce(const Fold& fold, const Items& items, std::int64_t n, std::int64_t /*index*/) {
    __shared__ std::int64_t digits[bins_type::digit_count];
    __shared__ superaccumulator<number> sum;
    if (gpu::thread_rank() == 0) sum = {};
    for (std::int64_t at = 0; at < n; at += bins_type::capacity()) {
      bins_type bins;
      __syncthreads();  // The bins are empty.
      visit_items<shape>(items + at, at_most(n - at, bins_type::capacity()),
                         [&](const value_t<Items>& item) { bins.add(Fold::addend(fold.map(item))); });
      __syncthreads();  // The bins are full, and the last round's digits have been read.
      atomicOr(&sum.flags, bins.drain(digits));
      __syncthreads();  // The digits and flags are written, and the bins have been read.
      if (gpu::thread_rank() == 0) add_digits<bins_type::digit_count>(sum, digits);
    }
    __syncthreads();  // The sum is complete.
    return sum;
  }
};

/// The accumulators are rows of words, the last of which is the flags. Each column is added by itself, in 64 bits, and
/// the carries pass once, at the end. Requires `n < 2^31`.
template <class Fold, class T>
struct chunk_method<joining_fold<Fold>, const superaccumulator<T>*, std::void_t<typename Fold::exact_type>> {
  static constexpr int warp_items = gpu::tuning::exact_join_warp_items;
  static constexpr int threads = gpu::tuning::exact_join_threads;
  static constexpr int max_threads = threads;

  static __device__ superaccumulator<T> reduce(const joining_fold<Fold>& /*fold*/, const superaccumulator<T>* rows,
                                               std::int64_t n, std::int64_t /*index*/) {
    __shared__ std::uint64_t totals[larger(max_threads, columns)];
    __shared__ superaccumulator<T> sum;
    const int rank = gpu::thread_rank();
    const int groups = larger(gpu::block_size() / columns, 1);
    for (int slot = rank; slot < groups * columns; slot += gpu::block_size()) {
      const auto word = [&](std::int64_t i) { return reinterpret_cast<const gpu::raw_word<4>*>(rows)[i].parts[0]; };
      totals[slot] = column_total(word, slot, groups * columns, n * columns);
    }
    __syncthreads();  // Each group of threads has written its row of totals.
    for (int column = rank; column < columns; column += gpu::block_size()) {
      totals[column] = column_total([&](std::int64_t i) { return totals[i]; }, column, columns, groups * columns);
    }
    __syncthreads();  // The first row has the totals of all.
    if (rank == 0) pass_carries(totals, sum);
    __syncthreads();  // The sum is complete.
    return sum;
  }

 private:
  static constexpr int columns = superaccumulator<T>::word_count + 1;
  static_assert(sizeof(superaccumulator<T>) == 4 * columns);

  /// Joins `word(first)`, `word(first + stride)` and so on, which lie in one column.
  template <class Word>
  static __device__ std::uint64_t column_total(const Word& word, int first, int stride, std::int64_t end) {
    constexpr int loads = gpu::tuning::exact_join_loads;
    std::uint64_t total = 0;
    std::uint32_t flags = 0;
    WARPFOLD_UNROLL_BY(1)
    for (std::int64_t at = first; at < end; at += loads * stride) {
      WARPFOLD_UNROLL
      for (int i = 0; i < loads; ++i) {
        const std::uint64_t value = at + i * stride < end ? word(at + i * stride) : 0;
        total += value;
        flags |= static_cast<std::uint32_t>(value);
      }
    }
    return first % columns == columns - 1 ? flags : total;
  }

  static __device__ void pass_carries(const std::uint64_t* totals, superaccumulator<T>& sum) {
    std::uint64_t carry = 0;
    for (int i = 0; i < superaccumulator<T>::word_count; ++i) {
      carry += totals[i];
      sum.words[i] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    sum.flags = static_cast<std::uint32_t>(totals[columns - 1]);
  }
};

}  // namespace warpfold::detail
