// device::reduce_axis and its host twin.
#include <gtest/gtest.h>

#include <cstdint>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <stdexcept>
#include <vector>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

using triple = cuda::std::array<std::int64_t, 3>;
using cube_extents = cuda::std::dextents<std::int64_t, 3>;

template <class T>
auto cube(T* data, const triple& extents, const triple& strides) {
  using layout = cuda::std::layout_stride;
  return cuda::std::mdspan<T, cube_extents, layout>(data,
                                                    layout::mapping<cube_extents>(cube_extents(extents), strides));
}

/// Checks the device and the host against `want(items of a line)`.
template <class T, class Reducer, class Want>
void expect_lines(const std::vector<T>& x, const triple& extents, const triple& strides, int axis, Reducer reducer,
                  Want want) {
  const int outer = axis == 0 ? 1 : 0;
  const int inner = axis == 2 ? 1 : 2;
  const auto wanted = generate(extents[outer] * extents[inner], [&](std::int64_t line) {
    const std::int64_t first = line / extents[inner] * strides[outer] + line % extents[inner] * strides[inner];
    return want(generate(extents[axis], [&](std::int64_t i) { return x[first + i * strides[axis]]; }));
  });
  const device_array<T> in(x);
  const device_array<wf::reduce_result_t<Reducer, T>> out(static_cast<std::int64_t>(wanted.size()));
  wf::device::reduce_axis(cube(in.begin(), extents, strides), axis, out, reducer);
  SCOPED_TRACE(testing::Message() << extents[0] << " x " << extents[1] << " x " << extents[2] << ", axis " << axis);
  EXPECT_TRUE(same_bits(out.to_host(), wanted));
  if constexpr (std::is_same_v<T, float>) {
    std::vector<wf::reduce_result_t<Reducer, T>> on_host(wanted.size());
    wf::host::reduce_axis(cube(x.data(), extents, strides), axis, on_host, reducer);
    EXPECT_TRUE(same_bits(on_host, wanted));
  }
}

void expect_sums(const triple& extents, const triple& strides, int axis) {
  std::int64_t span = 1;
  for (int d = 0; d < 3; ++d) span += (extents[d] - 1) * strides[d];
  expect_lines(noise<float>(span), extents, strides, axis, wf::sum{},
               [](const auto& line) { return tree(line, add{}); });
}

/// Checks each item's index too.
struct concatenate_line : concatenate {
  __host__ __device__ interval lift(std::int32_t item, std::int64_t index) const {
    forbid(item % (1 << 22) != index, "an item had the wrong index");
    return {item, item + 1};
  }
};

/// The rows and the columns of row-major matrices, which have `count` lines of `length` items.
void expect_rows_and_columns(std::int64_t count, std::int64_t length) {
  for (const int axis : {1, 2}) {
    const triple extents = axis == 2 ? triple{1, count, length} : triple{1, length, count};
    const triple strides{count * length, extents[2], 1};
    expect_sums(extents, strides, axis);
    const auto numbered = generate(count * length, [&](std::int64_t i) {
      return static_cast<std::int32_t>(axis == 2 ? (i / length % 500 << 22) + i % length
                                                 : (i % count % 500 << 22) + i / count);
    });
    expect_lines(numbered, extents, strides, axis, concatenate_line{},
                 [](const auto& line) { return interval{line.front(), line.back() + 1}; });
  }
}

TEST(ReduceAxis, EachLineHasTheBitsOfItsOwnTree) {
  for (const std::int64_t length : lengths(20, scaled(1 << 14, 1 << 18))) {
    for (const std::int64_t count : {1, 3, 33, 300}) {
      if (count * length <= scaled(50000, 800000)) expect_rows_and_columns(count, length);
    }
  }
}

TEST(ReduceAxis, TakesManyLongLines) {
  expect_rows_and_columns(scaled(70, 4100), 2100);
  expect_rows_and_columns(2, scaled(300001, 3000001));
}

TEST(ReduceAxisQuick, ReachesEveryKernel) {
  for (const std::int64_t length : {5, 700, 9000}) expect_rows_and_columns(3, length);
  const device_array<float> out(6);
  wf::device::reduce_axis(cube(out.begin(), {2, 0, 3}, {3, 3, 1}), 1, out, wf::sum{});
  EXPECT_EQ(out.to_host(), std::vector<float>(6, 0));
}

TEST(ReduceAxis, TakesEveryAxisOfAnyLayout) {
  for (const triple e : {triple{5, 70, 3}, triple{33, 1, 600}, triple{200, 7, 9}}) {
    for (int axis = 0; axis < 3; ++axis) {
      expect_sums(e, {e[1] * e[2], e[2], 1}, axis);
      expect_sums(e, {1, e[0], e[0] * e[1]}, axis);
      expect_sums(e, {(e[1] + 1) * (e[2] + 5), e[2] + 5, 1}, axis);
      expect_sums(e, {2 * e[2], 2 * e[0] * e[2], 2}, axis);
    }
  }
}

TEST(ReduceAxis, TakesLargeItems) {
  using wide = blob<std::uint64_t, 128>;
  for (const int axis : {1, 2}) {
    expect_lines(generate(900, wide::make), {1, 3, 300}, {900, 300, 1}, axis, twist{},
                 [](const auto& line) { return loop(line, twist{}); });
  }
}

TEST(ReduceAxis, TakesPlainMatrices) {
  using extents = cuda::std::extents<int, 2, cuda::std::dynamic_extent>;
  const device_array<float> in(std::vector<float>{1, 2, 3, 4, 5, 6});
  const device_array<float> out(2);
  wf::device::reduce_axis(cuda::std::mdspan<float, extents>(in.begin(), 3), 1, out, wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector<float>{6, 15}));
  wf::device::reduce_axis(cuda::std::mdspan<float, extents, cuda::std::layout_left>(in.begin(), 3), 1, out, wf::sum{});
  EXPECT_EQ(out.to_host(), (std::vector<float>{9, 12}));
}

TEST(ReduceAxis, RefusesBadArgumentsBeforeItWrites) {
  const device_array<float> in(24);
  const device_array<float> out(6);
  const auto refuses = [&](const auto& results, int axis, const char* words) {
    const auto call = [&] {
      wf::device::reduce_axis(cube(in.begin(), {2, 3, 4}, {12, 4, 1}), axis, results, wf::sum{});
    };
    return throws<std::invalid_argument>(call, words);
  };
  EXPECT_TRUE(refuses(out, 3, "out of range"));
  EXPECT_TRUE(refuses(out, -1, "out of range"));
  EXPECT_TRUE(refuses(out, 0, "too small"));
  EXPECT_TRUE(refuses(in, 2, "overlaps"));

  const device_array<std::int32_t> none(0);
  const device_array<interval> lines(6);
  EXPECT_TRUE(throws<std::invalid_argument>(
      [&] { wf::device::reduce_axis(cube(none.begin(), {2, 0, 3}, {3, 3, 1}), 1, lines, concatenate_line{}); },
      "identity"));
  wf::device::reduce_axis(cube(in.begin(), {2, 0, 3}, {3, 3, 1}), 2, out, wf::sum{});
  EXPECT_TRUE(is_poison(out.at(0)));
}

}  // namespace
