// Values that are worked out once for each device.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/plan/machine.hpp>
#include <warpfold/runtime/error.hpp>

namespace warpfold::runtime {
inline namespace WARPFOLD_ABI {

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the current device");
  return device;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()), "asking for a device attribute");
  return value;
}

/// Meant for a function-local static. It is never torn down, so calls from other statics' destructors still work.
template <class T>
class per_device {
 public:
  WARPFOLD_COLD per_device() {
    int devices = 0;
    check(cudaGetDeviceCount(&devices), "counting the devices");
    entries_ = new entry[static_cast<std::size_t>(devices)];
  }

  /// The current device's value; `make(device)` runs until it has returned once.
  template <class Make>
  const T& get(const Make& make) {
    const int device = current_device();
    if (!entries_[device].ready.load(std::memory_order_acquire)) fill(device, make);
    return entries_[device].value;
  }

 private:
  struct entry {
    std::atomic<bool> ready{false};
    std::mutex making;
    T value{};
  };

  template <class Make>
  WARPFOLD_COLD void fill(int device, const Make& make) {
    entry& mine = entries_[device];
    const std::lock_guard<std::mutex> lock(mine.making);
    if (mine.ready.load(std::memory_order_relaxed)) return;
    mine.value = make(device);
    mine.ready.store(true, std::memory_order_release);
  }

  entry* entries_;
};

inline plan::machine current_machine() {
  static per_device<plan::machine> machines;
  return machines.get([](int /*device*/) {
    return plan::machine{device_attribute(cudaDevAttrMultiProcessorCount),
                         device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                         device_attribute(cudaDevAttrL2CacheSize)};
  });
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
