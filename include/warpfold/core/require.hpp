// The assertion for mistakes that only a running kernel can see.
#pragma once

#include <warpfold/core/config.hpp>

#ifndef __CUDACC_RTC__
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#endif

namespace warpfold::detail {

/// Prints `message` and ends the CUDA context (on the CPU, the process), whatever `NDEBUG` says.
[[noreturn]] WARPFOLD_HOST_DEVICE inline void fail(const char* message) {
#if defined(__CUDACC_RTC__)
  __assertfail(message, __FILE__, __LINE__, "warpfold", sizeof(char));
  __builtin_unreachable();
#elif defined(__CUDA_ARCH__)
  __assert_fail(message, __FILE__, __LINE__, "warpfold");
  __builtin_unreachable();
#else
  std::fprintf(stderr, "%s\n", message);
  std::abort();
#endif
}

WARPFOLD_HOST_DEVICE inline void require(bool condition, const char* message) {
  if (!condition) fail(message);
}

/// Starts a call that only the host can make. From a `__host__ __device__` template, nvcc would drop the call with a
/// mere warning, or empty the whole kernel.
WARPFOLD_HOST_DEVICE inline void require_host() {
#ifdef __CUDA_ARCH__
  fail("warpfold: a device-wide call was made from device code: make it on the host, or use warp::, block:: or grid::");
#endif
}

/// Reports a bad argument: by an exception on the host, by the device-side assertion in a kernel.
WARPFOLD_HOST_DEVICE inline void require_argument(bool condition, const char* message) {
#ifdef __CUDA_ARCH__
  require(condition, message);
#else
  if (!condition) throw std::invalid_argument(message);
#endif
}

/// The same, with two numbers in the exception's message. `figures` is a `printf` format for them, as `long long`.
WARPFOLD_HOST_DEVICE inline void require_argument(bool condition, const char* message,
                                                  [[maybe_unused]] const char* figures, [[maybe_unused]] long long a,
                                                  [[maybe_unused]] long long b) {
#ifdef __CUDA_ARCH__
  require(condition, message);
#else
  if (condition) return;
  char numbers[120];
  char text[320];
  std::snprintf(numbers, sizeof(numbers), figures, a, b);
  std::snprintf(text, sizeof(text), "%s (%s)", message, numbers);
  throw std::invalid_argument(text);
#endif
}

}  // namespace warpfold::detail
