// Gradient clipping: the norm of each tensor of a model, then of all together, with no trip to the host in between.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <deque>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/device/reduce_each.cuh>
#include <warpfold/reducers.hpp>

#include "support/example.cuh"

namespace wf = warpfold;
using example::device_array;

int main() {
  return example::run([] {
    // These gradients have exploded: their squares overflow a float.
    std::deque<device_array<float>> gradients;
    double squares = 0;
    for (int layer = 0; layer < 12; ++layer) {
      for (const std::size_t size : {256 * 768, 768, 256 * 1024, 1024, 1}) {
        std::vector<float> gradient(size);
        for (std::size_t i = 0; i < size; ++i) gradient[i] = 1e22F * std::cos(static_cast<float>(i + layer));
        for (const double item : gradient) squares += item * item;
        gradients.emplace_back(gradient);
      }
    }
    const device_array<float> norms(gradients.size());
    const device_array<float> total(1);

    // [norms]
    wf::device::reduce_each(gradients, norms, wf::norm{});
    wf::device::reduce_into(norms, total.begin(), wf::norm{});
    // [/norms]

    const double got = total.to_host()[0];
    const double want = std::sqrt(squares);
    std::printf("The norm of %zu tensors is %.7g; the CPU's is %.7g\n", gradients.size(), got, want);
    return std::abs(got - want) < 2e-7 * want;
  });
}
