#pragma once

#include <cstddef>

/// What each of the two shared libraries offers. The pointers are to memory that the GPU can use.
struct library {
  long long (*sum)(const int* items, std::size_t count);
  /// Enqueues on the library's default stream.
  void (*sum_into)(const int* items, std::size_t count, long long* out);
  /// The `__CUDA_ARCH__` of the kernels that this library's reductions launch. Needs two items or more.
  int (*architecture_of_reduction)(const int* items, std::size_t count);
  /// Stores the `__CUDA_ARCH__` that this library was compiled for.
  void (*store_architecture)(int* out);
};

library legacy_library();
library per_thread_library();
