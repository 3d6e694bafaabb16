// `require_reachable` for many ranges, of which neighbours often lie in the same mapping of memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/runtime/driver.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/reach.hpp>

namespace warpfold::runtime {
inline namespace WARPFOLD_ABI {

/// It remembers the last mapping that the GPU could reach, so it must not outlive the call.
class known_memory {
 public:
  template <class Iterator>
  void require_reachable(const iterator_range<Iterator>& items, const char* role, cudaStream_t stream) {
    detail::for_each_array(items, [&](const void* first, std::size_t /*bytes*/) {
      if (knows(first) || learns(first)) return;
      runtime::require_reachable(range(static_cast<const char*>(first), 1), role, stream);
    });
  }

 private:
  [[nodiscard]] bool knows(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start_ < bytes_;
  }

  /// Whether the driver says that the GPU can reach `address`.
  bool learns(const void* address) {
    static const auto get_attributes =
        driver_function<unsigned, const int*, void**, const void*>("cuPointerGetAttributes");
    // CU_POINTER_ATTRIBUTE_DEVICE_POINTER, _MAPPING_BASE_ADDR and _MAPPING_SIZE.
    constexpr int attributes[] = {3, 19, 18};
    void* on_device = nullptr;
    void* values[] = {static_cast<void*>(&on_device), &start_, &bytes_};
    const bool is_reachable = get_attributes(3, attributes, values, address) == 0 && on_device != nullptr;
    if (!is_reachable) bytes_ = 0;
    return is_reachable;
  }

  std::uintptr_t start_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
