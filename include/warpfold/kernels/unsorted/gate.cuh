// Lets the GPU choose between two ways to the same results. Adding items straight to their bins is fastest if bins
// repeat soon, and moving them into buckets if not. Only the indices can tell, so the kernels of both are launched,
// behind one that looks at a sample.
#pragma once

#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/kernels/unsorted/binned_pack.cuh>
#include <warpfold/kernels/unsorted/slots.cuh>

namespace warpfold::detail {

/// A kernel does nothing if its gate is closed. One that was made with no arguments is open.
struct gate {
  const bool* bins_repeat = nullptr;
  bool opens_if = false;

  [[nodiscard]] __device__ bool is_closed() const { return bins_repeat != nullptr && *bins_repeat != opens_if; }
};

inline namespace WARPFOLD_ABI {

/// One block. Each thread takes a few adjacent items, so that runs show as well as frequent bins. It remembers no more
/// bins than a cache of so many `slots` would. The bins repeat if so many `quarters` of the items have one that it
/// remembers.
template <class Input>
__global__ void __launch_bounds__(gpu::tuning::sampling_threads)
    sample_bins(const __grid_constant__ Input input, std::int64_t n, unsigned slots, int quarters, bool* bins_repeat) {
  constexpr int threads = gpu::tuning::sampling_threads;
  constexpr int size = gpu::tuning::sampling_pack_items;
  constexpr unsigned places = 2 * threads * size;
  __shared__ unsigned last_seen[places];
  for (unsigned i = threadIdx.x; i < places; i += threads) last_seen[i] = ~0U;
  gpu::await_earlier_kernels();
  binned_pack<Input, size> pack;
  pack.load(input, n / (threads * size) * size * threadIdx.x, size, false);
  __syncthreads();  // No bin has been seen.

  int repeats = 0;
  unsigned previous = pack.none;
  for (const unsigned bin : pack.bins) {
    // The atomic only keeps the threads apart. Their order may change the choice, but never a result.
    const bool is_repeat = bin == previous || atomicExch(last_seen + slot_of(bin, smaller(slots, places)), bin) == bin;
    repeats += __syncthreads_count(is_repeat ? 1 : 0);
    previous = bin;
  }
  if (threadIdx.x == 0) *bins_repeat = 4 * repeats >= quarters * threads * size;
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
