// The calls that the manual shows, one after another.
#include <cstdint>
#include <cuda/std/mdspan>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;
using example::check;
using example::device_array;

namespace {

bool shapes() {
  const device_array<float> values(std::vector<float>{1, 2, 3, 4, 5, 6});
  const device_array<float> by_segment(3);
  const device_array<float> by_column(3);
  const device_array<int> offsets(std::vector{0, 0, 2, 6});
  float* const pointer = values.begin();
  // [shapes]
  // The values are 1 to 6, and the offsets 0, 0, 2, 6.
  wf::device::reduce_segments(values, offsets, by_segment, wf::sum{});  // 0, 3, 18

  const cuda::std::mdspan<float, cuda::std::dextents<int, 2>> matrix(pointer, 2, 3);  // A raw float*.
  wf::device::reduce_axis(matrix, 0, by_column, wf::sum{});                           // 5, 7, 9
  // [/shapes]
  return by_segment.to_host() == std::vector<float>{0, 3, 18} && by_column.to_host() == std::vector<float>{5, 7, 9};
}

struct multiply {
  __host__ __device__ float operator()(cuda::std::tuple<float, float> pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

bool zipped_views() {
  const device_array<float> a(std::vector<float>{1, 2, 3, 4, 5, 6});
  const device_array<float> x(std::vector<float>{1, 10, 100});
  const device_array<float> y(2);
  // [zipped]
  // A matrix times a vector: the rows are (1, 2, 3) and (4, 5, 6), and x is (1, 10, 100).
  const auto rows = wf::strided(a.begin(), {2, 3}, {3, 1});
  const auto x_in_each_row = wf::strided(x.begin(), {2, 3}, {0, 1});
  wf::device::reduce_axis(wf::zip(rows, x_in_each_row), 1, y, wf::mapped(multiply{}, wf::sum{}));  // 321, 654
  // [/zipped]
  return y.to_host() == std::vector<float>{321, 654};
}

bool graphs() {
  const device_array<float> in(std::vector<float>(1 << 20, 1));
  const device_array<float> out(1);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  example::check(cudaStreamCreate(&stream));
  // [workspace]
  wf::workspace workspace(1 << 20);  // Or empty: it grows with the calls.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  wf::device::reduce_into(in, out.begin(), wf::sum{}, {stream, workspace});
  check(cudaStreamEndCapture(stream, &graph));
  // [/workspace]
  example::check(cudaGraphInstantiate(&executable, graph));
  example::check(cudaGraphLaunch(executable, stream));
  const bool right = out.to_host()[0] == 1 << 20;
  example::check(cudaGraphExecDestroy(executable));
  example::check(cudaGraphDestroy(graph));
  example::check(cudaStreamDestroy(stream));
  return right;
}

// [kernel]
using sum_scratch = wf::grid::scratch<wf::sum<>, int>;  // Made on the host: sum_scratch scratch(blocks);

__global__ void sum_odd(const int* items, int n, std::int64_t* total, sum_scratch::view_type scratch) {
  wf::partial<wf::sum<>, int> mine;
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < n; i += gridDim.x * blockDim.x) {
    if (items[i] % 2 != 0) mine.add(items[i]);
  }
  wf::grid::reduce_into(mine, total, wf::sum{}, scratch);
}
// [/kernel]

bool kernels() {
  std::vector<int> items(10000);
  std::int64_t expected = 0;
  for (int i = 0; i < 10000; ++i) {
    items[i] = i * 7;
    if (items[i] % 2 != 0) expected += items[i];
  }
  const device_array<int> in(items);
  const device_array<std::int64_t> total(1);
  const sum_scratch scratch(7);
  sum_odd<<<7, 100>>>(in.begin(), 10000, total.begin(), scratch.view());
  return total.to_host()[0] == expected;
}

}  // namespace

int main() {
  return example::run([] { return shapes() && zipped_views() && graphs() && kernels(); });
}
