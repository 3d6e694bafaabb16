// Every warp, block and grid call, reducer and adaptor, for NVRTC. It is compiled, never run.
#pragma once

#include <cuda_fp8.h>

#include <cuda/std/complex>
#include <cuda/std/functional>
#include <warpfold/block/reduce.cuh>
#include <warpfold/block/reduce_by_key.cuh>
#include <warpfold/block/reduce_range.cuh>
#include <warpfold/grid/reduce.cuh>
#include <warpfold/reducers.hpp>
#include <warpfold/warp/reduce.cuh>
#include <warpfold/warp/reduce_by_key.cuh>
#include <warpfold/warp/reduce_range.cuh>

namespace wf = warpfold;

template <class T>
__device__ void keep(void* out, const T& value) {
  memcpy(static_cast<char*>(out) + threadIdx.x * sizeof(T), &value, sizeof(T));
  __syncthreads();
}

template <class Item, class... Reducers>
__device__ void use(const void* in, void* out, const Reducers&... reducers) {
  (keep(out, wf::warp::reduce(static_cast<const Item*>(in)[threadIdx.x], reducers)), ...);
}

/// A range takes a reducer's fast steps too.
template <class Item, class... Reducers>
__device__ void use_on_a_range(const void* in, int n, void* out, const Reducers&... reducers) {
  (keep(out, wf::warp::reduce_range(wf::range(static_cast<const Item*>(in), n), reducers)), ...);
}

struct last_positive {
  __device__ long long lift(float x, long long index) const { return x > 0 ? index : -1; }
  __device__ long long operator()(long long a, long long b) const { return b < 0 ? a : b; }
  __device__ int finish(long long index) const { return static_cast<int>(index); }
  __device__ long long identity() const { return -1; }
};

extern "C" __global__ void every_reducer(const void* in, int n, void* out) {
  use<int>(in, out, wf::sum{}, wf::min{}, wf::bit_and{}, wf::bit_or{}, wf::bit_xor{}, wf::count{}, cuda::std::plus<>{});
  use<float>(in, out, wf::product{}, wf::minmax{}, wf::argmin{}, wf::all{}, wf::any{}, last_positive{});
  use<double>(in, out, wf::mean{}, wf::moments{}, wf::logsumexp{}, wf::exact_sum{}, wf::norm{});
  use<__half>(in, out, wf::sum{}, wf::max{}, wf::abs_max{});
  use<__nv_fp8_e4m3>(in, out, wf::abs_max{}, wf::norm{});
  use<__int128_t>(in, out, wf::sum{}, wf::min{}, wf::mean{}, wf::moments{});
  use<cuda::std::complex<float>>(in, out, wf::mean{}, wf::norm{});
  use<wf::sample_moments>(in, out, wf::moments{});
  use<float3>(in, out, wf::with_init(wf::elementwise(wf::max{}), float3{}));
  use_on_a_range<__nv_bfloat16>(in, n, out, wf::argmax{}, wf::moments{});
  use_on_a_range<float>(in, n, out, wf::mean{}, wf::logsumexp{}, wf::exact_sum{});
  use_on_a_range<unsigned char>(in, n, out, wf::sum{});

  const auto twice = [](float x) { return 2 * x; };
  const auto add = [](float a, float b) { return a + b; };
  use<float>(in, out, wf::mapped(twice, wf::sum{}), wf::finished(wf::sum{}, twice), wf::with_init(add, 1.0F),
             wf::filtered([](float x) { return x > 0; }, wf::mean{}), wf::fuse(wf::sum{}, wf::max{}),
             wf::commutative(add), wf::associative(add));
}

extern "C" __global__ void every_call(const float* in, int n, float* out,
                                      wf::grid::scratch_view<wf::sum<>, float> scratch) {
  const float x = in[threadIdx.x];
  const auto items = wf::range(in, n);
  const auto times = [](cuda::std::tuple<float, float> pair) {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  };
  wf::partial<wf::sum<>, float> mine;
  mine.add(wf::warp::reduce(x, wf::sum{}, n));
  mine.add(wf::warp::reduce<7>(x, wf::sum{}));
  mine.add(wf::warp::reduce_lanes(~0U, x, wf::sum{}));
  mine.add(wf::warp::reduce_range(wf::zip(items, items), wf::mapped(times, wf::sum{})));
  mine.add(wf::warp::reduce_range(wf::nullable(items, static_cast<const void*>(in + n), 1), wf::sum{}));
  mine.add(wf::warp::reduce_by_key(x > 0, x, wf::sum{}).value);
  mine.add(wf::block::reduce(x, wf::sum{}));
  mine.add(wf::block::reduce(x, wf::sum{}, n));
  const float three[] = {x, in[0], in[1]};
  mine.add(wf::block::reduce(three, wf::sum{}, n));
  mine.add(wf::block::reduce_range(items, wf::sum{}));
  mine.add(wf::block::reduce_by_key(x > 0, x, wf::sum{}).value);
  wf::grid::reduce_into(mine, out, wf::sum{}, scratch);
}
