// How a tile learns the number of runs before it, from the tiles that run at the same time.
//
// Each tile has one word: first its own count of heads, later the count through it. Only counts travel this way, so no
// rounding depends on timing; and a word is the whole message, so relaxed atomics are enough.
#pragma once

#include <cstdint>
#include <cuda/atomic>
#include <warpfold/core/bits.hpp>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/launch.cuh>
#include <warpfold/gpu/tuning.hpp>
#include <warpfold/warp/detail/lane_tree.cuh>

namespace warpfold::detail {

class run_counts {
 public:
  using word = unsigned long long;

  /// The words must be zero before the first tile starts.
  __host__ __device__ explicit run_counts(word* words) : words_(words) {}

  __device__ void clear(std::int64_t tile) const { words_[tile] = 0; }

  /// One thread calls each.
  __device__ void publish_own(std::int64_t tile, int heads) const {
    at(tile).store(encode(heads, own), cuda::memory_order_relaxed);
  }
  __device__ void publish_total(std::int64_t tile, std::int64_t heads) const {
    at(tile).store(encode(heads, total), cuda::memory_order_relaxed);
  }

  /// The heads before `tile`. A full warp calls. An earlier tile may not even have started: after a bounded wait the
  /// warp calls `count_heads(tile)` for it instead, so blocks may start in any order.
  template <class CountHeads>
  __device__ std::int64_t heads_before(std::int64_t tile, const CountHeads& count_heads) const {
    constexpr int rows = gpu::tuning::look_back_rows;
    const int lane = gpu::lane();
    int patience = gpu::tuning::look_back_patience;
    std::int64_t sum = 0;
    // Lane `l` of row `r` looks at the tile `nearest - 32 * r - l`.
    for (std::int64_t nearest = tile - 1;;) {
      word seen[rows];
      WARPFOLD_UNROLL
      for (int row = 0; row < rows; ++row) {
        const std::int64_t other = nearest - (row * gpu::warp_size + lane);
        seen[row] = other >= 0 ? at(other).load(cuda::memory_order_relaxed) : encode(0, total);
      }
      unsigned missing = 0;
      WARPFOLD_UNROLL
      for (int row = 0; row < rows; ++row) {
        const unsigned totals = __ballot_sync(gpu::all_lanes, (seen[row] & total) != 0);
        const unsigned needed = (totals - 1) & ~totals;
        missing = __ballot_sync(gpu::all_lanes, seen[row] == 0) & needed;
        if (missing != 0) break;
        sum += sum_of_lanes((needed >> lane & 1) != 0 ? static_cast<int>(seen[row] >> flag_bits) : 0);
        if (totals != 0) {
          return sum + static_cast<std::int64_t>(gpu::shuffle(gpu::all_lanes, seen[row], __popc(needed)) >> flag_bits);
        }
        nearest -= gpu::warp_size;
      }
      if (missing == 0) continue;
      if (patience > 0) {
        --patience;
      } else {
        stand_in_for(nearest - (__ffs(static_cast<int>(missing)) - 1), count_heads);
      }
    }
  }

 private:
  static constexpr word own = 1;
  static constexpr word total = 2;
  static constexpr int flag_bits = 2;

  static __device__ word encode(std::int64_t heads, word flag) { return static_cast<word>(heads) << flag_bits | flag; }

  __device__ cuda::atomic_ref<word, cuda::thread_scope_device> at(std::int64_t tile) const {
    return cuda::atomic_ref<word, cuda::thread_scope_device>(words_[tile]);
  }

  template <class CountHeads>
  __device__ void stand_in_for(std::int64_t tile, const CountHeads& count_heads) const {
    const int heads = count_heads(tile);
    word unset = 0;  // If the tile has published by now, its word says as much or more.
    if (gpu::lane() == 0) at(tile).compare_exchange_strong(unset, encode(heads, own), cuda::memory_order_relaxed);
    __syncwarp();  // Every lane's next look finds the word set.
  }

  word* words_;
};

inline namespace WARPFOLD_ABI {

template <class Counts>
__global__ void clear_counts(Counts counts, std::int64_t tiles) {
  gpu::await_earlier_kernels();
  const std::int64_t tile = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (tile < tiles) counts.clear(tile);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
