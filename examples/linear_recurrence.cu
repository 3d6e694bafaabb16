// A loop's step, `a + 20 * b`, is not associative, so no parallel reduction can run it as written. The operator check
// says so, and `lift` turns it, or any linear recurrence, into a reducer that gives the loop's result.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cuda/std/tuple>
#include <numeric>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

// [weighted]
/// The loop multiplies every item but the first by 20, and adds them. Only the adding is a join.
struct weighted_sum {
  __host__ __device__ int lift(int x, std::int64_t index) const { return index == 0 ? x : 20 * x; }
  __host__ __device__ int operator()(int a, int b) const { return a + b; }
};
// [/weighted]

// [recurrence]
/// h = decay * h + input for each item in turn. Each step is a map of h, and joining maps is associative.
struct recurrence {
  struct map {
    double scale;
    double offset;
  };
  double start;

  __host__ __device__ map lift(cuda::std::tuple<double, double> item) const {
    return {cuda::std::get<0>(item), cuda::std::get<1>(item)};
  }
  __host__ __device__ map operator()(map f, map g) const { return {g.scale * f.scale, g.scale * f.offset + g.offset}; }
  __host__ __device__ double finish(map f) const { return f.scale * start + f.offset; }
  __host__ __device__ map identity() const { return {1, 0}; }
};
// [/recurrence]

std::vector<int> one_to(std::size_t n) {
  std::vector<int> items(n);
  std::iota(items.begin(), items.end(), 1);
  return items;
}

bool mistake_is_reported() {
  const example::device_array<int> items(one_to(10));
  // [check]
  const auto step = [] __device__(int a, int b) { return a + 20 * b; };
  const wf::law_report report = wf::device::check_operator(items, step);
  if (!report.ok()) std::puts(report.message().c_str());
  // [/check]
  try {
    wf::device::reduce(items, step);
  } catch (const wf::law_error& error) {
    std::printf("\nreduce notices too:\n%s\n\n", error.what());
    return !report.ok();
  }
  return false;
}

bool weighted_sum_gives(std::size_t n, int looped) {
  const int got = wf::device::reduce(example::device_array<int>(one_to(n)), weighted_sum{});
  std::printf("With lift, 1 to %zu gives %d; the loop gives %d\n", n, got, looped);
  return got == looped;
}

bool recurrence_matches_the_loop() {
  std::vector<double> decays;
  std::vector<double> inputs;
  double looped = 5;
  for (int i = 0; i < 1'000'000; ++i) {
    decays.push_back(1 - 1e-6 * (i % 3));
    inputs.push_back(1e-5 * (i % 7));
    looped = decays.back() * looped + inputs.back();
  }
  const example::device_array<double> decay(decays);
  const example::device_array<double> input(inputs);
  // [solve]
  const double last = wf::device::reduce(wf::zip(decay, input), recurrence{5});
  // [/solve]
  std::printf("The recurrence ends at %.6f; the loop gives %.6f\n", last, looped);
  return std::abs(last - looped) <= 1e-9 * looped;
}

}  // namespace

int main() {
  return example::run([] {
    return mistake_is_reported() && weighted_sum_gives(10, 1081) && weighted_sum_gives(100, 100981) &&
           recurrence_matches_the_loop();
  });
}
