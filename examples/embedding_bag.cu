// An embedding bag and its gradient, with padding and a weight for each lookup, timed beside kernels with float
// atomics. Bags and words are both skewed, and both results have the same bits on every run.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cuda/std/functional>
#include <cuda/std/mdspan>
#include <random>
#include <vector>
#include <warpfold/sort.cuh>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;
using example::device_array;

namespace {

constexpr int vocabulary = 1 << 17;
constexpr int width = 128;
constexpr int lookups = 1 << 20;

/// A lookup takes the row `words[i]`, times `weights[i]`, into the bag `bag_of[i]`, unless its bit of `valid` is 0.
template <template <class...> class Array>
struct batch {
  Array<int> offsets;
  Array<int> bag_of;
  Array<int> words;
  Array<float> weights;
  Array<std::uint8_t> valid;
};

batch<std::vector> random_batch(std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(1e-4F, 1);
  batch<std::vector> made{{0}, {}, {}, {}, std::vector<std::uint8_t>(lookups / 8)};
  for (int i = 0, left = 0; i < lookups; ++i, --left) {
    if (left == 0) {
      left = static_cast<int>(4 / uniform(random));
      made.offsets.push_back(i);
    }
    const bool is_padding = random() % 10 == 0;
    made.bag_of.push_back(static_cast<int>(made.offsets.size()) - 2);
    made.words.push_back(is_padding ? -1 : static_cast<int>(std::pow(double{vocabulary}, uniform(random))) - 1);
    made.weights.push_back(uniform(random));
    if (!is_padding) made.valid[i / 8] |= 1 << i % 8;
    ++made.offsets.back();
  }
  return made;
}

// [embedding_bag]
using matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;

struct times {
  __device__ float operator()(cuda::std::tuple<float, float> pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

void forward(const batch<device_array>& in, matrix table, matrix bags) {
  const auto rows = wf::gather(table, wf::nullable(in.words, in.valid));
  const auto weights = wf::strided(in.weights.begin(), {lookups, width}, {1, 0});  // One for a whole row.
  wf::device::reduce_segments(wf::zip(rows, weights), in.offsets, bags, wf::mapped(times{}, wf::sum{}));
}

void backward(const batch<device_array>& in, matrix bags_gradient, matrix table_gradient) {
  const auto rows = wf::gather(bags_gradient, in.bag_of);
  const auto weights = wf::strided(in.weights.begin(), {lookups, width}, {1, 0});
  wf::device::reduce_by_index(wf::nullable(in.words, in.valid), wf::zip(rows, weights),
                              wf::onto(table_gradient, cuda::std::plus<>{}), wf::mapped(times{}, wf::sum{}));
}
// [/embedding_bag]

constexpr int peer_threads = 512;
constexpr int peer_blocks = lookups / (peer_threads / 32);

/// The peer in both directions, a warp for each lookup. Padding is -1.
__global__ void add_rows(const float* from, const int* from_row, float* to, const int* to_row, const float* weights) {
  const unsigned i = (blockIdx.x * peer_threads + threadIdx.x) / 32;
  if (from_row[i] < 0 || to_row[i] < 0) return;
  const float* source = from + from_row[i] * width + threadIdx.x % 32;
  float* target = to + to_row[i] * width + threadIdx.x % 32;
  float terms[width / 32];
  for (int j = 0; j < width / 32; ++j) terms[j] = source[32 * j] * weights[i];
  for (int j = 0; j < width / 32; ++j) atomicAdd(target + 32 * j, terms[j]);
}

/// Whether `got` is `start` plus the weighted rows of `from`. All are positive, so no sum cancels.
bool matches_cpu(const std::vector<float>& got, double start, const std::vector<float>& from,
                 const std::vector<int>& from_row, const std::vector<int>& to_row, const std::vector<float>& weights) {
  std::vector<double> expected(got.size(), start);
  for (int i = 0; i < lookups; ++i) {
    if (from_row[i] < 0 || to_row[i] < 0) continue;
    for (int j = 0; j < width; ++j)
      expected[to_row[i] * width + j] += double{from[from_row[i] * width + j]} * weights[i];
  }
  for (std::size_t k = 0; k < got.size(); ++k) {
    if (!(std::abs(got[k] - expected[k]) <= 1e-5 * expected[k])) return false;
  }
  return true;
}

bool compare() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same batch on every run
  const batch<std::vector> host = random_batch(random);
  const int bag_count = static_cast<int>(host.offsets.size()) - 1;
  std::vector<float> embeddings(std::size_t{vocabulary} * width);
  for (float& item : embeddings) item = std::uniform_real_distribution<float>()(random);

  const batch<device_array> in{device_array<int>(host.offsets), device_array<int>(host.bag_of),
                               device_array<int>(host.words), device_array<float>(host.weights),
                               device_array<std::uint8_t>(host.valid)};
  const device_array<float> table(embeddings);
  const device_array<float> bags(static_cast<std::size_t>(bag_count) * width);
  const device_array<float> gradient(std::vector<float>(embeddings.size(), 1));
  const matrix bag_rows(bags.begin(), bag_count, width);
  const auto run_forward = [&] { forward(in, matrix(table.begin(), vocabulary, width), bag_rows); };
  // The loss is half the sum of the bags' squares, so the bags are their own gradient.
  const auto run_backward = [&] { backward(in, bag_rows, matrix(gradient.begin(), vocabulary, width)); };
  run_forward();
  run_backward();
  const std::vector<float> bag_values = bags.to_host();
  const bool is_right = matches_cpu(bag_values, 0, embeddings, host.words, host.bag_of, host.weights) &&
                        matches_cpu(gradient.to_host(), 1, bag_values, host.bag_of, host.words, host.weights);

  const double ours[] = {example::microseconds(run_forward), example::microseconds(run_backward)};
  const double atomic_forward = example::microseconds([&] {
    example::check(cudaMemsetAsync(bags.begin(), 0, bags.size() * sizeof(float)));
    add_rows<<<peer_blocks, peer_threads>>>(table.begin(), in.words.begin(), bags.begin(), in.bag_of.begin(),
                                            in.weights.begin());
  });
  const double atomic_backward = example::microseconds([&] {
    add_rows<<<peer_blocks, peer_threads>>>(bags.begin(), in.bag_of.begin(), gradient.begin(), in.words.begin(),
                                            in.weights.begin());
  });
  std::printf("%d lookups of %d floats in %d bags\n", lookups, width, bag_count);
  std::printf("forward: warpfold %.0f us, atomics %.0f us\n", ours[0], atomic_forward);
  std::printf("gradient: warpfold %.0f us, atomics %.0f us\n", ours[1], atomic_backward);
  return is_right;
}

}  // namespace

int main() { return example::run(compare); }
