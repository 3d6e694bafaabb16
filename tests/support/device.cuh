// Device memory, iterators and launches for tests, on a GPU or on the simulator.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(code));
}

/// For death tests: a device-side assertion ends the context, but not the process.
inline void abort_if_the_device_failed() {
  if (cudaDeviceSynchronize() != cudaSuccess) std::abort();
}

inline bool has_free_memory(std::int64_t bytes) {
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&available, &total));
  return available >= static_cast<std::size_t>(bytes);
}

/// The byte that fills an output before a call.
inline constexpr int poison = 0xcd;

template <class T>
bool is_poison(const T& value) {
  const std::vector<unsigned char> bytes(sizeof(T), poison);
  return std::memcmp(static_cast<const void*>(&value), bytes.data(), sizeof(T)) == 0;
}

/// A range in device memory that ends where its allocation ends, so that the sanitizers see any overrun.
template <class T>
class device_array {
 public:
  /// `n` poisoned items, which start `skew` items past an aligned address.
  explicit device_array(std::int64_t n, std::int64_t skew = 0) : size_(n) {
    const std::size_t bytes = static_cast<std::size_t>(n + skew) * sizeof(T);
    if (bytes == 0) return;
    check(cudaMalloc(&memory_, bytes));
    check(cudaMemset(memory_, poison, bytes));
    check(cudaDeviceSynchronize());
    data_ = static_cast<T*>(memory_) + skew;
  }

  explicit device_array(const std::vector<T>& items, std::int64_t skew = 0)
      : device_array(static_cast<std::int64_t>(items.size()), skew) {
    assign(items);
  }

  ~device_array() { static_cast<void>(cudaFree(memory_)); }
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;

  void assign(const std::vector<T>& items) {
    if (items.empty()) return;
    check(cudaMemcpy(data_, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  }

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Waits for the device, and copies `count` items from `first`.
  [[nodiscard]] std::vector<T> to_host(std::int64_t first, std::int64_t count) const {
    check(cudaDeviceSynchronize());
    if (count == 0) return {};
    struct alignas(T) storage {
      unsigned char bytes[sizeof(T)];
    };
    std::vector<storage> copy(static_cast<std::size_t>(count));
    check(cudaMemcpy(copy.data(), data_ + first, copy.size() * sizeof(T), cudaMemcpyDeviceToHost));
    const auto* items = reinterpret_cast<const T*>(copy.data());
    return std::vector<T>(items, items + count);
  }
  [[nodiscard]] std::vector<T> to_host() const { return to_host(0, size_); }
  [[nodiscard]] T at(std::int64_t i) const { return to_host(i, 1)[0]; }

 private:
  void* memory_ = nullptr;
  T* data_ = nullptr;
  std::int64_t size_;
};

/// The iterator whose item `i` is `F{}(i)`: an input of any length that takes no memory.
template <class F>
struct computed {
  using value_type = decltype(F{}(std::int64_t{}));
  std::int64_t position = 0;

  __host__ __device__ computed operator+(std::int64_t n) const { return {position + n}; }
  __host__ __device__ value_type operator*() const { return F{}(position); }
};

struct one {
  __host__ __device__ int operator()(std::int64_t /*i*/) const { return 1; }
};

struct position {
  __host__ __device__ std::int64_t operator()(std::int64_t i) const { return i; }
};

/// An output iterator that drops what is written.
struct discard {
  using value_type = void;
  struct sink {
    template <class T>
    __host__ __device__ sink& operator=(const T& /*dropped*/) {
      return *this;
    }
  };
  __host__ __device__ discard operator+(std::int64_t /*n*/) const { return {}; }
  __host__ __device__ sink operator*() const { return {}; }
};

/// `kernel<<<grid, block>>>(args...)`, in a form that the simulator's compiler can read. It waits for the kernel.
template <class... Parameters, class... Args>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, const Args&... args) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  check(cudaLaunchKernelEx(&config, kernel, args...));
  check(cudaDeviceSynchronize());
}

/// Whether `call()` throws an `Error` whose message has `words` in it.
template <class Error, class Call>
testing::AssertionResult throws(const Call& call, const std::string& words) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace test
