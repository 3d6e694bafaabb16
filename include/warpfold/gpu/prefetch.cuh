// Hints that bring an input into the L2 cache. They do nothing on older GPUs, or for computed items. Nor
// do they beside a gather, which is bound by the requests that the cache can take.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::gpu {

__device__ inline std::size_t global_address([[maybe_unused]] const void* pointer) {
#ifdef __CUDA_ARCH__
  return __cvta_generic_to_global(pointer);
#else
  return 0;
#endif
}

/// Brings in the cache line of `at[i]`, for one instruction.
template <class Iterator>
__device__ void prefetch_line([[maybe_unused]] const Iterator& at, [[maybe_unused]] int i) {
#ifdef __CUDA_ARCH__
  if constexpr (detail::has_gather<Iterator>) {
    return;
  } else if constexpr (detail::is_zip<Iterator>) {
    cuda::std::apply([&](const auto&... column) { (prefetch_line(column, i), ...); }, at.columns);
  } else if constexpr (detail::is_nullable<Iterator>) {
    prefetch_line(at.values, i);
  } else if constexpr (std::is_pointer_v<Iterator>) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global_address(at + i)));
  }
#endif
}

/// One thread calls for the whole stretch.
template <class Iterator>
__device__ void prefetch([[maybe_unused]] const Iterator& first, [[maybe_unused]] int count) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (detail::has_gather<Iterator>) {
    return;
  } else if constexpr (detail::is_zip<Iterator>) {
    cuda::std::apply([&](const auto&... column) { (prefetch(column, count), ...); }, first.columns);
  } else if constexpr (detail::is_nullable<Iterator>) {
    prefetch(first.values, count);
    if (first.valid.bitmap != nullptr) prefetch(first.valid.byte(), count / 8);
  } else if constexpr (std::is_pointer_v<Iterator>) {
    // The instruction takes whole 16-byte words; rounding inwards keeps it within the input.
    const auto begin = (global_address(first) + 15) / 16 * 16;
    const auto end = global_address(first + count) / 16 * 16;
    if (begin >= end) return;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(static_cast<unsigned>(end - begin)));
  }
#endif
}

}  // namespace warpfold::gpu
