// Streams and events. All work is over when its call returns, so there is never anything to wait for.
#include <cuda_runtime.h>

#include <utility>

#include "fault.hpp"

using simt::detail::refuse;

// Handles are heap objects, so that ASan reports one that is leaked or destroyed twice.
struct CUstream_st {};
struct CUevent_st {};

namespace {

template <class Handle>
cudaError_t create(Handle** handle) {
  if (handle == nullptr) return refuse(cudaErrorInvalidValue);
  *handle = new Handle;
  return cudaSuccess;
}

cudaError_t check(cudaEvent_t event) { return event != nullptr ? cudaSuccess : refuse(cudaErrorInvalidResourceHandle); }

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* pStream) { return create(pStream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) { return create(pStream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
    return refuse(cudaErrorInvalidResourceHandle);
  }
  delete stream;
  return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t event, unsigned /*flags*/) { return check(event); }

cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus* pCaptureStatus) {
  if (pCaptureStatus == nullptr) return refuse(cudaErrorInvalidValue);
  *pCaptureStatus = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  if (mode == nullptr) return refuse(cudaErrorInvalidValue);
  std::swap(*mode, current);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return create(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const cudaError_t error = check(event);
  delete event;
  return error;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) { return check(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return check(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return check(event); }
