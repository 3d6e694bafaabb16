// Runs, segments and axes at sizes, and with callers, that need a real GPU.
#include <gtest/gtest.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/reduce.h>

#include <cstdint>
#include <cuda/std/mdspan>
#include <vector>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/reducers.hpp>

#include "support/device.cuh"
#include "support/graph.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

TEST(ReduceByKey, AgreesWithThrustAndEncodesRunLengths) {
  for (const std::int64_t n : lengths(3, 1 << 20)) {
    const auto digits = generate(n, [](std::int64_t i) { return static_cast<int>(hash(i) % 10); });
    const auto values = generate(n, [](std::int64_t i) { return static_cast<int>(hash(~i) % 1000); });
    std::vector<int> want_keys(n);
    std::vector<int> want_sums(n);
    const auto ends =
        thrust::reduce_by_key(digits.begin(), digits.end(), values.begin(), want_keys.begin(), want_sums.begin());
    want_keys.erase(ends.first, want_keys.end());
    want_sums.erase(ends.second, want_sums.end());

    const device_array<int> keys(digits);
    const device_array<int> out_keys(static_cast<std::int64_t>(want_keys.size()));
    const device_array<int> out(out_keys.size());
    ASSERT_EQ(wf::device::reduce_by_key(keys, device_array<int>(values), out_keys, out, cuda::std::plus<>{}),
              out.size());
    ASSERT_EQ(out_keys.to_host(), want_keys);
    ASSERT_EQ(out.to_host(), want_sums);

    wf::device::reduce_by_key(keys, wf::range(thrust::constant_iterator<int>(5), n),
                              wf::range(thrust::make_discard_iterator(), n), out, wf::count{});
    ASSERT_EQ(out.to_host(), for_segments(runs_of(digits), [](auto a, auto b) { return static_cast<int>(b - a); }));
  }
}

TEST(ReduceByKey, DoubleSumsHaveOneBitPatternInAHundredRuns) {
  constexpr std::int64_t n = 5000000;
  const auto x = noise<double>(n);
  const auto offsets = offsets_with(n, [](std::int64_t s) { return 1 + hash(s) % 400000; });
  const auto want = for_segments(offsets, [&](auto a, auto b) { return tree(x.data() + a, b - a, add{}); });
  const device_array<int> keys(keys_of(offsets));
  const device_array<double> values(x);
  for (int repeat = 0; repeat < 100; ++repeat) {
    const device_array<double> out(static_cast<std::int64_t>(want.size()));
    wf::device::reduce_by_key(keys, values, wf::range(discard{}, n), out, wf::sum{});
    ASSERT_TRUE(same_bits(out.to_host(), want));
  }
}

constexpr std::int64_t beyond_32_bits = (std::int64_t{1} << 32) + 5;

/// 2^31 + 7 items under key 0, and then a run for each item.
struct one_run_then_many {
  static constexpr std::int64_t first_run = (std::int64_t{1} << 31) + 7;
  __host__ __device__ std::int64_t operator()(std::int64_t i) const { return i < first_run ? 0 : i % 256; }
};

TEST(ReduceByKey, CountsItemsAndRunsIn64Bits) {
  constexpr std::int64_t n = beyond_32_bits + 100;
  constexpr std::int64_t runs = n - one_run_then_many::first_run + 1;
  static_assert(runs > std::int64_t{1} << 31);
  const device_array<std::uint8_t> low_bytes(runs);
  const device_array<std::int64_t> sums(2);
  const device_array<std::int64_t> count(1);
  wf::device::reduce_by_key_into(wf::range(computed<one_run_then_many>{}, n), wf::range(computed<one>{}, n), low_bytes,
                                 sums, count.begin(), wf::sum{});
  EXPECT_EQ(count.at(0), runs);
  EXPECT_EQ(sums.to_host(), (std::vector<std::int64_t>{2147483655, 1}));
  EXPECT_EQ(low_bytes.at(runs - 1), (n - 1) % 256);
}

TEST(ReduceSegments, TakesOffsetsBeyond32Bits) {
  const std::vector<std::int64_t> few{3, beyond_32_bits, beyond_32_bits + 9};
  for (const auto& cut : {few, among_many(few)}) {
    const device_array<std::int64_t> offsets(cut);
    const device_array<wf::indexed<std::int64_t>> out(offsets.size() - 1);
    wf::device::reduce_segments(wf::range(computed<position>{}, beyond_32_bits + 9), offsets, out, wf::argmax{});
    EXPECT_EQ(out.at(0).index, beyond_32_bits - 4);
    EXPECT_EQ(out.at(1).value, beyond_32_bits + 8);
    EXPECT_EQ(out.at(1).index, 8);
  }
}

/// Item `i` of the mdspan is `i`.
struct offset_accessor {
  using offset_policy = offset_accessor;
  using element_type = const std::int64_t;
  using reference = std::int64_t;
  using data_handle_type = std::int64_t;
  __host__ __device__ reference access(data_handle_type origin, std::size_t i) const {
    return origin + static_cast<std::int64_t>(i);
  }
};

TEST(ReduceAxis, TakesAnAccessorAndMoreThan32BitsOfItems) {
  using extents = cuda::std::dextents<std::int64_t, 2>;
  using matrix = cuda::std::mdspan<const std::int64_t, extents, cuda::std::layout_right, offset_accessor>;
  const device_array<std::int64_t> out(2);
  wf::device::reduce_axis(matrix(0, extents(2, beyond_32_bits)), 1, out, wf::max{});
  EXPECT_EQ(out.to_host(), (std::vector{beyond_32_bits - 1, 2 * beyond_32_bits - 1}));
  wf::device::reduce_axis(matrix(0, extents(beyond_32_bits, 2)), 0, out, wf::max{});
  EXPECT_EQ(out.to_host(), (std::vector{2 * beyond_32_bits - 2, 2 * beyond_32_bits - 1}));
}

TEST(ReduceAxis, TakesAStridedViewOfAThrustVector) {
  const thrust::device_vector<std::int64_t> x{1, 2, 3, 4, 5, 6};
  const device_array<std::int64_t> out(2);
  wf::device::reduce_axis(wf::strided(x.begin(), {2, 3}, {3, 1}), 1, out, wf::max{});
  EXPECT_EQ(out.to_host(), (std::vector<std::int64_t>{3, 6}));
  using ints = cuda::std::array<int, 2>;
  wf::device::reduce_axis(wf::strided(x.data() + 3, ints{2, 2}, ints{-3, 1}), 1, out, wf::max{});
  EXPECT_EQ(out.to_host(), (std::vector<std::int64_t>{5, 2}));
}

/// The three shapes, each cutting `x` into 100 equal parts, from Thrust's vectors and with device lambdas.
struct three_shapes {
  static constexpr int parts = 100;
  static constexpr int length = 10000;

  thrust::device_vector<int> keys{keys_of(offsets_with(parts * length, [](std::int64_t /*s*/) { return length; }))};
  thrust::device_vector<int> offsets{generate(parts + 1, [](std::int64_t s) { return static_cast<int>(s * length); })};
  device_array<int> x{std::int64_t{parts} * length};
  device_array<int> out{3 * parts + 1};

  void enqueue(const wf::context& ctx) const {
    const auto plus = wf::with_init([] __device__(int a, int b) { return a + b; }, 0);
    const auto equal = [] __device__(int a, int b) { return a == b; };
    const auto results = [&](int shape) { return wf::range(out.begin() + std::int64_t{shape} * parts, parts); };
    wf::device::reduce_by_key_into(keys, x, wf::range(discard{}, parts), results(0), results(3).begin(), plus, equal,
                                   ctx);
    wf::device::reduce_segments(x, offsets, results(1), plus, ctx);
    wf::device::reduce_axis(cuda::std::mdspan<int, cuda::std::dextents<int, 2>>(x.begin(), parts, length), 1,
                            results(2), plus, ctx);
  }
};

TEST(Shapes, AreCapturedInAGraphAndReplayedOnNewData) {
  three_shapes shapes;
  const stream on;
  const graph captured(on, [&] { shapes.enqueue(on); });
  for (const int value : {1, 7}) {
    shapes.x.assign(std::vector<int>(shapes.x.size(), value));
    captured.run();
    std::vector<int> want(std::size_t{3} * three_shapes::parts, value * three_shapes::length);
    want.push_back(three_shapes::parts);
    EXPECT_EQ(shapes.out.to_host(), want);
  }
}

TEST(Shapes, TakeOneLaunchForAShortInputEvenInAGraph) {
  three_shapes shapes;
  const device_array<int> skewed(std::vector{0, 5, 900000, 1000000});
  const stream on;
  const auto sums = wf::range(shapes.out.begin(), three_shapes::parts);
  const graph captured(on, [&] {
    wf::device::reduce_by_key_into(shapes.keys, shapes.x, wf::range(discard{}, three_shapes::parts), sums,
                                   sums.first + 100, wf::sum{}, on);
    wf::device::reduce_segments(shapes.x, skewed, wf::range(sums.first + 101, 3), wf::sum{}, on);
  });
  EXPECT_EQ(captured.nodes(), 2U);
  for (const int value : {1, 7, 2}) {
    shapes.x.assign(std::vector<int>(shapes.x.size(), value));
    captured.run();
    EXPECT_EQ(shapes.out.at(99), value * three_shapes::length);
    EXPECT_EQ(shapes.out.at(102), value * 899995);
  }
}

/// Notes how much a call asks for, and gives it nothing.
struct measuring_allocator {
  std::size_t asked = 0;
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) {
    asked = bytes;
    return nullptr;
  }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, cudaStream_t /*stream*/) {}
};

TEST(Shapes, KeepTheirScratchWithinOnePercentOfALargeInput) {
  constexpr std::int64_t n = 1 << 28;
  const auto scratch_of = [](const auto& call) {
    measuring_allocator allocator;
    EXPECT_THROW(call(wf::context{nullptr, allocator}), std::bad_alloc);
    return static_cast<std::int64_t>(allocator.asked);
  };
  // The least input for the largest accumulator: one byte an item, and 16 for argmax.
  const device_array<std::uint8_t> bytes(n);
  const device_array<int> offsets(among_many(std::vector{0}));
  const auto nowhere = wf::range(discard{}, n);
  EXPECT_LE(scratch_of(
                [&](const auto& ctx) { wf::device::reduce_by_key(bytes, bytes, nowhere, nowhere, wf::argmax{}, ctx); }),
            2 * n / 100);
  EXPECT_LE(
      scratch_of([&](const auto& ctx) { wf::device::reduce_segments(bytes, offsets, nowhere, wf::argmax{}, ctx); }),
      n / 100);
  for (const int width : {3, 1000, 16384}) {
    const cuda::std::mdspan<std::uint8_t, cuda::std::dextents<int, 2>> matrix(bytes.begin(), n / width, width);
    EXPECT_LE(scratch_of([&](const auto& ctx) { wf::device::reduce_axis(matrix, 0, nowhere, wf::argmax{}, ctx); }),
              n / 100);
  }
}

}  // namespace
