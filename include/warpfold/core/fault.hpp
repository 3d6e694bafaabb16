// Faults in the data: mistakes that show only when the items are read.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

enum class fault : std::uint32_t {
  none,
  bad_offsets,
  bad_bounds,
  bad_length,
  bad_gather,
  bad_index,
  narrow_output,
  ranks_differ,
  rank_missing
};

WARPFOLD_HOST_DEVICE inline const char* message_of(fault which) {
  switch (which) {
    case fault::bad_offsets:
      return "warpfold: the offsets decrease, are negative, or pass the end of the values";
    case fault::bad_bounds:
      return "warpfold: a segment ends before it begins, or lies outside the values";
    case fault::bad_length:
      return "warpfold: the length on the device is negative or above the range's capacity";
    case fault::bad_index:
      return "warpfold: an index is negative, or passes the end of the output";
    case fault::bad_gather:
      return "warpfold: an index of gather is negative, or passes the end of its values";
    case fault::ranks_differ:
      return "warpfold: the ranks' reducers differ, or the types that they accumulate in";
    case fault::rank_missing:
      return "warpfold: nothing came from a rank: the communicator was aborted, or this call stands in an NCCL group";
    default:
      return "warpfold: an integer result does not fit the output's type: use a wider one, or sum<T> to wrap";
  }
}

/// On the host, throws what a kernel has recorded.
WARPFOLD_HOST_DEVICE inline void throw_if_found(fault recorded) {
  require_argument(recorded == fault::none, message_of(recorded));
}

/// Where faults go. Whoever reports one goes on, or returns, without touching memory out of bounds.
struct fault_sink {
  /// Keeps the first fault. Without it, a fault is an exception on the host and an assertion in a kernel.
  fault* record = nullptr;

  WARPFOLD_HOST_DEVICE void report(fault which) const {
    require_argument(record != nullptr, message_of(which));
#ifdef __CUDA_ARCH__
    // The record is in the host's memory, where an atomic for each of a million faults would take seconds.
    if (*static_cast<volatile fault*>(record) != fault::none) return;
#endif
#if defined(__CUDA_ARCH__) || defined(WARPFOLD_SIMULATOR)
    // The atomic only picks one of several faults. The end of the kernel publishes it.
    atomicCAS(reinterpret_cast<unsigned*>(record), 0, static_cast<unsigned>(which));
#endif
  }
};

}  // namespace warpfold::detail
