// Where a call runs, and where its scratch comes from.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cuda/stream_ref>
#include <memory>
#include <type_traits>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/runtime/buffer.hpp>
#include <warpfold/runtime/status.hpp>
#include <warpfold/runtime/stream.hpp>

namespace warpfold {

class workspace;

/// A stream, and optionally an allocator with `allocate(bytes, stream)` and `deallocate(pointer, bytes, stream)`.
/// Without one, the library provides the scratch.
class context {
 public:
  // Every device-wide call needs a context, so these four are where a call from device code fails.

  /// The default stream.
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE context() : stream_(on_the_host(nullptr)) {}
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE context(cudaStream_t stream) : stream_(on_the_host(stream)) {}
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE context(cuda::stream_ref stream) : stream_(on_the_host(stream.get())) {}
  WARPFOLD_EITHER_SIDE
  template <class Stream, std::enable_if_t<std::is_convertible_v<const Stream&, cudaStream_t>, int> = 0>
  WARPFOLD_HOST_DEVICE context(const Stream& stream) : stream_(on_the_host(stream)) {}

  /// Refers to an allocator that is an lvalue, which must outlive the context; keeps one that is a temporary.
  template <class Allocator>
  context(const context& stream, Allocator&& allocator)
      : stream_(stream.stream_),
        faults_(stream.faults_),
        status_(stream.status_),
        has_workspace_(std::is_same_v<std::decay_t<Allocator>, workspace>) {
    using type = std::remove_reference_t<Allocator>;
    static_assert(!std::is_same_v<type, status>, "warpfold: pass a status as context(stream).reporting_to(status)");
    if constexpr (std::is_lvalue_reference_v<Allocator>) {
      allocator_ = {std::shared_ptr<void>{}, const_cast<std::remove_const_t<type>*>(std::addressof(allocator))};
    } else {
      allocator_ = std::make_shared<type>(std::forward<Allocator>(allocator));
    }
    allocate_ = [](void* self, std::size_t bytes, cudaStream_t on) -> void* {
      return static_cast<type*>(self)->allocate(bytes, on);
    };
    deallocate_ = [](void* self, void* pointer, std::size_t bytes, cudaStream_t on) {
      auto* typed = static_cast<type*>(self);
      typed->deallocate(static_cast<decltype(typed->allocate(bytes, on))>(pointer), bytes, on);
    };
  }

  /// A copy with which calls that only enqueue leave a fault in the data in `record`, and fail no assertion.
  [[nodiscard]] context reporting_to(status& record) const {
    context copy = *this;
    copy.report_to(&record.word());
    copy.status_ = record.record();
    return copy;
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  // The rest is for the library's own use.

  /// Where the kernels of a call that only enqueues report a fault in the data.
  template <class Abi = detail::this_abi>
  [[nodiscard]] detail::fault_sink faults() const {
    prepare_status_for(runtime::unambiguous(stream_));
    return faults_;
  }
  void prepare_status_for(cudaStream_t stream) const {
    if (status_ == nullptr) return;
    status_->require_exists();
    status_->keep_if_captured(stream);
  }
  void report_to(detail::fault* record) {
    faults_ = {record};
    status_ = nullptr;
  }

  /// A workspace does not count: the library takes its buffers directly.
  [[nodiscard]] bool has_allocator() const { return allocate_ != nullptr && !has_workspace_; }
  [[nodiscard]] bool has_workspace() const { return has_workspace_; }
  [[nodiscard]] workspace* as_workspace() const {
    return has_workspace_ ? static_cast<workspace*>(allocator_.get()) : nullptr;
  }

  /// Leaves the allocator only scratch that the library's kept buffers cannot hold. Those save a short call a launch.
  void spare_allocator() { spares_allocator_ = true; }
  void prepare_for_small_scratch() {
    if (spares_allocator_) allocate_ = nullptr;
  }

  /// These two require `has_allocator()`.
  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t on) const {
    return allocate_(allocator_.get(), bytes, on);
  }
  void deallocate(void* pointer, std::size_t bytes, cudaStream_t on) const {
    deallocate_(allocator_.get(), pointer, bytes, on);
  }

 private:
  WARPFOLD_HOST_DEVICE static cudaStream_t on_the_host(cudaStream_t stream) {
    detail::require_host();
    return stream;
  }

  cudaStream_t stream_;
  detail::fault_sink faults_;
  std::shared_ptr<runtime::buffer> status_;
  bool has_workspace_ = false;
  bool spares_allocator_ = false;
  std::shared_ptr<void> allocator_;
  void* (*allocate_)(void*, std::size_t, cudaStream_t) = nullptr;
  void (*deallocate_)(void*, void*, std::size_t, cudaStream_t) = nullptr;
};

namespace detail {

/// For an optional predicate before the context. A stream, or `0` for the default one, is never taken for it.
template <class T>
using if_predicate = std::enable_if_t<!std::is_convertible_v<const T&, context> && !std::is_integral_v<T>, int>;

}  // namespace detail
}  // namespace warpfold
