// The runtime's memory calls. All memory is the host's, and every call is over when it returns.
#include <cuda_runtime.h>

#include <cstring>

#include "allocations.hpp"
#include "context.hpp"
#include "fault.hpp"

using namespace simt::detail;

/// All pools are this one, since a pool's memory is ordinary device memory here.
struct CUmemPoolHandle_st {};

namespace {

CUmemPoolHandle_st only_pool;

/// Whether a copy may touch these bytes: memory that the runtime did not allocate passes, unless it must be the GPU's.
bool is_usable(const void* pointer, std::size_t bytes, bool on_device) {
  const std::optional<allocation> found = find_allocation(pointer);
  if (!found) return pointer != nullptr && !on_device;
  return bytes <= found->begin + found->bytes - reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

cudaError_t cudaMalloc(void** devPtr, size_t size) { return allocate(devPtr, size, cudaMemoryTypeDevice); }
cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned /*flags*/) {
  return allocate(devPtr, size, cudaMemoryTypeManaged);
}
cudaError_t cudaMallocHost(void** ptr, size_t size) { return allocate(ptr, size, cudaMemoryTypeHost); }
cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) { return cudaMallocHost(pHost, size); }
cudaError_t cudaFree(void* devPtr) { return deallocate(devPtr, false); }
cudaError_t cudaFreeHost(void* ptr) { return deallocate(ptr, true); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  if (memPool == nullptr || poolProps == nullptr || poolProps->allocType != cudaMemAllocationTypePinned) {
    return refuse(cudaErrorInvalidValue);
  }
  if (!simt::device_conditions().has_pools) return refuse(cudaErrorNotSupported);
  *memPool = &only_pool;
  return cudaSuccess;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr /*attr*/, void* value) {
  return memPool == &only_pool && value != nullptr ? cudaSuccess : refuse(cudaErrorInvalidValue);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return memPool == &only_pool ? cudaSuccess : refuse(cudaErrorInvalidValue);
}
cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t memPool, cudaStream_t /*stream*/) {
  if (memPool != &only_pool) return refuse(cudaErrorInvalidValue);
  // Like a real pool, it needs room for a whole step of growth.
  constexpr std::size_t step = std::size_t{32} << 20;
  if (allocated_bytes(cudaMemoryTypeDevice) + step > simt::device_conditions().memory_bytes) {
    return refuse(cudaErrorMemoryAllocation);
  }
  ++pool_allocations;
  return cudaMalloc(ptr, size);
}
cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t /*hStream*/) { return cudaMalloc(devPtr, size); }
cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t /*hStream*/) { return cudaFree(devPtr); }

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  if (count == 0) return cudaSuccess;
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  if (!is_usable(dst, count, to_device) || !is_usable(src, count, from_device)) return refuse(cudaErrorInvalidValue);
  std::memcpy(dst, src, count);
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpy(dst, src, count, kind);
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  if (count == 0) return cudaSuccess;
  if (!is_usable(devPtr, count, true)) return refuse(cudaErrorInvalidValue);
  std::memset(devPtr, value, count);
  return cudaSuccess;
}
cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t /*stream*/) {
  return cudaMemset(devPtr, value, count);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = size_t{1} << 30;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  if (attributes == nullptr) return refuse(cudaErrorInvalidValue);
  const std::optional<allocation> found = find_allocation(ptr);
  *attributes = {};
  attributes->type = found ? found->type : cudaMemoryTypeUnregistered;
  attributes->device = found ? 0 : cudaInvalidDeviceId;
  if (found) attributes->devicePointer = const_cast<void*>(ptr);
  if (attributes->type != cudaMemoryTypeDevice) attributes->hostPointer = const_cast<void*>(ptr);
  return cudaSuccess;
}
