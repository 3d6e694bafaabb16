// A long integer that threads add to by atomics. Its `Count` signed digits lie 32 bits apart, and it wraps after them.
// A digit that overflows hands a carry on, which is rare. With unsigned digits, each change of the total's sign would
// ripple through all of them. In global memory a digit has 64 bits, so that one atomic takes a whole addend.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/bin_place.cuh>

namespace warpfold::detail {

template <gpu::memory Where, int Count>
class atomic_digits {
  static constexpr bool is_narrow = Where == gpu::memory::shared;
  using digit = std::conditional_t<is_narrow, std::int32_t, std::int64_t>;
  using word = gpu::atomic_word_t<digit>;

 public:
  /// An addition under way: `rest << 32 next` is still to be added.
  struct progress {
    int next;
    std::int64_t rest;
    /// Whether it has brought a digit back to zero.
    bool has_cancelled = false;
  };

  __device__ explicit atomic_digits(const gpu::bin_place<Where>& at) : at_(at) {}

  /// The atomics that nearly every `x << 32 i` needs, with no branch. Requires `i + 1 < Count`, and that `x` is under
  /// 2^62 in size.
  [[nodiscard]] __device__ progress start(int i, std::int64_t x) const {
    return is_narrow ? step(step({i, x})) : step({i, x});
  }

  /// Whether `start` has left nothing to add.
  static __device__ bool is_complete(const progress& sum) { return static_cast<digit>(sum.rest) == 0; }

  /// Adds the rest. Returns `has_cancelled`.
  __device__ bool complete(progress sum) const {
    WARPFOLD_UNROLL_BY(1)
    while (sum.rest != 0 && sum.next < Count) sum = step(sum);
    return sum.has_cancelled;
  }

  /// Adds any `x` to the last two of some narrow digits, which hand on no carry.
  __device__ void add_to_last_two(std::int64_t x) const {
    if (const progress sum = step({Count - 2, x}); !is_complete(sum)) step(sum);
  }

  /// Adds the lowest `Count` words of an integer in two's complement. Returns `has_cancelled`.
  __device__ bool add(const std::uint32_t* words) const {
    progress sum{0, 0};
    WARPFOLD_UNROLL_BY(unrolled)
    for (int i = 0; i < Count; ++i) {
      // Words that only repeat the sign become zeros.
      sum.rest += std::int64_t{static_cast<std::int32_t>(words[i])} + (i > 0 ? words[i - 1] >> 31 : 0);
      sum.next = i;
      if (sum.rest != 0) sum = step(sum);
    }
    return sum.has_cancelled;
  }

  [[nodiscard]] __device__ bool is_blank() const {
    word any = 0;
    WARPFOLD_UNROLL_BY(unrolled)
    for (int i = 0; i < Count; ++i) any |= *at_.template word<word>(i);
    return any == 0;
  }

  /// Writes the lowest `Count` words of the total, and returns the next.
  __device__ std::uint32_t load(std::uint32_t* words) const {
    std::int64_t carry = 0;
    WARPFOLD_UNROLL_BY(unrolled)
    for (int i = 0; i < Count; ++i) {
      const std::int64_t x = static_cast<digit>(*at_.template word<word>(i));
      carry += static_cast<std::uint32_t>(x);
      words[i] = static_cast<std::uint32_t>(carry);
      carry = (carry >> 32) + (x >> 32);
    }
    return static_cast<std::uint32_t>(carry);
  }

 private:
  /// A short integer's words stay in registers. A long one's stay in a loop, which keeps the code small.
  static constexpr int unrolled = Count <= 16 ? Count : 1;

  /// One atomic. It only keeps the additions apart: a barrier, or the end of the kernel, publishes them.
  __device__ progress step(const progress& sum) const {
    const auto x = static_cast<word>(sum.rest);
    const word before = atomicAdd(at_.template word<word>(sum.next), x);
    const word after = before + x;
    std::int64_t rest = 0;
    if constexpr (is_narrow) {
      // What the signed digit has not kept: `before + sum.rest` over 2^32, rounded to the nearest.
      rest = static_cast<std::int64_t>(static_cast<std::uint64_t>(sum.rest) + (before ^ 0x80000000U)) >> 32;
    } else if (static_cast<digit>((before ^ after) & (x ^ after)) < 0) {
      rest = sum.rest < 0 ? -(std::int64_t{1} << 32) : std::int64_t{1} << 32;
    }
    return {sum.next + 1, rest, sum.has_cancelled || (after == 0 && x != 0)};
  }

  gpu::bin_place<Where> at_;
};

__host__ __device__ constexpr int digit_bytes(gpu::memory where) { return where == gpu::memory::shared ? 4 : 8; }

}  // namespace warpfold::detail
