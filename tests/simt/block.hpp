// Runs one block at a time on the calling OS thread, a fiber for each of its threads.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "fiber.hpp"
#include "limits.hpp"
#include "random.hpp"
#include "warp.hpp"

namespace simt::detail {

class grid;

/// Callers of all members hold `tsan::hidden_accesses`.
class block {
 public:
  /// The block that this OS thread is running, or null in host code.
  static block* running() { return running_; }
  /// The same, for an intrinsic: calling one in host code is a fault.
  static block& of_caller() {
    if (running_ == nullptr) report_host_call();
    return *running_;
  }

  /// Returns when all threads of the block have exited. `index` counts x fastest.
  void run(grid& owner, unsigned index, void* dynamic_shared);

  [[nodiscard]] grid& owner() const { return *owner_; }
  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] void* dynamic_shared() const { return dynamic_shared_; }
  /// Through which TSan orders all threads that have exited before whoever acquires it.
  void* exit_channel() { return &exit_channel_; }

  // The rest is about the running thread.
  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] unsigned lane() const { return rank_ % 32; }
  warp& own_warp() { return warps_[rank_ / 32]; }

  std::uint64_t sync_warp(const warp_call& call) {
    warp& mine = own_warp();
    const unsigned me = lane();
    mine.arrive(me, call);
    run_next();
    return mine.result(me);
  }
  barrier_tally sync_block(bool vote, int line);
  /// Gives any ready thread of any resident block a chance to run.
  void yield();

 private:
  static void thread_main() noexcept;
  [[noreturn]] static void report_host_call();
  [[noreturn]] void report_stall() const;

  void prepare_threads(dim3 shape);
  void exit_thread();
  void open_barrier_if_full();
  unsigned pick_warp();
  void run_next();
  void resume(fiber& from, unsigned warp_index);

  static inline thread_local block* running_ = nullptr;

  grid* owner_ = nullptr;
  void* dynamic_shared_ = nullptr;
  random_source random_;
  unsigned index_ = 0;
  unsigned rank_ = 0;
  unsigned warp_count_ = 0;
  unsigned fiber_count_ = 0;
  unsigned yields_ = 0;
  int live_threads_ = 0;

  barrier_tally arrived_;
  barrier_tally passed_;
  int barrier_line_ = 0;
  unsigned barriers_passed_ = 0;

  // Addresses that name TSan's happens-before edges. Barriers alternate, or a thread that is slow to leave one would
  // acquire what a fast thread released at the next.
  std::uint64_t start_channel_ = 0;
  std::uint64_t exit_channel_ = 0;
  std::array<std::uint64_t, 2> barrier_channels_{};

  fiber home_;
  std::array<warp, max_block_threads / 32> warps_;
  std::array<uint3, max_block_threads> positions_{};
  std::array<fiber, max_block_threads> fibers_;
};

}  // namespace simt::detail
