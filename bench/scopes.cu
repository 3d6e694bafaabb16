// warp::reduce and block::reduce beside CUB and cooperative groups, in kernels that do nothing else.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <string>
#include <warpfold/block/reduce.cuh>
#include <warpfold/warp/reduce.cuh>

#include "support/compare.hpp"
#include "support/items.cuh"

namespace {

namespace wf = warpfold;
namespace cg = cooperative_groups;
using namespace bench;

constexpr int threads_in_grid = 1 << 20;
constexpr int rounds = 64;

/// The 16-byte struct. Its operator commutes, since cooperative groups keep no order; warpfold is not told so.
struct add_entries {
  __device__ matrix operator()(matrix x, matrix y) const { return {x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d}; }
};

/// Cooperative groups take their fast paths only for their own functors.
template <class T, class Op>
using groups_operator = std::conditional_t<std::is_arithmetic_v<T>, cg::plus<T>, Op>;

enum class contender : std::uint8_t { warpfold, cub, cub_without_broadcast, groups };

template <contender Who, int Threads, class T, class Op>
__device__ T reduce_warp(T x, [[maybe_unused]] Op op) {
  if constexpr (Who == contender::warpfold) {
    return wf::warp::reduce(x, op);
  } else if constexpr (Who == contender::groups) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    return cg::reduce(warp, x, groups_operator<T, Op>{});
  } else {
    __shared__ typename cub::WarpReduce<T>::TempStorage storage[Threads / 32];
    cub::WarpReduce<T> warp(storage[threadIdx.x / 32]);
    const T in_first = warp.Reduce(x, op);
    return Who == contender::cub ? cub::ShuffleIndex<32>(in_first, 0, ~0U) : in_first;
  }
}

template <contender Who, int Threads, class T, class Op>
__device__ T reduce_block(T x, [[maybe_unused]] Op op) {
  if constexpr (Who == contender::warpfold) {
    return wf::block::reduce(x, op);
  } else if constexpr (Who == contender::groups) {
    __shared__ cg::block_tile_memory<Threads> storage;
    const auto block = cg::tiled_partition<Threads>(cg::this_thread_block(storage));
    return cg::reduce(block, x, groups_operator<T, Op>{});
  } else {
    __shared__ typename cub::BlockReduce<T, Threads>::TempStorage storage;
    __shared__ T result;
    const T in_first = cub::BlockReduce<T, Threads>(storage).Reduce(x, op);
    if (Who == contender::cub && threadIdx.x == 0) result = in_first;
    __syncthreads();  // The storage cannot be used again without one.
    return Who == contender::cub ? result : in_first;
  }
}

/// Each round reduces a thread's item joined with the last result, made small again, so that no round can be skipped.
template <contender Who, bool WholeBlock, int Threads, class T, class Op>
__global__ void __launch_bounds__(Threads) repeat(const T* in, T* out, Op op) {
  const unsigned i = blockIdx.x * Threads + threadIdx.x;
  const T item = in[i];
  T x = item;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
    T total;
    if constexpr (WholeBlock) {
      total = reduce_block<Who, Threads>(x, op);
    } else {
      total = reduce_warp<Who, Threads>(x, op);
    }
    if constexpr (std::is_floating_point_v<T>) {
      x = item + total * T{0x1p-11};
    } else if constexpr (std::is_integral_v<T>) {
      x = (item ^ total) & 0xffff;
    } else {
      x = op(item, total);
    }
  }
  out[i] = x;
}

template <bool WholeBlock, int Threads, class T, class Op>
void run(benchmark::State& state) {
  const buffer<T> in(threads_in_grid, random_item<T>{});
  const buffer<T> ours(threads_in_grid);
  const buffer<T> cubs(threads_in_grid);
  const buffer<T> others(threads_in_grid);
  const auto launcher = [&](void (*kernel)(const T*, T*, Op), const buffer<T>& out) {
    return [&in, kernel, to = out.begin()] {
      kernel<<<threads_in_grid / Threads, Threads, 0, stream()>>>(in.begin(), to, Op{});
    };
  };
  comparison row{0,
                 launcher(repeat<contender::warpfold, WholeBlock, Threads, T, Op>, ours),
                 {{"CUB", launcher(repeat<contender::cub, WholeBlock, Threads, T, Op>, cubs)},
                  {"CUB no broadcast",
                   launcher(repeat<contender::cub_without_broadcast, WholeBlock, Threads, T, Op>, others), false}},
                 [&] { return all_agree(ours, cubs, threads_in_grid); }};
  // Beyond a warp, they take at most 8 bytes.
  if constexpr (!WholeBlock || sizeof(T) <= 8) {
    row.peers.push_back({"groups", launcher(repeat<contender::groups, WholeBlock, Threads, T, Op>, others)});
  }
  compare(state, row);
}

template <class T, class Op, int... Threads>
void add_sizes(const std::string& type, std::integer_sequence<int, Threads...> /*sizes*/) {
  (add_row("warp/" + type + "/" + std::to_string(Threads), run<false, Threads, T, Op>), ...);
  (add_row("block/" + type + "/" + std::to_string(Threads), run<true, Threads, T, Op>), ...);
}

const rows registered([] {
  constexpr std::integer_sequence<int, 128, 256, 512, 1024> sizes;
  add_sizes<int, cuda::std::plus<>>("int32", sizes);
  add_sizes<float, cuda::std::plus<>>("float", sizes);
  add_sizes<double, cuda::std::plus<>>("double", sizes);
  add_sizes<matrix, add_entries>("16 bytes", sizes);
});

}  // namespace
