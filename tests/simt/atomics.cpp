// What atomics and sleeps tell the scheduler. Host code may use an atomic_ref too, and tells it nothing.
#include <cuda_runtime.h>

#include "block.hpp"
#include "grid.hpp"
#include "sanitizers.hpp"

namespace simt::detail {

void before_atomic(const void* address, scope reach) {
  const tsan::hidden_accesses hidden;
  if (block* const caller = block::running()) {
    caller->yield();
    caller->owner().scopes().check(address, reach, *caller);
  }
}

void after_change() {
  const tsan::hidden_accesses hidden;
  if (const block* const caller = block::running()) caller->owner().note_progress();
}

}  // namespace simt::detail

void __nanosleep(unsigned /*nanoseconds*/) {
  const simt::detail::tsan::hidden_accesses hidden;
  simt::detail::block::of_caller().yield();
}
