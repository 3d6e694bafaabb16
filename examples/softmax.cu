// The softmax of each row of a matrix, with a block for each row.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

__global__ void softmax_in_place(float* matrix, int columns) {
  float* x = matrix + std::size_t{blockIdx.x} * columns;
  const auto row = wf::range(x, columns);
  // Taking off the greatest item keeps exp from overflowing.
  const float greatest = wf::block::reduce_range(row, wf::max{});
  const auto weight = [greatest](float item) { return expf(item - greatest); };
  const float total = wf::block::reduce_range(row, wf::mapped(weight, wf::sum{}));
  for (int i = threadIdx.x; i < columns; i += blockDim.x) x[i] = weight(x[i]) / total;
}

bool agrees_with_the_cpu(int rows, int columns) {
  std::vector<float> x(rows * columns);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 200 + 5 * std::sin(static_cast<float>(i));
  const example::device_array<float> matrix(x);
  softmax_in_place<<<rows, 128>>>(matrix.begin(), columns);

  const std::vector<float> got = matrix.to_host();
  int wrong = 0;
  for (int first = 0; first < rows * columns; first += columns) {
    double total = 0;
    for (int i = first; i < first + columns; ++i) total += std::exp(double{x[i]});
    for (int i = first; i < first + columns; ++i) {
      const bool close = std::abs(got[i] * total / std::exp(double{x[i]}) - 1) < 1e-5;
      if (!close) ++wrong;
    }
  }
  std::printf("%d rows of %d: %d entries differ from the CPU's\n", rows, columns, wrong);
  return wrong == 0;
}

}  // namespace

int main() {
  return example::run(
      [] { return agrees_with_the_cpu(3, 1) && agrees_with_the_cpu(500, 77) && agrees_with_the_cpu(20, 50'257); });
}
