// The plumbing that the examples share: device memory, timing, and a verdict against a CPU oracle.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <vector>

namespace example {

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

/// Waits for the kernels launched so far, and throws if one failed.
inline void wait() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

/// An array in device memory.
template <class T>
class device_array {
 public:
  explicit device_array(std::size_t n) : size_(n) { check(cudaMalloc(&data_, n * sizeof(T))); }
  explicit device_array(const std::vector<T>& items) : device_array(items.size()) {
    check(cudaMemcpy(data_, items.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    wait();
  }
  ~device_array() { static_cast<void>(cudaFree(data_)); }
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::vector<T> to_host() const {
    wait();
    std::vector<T> items(size_);
    check(cudaMemcpy(items.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return items;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

/// The mean time of `enqueue()` on the default stream, after one call to warm up.
template <class Enqueue>
double microseconds(const Enqueue& enqueue, int calls = 20) {
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  enqueue();
  check(cudaEventRecord(events[0]));
  for (int i = 0; i < calls; ++i) enqueue();
  check(cudaEventRecord(events[1]));
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
  for (cudaEvent_t event : events) check(cudaEventDestroy(event));
  return 1e3 * milliseconds / calls;
}

inline bool has_gpu() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

/// Runs `body`, which returns whether the results match its oracle, and gives the exit status.
template <class Body>
int report(const Body& body) {
  try {
    if (body()) return 0;
    std::fprintf(stderr, "The result differs from the CPU's.\n");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}

/// The same for a `body` that needs a GPU. Without one the status is 77, which the tests take as skipped.
template <class Body>
int run(const Body& body) {
  if (has_gpu()) return report(body);
  std::printf("Skipped: this example needs a GPU.\n");
  return 77;
}

}  // namespace example
