// Owners of CUDA's streams, events, graphs and pinned memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "example.cuh"

namespace example {

template <class Handle, auto Destroy>
class owner {
 public:
  owner() = default;
  ~owner() {
    if (handle_ != nullptr) static_cast<void>(Destroy(handle_));
  }
  owner(const owner&) = delete;
  owner& operator=(const owner&) = delete;

  operator Handle() const { return handle_; }

 protected:
  Handle handle_ = nullptr;
};

struct stream : owner<cudaStream_t, cudaStreamDestroy> {
  stream() { check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking)); }
};

struct event : owner<cudaEvent_t, cudaEventDestroy> {
  event() { check(cudaEventCreateWithFlags(&handle_, cudaEventDisableTiming)); }

  [[nodiscard]] bool has_happened() const {
    const cudaError_t state = cudaEventQuery(handle_);
    if (state != cudaErrorNotReady) check(state);
    return state == cudaSuccess;
  }
};

/// What `enqueue()` puts on a stream, ready to launch.
struct graph : owner<cudaGraphExec_t, cudaGraphExecDestroy> {
  template <class Enqueue>
  graph(cudaStream_t on, const Enqueue& enqueue) {
    check(cudaStreamBeginCapture(on, cudaStreamCaptureModeGlobal));
    enqueue();
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(on, &captured));
    const cudaError_t instantiated = cudaGraphInstantiate(&handle_, captured);
    check(cudaGraphDestroy(captured));
    check(instantiated);
  }
};

template <class T>
struct pinned_array : owner<T*, cudaFreeHost> {
  explicit pinned_array(std::size_t n) { check(cudaMallocHost(&this->handle_, n * sizeof(T))); }
  [[nodiscard]] T* begin() const { return this->handle_; }
};

}  // namespace example
