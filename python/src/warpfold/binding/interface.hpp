// The C interface of a compiled call. _library.py has its other half.
#pragma once

#include <cstddef>
#include <cstdint>

#define WARPFOLD_EXPORT extern "C" __attribute__((visibility("default")))

namespace warpfold::python {

/// Where and how a call runs. The host's calls ignore it.
struct setting {
  /// Negative for the current one.
  std::int64_t device;
  void* stream;
  /// The word of pinned memory that keeps a fault for which no call waits.
  void* fault_record;
  /// Whether to wait for faults and to check the operator, unless the stream is being captured.
  std::int64_t validate;
  /// The framework's allocator, or null. It returns null if it fails.
  void* (*allocate)(void* owner, std::size_t bytes);
  void (*deallocate)(void* memory);
  void* owner;
};

/// What a call returns after an exception. `warpfold_message` has its text.
enum failure : std::int8_t { bad_argument = -1, broken_law = -2, no_memory = -3, other_failure = -4 };

/// `layout` has the number of inputs, then for each array the position in `layout` of its rank, extents and strides.
/// In memory, `how` is followed by each array's address. Returns a `failure`, the number of groups found, or 0.
using run_function = std::int64_t(const std::int64_t* layout, const setting* how);
using message_function = const char*();

}  // namespace warpfold::python
