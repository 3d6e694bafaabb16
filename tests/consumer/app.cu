// A user's CUDA program, built with no flags but those of the target.
#include <cstddef>
#include <cstdio>
#include <numeric>

#include <warpfold/warpfold.cuh>

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("Skipped: there is no GPU.");
    return 77;
  }

  constexpr std::size_t count = 1000;
  int* items = nullptr;
  if (cudaMallocManaged(&items, count * sizeof(int)) != cudaSuccess) return 1;
  std::iota(items, items + count, 1);

  const auto total = warpfold::device::reduce(warpfold::range(items, count), warpfold::sum{});
  std::printf("1 + ... + 1000 = %lld\n", static_cast<long long>(total));
  cudaFree(items);
  return total == 500500 ? 0 : 1;
}
