// The context, its reset, and the driver's functions that the runtime hands out.
#include "context.hpp"

#include <cuda_runtime.h>

#include <string_view>

#include "allocations.hpp"
#include "fault.hpp"

using namespace simt::detail;

namespace {

std::atomic<unsigned long long> last_id{1};
std::atomic<unsigned long long> current_context{1};

int get_current_context(void** context) {
  *context = &current_context;
  return 0;
}

int get_context_id(void* /*context*/, unsigned long long* id) {
  *id = context_id();
  return 0;
}

int get_pointer_attribute(void* value, int attribute, const void* address) {
  constexpr int buffer_id = 7;
  const std::optional<allocation> found = find_allocation(address);
  if (attribute != buffer_id || !found) return 1;
  *static_cast<unsigned long long*>(value) = found->id;
  return 0;
}

int get_pointer_attributes(unsigned count, const int* attributes, void** values, const void* address) {
  constexpr int device_pointer = 3;
  constexpr int mapping_size = 18;
  constexpr int mapping_start = 19;
  const allocation found = find_allocation(address).value_or(allocation{});
  for (unsigned i = 0; i < count; ++i) {
    if (attributes[i] == device_pointer) {
      *static_cast<const void**>(values[i]) = found.bytes > 0 ? address : nullptr;
    } else if (attributes[i] == mapping_size || attributes[i] == mapping_start) {
      *static_cast<std::uintptr_t*>(values[i]) = attributes[i] == mapping_size ? found.bytes : found.begin;
    } else {
      return 1;
    }
  }
  return 0;
}

}  // namespace

unsigned long long simt::detail::new_id() { return ++last_id; }
unsigned long long simt::detail::context_id() { return current_context; }

simt::conditions& simt::device_conditions() {
  static conditions current;
  return current;
}

simt::usage simt::device_usage() {
  return {allocated_bytes(cudaMemoryTypeDevice), allocated_bytes(cudaMemoryTypeHost), pool_allocations,
          events_recorded};
}

cudaError_t cudaDeviceReset() {
  deallocate_all();
  destroy_all_events();
  current_context = new_id();
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr, unsigned /*cudaVersion*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  if (symbol == nullptr || funcPtr == nullptr) return refuse(cudaErrorInvalidValue);
  const std::string_view name = symbol;
  *funcPtr = nullptr;
  if (name == "cuCtxGetCurrent") *funcPtr = reinterpret_cast<void*>(get_current_context);
  if (name == "cuCtxGetId") *funcPtr = reinterpret_cast<void*>(get_context_id);
  if (name == "cuPointerGetAttributes") *funcPtr = reinterpret_cast<void*>(get_pointer_attributes);
  if (name == "cuPointerGetAttribute") *funcPtr = reinterpret_cast<void*>(get_pointer_attribute);
  return cudaSuccess;
}
