// Where the lanes of one warp meet for `*_sync` calls.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <simt/sync.hpp>

namespace simt::detail {

struct warp_call {
  std::uint64_t value;
  unsigned mask;
  warp_op op;
  std::uint8_t source;  // the lane that a shuffle reads
};

/// A lane is ready, in a `*_sync` call, at the block's barrier, or has exited.
class warp {
 public:
  void reset(unsigned lanes);

  [[nodiscard]] unsigned lanes() const { return lanes_; }
  [[nodiscard]] unsigned ready() const { return ready_; }

  /// Suspends `lane` in `call`. The last lane of the mask to arrive works out all results and makes all ready.
  void arrive(unsigned lane, const warp_call& call) {
    const unsigned bit = 1U << lane;
    if ((call.mask & bit) == 0) report_outsider(lane, call);
    calls_[lane] = call;
    ready_ &= ~bit;
    in_call_ |= bit;
    if ((in_call_ & call.mask) == call.mask) try_complete(call.op, call.mask);
  }
  [[nodiscard]] std::uint64_t result(unsigned lane) const { return results_[lane]; }
  /// Through which TSan learns what `__syncwarp` orders before and after `lane`.
  void* channel(unsigned lane) { return &results_[lane]; }

  void wait_at_barrier(unsigned lane) {
    ready_ &= ~(1U << lane);
    at_barrier_ |= 1U << lane;
  }
  void pass_barrier() {
    ready_ |= at_barrier_;
    at_barrier_ = 0;
  }
  void exit(unsigned lane) { ready_ &= ~(1U << lane); }

  /// Why a lane can never leave its call, given that no lane is ready; empty if none is in a call.
  [[nodiscard]] std::string explain_stall() const;

 private:
  void try_complete(warp_op op, unsigned mask);
  [[nodiscard]] std::uint64_t combine(warp_op op, unsigned mask) const;
  [[noreturn]] static void report_outsider(unsigned lane, const warp_call& call);

  unsigned lanes_ = 0;
  unsigned ready_ = 0;
  unsigned in_call_ = 0;
  unsigned at_barrier_ = 0;
  std::array<warp_call, 32> calls_{};
  std::array<std::uint64_t, 32> results_{};
};

}  // namespace simt::detail
