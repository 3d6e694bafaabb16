// The two ways to fail: a fault in a kernel ends the process, a refused runtime call returns an error.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace simt::detail {

/// Prints `cause`, with the block and the schedule if a kernel is running, and aborts.
[[noreturn, gnu::cold]] void fault(const std::string& cause);

/// Keeps `error` for cudaGetLastError, and returns it.
cudaError_t refuse(cudaError_t error);

std::string hex(unsigned mask);

}  // namespace simt::detail
