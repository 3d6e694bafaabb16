// Runs a compiled call on the GPU: on the framework's device and stream, and with its allocator.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <warpfold/laws/spot_check.cuh>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/waiting.hpp>

#include "arguments.hpp"
#include "failures.hpp"
#include "reducers.hpp"

namespace warpfold::python {

/// Makes a device current while it lives.
class on_device {
 public:
  explicit on_device(std::int64_t device) {
    if (device < 0) return;
    runtime::check(cudaGetDevice(&before_), "asking for the current device");
    is_changed_ = before_ != device;
    if (is_changed_) runtime::check(cudaSetDevice(static_cast<int>(device)), "changing the device");
  }
  ~on_device() {
    if (is_changed_) static_cast<void>(cudaSetDevice(before_));
  }
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;

 private:
  int before_ = 0;
  bool is_changed_ = false;
};

struct framework_allocator {
  const setting& how;

  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) const { return how.allocate(how.owner, bytes); }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t /*stream*/) const { how.deallocate(memory); }
};

template <class Call>
std::int64_t run_validated(const arguments& given, const context& ctx) {
  using namespace detail;
  auto fold = make_fold<side::gpu, typename Call::item>(Call::reducer());
  if constexpr (needs_spot_check<decltype(fold)>) {
    for (std::int64_t i = 0; i < Call::value_arrays(given); ++i) {
      const auto items = Call::items(given.input(i));
      spot_check<decltype(fold)>(fold, items.first, items.length, ctx).require_passed();
    }
  }
  if constexpr (Call::may_fault) {
    runtime::waiting_call<int> call(ctx);
    const std::int64_t groups = Call::run(given, call.ctx());
    call.wait();
    return groups;
  } else {
    return Call::run(given, ctx);
  }
}

template <class Call>
std::int64_t run(const arguments& given, const setting& how) {
  return guarded([&] {
    using fold = detail::fold_t<detail::side::gpu, decltype(Call::reducer()), typename Call::item>;
    const on_device current(how.device);
    const framework_allocator allocator{how};
    context ctx(static_cast<cudaStream_t>(how.stream));
    if (how.allocates_for_graphs != 0 || !runtime::is_capturing(ctx.stream())) ctx = context(ctx, allocator);
    ctx.spare_allocator();
    ctx.report_to(static_cast<detail::fault*>(how.fault_record));
    if constexpr (Call::may_fault || detail::needs_spot_check<fold>) {
      if (how.validate != 0 && !runtime::is_capturing(ctx.stream())) return run_validated<Call>(given, ctx);
    }
    return Call::run(given, ctx);
  });
}

}  // namespace warpfold::python

// NOLINTBEGIN(misc-definitions-in-headers): a compiled call is one translation unit.

/// The record is never freed, since a graph may report to it for as long as the process lives.
WARPFOLD_EXPORT std::int64_t warpfold_make_record(std::int64_t device, void** record) {
  return warpfold::python::guarded([&] {
    const warpfold::python::on_device current(device);
    const auto* memory = new std::shared_ptr(
        warpfold::runtime::buffer::make(warpfold::runtime::memory_kind::pinned, sizeof(warpfold::detail::fault)));
    *record = new ((*memory)->data()) warpfold::detail::fault{};
    return 0;
  });
}

WARPFOLD_EXPORT std::int64_t warpfold_synchronize(std::int64_t device) {
  return warpfold::python::guarded([&] {
    const warpfold::python::on_device current(device);
    warpfold::runtime::check(cudaDeviceSynchronize(), "waiting for the device");
    return 0;
  });
}

WARPFOLD_EXPORT const char* warpfold_describe_fault(std::uint32_t fault) {
  return warpfold::detail::message_of(static_cast<warpfold::detail::fault>(fault));
}

// NOLINTEND(misc-definitions-in-headers)
