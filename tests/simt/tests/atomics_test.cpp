#include <cuda/atomic>

#include "harness.hpp"

namespace simt::test {
namespace {

template <class T>
using device_atomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

TEST(SimtAtomics, OperationsReturnTheOldValue) {
  int cell = 1;
  run({1, 1}, [&] {
    const device_atomic<int> atomic(cell);
    EXPECT_EQ(atomic.fetch_add(2), 1);
    EXPECT_EQ(atomic.fetch_or(6), 3);
    EXPECT_EQ(atomic.exchange(9), 7);
    int expected = 8;
    EXPECT_FALSE(atomic.compare_exchange_strong(expected, 10, cuda::memory_order_acq_rel));
    EXPECT_EQ(expected, 9);
    EXPECT_TRUE(atomic.compare_exchange_weak(expected, 10));
    EXPECT_EQ(atomicAdd(&cell, 1), 10);
    EXPECT_EQ(atomicOr(&cell, 4), 11);
  });
  EXPECT_EQ(device_atomic<int>(cell).load(), 15);
}

TEST(SimtAtomics, NoUpdateIsLost) {
  float sum = 0;
  run({10, 100}, [&] { atomicAdd(&sum, 0.5F); });
  EXPECT_EQ(sum, 500.0F);
}

TEST(SimtAtomics, ASpinLockLetsEveryLaneOfEveryBlockThrough) {
  int locked = 0;
  int count = 0;
  run({6, 40}, [&] {
    const device_atomic<int> lock(locked);
    while (lock.exchange(1, cuda::memory_order_acquire) != 0) __nanosleep(100);
    const int seen = count;
    __nanosleep(100);
    count = seen + 1;
    lock.store(0, cuda::memory_order_release);
  });
  EXPECT_EQ(count, 240);
}

TEST(SimtAtomics, BlockScopeServesDynamicSharedMemory) {
  run({20, 40, sizeof(int)}, [] {
    int& count = *static_cast<int*>(dynamic_shared());
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    cuda::atomic_ref<int, cuda::thread_scope_block>(count).fetch_add(1, cuda::memory_order_relaxed);
    __syncthreads();
    EXPECT_EQ(count, 40);
  });
}

}  // namespace
}  // namespace simt::test
