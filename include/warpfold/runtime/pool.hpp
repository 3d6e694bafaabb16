// The library's stream-ordered pool, for scratch that is too large to keep for each stream.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/stream.hpp>

namespace warpfold::runtime {

/// What the pool holds on to between calls, so that loops do not reach the driver, which takes about 1 ms for a GiB.
/// Only calls that sort or move their items need that much.
inline std::uint64_t pool_kept_bytes(std::uint64_t device_bytes) {
  return detail::larger(std::uint64_t{128} << 20, device_bytes / 32);
}

inline namespace WARPFOLD_ABI {

/// Null if the device has no pools, as some virtual GPUs do not.
WARPFOLD_COLD inline cudaMemPool_t make_pool(int device) {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  if (!succeeded(cudaMemPoolCreate(&pool, &properties))) return nullptr;
  std::size_t free_bytes = 0;
  std::size_t device_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &device_bytes), "setting up the scratch pool");
  std::uint64_t kept = pool_kept_bytes(device_bytes);
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "setting up the scratch pool");
  int may_make_streams_wait = 0;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &may_make_streams_wait),
        "setting up the scratch pool");
  return pool;
}

/// Null if there is no pool, or it cannot grow: it does so in steps of many MiB, which a full GPU may lack.
inline void* allocate_from_pool(std::size_t bytes, cudaStream_t stream) {
  static per_device<cudaMemPool_t> pools;  // They outlive `cudaDeviceReset`, and are never destroyed.
  const relaxed_capture another_thread_may_capture;
  cudaMemPool_t pool = pools.get(make_pool);
  void* memory = nullptr;
  return pool != nullptr && succeeded(cudaMallocFromPoolAsync(&memory, bytes, pool, stream)) ? memory : nullptr;
}

inline void free_to_pool(void* memory, cudaStream_t stream) noexcept {
  const relaxed_capture another_thread_may_capture;
  static_cast<void>(cudaFreeAsync(memory, stream));
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
