// Seeded inputs, and the lengths at which to try them.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>
#include <warpfold/core/config.hpp>

namespace test {

#ifdef WARPFOLD_SIMULATOR
inline constexpr bool on_simulator = true;
#else
inline constexpr bool on_simulator = false;
#endif

/// `small` on the simulator, `large` on a GPU.
constexpr std::int64_t scaled(std::int64_t small, std::int64_t large) { return on_simulator ? small : large; }

WARPFOLD_HOST_DEVICE constexpr std::uint32_t hash(std::uint64_t x) {
  x = (x + 1) * 0xd1342543de82ef95ULL;
  x = (x ^ x >> 32) * 0xaf251af3b0f025b5ULL;
  return static_cast<std::uint32_t>((x ^ x >> 29) >> 24);
}

/// `make(0)` to `make(n - 1)`.
template <class Make>
auto generate(std::int64_t n, Make make) {
  std::vector<decltype(make(std::int64_t{}))> items;
  items.reserve(static_cast<std::size_t>(n));
  for (std::int64_t i = 0; i < n; ++i) items.push_back(make(i));
  return items;
}

/// Of both signs and over six binades, so that any other grouping of a sum rounds differently.
template <class T>
std::vector<T> noise(std::int64_t n, std::uint64_t seed = 0) {
  return generate(n, [&](std::int64_t i) {
    const std::uint32_t bits = hash(i + (seed << 40));
    return static_cast<T>((bits / 2147483647.0 - 1) * (1 << bits % 6));
  });
}

/// Every length up to `dense`; each power of two up to `limit`, and three times it, plus and minus one, which covers
/// the edges of every tile and path; and some seeded lengths between.
inline std::vector<std::int64_t> lengths(std::int64_t dense, std::int64_t limit) {
  std::set<std::int64_t> all;
  for (std::int64_t n = 1; n <= dense; ++n) all.insert(n);
  for (std::int64_t p = 2; p <= limit; p *= 2) {
    all.insert({p - 1, p, p + 1, p / 2 + hash(p) % (p / 2)});
    if (3 * p <= limit) all.insert({3 * p - 1, 3 * p, 3 * p + 1});
  }
  return {all.begin(), all.end()};
}

}  // namespace test
