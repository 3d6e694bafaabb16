// Refuses memory that the GPU cannot reach, before a kernel would fault on it.
#pragma once

#include <cuda_runtime.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <warpfold/core/overlap.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/error.hpp>
#include <warpfold/gpu/per_device.hpp>

namespace warpfold::gpu {
inline namespace WARPFOLD_ABI {

/// Whether the CPU can read `address`. A system call reports an address that it cannot, where a load would crash.
inline bool is_host_memory(const void* address) {
  int ends[2];
  if (::pipe(ends) != 0) return true;
  const bool faults = ::write(ends[1], address, 1) < 0 && errno == EFAULT;
  for (const int end : ends) ::close(end);
  return !faults;
}

inline bool can_reach(const void* address) {
  if (address == nullptr) return false;
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "looking up an address");
  if (attributes.type != cudaMemoryTypeUnregistered) return attributes.devicePointer != nullptr;
  // CUDA may not know what a graph allocates until the graph runs, so only host memory is refused.
  return device_attribute(cudaDevAttrPageableMemoryAccess) != 0 || !is_host_memory(address);
}

/// `role` names the argument in the message.
template <class Iterator>
void require_reachable(const iterator_range<Iterator>& range, const char* role) {
  detail::for_each_array(range, [&](const void* first, std::size_t /*bytes*/) {
    if (can_reach(first)) return;
    throw std::invalid_argument(std::string("warpfold: the GPU cannot reach the memory of the ") + role +
                                ": copy it to this device, or use warpfold::host");
  });
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::gpu
