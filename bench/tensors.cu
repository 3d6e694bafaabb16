// Tensors as training and solvers have them: several axes, zips of views, and lists. PyTorch's times for the same rows
// come from torch/tensors.py.
#include <cuda_bf16.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <string>
#include <vector>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_each.cuh>
#include <warpfold/host/reduce.hpp>
#include <warpfold/reducers.hpp>

#include "support/compare.hpp"
#include "support/items.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;
using bf16 = __nv_bfloat16;

template <class T>
const char* const name_of = sizeof(T) == 2 ? "bf16" : (sizeof(T) == 4 ? "float" : "double");

/// The items of one result: `legs` stretches, which start `pitch` apart, of `leg` items that lie `step` apart.
template <class T>
struct group {
  const T* first;
  std::int64_t legs;
  std::int64_t pitch;
  std::int64_t leg;
  std::int64_t step = 1;

  __device__ T operator()(std::int64_t i) const { return first[i / leg * pitch + i % leg * step]; }

  [[nodiscard]] std::vector<T> on_host() const {
    const buffer<T> packed(legs * leg, *this);
    std::vector<T> items(packed.size());
    check(cudaMemcpy(items.data(), packed.begin(), packed.bytes(), cudaMemcpyDeviceToHost));
    return items;
  }
};

/// Whether the first, the middle and the last result have the bits of `want(its number)`.
template <class Result, class Want>
bool has_the_hosts_bits(const buffer<Result>& results, const Want& want) {
  for (const std::int64_t i : {std::int64_t{0}, results.size() / 2, results.size() - 1}) {
    const Result both[] = {results.at(i), want(i)};
    if (std::memcmp(static_cast<const void*>(both), static_cast<const void*>(both + 1), sizeof(Result)) != 0)
      return false;
  }
  return true;
}

template <class T>
void add_batch_norm(std::int64_t images, std::int64_t channels, std::int64_t side, bool channels_last) {
  const std::string shape = std::to_string(channels) + "x" + std::to_string(side) + "x" + std::to_string(side);
  const std::string name =
      std::string(channels_last ? "channels last/" : "NCHW/") + name_of<T> + "/" + std::to_string(images) + "x" + shape;
  add_row("tensors/batch norm/" + name, [=](benchmark::State& state) {
    const std::int64_t pixels = side * side;
    const buffer<T> x(images * channels * pixels, random_item<T>{});
    const buffer<wf::sample_moments> out(channels);
    const std::int64_t step = channels_last ? channels : 1;
    const auto view = wf::strided(x.begin(), {images, channels, side, side},
                                  {channels * pixels, channels_last ? 1 : pixels, side * step, step});
    const auto want = [&](std::int64_t c) {
      const group<T> items = channels_last ? group<T>{x.begin() + c, images * pixels, channels, 1}
                                           : group<T>{x.begin() + c * pixels, images, channels * pixels, pixels};
      return wf::host::reduce(items.on_host(), wf::moments{});
    };
    compare(state, {static_cast<double>(x.bytes() + out.bytes()),
                    [&] { wf::device::reduce_axes(view, {0, 2, 3}, out, wf::moments{}, stream()); },
                    {},
                    [&] { return has_the_hosts_bits(out, want); }});
  });
}

/// A sum of floats over a view without gaps, of which axis 0 or 1 is `kept`.
void add_bent(const std::string& name, cuda::std::array<std::int64_t, 3> extents,
              cuda::std::array<std::int64_t, 3> strides, int kept) {
  const std::string shape =
      std::to_string(extents[0]) + "x" + std::to_string(extents[1]) + "x" + std::to_string(extents[2]);
  add_row("tensors/" + name + "/float/" + shape, [=](benchmark::State& state) {
    const buffer<float> x(extents[0] * extents[1] * extents[2], random_item<float>{});
    const buffer<float> out(extents[kept]);
    const int slow = 1 - kept;
    const auto want = [&](std::int64_t i) {
      const group<float> items{x.begin() + i * strides[kept], extents[slow], strides[slow], extents[2], strides[2]};
      return wf::host::reduce(items.on_host(), wf::sum{});
    };
    const auto view = wf::strided(x.begin(), extents, strides);
    compare(state, {static_cast<double>(x.bytes() + out.bytes()),
                    [&] { wf::device::reduce_axes(view, {slow, 2}, out, wf::sum{}, stream()); },
                    {},
                    [&] { return has_the_hosts_bits(out, want); }});
  });
}

constexpr int side = 16384;

struct alignas(16) eight {
  __nv_bfloat162 pairs[4];
};

/// A block of 256 threads takes 128 x 128 items, and stores one result for each `Height` rows of them.
template <int Height>
__global__ void plain_abs_max(const eight* x, bf16* out) {
  __shared__ float of_warps[8];
  const std::int64_t first_row = blockIdx.y * 128 + threadIdx.x / 16;
  eight loaded[8];
  for (int i = 0; i < 8; ++i) loaded[i] = x[(first_row + 16 * i) * (side / 8) + blockIdx.x * 16 + threadIdx.x % 16];
  __nv_bfloat162 top{};
  for (int i = 0; i < 8; ++i) {
    for (const __nv_bfloat162& pair : loaded[i].pairs) top = __hmax2(top, __habs2(pair));
    if (Height > 1 && i < 7) continue;
    for (int bit = 1; bit < (Height > 1 ? 32 : 16); bit *= 2) top = __hmax2(top, __shfl_xor_sync(~0U, top, bit));
    if (Height == 1 && threadIdx.x % 16 == 0) out[(first_row + 16 * i) * gridDim.x + blockIdx.x] = __hmax(top.x, top.y);
    if (Height == 1) top = __nv_bfloat162{};
  }
  if constexpr (Height > 1) {
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = __bfloat162float(__hmax(top.x, top.y));
    __syncthreads();
    if (threadIdx.x != 0) return;
    float all = 0;
    for (const float each : of_warps) all = fmaxf(all, each);
    out[blockIdx.y * gridDim.x + blockIdx.x] = __float2bfloat16(all);
  }
}

/// Spread over many binades, so that the blocks' maxima differ.
struct heavy_tailed {
  __device__ bf16 operator()(std::int64_t i) const { return __float2bfloat16(__tanf(3.14159F * uniform(i))); }
};

template <int Height>
void add_abs_max() {
  add_row("tensors/abs_max/bf16/blocks of " + std::to_string(Height) + "x128", [](benchmark::State& state) {
    const buffer<bf16> x(std::int64_t{side} * side, heavy_tailed{});
    const buffer<bf16> ours(x.size() / Height / 128);
    const buffer<bf16> theirs(ours.size());
    const cuda::std::mdspan<bf16, cuda::std::dextents<int, 4>> view(x.begin(), side / Height, Height, side / 128, 128);
    const auto plain = [&] {
      plain_abs_max<Height><<<dim3(side / 128, side / 128), 256, 0, stream()>>>(
          reinterpret_cast<const eight*>(x.begin()), theirs.begin());
    };
    compare(state, {static_cast<double>(x.bytes() + ours.bytes()),
                    [&] { wf::device::reduce_axes(view, {1, 3}, ours, wf::abs_max{}, stream()); },
                    {{"plain kernel", plain}},
                    [&] { return all_agree(ours, theirs, ours.size()); }});
  });
}

template <class T>
using wide_t = std::conditional_t<sizeof(T) == 2, float, T>;

template <class T>
struct multiply_pair {
  __host__ __device__ wide_t<T> operator()(const cuda::std::tuple<T, T>& pair) const {
    return static_cast<wide_t<T>>(cuda::std::get<0>(pair)) * static_cast<wide_t<T>>(cuda::std::get<1>(pair));
  }
};

/// A thread sums eight columns of 128 rows, and adds them to `sums` with atomics.
__global__ void plain_column_products(const eight* a, const eight* b, int packs_a_row, float* sums) {
  const unsigned pack = blockIdx.x * blockDim.x + threadIdx.x;
  float2 mine[4] = {};
#pragma unroll 8
  for (int row = 0; row < 128; ++row) {
    const std::int64_t at = (blockIdx.y * std::int64_t{128} + row) * packs_a_row + pack;
    const eight x = a[at];
    const eight y = b[at];
    for (int i = 0; i < 4; ++i) {
      mine[i].x += __low2float(x.pairs[i]) * __low2float(y.pairs[i]);
      mine[i].y += __high2float(x.pairs[i]) * __high2float(y.pairs[i]);
    }
  }
  for (int i = 0; i < 4; ++i) {
    atomicAdd(&sums[8 * pack + 2 * i], mine[i].x);
    atomicAdd(&sums[8 * pack + 2 * i + 1], mine[i].y);
  }
}

template <class T>
struct other_item {
  __device__ T operator()(std::int64_t i) const { return random_item<T>{}(~i); }
};

/// `width` is a multiple of 1,024.
void add_column_products(int height, int width) {
  const std::string shape = std::to_string(height) + "x" + std::to_string(width);
  add_row("tensors/column sums of a product/bf16/" + shape, [=](benchmark::State& state) {
    const buffer<bf16> a(std::int64_t{height} * width, random_item<bf16>{});
    const buffer<bf16> b(a.size(), other_item<bf16>{});
    const buffer<float> ours(width);
    const buffer<float> theirs(width);
    using matrix_view = cuda::std::mdspan<bf16, cuda::std::dextents<int, 2>>;
    const auto both = wf::zip(matrix_view(a.begin(), height, width), matrix_view(b.begin(), height, width));
    const auto plain = [&] {
      check(cudaMemsetAsync(theirs.begin(), 0, theirs.bytes(), stream()));
      plain_column_products<<<dim3(width / 1024, height / 128), 128, 0, stream()>>>(
          reinterpret_cast<const eight*>(a.begin()), reinterpret_cast<const eight*>(b.begin()), width / 8,
          theirs.begin());
    };
    compare(state,
            {static_cast<double>(a.bytes() + b.bytes() + ours.bytes()),
             [&] { wf::device::reduce_axis(both, 0, ours, wf::mapped(multiply_pair<bf16>{}, wf::sum{}), stream()); },
             {{"plain kernel", plain}},
             [&] { return all_agree(ours, theirs, width); }});
  });
}

template <class T>
void add_dot_products(std::int64_t count, std::int64_t n) {
  const std::string shape = std::to_string(count) + "x" + std::to_string(n);
  add_row(std::string("tensors/dot products with one vector/") + name_of<T> + "/" + shape,
          [=](benchmark::State& state) {
            const buffer<T> basis(count * n, random_item<T>{});
            const buffer<T> v(n, other_item<T>{});
            const buffer<T> out(count);
            const auto pairs =
                wf::zip(wf::strided(basis.begin(), {count, n}, {n, 1}), wf::strided(v.begin(), {count, n}, {0, 1}));
            const auto dot = wf::mapped(multiply_pair<T>{}, wf::sum{});
            const auto is_right = [&] {
              const auto last = group<T>{basis.begin() + (count - 1) * n, 1, 0, n}.on_host();
              const auto vector = group<T>{v.begin(), 1, 0, n}.on_host();
              return agree(out.at(count - 1), wf::host::reduce(wf::zip(last, vector), dot));
            };
            compare(state, {static_cast<double>(basis.bytes() + v.bytes()),
                            [&] { wf::device::reduce_axis(pairs, 1, out, dot, stream()); },
                            {},
                            is_right});
          });
}

/// From 2^8 to 2^24 items, evenly spread in the exponent and in a mixed order. torch/tensors.py has the same.
std::int64_t tensor_size(int i) { return static_cast<std::int64_t>(std::exp2(8 + 16.0 * (i * 7 % 300) / 299)); }

template <class T>
void add_norms() {
  add_row(std::string("tensors/norm of each/") + name_of<T> + "/300 tensors", [](benchmark::State& state) {
    // Each starts at a multiple of 256 items, as if it had been allocated alone.
    std::vector<std::int64_t> starts{0};
    for (int i = 0; i < 300; ++i) starts.push_back((starts.back() + tensor_size(i) + 255) / 256 * 256);
    const buffer<T> all(starts.back(), random_item<T>{});
    std::vector<wf::iterator_range<T*>> tensors;
    double bytes = 0;
    for (int i = 0; i < 300; ++i) {
      tensors.push_back(wf::range(all.begin() + starts[i], tensor_size(i)));
      bytes += static_cast<double>(tensor_size(i) * sizeof(T));
    }
    const buffer<float> out(300);
    const auto want = [&](std::int64_t i) {
      return wf::host::reduce(group<T>{tensors[i].first, 1, 0, tensors[i].length}.on_host(), wf::norm{});
    };
    compare(state, {bytes,
                    [&] { wf::device::reduce_each(tensors, out, wf::norm{}, stream()); },
                    {},
                    [&] { return has_the_hosts_bits(out, want); }});
  });
}

struct random_point {
  __device__ float3 operator()(std::int64_t i) const {
    return {uniform(3 * i), uniform(3 * i + 1), uniform(3 * i + 2)};
  }
};

void bounding_boxes(benchmark::State& state) {
  constexpr int boxes = 1 << 21;
  const auto bounds = wf::elementwise(wf::minmax{});
  const buffer<float3> points(std::int64_t{boxes} * 32, random_point{});
  const buffer<wf::reduce_result_t<std::decay_t<decltype(bounds)>, float3>> out(boxes);
  const cuda::std::mdspan<float3, cuda::std::dextents<int, 2>> view(points.begin(), boxes, 32);
  const auto want = [&](std::int64_t box) {
    return wf::host::reduce(group<float3>{points.begin() + 32 * box, 1, 0, 32}.on_host(), bounds);
  };
  compare(state, {static_cast<double>(points.bytes() + out.bytes()),
                  [&] { wf::device::reduce_axis(view, 1, out, bounds, stream()); },
                  {},
                  [&] { return has_the_hosts_bits(out, want); }});
}

template <class T>
void add_training_rows() {
  add_batch_norm<T>(256, 256, 56, false);
  add_batch_norm<T>(256, 1024, 14, false);
  add_batch_norm<T>(256, 2048, 7, false);
  add_batch_norm<T>(2048, 2048, 7, false);
  add_batch_norm<T>(256, 256, 56, true);
  add_norms<T>();
}

const rows registered([] {
  add_training_rows<bf16>();
  add_training_rows<float>();
  add_bent("sum of each channel", {1 << 22, 16, 3}, {48, 3, 1}, 1);
  add_bent("sum of each image, channels last", {256, 256, 3136}, {256 * 3136, 1, 256}, 0);
  add_abs_max<1>();
  add_abs_max<128>();
  add_column_products(32768, 4096);
  add_column_products(131072, 1024);
  add_dot_products<float>(16, 1 << 23);
  add_dot_products<float>(16, 10'000'019);
  add_row("tensors/bounding boxes/float3/groups of 32", bounding_boxes);
});

}  // namespace
