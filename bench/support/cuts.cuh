// Keys and offsets that cut an input into runs or segments.
#pragma once

#include <cstdint>
#include <memory>

#include "support/buffer.cuh"

namespace bench {

/// `n` keys that count up, each starting a new run with probability `1 / mean`.
std::unique_ptr<buffer<int>> keys_with_mean_run(std::int64_t n, double mean);

/// Offsets from 0 to exactly `n`, from as many of `lengths` as that takes. It overwrites `lengths`.
std::unique_ptr<buffer<int>> offsets_from(const buffer<int>& lengths, int n);

/// The same for lengths that are uniform from 0 to `2 * mean`.
std::unique_ptr<buffer<int>> offsets_with_mean(int n, int mean);

/// Fills a buffer of another type from such keys or offsets.
template <class T>
struct converted {
  const int* items;
  __device__ T operator()(std::int64_t i) const { return static_cast<T>(items[i]); }
};

/// The segment that has item `i`.
struct segment_of {
  const int* offsets;
  int segments;
  __device__ int operator()(std::int64_t i) const {
    int below = 0;
    for (int above = segments; above - below > 1;) {
      const int middle = below + (above - below) / 2;
      (offsets[middle] <= i ? below : above) = middle;
    }
    return below;
  }
};

}  // namespace bench
