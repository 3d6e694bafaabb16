// The README's first example.
#include <thrust/device_vector.h>

#include <cstdio>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace {

bool quick_start() {
  // [use]
  namespace wf = warpfold;  // With <warpfold/warpfold.cuh> and <thrust/device_vector.h>
  const thrust::device_vector<float> prices{3, 1, 4, 1, 5};
  const float total = wf::device::reduce(prices, wf::sum{});        // 14, with the same bits on any GPU
  const auto highest = wf::device::reduce(prices, wf::argmax{});    // {5, 4}: the value and its index
  const auto latest = [] __device__(float, float b) { return b; };  // Your operator need not commute.
  const float last = wf::device::reduce(prices, latest);            // 5

  const thrust::device_vector<int> days{1, 1, 2, 2, 2};
  thrust::device_vector<int> day(5);
  thrust::device_vector<double> average(5);
  const auto runs = wf::device::reduce_by_key(days, prices, day, average, wf::mean{});  // 2 runs: 2.0, 3.33
  // [/use]

  std::printf("total %g, highest %g, last %g\n", total, highest.value, last);
  const std::vector<float> on_cpu{3, 1, 4, 1, 5};
  return total == wf::host::reduce(on_cpu, wf::sum{}) && highest.index == 4 && last == on_cpu.back() && runs == 2 &&
         day[1] == 2 && average[1] == 10.0 / 3;
}

}  // namespace

int main() { return example::run(quick_start); }
