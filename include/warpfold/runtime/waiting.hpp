// How a call that returns a value gets it from the GPU: its kernels write to pinned memory, so there is no copy.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/runtime/buffer_cache.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/stream.hpp>

namespace warpfold::runtime {
inline namespace WARPFOLD_ABI {

/// One for each thread that waits at the same time.
inline buffer_cache& result_buffers() {
  static auto* const buffers = new buffer_cache(memory_kind::pinned, scratch_layout::alignment);
  return *buffers;
}

/// A place for one `T` and a record of faults, for the length of a waiting call. It refuses a capture.
///
///   waiting_call<float> call(ctx);
///   enqueue_something(call.result(), call.ctx());
///   return call.wait();
template <class T>
class waiting_call {
  static_assert(alignof(T) <= scratch_layout::alignment,
                "warpfold: types aligned to more than 128 bytes are not supported");

 public:
  explicit waiting_call(const context& ctx) : ctx_(ctx) {
    require_waitable(ctx.stream());
    memory_ = result_buffers().lend(sizeof(T), borrower::of_idle_memory(unambiguous(ctx.stream())));
    *record() = detail::fault::none;
    ctx_.report_to(record());
  }

  ~waiting_call() { finished_ ? result_buffers().take_back_idle(*memory_) : result_buffers().take_back(*memory_); }

  waiting_call(const waiting_call&) = delete;
  waiting_call& operator=(const waiting_call&) = delete;

  /// Kernels should store here once, and not read it: it is the host's memory.
  [[nodiscard]] T* result() const { return static_cast<T*>(memory_->data()); }

  /// The caller's context, but with `faults()` that go to this call.
  [[nodiscard]] const context& ctx() const { return ctx_; }

  /// Waits for the stream, and throws the fault that a kernel reported. More work may follow.
  void wait_for_faults() const {
    synchronize(ctx_.stream(), "waiting for the result");
    detail::throw_if_found(*record());
  }

  /// The same, after the call's last work. Returns the result.
  T wait() {
    wait_for_faults();
    finished_ = true;
    detail::cell<T> copy;
    std::memcpy(static_cast<void*>(&copy.value), memory_->data(), sizeof(T));
    return copy.value;
  }

 private:
  [[nodiscard]] detail::fault* record() const { return reinterpret_cast<detail::fault*>(memory_->tickets()); }

  context ctx_;
  buffer_cache::entry* memory_;
  bool finished_ = false;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
