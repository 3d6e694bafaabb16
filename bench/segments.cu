// device::reduce_segments beside CUB's segmented reduce.
#include <cmath>
#include <cstdint>
#include <cub/device/device_segmented_reduce.cuh>
#include <string>
#include <warpfold/device/reduce_segments.cuh>

#include "support/compare.hpp"
#include "support/cuts.cuh"
#include "support/loop_oracle.cuh"
#include "support/newer_cub.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr int large = 1 << 28;

/// What a peer may be told of the segments' lengths; 0 for nothing.
struct known_lengths {
  int longest = 0;
  int each = 0;
};

/// CUB keeps no order, so it has no call for affine maps.
template <class T, class Offsets>
std::vector<peer> cub_segments(const buffer<T>& in, const buffer<T>& out, Offsets offsets, known_lengths known) {
  std::vector<peer> peers;
  if constexpr (std::is_floating_point_v<T>) {
    peers.push_back(cub_peer("CUB", [&in, &out, offsets](void* scratch, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in.begin(), out.begin(), static_cast<int>(out.size()),
                                             offsets, offsets + 1, stream());
    }));
    if (known.longest > 0) add_cub_hinted(peers, in.begin(), out.begin(), out.size(), offsets, known.longest);
    if (known.each > 0) add_cub_fixed_size(peers, in.begin(), out.begin(), out.size(), known.each);
  }
  return peers;
}

template <class Offset>
struct between_offsets {
  const Offset* offsets;
  __device__ stretch operator()(std::int64_t i) const { return {offsets[i], offsets[i + 1] - offsets[i], 1}; }
};

template <class T, class Offset>
void run(benchmark::State& state, const buffer<int>& made, int n, known_lengths known, timing mode) {
  const buffer<Offset> offsets(made.size(), converted<Offset>{made.begin()});
  const buffer<T> in(n, random_item<T>{});
  const buffer<T> ours(offsets.size() - 1);
  const buffer<T> theirs(offsets.size() - 1);
  compare(state, {static_cast<double>(in.bytes() + offsets.bytes() + ours.bytes()),
                  [&] { wf::device::reduce_segments(in, offsets, ours, operator_for<T>{}, stream()); },
                  cub_segments(in, theirs, offsets.begin(), known),
                  [&] { return agree_with_loops(in, ours, between_offsets<Offset>{offsets.begin()}); }, mode});
}

template <class T, class Offset = int, class MakeOffsets>
void add_segments(const std::string& name, MakeOffsets make_offsets, known_lengths known = {}) {
  add_row("segments/" + name, [=](auto& state) { run<T, Offset>(state, *make_offsets(), large, known, timing::cold); });
}

/// The same segments, given by their begins and ends.
void add_bounded(int mean) {
  add_row("segments/float/own ends/mean " + std::to_string(mean), [=](benchmark::State& state) {
    const auto offsets = offsets_with_mean(large, mean);
    const buffer<float> in(large, random_item<float>{});
    const buffer<float> ours(offsets->size() - 1);
    const buffer<float> theirs(ours.size());
    const auto begins = wf::range(offsets->begin(), ours.size());
    const auto ends = wf::range(offsets->begin() + 1, ours.size());
    compare(state, {static_cast<double>(in.bytes() + offsets->bytes() + ours.bytes()),
                    [&] { wf::device::reduce_segments(in, begins, ends, ours, operator_for<float>{}, stream()); },
                    cub_segments(in, theirs, offsets->begin(), {2 * mean}),
                    [&] { return agree_with_loops(in, ours, between_offsets<int>{offsets->begin()}); }});
  });
}

struct tens {
  __device__ int operator()(std::int64_t i) const { return 10 * static_cast<int>(i + 1); }
};

struct pareto {
  __device__ int operator()(std::int64_t i) const {
    return static_cast<int>(std::fmin(std::pow((hash(i) + 1.0) * 0x1p-32, -1 / 1.1), double{large}));
  }
};

/// Segment `giant` takes what the others, of `others` items each, leave.
struct one_giant {
  std::int64_t giant;
  int others;
  int length;
  __device__ int operator()(std::int64_t i) const { return i == giant ? length : others; }
};

/// Every `spacing`th segment has 4,096 items, except in a `crowd` of them; the others are empty.
struct among_empty {
  std::int64_t spacing;
  std::int64_t crowd;
  __device__ int operator()(std::int64_t i) const {
    const bool in_crowd = i >= 30000 && i < 30000 + crowd;
    return !in_crowd && (i + 1) % spacing == 0 ? 4096 : 0;
  }
};

template <class T>
void add_segment_rows(const std::string& type) {
  for (const int mean : {4, 32, 256, 4096, 1 << 20}) {
    add_segments<T>(type + "/mean " + std::to_string(mean), [=] { return offsets_with_mean(large, mean); }, {2 * mean});
  }
  add_segments<T>(type + "/Pareto", [] { return offsets_from(buffer<int>(large / 4, pareto{}), large); });
  add_segments<T>(type + "/four equal",
                  [] { return offsets_from(buffer<int>(5, one_giant{0, large / 4, large / 4}), large); },
                  {0, large / 4});
}

const rows registered([] {
  add_segment_rows<float>("float");
  for (const int others : {0, 3}) {
    add_segments<float>(others == 0 ? "float/giant among empty" : "float/giant among tiny", [=] {
      constexpr int count = 10'000'000;
      return offsets_from(
          buffer<int>(count + 2, one_giant{others == 0 ? count : count / 2, others, large - count * others}), large);
    });
  }
  for (const bool crowded : {true, false}) {
    add_segments<float>(crowded ? "float/1e8 empty in one place" : "float/1e8 empty spread out", [=] {
      const among_empty lengths = crowded ? among_empty{1, 100'000'000} : among_empty{1527, 0};
      return offsets_from(buffer<int>(100'100'000, lengths), large);
    });
  }
  for (const int mean : {4, 32, 4096}) add_bounded(mean);
  add_segments<float>("float/20 items of 1 GiB", [] { return std::make_unique<buffer<int>>(3, tens{}); });
  for (const int mean : {4, 32, 256, 4096}) {
    for (const int n : {5000, 30'000, 150'000, 1'000'000, 4'000'000}) {
      add_in_each_mode("segments of " + std::to_string(mean), n, [=](auto& state, timing mode) {
        run<float, int>(state, *offsets_with_mean(n, mean), n, {2 * mean}, mode);
      });
    }
  }
  add_segment_rows<double>("double");
  add_segment_rows<affine>("affine");
  for (const int mean : {4, 32, 4096}) {
    const auto offsets = [=] { return offsets_with_mean(large, mean); };
    add_segments<float, std::int64_t>("float/int64 offsets/mean " + std::to_string(mean), offsets, {2 * mean});
    add_segments<double, std::int64_t>("double/int64 offsets/mean " + std::to_string(mean), offsets, {2 * mean});
  }
});

}  // namespace
