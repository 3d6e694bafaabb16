// Device time, in microseconds a call.
#pragma once

#include <cstdint>
#include <functional>

namespace bench {

enum class timing : std::uint8_t {
  cold,    ///< One call, after the L2 cache has been filled with other data.
  queued,  ///< Calls back to back on one stream: the host's cost counts, and the cache is warm.
  graph,   ///< Calls replayed as one graph: the device's cost alone, with a warm cache.
};

/// A function that times `enqueue` once each time it is called.
std::function<double()> make_timer(timing mode, const std::function<void()>& enqueue);

/// The bytes a microsecond of the best of several kernels that only read 1 GiB, cold. Measured once a run.
double read_ceiling();

}  // namespace bench
