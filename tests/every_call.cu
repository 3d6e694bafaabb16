// Uses every call and reducer. It is compiled, never run: with other toolkits, standards, flags and architectures.
// clang-format off
#include <thrust/device_ptr.h>
#include <warpfold/core/unwrap.hpp>
// With no other header of Thrust's, which since CCCL 3.2 leaves out its test for contiguous iterators.
static_assert(std::is_same_v<decltype(warpfold::detail::unwrap(thrust::device_ptr<float>{})), float*>);
// clang-format on

#include <cuda_fp8.h>
#include <thrust/complex.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>

#include <cuda/std/complex>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <functional>
#include <iterator>
#include <new>
#include <type_traits>
#include <vector>
#include <warpfold/interop/cub.cuh>
#include <warpfold/sort.cuh>
#include <warpfold/warpfold.cuh>

namespace wf = warpfold;

// What Thrust and libcu++ make of these differs from toolkit to toolkit.
static_assert(wf::detail::is_plain<thrust::tuple<int, float>> && wf::detail::is_plain<thrust::pair<int, float>>);
static_assert(wf::detail::is_plain<thrust::complex<float>> && wf::detail::is_plain<cuda::std::complex<double>>);

/// A user's iterator that is no template. Asking CUDA 12.6 whether that is contiguous is a hard error.
struct ones {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = int;
  using difference_type = std::ptrdiff_t;
  using pointer = const int*;
  using reference = int;
  __host__ __device__ int operator[](difference_type /*i*/) const { return 1; }
  __host__ __device__ int operator*() const { return 1; }
  __host__ __device__ ones operator+(difference_type /*n*/) const { return {}; }
};
static_assert(std::is_same_v<decltype(wf::detail::unwrap(ones{})), ones>);
static_assert(std::is_same_v<decltype(wf::detail::unwrap(cuda::std::span<int>{}.begin())), int*>);

struct is_positive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};

struct multiply {
  __host__ __device__ float operator()(cuda::std::tuple<float, __half> pair) const {
    return cuda::std::get<0>(pair) * __half2float(cuda::std::get<1>(pair));
  }
};

/// A warp's reduction is the cheapest way to compile a reducer for the GPU.
template <class Item, class... Reducers>
__global__ void reduce_with_each(const Item* items, void* out) {
  (::new (out) auto(wf::warp::reduce(items[threadIdx.x], Reducers{})), ...);
}

template <class Item, class... Reducers>
void use_reducers(const void* items, void* out) {
  reduce_with_each<Item, Reducers...><<<1, 32>>>(static_cast<const Item*>(items), out);
  (wf::host::reduce(wf::range(static_cast<const Item*>(items), 32), Reducers{}), ...);
}

void every_reducer(const void* items, void* out) {
  use_reducers<int, wf::sum<>, wf::min, wf::bit_and, wf::bit_or, wf::bit_xor, wf::count, cuda::std::plus<>>(items, out);
  use_reducers<float, std::multiplies<float>>(items, out);
#if THRUST_VERSION < 300100  // Later, they are deprecated names for libcu++'s.
  use_reducers<float, thrust::plus<float>, thrust::maximum<float>>(items, out);
#endif
  use_reducers<__half, wf::sum<>, wf::sum<__half>, wf::max, wf::minmax, wf::argmin, wf::all>(items, out);
  use_reducers<__nv_bfloat16, wf::product<>, wf::min, wf::argmax, wf::any, std::plus<>>(items, out);
  use_reducers<__half, wf::mean, wf::moments, wf::logsumexp, wf::exact_sum>(items, out);
  use_reducers<__half2, wf::sum<>, wf::abs_max>(items, out);
  use_reducers<__half, wf::norm>(items, out);
  use_reducers<__nv_fp8_e5m2, wf::norm, wf::abs_max>(items, out);
  use_reducers<__int128_t, wf::min, wf::abs_max, wf::mean, wf::moments>(items, out);
  use_reducers<wf::sample_moments, wf::moments>(items, out);
  use_reducers<float3, decltype(wf::elementwise(wf::minmax{}))>(items, out);
  use_reducers<thrust::complex<double>, wf::mean, wf::norm>(items, out);
  use_reducers<thrust::complex<float>, wf::product<>>(items, out);
#ifndef __CUDA_NO_HALF_OPERATORS__  // libcu++ needs them for this type.
  use_reducers<cuda::std::complex<__half>, wf::product<>>(items, out);
#endif
  use_reducers<cuda::std::tuple<int, float>, wf::max>(items, out);
  use_reducers<thrust::pair<int, float>, wf::min>(items, out);
}

__global__ void every_call_in_a_kernel(const float* in, int n, float* out,
                                       wf::grid::scratch_view<wf::sum<>, float> scratch) {
  const float x = in[threadIdx.x];
  wf::partial<wf::sum<>, float> mine;
  mine.add(wf::warp::reduce(x, wf::max{}, n));
  mine.add(wf::warp::reduce<7>(x, [](float a, float b) { return a * b; }));
  mine.add(wf::warp::reduce_lanes(~0U, x, wf::sum{}));
  mine.add(wf::warp::reduce_range(wf::range(in, n), wf::sum{}));
  mine.add(wf::block::reduce(x, wf::commutative(wf::min{})));
  mine.add(wf::block::reduce(x, wf::filtered(is_positive{}, wf::sum{}), n));
  const float three[] = {x, in[0], in[1]};
  mine.add(wf::block::reduce(three, wf::norm{}, n));
  mine.add(wf::block::reduce_range(cuda::std::span<const float>(in, n), wf::sum{}));
  mine.add(wf::warp::reduce_by_key(n, x, wf::sum{}).value);
  mine.add(cuda::std::get<1>(wf::block::reduce_by_key(__float2half(x), x, wf::fuse(wf::count{}, wf::max{})).value));
  wf::grid::reduce_into(mine, out, wf::sum{}, scratch);
}

float every_call_on_the_host(float* floats, __half* halves, int* length, cudaStream_t stream) {
  const auto in = wf::range(thrust::device_pointer_cast(floats), 1000);
  wf::workspace workspace;
  wf::status status;
  const wf::grid::scratch<wf::sum<>, float> scratch(1, stream);
  every_call_in_a_kernel<<<1, 32, 0, stream>>>(floats, 32, floats, scratch.view());
  wf::device::reduce_into(wf::zip(in, wf::range(halves, 1000)), halves, wf::mapped(multiply{}, wf::sum{}),
                          {stream, workspace});
  wf::device::reduce_into(wf::range(floats, length, 1000), floats, wf::max{},
                          wf::context(cuda::stream_ref{stream}).reporting_to(status));
  const auto add = [] __device__(float a, float b) { return a + b; };
  return wf::device::reduce(in, wf::finished(wf::with_init(wf::associative(add), 1), cuda::std::negate<>{}));
}

bool every_shape(__half* halves, int* ints, float* floats, cudaStream_t stream) {
  const auto keys = wf::range(ints, 1000);
  const auto values = wf::range(halves, 1000);
  const auto out = wf::range(floats, 1000);
  const cuda::std::mdspan<__half, cuda::std::dextents<int, 3>> cube(halves, 10, 10, 10);
  wf::device::reduce_by_key_into(keys, values, keys, out, ints, wf::sum{}, stream);
  wf::device::reduce_segments(values, keys, out, wf::sum{}, stream);
  wf::device::reduce_segments(values, keys, keys, out, wf::sum{}, stream);
  wf::device::reduce_axis(cube, 1, out, wf::sum{}, stream);
  const auto weighted = wf::zip(wf::strided(floats, {10, 10, 10}, {0, 1, 0}), cube);
  wf::device::reduce_axes(weighted, {0, 2}, wf::strided(floats, {10}, {2}), wf::mapped(multiply{}, wf::sum{}), stream);
  wf::device::reduce_each(std::vector{values, values}, out, wf::sum{}, stream);
  wf::device::reduce_into(wf::nullable(values, keys, 3), floats, wf::sum{}, stream);
  wf::host::reduce_axis(wf::nullable(cube, nullptr), 1, out, wf::sum{});
  wf::host::reduce_axes(weighted, std::vector{0, 2}, out, wf::mapped(multiply{}, wf::sum{}));
  wf::host::reduce_each(std::vector{values, values}, out, wf::sum{});
  wf::host::reduce_segments(values, keys, out, wf::sum{});
  wf::host::reduce_axis(cube, 1, out, wf::sum{});
  return wf::device::reduce_by_key(keys, values, keys, out, wf::sum{}, std::equal_to<>{}) ==
         wf::host::reduce_by_key(keys, values, keys, out, wf::sum{});
}

float gathered_items_and_rows(__half* halves, int* ints, float* floats, const std::uint8_t* bitmap,
                              cudaStream_t stream) {
  const auto indices = wf::range(thrust::device_pointer_cast(ints), 100);
  const cuda::std::mdspan<__half, cuda::std::dextents<int, 2>> table(halves, 100, 8);
  const auto rows =
      wf::zip(wf::strided(floats, {100, 8}, {1, 0}), wf::gather(table, wf::nullable(wf::range(ints, 100), bitmap)));
  const auto out = wf::onto(table, cuda::std::plus<>{});
  wf::device::reduce_segments(rows, indices, out, wf::mapped(multiply{}, wf::sum{}), stream);
  wf::host::reduce_by_index(wf::range(ints, 100), rows, out, wf::mapped(multiply{}, wf::sum{}));
  return wf::device::reduce(wf::gather(wf::range(halves, 100), indices), wf::sum{}, stream);
}

bool every_unsorted_call(__half* halves, int* ints, float* floats, cudaStream_t stream) {
  const auto keys = wf::range(ints, 1000);
  const auto values = wf::range(halves, 1000);
  const auto out = wf::range(floats, 1000);
  wf::device::reduce_by_index(keys, values, wf::zip(out, wf::zip(values, keys)),
                              wf::fuse(wf::exact_sum{}, wf::argmax{}), stream);
  wf::device::reduce_by_index(keys, values, out, wf::sum{}, stream);
  wf::host::reduce_by_index(keys, values, out, wf::sum{});
  wf::device::group_by_into(values, values, values, out, ints, wf::max{}, stream);
  return wf::device::group_by(values, values, values, out, wf::max{}) ==
         wf::host::group_by(values, values, values, out, wf::max{});
}

bool every_other_call(float* floats, __half* halves, void* scratch, std::size_t bytes) {
  const auto in = wf::range(floats, 1000);
  const auto add = [] __host__ __device__(float a, float b) { return a + b; };
  wf::device::chunked<wf::exact_sum, float> pieces(wf::exact_sum{});
  pieces.push(in);
  return wf::device::check_operator(in, add).ok() && wf::host::check_operator(in, add).ok() &&
         wf::device::reduce(in, add) == pieces.result() && wf::device::reduce(in, wf::moments{}).count > 0 &&
         wf::DeviceReduce::Sum(scratch, bytes, thrust::counting_iterator<int>(0), thrust::make_discard_iterator(),
                               1000) == cudaSuccess &&
#if CUB_VERSION >= 300500
         wf::DeviceReduce::Min(halves, halves, 1000, cuda::std::execution::env<>{}) == cudaSuccess &&
#endif
         wf::DeviceSegmentedReduce::Min(halves, halves, 10, 100) == cudaSuccess &&
         wf::DeviceReduce::Min(scratch, bytes, halves, halves, 1000) == cudaSuccess;
}
