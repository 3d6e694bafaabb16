// The validity bits of a pack's items, as one word. Only bytes that hold a wanted bit are read.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::gpu {

/// Bit `i` says whether item `offset + i` is valid, for `i` below `count`, which is at most `N`. Higher bits may be
/// anything. `Aligned` promises that the bits begin at a multiple of `N`, or of 8.
template <int N, bool Aligned = false>
__device__ std::uint32_t validity_bits(const detail::validity& first, std::int64_t offset, int count = N) {
  static_assert(N <= 32);
  const std::int64_t at = first.bit_in_byte() + offset;
  const int skew = Aligned && N >= 8 ? 0 : static_cast<int>(at & 7);
  constexpr int most = (N + (Aligned ? 7 : 14)) / 8;
  std::conditional_t<(most > 4), std::uint64_t, std::uint32_t> bits = 0;
  WARPFOLD_UNROLL
  for (int i = 0; i < most; ++i) {
    // A guard on each load is a predicate. One around them all would be a branch, which waits for them.
    const bool is_read = first.bitmap != nullptr && (Aligned || (count > 0 && 8 * i < skew + count));
    bits |= decltype(bits){is_read ? first.byte()[(at >> 3) + i] : 0xffU} << (8 * i);
  }
  return static_cast<std::uint32_t>(bits >> skew);
}

}  // namespace warpfold::gpu
