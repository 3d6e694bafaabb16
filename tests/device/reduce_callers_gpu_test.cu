// device::reduce as CUDA programs call it: with lambdas, with Thrust's and libcu++'s types, and on huge inputs.
#include <gtest/gtest.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <cstddef>
#include <cstdint>
#include <cuda/std/span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

constexpr std::int64_t n = 100003;

// nvcc allows no extended lambda in a test's body, which is a private member.

float sum_by_bare_lambda(const device_array<float>& in) {
  return wf::device::reduce(in, [] __device__(float a, float b) { return a + b; });
}

TEST(Lambdas, WithoutATrailingTypeAccumulateInTheItemType) {
  const auto x = noise<float>(n);
  EXPECT_TRUE(same_bits(sum_by_bare_lambda(device_array<float>(x)), tree(x, add{})));
}

std::int64_t sum_modulo(const device_array<int>& in, std::int64_t modulus) {
  return wf::device::reduce(
      in, [modulus] __device__(std::int64_t a, std::int64_t b) -> std::int64_t { return (a + b) % modulus; });
}

TEST(Lambdas, WithATrailingTypeAccumulateInItAndMayCapture) {
  constexpr std::int64_t modulus = 1'000'000'000'039;
  EXPECT_EQ(sum_modulo(device_array<int>(std::vector(n, INT32_MAX)), modulus), n * INT32_MAX % modulus);
}

/// On the device and on the host.
std::pair<double, double> scaled_sum_above(const std::vector<float>& x, float limit, double scale, double offset) {
  const auto keep = [limit] __host__ __device__(float x) { return x > limit; };
  const auto times = [scale] __host__ __device__(float x) { return scale * x; };
  const auto plus = [offset] __host__ __device__(double sum) { return sum + offset; };
  const auto op = wf::with_init(wf::finished(wf::filtered(keep, wf::mapped(times, wf::sum{})), plus), 1);
  return {wf::device::reduce(device_array<float>(x), op), wf::host::reduce(x, op)};
}

TEST(Lambdas, ForBothSidesKeepTheirCapturesInsideAdaptors) {
  const auto x = noise<float>(n);
  double want = 1001;
  for (const float item : x) want += item > 2 ? 0.3 * item : 0;
  const auto [got, on_host] = scaled_sum_above(x, 2, 0.3, 1000);
  EXPECT_NEAR(got, want, 1e-6);
  EXPECT_TRUE(same_bits(got, on_host));
}

std::int64_t count_above(const device_array<float>& in, float limit) {
  return wf::device::reduce(in, wf::filtered([limit] __device__(float x) { return x > limit; }, wf::count{}));
}

TEST(Lambdas, ThatArePredicatesNeedNoTrailingType) {
  EXPECT_EQ(count_above(device_array<float>(std::vector{1.0F, 5.0F, 2.0F, 7.0F}), 3), 2);
}

/// Gives 1 if every step ran on the GPU, and 2 if every step ran on the host.
struct where {
  static __host__ __device__ int here() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 2;
#endif
  }
  __host__ __device__ int lift(int /*item*/) const { return here(); }
  __host__ __device__ int operator()(int a, int b) const { return a | b | here(); }
  __host__ __device__ int finish(int acc) const { return acc | here(); }
};

TEST(Reduce, RunsEveryStepOnTheGpu) {
  for (const std::int64_t length : {std::int64_t{1}, std::int64_t{2}, n}) {
    EXPECT_EQ(wf::device::reduce(wf::range(computed<one>{}, length), where{}), 1);
    EXPECT_EQ(wf::host::reduce(wf::range(computed<one>{}, length), where{}), 2);
  }
}

TEST(Ranges, OverContiguousMemoryAreReadThroughPointers) {
  using vector = thrust::device_vector<float>;
  const auto x = noise<float>(n);
  const float want = tree(x, add{});
  vector in(x.begin(), x.end());
  const cuda::std::span<const float> span(thrust::raw_pointer_cast(in.data()), in.size());
  static_assert(std::is_same_v<decltype(wf::detail::gpu_begin(in)), float*>);
  static_assert(std::is_same_v<decltype(wf::detail::unwrap(in.cbegin())), const float*>);
  static_assert(std::is_same_v<decltype(wf::detail::unwrap(span.begin())), const float*>);
  EXPECT_TRUE(same_bits(wf::device::reduce(in, wf::sum{}), want));
  EXPECT_TRUE(same_bits(wf::device::reduce(wf::range(in.begin(), n), wf::sum{}), want));
  EXPECT_TRUE(same_bits(wf::device::reduce(span, wf::sum{}), want));

  const device_array<float> out(1);
  wf::device::reduce_into(in, thrust::device_pointer_cast(out.begin()), wf::sum{});
  EXPECT_TRUE(same_bits(out.at(0), want));
  EXPECT_TRUE(throws<std::invalid_argument>([&] { wf::device::reduce_into(in, in.end() - 1, wf::sum{}); }, "overlaps"));
}

TEST(Ranges, OfReverseIteratorsAreReadBackwards) {
  const auto backwards = generate(n, [](std::int64_t i) { return between(n - i - 1, n - i); });
  const thrust::device_vector<interval> in(backwards.begin(), backwards.end());
  EXPECT_EQ(wf::device::reduce(wf::range(in.rbegin(), n), concatenate{}), between(0, n));
}

struct twice {
  __host__ __device__ std::int64_t operator()(std::int64_t x) const { return 2 * x; }
};

struct dot {
  __host__ __device__ std::int64_t operator()(const thrust::tuple<int, std::int64_t>& pair) const {
    return thrust::get<0>(pair) * thrust::get<1>(pair);
  }
};

TEST(Ranges, OfFancyIteratorsAreComputedInAndOut) {
  const device_array<int> threes(std::vector(n, 3));
  const auto evens = thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0), twice{});
  const auto pairs = thrust::make_zip_iterator(thrust::make_tuple(thrust::device_pointer_cast(threes.begin()), evens));
  const device_array<std::int64_t> out(1);
  wf::device::reduce_into(wf::range(pairs, n), thrust::make_transform_output_iterator(out.begin(), twice{}),
                          wf::mapped(dot{}, thrust::plus<std::int64_t>{}));
  EXPECT_EQ(out.at(0), 6 * n * (n - 1));
  wf::device::reduce_into(threes, thrust::make_discard_iterator(), wf::max{});
  check(cudaDeviceSynchronize());
}

TEST(Ranges, OfThrustsComplexNumbersAreSummed) {
  const device_array<thrust::complex<float>> in(std::vector(n, thrust::complex<float>(1, -2)));
  EXPECT_TRUE(wf::device::reduce(in, wf::sum{}) == thrust::complex<float>(n, -2 * n));
}

TEST(Outputs, NeverChangeTheAccumulator) {
  const device_array<float> in(std::vector{0x1p24F, 1.0F});
  const device_array<double> out(1);
  wf::device::reduce_into(in, out.begin(), wf::sum{});
  EXPECT_EQ(out.at(0), 0x1p24);
}

constexpr std::int64_t huge = (std::int64_t{1} << 32) + 5;

TEST(HugeInputs, ComeFromAnIterator) {
  EXPECT_EQ(wf::device::reduce(wf::range(computed<one>{}, huge), wf::sum{}), 4294967301);
}

/// Counts the items on the ordered tree, and checks their 64-bit indices.
struct span_of_indices {
  struct acc {
    std::int64_t begin;
    std::int64_t end;
  };
  __device__ acc lift(std::uint8_t item, std::int64_t index) const { return {index, index + (item != 0 ? 1 : 0)}; }
  __device__ acc operator()(acc a, acc b) const { return {a.begin, a.end == b.begin ? b.end : -1}; }
};

TEST(HugeInputs, ComeFromMemoryAndHave64BitIndices) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < huge + (1 << 28)) GTEST_SKIP() << "this needs 4 GiB of free device memory";
  const device_array<std::uint8_t> in(huge);
  check(cudaMemset(in.begin() + huge - 2, 0xff, 2));
  const auto greatest = wf::device::reduce(in, wf::argmax{});
  EXPECT_EQ(greatest.value, 0xff);
  EXPECT_EQ(greatest.index, huge - 2);
  EXPECT_EQ(wf::device::reduce(in, span_of_indices{}).end, huge);
}

}  // namespace
