// Indices in the patterns that take different paths, and the groups that they make.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/data.hpp"

namespace test {

enum class pattern : std::uint8_t { uniform, zipf, sorted, short_runs, mostly_one, all_one, far_apart };

inline constexpr pattern patterns[] = {pattern::uniform,    pattern::zipf,    pattern::sorted,   pattern::short_runs,
                                       pattern::mostly_one, pattern::all_one, pattern::far_apart};

template <class Index = int>
std::vector<Index> indices_in(pattern kind, std::int64_t n, std::int64_t bins) {
  const auto index = [&](std::int64_t i) -> std::int64_t {
    switch (kind) {
      case pattern::uniform:
        return hash(i) % bins;
      case pattern::zipf:
        return hash(static_cast<std::uint64_t>(std::pow(bins, hash(i) * 0x1p-32))) % bins;
      case pattern::sorted:
        return i * bins / n;
      case pattern::short_runs:
        return hash(i / 37) % bins;
      case pattern::mostly_one:
        return hash(~i) % 10 == 0 ? hash(i) % bins : bins - 1;
      case pattern::all_one:
        return bins / 2;
      default:
        return hash(i) % 3 * (bins - 1) / 2;
    }
  };
  return generate(n, [&](std::int64_t i) { return static_cast<Index>(index(i)); });
}

/// The items of each bin, in their order.
template <class Index, class T>
std::vector<std::vector<T>> items_by_bin(const std::vector<Index>& indices, const std::vector<T>& items,
                                         std::int64_t bins) {
  std::vector<std::vector<T>> groups(static_cast<std::size_t>(bins));
  for (std::size_t i = 0; i < items.size(); ++i) groups[static_cast<std::size_t>(indices[i])].push_back(items[i]);
  return groups;
}

}  // namespace test
