// Where a bin lies, and the atomic accesses to its words.
//
// Bins are stored word by word, so that the same word of neighbouring bins lies in different banks, and words that are
// rarely used take no room in the cache. For bins of a 32-bit word `a` and a 64-bit word `b`:
//
//   | a0 a1 a2 a3 | b0    b1    b2    b3    |
#pragma once

#include <warpfold/core/std.hpp>

#ifdef WARPFOLD_SIMULATOR
#include <cuda/atomic>
#endif

namespace warpfold::gpu {

/// Shared memory has atomic additions of 32 bits only, and a block takes fewer than 2^31 items.
enum class memory : std::uint8_t { shared, global };

/// The type that CUDA's atomics want for a word that holds a `T`.
template <class T>
using atomic_word_t = std::conditional_t<sizeof(T) <= 4, unsigned, unsigned long long>;

template <memory Where>
struct bin_place {
  using size_type = std::conditional_t<Where == memory::shared, unsigned, std::size_t>;
  static constexpr memory where = Where;

  unsigned char* first;
  /// Even, so that every word is aligned.
  size_type bins;
  size_type bin;

  /// The rest of the bin, after its first `bytes`.
  __device__ bin_place after(int bytes) const { return {first + static_cast<size_type>(bytes) * bins, bins, bin}; }

  /// Word `i` of those that the bin starts with.
  template <class Word>
  __device__ Word* word(int i = 0) const {
    return reinterpret_cast<Word*>(first) + (static_cast<size_type>(i) * bins + bin);
  }
};

// Accesses to a word that other threads change by atomics. `<cuda/atomic>` would do, but is slow to compile.
#ifdef WARPFOLD_SIMULATOR
template <class Word>
Word load_relaxed(Word* word) {
  return cuda::atomic_ref<Word, cuda::thread_scope_device>(*word).load(cuda::memory_order_relaxed);
}

template <memory Where, class Word>
Word load_acquire(Word* word) {
  return cuda::atomic_ref<Word, cuda::thread_scope_device>(*word).load(cuda::memory_order_acquire);
}

template <memory Where, class Word>
void store_release(Word* word, Word value) {
  cuda::atomic_ref<Word, cuda::thread_scope_device>(*word).store(value, cuda::memory_order_release);
}
#else
template <class Word>
__device__ Word load_relaxed(Word* word) {
  return *static_cast<volatile Word*>(word);
}

template <memory Where, class Word>
__device__ Word load_acquire(Word* word) {
  Word value = 0;
  if constexpr (Where == memory::shared && sizeof(Word) == 4) {
    asm volatile("ld.acquire.cta.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  } else if constexpr (Where == memory::shared) {
    asm volatile("ld.acquire.cta.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  } else if constexpr (sizeof(Word) == 4) {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  }
  return value;
}

template <memory Where, class Word>
__device__ void store_release(Word* word, Word value) {
  if constexpr (Where == memory::shared) {
    asm volatile("fence.acq_rel.cta;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
  atomicExch(word, value);  // A volatile store would do, but compute-sanitizer takes that for a race.
}
#endif

}  // namespace warpfold::gpu
