#include "block.hpp"

#include <algorithm>

#include "fault.hpp"
#include "grid.hpp"
#include "sanitizers.hpp"

namespace simt::detail {
namespace {

// Turning to another block wakes an OS thread, which costs as much as hundreds of switches between fibers.
constexpr unsigned barriers_per_turn = 16;
constexpr unsigned max_yields_per_turn = 256;

uint3 position(unsigned index, dim3 shape) {
  return {index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

}  // namespace

void block::run(grid& owner, unsigned index, void* dynamic_shared) {
  const launch_plan& plan = owner.plan();
  owner_ = &owner;
  index_ = index;
  dynamic_shared_ = dynamic_shared;
  random_ = owner.fork_random();
  yields_ = 0;
  gridDim = plan.grid_shape;
  blockDim = plan.block_shape;
  blockIdx = position(index, plan.grid_shape);
  running_ = this;
  prepare_threads(plan.block_shape);

  // The threads come after the launch, and after the block whose shared memory and stacks they take over.
  tsan::acquire(owner.launch_channel());
  tsan::acquire(&exit_channel_);
  tsan::release(&start_channel_);
  home_.adopt_caller();
  resume(home_, pick_warp());
  running_ = nullptr;
}

void block::prepare_threads(dim3 shape) {
  const unsigned threads = shape.x * shape.y * shape.z;
  for (; fiber_count_ < threads; ++fiber_count_) fibers_[fiber_count_].create(thread_main);

  unsigned rank = 0;
  for (unsigned z = 0; z < shape.z; ++z) {
    for (unsigned y = 0; y < shape.y; ++y) {
      for (unsigned x = 0; x < shape.x; ++x) positions_[rank++] = {x, y, z};
    }
  }
  live_threads_ = static_cast<int>(threads);
  warp_count_ = (threads + 31) / 32;
  for (unsigned w = 0; w < warp_count_; ++w) warps_[w].reset(~0U >> (32 - std::min(32U, threads - 32 * w)));
}

void block::thread_main() noexcept {
  tsan::ignore_accesses();
  block& self = *running_;
  for (;;) {
    const kernel_call call = self.owner_->plan().call;
    tsan::acquire(&self.start_channel_);
    tsan::watch_accesses();
    call.invoke(call.closure);
    tsan::ignore_accesses();
    tsan::release(&self.exit_channel_);
    self.exit_thread();  // returns as the thread of the same rank in a later block
  }
}

void block::exit_thread() {
  own_warp().exit(lane());
  owner_->note_progress();
  if (--live_threads_ == 0) {
    fibers_[rank_].switch_to(home_);
    return;
  }
  open_barrier_if_full();  // a barrier does not wait for threads that have exited
  run_next();
}

barrier_tally block::sync_block(bool vote, int line) {
  if (arrived_.threads > 0 && line != barrier_line_) {
    fault("divergent barrier: threads wait in __syncthreads at line " + std::to_string(barrier_line_) +
          " and at line " + std::to_string(line));
  }
  barrier_line_ = line;
  arrived_.threads += 1;
  arrived_.votes += vote ? 1 : 0;
  own_warp().wait_at_barrier(lane());

  void* const channel = &barrier_channels_[barriers_passed_ % 2];
  tsan::release(channel);
  open_barrier_if_full();
  run_next();
  tsan::acquire(channel);
  return passed_;
}

void block::open_barrier_if_full() {
  if (arrived_.threads < live_threads_) return;
  passed_ = arrived_;
  arrived_ = {};
  ++barriers_passed_;
  for (unsigned w = 0; w < warp_count_; ++w) warps_[w].pass_barrier();
  if (random_.one_in(barriers_per_turn)) owner_->offer_turn();
}

void block::yield() {
  owner_->note_yield();
  // The first few atomics of a block are where its races with other blocks are; many more are a spin or a histogram.
  yields_ = std::min(yields_ + 1, max_yields_per_turn);
  if (random_.one_in(yields_)) owner_->offer_turn();
  resume(fibers_[rank_], pick_warp());
}

unsigned block::pick_warp() {
  unsigned ready = 0;
  for (unsigned w = 0; w < warp_count_; ++w) ready |= (warps_[w].ready() != 0 ? 1U : 0U) << w;
  if (ready == 0) report_stall();
  // Not bit_of(ready): in a small block it would nearly always wrap round to the first warp.
  for (unsigned skip = random_.below(static_cast<unsigned>(__popc(ready))); skip > 0; --skip) ready &= ready - 1;
  return static_cast<unsigned>(__builtin_ctz(ready));
}

// A warp runs as far ahead of the others as it can: that exposes a missing barrier, and keeps its stacks in the cache.
void block::run_next() { resume(fibers_[rank_], own_warp().ready() != 0 ? rank_ / 32 : pick_warp()); }

void block::resume(fiber& from, unsigned warp_index) {
  rank_ = 32 * warp_index + random_.bit_of(warps_[warp_index].ready());
  threadIdx = positions_[rank_];
  if (&fibers_[rank_] != &from) from.switch_to(fibers_[rank_]);
}

void block::report_stall() const {
  // The barrier opens once all live threads are at it, so some warp has a lane in a call.
  unsigned w = 0;
  while (warps_[w].explain_stall().empty()) ++w;
  fault(warps_[w].explain_stall() + ", in warp " + std::to_string(w));
}

void block::report_host_call() { fault("a device function was called outside a kernel"); }

}  // namespace simt::detail
