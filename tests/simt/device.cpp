// The runtime's questions about the one simulated device.
#include <cuda_runtime.h>

#include <cstdio>
#include <optional>

#include "fault.hpp"
#include "limits.hpp"

using namespace simt::detail;

namespace {

std::optional<int> value_of(cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      return compute_major;
    case cudaDevAttrMultiProcessorCount:
      return multiprocessors;
    case cudaDevAttrWarpSize:
      return warpSize;
    case cudaDevAttrMaxThreadsPerBlock:
      return max_block_threads;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return 2 * max_block_threads;
    case cudaDevAttrMaxGridDimX:
      return max_grid_x;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return default_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return opt_in_shared_bytes;
    case cudaDevAttrL2CacheSize:
      return l2_bytes;
    case cudaDevAttrManagedMemory:
      return 1;
    case cudaDevAttrMemoryPoolsSupported:
      return simt::device_conditions().has_pools ? 1 : 0;
    case cudaDevAttrComputeCapabilityMinor:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrPageableMemoryAccess:
      return 0;
    default:
      return std::nullopt;
  }
}

cudaError_t answer(int* out, std::optional<int> value) {
  if (out == nullptr || !value) return refuse(cudaErrorInvalidValue);
  *out = *value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : refuse(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return device == 0 ? answer(value, value_of(attr)) : refuse(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  if (device != 0) return refuse(cudaErrorInvalidDevice);
  if (prop == nullptr) return refuse(cudaErrorInvalidValue);
  *prop = {};
  std::snprintf(prop->name, sizeof prop->name, "SIMT simulator");
  prop->major = compute_major;
  prop->multiProcessorCount = multiprocessors;
  prop->warpSize = warpSize;
  prop->maxThreadsPerBlock = max_block_threads;
  prop->sharedMemPerBlock = default_shared_bytes;
  prop->sharedMemPerBlockOptin = opt_in_shared_bytes;
  prop->totalGlobalMem = simt::device_conditions().memory_bytes;
  return cudaSuccess;
}
