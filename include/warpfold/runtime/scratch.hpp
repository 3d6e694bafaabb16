// A call's temporary device memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/runtime/buffer_cache.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/pool.hpp>
#include <warpfold/runtime/stream.hpp>
#include <warpfold/runtime/workspace.hpp>

namespace warpfold::runtime {

/// So many streams can have short calls in flight on buffers that are kept for them. Further ones go to the pool.
inline constexpr std::size_t max_stream_buffers = 64;

/// Where an array lies in a call's scratch.
template <class T>
struct scratch_array {
  std::size_t offset = 0;
};

/// Plans a call's arrays, so that it allocates once.
class scratch_layout {
 public:
  static constexpr std::size_t alignment = 128;

  template <class T>
  scratch_array<T> add(std::int64_t count) {
    static_assert(alignof(T) <= alignment, "warpfold: types aligned to more than 128 bytes are not supported");
    const scratch_array<T> array{bytes_};
    bytes_ += (static_cast<std::size_t>(count) * sizeof(T) + alignment - 1) / alignment * alignment;
    return array;
  }

  /// Without this, a captured call gets no tickets.
  void ask_for_tickets() { needs_tickets_ = true; }
  [[nodiscard]] bool needs_tickets() const { return needs_tickets_; }

  /// With room to align whatever an allocator returns.
  [[nodiscard]] std::size_t bytes() const { return bytes_ == 0 ? 0 : bytes_ + alignment; }

 private:
  std::size_t bytes_ = 0;
  bool needs_tickets_ = false;
};

/// Memory that a layout's arrays lie in.
class scratch_view {
 public:
  explicit scratch_view(void* memory = nullptr) : memory_(memory) {}
  scratch_view(const scratch_view& arrays, unsigned* tickets) : memory_(arrays.memory_), tickets_(tickets) {}

  template <class T>
  T* operator[](scratch_array<T> array) const {
    if (memory_ == nullptr) return nullptr;
    const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(memory_)) % scratch_layout::alignment;
    return reinterpret_cast<T*>(static_cast<char*>(memory_) + padding + array.offset);
  }

  /// `ticket_words` words that are zero when the call's first kernel starts, and that the call must leave zero. Null
  /// where the scratch has none.
  [[nodiscard]] unsigned* tickets() const { return tickets_; }

 protected:
  void* memory_;
  unsigned* tickets_ = nullptr;
};

inline namespace WARPFOLD_ABI {

// These are never torn down, so calls from other statics' destructors still work.
inline buffer_cache& stream_buffers() {
  static auto* const buffers = new buffer_cache;
  return *buffers;
}
inline buffer_cache& graph_buffers() {
  static auto* const buffers = new buffer_cache;
  return *buffers;
}

/// Other GPUs cannot reach a pool's memory, even with peer access.
enum class reached_by : std::uint8_t { this_gpu, peers };

/// Owns a layout's memory, in the order of the context's stream. An empty layout allocates nothing.
class scratch : public scratch_view {
 public:
  scratch(const scratch_layout& layout, context ctx, reached_by readers = reached_by::this_gpu)
      : bytes_(layout.bytes()),
        needs_tickets_(layout.needs_tickets()),
        ctx_(std::move(ctx)),
        stream_(unambiguous(ctx_.stream())) {
    if (bytes_ == 0) return;
    const bool is_small = bytes_ <= stream_buffer_bytes - ticket_bytes;
    if (is_small) ctx_.prepare_for_small_scratch();
    if (ctx_.has_allocator()) {
      memory_ = ctx_.allocate(bytes_, stream_);
      if (memory_ == nullptr) throw std::bad_alloc();
      return;
    }
    const auto call = borrower::on_stream(stream_);
    if (ctx_.has_workspace()) {
      borrow(*ctx_.as_workspace()->buffers(), call);
    } else if (call.captured) {
      // Not from the pool: a graph with allocation nodes cannot be cloned, nested or instantiated twice.
      borrow(graph_buffers(), call);
    } else {
      if (is_small) borrow(stream_buffers(), call, max_stream_buffers);
      if (memory_ == nullptr && readers == reached_by::this_gpu) memory_ = allocate_from_pool(bytes_, stream_);
      if (memory_ == nullptr) borrow(stream_buffers(), call);
    }
  }

  ~scratch() {
    if (lent_ != nullptr) {
      // A call that fails between two launches may leave a ticket drawn.
      if (std::uncaught_exceptions() > exceptions_) lent_->tickets_are_zero = false;
      lender_->take_back(*lent_);
    } else if (memory_ != nullptr) {
      ctx_.has_allocator() ? ctx_.deallocate(memory_, bytes_, stream_) : free_to_pool(memory_, stream_);
    }
  }

  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;

 private:
  using entry = buffer_cache::entry;

  void borrow(buffer_cache& buffers, const borrower& call, std::size_t max_buffers = buffer_cache::no_limit) {
    lender_ = &buffers;
    lent_ = buffers.lend(bytes_, call, max_buffers);
    if (lent_ == nullptr) return;
    memory_ = lent_->data();
    if (call.captured && !needs_tickets_) return;
    if (!lent_->tickets_are_zero) {
      // A node that cleared them would run at each replay.
      lent_->tickets_are_zero = call.captured ? clear_at_once(lent_->tickets(), ticket_bytes)
                                              : succeeded(cudaMemsetAsync(lent_->tickets(), 0, ticket_bytes, stream_));
    }
    if (lent_->tickets_are_zero) tickets_ = lent_->tickets();
  }

  std::size_t bytes_;
  bool needs_tickets_;
  context ctx_;
  cudaStream_t stream_;
  buffer_cache* lender_ = nullptr;
  entry* lent_ = nullptr;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::runtime
