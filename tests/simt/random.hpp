#pragma once

#include <cstdint>

namespace simt::detail {

/// A linear congruential generator: cheap enough for every switch, and the same under every standard library.
class random_source {
 public:
  random_source() = default;
  random_source(std::uint64_t seed, std::uint64_t stream) : state_(scramble(scramble(seed) + stream)) {}

  /// A number in [0, n).
  unsigned below(unsigned n) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<unsigned>((state_ >> 32) * n >> 32);
  }

  bool one_in(unsigned n) { return below(n) == 0; }

  /// The position of one of the set bits of `mask`, which is not 0.
  unsigned bit_of(unsigned mask) {
    const unsigned from = below(32);
    const std::uint64_t twice = std::uint64_t{mask} << 32 | mask;
    return (from + static_cast<unsigned>(__builtin_ctzll(twice >> from))) % 32;
  }

 private:
  /// SplitMix64's finaliser, so that neighbouring seeds give unrelated schedules.
  static std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
  }

  std::uint64_t state_ = 0;
};

}  // namespace simt::detail
