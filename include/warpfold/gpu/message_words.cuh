// Words of global memory through which running blocks tell each other something. Each word is a whole message, so the
// accesses are relaxed atomics, and order nothing else. `<cuda/atomic>` has no wide load, and is slow to compile.
#pragma once

#include <warpfold/core/std.hpp>

#ifdef WARPFOLD_SIMULATOR
#include <cuda/atomic>
#endif

namespace warpfold::gpu {

struct alignas(16) four_words {
  unsigned at[4];
};

#ifdef WARPFOLD_SIMULATOR
inline void post_word(unsigned* word, unsigned message) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(*word).store(message, cuda::memory_order_relaxed);
}

inline unsigned add_in_block(unsigned* counter, unsigned share) {
  return cuda::atomic_ref<unsigned, cuda::thread_scope_block>(*counter).fetch_add(share, cuda::memory_order_acq_rel);
}

inline four_words poll_words(four_words* words) {
  four_words seen{};
  for (int i = 0; i < 4; ++i) {
    seen.at[i] = cuda::atomic_ref<unsigned, cuda::thread_scope_device>(words->at[i]).load(cuda::memory_order_relaxed);
  }
  return seen;
}
#else
__device__ inline void post_word(unsigned* word, unsigned message) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(word)), "r"(message) : "memory");
}

/// Adds to a counter in shared memory. Unlike the others, this releases and acquires, within the block.
__device__ inline unsigned add_in_block(unsigned* counter, unsigned share) {
  unsigned before = 0;
  asm volatile("atom.acq_rel.cta.shared.add.u32 %0, [%1], %2;"
               : "=r"(before)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(counter))), "r"(share)
               : "memory");
  return before;
}

/// PTX treats a vector load as one load of each word.
__device__ inline four_words poll_words(four_words* words) {
  four_words seen{};
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(seen.at[0]), "=r"(seen.at[1]), "=r"(seen.at[2]), "=r"(seen.at[3])
               : "l"(__cvta_generic_to_global(words))
               : "memory");
  return seen;
}
#endif

}  // namespace warpfold::gpu
