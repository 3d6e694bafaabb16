#include "warp.hpp"

#include <algorithm>

#include "fault.hpp"
#include "garbage.hpp"
#include "sanitizers.hpp"

namespace simt::detail {
namespace {

unsigned first_lane(unsigned mask) { return static_cast<unsigned>(__builtin_ctz(mask)); }
bool has(unsigned mask, unsigned lane) { return (mask >> lane & 1U) != 0; }

template <class Visit>
void for_each_lane(unsigned mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(first_lane(mask));
}

std::string describe(const warp_call& call) {
  static constexpr std::array names = {
      "__shfl_sync",       "__shfl_up_sync",    "__shfl_down_sync", "__shfl_xor_sync",   "__syncwarp",
      "__ballot_sync",     "__any_sync",        "__all_sync",       "__reduce_add_sync", "__reduce_min_sync",
      "__reduce_max_sync", "__reduce_and_sync", "__reduce_or_sync", "__reduce_xor_sync"};
  static_assert(names.size() == static_cast<std::size_t>(warp_op::reduce_xor) + 1);
  return std::string(names[static_cast<std::size_t>(call.op)]) + " with mask " + hex(call.mask);
}

/// Operands are 32 bits wide, extended by their own signedness. A vote is the lane's own bit, or 0.
std::int64_t join(warp_op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case warp_op::reduce_add:
      return a + b;
    case warp_op::reduce_min:
      return std::min(a, b);
    case warp_op::reduce_max:
      return std::max(a, b);
    case warp_op::reduce_and:
      return a & b;
    case warp_op::reduce_xor:
      return a ^ b;
    default:
      return a | b;
  }
}

}  // namespace

void warp::reset(unsigned lanes) {
  lanes_ = ready_ = lanes;
  in_call_ = at_barrier_ = 0;
}

void warp::try_complete(warp_op op, unsigned mask) {
  // A lane may still be in an earlier call with other partners. If it never comes, the block stalls and says why.
  bool same_call = true;
  for_each_lane(mask, [&](unsigned lane) { same_call &= calls_[lane].mask == mask && calls_[lane].op == op; });
  if (!same_call) return;

  if (op <= warp_op::shfl_xor) {
    for_each_lane(mask, [&](unsigned lane) {
      const unsigned source = calls_[lane].source;
      results_[lane] = has(mask, source) ? calls_[source].value : garbage_word;
    });
  } else if (op == warp_op::syncwarp) {
    for_each_lane(mask, [&](unsigned lane) { tsan::acquire(channel(lane)); });
    for_each_lane(mask, [&](unsigned lane) { tsan::release(channel(lane)); });
  } else {
    const std::uint64_t total = combine(op, mask);
    for_each_lane(mask, [&](unsigned lane) { results_[lane] = total; });
  }
  in_call_ &= ~mask;
  ready_ |= mask;
}

std::uint64_t warp::combine(warp_op op, unsigned mask) const {
  const auto operand = [&](unsigned lane) { return static_cast<std::int64_t>(calls_[lane].value); };
  std::int64_t total = operand(first_lane(mask));
  for_each_lane(mask & (mask - 1), [&](unsigned lane) { total = join(op, total, operand(lane)); });
  return static_cast<std::uint64_t>(total);
}

void warp::report_outsider(unsigned lane, const warp_call& call) {
  fault("wrong mask: lane " + std::to_string(lane) + " calls " + describe(call) + ", which leaves it out");
}

std::string warp::explain_stall() const {
  if (in_call_ == 0) return {};
  const unsigned waiter = first_lane(in_call_);
  const warp_call& call = calls_[waiter];
  unsigned absent = call.mask;
  for_each_lane(in_call_, [&](unsigned lane) {
    if (calls_[lane].mask == call.mask && calls_[lane].op == call.op) absent &= ~(1U << lane);
  });

  const unsigned other = first_lane(absent);
  const std::string scene =
      "lane " + std::to_string(waiter) + " waits in " + describe(call) + ", but lane " + std::to_string(other);
  if (has(at_barrier_, other)) return "deadlock: " + scene + " waits in __syncthreads";
  if (has(in_call_, other)) return "wrong mask or call: " + scene + " waits in " + describe(calls_[other]);
  return "wrong mask: " + scene + (has(lanes_, other) ? " has exited" : " does not exist");
}

}  // namespace simt::detail
