// device::reduce_axes and its host twin, and zips of views. Also with tiny tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/host.hpp>

#include "support/device.cuh"
#include "support/operators.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using wf::detail::strip_kind;
using wf::detail::unit_kind;
using wf::plan::line_kernel;

template <std::size_t Rank>
using numbers = cuda::std::array<std::int64_t, Rank>;
using axis_numbers = std::vector<int>;

/// A view whose least offset is 0.
template <std::size_t Rank>
struct layout {
  numbers<Rank> extents;
  numbers<Rank> strides;
  /// How many items past an aligned address it starts.
  std::int64_t skew = 0;

  [[nodiscard]] std::int64_t origin() const {
    std::int64_t before = 0;
    for (std::size_t d = 0; d < Rank; ++d) before -= std::min<std::int64_t>((extents[d] - 1) * strides[d], 0);
    return before;
  }
  template <class T>
  [[nodiscard]] auto over(const T* lowest) const {
    return wf::strided(lowest + origin(), extents, strides);
  }
  [[nodiscard]] std::int64_t span() const {
    std::int64_t last = 0;
    for (std::size_t d = 0; d < Rank; ++d) last += (extents[d] - 1) * std::abs(strides[d]);
    return last + 1;
  }

  /// The offsets of each group's items, by a walk through all indices in row-major order.
  [[nodiscard]] std::vector<std::vector<std::int64_t>> groups(const axis_numbers& axes) const {
    std::vector<std::vector<std::int64_t>> all{{origin()}};
    for (std::size_t d = 0; d < Rank; ++d) {
      const bool is_reduced = std::count(axes.begin(), axes.end(), static_cast<int>(d)) != 0;
      std::vector<std::vector<std::int64_t>> next;
      for (const auto& group : all) {
        const std::size_t first = next.size();
        next.resize(first + (is_reduced ? 1 : extents[d]));
        for (const std::int64_t offset : group) {
          for (std::int64_t i = 0; i < extents[d]; ++i)
            next[first + (is_reduced ? 0 : i)].push_back(offset + i * strides[d]);
        }
      }
      all = std::move(next);
    }
    return all;
  }

  [[nodiscard]] std::string text() const {
    return testing::PrintToString(std::vector(extents.begin(), extents.end())) + " with strides " +
           testing::PrintToString(std::vector(strides.begin(), strides.end())) + " and skew " + std::to_string(skew);
  }
};

template <std::size_t Rank>
layout<Rank> row_major(const numbers<Rank>& extents) {
  layout<Rank> dense{extents, {}};
  std::int64_t stride = 1;
  for (std::size_t d = Rank; d-- > 0; stride *= extents[d]) dense.strides[d] = stride;
  return dense;
}

/// Seeded views and axes.
class draws {
 public:
  int below(std::uint32_t limit) { return static_cast<int>(hash(++count_) % limit); }

  template <std::size_t Rank>
  numbers<Rank> extents(const std::vector<std::int64_t>& sizes) {
    for (;;) {
      numbers<Rank> drawn{};
      double items = 1;
      for (std::int64_t& extent : drawn) items *= static_cast<double>(extent = sizes[below(sizes.size())]);
      if (items <= scaled(12000, 60000)) return drawn;
    }
  }

  /// Half are in row-major order. Some axes are reversed, broadcast or padded.
  template <std::size_t Rank>
  layout<Rank> layout_of(const numbers<Rank>& extents) {
    layout<Rank> drawn{extents, {}, below(2) == 0 ? 0 : below(16)};
    std::vector<std::size_t> order(Rank);
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(2) == 0) shuffle(order);
    std::int64_t stride = below(12) == 0 ? 2 : 1;
    for (const std::size_t d : order) {
      if (below(8) == 0) continue;
      drawn.strides[d] = below(8) == 0 ? -stride : stride;
      stride = stride * extents[d] + (below(8) == 0 ? 1 << below(5) : 0);
    }
    return drawn;
  }

  axis_numbers axes(int rank) {
    axis_numbers all(rank);
    std::iota(all.begin(), all.end(), 0);
    shuffle(all);
    all.resize(below(rank + 1));
    return all;
  }

 private:
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

  std::uint64_t count_ = 0;
};

/// Checks the device and the host against the tree of each group.
void expect_sums(const layout<8>& view, const axis_numbers& axes) {
  SCOPED_TRACE(view.text() + ", axes " + testing::PrintToString(axes));
  const auto x = noise<float>(view.span());
  std::vector<float> wanted;
  for (const auto& group : view.groups(axes)) {
    wanted.push_back(tree(generate(group.size(), [&](std::int64_t i) { return x[group[i]]; }), add{}));
  }
  const device_array<float> in(x, view.skew);
  const device_array<float> out(wanted.size());
  wf::device::reduce_axes(view.over(in.begin()), axes, out, wf::sum{});
  EXPECT_TRUE(same_bits(out.to_host(), wanted));
  std::vector<float> on_host(wanted.size());
  wf::host::reduce_axes(view.over(x.data()), axes, on_host, wf::sum{});
  EXPECT_TRUE(same_bits(on_host, wanted));
}

/// What `expect_sums` launches first.
wf::plan::line_pass pass_for(const layout<8>& view, const axis_numbers& axes) {
  using fold = wf::detail::fold_t<wf::detail::side::gpu, wf::sum<>, float>;
  const device_array<float> in(view.span(), view.skew);
  const float* const items = in.begin();
  const wf::detail::view_lines<decltype(view.over(items)), wf::detail::any_number_of_axes> lines(view.over(items),
                                                                                                 axes);
  return wf::detail::plan_lines<fold>(items, lines, lines.lines());
}

TEST(ReduceAxesQuick, ReachesEveryWayToCopyBentLines) {
  struct path {
    numbers<4> extents;
    line_kernel kernel;
    strip_kind strips;
    int unit_bytes;
    /// Inner lines with gaps between them are copied item by item.
    std::int64_t step = 1;
  };
  const path paths[] = {{{2, 150, 2, 1}, line_kernel::short_lines, strip_kind::slab, 8},
                        {{5, 150, 2, 1}, line_kernel::short_lines, strip_kind::walk, 8},
                        {{14, 33, 28, 1}, line_kernel::teams, strip_kind::slab, 16},
                        {{8, 33, 49, 1}, line_kernel::teams, strip_kind::slab, 4},
                        {{700, 3, 7, 1}, line_kernel::teams, strip_kind::walk, 4},
                        {{200, 2, 14, 3}, line_kernel::teams, strip_kind::walk, 4, 2},
                        {{32, 2, 16, 256}, line_kernel::teams, strip_kind::walk, 16}};
  for (const path& each : paths) {
    const auto [a, b, c, d] = each.extents;
    layout<8> view = row_major<8>({1, 1, 1, 1, a, b, c, d});
    for (std::int64_t& stride : view.strides) stride *= each.step;
    const wf::plan::line_pass pass = pass_for(view, {4, 6});
    EXPECT_EQ(pass.kernel, each.kernel) << view.text();
    EXPECT_EQ(pass.layouts[0].strips, each.strips) << view.text();
    EXPECT_EQ(pass.layouts[0].unit_bytes, each.unit_bytes) << view.text();
    EXPECT_EQ(pass.layouts[0].units, each.step == 1 ? unit_kind::exact_word : unit_kind::item) << view.text();
    expect_sums(view, {4, 6});
  }
}

/// Two images that are stored with their channels last. The last three axes are groups, their channels and the pixels.
layout<8> channels_last(std::int64_t groups, std::int64_t channels, std::int64_t pixels) {
  return {{1, 1, 1, 1, 2, groups, channels, pixels},
          {0, 0, 0, 0, groups * channels * pixels, channels, 1, groups * channels}};
}

TEST(ReduceAxesQuick, CutsTransposedLinesIntoStrandsIfTheirLegsAreLong) {
  for (const std::int64_t pixels : {13, 1024, 1531}) {
    for (const std::int64_t groups : {1, 2}) {
      const layout<8> view = channels_last(groups, 35, pixels);
      EXPECT_EQ(pass_for(view, {6, 7}).tiling.has_strands(), pixels > 1000) << view.text();
      expect_sums(view, {6, 7});
    }
  }
}

TEST(ReduceAxes, TakesAnyAxesOfViewsOfRank8) {
  draws draw;
  for (int trial = 0; trial < 500; ++trial) {
    const auto extents = draw.extents<8>({1, 1, 1, 1, 2, 2, 3, 4, 7, 16, 40, 132});
    expect_sums(draw.layout_of(extents), draw.axes(8));
  }
}

TEST(ReduceAxes, TakesTheChannelsOfImages) {
  for (const std::int64_t side : {2, 7, 14, 28}) {
    for (const std::int64_t channels : {3, 70}) {
      const std::int64_t images = scaled(100000, 1000000) / (channels * side * side) + 1;
      expect_sums(row_major<8>({images, channels, side, side, 1, 1, 1, 1}), {3, 0, 2});
    }
  }
}

/// Columns of 2, 1 and 12 bytes.
using triple = cuda::std::array<std::uint32_t, 3>;
using record = cuda::std::tuple<std::uint16_t, std::uint8_t, triple>;

/// Every bit of an item and its index shows in the result, and so does the order.
struct digest : compose {
  __host__ __device__ affine lift(const record& item, std::int64_t index) const {
    const triple& words = cuda::std::get<2>(item);
    const std::uint32_t narrow = cuda::std::get<0>(item) * 256U + cuda::std::get<1>(item);
    return {2 * (narrow + static_cast<std::uint32_t>(index)) + 1, words[0] + 3 * words[1] + 5 * words[2]};
  }
};

void expect_digests(const layout<4>& a, const layout<4>& b, const layout<4>& c, const axis_numbers& axes) {
  SCOPED_TRACE(a.text() + "\n" + b.text() + "\n" + c.text() + "\naxes " + testing::PrintToString(axes));
  const auto x = generate(a.span(), [](std::int64_t i) { return static_cast<std::uint16_t>(hash(i)); });
  const auto y = generate(b.span(), [](std::int64_t i) { return static_cast<std::uint8_t>(hash(~i)); });
  const auto z = generate(c.span(), [](std::int64_t i) { return triple{hash(3 * i), hash(5 * i), hash(7 * i)}; });
  const auto in_a = a.groups(axes);
  const auto in_b = b.groups(axes);
  const auto in_c = c.groups(axes);
  const auto wanted = generate(in_a.size(), [&](std::int64_t g) {
    const auto lift = [&](std::int64_t i) { return digest{}.lift({x[in_a[g][i]], y[in_b[g][i]], z[in_c[g][i]]}, i); };
    return loop(generate(in_a[g].size(), lift), compose{});
  });

  const device_array<std::uint16_t> xs(x, a.skew);
  const device_array<std::uint8_t> ys(y, b.skew);
  const device_array<triple> zs(z, c.skew);
  const device_array<affine> out(wanted.size());
  wf::device::reduce_axes(wf::zip(a.over(xs.begin()), b.over(ys.begin()), c.over(zs.begin())), axes, out, digest{});
  EXPECT_TRUE(same_bits(out.to_host(), wanted));
  std::vector<affine> on_host(wanted.size());
  wf::host::reduce_axes(wf::zip(a.over(x.data()), b.over(y.data()), c.over(z.data())), axes, on_host, digest{});
  EXPECT_TRUE(same_bits(on_host, wanted));
}

TEST(ReduceAxesQuick, BroadcastsAColumnOfAZipAlongEitherAxisOfAMatrix) {
  for (const numbers<4> extents : {numbers<4>{1, 1, 70, 45}, numbers<4>{1, 1, 5, 2100}}) {
    const layout<4> dense = row_major(extents);
    const layout<4> one_row{extents, {0, 0, 0, 1}};
    const layout<4> one_column{extents, {0, 0, 1, 0}};
    for (const int axis : {2, 3}) {
      expect_digests(one_row, one_column, dense, {axis});
      expect_digests(dense, dense, one_row, {axis});
    }
  }
}

TEST(ReduceAxes, GivesEachViewOfAZipItsOwnStrides) {
  draws draw;
  for (int trial = 0; trial < 500; ++trial) {
    const auto extents = draw.extents<4>({1, 1, 2, 3, 4, 8, 17, 48, 132, 1100});
    const layout<4> first = draw.layout_of(extents);
    const auto another = [&] { return draw.below(3) == 0 ? first : draw.layout_of(extents); };
    const layout<4> second = another();
    const layout<4> third = another();
    expect_digests(first, second, third, draw.axes(4));
  }
}

TEST(ReduceAxes, CountsIndicesAlongStrandsInAZipOfOtherOrders) {
  const layout<4> transposed{{3, 2, 9, 1531}, {1, 3 * 9 * 1531, 3, 3 * 9}};
  const layout<4> dense = row_major(transposed.extents);
  expect_digests(dense, transposed, transposed, {2, 3});
  expect_digests(transposed, dense, transposed, {0, 1, 2, 3});
}

/// An integer sum may take a line's items in the order of memory.
TEST(ReduceAxes, LosesNoItemWhereOrderDoesNotMatter) {
  draws draw;
  for (int trial = 0; trial < 200; ++trial) {
    const layout<4> view = draw.layout_of(draw.extents<4>({1, 2, 3, 8, 17, 48, 132, 1100}));
    const std::int64_t skipped = draw.below(4);
    const std::int64_t axes[] = {(skipped + 2) % 4, (skipped + 1) % 4, (skipped + 3) % 4};
    const auto x = generate(view.span(), [](std::int64_t i) { return static_cast<std::uint8_t>(hash(i)); });
    std::vector<std::uint64_t> wanted;
    for (const auto& group : view.groups({std::begin(axes), std::end(axes)})) {
      wanted.push_back(0);
      for (const std::int64_t offset : group) wanted.back() += x[offset];
    }
    const device_array<std::uint8_t> in(x, view.skew);
    const device_array<std::uint64_t> out(wanted.size());
    wf::device::reduce_axes(view.over(in.begin()), axes, out, wf::sum{});
    ASSERT_EQ(out.to_host(), wanted) << view.text() << ", all axes but " << skipped;
  }
}

TEST(ReduceAxes, CountsIndicesInRowMajorOrderAndStoresToAZipOfViews) {
  // Three matrices, each stored by columns. The first has the rows (5, 0) and (9, 2).
  const device_array<int> in(std::vector{5, 9, 0, 2, 1, 2, 8, 3, 7, 7, 7, 7});
  const device_array<int> out(6);
  const auto values = wf::strided(out.begin(), {3}, {2});
  const auto indices_backwards = wf::strided(out.begin() + 5, {3}, {-2});
  wf::device::reduce_axes(wf::strided(in.begin(), {3, 2, 2}, {4, 1, 2}), {2, 1}, wf::zip(values, indices_backwards),
                          wf::argmax{});
  EXPECT_EQ(out.to_host(), (std::vector{9, 0, 8, 1, 7, 2}));
}

TEST(ReduceAxes, TakesEachItemAsAGroupWithNoAxes) {
  const std::vector<float> x{10, 11, 12, 13, 14, 15};
  std::vector<float> out(6);
  wf::host::reduce_axes(wf::strided(x.data(), {3, 2}, {1, 3}), {}, out, wf::sum{});
  EXPECT_EQ(out, (std::vector<float>{10, 13, 11, 14, 12, 15}));
  wf::host::reduce_axes(cuda::std::mdspan<const float, cuda::std::extents<int>>(&x[5]), {}, out, wf::sum{});
  EXPECT_EQ(out[0], 15);
}

TEST(ReduceAxes, FollowsStridesAndOffsets) {
  const std::vector<float> x{1, 2, 3, 4, 5, 6, 7, 8, 9};
  const device_array<float> in(x);
  const device_array<float> out(1);
  const auto sum_of = [&](std::int64_t first, std::int64_t n, std::int64_t stride) {
    const layout<8> line{{1, 1, 1, n, 1, 1, 1, 1}, {5, 0, -3, stride, 1, 1, 9, 2}};
    wf::device::reduce_axes(line.over(in.begin() + first - line.origin()), axis_numbers{3}, out, wf::sum{});
    return out.at(0);
  };
  EXPECT_EQ(sum_of(0, 3, 3), 12);
  EXPECT_EQ(sum_of(8, 5, -2), 25);
  EXPECT_EQ(sum_of(6, 5, 0), 35);
  EXPECT_EQ(sum_of(0, 0, 1), 0);
}

TEST(ReduceAxes, CountsPositionsPast32Bits) {
  if (on_simulator) GTEST_SKIP() << "too many items";
  const device_array<std::uint8_t> in(std::vector<std::uint8_t>{1, 2, 3, 4, 100, 100, 100, 100});
  const device_array<std::uint64_t> out(1);
  constexpr std::int64_t repeats = (std::int64_t{1} << 30) + 5;
  wf::device::reduce_axes(layout<4>{{1, repeats, 1, 4}, {0, 0, 0, 1}}.over(in.begin()), {1, 2, 3}, out, wf::sum{});
  EXPECT_EQ(out.at(0), 10U * repeats);
}

TEST(ReduceAxes, StoresAViewBetweenTheItemsOfItsInput) {
  std::vector<float> x{1, 2, 0, 3, 4, 0};
  const auto in = wf::strided(x.data(), {2, 2}, {3, 1});
  wf::host::reduce_axes(in, {1}, wf::strided(&x[2], {2, 1}, {3, 1}), wf::sum{});
  EXPECT_EQ(x, (std::vector<float>{1, 2, 3, 3, 4, 7}));
  wf::host::reduce_axes(in, {0}, wf::onto(wf::strided(&x[2], {2}, {3}), add{}), wf::sum{});
  EXPECT_EQ(x, (std::vector<float>{1, 2, 7, 3, 4, 13}));
}

TEST(ReduceAxes, RefusesZippedOutputViewsOnlyIfTheyShareAnItem) {
  const std::vector<int> x{5, 9, 0, 2, 1, 2, 8, 3};
  std::vector<int> out(16);
  const auto overlaps = [&](int at, std::int64_t row, std::int64_t column) {
    const auto both = wf::zip(wf::strided(out.data(), {2, 2}, {8, 2}), wf::strided(&out[at], {2, 2}, {row, column}));
    const auto call = [&] {
      wf::host::reduce_axes(wf::strided(x.data(), {2, 2, 2}, {4, 2, 1}), {2}, both, wf::argmax{});
    };
    return static_cast<bool>(throws<std::invalid_argument>(call, "zipped output overlaps"));
  };
  // The first view has the items 0, 2, 8 and 10.
  EXPECT_TRUE(overlaps(0, 8, 2));
  EXPECT_TRUE(overlaps(6, 5, -1));
  EXPECT_FALSE(overlaps(7, 2, -3));
  EXPECT_FALSE(overlaps(4, 8, 2));
  EXPECT_FALSE(overlaps(1, 8, 2));
}

TEST(ReduceAxes, RefusesBadArguments) {
  std::vector<float> x(40);
  std::vector<float> out(12);
  const auto in = wf::strided(x.data(), {2, 3, 4}, {12, 4, 1});
  const auto refuses = [&](const axis_numbers& axes, auto&& results, const char* words) {
    return throws<std::invalid_argument>([&] { wf::host::reduce_axes(in, axes, results, wf::sum{}); }, words);
  };
  EXPECT_TRUE(refuses({0, 2, 0}, out, "listed twice"));
  EXPECT_TRUE(refuses({0, 3}, out, "out of range for the mdspan's rank (axis 3, rank 3)"));
  EXPECT_TRUE(refuses({}, out, "too small"));
  EXPECT_TRUE(refuses({0}, wf::strided(out.data(), {4, 3}, {3, 1}), "kept (4 in place of 3)"));
  EXPECT_TRUE(refuses({0}, wf::strided(out.data(), {3, 1}, {1, 1}), "extents"));
  EXPECT_TRUE(refuses({0}, wf::strided(out.data(), {3, 4}, {0, 1}), "stride of 0"));
  EXPECT_TRUE(refuses({0}, wf::strided(out.data(), {3, 4}, {3, 1}), "axes that overlap"));
  EXPECT_TRUE(refuses({0}, wf::strided(&x[23], {3, 4}, {4, 1}), "overlaps"));

  const auto other = wf::strided(out.data(), {2, 3, 4}, {0, 4, 1});
  const auto refused = [](const auto& call, const char* words) { return throws<std::invalid_argument>(call, words); };
  EXPECT_TRUE(refused([&] { wf::host::reduce_axes(wf::zip(in, other), {0}, out, wf::count{}); }, "overlaps"));
  EXPECT_TRUE(refused([&] { wf::zip(in, wf::strided(x.data(), {2, 1, 4}, {4, 4, 1})); }, "differ in their extents"));
  EXPECT_TRUE(refused([&] { wf::strided(x.data(), {-1}, {1}); }, "negative extent"));
}

}  // namespace
