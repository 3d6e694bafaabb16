// The table of reducers: each row goes through every shape and scope, and must give each group the bits that it has
// alone. On the host, that is the plain tree, with none of a reducer's fast steps.
//
// The simulator runs the table with tiny tiles, and a GPU with the usual ones.
#pragma once

#if defined(WARPFOLD_SIMULATOR) && !defined(WARPFOLD_TINY_TILES)
#define WARPFOLD_TINY_TILES
#endif

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <type_traits>
#include <vector>
#include <warpfold/warpfold.cuh>

#ifdef WARPFOLD_SIMULATOR
#include <warpfold/sort.cuh>
#endif

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/indices.hpp"
#include "support/oracle.hpp"
#include "support/runs.hpp"

namespace test::table {

namespace wf = warpfold;

/// Compares results part by part, since some have padding. The indices of `got` count from `origin`.
template <class T>
bool agree(const T& got, const T& want, std::int64_t /*origin*/) {
  return static_cast<bool>(same_bits(got, want));
}

template <class T>
bool agree(const wf::indexed<T>& got, const wf::indexed<T>& want, std::int64_t origin) {
  return agree(got.value, want.value, 0) && got.index == (want.index < 0 ? -1 : want.index + origin);
}

template <class T, std::size_t N>
bool agree(const cuda::std::array<T, N>& got, const cuda::std::array<T, N>& want, std::int64_t origin) {
  return std::equal(got.begin(), got.end(), want.begin(), [&](const T& a, const T& b) { return agree(a, b, origin); });
}

template <std::size_t I = 0, class... T>
bool agree(const cuda::std::tuple<T...>& got, const cuda::std::tuple<T...>& want, std::int64_t origin) {
  if constexpr (I < sizeof...(T)) {
    return agree(cuda::std::get<I>(got), cuda::std::get<I>(want), origin) && agree<I + 1>(got, want, origin);
  } else {
    return true;
  }
}

inline constexpr int threads = 128;
inline constexpr int blocks = 3;
inline constexpr int range_items = 1234;
/// The threads from here to the end of the first warp are a run, and so are the rest.
inline constexpr int run_begin = 5;

/// The calls inside a kernel, as the last thread of the first warp sees them.
enum scope : std::uint8_t {
  warp_lanes,
  block_threads,
  warp_arrays,
  warp_range,
  block_range,
  warp_run,
  block_run,
  grid_threads,
  scopes
};

template <class Item, class Reducer, class Result>
__global__ void in_every_scope(const Item* x, Reducer reducer, Result* out,
                               wf::grid::scratch_view<Reducer, Item> scratch) {
  const int rank = static_cast<int>(threadIdx.x);
  const Item mine = x[blockIdx.x * threads + rank];
  const auto keep = [&](scope which, const Result& result) {
    if (blockIdx.x == 0 && rank == 31) ::new (static_cast<void*>(out + which)) Result(result);
  };
  keep(warp_lanes, wf::warp::reduce(mine, reducer, 23));
  keep(block_threads, wf::block::reduce(mine, reducer, 99));
  if constexpr (sizeof(Item) == 2) {
    const Item three[] = {x[3 * rank], x[3 * rank + 1], x[3 * rank + 2]};
    keep(warp_arrays, wf::warp::reduce(three, reducer, 71));
  }
  keep(warp_range, wf::warp::reduce_range(wf::range(x, range_items), reducer));
  keep(block_range, wf::block::reduce_range(wf::range(x, range_items), reducer));
  keep(warp_run, wf::warp::reduce_by_key(rank < run_begin, mine, reducer).value);
  keep(block_run, wf::block::reduce_by_key(rank < run_begin, mine, reducer).value);
  wf::grid::reduce_into(mine, out + grid_threads, reducer, scratch);
}

struct first_of_two {
  template <class Item>
  __host__ __device__ Item operator()(const cuda::std::tuple<Item, std::uint8_t>& both) const {
    return cuda::std::get<0>(both);
  }
};

template <class Item, class Reducer>
class row {
  using result = wf::reduce_result_t<Reducer, Item>;
  using fold = wf::detail::fold_t<wf::detail::side::host, Reducer, Item>;

 public:
  /// `has_host_bits` is false where the GPU has other bits than the host; the whole-input call is the oracle then.
  row(const std::vector<Item>& items, const Reducer& reducer, bool has_host_bits)
      : x_(items), in_(items, 1), reducer_(reducer), has_host_bits_(has_host_bits) {}

  void expect_whole() const {
    EXPECT_TRUE(agree(wf::device::reduce(in_, reducer_), alone(0, n()), 0)) << "whole";
    wf::device::chunked<Reducer, Item> pieces(reducer_);
    pieces.push(wf::range(in_.begin(), 777));
    pieces.push(wf::range(in_.begin() + 777, n() - 777));
    EXPECT_TRUE(agree(pieces.result(), alone(0, n()), 0)) << "chunked";
  }

  void expect_runs_and_segments() const {
    // Crowds of short groups, crowds of longer ones, a few in several chunks, and one for the rest.
    const auto offsets = offsets_with(n(), [&](std::int64_t s) {
      return s > 150 ? n() : 1 + hash(s) % (s % 50 == 49 ? n() / 10 : (s < 80 ? 20 : 150));
    });
    const auto want = for_segments(offsets, [&](auto begin, auto end) { return alone(begin, end); });
    const auto count = static_cast<std::int64_t>(want.size());
    for (const auto& cut : {offsets, among_many(offsets)}) {
      const device_array<result> by_segment(static_cast<std::int64_t>(cut.size()) - 1);
      wf::device::reduce_segments(in_, device_array<std::int64_t>(cut), by_segment, reducer_);
      const auto got = by_segment.to_host();
      for (std::int64_t s = 0; s < count; ++s) {
        ASSERT_TRUE(agree(got[s], want[s], 0))
            << "the segment " << cut[s] << " to " << cut[s + 1] << " of " << got.size();
      }
    }
    const device_array<result> by_key(count);
    wf::device::reduce_by_key(device_array<int>(keys_of(offsets)), in_, wf::range(discard{}, n()), by_key, reducer_);
    const auto runs = by_key.to_host();
    for (std::int64_t s = 0; s < count; ++s) {
      ASSERT_TRUE(agree(runs[s], want[s], offsets[s])) << "the run " << offsets[s] << " to " << offsets[s + 1];
    }
  }

  /// Along the first and last axes: rows if there is one leg, columns if a leg is one item, and else bent lines. One
  /// call stands for all three, so that they share their kernels.
  void expect_lines(std::int64_t legs, std::int64_t lines, std::int64_t leg) const {
    const cuda::std::mdspan<Item, cuda::std::dextents<std::int64_t, 3>> cube(in_.begin(), legs, lines, leg);
    const device_array<result> out(lines);
    wf::device::reduce_axes(cube, {0, 2}, out, reducer_);
    const auto got = out.to_host();
    for (std::int64_t line = lines - 1; line >= 0; line -= 1 + lines / 40) {
      const auto items =
          generate(legs * leg, [&](std::int64_t i) { return x_[(i / leg * lines + line) * leg + i % leg]; });
      ASSERT_TRUE(agree(got[line], alone(items), 0)) << legs << " x " << lines << " x " << leg << ", line " << line;
    }
  }

  /// Two matrices that are stored by columns, each of which is a line. It shares the kernels of `expect_lines`.
  void expect_transposed(std::int64_t width, std::int64_t height) const {
    const device_array<result> out(2);
    wf::device::reduce_axes(wf::strided(in_.begin(), {height, 2, width}, {1, height * width, height}), {0, 2}, out,
                            reducer_);
    const auto items = generate(height * width, [&](std::int64_t i) { return x_[i / width + i % width * height]; });
    EXPECT_TRUE(agree(out.at(0), alone(items), 0)) << "transposed";
  }

  /// Columns with nulls, zipped with a row that is broadcast.
  void expect_zipped_views(std::int64_t width) const {
    const std::int64_t height = n() / width;
    const auto bitmap = generate(n() / 8 + 1, [](std::int64_t i) { return static_cast<std::uint8_t>(hash(i)); });
    const device_array<std::uint8_t> bits(bitmap);
    const device_array<result> out(width);
    wf::device::reduce_axis(wf::zip(wf::nullable(wf::strided(in_.begin(), {height, width}, {width, 1}), bits),
                                    wf::strided(bits.begin(), {height, width}, {0, 1})),
                            0, out, wf::mapped(first_of_two{}, reducer_));
    for (std::int64_t column = 0; column < width; ++column) {
      const auto items = generate(height, [&](std::int64_t down) {
        const std::int64_t i = down * width + column;
        return wf::nullable_item<Item>{x_[i], (bitmap[i / 8] >> i % 8 & 1) != 0};
      });
      ASSERT_TRUE(agree(out.at(column), wf::host::reduce(items, reducer_), 0)) << "zipped column " << column;
    }
  }

  void expect_lists() const {
    const std::vector<std::pair<std::int64_t, std::int64_t>> bounds{{3, 40}, {1, n()}, {n() - 1, n()}, {50, 4321}};
    std::vector<wf::iterator_range<Item*>> ranges;
    ranges.reserve(bounds.size());
    for (const auto& [begin, end] : bounds) ranges.push_back(wf::range(in_.begin() + begin, end - begin));
    const device_array<result> out(static_cast<std::int64_t>(ranges.size()));
    wf::device::reduce_each(ranges, out, reducer_);
    for (std::int64_t r = 0; r < out.size(); ++r) {
      EXPECT_TRUE(agree(out.at(r), alone(bounds[r].first, bounds[r].second), 0)) << "range " << r;
    }
  }

  void expect_rows(std::int64_t width) const {
    using extents = cuda::std::dextents<std::int64_t, 2>;
    const auto offsets = offsets_with(n() / width, [](std::int64_t s) { return s == 9 ? 300 : 1 + hash(s) % 12; });
    const auto count = static_cast<std::int64_t>(offsets.size()) - 1;
    const device_array<Item> aligned(x_);
    const device_array<result> out(count * width);
    wf::device::reduce_segments(cuda::std::mdspan<Item, extents>(aligned.begin(), n() / width, width),
                                device_array<std::int64_t>(offsets),
                                cuda::std::mdspan<result, extents>(out.begin(), count, width), reducer_);
    const auto got = out.to_host();
    for (std::int64_t k = 0; k < count * width; ++k) {
      const std::int64_t begin = offsets[k / width];
      const auto items =
          generate(offsets[k / width + 1] - begin, [&](std::int64_t i) { return x_[(begin + i) * width + k % width]; });
      ASSERT_TRUE(agree(got[k], alone(items), 0))
          << "rows of " << width << ", segment " << k / width << ", column " << k % width;
    }
  }

  /// In shared memory, behind its cache, and in buckets; or sorted.
  void expect_bins() const {
    for (const auto& [kind, bins] : {std::pair{pattern::zipf, 5}, {pattern::short_runs, 333}, {pattern::zipf, 2001}}) {
      const auto indices = indices_in(kind, n() / 3, bins);
      const std::vector<Item> items(x_.begin(), x_.begin() + n() / 3);
      const device_array<result> out(bins);
      wf::device::reduce_by_index(device_array<int>(indices), wf::range(in_.begin(), n() / 3), out, reducer_);
      const auto got = out.to_host();
      auto want = got;
      // Only the host's twin gives the items the positions that they have in the whole input.
      wf::host::reduce_by_index(indices, items, want, reducer_);
      const auto groups = items_by_bin(indices, items, bins);
      for (int k = 0; k < bins; ++k) {
        ASSERT_TRUE(agree(got[k], fold::uses_index ? want[k] : alone(groups[k]), 0)) << "bin " << k << " of " << bins;
      }
    }
  }

  void expect_scopes() const {
    const device_array<result> out(scopes);
    const wf::grid::scratch<Reducer, Item> scratch(blocks);
    launch(in_every_scope<Item, Reducer, result>, blocks, threads, in_.begin(), reducer_, out.begin(), scratch.view());
    const std::pair<int, int> groups[scopes] = {{0, 23},
                                                {0, 99},
                                                {0, 71},
                                                {0, range_items},
                                                {0, range_items},
                                                {run_begin, 32},
                                                {run_begin, threads},
                                                {0, blocks * threads}};
    for (int which = 0; which < scopes; ++which) {
      if (which == warp_arrays && sizeof(Item) != 2) continue;
      const auto [begin, end] = groups[which];
      EXPECT_TRUE(agree(out.at(which), alone(begin, end), begin)) << "scope " << which;
    }
  }

 private:
  [[nodiscard]] std::int64_t n() const { return in_.size(); }

  [[nodiscard]] result alone(const std::vector<Item>& items) const {
    return has_host_bits_ ? wf::host::reduce(items, reducer_) : wf::device::reduce(device_array<Item>(items), reducer_);
  }
  [[nodiscard]] result alone(std::int64_t begin, std::int64_t end) const {
    return alone(std::vector<Item>(x_.begin() + begin, x_.begin() + end));
  }

  std::vector<Item> x_;
  device_array<Item> in_;
  Reducer reducer_;
  bool has_host_bits_;
};

/// How many items a row needs.
inline constexpr std::int64_t length = scaled(15001, 700001);

template <class Item, class Reducer>
void expect_everywhere(const std::vector<Item>& items, const Reducer& reducer, bool has_host_bits = true) {
  const row<Item, Reducer> tried(items, reducer, has_host_bits);
  tried.expect_whole();
  tried.expect_runs_and_segments();
  for (const std::int64_t width : {std::int64_t{3}, std::int64_t{41}, std::int64_t{700}, length / 2}) {
    tried.expect_lines(1, length / width, width);
    tried.expect_lines(length / width, width, 1);
  }
  tried.expect_lines(2, length / 6, 3);
  tried.expect_lines(length / 41 / 7, 41, 7);
  tried.expect_transposed(length / 2 / 9, 9);
  // `reduce_each` gives each block to the code of a whole input, so on a GPU one size of item stands for all.
  if constexpr (on_simulator || sizeof(Item) == 2) tried.expect_lists();
#ifdef WARPFOLD_SIMULATOR  // These are a dozen more kernels, or a sort, for each reducer, which nvcc takes too long
                           // over.
  for (const std::int64_t width : {3, 8, 13}) tried.expect_rows(width);
  tried.expect_bins();
  if constexpr (sizeof(Item) == 2) tried.expect_zipped_views(41);
#endif
  tried.expect_scopes();
}

/// All bit patterns are as likely.
template <class Integer>
std::vector<Integer> integers() {
  return generate(length, [](std::int64_t i) { return static_cast<Integer>(std::uint64_t{hash(~i)} << 32 | hash(i)); });
}

template <class Float>
std::vector<Float> floats() {
  if constexpr (std::is_floating_point_v<Float>) {
    return noise<Float>(length);
  } else {
    const auto x = noise<float>(length);
    return generate(length, [&](std::int64_t i) { return Float(x[i]); });
  }
}

}  // namespace test::table
