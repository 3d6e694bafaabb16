// Runs one launch. Each resident block has a seat, with an OS thread of its own, and the seats take turns.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "random.hpp"
#include "scope_checker.hpp"

namespace simt::detail {

struct launch_plan {
  kernel_call call;
  dim3 grid_shape;
  dim3 block_shape;
  std::size_t dynamic_shared_bytes;
  schedule chosen;
  std::uint64_t number;  // of launches before this one under `chosen`
};

struct seat;

/// Only the seat whose turn it is touches the grid, so nothing here needs a lock.
class grid {
 public:
  /// Waits for other host threads' launches, then runs every block. The caller serves the first seat itself.
  static void run(const launch_plan& plan);

  [[nodiscard]] const launch_plan& plan() const { return plan_; }
  scope_checker& scopes() { return scopes_; }
  /// Through which TSan orders the host's work before the launch's.
  void* launch_channel();
  random_source fork_random() { return {random_.below(~0U), plan_.number}; }

  /// Picks the resident block that runs next, and returns when it is the caller's turn again.
  void offer_turn();
  /// Reports a deadlock after too many yields without progress.
  void note_yield();
  void note_progress() { idle_yields_ = 0; }

 private:
  explicit grid(const launch_plan& plan);
  static void work(seat& mine);

  void order_blocks();
  void seat_first_blocks();
  bool serve(seat& mine);
  seat& pick_seat();

  const launch_plan& plan_;
  random_source random_;
  scope_checker scopes_;
  std::vector<unsigned> waiting_blocks_;  // the next to start is at the back
  std::vector<seat*> busy_seats_;
  seat* turn_ = nullptr;
  unsigned idle_yields_ = 0;
};

}  // namespace simt::detail
