// From cudaLaunchKernelEx to a grid: the schedule, the kernels' attributes, and the checks that a GPU makes.
#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "block.hpp"
#include "fault.hpp"
#include "grid.hpp"
#include "limits.hpp"

namespace simt {
namespace {

thread_local schedule current_schedule;
thread_local std::uint64_t launches = 0;

}  // namespace

std::uint64_t default_seed() {
  const char* const text = std::getenv("WARPFOLD_SIMT_SEED");
  if (text == nullptr || *text == '\0') return 1;
  char* end = nullptr;
  const std::uint64_t seed = std::strtoull(text, &end, 10);
  if (*end != '\0') detail::fault(std::string("WARPFOLD_SIMT_SEED is not a number: ") + text);
  return seed;
}

scoped_schedule::scoped_schedule(const schedule& chosen)
    : outer_(std::exchange(current_schedule, chosen)), outer_launches_(std::exchange(launches, 0)) {
  if (chosen.resident_blocks < 1) detail::fault("a schedule needs at least one resident block");
}

scoped_schedule::~scoped_schedule() {
  current_schedule = outer_;
  launches = outer_launches_;
}

namespace detail {
namespace {

struct shared_limits {
  std::mutex mutex;
  std::map<const void*, int> by_kernel;
};

/// Never destroyed, since a static object's destructor may launch a kernel.
shared_limits& limits() {
  static auto* const instance = new shared_limits;
  return *instance;
}

int dynamic_shared_limit(const void* kernel) {
  const std::lock_guard lock(limits().mutex);
  const auto found = limits().by_kernel.find(kernel);
  return found == limits().by_kernel.end() ? default_shared_bytes - static_shared_bytes : found->second;
}

bool fits(dim3 shape, unsigned max_x, unsigned max_y, unsigned max_z) {
  return shape.x >= 1 && shape.x <= max_x && shape.y >= 1 && shape.y <= max_y && shape.z >= 1 && shape.z <= max_z;
}

std::uint64_t volume(dim3 shape) { return std::uint64_t{shape.x} * shape.y * shape.z; }

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t* config, const kernel_call& call) {
  if (block::running() != nullptr) fault("a kernel cannot launch a kernel");
  if (config == nullptr) return refuse(cudaErrorInvalidValue);
  if (call.kernel == nullptr) return refuse(cudaErrorInvalidDeviceFunction);
  if (!fits(config->gridDim, max_grid_x, max_grid_yz, max_grid_yz) ||
      !fits(config->blockDim, max_block_threads, max_block_threads, max_block_z) ||
      volume(config->blockDim) > max_block_threads) {
    return refuse(cudaErrorInvalidConfiguration);
  }
  if (config->dynamicSmemBytes > static_cast<std::size_t>(dynamic_shared_limit(call.kernel))) {
    return refuse(cudaErrorInvalidValue);
  }
  if (volume(config->gridDim) > max_grid_x) fault("this grid has too many blocks to simulate");

  grid::run({call, config->gridDim, config->blockDim, config->dynamicSmemBytes, current_schedule, launches++});
  return cudaSuccess;
}

}  // namespace detail
}  // namespace simt

using namespace simt::detail;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  if (attr == nullptr) return refuse(cudaErrorInvalidValue);
  *attr = {};
  attr->ptxVersion = attr->binaryVersion = 10 * compute_major;
  attr->maxThreadsPerBlock = max_block_threads;
  attr->sharedSizeBytes = static_shared_bytes;
  attr->maxDynamicSharedSizeBytes = dynamic_shared_limit(func);
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;  // the others are hints
  if (value < 0 || value > opt_in_shared_bytes - static_shared_bytes) return refuse(cudaErrorInvalidValue);
  const std::lock_guard lock(limits().mutex);
  limits().by_kernel[func] = value;
  return cudaSuccess;
}
