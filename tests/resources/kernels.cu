// Kernels whose resources `check.cmake` reads. They are compiled, never run.
#include <cuda_bf16.h>

#include <cstdint>
#include <new>
#include <warpfold/block/reduce.cuh>
#include <warpfold/block/reduce_by_key.cuh>
#include <warpfold/block/reduce_range.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/grid/reduce.cuh>
#include <warpfold/reducers.hpp>
#include <warpfold/warp/reduce.cuh>
#include <warpfold/warp/reduce_by_key.cuh>
#include <warpfold/warp/reduce_range.cuh>

namespace wf = warpfold;

template <class Reducer, class Item>
using result = wf::reduce_result_t<Reducer, Item>;

/// The calls that take one value from each thread.
template <class Reducer, class Item>
__global__ void user_threads(const Item* in, const int* keys, int call, result<Reducer, Item>* out) {
  const auto x = [&] { return in[threadIdx.x]; };
  const auto store = [&](const result<Reducer, Item>& value) { ::new (out + threadIdx.x) auto(value); };
  if (call == 0) return store(wf::warp::reduce(x(), Reducer{}));
  if (call == 1) return store(wf::warp::reduce<7>(x(), Reducer{}));
  if (call == 2) return store(wf::warp::reduce_lanes(*keys, x(), Reducer{}));
  if (call == 3) return store(wf::block::reduce(x(), Reducer{}));
  if (call == 4) return store(wf::warp::reduce_by_key(keys[threadIdx.x], x(), Reducer{}).value);
  store(wf::block::reduce_by_key(keys[threadIdx.x], x(), Reducer{}).value);
}

template <class Reducer, class Item>
__global__ void user_warp_range(const Item* in, std::int64_t n, result<Reducer, Item>* out) {
  ::new (out + threadIdx.x) auto(wf::warp::reduce_range(wf::range(in + threadIdx.x / 32 * n, n), Reducer{}));
}

template <class Reducer, class Item>
__global__ void user_block_range(const Item* in, std::int64_t n, result<Reducer, Item>* out) {
  ::new (out + threadIdx.x) auto(wf::block::reduce_range(wf::range(in + blockIdx.x * n, n), Reducer{}));
}

template <class Reducer, class Item>
__global__ void user_grid(const Item* in, int n, result<Reducer, Item>* out,
                          wf::grid::scratch_view<Reducer, Item> scratch) {
  wf::partial<Reducer, Item> mine;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) mine.add(in[i], i);
  wf::grid::reduce_into(mine, out, Reducer{}, scratch);
}

template <class Reducer, class Item, int N>
__global__ void user_arrays(const Item* in, int n, result<Reducer, Item>* out) {
  Item mine[N];
  for (int i = 0; i < N; ++i) mine[i] = in[threadIdx.x * N + i];
  ::new (out + threadIdx.x) auto(wf::block::reduce(mine, Reducer{}, n));
}

template <class Reducer, class Item>
void use_in_kernels(const void** kernels) {
  *kernels++ = reinterpret_cast<const void*>(user_threads<Reducer, Item>);
  *kernels++ = reinterpret_cast<const void*>(user_warp_range<Reducer, Item>);
  *kernels++ = reinterpret_cast<const void*>(user_block_range<Reducer, Item>);
  *kernels++ = reinterpret_cast<const void*>(user_grid<Reducer, Item>);
}

/// A user's 32 bytes, in an order that matters.
struct matrix {
  double a, b, c, d;
};

struct multiply {
  __device__ matrix operator()(const matrix& x, const matrix& y) const {
    return {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c, x.c * y.b + x.d * y.d};
  }
};

/// A histogram.
template <int Bytes>
struct wide {
  struct counts {
    unsigned at[Bytes / 4];
  };
  __device__ counts lift(int item) const {
    counts one;
    for (int bin = 0; bin < Bytes / 4; ++bin) one.at[bin] = item == bin ? 1 : 0;
    return one;
  }
  __device__ counts operator()(const counts& a, const counts& b) const {
    counts both;
    for (int bin = 0; bin < Bytes / 4; ++bin) both.at[bin] = a.at[bin] + b.at[bin];
    return both;
  }
  __device__ void add(counts& acc, int item) const { ++acc.at[item]; }
};

/// For items that are histograms already.
struct add_counts {
  using counts = wide<1024>::counts;
  __device__ counts operator()(const counts& a, const counts& b) const { return wide<1024>{}(a, b); }
};

void use_in_kernels(const void** kernels) {
  use_in_kernels<wf::sum<>, float>(kernels);
  use_in_kernels<wf::argmax, std::uint8_t>(kernels + 4);
  use_in_kernels<wf::moments, __nv_bfloat16>(kernels + 8);
  use_in_kernels<wf::moments, double>(kernels + 12);
  use_in_kernels<wf::logsumexp, double>(kernels + 16);
  use_in_kernels<wf::exact_sum, float>(kernels + 20);
  use_in_kernels<wf::exact_sum, __nv_bfloat16>(kernels + 24);
  use_in_kernels<multiply, matrix>(kernels + 28);
  use_in_kernels<wf::norm, double>(kernels + 32);
  use_in_kernels<decltype(wf::elementwise(wf::minmax{})), float3>(kernels + 36);
  use_in_kernels<wf::mean, __int128_t>(kernels + 40);
  use_in_kernels<wf::moments, wf::sample_moments>(kernels + 44);
  kernels[48] = reinterpret_cast<const void*>(user_arrays<wf::moments, __nv_bfloat16, 16>);
  kernels[49] = reinterpret_cast<const void*>(user_arrays<wf::norm, float, 7>);
}

/// These take more registers, but no more stack.
template <class Reducer, class Item>
__global__ void large_grid(const Item* in, int n, result<Reducer, Item>* out,
                           wf::grid::scratch_view<Reducer, Item> scratch) {
  out[1] = wf::block::reduce_range(wf::range(in, n), Reducer{});
  wf::grid::reduce_into(in[threadIdx.x], out, Reducer{}, scratch);
}

void use_wide_accumulators(const int* in, const void** kernels, wide<1024>::counts* large) {
  *kernels = reinterpret_cast<const void*>(large_grid<wf::exact_sum, double>);
  wf::device::reduce_into(wf::range(in, 1), large, wf::order_free(wide<1024>{}));
}

// The groups' kernels take long to build, so they are checked for one architecture.
#if __CUDA_ARCH__ == 900
void use_wide_groups(const int* offsets, double* doubles, wide<1024>::counts* large) {
  wf::device::reduce_segments(wf::range(doubles, 1), wf::range(offsets, 2), wf::range(doubles, 1), wf::exact_sum{});
  wf::device::reduce_axis(wf::strided(large, {2, 2}, {2, 1}), 0, wf::range(large, 2), add_counts{});
}
#endif
