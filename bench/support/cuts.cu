#include <cub/device/device_scan.cuh>

#include "support/compare.hpp"
#include "support/cuts.cuh"

namespace bench {
namespace {

struct add_up_to {
  int limit;
  __device__ int operator()(int a, int b) const { return a > limit - b ? limit : a + b; }
};

/// Replaces each item with the sum of those before it, or with `limit` if that is less.
void sum_before(const buffer<int>& items, int limit) {
  cub_peer("", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveScan(scratch, bytes, items.begin(), add_up_to{limit}, 0, items.size(), stream());
  }).enqueue();
}

}  // namespace

std::unique_ptr<buffer<int>> keys_with_mean_run(std::int64_t n, double mean) {
  const double threshold = 0x1p32 / mean;
  auto keys = std::make_unique<buffer<int>>(
      n, [=] __device__(std::int64_t i) -> int { return hash(7 * i + 1) + 1.0 <= threshold ? 1 : 0; });
  sum_before(*keys, INT32_MAX);
  return keys;
}

std::unique_ptr<buffer<int>> offsets_from(const buffer<int>& lengths, int n) {
  sum_before(lengths, n);
  std::int64_t low = 0;
  std::int64_t last = lengths.size() - 1;
  while (low < last) {
    const std::int64_t middle = (low + last) / 2;
    if (lengths.at(middle) < n) {
      low = middle + 1;
    } else {
      last = middle;
    }
  }
  const int* sums = lengths.begin();
  return std::make_unique<buffer<int>>(last + 1,
                                       [=] __device__(std::int64_t i) -> int { return i == last ? n : sums[i]; });
}

std::unique_ptr<buffer<int>> offsets_with_mean(int n, int mean) {
  const auto length = [=] __device__(std::int64_t i) -> int { return static_cast<int>(hash(i) % (2 * mean + 1)); };
  return offsets_from(buffer<int>(std::int64_t{2} * (n / mean) + 2, length), n);
}

}  // namespace bench
