// The simulator can fail: each faulty kernel is caught, and its repair passes.
#include "classic_bugs.hpp"

namespace simt::test {
namespace {

using SimtFaultDeathTest = death_test;

/// How many of 20 seeds make the sum wrong.
template <flaw Flaw>
int wrong_sums() {
  int wrong = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const scoped_schedule guard{{seed}};
    wrong += block_sum<Flaw>() != sum_threads ? 1 : 0;
  }
  return wrong;
}

#ifndef __SANITIZE_THREAD__  // which reports the races themselves
TEST(SimtFault, AnUnsynchronisedLastWarpSumsWrongly) { EXPECT_EQ(wrong_sums<flaw::unsynchronised_last_warp>(), 20); }

TEST(SimtFault, AMissingBarrierMostlySumsWrongly) { EXPECT_GE(wrong_sums<flaw::missing_barrier>(), 10); }
#endif

TEST(SimtFault, TheRepairedSumIsAlwaysRight) { EXPECT_EQ(wrong_sums<flaw::none>(), 0); }

/// Each block waits for the one before it.
void run_chain(const schedule& chosen) {
  const scoped_schedule guard{chosen};
  unsigned done = 0;
  run({4, 1}, [&] {
    const cuda::atomic_ref<unsigned, cuda::thread_scope_device> count(done);
    while (count.load(cuda::memory_order_acquire) != blockIdx.x) {
    }
    count.store(blockIdx.x + 1, cuda::memory_order_release);
  });
}

TEST_F(SimtFaultDeathTest, WaitingForABlockThatCannotStartIsADeadlock) {
  EXPECT_DEATH(run_chain({77, 2, block_order::reverse}), "deadlock.*2 blocks are still waiting.*seed 77.*reverse");
  run_chain({77, 2, block_order::forward});
  run_chain({77, 4, block_order::reverse});
}

TEST_F(SimtFaultDeathTest, ABarrierAgainstAShuffleIsADeadlock) {
  const auto kernel = [] {
    if (threadIdx.x != 5) __shfl_sync(all_lanes, 0, 0);
    __syncthreads();
  };
  EXPECT_DEATH(run({1, 32}, kernel), "deadlock.*__shfl_sync.*lane 5 waits in __syncthreads");
}

TEST_F(SimtFaultDeathTest, ThreadsMustWaitAtTheSameBarrier) {
  const auto kernel = [] {
    if (threadIdx.x < 32) __syncthreads();
    if (threadIdx.x >= 32) __syncthreads();
  };
  EXPECT_DEATH(run({1, 64}, kernel), "divergent barrier");
}

/// The first `callers` of `threads` threads vote with `mask`.
void vote(unsigned threads, unsigned callers, unsigned mask) {
  run({1, threads}, [=] {
    if (threadIdx.x < callers) __ballot_sync(mask, 1);
  });
}

TEST_F(SimtFaultDeathTest, AMaskMustNameExactlyItsCallers) {
  EXPECT_DEATH(vote(32, 9, 0xFF), "wrong mask: lane 8 calls __ballot_sync with mask 0x000000ff");
  EXPECT_DEATH(vote(32, 7, 0xFF), "wrong mask.*lane 7 has exited");
  EXPECT_DEATH(vote(7, 7, 0xFF), "wrong mask.*lane 7 does not exist");
  vote(32, 8, 0xFF);
}

TEST_F(SimtFaultDeathTest, LanesMustAgreeOnTheMaskAndTheCall) {
  EXPECT_DEATH(run({1, 3}, [] { __syncwarp(threadIdx.x == 0 ? 3 : 7); }), "wrong mask or call");
  EXPECT_DEATH(run({1, 2}, [] { threadIdx.x == 0 ? __any_sync(3, 1) : __all_sync(3, 1); }), "wrong mask or call");
}

TEST_F(SimtFaultDeathTest, AShuffleWidthMustBeAPowerOfTwo) {
  EXPECT_DEATH(run({1, 32}, [] { __shfl_sync(all_lanes, 0, 0, 12); }), "width is 12");
}

TEST_F(SimtFaultDeathTest, ATicketNeedsDeviceScope) {
  const auto order = cuda::memory_order_acq_rel;
  EXPECT_DEATH(ticket_sum<cuda::thread_scope_block>(2, order), "wrong scope.*thread_scope_block.*several blocks");
  EXPECT_EQ(ticket_sum<cuda::thread_scope_block>(1, order), 1U);
  EXPECT_EQ(ticket_sum<cuda::thread_scope_device>(2, order), 2U);
}

TEST_F(SimtFaultDeathTest, BlockScopeIsWrongInGlobalMemoryEvenIfBlocksRunInTurn) {
  const scoped_schedule guard{{1, 1}};
  int* global = nullptr;
  ASSERT_EQ(cudaMalloc(&global, sizeof(int)), cudaSuccess);
  const auto touch = [](int& cell) { cuda::atomic_ref<int, cuda::thread_scope_block>(cell).store(1); };
  EXPECT_DEATH(run({2, 32}, [&] { touch(*global); }), "wrong scope");
  run({2, 32}, [&] {
    __shared__ int shared;
    touch(shared);
  });
  EXPECT_EQ(cudaFree(global), cudaSuccess);
}

TEST_F(SimtFaultDeathTest, ThreadScopeServesOneThread) {
  int cell = 0;
  const auto kernel = [&] { cuda::atomic_ref<int, cuda::thread_scope_thread>(cell).fetch_add(1); };
  EXPECT_DEATH(run({1, 2}, kernel), "wrong scope.*several threads");
  run({1, 1}, kernel);
}

TEST_F(SimtFaultDeathTest, TrapsAndAssertionsAbort) {
  EXPECT_DEATH(run({1, 1}, [] { __trap(); }), "__trap.*seed");
  EXPECT_DEATH(run({1, 1}, [] { __assert_fail("offsets decrease", "file", 1, "kernel"); }), "offsets decrease");
}

TEST_F(SimtFaultDeathTest, HostCodeCannotCallAnIntrinsic) { EXPECT_DEATH(__syncthreads(), "outside a kernel"); }

#ifdef __SANITIZE_ADDRESS__
TEST_F(SimtFaultDeathTest, OneByteBeyondAnAllocationIsSeen) {
  char* global = nullptr;
  ASSERT_EQ(cudaMalloc(&global, 5), cudaSuccess);
  EXPECT_DEATH(run({1, 6}, [&] { global[threadIdx.x] = 1; }), "heap-buffer-overflow");
  EXPECT_DEATH(run({1, 6, 5}, [] { static_cast<char*>(dynamic_shared())[threadIdx.x] = 1; }), "heap-buffer-overflow");
  EXPECT_EQ(cudaFree(global), cudaSuccess);
}
#endif

}  // namespace
}  // namespace simt::test
