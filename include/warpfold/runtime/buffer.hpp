// One allocation, which knows whether a graph needs it and whether a `cudaDeviceReset` has taken it away.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/runtime/capture.hpp>
#include <warpfold/runtime/driver.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/stream.hpp>

namespace warpfold::runtime {

enum class memory_kind : std::uint8_t { device, pinned };

class buffer {
 public:
  /// Frees a buffer now, or after the graphs that use it are gone.
  struct retire {
    void operator()(buffer* unwanted) const noexcept;
  };
  using owner = std::unique_ptr<buffer, retire>;

  static owner make(memory_kind kind, std::size_t bytes) { return owner(new buffer(kind, bytes)); }

  /// Waits for the device.
  WARPFOLD_COLD ~buffer() {
    if (!exists()) return;
    const relaxed_capture another_thread_may_capture;
    if (event_ != nullptr) static_cast<void>(cudaEventDestroy(event_));
    static_cast<void>(kind_ == memory_kind::device ? cudaFree(memory_) : cudaFreeHost(memory_));
  }

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  [[nodiscard]] void* data() const { return memory_; }
  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] unique_id context() const { return context_; }
  [[nodiscard]] bool exists() const { return allocation_at(memory_) == id_; }
  [[nodiscard]] bool is_in_a_graph() const { return graphs_.use_count() > 1; }

  WARPFOLD_COLD void keep_for(const capture& graph) const { graph.keep(graphs_); }

  void require_exists() const {
    detail::require_argument(exists(), "warpfold: cudaDeviceReset has freed this object's memory: make a new one");
  }

  void keep_if_captured(cudaStream_t stream) const {
    if (is_capturing(stream)) keep_for(capture(stream));
  }

  /// Notes that the work now on `stream` is the last that uses the memory. Returns false if CUDA refuses.
  bool mark_last_use(cudaStream_t stream) noexcept {
    busy_ = true;
    return (event_ != nullptr || succeeded(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming))) &&
           succeeded(cudaEventRecord(event_, stream));
  }

  /// Whether the work that was last marked has finished.
  bool is_idle() noexcept {
    if (busy_) {
      const relaxed_capture another_thread_may_capture;
      busy_ = !succeeded(cudaEventQuery(event_));
    }
    return !busy_;
  }

 private:
  WARPFOLD_COLD buffer(memory_kind kind, std::size_t bytes) : kind_(kind), bytes_(bytes) {
    const relaxed_capture a_thread_may_capture;
    if (kind == memory_kind::device) {
      check(cudaMalloc(&memory_, bytes), "allocating scratch");
    } else {
      check(cudaHostAlloc(&memory_, bytes, cudaHostAllocPortable | cudaHostAllocMapped), "allocating pinned memory");
    }
    id_ = allocation_at(memory_);
  }

  memory_kind kind_;
  std::size_t bytes_;
  unique_id context_ = current_context();
  void* memory_ = nullptr;
  unique_id id_ = no_id;
  /// Each graph that uses the memory keeps a copy.
  std::shared_ptr<void> graphs_ = std::make_shared<char>();
  cudaEvent_t event_ = nullptr;
  bool busy_ = false;
};

inline namespace WARPFOLD_ABI {

/// CUDA allows no call at the moment when a graph dies. So its buffers wait here, until another one is freed.
WARPFOLD_COLD inline void free_when_in_no_graph(buffer* unwanted) {
  using buffers = std::list<std::unique_ptr<buffer>>;
  static auto* const mutex = new std::mutex;
  static auto* const waiting = new buffers;
  buffers freed;  // After the lock has been released.
  const std::lock_guard<std::mutex> lock(*mutex);
  waiting->emplace_back(unwanted);
  for (auto next = waiting->begin(); next != waiting->end();) {
    const auto each = next++;
    if (!(*each)->is_in_a_graph()) freed.splice(freed.end(), *waiting, each);
  }
}

}  // namespace WARPFOLD_ABI

inline void buffer::retire::operator()(buffer* unwanted) const noexcept {
  // One that a reset took is dropped alone, so that tidying up after a reset never waits for the device.
  if (unwanted->exists()) return free_when_in_no_graph(unwanted);
  delete unwanted;
}

}  // namespace warpfold::runtime
