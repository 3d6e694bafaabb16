// Streams and their capture.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <new>
#include <stdexcept>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/runtime/error.hpp>

namespace warpfold::runtime {
inline namespace WARPFOLD_ABI {

/// While this lives, the thread may make calls that would otherwise invalidate a capture, its own or another's.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  ~relaxed_capture() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// `stream` under a name that means the same to code built in the other default-stream mode.
inline cudaStream_t unambiguous(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return stream != nullptr ? stream : cudaStreamPerThread;
#else
  return stream != nullptr ? stream : cudaStreamLegacy;
#endif
}

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "asking whether the stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

inline void require_waitable(cudaStream_t stream) {
  if (is_capturing(stream)) {
    throw std::invalid_argument("warpfold: a call that returns a value cannot be captured: use its _into form");
  }
}

inline void synchronize(cudaStream_t stream, const char* action) {
  const relaxed_capture another_thread_may_capture;
  check(cudaStreamSynchronize(stream), action);
}

/// Zeroes idle device memory, outside any capture, and returns whether that worked. It is a copy on a stream of its
/// own, since a memset may have to wait for a free multiprocessor.
WARPFOLD_COLD inline bool clear_at_once(void* memory, std::size_t bytes) noexcept {
  const relaxed_capture a_thread_may_capture;
  const std::unique_ptr<char[]> zeros(new (std::nothrow) char[bytes]());
  cudaStream_t stream = nullptr;
  if (zeros == nullptr || !succeeded(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) return false;
  const bool is_clear = succeeded(cudaMemcpyAsync(memory, zeros.get(), bytes, cudaMemcpyHostToDevice, stream)) &&
                        succeeded(cudaStreamSynchronize(stream));
  return succeeded(cudaStreamDestroy(stream)) && is_clear;
}

/// Waits for `stream`, and returns what it leaves at `on_device`.
template <class T>
T fetch(const T* on_device, cudaStream_t stream) {
  const relaxed_capture another_thread_may_capture;
  detail::cell<T> result;
  check(cudaMemcpyAsync(&result.value, on_device, sizeof(T), cudaMemcpyDeviceToHost, stream), "copying the result");
  synchronize(stream, "waiting for the result");
  return result.value;
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
