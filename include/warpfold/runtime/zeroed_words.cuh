// Words of scratch that are zero when a call's first kernel starts.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::runtime {
inline namespace WARPFOLD_ABI {

/// Unlike `cudaMemsetAsync`, it lets the next kernel get ready behind it.
template <class Word>
__global__ void clear_words(Word* words, std::int64_t count) {
  gpu::await_earlier_kernels();
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) words[i] = {};
}

template <class Word>
void enqueue_clearing(Word* words, std::int64_t count, cudaStream_t stream) {
  constexpr int threads = 256;
  launch(clear_words<Word>, {detail::ceil_div<std::int64_t>(count, threads), threads}, stream, words, count);
}

/// Up to `ticket_words` words that the call must leave zero. They are the scratch's tickets, if it has any; otherwise
/// they cost a launch.
class zeroed_words {
 public:
  zeroed_words(std::int64_t count, scratch_layout& layout) : count_(count), spare_(layout.add<unsigned>(count)) {
    if (count > 0) layout.ask_for_tickets();
  }

  template <class Word = unsigned>
  Word* enqueue(const scratch_view& scratch, cudaStream_t stream) const {
    if (count_ == 0 || scratch.tickets() != nullptr) return scratch.tickets();
    enqueue_clearing<Word>(scratch[spare_], count_, stream);
    return scratch[spare_];
  }

 private:
  std::int64_t count_;
  scratch_array<unsigned> spare_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
