// device::reduce beside CUB: 1 GiB of each kind of item, and sums and argmax of floats by size.
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <string>
#include <warpfold/device/reduce.cuh>
#include <warpfold/reducers.hpp>

#include "../examples/support/keep_last.cuh"
#include "support/compare.hpp"
#include "support/items.cuh"
#include "support/newer_cub.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

template <class T>
constexpr int per_gibibyte = static_cast<int>(gibibyte / sizeof(T));

/// `cub_call(scratch, bytes, in, out, n)` does the same as `reducer`, on 1 GiB that starts `skew` items off alignment.
template <class T, class Reducer, class CubCall>
void add_large(const std::string& name, Reducer reducer, CubCall cub_call, int skew = 0) {
  add_row("reduce/" + name, [=](benchmark::State& state) {
    using result = wf::reduce_result_t<Reducer, T>;
    constexpr int n = per_gibibyte<T>;
    const buffer<T> items(n + skew, random_item<T>{});
    const T* in = items.begin() + skew;
    const buffer<result> ours(1);
    const buffer<result> theirs(1);
    compare(state, {gibibyte,
                    [&] { wf::device::reduce_into(wf::range(in, n), ours.begin(), reducer, stream()); },
                    {cub_peer("CUB", [&](void* s, std::size_t& b) { return cub_call(s, b, in, theirs.begin(), n); })},
                    [&] { return agree(ours.at(0), theirs.at(0)); }});
  });
}

const auto cub_sum = [](auto&&... args) { return cub::DeviceReduce::Sum(args..., stream()); };
const auto cub_min = [](auto&&... args) { return cub::DeviceReduce::Min(args..., stream()); };
const auto cub_max = [](auto&&... args) { return cub::DeviceReduce::Max(args..., stream()); };

struct to_float {
  __device__ float operator()(__half x) const { return __half2float(x); }
};

const auto cub_half_sum = [](auto&&... args) {
  return cub::DeviceReduce::TransformReduce(args..., cuda::std::plus<>{}, to_float{}, 0.0F, stream());
};

/// CUB's `Reduce` does not keep order. Its fastest call that does is a scan, of which only the last result is stored.
template <class Op>
const auto cub_scan = [](void* scratch, std::size_t& bytes, auto in, auto* out, int n) {
  const example::keep_last<std::decay_t<decltype(*out)>> last{out, n - 1};
  return cub::DeviceScan::InclusiveScan(scratch, bytes, in, last, Op{}, n, stream());
};

template <class T>
void argmax(benchmark::State& state, int n, timing mode) {
  const buffer<T> in(n, random_item<T>{});
  const buffer<wf::indexed<T>> ours(1);
  const buffer<T> value(1);
  const buffer<std::int64_t> index(1);
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ArgMax(scratch, bytes, in.begin(), value.begin(), index.begin(), in.size(), stream());
  };
  compare(state, {static_cast<double>(in.bytes()),
                  [&] { wf::device::reduce_into(in, ours.begin(), wf::argmax{}, stream()); },
                  {cub_peer("CUB", cub_call)},
                  [&] { return ours.at(0).value == value.at(0) && ours.at(0).index == index.at(0); },
                  mode});
}

template <class T>
void add_argmax(const std::string& name) {
  add_row("reduce/" + name, [](benchmark::State& state) { argmax<T>(state, per_gibibyte<T>, timing::cold); });
}

struct is_newline {
  __host__ __device__ int operator()(std::uint8_t byte) const { return byte == '\n' ? 1 : 0; }
};

void transformed_bytes(benchmark::State& state) {
  constexpr int n = per_gibibyte<std::uint8_t>;
  const buffer<std::uint8_t> bytes(n, random_item<std::uint8_t>{});
  const auto in = thrust::make_transform_iterator(bytes.begin(), is_newline{});
  const buffer<std::int64_t> out(2);
  compare(state, {gibibyte,
                  [&] { wf::device::reduce_into(wf::range(in, n), out.begin(), wf::sum{}, stream()); },
                  {cub_peer("CUB", [&](void* s, std::size_t& b) { return cub_sum(s, b, in, out.begin() + 1, n); })},
                  [&] { return out.at(0) == out.at(1); }});
}

struct times {
  __device__ float operator()(const cuda::std::tuple<float, float>& pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

void dot_product(benchmark::State& state) {
  constexpr int n = per_gibibyte<float> / 2;
  const buffer<float> in(std::int64_t{2} * n, random_item<float>{});
  const auto a = wf::range(in.begin(), n);
  const auto b = wf::range(in.begin() + n, n);
  const buffer<float> out(2);
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::make_zip_iterator(a.begin(), b.begin()),
                                              out.begin() + 1, n, cuda::std::plus<>{}, times{}, 0.0F, stream());
  };
  compare(state,
          {gibibyte,
           [&] { wf::device::reduce_into(wf::zip(a, b), out.begin(), wf::mapped(times{}, wf::sum{}), stream()); },
           {cub_peer("CUB", cub_call)},
           [&] { return agree(out.at(0), out.at(1)); }});
}

template <class T>
void float_sum(benchmark::State& state, int n, timing mode) {
  const buffer<T> in(n, random_item<T>{});
  const buffer<T> out(3);
  const T* items = in.begin();
  comparison row{static_cast<double>(in.bytes()),
                 [&] { wf::device::reduce_into(in, out.begin(), wf::sum{}, stream()); },
                 {cub_peer("CUB", [&](void* s, std::size_t& b) { return cub_sum(s, b, items, out.begin() + 1, n); })},
                 [&] { return agree(out.at(0), out.at(1)); },
                 mode};
  add_cub_modes(row.peers, items, out.begin() + 2, n);
  compare(state, row);
}

const rows registered([] {
  add_row("reduce/sum float", [](auto& state) { float_sum<float>(state, per_gibibyte<float>, timing::cold); });
  add_row("reduce/sum double", [](auto& state) { float_sum<double>(state, per_gibibyte<double>, timing::cold); });
  add_large<__half>("sum half", wf::sum{}, cub_half_sum);
  add_large<std::int32_t>("sum int32", wf::sum{}, cub_sum);
  add_large<std::int8_t>("sum int8", wf::sum{}, cub_sum);
  add_large<float>("min float", wf::min{}, cub_min);
  add_large<float>("max float", wf::max{}, cub_max);
  add_row("reduce/dot product", dot_product);
  add_argmax<float>("argmax float");
  add_argmax<std::uint8_t>("argmax uint8");
  add_large<affine>("affine maps", compose{}, cub_scan<compose>);
  add_large<matrix>("2x2 matrices", multiply{}, cub_scan<multiply>);
  add_large<float>("sum float misaligned", wf::sum{}, cub_sum, 1);
  add_large<std::int8_t>("sum int8 misaligned", wf::sum{}, cub_sum, 1);
  add_large<__half>("sum half misaligned", wf::sum{}, cub_half_sum, 1);
  add_row("reduce/sum of transformed bytes", transformed_bytes);

  // Powers of two fill whole tiles of both libraries, and the sizes between them do not.
  for (const int n : {1000, 4096, 5000, 1 << 14, 1 << 15, 50'000, 1 << 16, 150'000, 1 << 18, 700'000, 1 << 20, 1 << 21,
                      4'000'000, 1 << 24, 100'000'000}) {
    add_in_each_mode("sum", n, [n](auto& state, timing mode) { float_sum<float>(state, n, mode); });
    add_in_each_mode("argmax", n, [n](auto& state, timing mode) { argmax<float>(state, n, mode); });
  }
});

}  // namespace
