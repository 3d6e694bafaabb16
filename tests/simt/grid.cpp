#include "grid.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

#include "allocations.hpp"
#include "block.hpp"
#include "fault.hpp"
#include "garbage.hpp"
#include "sanitizers.hpp"

namespace simt::detail {

struct seat {
  block runner;
  sem_t turn{};
  bool staffed = false;
  grid* launch = nullptr;
  unsigned block_index = 0;
  aligned_bytes dynamic_shared;
};

namespace {

/// Far beyond any bounded wait, yet reached within seconds.
constexpr unsigned max_idle_yields = 1U << 23;
constexpr unsigned blocks_per_turn = 4;

/// Never destroyed, since the seats' threads outlive main.
std::deque<seat>& all_seats() {
  static auto* const seats = [] {
    // A death test's forked child has the seats but not their threads.
    pthread_atfork(nullptr, nullptr, [] {
      for (seat& each : all_seats()) each.staffed = false;
    });
    return new std::deque<seat>;
  }();
  return *seats;
}

void wake(seat& next) {
  const tsan::hidden_locks hidden;
  sem_post(&next.turn);
}

void await_turn(seat& mine) {
  const tsan::hidden_locks hidden;
  while (sem_wait(&mine.turn) != 0) {
    // A signal interrupted the wait.
  }
}

}  // namespace

void grid::run(const launch_plan& plan) {
  static std::mutex one_launch;
  const std::lock_guard lock(one_launch);
  const tsan::hidden_accesses hidden;

  grid launch(plan);
  tsan::release(launch.launch_channel());
  seat& first = all_seats().front();
  launch.turn_ = &first;
  launch.offer_turn();
  if (launch.serve(first)) await_turn(first);

  for (seat& each : all_seats()) {
    if (each.launch == nullptr) break;
    tsan::acquire(each.runner.exit_channel());
    each.launch = nullptr;
    each.dynamic_shared.reset();
  }
}

grid::grid(const launch_plan& plan) : plan_(plan), random_(plan.chosen.seed, plan.number) {
  order_blocks();
  seat_first_blocks();
}

void* grid::launch_channel() { return &all_seats(); }

void grid::order_blocks() {
  const dim3 shape = plan_.grid_shape;
  waiting_blocks_.resize(std::size_t{shape.x} * shape.y * shape.z);
  std::iota(waiting_blocks_.begin(), waiting_blocks_.end(), 0U);
  if (plan_.chosen.order == block_order::forward) std::reverse(waiting_blocks_.begin(), waiting_blocks_.end());
  if (plan_.chosen.order != block_order::shuffled) return;
  for (auto left = static_cast<unsigned>(waiting_blocks_.size()); left > 1; --left) {
    std::swap(waiting_blocks_[left - 1], waiting_blocks_[random_.below(left)]);
  }
}

void grid::seat_first_blocks() {
  std::deque<seat>& seats = all_seats();
  const std::size_t count = std::min(waiting_blocks_.size(), static_cast<std::size_t>(plan_.chosen.resident_blocks));
  for (std::size_t i = 0; i < count; ++i) {
    seat& next = i < seats.size() ? seats[i] : seats.emplace_back();
    if (!next.staffed) {
      sem_init(&next.turn, 0, 0);
      if (i > 0) std::thread(work, std::ref(next)).detach();
      next.staffed = true;
    }
    next.launch = this;
    next.block_index = waiting_blocks_.back();
    waiting_blocks_.pop_back();
    if (plan_.dynamic_shared_bytes > 0) next.dynamic_shared = allocate_aligned(plan_.dynamic_shared_bytes, 128);
    busy_seats_.push_back(&next);
  }
}

void grid::work(seat& mine) {
  const tsan::hidden_accesses hidden;
  for (;;) {
    await_turn(mine);
    // The launch may be over, and the grid gone, as soon as the turn has passed on.
    if (!mine.launch->serve(mine)) wake(all_seats().front());
  }
}

/// Runs blocks until none is waiting, then passes the turn on. Returns false if no seat is left to take it.
bool grid::serve(seat& mine) {
  for (;;) {
    if (mine.dynamic_shared) std::memset(mine.dynamic_shared.get(), garbage_byte, plan_.dynamic_shared_bytes);
    mine.runner.run(*this, mine.block_index, mine.dynamic_shared.get());
    if (waiting_blocks_.empty()) break;
    mine.block_index = waiting_blocks_.back();
    waiting_blocks_.pop_back();
    if (random_.one_in(blocks_per_turn)) offer_turn();
  }
  busy_seats_.erase(std::find(busy_seats_.begin(), busy_seats_.end(), &mine));
  if (busy_seats_.empty()) return false;
  wake(pick_seat());
  return true;
}

seat& grid::pick_seat() {
  turn_ = busy_seats_[random_.below(static_cast<unsigned>(busy_seats_.size()))];
  return *turn_;
}

void grid::offer_turn() {
  seat& mine = *turn_;
  seat& next = pick_seat();
  if (&next == &mine) return;
  wake(next);
  await_turn(mine);
}

void grid::note_yield() {
  if (++idle_yields_ < max_idle_yields) return;
  fault("deadlock: threads spin, but no atomic changes and no thread exits; " + std::to_string(waiting_blocks_.size()) +
        " blocks are still waiting to start");
}

}  // namespace simt::detail
