// A large float sum and a reduction whose order matters: on the GPU, or on the CPU if there is none.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

/// One step of a rolling hash, h -> a * h + b. Steps compose, but do not commute.
struct step {
  std::uint32_t a;
  std::uint32_t b;
};

struct then {
  __host__ __device__ step operator()(step f, step g) const { return {g.a * f.a, g.a * f.b + g.b}; }
};

template <class Reducer, class T>
auto reduce_and_time(const char* what, const std::vector<T>& items, Reducer reducer) {
  const auto report = [&](double microseconds) {
    const auto bytes = static_cast<double>(items.size() * sizeof(T));
    std::printf("%s: %zu items in %.0f us, %.1f GB/s\n", what, items.size(), microseconds, bytes / microseconds / 1e3);
  };
  if (!example::has_gpu()) {
    const auto start = std::chrono::steady_clock::now();
    const auto result = wf::host::reduce(items, reducer);
    report(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    return result;
  }
  const example::device_array<T> in(items);
  const example::device_array<T> out(1);
  report(example::microseconds([&] { wf::device::reduce_into(in, out.begin(), reducer); }));
  return wf::device::reduce(in, reducer);
}

bool demo() {
  cudaDeviceProp gpu{};
  if (example::has_gpu()) example::check(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s\n\n", example::has_gpu() ? gpu.name : "There is no GPU, so this runs warpfold::host on the CPU.");

  const std::vector<float> tenths(100'000'000, 0.1F);
  const float sum = reduce_and_time("Float sum", tenths, wf::sum{});
  float looped_sum = 0;
  for (const float tenth : tenths) looped_sum += tenth;
  std::printf("  10^8 times 0.1 is %.1f; a loop gives %.1f\n", sum, looped_sum);

  std::vector<step> steps;
  std::uint32_t looped_hash = 0;
  for (std::uint32_t i = 0; i < 50'000'000; ++i) {
    steps.push_back({31, i});
    looped_hash = 31 * looped_hash + i;
  }
  const std::uint32_t hash = reduce_and_time("Rolling hash", steps, then{}).b;
  std::printf("  the hash is %u; a loop gives %u\n", hash, looped_hash);

  return sum > 9'999'990 && sum < 10'000'010 && sum == wf::host::reduce(tenths, wf::sum{}) && hash == looped_hash;
}

}  // namespace

int main() { return example::report(demo); }
