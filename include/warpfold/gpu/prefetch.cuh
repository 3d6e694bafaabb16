// A hint that brings a stretch of an input into the L2 cache. It does nothing before sm_90, or for computed items.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>
#include <warpfold/core/zip.hpp>

namespace warpfold::gpu {

/// One thread calls for the whole stretch.
template <class Iterator>
__device__ void prefetch([[maybe_unused]] const Iterator& first, [[maybe_unused]] int count) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (detail::is_zip<Iterator>) {
    cuda::std::apply([&](const auto&... column) { (prefetch(column, count), ...); }, first.columns);
  } else if constexpr (std::is_pointer_v<Iterator>) {
    // The instruction takes whole 16-byte words; rounding inwards keeps it within the input.
    const auto begin = (__cvta_generic_to_global(first) + 15) / 16 * 16;
    const auto end = __cvta_generic_to_global(first + count) / 16 * 16;
    if (begin >= end) return;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(static_cast<unsigned>(end - begin)));
  }
#endif
}

}  // namespace warpfold::gpu
