// A ticket tells a block that it is the last to finish, so that it can join what the others left. No block waits.
#pragma once

#include <warpfold/gpu/lanes.cuh>

#ifdef WARPFOLD_SIMULATOR
#include <cuda/atomic>
#endif

namespace warpfold::gpu {

// Each adds, releases the thread's stores, and acquires those of the threads that added before. `<cuda/atomic>` would
// do, but is slow to compile.
#ifdef WARPFOLD_SIMULATOR
template <class Counter>
Counter add_and_synchronise(Counter* counter, Counter share) {
  return cuda::atomic_ref<Counter, cuda::thread_scope_device>(*counter).fetch_add(share, cuda::memory_order_acq_rel);
}
#else
__device__ inline unsigned add_and_synchronise(unsigned* counter, unsigned share) {
  unsigned before = 0;
  asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(share) : "memory");
  return before;
}

__device__ inline unsigned long long add_and_synchronise(unsigned long long* counter, unsigned long long share) {
  unsigned long long before = 0;
  asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], %2;" : "=l"(before) : "l"(counter), "l"(share) : "memory");
  return before;
}
#endif

/// Adds 1 to `*ticket`, which starts at 0. The thread that makes it `total` gets true, sees what the others stored
/// before their calls, and leaves the ticket 0.
template <class Counter>
__device__ bool draws_last(Counter* ticket, Counter total) {
  const bool is_last = add_and_synchronise(ticket, Counter{1}) + 1 == total;
  if (is_last) *ticket = 0;
  return is_last;
}

/// The same for a block, whose thread 0 draws. All threads call; it is a barrier.
template <class Counter>
__device__ bool is_last_to_arrive(Counter* ticket, Counter total) {
  const bool is_last = thread_rank() == 0 && draws_last(ticket, total);
  return __syncthreads_or(is_last) != 0;  // Hands what thread 0 acquired to the rest of the block.
}

}  // namespace warpfold::gpu
