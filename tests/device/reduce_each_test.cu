// device::reduce_each and its host twin. Also with tiny tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <stdexcept>
#include <vector>
#include <warpfold/device/reduce_each.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#ifndef WARPFOLD_SIMULATOR
#include "support/graph.cuh"
#include "support/stream.cuh"
#endif

namespace {

namespace wf = warpfold;
using namespace test;
using sizes = std::vector<std::int64_t>;

constexpr int capacity = wf::detail::range_list<const float*>::capacity;

/// Ranges that overlap, and start anywhere.
template <class T>
std::vector<wf::iterator_range<T*>> ranges_in(T* items, const sizes& lengths) {
  return generate(lengths.size(), [&](std::int64_t r) { return wf::range(items + hash(r) % 100, lengths[r]); });
}

void expect_sums(const sizes& lengths) {
  const auto x = noise<float>(*std::max_element(lengths.begin(), lengths.end()) + 100);
  std::vector<float> wanted;
  for (const auto& each : ranges_in(x.data(), lengths)) {
    wanted.push_back(each.length == 0 ? 0 : tree(each.first, each.length, add{}));
  }
  const device_array<float> in(x);
  const device_array<float> out(wanted.size());
  wf::device::reduce_each(ranges_in(in.begin(), lengths), out, wf::sum{});
  EXPECT_TRUE(same_bits(out.to_host(), wanted));
  std::vector<float> on_host(wanted.size());
  wf::host::reduce_each(ranges_in(x.data(), lengths), on_host, wf::sum{});
  EXPECT_TRUE(same_bits(on_host, wanted));
}

bool has_partials(const sizes& lengths) {
  using fold = wf::detail::fold_t<wf::detail::side::gpu, wf::sum<>, float>;
  const auto count = static_cast<int>(lengths.size());
  return wf::plan::cut_ranges(wf::detail::chunk_traits_of<fold, const float*>(), wf::runtime::current_machine(),
                              lengths.data(), count)
             .chunks > count;
}

TEST(ReduceEachQuick, ReachesBothKernels) {
  const sizes few{5, 0, 300};
  const sizes many{5, 70001, 0, 300};
  EXPECT_FALSE(has_partials(few));
  EXPECT_TRUE(has_partials(many));
  expect_sums(few);
  expect_sums(many);
}

TEST(ReduceEach, EachRangeHasTheBitsOfItsOwnTree) {
  expect_sums(lengths(40, scaled(1 << 15, 1 << 21)));
  expect_sums({0});
  expect_sums({scaled(300001, 30000001)});
}

TEST(ReduceEach, TakesMoreRangesThanOneLaunchHolds) {
  for (const int count : {capacity, capacity + 1, 3 * capacity - 1}) {
    expect_sums(generate(count, [](std::int64_t r) -> std::int64_t { return hash(r) % (r % 97 == 3 ? 90000 : 50); }));
  }
}

/// Checks the order and the indices, and has no identity.
struct number_items : concatenate {
  __host__ __device__ interval lift(cuda::std::tuple<std::int64_t, int> item, std::int64_t index) const {
    forbid(cuda::std::get<0>(item) != index + 7 || cuda::std::get<1>(item) != 1, "an item has the wrong index");
    return between(index, index + 1);
  }
};

TEST(ReduceEach, CountsIndicesWithinEachRangeOfAnyContainer) {
  const auto from_seven = [](std::int64_t n) {
    return wf::zip(wf::range(computed<position>{7}, n), wf::range(computed<one>{}, n));
  };
  const device_array<interval> out(3);
  wf::device::reduce_each(std::list{from_seven(3), from_seven(50001), from_seven(1)}, out, number_items{});
  EXPECT_EQ(out.to_host(), (std::vector{between(0, 3), between(0, 50001), between(0, 1)}));
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_each(std::list{from_seven(3), from_seven(0)}, out, number_items{}); }, "identity"));
}

TEST(ReduceEach, TakesRangesInBraces) {
  const std::vector<float> x{1, 2, 4, 8};
  const device_array<float> in(x);
  const device_array<float> out(2);
  wf::device::reduce_each({wf::range(in.begin(), 3), wf::range(in.begin() + 2, 2)}, out, wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector<float>{7, 12}));
  std::vector<float> on_host(2);
  wf::host::reduce_each({wf::range(x.data(), 3), wf::range(x.data() + 2, 2)}, on_host, wf::sum{});
  EXPECT_EQ(on_host, out.to_host());
}

TEST(ReduceEach, RefusesBadArgumentsBeforeItWrites) {
  const device_array<float> in(200);
  const device_array<float> out(2);
  const auto refuses = [&](const std::vector<wf::iterator_range<float*>>& ranges, const char* words) {
    return throws<std::invalid_argument>([&] { wf::device::reduce_each(ranges, out, wf::sum{}); }, words);
  };
  EXPECT_TRUE(refuses(ranges_in(in.begin(), {1, 2, 3}), "too small: each range gives one result (room for 2 of 3)"));
  EXPECT_TRUE(refuses({wf::range(in.begin(), 5), wf::range(out.begin() + 1, 1)}, "overlaps"));
  EXPECT_TRUE(refuses({wf::range(in.begin(), 5), wf::range<float*>(nullptr, 1)}, "cannot reach"));
  wf::device::reduce_each(ranges_in(in.begin(), {}), out, wf::sum{});
  EXPECT_TRUE(is_poison(out.at(0)));
}

#ifndef WARPFOLD_SIMULATOR
TEST(ReduceEach, RunsInAGraphThatOutlivesTheList) {
  const device_array<float> in(std::vector<float>(500100, 1));
  const device_array<float> out(3);
  const stream on;
  const graph captured(
      on, [&] { wf::device::reduce_each(ranges_in(in.begin(), {7, 500000, 0}), out, wf::sum{}, cudaStream_t{on}); });
  captured.run();
  EXPECT_EQ(out.to_host(), (std::vector<float>{7, 500000, 0}));
}
#endif

}  // namespace
