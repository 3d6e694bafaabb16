// Rows of features, by segments and by index. `torch/features.py` times PyTorch on the same rows.
#include <cuda_bf16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cuda/std/mdspan>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/sort.cuh>

#include "support/buffer.cuh"
#include "support/compare.hpp"
#include "support/cuts.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr int repetitions = 11;

template <class T>
auto rows_of(const buffer<T>& items, std::int64_t width) {
  return cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, 2>>(items.begin(), items.size() / width, width);
}

template <class T>
struct feature {
  __device__ T operator()(std::int64_t i) const { return static_cast<T>(uniform(i)); }
};

/// Of `segments` that cover `n` rows. Their lengths vary around their mean, or else fall as 1, 1/2, 1/3 and so on.
struct cut {
  int n;
  int segments;
  bool is_zipf;
  __device__ int operator()(std::int64_t i) const {
    if (i == 0 || i == segments) return i == 0 ? 0 : n;
    const int mean = n / segments;
    return static_cast<int>(is_zipf ? n * std::log(i + 1.0) / std::log(segments + 1.0)
                                    : i * mean + hash(i) % (mean + 1));
  }
};

enum class spread : std::uint8_t { uniform, zipf, sorted };

struct draw {
  std::int64_t n;
  int bins;
  spread kind;
  __device__ int operator()(std::int64_t i) const {
    if (kind == spread::zipf) return static_cast<int>(std::pow(bins + 1.0, uniform(~i))) - 1;
    return static_cast<int>(kind == spread::sorted ? i * bins / n : hash(~i) % bins);
  }
};

/// Each row once, in a scattered order.
struct shuffled {
  std::int64_t n;
  __device__ int operator()(std::int64_t i) const { return static_cast<int>(i * 2654435761 % n); }
};

/// The oracle: atomics in double, on one column that differs from group to group.
template <class T>
struct oracle {
  const T* values;
  const int* picks;
  const int* groups;
  std::int64_t width;
  double* sums;
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = picks != nullptr ? picks[i] : i;
    atomicAdd(sums + groups[i], static_cast<double>(static_cast<float>(values[row * width + groups[i] % width])));
  }
};

template <class T>
struct find_wrong {
  const T* out;
  const double* sums;
  std::int64_t width;
  int* wrong;
  __device__ void operator()(std::int64_t k) const {
    const double error = static_cast<float>(out[k * width + k % width]) - sums[k];
    if (!(std::fabs(error) <= (sizeof(T) == 2 ? 5e-3 : 1e-5) * sums[k])) *wrong = 1;
  }
};

template <class T>
struct zero {
  __device__ T operator()(std::int64_t /*i*/) const { return 0; }
};

template <class T>
bool are_right(const buffer<T>& in, const int* picks, const buffer<int>& groups, const buffer<T>& out,
               std::int64_t width) {
  const buffer<double> sums(out.size() / width, zero<double>{});
  const buffer<int> wrong(1, zero<int>{});
  for_each(groups.size(), oracle<T>{in.begin(), picks, groups.begin(), width, sums.begin()});
  for_each(sums.size(), find_wrong<T>{out.begin(), sums.begin(), width, wrong.begin()});
  return wrong.at(0) == 0;
}

template <class T>
std::string name_of() {
  return std::is_same_v<T, float> ? "float" : "bf16";
}

/// 1 GiB of rows, or 2^26 of them if that is less. A `mean` of 0 stands for Zipf's lengths, with a mean of 16.
template <class T>
void add_segments(bool is_gathered, int width, int mean) {
  const std::string name = std::string(is_gathered ? "features/gathered/" : "features/segments/") + name_of<T>() + "/" +
                           std::to_string(width) + (mean == 0 ? "/Zipf" : "/mean " + std::to_string(mean));
  const auto run = [=](benchmark::State& state) {
    const auto row_bytes = static_cast<std::int64_t>(width * sizeof(T));
    const int n = static_cast<int>(std::min<std::int64_t>((1 << 30) / row_bytes, 1 << 26));
    const int segments = n / (mean == 0 ? 16 : mean);
    const buffer<T> in(std::int64_t{n} * width, feature<T>{});
    const buffer<int> offsets(segments + 1, cut{n, segments, mean == 0});
    const buffer<int> picks(is_gathered ? n : 0, shuffled{n});
    const buffer<T> out(std::int64_t{segments} * width);
    const auto reduce = [&](const auto& rows) {
      wf::device::reduce_segments(rows, offsets, rows_of(out, width), wf::sum{}, stream());
    };
    compare(state, {static_cast<double>(in.bytes() + offsets.bytes() + picks.bytes() + out.bytes()),
                    [&] { is_gathered ? reduce(wf::gather(rows_of(in, width), picks)) : reduce(rows_of(in, width)); },
                    {},
                    [&] {
                      const buffer<int> groups(n, segment_of{offsets.begin(), segments});
                      return are_right(in, is_gathered ? picks.begin() : nullptr, groups, out, width);
                    }});
  };
  add_row(name, run, repetitions);
}

__global__ void add_atomically(const float* in, const int* indices, float* out, int width_log2) {
  const std::int64_t i = std::int64_t{blockIdx.x} * 1024 + threadIdx.x;
  float items[4];
  for (int k = 0; k < 4; ++k) items[k] = in[i + 256 * k];
  for (int k = 0; k < 4; ++k) {
    const std::int64_t at = i + 256 * k;
    atomicAdd(out + (std::int64_t{indices[at >> width_log2]} << width_log2) + (at & ((1 << width_log2) - 1)), items[k]);
  }
}

template <class T>
void add_by_index(int rows_log2, int width_log2, int bins_log2, spread kind) {
  const char* const kinds[] = {"uniform", "Zipf", "sorted"};
  const int width = 1 << width_log2;
  const std::string name = "features/index/" + name_of<T>() + "/" + std::to_string(width) + "/2^" +
                           std::to_string(bins_log2) + " bins/" + kinds[static_cast<int>(kind)];
  const auto run = [=](benchmark::State& state) {
    const std::int64_t n = std::int64_t{1} << rows_log2;
    const buffer<T> in(n * width, feature<T>{});
    const buffer<int> indices(n, draw{n, 1 << bins_log2, kind});
    const buffer<T> out(std::int64_t{width} << bins_log2);
    const buffer<T> theirs(out.size());
    std::vector<peer> peers;
    if constexpr (std::is_same_v<T, float>) {
      // Their bits change from run to run.
      peers.push_back({"atomics",
                       [&] {
                         check(cudaMemsetAsync(theirs.begin(), 0, theirs.bytes(), stream()));
                         add_atomically<<<static_cast<unsigned>(in.size() / 1024), 256, 0, stream()>>>(
                             in.begin(), indices.begin(), theirs.begin(), width_log2);
                       },
                       false});
    }
    compare(
        state,
        {static_cast<double>(in.bytes() + indices.bytes() + out.bytes()),
         [&] { wf::device::reduce_by_index(indices, rows_of(in, width), rows_of(out, width), wf::sum{}, stream()); },
         peers, [&] { return are_right(in, nullptr, indices, out, width); }});
  };
  add_row(name, run, repetitions);
}

template <class T>
void add_rows_of() {
  for (const int mean : {32, 0}) {
    for (const int width : {3, 8, 32, 64, 128, 300, 301, 1024}) add_segments<T>(false, width, mean);
    for (const int width : {32, 64, 128, 1024}) add_segments<T>(true, width, mean);
  }
  for (const int mean : {1, 4, 2048}) {
    for (const bool is_gathered : {false, true}) add_segments<T>(is_gathered, 128, mean);
  }
  for (const auto& [rows_log2, width_log2] : {std::pair{21, 7}, {20, 10}}) {
    add_by_index<T>(rows_log2, width_log2, 10, spread::uniform);
    for (const spread kind : {spread::uniform, spread::zipf, spread::sorted})
      add_by_index<T>(rows_log2, width_log2, 17, kind);
  }
}

const rows registered([] {
  add_rows_of<float>();
  add_rows_of<__nv_bfloat16>();
});

}  // namespace
