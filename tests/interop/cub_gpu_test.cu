// One source against cub::DeviceReduce and wf::DeviceReduce, and then the places where they differ.
#define CCCL_IGNORE_DEPRECATED_API  // ArgMin's older form.

#include <gtest/gtest.h>
#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <limits>
#include <utility>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/interop/cub.cuh>

#include "interop/cub_calls.cuh"
#include "support/device.cuh"
#include "support/graph.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using limits = std::numeric_limits<float>;
using pair = cub::KeyValuePair<int, float>;

template <class Library, class Out, class Item>
Out sum_of(const std::vector<Item>& x) {
  const device_array<Item> in(x);
  return result_of<Out>(
      [&](void* temp, std::size_t& bytes, Out* out) { return Library::Sum(temp, bytes, in.begin(), out, in.size()); });
}

template <class Library>
float min_of(const std::vector<float>& x) {
  const device_array<float> in(x);
  return result_of<float>([&](void* temp, std::size_t& bytes, float* out) {
    return Library::Min(temp, bytes, in.begin(), out, in.size());
  });
}

template <class Library>
float max_of(const std::vector<float>& x) {
  const device_array<float> in(x);
  return result_of<float>([&](void* temp, std::size_t& bytes, float* out) {
    return Library::Max(temp, bytes, in.begin(), out, in.size());
  });
}

template <class Library>
std::pair<std::int64_t, float> argmax_of(const std::vector<float>& x) {
  const device_array<float> in(x);
  const device_array<std::int64_t> index(1);
  const auto value = result_of<float>([&](void* temp, std::size_t& bytes, float* out) {
    return Library::ArgMax(temp, bytes, in.begin(), out, index.begin(), in.size());
  });
  return {index.at(0), value};
}

template <class Library>
std::pair<int, float> older_argmin_of(const std::vector<float>& x) {
  const device_array<float> in(x);
  const auto found = result_of<pair>([&](void* temp, std::size_t& bytes, pair* out) {
    return Library::ArgMin(temp, bytes, in.begin(), out, static_cast<int>(in.size()));
  });
  return {found.key, found.value};
}

struct square {
  __host__ __device__ std::int64_t operator()(int x) const { return std::int64_t{x} * x; }
};

template <class Library>
class EitherLibrary : public testing::Test {};
#if CUB_MAJOR_VERSION >= 3
using libraries = testing::Types<cub::DeviceReduce, wf::DeviceReduce>;
#else  // CUDA 12's CUB lacks some of the calls.
using libraries = testing::Types<wf::DeviceReduce>;
#endif
TYPED_TEST_SUITE(EitherLibrary, libraries);

TYPED_TEST(EitherLibrary, FindsSumsExtremaAndTheFirstOfEqualOnes) {
  for (const std::int64_t n : {1, 1000, 1'000'003}) {
    const auto x = small_numbers(n);
    const auto least = std::min_element(x.begin(), x.end());
    const auto greatest = std::max_element(x.begin(), x.end());
    EXPECT_EQ((sum_of<TypeParam, float>(x)), loop(x, add{}));
    EXPECT_EQ(min_of<TypeParam>(x), *least);
    EXPECT_EQ(max_of<TypeParam>(x), *greatest);
    EXPECT_EQ(argmax_of<TypeParam>(x), std::pair(std::int64_t{greatest - x.begin()}, *greatest));
    EXPECT_EQ(older_argmin_of<TypeParam>(x), std::pair(static_cast<int>(least - x.begin()), *least));
  }
}

TYPED_TEST(EitherLibrary, GivesFiniteLimitsForNoItems) {
  EXPECT_EQ((sum_of<TypeParam, float, float>({})), 0);
  EXPECT_EQ(min_of<TypeParam>({}), limits::max());
  EXPECT_EQ(max_of<TypeParam>({}), limits::lowest());
  EXPECT_EQ(older_argmin_of<TypeParam>({}), std::pair(1, limits::max()));
}

TYPED_TEST(EitherLibrary, SumsInTheTypeOfAnOutputPlusAnItem) {
  EXPECT_EQ((sum_of<TypeParam, std::int64_t>(std::vector<std::uint8_t>(20'000'000, 200))), 4'000'000'000);
  EXPECT_EQ((sum_of<TypeParam, double>(std::vector{1e8F, 1.0F, 1.0F})), 100'000'002);
}

TYPED_TEST(EitherLibrary, UsesItsInitialValueOnceAndForTheAccumulatorsType) {
  const device_array<int> in(std::vector(100'000, 1 << 30));
  for (const int n : {0, 100'000}) {
    const auto total = result_of<std::int64_t>([&](void* temp, std::size_t& bytes, std::int64_t* out) {
      return TypeParam::Reduce(temp, bytes, thrust::device_pointer_cast(in.begin()), out, n, cuda::std::plus<>{},
                               std::int64_t{10});
    });
    EXPECT_EQ(total, 10 + (std::int64_t{n} << 30));
  }
}

TYPED_TEST(EitherLibrary, TransformsItemsButNotTheInitialValue) {
  const std::int64_t n = 100'000;
  const auto total = result_of<std::int64_t>([&](void* temp, std::size_t& bytes, std::int64_t* out) {
    return TypeParam::TransformReduce(temp, bytes, thrust::counting_iterator<int>(1), out, n, cuda::std::plus<>{},
                                      square{}, 3);
  });
  EXPECT_EQ(total, 3 + n * (n + 1) * (2 * n + 1) / 6);
}

TYPED_TEST(EitherLibrary, ReducesRunsIntoOutputsThatJustHoldThemWithOneScratch) {
  const int longest = 3'000'000;
  const auto x = small_numbers(longest);
  const device_array<int> keys(generate(longest, [](std::int64_t i) { return static_cast<int>(i / 700); }));
  const device_array<float> values(x);
  const device_array<int> count(1);
  std::size_t bytes = 0;
  const auto call = [&](void* temp, int* out_keys, float* sums, int n) {
    check(TypeParam::ReduceByKey(temp, bytes, keys.begin(), out_keys, values.begin(), sums, count.begin(),
                                 cuda::std::plus<>{}, n));
  };
  call(nullptr, nullptr, nullptr, longest);
  const device_array<char> temp(static_cast<std::int64_t>(bytes));
  for (const int n : {longest, longest / 2, longest / 3, 701, 1, 0}) {
    const int runs = (n + 699) / 700;
    const device_array<int> out_keys(runs);
    const device_array<float> sums(runs);
    call(temp.begin(), out_keys.begin(), sums.begin(), n);
    ASSERT_EQ(count.at(0), runs);
    EXPECT_EQ(out_keys.to_host(), generate(runs, [](std::int64_t i) { return static_cast<int>(i); }));
    EXPECT_EQ(sums.to_host(), generate(runs, [&](std::int64_t i) {
                return loop(x, 700 * i, std::min<std::int64_t>(700 * (i + 1), n), add{});
              }));
  }
}

TYPED_TEST(EitherLibrary, SizesItsScratchWithoutDataAndForAllShorterInputs) {
  const std::int64_t longest = (1 << 26) + 1;
  float* const none = nullptr;
  std::size_t bytes = 0;
  check(TypeParam::Sum(nullptr, bytes, none, none, longest));
  const device_array<char> temp(static_cast<std::int64_t>(bytes));
  const device_array<float> in(longest);
  const device_array<float> out(1);
  for (const std::int64_t n : {longest, longest - 1, longest / 3}) {
    EXPECT_EQ(TypeParam::Sum(temp.begin(), bytes, in.begin(), out.begin(), n), cudaSuccess);
  }
  bytes = 1;
  EXPECT_EQ(TypeParam::Sum(temp.begin(), bytes, in.begin(), out.begin(), longest), cudaErrorInvalidValue);
}

TYPED_TEST(EitherLibrary, IsCapturedAsTwoKernelsAndNoAllocation) {
  const auto x = small_numbers(1'000'000);
  const device_array<float> in(x);
  const device_array<float> out(1);
  std::size_t bytes = 1 << 20;
  const device_array<char> temp(1 << 20);
  const stream on;
  const graph sum(on, [&] { check(TypeParam::Sum(temp.begin(), bytes, in.begin(), out.begin(), in.size(), on)); });
  sum.run();
  EXPECT_EQ(sum.nodes(), 2U);
  EXPECT_EQ(out.at(0), loop(x, add{}));
}

TEST(CubsScratch, ServesCallsOnManyStreamsAtOnce) {
  // More streams than have a place for their tickets.
  const std::vector<stream> streams(wf::runtime::ticket_places + 8);
  const auto count = static_cast<std::int64_t>(streams.size());
  const auto x = noise<float>(300'001);
  const device_array<float> in(x);
  const device_array<float> out(count);
  std::size_t bytes = 0;
  check(wf::DeviceReduce::Sum(nullptr, bytes, in.begin(), out.begin(), in.size()));
  const device_array<char> temp(count * static_cast<std::int64_t>(bytes));
  for (const std::int64_t n : {in.size() / 2, in.size()}) {
    for (std::int64_t i = 0; i < count; ++i) {
      check(wf::DeviceReduce::Sum(temp.begin() + i * bytes, bytes, in.begin(), out.begin() + i, n, streams[i]));
    }
  }
  EXPECT_TRUE(same_bits(out.to_host(), std::vector(streams.size(), tree(x, add{}))));
}

TEST(CubsConventions, HoldForHalvesOfNoItems) {
  const auto extreme = [](bool least) {
    return __half2float(result_of<__half>([&](void* temp, std::size_t& bytes, __half* out) {
      const __half* none = nullptr;
      return least ? wf::DeviceReduce::Min(temp, bytes, none, out, 0)
                   : wf::DeviceReduce::Max(temp, bytes, none, out, 0);
    }));
  };
  EXPECT_EQ(extreme(true), 65504);
  EXPECT_EQ(extreme(false), -65504);
}

TEST(CubsConventions, LetANarrowOutputWrapAndADiscardIteratorDrop) {
  EXPECT_EQ((sum_of<wf::DeviceReduce, std::uint8_t, int>({200, 100})), 44);
  const device_array<float> in(small_numbers(100));
  run([&](void* temp, std::size_t& bytes) {
    return wf::DeviceReduce::Sum(temp, bytes, in.begin(), thrust::make_discard_iterator(), in.size());
  });
}

template <class Library>
class EitherNewLibrary : public testing::Test {};
#if CUB_VERSION >= 300500
using new_libraries = libraries;
#else
using new_libraries = testing::Types<wf::DeviceReduce>;
#endif
TYPED_TEST_SUITE(EitherNewLibrary, new_libraries);

TYPED_TEST(EitherNewLibrary, NeedsNoScratch) {
  const auto x = small_numbers(1'000'003);
  const device_array<float> in(x);
  const device_array<float> out(5);
  const device_array<std::int64_t> index(1);
  const stream on;
  const cuda::stream_ref env{cudaStream_t{on}};
  check(TypeParam::Sum(in.begin(), out.begin(), in.size()));
  check(TypeParam::Reduce(in.begin(), out.begin() + 1, in.size(), cuda::std::plus<>{}, 10.0F, env));
  check(TypeParam::Min(in.begin(), out.begin() + 2, in.size(), env));
  check(TypeParam::Max(in.begin(), out.begin() + 3, in.size(), env));
  check(TypeParam::ArgMax(in.begin(), out.begin() + 4, index.begin(), in.size(), env));
  EXPECT_EQ(out.to_host(), (std::vector<float>{loop(x, add{}), loop(x, add{}) + 10, -7, 7, 7}));
  EXPECT_EQ(index.at(0), std::max_element(x.begin(), x.end()) - x.begin());
}

struct is_nearer_to {
  float target;
  __host__ __device__ bool operator()(float a, float b) const { return fabsf(a - target) < fabsf(b - target); }
};

TYPED_TEST(EitherNewLibrary, FindsTheFirstExtremeItemByAComparator) {
  const auto x = small_numbers(100'003);
  const device_array<float> in(x);
  const device_array<std::int64_t> index(2);
  const is_nearer_to less{2.5F};
  const auto least = result_of<float>([&](void* temp, std::size_t& bytes, float* out) {
    return TypeParam::ArgMin(temp, bytes, in.begin(), out, index.begin(), in.size(), less);
  });
  const device_array<float> greatest(1);
  check(TypeParam::ArgMax(in.begin(), greatest.begin(), index.begin() + 1, in.size(), less, cudaStream_t{}));
  EXPECT_EQ(index.at(0), std::min_element(x.begin(), x.end(), less) - x.begin());
  EXPECT_EQ(index.at(1), std::max_element(x.begin(), x.end(), less) - x.begin());
  EXPECT_EQ(least, x[index.at(0)]);
  EXPECT_EQ(greatest.at(0), -7);
}

#if CUB_VERSION >= 300500
TYPED_TEST(EitherNewLibrary, TakesItsStreamAndMemoryFromAnEnvironment) {
  const auto x = small_numbers(1'000'003);
  const device_array<float> in(x);
  const device_array<float> out(1);
  const stream on;
  std::pair<int, int> counts;
  const cuda::std::execution::prop memory{cuda::mr::get_memory_resource, counting_resource{&counts}};
  const cuda::std::execution::env env{cuda::stream_ref{cudaStream_t{on}}, memory,
                                      cuda::execution::require(cuda::execution::determinism::gpu_to_gpu)};
  const graph sum(on, [&] { check(TypeParam::Sum(in.begin(), out.begin(), in.size(), env)); });
  EXPECT_TRUE(is_poison(out.at(0)));
  sum.run();
  EXPECT_EQ(out.at(0), loop(x, add{}));
  EXPECT_EQ(counts, std::pair(1, 1));
}
#endif

#ifdef __NVCC__                        // Clang refuses to compile this.
#pragma nv_diag_suppress 20011, 20014  // A user may overlook these warnings.

template <class T>
__host__ __device__ void sum_on_either_side(T* items, bool native) {
  std::size_t bytes = 0;
  if (native) wf::device::reduce_into(wf::range(items, 1), items + 1, wf::sum{});
  if (!native) wf::DeviceReduce::Sum(nullptr, bytes, items, items + 1, 1);
}

__global__ void sum_from_a_kernel(float* items, bool native) { sum_on_either_side(items, native); }

TEST(DeviceCodeDeathTest, CannotMakeADeviceWideCall) {
  for (const bool native : {false, true}) {
    const auto call = [&] {
      sum_from_a_kernel<<<1, 1>>>(nullptr, native);
      abort_if_the_device_failed();
    };
    EXPECT_DEATH(call(), "made from device code");
  }
}

#endif

TEST(UnlikeCub, KeepsOrder) {
  const auto x = affine_maps(100'003);
  const device_array<affine> in(x);
  const affine first{3, 5};
  const auto composed = result_of<affine>([&](void* temp, std::size_t& bytes, affine* out) {
    return wf::DeviceReduce::ReduceOrdered(temp, bytes, in.begin(), out, in.size(), compose{}, first);
  });
  EXPECT_EQ(composed, compose{}(first, loop(x, compose{})));
}

TEST(UnlikeCub, InfinityIsAnOrdinaryValue) {
  const std::vector infinities(1000, limits::infinity());
  EXPECT_EQ(min_of<wf::DeviceReduce>(infinities), limits::infinity());
}

TEST(UnlikeCub, ANanWinsWhereverItIs) {
  for (const std::int64_t at : {0, 1, 500, 999}) {
    auto x = small_numbers(1000);
    x[at] = limits::quiet_NaN();
    EXPECT_TRUE(std::isnan(max_of<wf::DeviceReduce>(x)));
    EXPECT_EQ(argmax_of<wf::DeviceReduce>(x).first, at);
  }
}

TEST(UnlikeCub, ArgMaxOfNoItemsIsStored) {
  EXPECT_EQ(argmax_of<wf::DeviceReduce>({}), std::pair(std::int64_t{1}, limits::lowest()));
}

TEST(UnlikeCub, BadArgumentsGiveACodeAndWriteNothing) {
  const device_array<float> data(10);
  const device_array<char> temp(1);
  const auto sum = [&](float* in, float* out, std::int64_t n) {
    std::size_t bytes = 1;
    return wf::DeviceReduce::Sum(temp.begin(), bytes, in, out, n);
  };
  EXPECT_EQ(sum(data.begin() + 1, data.begin(), -1), cudaErrorInvalidValue);
  EXPECT_EQ(sum(nullptr, data.begin(), 5), cudaErrorInvalidValue);
  EXPECT_EQ(sum(data.begin() + 1, nullptr, 5), cudaErrorInvalidValue);
  EXPECT_EQ(sum(data.begin(), data.begin(), 5), cudaErrorInvalidValue);
  EXPECT_TRUE(is_poison(data.at(0)));
}

#if CUB_MAJOR_VERSION == 3 && CUB_MINOR_VERSION == 0
TEST(Migrating, CubDoesWhatTheManualSaysOfIt) {
  EXPECT_EQ(min_of<cub::DeviceReduce>(std::vector(1000, limits::infinity())), limits::max());
  for (const auto& [at, want] : {std::pair{0, limits::lowest()}, {500, 7.0F}}) {
    auto x = small_numbers(1000);
    x[at] = limits::quiet_NaN();
    EXPECT_EQ(max_of<cub::DeviceReduce>(x), want);
  }
  EXPECT_TRUE(is_poison(argmax_of<cub::DeviceReduce>({}).first));
}
#endif

TEST(Migrating, BothWaysGiveTheBitsOfTheTree) {
  const auto x = noise<float>(1'000'003);
  const device_array<float> in(x);
  const device_array<float> out(1);
  const test::stream stream;
  const float* d_in = in.begin();
  float* d_out = out.begin();
  const std::int64_t n = in.size();
  // [switch]
  void* temp = nullptr;
  std::size_t temp_bytes = 0;
  check(wf::DeviceReduce::Sum(temp, temp_bytes, d_in, d_out, n, stream));  // Was cub::DeviceReduce::Sum.
  check(cudaMalloc(&temp, temp_bytes));
  check(wf::DeviceReduce::Sum(temp, temp_bytes, d_in, d_out, n, stream));
  // [/switch]
  EXPECT_TRUE(same_bits(out.at(0), tree(x, add{})));
  check(cudaFree(temp));
  // [native]
  wf::device::reduce_into(wf::range(d_in, n), d_out, wf::sum{}, stream);  // Only enqueues, like CUB.
  const float total = wf::device::reduce(wf::range(d_in, n), wf::sum{});  // Waits, like Thrust.
  // [/native]
  EXPECT_TRUE(same_bits(total, out.at(0)));
}

}  // namespace
