// CUDA's failures as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/config.hpp>

namespace warpfold {

class cuda_error : public std::runtime_error {
 public:
  WARPFOLD_COLD cuda_error(cudaError_t code, const char* action)
      : std::runtime_error(std::string("warpfold: ") + action + " failed: " + cudaGetErrorName(code) + " (" +
                           cudaGetErrorString(code) + ")"),
        code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

namespace runtime {
inline namespace WARPFOLD_ABI {

/// A failure is ours to handle or to report. Left in the runtime, it would also fail the caller's next check.
inline bool succeeded(cudaError_t code) noexcept {
  if (code != cudaSuccess && cudaPeekAtLastError() == code) static_cast<void>(cudaGetLastError());
  return code == cudaSuccess;
}

[[noreturn]] WARPFOLD_COLD inline void throw_failure(cudaError_t code, const char* action) {
  succeeded(code);
  throw cuda_error(code, action);
}

inline void check(cudaError_t code, const char* action) {
  if (code != cudaSuccess) throw_failure(code, action);
}

}  // namespace WARPFOLD_ABI
}  // namespace runtime
}  // namespace warpfold
