// The assertion for mistakes that only a running kernel can see.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <warpfold/core/config.hpp>

namespace warpfold::detail {

/// Prints `message` and ends the CUDA context (on the CPU, the process), whatever `NDEBUG` says.
[[noreturn]] WARPFOLD_HOST_DEVICE inline void fail(const char* message) {
#ifdef __CUDA_ARCH__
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

}  // namespace warpfold::detail
