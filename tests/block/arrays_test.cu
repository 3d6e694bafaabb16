// Arrays of items in the warp, block and grid calls.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>
#include <warpfold/block/reduce.cuh>
#include <warpfold/block/reduce_by_key.cuh>
#include <warpfold/grid/reduce.cuh>
#include <warpfold/host/reduce.hpp>
#include <warpfold/reducers.hpp>
#include <warpfold/warp/reduce.cuh>

#include "support/threads.cuh"

namespace {

namespace wf = warpfold;
using namespace test;

/// Its result changes with any other grouping, order or index. It must never see a zero.
struct fingerprint {
  __host__ __device__ std::uint32_t lift(std::uint32_t item, std::int64_t index) const {
    forbid(item == 0, "an item beyond the count was lifted");
    return hash(item + (index << 32)) | 1;
  }
  __host__ __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const {
    forbid(a == 0 || b == 0, "the operator saw padding");
    return hash(std::uint64_t{a} << 32 | b) | 1;
  }
  __host__ __device__ std::uint32_t identity() const { return 42; }
};

template <class T, int N>
struct held {
  T items[N];
};

/// Adjacent `N` of `x` for each thread, and zeros after them.
template <int N, class T>
std::vector<held<T, N>> dealt(const std::vector<T>& x, int threads) {
  std::vector<held<T, N>> all(threads);
  for (std::size_t i = 0; i < x.size(); ++i) all[i / N].items[i % N] = x[i];
  return all;
}

std::vector<std::uint32_t> words(int n) {
  return generate(n, [](std::int64_t i) { return hash(i) | 1; });
}

std::uint32_t alone(const std::vector<std::uint32_t>& x, int begin, int end) {
  return wf::host::reduce(wf::range(x.data() + begin, end - begin), wf::associative(fingerprint{}));
}

enum class call : std::uint8_t { warp, warp_count, groups_of_5, odd_lanes, block, block_count, first_run };

struct any_call {
  call which;
  std::int64_t count = 0;

  template <int N>
  __device__ std::uint32_t operator()(const held<std::uint32_t, N>& x) const {
    const fingerprint op;
    if (which == call::warp) return wf::warp::reduce(x.items, op);
    if (which == call::warp_count) return wf::warp::reduce(x.items, op, count);
    if (which == call::groups_of_5) return wf::warp::reduce<5>(x.items, op);
    if (which == call::odd_lanes) return threadIdx.x % 2 != 0 ? wf::warp::reduce_lanes(0xaaaaaaaa, x.items, op) : 0;
    if (which == call::block) return wf::block::reduce(x.items, op);
    if (which == call::block_count) return wf::block::reduce(x.items, op, count);
    return wf::block::reduce_by_key(threadIdx.x < count, x.items, op).value;
  }
};

template <class Length>
class ArraysQuick : public testing::Test {};
using array_lengths =
    testing::Types<std::integral_constant<int, 3>, std::integral_constant<int, 4>, std::integral_constant<int, 10>>;
TYPED_TEST_SUITE(ArraysQuick, array_lengths, );

TYPED_TEST(ArraysQuick, HaveTheTreeOfAllTheItems) {
  constexpr int n = TypeParam::value;
  const auto x = words(1024 * n);
  const auto all = dealt<n>(x, 1024);
  for (const int threads : {1, 2, 3, 5, 17, 31, 32, 33, 64, 97, 160, 1024}) {
    EXPECT_TRUE(all_got(in_each_thread(threads, all, any_call{call::block}), alone(x, 0, threads * n))) << threads;
    EXPECT_EQ(in_each_thread(threads, all, any_call{call::warp}).back(),
              alone(x, (threads - 1) / 32 * 32 * n, threads * n));
  }
  const auto groups = in_each_thread(32, all, any_call{call::groups_of_5});
  EXPECT_EQ(groups[7], alone(x, 5 * n, 10 * n));
  EXPECT_EQ(groups[31], alone(x, 30 * n, 32 * n));
  const auto odd = generate(16 * n, [&](std::int64_t i) { return x[(i / n * 2 + 1) * n + i % n]; });
  EXPECT_EQ(in_each_thread(32, all, any_call{call::odd_lanes})[9], alone(odd, 0, 16 * n));
  EXPECT_EQ(in_each_thread(96, all, any_call{call::first_run, 69})[40], alone(x, 0, 69 * n));
}

TYPED_TEST(ArraysQuick, AreCutByACountOfItems) {
  constexpr int n = TypeParam::value;
  for (int count = 0; count <= 100 * n; count += count < 3 * n ? 1 : 37) {
    const auto x = words(count);
    const auto all = dealt<n>(x, 100);
    const int threads = count % 2 == 0 ? 100 : 96;
    EXPECT_TRUE(all_got(in_each_thread(threads, all, any_call{call::block_count, count}),
                        alone(x, 0, std::min(count, threads * n))))
        << count;
    EXPECT_TRUE(
        all_got(in_each_thread(32, all, any_call{call::warp_count, count}), alone(x, 0, std::min(count, 32 * n))))
        << count;
  }
  const auto x = words(40 * n);
  EXPECT_TRUE(
      all_got(in_each_thread(40, dealt<n>(x, 40), any_call{call::block_count, INT64_MAX}), alone(x, 0, 40 * n)));
}

struct fast_steps {
  __device__ cuda::std::array<double, 3> operator()(const held<std::int8_t, 6>& x) const {
    const auto widened = [](std::int8_t item) { return item * 0x1p100F; };
    return {static_cast<double>(wf::block::reduce(x.items, wf::argmin{}, 301).index),
            wf::block::reduce(x.items, wf::norm{}, 301),
            wf::block::reduce(x.items, wf::mapped(widened, wf::exact_sum{}), 301)};
  }
};

TEST(Arrays, TakeTheFastStepsOfReducers) {
  const auto x = generate(301, [](std::int64_t i) { return static_cast<std::int8_t>(hash(i)); });
  const cuda::std::array<double, 3> want{static_cast<double>(wf::host::reduce(x, wf::argmin{}).index),
                                         wf::host::reduce(x, wf::norm{}),
                                         static_cast<double>(wf::host::reduce(x, wf::sum{})) * 0x1p100};
  EXPECT_TRUE(all_got(in_each_thread(64, dealt<6>(x, 64), fast_steps{}), want));
}

template <int N>
__global__ void reduce_grid(const held<std::uint32_t, N>* in, std::uint32_t* out,
                            wf::grid::scratch_view<fingerprint, std::uint32_t> scratch) {
  wf::grid::reduce_into(in[blockIdx.x * blockDim.x + threadIdx.x].items, out, fingerprint{}, scratch);
}

TEST(Arrays, InAGridHaveEachBlocksTreeAndThenThatOfTheBlocks) {
  constexpr int blocks = 5;
  constexpr int threads = 64;
  const auto x = words(blocks * threads * 3);
  const auto leaves = generate(blocks * threads * 3, [&](std::int64_t i) { return fingerprint{}.lift(x[i], i); });
  const auto partials = generate(
      blocks, [&](std::int64_t block) { return tree(&leaves[block * threads * 3], threads * 3, fingerprint{}); });
  const device_array<held<std::uint32_t, 3>> in(dealt<3>(x, blocks * threads));
  const device_array<std::uint32_t> out(1);
  const wf::grid::scratch<fingerprint, std::uint32_t> scratch(blocks);
  launch(reduce_grid<3>, blocks, threads, in.begin(), out.begin(), scratch.view());
  EXPECT_EQ(out.at(0), tree(partials, fingerprint{}));
}

}  // namespace
