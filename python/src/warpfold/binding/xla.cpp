// Lets XLA run compiled calls, so that they work under jax.jit. One handler serves all, and finds each by its name.
#include <xla/ffi/api/ffi.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "interface.hpp"

namespace {

namespace ffi = xla::ffi;
using namespace warpfold::python;

struct entry {
  run_function* run;
  message_function* message;
  /// Null for a call on the host.
  void* fault_record;
};

std::mutex entries_mutex;
std::map<std::string, entry, std::less<>> entries;

const entry* find(std::string_view name) {
  const std::lock_guard lock(entries_mutex);
  const auto found = entries.find(name);
  return found == entries.end() ? nullptr : &found->second;
}

struct request {
  std::string_view name;
  ffi::Span<const std::int64_t> layout;
  ffi::RemainingArgs inputs;
  ffi::RemainingRets outputs;
};

ffi::Error run(const request& asked, setting how, bool on_gpu) {
  const entry* call = find(asked.name);
  if (call == nullptr || (call->fault_record != nullptr) != on_gpu) {
    return ffi::Error::InvalidArgument(
        "warpfold: this call was traced in another process or for another platform: trace it under jax.default_device");
  }
  how.fault_record = call->fault_record;
  std::vector<void*> addresses;
  for (std::size_t i = 0; i < asked.inputs.size(); ++i) {
    addresses.push_back(asked.inputs.get<ffi::AnyBuffer>(i)->untyped_data());
  }
  for (std::size_t i = 0; i < asked.outputs.size(); ++i) {
    addresses.push_back(asked.outputs.get<ffi::AnyBuffer>(i).value()->untyped_data());
  }
  const std::int64_t code = call->run(asked.layout.begin(), addresses.data(), &how);
  if (code >= 0) return ffi::Error::Success();
  // Python reads the code back, to raise the exception that other frameworks get.
  return ffi::Error::InvalidArgument("[" + std::to_string(code) + "] " + call->message());
}

ffi::Error on_host(std::string_view name, ffi::Span<const std::int64_t> layout, bool validate,
                   ffi::RemainingArgs inputs, ffi::RemainingRets outputs) {
  return run({name, layout, inputs, outputs}, {-1, nullptr, nullptr, validate, nullptr, nullptr, nullptr, 0}, false);
}

ffi::Error on_gpu(void* stream, ffi::ScratchAllocator scratch, std::string_view name,
                  ffi::Span<const std::int64_t> layout, bool validate, ffi::RemainingArgs inputs,
                  ffi::RemainingRets outputs) {
  const auto allocate = [](void* owner, std::size_t bytes) {
    return static_cast<ffi::ScratchAllocator*>(owner)->Allocate(bytes).value_or(nullptr);
  };
  const auto deallocate = [](void* /*memory*/) {};  // `scratch` frees it.
  return run({name, layout, inputs, outputs}, {-1, stream, nullptr, validate, allocate, deallocate, &scratch, 1}, true);
}

template <class Binding>
auto with_request(Binding binding) {
  return std::move(binding)
      .template Attr<std::string_view>("name")
      .template Attr<ffi::Span<const std::int64_t>>("layout")
      .template Attr<bool>("validate")
      .RemainingArgs()
      .RemainingRets();
}

}  // namespace

#pragma GCC visibility push(default)
XLA_FFI_DEFINE_HANDLER_SYMBOL(warpfold_xla_host, on_host, with_request(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(
    warpfold_xla_gpu, on_gpu,
    with_request(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::ScratchAllocator>()));
#pragma GCC visibility pop

WARPFOLD_EXPORT void warpfold_xla_add(const char* name, run_function* run, message_function* message, void* record) {
  const std::lock_guard lock(entries_mutex);
  entries.emplace(name, entry{run, message, record});
}
