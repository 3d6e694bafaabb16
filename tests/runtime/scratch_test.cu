// The scratch that outlives a call: its tickets, its bounds, a reset, and GPUs with no pools or little memory.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>
#include <warpfold/device/chunked.cuh>
#include <warpfold/grid/scratch.cuh>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/workspace.hpp>

#include "runtime/job.cuh"
#include "support/device.cuh"
#include "support/stream.cuh"

namespace {

namespace wf = warpfold;
namespace runtime = warpfold::runtime;
using namespace test;

__global__ void leave(unsigned* tickets, int* scratch, int mark) {
  wf::gpu::await_earlier_kernels();
  *scratch = mark;
  if (tickets != nullptr) ++tickets[wf::gpu::tuning::ticket_words - 1];
}

__global__ void collect(unsigned* tickets, const int* scratch, int* out) {
  wf::gpu::await_earlier_kernels();
  *out = tickets == nullptr || tickets[wf::gpu::tuning::ticket_words - 1]-- == 1 ? *scratch : -1;
}

/// A call of two launches, which passes `mark` to `*out` through `ints` of scratch, and draws a ticket in between.
/// Returns whether it had tickets.
bool pass(int mark, int* out, const wf::context& ctx = {}, std::int64_t ints = 1, int second_threads = 1) {
  runtime::scratch_layout layout;
  const auto array = layout.add<int>(ints);
  const runtime::scratch scratch(layout, ctx);
  runtime::launch(leave, {1, 1}, ctx.stream(), scratch.tickets(), scratch[array] + ints - 1, mark);
  runtime::launch(collect, {1, second_threads}, ctx.stream(), scratch.tickets(), scratch[array] + ints - 1, out);
  return scratch.tickets() != nullptr;
}

TEST(Tickets, AreZeroAgainAfterALaunchHasFailed) {
  const device_array<int> out(2);
  wf::workspace workspace;
  for (const wf::context& ctx : {wf::context{}, wf::context{wf::context{}, workspace}}) {
    EXPECT_TRUE(pass(7, out.begin(), ctx));
    EXPECT_THROW(pass(8, out.begin(), ctx, 1, /*second_threads=*/5000), wf::cuda_error);
    EXPECT_TRUE(pass(9, out.begin() + 1, ctx));
    EXPECT_EQ(out.to_host(), (std::vector{7, 9}));
  }
}

TEST(ScratchQuick, IsNeverSharedByThreadsEvenOnOneStream) {
  constexpr int threads = 4;
  constexpr int calls = 30;
  const device_array<int> out(threads * calls);
  wf::workspace workspace;
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int t = 0; t < threads; ++t) {
    running.emplace_back([&, t] {
      const stream own;
      const wf::context contexts[] = {{}, own, cudaStreamPerThread, {own, workspace}, {wf::context{}, workspace}};
      for (int i = t * calls; i < (t + 1) * calls; ++i) pass(i, out.begin() + i, contexts[i % 5]);
      check(cudaStreamSynchronize(cudaStreamPerThread));
    });
  }
  for (std::thread& each : running) each.join();
  EXPECT_EQ(out.to_host(), generate(threads * calls, [](std::int64_t i) { return static_cast<int>(i); }));
}

TEST(ResetDeathTest, LeavesLaterCallsRightAndObjectsFromBeforeHarmless) {
  expect_in_a_new_process([] {
    std::optional<wf::workspace> workspace(1 << 20);
    std::optional<wf::device::chunked<wf::sum<>, float>> pieces(std::in_place);
    std::optional<wf::grid::scratch<wf::sum<>, float>> blocks(std::in_place, 100);
    std::optional<wf::status> status(std::in_place);
    const auto use_all_scratch = [&](int seed) {
      const job sum(seed);
      const device_array<int> out(1);
      for (int call = 0; call < 2 * runtime::calls_to_reserve; ++call) {
        pass(call, out.begin());
        pass(call, out.begin(), {wf::context{}, *workspace});
      }
      pass(5, out.begin(), {}, 1 << 20);
      EXPECT_EQ(out.at(0), 5);
      EXPECT_EQ(sum.run(), sum.want);
    };
    use_all_scratch(1);
    check(cudaDeviceReset());

    // The new context hands out the old addresses again.
    const device_array<unsigned char> others[] = {
        device_array<unsigned char>(1 << 20), device_array<unsigned char>(1 << 19),
        device_array<unsigned char>(1 << 18), device_array<unsigned char>(1 << 22)};
    use_all_scratch(2);
    EXPECT_TRUE(throws<std::invalid_argument>([&] { return pieces->result(); }, "cudaDeviceReset"));
    EXPECT_TRUE(throws<std::invalid_argument>([&] { return blocks->view(); }, "cudaDeviceReset"));
    EXPECT_TRUE(throws<std::invalid_argument>([&] { status->check(); }, "cudaDeviceReset"));
    workspace.reset();
    pieces.reset();
    blocks.reset();
    status.reset();
    for (const auto& other : others) EXPECT_TRUE(other.to_host() == std::vector<unsigned char>(other.size(), poison));
    return true;
  });
}

TEST(Workspace, MayOutliveTheStreamOfAChunkedAndTheReverse) {
  const job sum;
  std::optional<wf::device::chunked<wf::sum<>, float>> pieces;
  wf::workspace workspace;
  const stream on;
  pieces.emplace(wf::sum{}, wf::context{on, workspace});
  workspace = wf::workspace{};
  pieces->push(sum.in);
  EXPECT_EQ(pieces->result(), sum.want);
}

#ifdef WARPFOLD_SIMULATOR  // Only it can count CUDA's calls, and play another GPU.

TEST(ShortCallsDeathTest, OfAStreamSoonNeedNeitherThePoolNorAnEvent) {
  expect_in_a_new_process([] {
    const job sum;
    const device_array<int> out(1);
    for (int call = 0; call < runtime::calls_to_reserve; ++call) pass(call, out.begin());
    EXPECT_EQ(sum.run(), sum.want);
    const simt::usage before = simt::device_usage();
    for (int call = 0; call < 20; ++call) EXPECT_TRUE(pass(call, out.begin()));
    EXPECT_EQ(sum.run(), sum.want);
    const simt::usage after = simt::device_usage();
    EXPECT_EQ(after.pool_allocations, 0U);
    EXPECT_EQ(after.events_recorded, before.events_recorded);
    EXPECT_EQ(after.device_bytes, before.device_bytes);
    EXPECT_EQ(after.pinned_bytes, before.pinned_bytes);
    return true;
  });
}

TEST(ShortCallsDeathTest, KeepBoundedMemoryHoweverManyStreamsComeAndGo) {
  expect_in_a_new_process([] {
    const device_array<int> out(1);
    const auto come_and_go = [&](int streams) {
      bool had_tickets = false;
      for (int s = 0; s < streams; ++s) {
        const stream on;
        for (int call = 0; call <= runtime::calls_to_reserve; ++call) had_tickets = pass(s, out.begin(), on);
      }
      EXPECT_EQ(out.at(0), streams - 1);
      return had_tickets;
    };
    EXPECT_TRUE(come_and_go(100)) << "a late stream still gets a kept buffer";
    EXPECT_LE(simt::device_usage().device_bytes, std::size_t{9} << 20);
    simt::device_conditions().is_busy = true;
    EXPECT_FALSE(come_and_go(50)) << "all are in use, so it goes to the pool";
    EXPECT_LE(simt::device_usage().device_bytes, (std::size_t{16} << 20) + sizeof(int));
    return true;
  });
}

bool short_and_long_calls_are_right() {
  const device_array<float> five(std::vector{3.0F, 1.0F, 4.0F, 1.0F, 5.0F});
  EXPECT_EQ(wf::device::reduce(five, wf::sum{}), 14);
  const job sum;
  EXPECT_EQ(sum.run(), sum.want);
  const device_array<int> out(1);
  for (int call = 0; call < 20; ++call) pass(call, out.begin(), {}, (1 << 20) + 1);
  EXPECT_EQ(simt::device_usage().pool_allocations, 0U);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  return out.at(0) == 19;
}

TEST(OtherGpusDeathTest, MayHaveNoPools) {
  expect_in_a_new_process([] {
    simt::device_conditions().has_pools = false;
    return short_and_long_calls_are_right();
  });
}

TEST(OtherGpusDeathTest, MayHaveLittleMemory) {
  expect_in_a_new_process([] {
    simt::device_conditions().memory_bytes = 8 << 20;
    EXPECT_TRUE(throws<wf::cuda_error>([] { pass(0, nullptr, {}, 1 << 22); }, "out of memory"));
    return short_and_long_calls_are_right();
  });
}

TEST(Peers, AreNeverGivenThePoolsMemory) {
  runtime::scratch_layout layout;
  layout.add<char>(1 << 20);
  const std::uint64_t before = simt::device_usage().pool_allocations;
  const runtime::scratch shared(layout, {}, runtime::reached_by::peers);
  EXPECT_EQ(simt::device_usage().pool_allocations, before);
  const runtime::scratch own(layout, {});
  EXPECT_EQ(simt::device_usage().pool_allocations, before + 1);
}

#endif

}  // namespace
