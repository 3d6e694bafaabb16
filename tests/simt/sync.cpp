// The intrinsics in which threads meet, in terms of the running block.
#include <cuda_runtime.h>

#include "block.hpp"
#include "fault.hpp"
#include "sanitizers.hpp"

namespace simt::detail {
namespace {

/// As PTX's shfl.sync: five bits of the operand count, and a lane with no source in its group reads itself.
unsigned source_lane(warp_op op, unsigned lane, unsigned operand, unsigned width) {
  const unsigned first = lane & ~(width - 1);
  const unsigned last = first + width - 1;
  operand %= 32;
  switch (op) {
    case warp_op::shfl_up:
      return lane >= first + operand ? lane - operand : lane;
    case warp_op::shfl_down:
      return lane + operand <= last ? lane + operand : lane;
    case warp_op::shfl_xor:
      return (lane ^ operand) <= last ? lane ^ operand : lane;
    default:
      return first + (operand & (width - 1));
  }
}

[[noreturn, gnu::noinline]] void report_width(int width) {
  fault("a shuffle's width is " + std::to_string(width) + ", not a power of two up to 32");
}

template <class T>
T reduce(warp_op op, unsigned mask, T value) {
  const tsan::hidden_accesses hidden;
  return static_cast<T>(block::of_caller().sync_warp({static_cast<std::uint64_t>(value), mask, op, 0}));
}

unsigned vote(warp_op op, unsigned mask, int predicate) {
  const tsan::hidden_accesses hidden;
  return reduce(op, mask, predicate != 0 ? 1U << block::of_caller().lane() : 0U);
}

}  // namespace

barrier_tally sync_block(bool vote, int line) {
  const tsan::hidden_accesses hidden;
  return block::of_caller().sync_block(vote, line);
}

std::uint64_t shuffle_bits(warp_op op, unsigned mask, std::uint64_t bits, unsigned operand, int width) {
  const tsan::hidden_accesses hidden;
  block& caller = block::of_caller();
  if (width < 1 || width > 32 || (width & (width - 1)) != 0) report_width(width);
  const unsigned source = source_lane(op, caller.lane(), operand, static_cast<unsigned>(width));
  return caller.sync_warp({bits, mask, op, static_cast<std::uint8_t>(source)});
}

}  // namespace simt::detail

using simt::detail::block;
using simt::detail::reduce;
using simt::detail::vote;
using simt::detail::warp_op;
namespace tsan = simt::detail::tsan;

void* simt::dynamic_shared() {
  const tsan::hidden_accesses hidden;
  return block::of_caller().dynamic_shared();
}

void __syncwarp(unsigned mask) {
  const tsan::hidden_accesses hidden;
  block& caller = block::of_caller();
  if (mask == ~0U) mask = caller.own_warp().lanes();
  void* const channel = caller.own_warp().channel(caller.lane());
  tsan::release(channel);
  caller.sync_warp({0, mask, warp_op::syncwarp, 0});
  tsan::acquire(channel);
}

unsigned __ballot_sync(unsigned mask, int predicate) { return vote(warp_op::ballot, mask, predicate); }
int __any_sync(unsigned mask, int predicate) { return vote(warp_op::any, mask, predicate) != 0 ? 1 : 0; }
int __all_sync(unsigned mask, int predicate) { return vote(warp_op::all, mask, predicate) == mask ? 1 : 0; }

int __reduce_add_sync(unsigned mask, int value) { return reduce(warp_op::reduce_add, mask, value); }
int __reduce_min_sync(unsigned mask, int value) { return reduce(warp_op::reduce_min, mask, value); }
int __reduce_max_sync(unsigned mask, int value) { return reduce(warp_op::reduce_max, mask, value); }
unsigned __reduce_add_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_add, mask, value); }
unsigned __reduce_min_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_min, mask, value); }
unsigned __reduce_max_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_max, mask, value); }
unsigned __reduce_and_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_and, mask, value); }
unsigned __reduce_or_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_or, mask, value); }
unsigned __reduce_xor_sync(unsigned mask, unsigned value) { return reduce(warp_op::reduce_xor, mask, value); }
