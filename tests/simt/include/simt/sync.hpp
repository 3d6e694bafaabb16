// The intrinsics in which threads meet: barriers, shuffles, votes and warp reductions.
#pragma once

#include <cstdint>
#include <type_traits>

namespace simt::detail {

enum class warp_op : std::uint8_t {
  shfl,
  shfl_up,
  shfl_down,
  shfl_xor,
  syncwarp,
  ballot,
  any,
  all,
  reduce_add,
  reduce_min,
  reduce_max,
  reduce_and,
  reduce_or,
  reduce_xor,
};

struct barrier_tally {
  int threads = 0;
  int votes = 0;
};

/// `line` tells one barrier in the source from another.
barrier_tally sync_block(bool vote, int line);
std::uint64_t shuffle_bits(warp_op op, unsigned mask, std::uint64_t bits, unsigned operand, int width);

/// Promotes small integers, as CUDA's overloads do.
template <class T>
auto shuffle(warp_op op, unsigned mask, T value, unsigned operand, int width) {
  auto promoted = +value;
  static_assert(std::is_arithmetic_v<decltype(promoted)> && sizeof promoted <= 8, "CUDA cannot shuffle this type");
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &promoted, sizeof promoted);
  bits = shuffle_bits(op, mask, bits, operand, width);
  __builtin_memcpy(&promoted, &bits, sizeof promoted);
  return promoted;
}

}  // namespace simt::detail

inline void __syncthreads(int line = __builtin_LINE()) { simt::detail::sync_block(false, line); }
inline int __syncthreads_count(int predicate, int line = __builtin_LINE()) {
  return simt::detail::sync_block(predicate != 0, line).votes;
}
inline int __syncthreads_or(int predicate, int line = __builtin_LINE()) {
  return simt::detail::sync_block(predicate != 0, line).votes != 0 ? 1 : 0;
}
inline int __syncthreads_and(int predicate, int line = __builtin_LINE()) {
  const simt::detail::barrier_tally tally = simt::detail::sync_block(predicate != 0, line);
  return tally.votes == tally.threads ? 1 : 0;
}

/// Unlike the other calls, accepts a full mask in a partial warp, since that is its default.
void __syncwarp(unsigned mask = ~0U);

template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return simt::detail::shuffle(simt::detail::warp_op::shfl, mask, value, static_cast<unsigned>(source), width);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return simt::detail::shuffle(simt::detail::warp_op::shfl_up, mask, value, delta, width);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return simt::detail::shuffle(simt::detail::warp_op::shfl_down, mask, value, delta, width);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  return simt::detail::shuffle(simt::detail::warp_op::shfl_xor, mask, value, static_cast<unsigned>(lane_mask), width);
}

unsigned __ballot_sync(unsigned mask, int predicate);
int __any_sync(unsigned mask, int predicate);
int __all_sync(unsigned mask, int predicate);

int __reduce_add_sync(unsigned mask, int value);
int __reduce_min_sync(unsigned mask, int value);
int __reduce_max_sync(unsigned mask, int value);
unsigned __reduce_add_sync(unsigned mask, unsigned value);
unsigned __reduce_min_sync(unsigned mask, unsigned value);
unsigned __reduce_max_sync(unsigned mask, unsigned value);
unsigned __reduce_and_sync(unsigned mask, unsigned value);
unsigned __reduce_or_sync(unsigned mask, unsigned value);
unsigned __reduce_xor_sync(unsigned mask, unsigned value);
