// Sums of a column with a validity bitmap, beside CUB on an iterator that gives 0 for a null.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/std/mdspan>
#include <string>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/reducers/nullable.hpp>

#include "support/compare.hpp"
#include "support/cuts.cuh"
#include "support/items.cuh"
#include "support/newer_cub.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr int n = 1 << 28;

struct zero_if_null {
  const float* values;
  const std::uint32_t* bitmap;
  __device__ float operator()(int i) const {
    const float value = values[i];
    return (bitmap[i / 32] >> i % 32 & 1) != 0 ? value : 0.0F;
  }
};

/// One item in eight is null.
struct random_bits {
  __device__ std::uint32_t operator()(std::int64_t i) const { return hash(3 * i) | hash(3 * i + 1) | hash(3 * i + 2); }
};

/// `n` items, sliced from a longer column.
struct column {
  int skipped;
  buffer<float> values{n + 32, random_item<float>{}};
  buffer<std::uint32_t> bitmap{n / 32 + 1, random_bits{}};

  static constexpr double bytes = n * (sizeof(float) + 1.0 / 8);

  [[nodiscard]] auto ours() const { return wf::nullable(wf::range(values.begin() + skipped, n), bitmap, skipped); }
  [[nodiscard]] auto theirs() const {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(skipped),
                                           zero_if_null{values.begin(), bitmap.begin()});
  }
};

void whole(benchmark::State& state, int skipped) {
  const column in{skipped};
  const buffer<float> out(2);
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in.theirs(), out.begin() + 1, n, stream());
  };
  compare(state, {column::bytes,
                  [&] { wf::device::reduce_into(in.ours(), out.begin(), wf::sum{}, stream()); },
                  {cub_peer("CUB", cub_call)},
                  [&] { return agree(out.at(0), out.at(1)); }});
}

/// `each` is the length of all segments, or 0.
void by_segments(benchmark::State& state, const buffer<int>& offsets, int each = 0) {
  const column in{0};
  const buffer<float> ours(offsets.size() - 1);
  const buffer<float> theirs(ours.size());
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in.theirs(), theirs.begin(), static_cast<int>(ours.size()),
                                           offsets.begin(), offsets.begin() + 1, stream());
  };
  std::vector<peer> peers{cub_peer("CUB", cub_call)};
  if (each > 0) add_cub_fixed_size(peers, in.theirs(), theirs.begin(), ours.size(), each);
  compare(state, {column::bytes + static_cast<double>(offsets.bytes() + ours.bytes()),
                  [&] { wf::device::reduce_segments(in.ours(), offsets, ours, wf::sum{}, stream()); }, peers,
                  [&] { return all_agree(ours, theirs, ours.size()); }});
}

/// As a matrix whose rows or columns are summed. The check is against a sum of all items.
void along_axis(benchmark::State& state, int axis, int width) {
  const column in{0};
  const cuda::std::mdspan<float, cuda::std::dextents<int, 2>> matrix(in.values.begin(), n / width, width);
  const buffer<float> ours(matrix.extent(1 - axis));
  compare(state,
          {column::bytes + static_cast<double>(ours.bytes()),
           [&] { wf::device::reduce_axis(wf::nullable(matrix, in.bitmap), axis, ours, wf::sum{}, stream()); },
           {},
           [&] { return agree(wf::device::reduce(ours, wf::sum{}), wf::device::reduce(in.ours(), wf::sum{})); }});
}

struct every_64 {
  __device__ int operator()(std::int64_t i) const { return static_cast<int>(64 * i); }
};

const rows registered([] {
  add_row("nulls/whole", [](auto& state) { whole(state, 0); });
  add_row("nulls/whole, sliced", [](auto& state) { whole(state, 3); });
  add_row("nulls/segments of 64", [](auto& state) { by_segments(state, buffer<int>(n / 64 + 1, every_64{}), 64); });
  for (const int mean : {4, 64, 4096}) {
    add_row("nulls/segments of mean " + std::to_string(mean),
            [=](auto& state) { by_segments(state, *offsets_with_mean(n, mean)); });
  }
  add_row("nulls/rows of 64", [](auto& state) { along_axis(state, 1, 64); });
  add_row("nulls/rows of 16384", [](auto& state) { along_axis(state, 1, 16384); });
  add_row("nulls/columns, 1024 wide", [](auto& state) { along_axis(state, 0, 1024); });
});

}  // namespace
