// Copies from global to shared memory that take no registers while they are in flight. Older GPUs copy at once.
#pragma once

#include <warpfold/core/std.hpp>
#include <warpfold/gpu/pack.cuh>

namespace warpfold::gpu {

/// Starts to copy a word of 4, 8 or 16 bytes, to which both addresses are aligned. The widest bypass the L1 cache
/// unless told otherwise. That is fastest where both addresses lie alike in a sector of 32 bytes; elsewhere it fetches
/// each sector twice. The L2 cache is asked to fetch the word's neighbours too, which other blocks are about to want.
template <int Bytes, bool ThroughL1 = (Bytes < 16)>
__device__ void start_copy(void* to_shared, const void* from_global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
  const auto from = __cvta_generic_to_global(from_global);
  if constexpr (ThroughL1) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(Bytes) : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  }
#else
  *static_cast<raw_word<Bytes>*>(to_shared) = *static_cast<const raw_word<Bytes>*>(from_global);
#endif
}

/// The same through the L1 cache, if it is `wanted`. Behind a branch, the compiler would work out both addresses anew
/// for each word.
template <int Bytes>
__device__ void start_copy_if(bool wanted, void* to_shared, const void* from_global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
  const auto from = __cvta_generic_to_global(from_global);
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p cp.async.ca.shared.global [%0], [%1], %2; }" ::"r"(to),
               "l"(from), "n"(Bytes), "r"(int{wanted})
               : "memory");
#else
  if (wanted) start_copy<Bytes>(to_shared, from_global);
#endif
}

/// Waits for the copies that this thread has started. Other threads see them after a barrier.
__device__ inline void await_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace warpfold::gpu
