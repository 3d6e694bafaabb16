// LayerNorm in a kernel of your own, on `partial<moments>`. The kernel is in support/layer_norm.cuh.
#include "support/layer_norm.cuh"

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <vector>

#include "support/example.cuh"

namespace {

bool agrees_with_the_cpu(int rows, int width) {
  std::vector<__nv_bfloat16> x(static_cast<std::size_t>(rows) * width);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = __float2bfloat16(100 + 5 * std::sin(static_cast<float>(i)));
  const example::device_array<__nv_bfloat16> in(x);
  const example::device_array<__nv_bfloat16> out(x.size());
  example::layer_norm(in.begin(), out.begin(), rows, width);

  const std::vector<__nv_bfloat16> got = out.to_host();
  int wrong = 0;
  for (int first = 0; first < rows * width; first += width) {
    const auto item = [&](int i) { return double{__bfloat162float(x[first + i])}; };
    double mean = 0;
    double variance = 0;
    for (int i = 0; i < width; ++i) mean += item(i) / width;
    for (int i = 0; i < width; ++i) variance += (item(i) - mean) * (item(i) - mean) / width;
    for (int i = 0; i < width; ++i) {
      const double want = (item(i) - mean) / std::sqrt(variance + 1e-5);
      wrong += std::abs(__bfloat162float(got[first + i]) - want) < 1e-2 ? 0 : 1;
    }
  }
  std::printf("%d rows of %d: %d entries differ from the CPU's\n", rows, width, wrong);
  return wrong == 0;
}

}  // namespace

int main() {
  return example::run([] {
    return agrees_with_the_cpu(2, 40) && agrees_with_the_cpu(7, 768) && agrees_with_the_cpu(5, 1288) &&
           agrees_with_the_cpu(3, 11'008) && agrees_with_the_cpu(3, 16'384);
  });
}
