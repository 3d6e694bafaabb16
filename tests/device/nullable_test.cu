// Inputs with a validity bitmap, in every shape; also with tiny tiles.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <optional>
#include <stdexcept>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace {

namespace wf = warpfold;
using namespace test;

/// Crowds of valid items, of null ones, and mixtures.
bool is_valid(std::int64_t i) { return hash(i) % 8 < hash(i / 200) % 10; }

/// It ends with the last item's byte, and its spare bits are set.
std::vector<std::uint8_t> bitmap_of(std::int64_t n, std::int64_t offset) {
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>((offset + n + 7) / 8), 0xff);
  for (std::int64_t i = 0; i < n; ++i) {
    if (!is_valid(i)) bytes[(offset + i) / 8] ^= 1 << (offset + i) % 8;
  }
  return bytes;
}

/// Floats on the device whose nulls are NaN, `skew` items and `offset` bits past aligned addresses.
class column {
 public:
  column(std::int64_t n, std::int64_t skew, std::int64_t offset)
      : x_(generate(n, [all = noise<float>(n)](std::int64_t i) { return is_valid(i) ? all[i] : NAN; })),
        values_(x_, skew),
        bitmap_(bitmap_of(n, offset)),
        offset_(offset) {}

  [[nodiscard]] auto range() const { return wf::nullable(values_, bitmap_, offset_); }
  [[nodiscard]] auto matrix(std::int64_t height, std::int64_t width) const {
    using extents = cuda::std::dextents<std::int64_t, 2>;
    return wf::nullable(cuda::std::mdspan<float, extents>(values_.begin(), height, width), bitmap_, offset_);
  }

  /// The tree of `count` items `step` apart, with the null ones struck out.
  [[nodiscard]] float sum(std::int64_t first, std::int64_t count, std::int64_t step = 1) const {
    using slot = std::optional<float>;
    if (count == 0) return 0;
    const auto slots = generate(
        count, [&](std::int64_t i) { return is_valid(first + i * step) ? slot(x_[first + i * step]) : slot(); });
    return tree(slots, [](slot a, slot b) { return a && b ? *a + *b : (a ? a : b); }).value_or(0.0F);
  }

 private:
  std::vector<float> x_;
  device_array<float> values_;
  device_array<std::uint8_t> bitmap_;
  std::int64_t offset_;
};

/// Items and bits to skip: none, as many of each as in a slice, and unlike numbers.
constexpr std::pair<int, int> placements[] = {{0, 0}, {4, 4}, {3, 3}, {0, 13}};

TEST(NullableQuick, AWholeSumStrikesNullsOutOfTheTree) {
  for (const auto& [skew, offset] : placements) {
    for (const std::int64_t n : {0, 1, 7, 130, 1029, 40001}) {
      const column in(n, skew, offset);
      EXPECT_TRUE(same_bits(wf::device::reduce(in.range(), wf::sum{}), in.sum(0, n))) << n << " from bit " << offset;
    }
  }
}

TEST(NullableQuick, EachSegmentAndRunSkipsItsNulls) {
  constexpr std::int64_t n = scaled(9001, 900001);
  const auto offsets =
      offsets_with(n, [](std::int64_t s) { return 1 + hash(s) % (s % 70 == 69 ? n / 3 : (s % 70 < 40 ? 12 : 150)); });
  for (const auto& [skew, offset] : placements) {
    const column in(n, skew, offset);
    const auto want = for_segments(offsets, [&](auto begin, auto end) { return in.sum(begin, end - begin); });
    const device_array<float> by_segment(static_cast<std::int64_t>(want.size()));
    wf::device::reduce_segments(in.range(), device_array<std::int64_t>(offsets), by_segment, wf::sum{});
    EXPECT_TRUE(same_bits(by_segment.to_host(), want)) << "from bit " << offset;

    const device_array<float> by_key(by_segment.size());
    wf::device::reduce_by_key(device_array<int>(keys_of(offsets)), in.range(), wf::range(discard{}, n), by_key,
                              wf::sum{});
    EXPECT_TRUE(same_bits(by_key.to_host(), want)) << "from bit " << offset;
  }
}

TEST(Nullable, TheBitsOfAViewFollowItsMemory) {
  constexpr std::int64_t n = scaled(12000, 600000);
  const column in(n, 1, 5);
  for (const std::int64_t width : {std::int64_t{3}, std::int64_t{64}, std::int64_t{100}, std::int64_t{300}, n / 2}) {
    const std::int64_t height = n / width;
    const device_array<float> rows(height);
    const device_array<float> columns(width);
    wf::device::reduce_axis(in.matrix(height, width), 1, rows, wf::sum{});
    wf::device::reduce_axis(in.matrix(height, width), 0, columns, wf::sum{});
    EXPECT_TRUE(same_bits(rows.to_host(), generate(height, [&](auto i) { return in.sum(i * width, width); })));
    EXPECT_TRUE(same_bits(columns.to_host(), generate(width, [&](auto i) { return in.sum(i, height, width); })));
  }
}

TEST(Nullable, PiecesMayEndAtAnyBit) {
  constexpr std::int64_t n = 5000;
  const column in(n, 0, 0);
  wf::device::chunked<wf::sum<>, wf::nullable_item<float>> pieces;
  pieces.push(wf::range(in.range().begin(), 1237));
  pieces.push(wf::range(in.range().begin() + 1237, n - 1237));
  EXPECT_TRUE(same_bits(pieces.result(), in.sum(0, n)));
}

__global__ void sum_in_a_block(const float* values, const std::uint8_t* bitmap, int n, float* out) {
  const float sum = wf::block::reduce_range(wf::nullable(wf::range(values, n), bitmap, 1), wf::sum{});
  if (threadIdx.x == 0) *out = sum;
}

TEST(Nullable, AKernelCanMakeOne) {
  const device_array<float> values(std::vector<float>{1, 2, 4, 8});
  const device_array<std::uint8_t> bitmap(std::vector<std::uint8_t>{0b11010});
  const device_array<float> out(1);
  launch(sum_in_a_block, 1, 64, values.begin(), bitmap.begin(), 4, out.begin());
  EXPECT_EQ(out.at(0), 13);
}

TEST(Nullable, NarrowItemsKeepTheirIndicesAtEveryOffset) {
  constexpr std::int64_t n = 3001;
  // Each null is greater than all valid items.
  const auto x = generate(n, [](std::int64_t i) { return static_cast<std::int8_t>(is_valid(i) ? i * 100 / n : 127); });
  std::int64_t best = -1;
  std::int64_t valid = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    if (is_valid(i) && (best < 0 || x[i] > x[best])) best = i;
    valid += is_valid(i) ? 1 : 0;
  }
  for (int offset = 0; offset <= 9; ++offset) {
    const device_array<std::int8_t> values(x, offset % 3);
    const device_array<std::uint8_t> bitmap(bitmap_of(n, offset));
    const auto [greatest, count] =
        wf::device::reduce(wf::nullable(values, bitmap, offset), wf::fuse(wf::argmax{}, wf::count{}));
    EXPECT_EQ(greatest.index, best) << offset;
    EXPECT_EQ(count, valid) << offset;
  }
}

struct only_of_valid_items {
  __host__ __device__ int operator()(std::int64_t i) const {
    forbid(i % 8 != 2, "the iterator was asked for a null item");
    return 1;
  }
};

TEST(Nullable, AnIteratorIsNotAskedForNullItems) {
  const auto items = wf::range(computed<only_of_valid_items>{}, 8000);
  const std::vector<std::uint8_t> bitmap(1000, 0b100);
  EXPECT_EQ(wf::host::reduce(wf::nullable(items, bitmap), wf::sum{}), 1000);
  EXPECT_EQ(wf::device::reduce(wf::nullable(items, device_array<std::uint8_t>(bitmap)), wf::sum{}), 1000);
}

struct times {
  __host__ __device__ int operator()(const cuda::std::tuple<int, int>& pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

TEST(Nullable, AnItemOfAZipIsNullIfAnElementIs) {
  const std::vector<int> a{1, 2, 3, 4};
  const std::vector<int> b{1, 10, 100, 1000};
  const std::vector<std::uint32_t> of_a{0b1110};
  const std::vector<std::uint32_t> of_b{0b1011};
  const auto dot = wf::mapped(times{}, wf::sum{});
  EXPECT_EQ(wf::host::reduce(wf::zip(wf::nullable(a, of_a), b), dot), 4320);
  EXPECT_EQ(wf::host::reduce(wf::nullable(wf::zip(a, wf::nullable(b, of_b)), of_a), dot), 4020);

  const device_array<int> in(b);
  const device_array<std::uint32_t> bitmap(of_b);
  EXPECT_EQ(wf::device::reduce(wf::zip(wf::nullable(in, bitmap), in), dot), 1000101);
}

TEST(Nullable, TheManualsExampleSkipsItsNull) {
  const device_array<float> prices(std::vector<float>{2, NAN, 4, 9});
  const device_array<std::uint8_t> validity(std::vector<std::uint8_t>{0b1101});
  // [nullable]
  const float total = wf::device::reduce(wf::nullable(prices, validity), wf::sum{});
  // [/nullable]
  EXPECT_EQ(total, 15);
}

TEST(Nullable, NoBitmapMeansNoNulls) {
  const auto x = noise<float>(3000);
  const device_array<float> values(x);
  EXPECT_TRUE(same_bits(wf::device::reduce(wf::nullable(values, nullptr), wf::sum{}), tree(x, add{})));
  EXPECT_TRUE(same_bits(wf::host::reduce(wf::nullable(x, nullptr), wf::sum{}), tree(x, add{})));
}

TEST(Nullable, OnlyNullsGiveTheResultOfNoItems) {
  const std::vector<float> x{-0.0F, 5};
  const std::uint8_t none = 0;
  const std::uint8_t first = 1;
  EXPECT_TRUE(same_bits(wf::host::reduce(wf::nullable(x, &none), wf::sum{}), 0.0F));
  EXPECT_TRUE(same_bits(wf::host::reduce(wf::nullable(x, &first), wf::sum{}), -0.0F));
  EXPECT_EQ(wf::host::reduce(wf::nullable(x, &none), wf::with_init(wf::sum{}, 7.0F)), 7);
  EXPECT_EQ(wf::host::reduce(wf::nullable(x, &none), wf::argmax{}).index, -1);
}

TEST(Nullable, ABadBitmapIsRefused) {
  const device_array<float> values(33);
  const device_array<float> words(2);
  const std::vector<std::uint8_t> bitmap(5);
  using error = std::invalid_argument;
  EXPECT_TRUE(throws<error>([&] { wf::nullable(values, bitmap, 8); }, "too few bits"));
  EXPECT_TRUE(throws<error>([&] { wf::nullable(values, bitmap, -1); }, "negative offset"));
  const auto in = wf::nullable(values, static_cast<const void*>(words.begin()));
  EXPECT_TRUE(throws<error>([&] { wf::device::reduce_into(in, words.begin() + 1, wf::sum{}); }, "overlaps"));
  const cuda::std::mdspan<float, cuda::std::dextents<std::int64_t, 2>> matrix(values.begin(), 1, 33);
  const auto view = wf::nullable(matrix, words);
  for (float* out : {words.begin() + 1, values.begin() + 32}) {
    EXPECT_TRUE(throws<error>([&] { wf::device::reduce_axis(view, 1, wf::range(out, 1), wf::sum{}); }, "overlaps"));
  }
}

}  // namespace
