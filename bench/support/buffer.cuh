// Device memory and inputs for the benchmarks.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace bench {

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(code));
}

/// The stream on which everything is timed.
cudaStream_t stream();

__host__ __device__ inline std::uint32_t hash(std::uint64_t x) {
  x = (x + 1) * 0xd1342543de82ef95ULL;
  x = (x ^ x >> 32) * 0xaf251af3b0f025b5ULL;
  return static_cast<std::uint32_t>((x ^ x >> 29) >> 24);
}

/// Uniform in [0, 1).
__host__ __device__ inline float uniform(std::uint64_t i) { return static_cast<float>(hash(i) >> 8) * 0x1p-24F; }

template <class F>
__global__ void for_each_kernel(std::int64_t n, F f) {
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += stride) f(i);
}

/// Runs `f(i)` on the GPU for each `i` below `n`, and waits.
template <class F>
void for_each(std::int64_t n, F f) {
  for_each_kernel<<<2048, 256, 0, stream()>>>(n, f);
  check(cudaStreamSynchronize(stream()));
}

template <class T, class Make>
struct assign_made {
  T* items;
  Make make;
  __device__ void operator()(std::int64_t i) const { items[i] = make(i); }
};

template <class T>
class buffer {
 public:
  /// Filled with a pattern that is no right result.
  explicit buffer(std::int64_t n) : size_(n) {
    check(cudaMalloc(&data_, bytes() + 1));
    check(cudaMemsetAsync(data_, 0xcd, bytes(), stream()));
  }

  /// Item `i` is `make(i)`, called on the GPU.
  template <class Make>
  buffer(std::int64_t n, Make make) : buffer(n) {
    for_each(n, assign_made<T, Make>{data_, make});
  }

  ~buffer() { static_cast<void>(cudaFree(data_)); }
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size_) * sizeof(T); }

  [[nodiscard]] T at(std::int64_t i) const {
    T item;
    check(cudaMemcpyAsync(&item, data_ + i, sizeof(T), cudaMemcpyDeviceToHost, stream()));
    check(cudaStreamSynchronize(stream()));
    return item;
  }

 private:
  T* data_ = nullptr;
  std::int64_t size_;
};

}  // namespace bench
