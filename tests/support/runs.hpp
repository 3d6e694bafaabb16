// Ways to cut an input into runs or segments.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>
#include <warpfold/gpu/tuning/groups.hpp>

#include "support/data.hpp"

namespace test {

/// Offsets from 0 to `n`, of segments whose lengths are `length(0)`, `length(1)` and so on.
template <class Length>
std::vector<std::int64_t> offsets_with(std::int64_t n, Length length) {
  std::vector<std::int64_t> offsets{0};
  for (std::int64_t s = 0; offsets.back() < n; ++s) {
    offsets.push_back(std::min<std::int64_t>(n, offsets.back() + length(s)));
  }
  return offsets;
}

/// Non-empty runs of every kind: single items, short, long, skewed, one for all, and ones that end on, just before and
/// just after the edges of packs, warps and tiles.
inline std::vector<std::vector<std::int64_t>> cuts_of(std::int64_t n) {
  std::vector<std::vector<std::int64_t>> cuts;
  for (const std::int64_t most : {1, 3, 14, 60, 3000, 100000}) {
    cuts.push_back(offsets_with(n, [&](std::int64_t s) { return 1 + hash(s + most) % most; }));
  }
  cuts.push_back(offsets_with(n, [&](std::int64_t /*s*/) { return n; }));
  cuts.push_back(offsets_with(n, [](std::int64_t s) { return 1 + 100000 / (1 + hash(s) % 100000); }));
  for (const std::int64_t edge : {16, 256, 1024, 8192}) {
    for (const std::int64_t off : {-1, 0, 1}) {
      cuts.push_back(offsets_with(n, [&](std::int64_t s) { return s == 0 ? edge + off : edge << hash(s) % 3; }));
    }
  }
  return cuts;
}

/// `offsets`, and then as many empty segments as make them too many for a warp or a block each.
template <class Offset>
std::vector<Offset> among_many(std::vector<Offset> offsets) {
  offsets.resize(std::max<std::size_t>(offsets.size(), warpfold::gpu::tuning::max_few_segments + 2), offsets.back());
  return offsets;
}

/// Each item's key is the number of its run.
inline std::vector<int> keys_of(const std::vector<std::int64_t>& offsets) {
  std::vector<int> keys;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) keys.resize(offsets[s + 1], static_cast<int>(s));
  return keys;
}

/// `result(begin, end)` for each segment.
template <class Result>
auto for_segments(const std::vector<std::int64_t>& offsets, Result result) {
  return generate(static_cast<std::int64_t>(offsets.size()) - 1,
                  [&](std::int64_t s) { return result(offsets[s], offsets[s + 1]); });
}

/// The offsets of the runs of equal keys.
template <class Key>
std::vector<std::int64_t> runs_of(const std::vector<Key>& keys) {
  std::vector<std::int64_t> offsets{0};
  for (std::size_t i = 1; i <= keys.size(); ++i) {
    if (i == keys.size() || !(keys[i - 1] == keys[i])) offsets.push_back(static_cast<std::int64_t>(i));
  }
  return offsets;
}

}  // namespace test
