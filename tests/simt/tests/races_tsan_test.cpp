// Races that TSan must report whatever the result, and repaired kernels on which it must stay silent.
#include <cstdlib>

#include "classic_bugs.hpp"

namespace simt::test {
namespace {

using SimtRaceDeathTest = death_test;

/// TSan either ends the process at the race or turns the exit code into a failure.
template <class Body>
void expect_race(Body body) {
  EXPECT_DEATH((body(), std::exit(0)), "ThreadSanitizer: data race");
}

/// Thread 0 writes, all call `meet`, and thread `reader` reads.
template <class Meet>
void hand_over(unsigned reader, Meet meet) {
  int message = 0;
  int received = 0;
  run({1, 64}, [&] {
    if (threadIdx.x == 0) message = 7;
    meet();
    if (threadIdx.x == reader) received = message;
  });
  EXPECT_EQ(received, 7);
}

void sync_halves() { __syncwarp(threadIdx.x % 32 < 16 ? 0x0000FFFFU : 0xFFFF0000U); }

TEST_F(SimtRaceDeathTest, AnUnsynchronisedLastWarpRaces) { expect_race(block_sum<flaw::unsynchronised_last_warp>); }

TEST_F(SimtRaceDeathTest, AMissingBarrierRaces) { expect_race(block_sum<flaw::missing_barrier>); }

TEST_F(SimtRaceDeathTest, ARelaxedTicketRaces) {
  for (const unsigned blocks : {2U, 9U}) {
    expect_race([=] { ticket_sum<cuda::thread_scope_device>(blocks, cuda::memory_order_relaxed); });
  }
}

TEST_F(SimtRaceDeathTest, ShufflesAndVotesOrderNoMemory) {
  expect_race([] { hand_over(1, [] { __shfl_sync(all_lanes, 0, 0); }); });
  expect_race([] { hand_over(1, [] { __ballot_sync(all_lanes, 1); }); });
}

TEST_F(SimtRaceDeathTest, SyncwarpOrdersNothingBeyondItsMask) {
  expect_race([] { hand_over(16, sync_halves); });
  expect_race([] { hand_over(32, [] { __syncwarp(); }); });
}

TEST_F(SimtRaceDeathTest, ABarrierOrdersNothingThatFollowsIt) {
  expect_race([] {
    run({1, 64}, [] {
      __shared__ volatile int cell;
      __syncthreads();
      if (threadIdx.x % 32 == 0) cell = 1;
      __syncthreads();
      static_cast<void>(cell);
    });
  });
}

TEST(SimtRace, TheRepairedKernelsDoNotRace) {
  EXPECT_EQ(block_sum<flaw::none>(), sum_threads);
  EXPECT_EQ(ticket_sum<cuda::thread_scope_device>(9, cuda::memory_order_acq_rel), 9U);
  hand_over(15, sync_halves);
  hand_over(63, [] { __syncthreads(); });
}

}  // namespace
}  // namespace simt::test
