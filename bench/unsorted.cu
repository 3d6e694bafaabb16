// device::reduce_by_index and group_by beside atomics and CUB's sort.
#include <algorithm>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <string>
#include <type_traits>
#include <warpfold/device/group_by.cuh>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/reducers.hpp>
#include <warpfold/sort.cuh>

#include "support/compare.hpp"
#include "support/items.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr int items = 1 << 26;
constexpr int repetitions = 5;

enum class skew : std::uint8_t { uniform, zipf, sorted };

struct make_index {
  skew kind;
  int bins_log2;

  __device__ int operator()(std::int64_t i) const {
    if (kind == skew::sorted) return static_cast<int>((i << bins_log2) / items);
    // The share of rank r is about 1 / r. An odd factor spreads the ranks over the bins.
    const auto rank = static_cast<unsigned>(exp2f(uniform(~i) * static_cast<float>(bins_log2)));
    return static_cast<int>((kind == skew::zipf ? rank * 2654435761U : hash(~i)) % (1U << bins_log2));
  }
};

// How a peer adds an item to a bin, and a bin to another. Zero bits are an empty bin.

template <class T>
struct adding {
  using bin = T;
  template <class Item>
  static __device__ void add(T* to, Item x) {
    atomicAdd(to, static_cast<T>(x));
  }
  static __device__ void join(T* to, T x) { atomicAdd(to, x); }
};

struct counting : adding<unsigned> {
  static __device__ void add(unsigned* to, float /*item*/) { atomicAdd(to, 1); }
};

/// Right only because no item is negative. An empty bin stays 0.
struct keeping_greatest {
  using bin = float;
  static __device__ void add(float* to, float x) { atomicMax(reinterpret_cast<int*>(to), __float_as_int(x)); }
  static __device__ void join(float* to, float x) { add(to, x); }
};

using max_from_zero = decltype(wf::with_init(wf::max{}, 0.0F));

/// With `copies > 0`, each block has so many of each bin in shared memory.
template <class How, class Item>
__global__ void __launch_bounds__(1024)
    scatter_by_atomics(const int* indices, const Item* values, typename How::bin* out, int bins, int copies) {
  struct alignas(16) four_items {
    Item at[4];
  };
  extern __shared__ double shared[];
  auto* const mine = reinterpret_cast<typename How::bin*>(shared);
  for (int i = threadIdx.x; i < bins * copies; i += blockDim.x) mine[i] = 0;
  __syncthreads();
#pragma unroll 2
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < items / 4; i += gridDim.x * blockDim.x) {
    const int4 k = reinterpret_cast<const int4*>(indices)[i];
    const four_items x = reinterpret_cast<const four_items*>(values)[i];
    const int bin[] = {k.x, k.y, k.z, k.w};
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      copies > 0 ? How::add(mine + bin[j] * copies + (threadIdx.x & (copies - 1)), x.at[j])
                 : How::add(out + bin[j], x.at[j]);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < bins * copies; i += blockDim.x) How::join(out + i / copies, mine[i]);
}

template <class How, class Item>
void enqueue_atomics(const buffer<int>& indices, const buffer<Item>& values, const buffer<typename How::bin>& out) {
  const auto bins = static_cast<int>(out.size());
  const int copies = std::min(4096 / bins, 32);
  check(cudaMemsetAsync(out.begin(), 0, out.bytes(), stream()));
  scatter_by_atomics<How><<<1056 / (copies > 0 ? 4 : 1), 1024, sizeof(typename How::bin) * bins * copies, stream()>>>(
      indices.begin(), values.begin(), out.begin(), bins, copies);
}

/// CUB's sort of the lowest `bits`, and then its reduction by key.
template <class Key>
struct sorting_peer {
  buffer<Key> sorted_keys;
  buffer<float> sorted_values;
  buffer<Key> keys;
  buffer<float> sums;
  buffer<int> count{1};
  peer call;

  sorting_peer(const Key* in_keys, const buffer<float>& values, int bits, std::int64_t groups)
      : sorted_keys(values.size()), sorted_values(values.size()), keys(groups), sums(groups) {
    const peer sort = cub_peer("", [&, in_keys, bits](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, in_keys, sorted_keys.begin(), values.begin(),
                                             sorted_values.begin(), static_cast<int>(values.size()), 0, bits, stream());
    });
    const peer by_key = cub_peer("", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys.begin(), keys.begin(), sorted_values.begin(),
                                            sums.begin(), count.begin(), cuda::std::plus<>{},
                                            static_cast<int>(values.size()), stream());
    });
    call = {"CUB", [sort, by_key] {
              sort.enqueue();
              by_key.enqueue();
            }};
  }
};

template <class Result, class Bin>
struct as_result {
  const Bin* bins;
  __device__ Result operator()(std::int64_t k) const { return static_cast<Result>(bins[k]); }
};

/// `How` is the peer, and `Exactly` the oracle.
template <class Reducer, class Item, class How, class Exactly = How>
void by_index(benchmark::State& state, make_index pattern) {
  using result = wf::reduce_result_t<Reducer, Item>;
  const int bins = 1 << pattern.bins_log2;
  const buffer<int> indices(items, pattern);
  const buffer<Item> values(items, random_item<Item>{});
  const buffer<result> ours(bins);
  const buffer<typename How::bin> theirs(bins);
  comparison row;
  row.ours = [&] { wf::device::reduce_by_index(indices, values, ours, Reducer{}, stream()); };
  // Atomics cannot give a sum in order, so for that they are only shown.
  constexpr bool keeps_order = std::is_same_v<Reducer, wf::sum<>> && std::is_floating_point_v<Item>;
  row.peers = {{"atomics", [&] { enqueue_atomics<How>(indices, values, theirs); }, !keeps_order}};
  row.correct = [&] {
    const buffer<typename Exactly::bin> exact(bins);
    enqueue_atomics<Exactly>(indices, values, exact);
    const buffer<result> want(bins, as_result<result, typename Exactly::bin>{exact.begin()});
    return all_agree(ours, want, bins);
  };
  row.bytes = (std::is_same_v<Reducer, wf::count> ? 4.0 : 8.0) * items + static_cast<double>(ours.bytes());
  row.items = items;
  if constexpr (std::is_same_v<How, adding<float>>) {
    const sorting_peer<unsigned> cub(reinterpret_cast<const unsigned*>(indices.begin()), values, pattern.bins_log2,
                                     bins);
    row.peers.push_back(cub.call);
    compare(state, row);
  } else {
    compare(state, row);
  }
}

template <class Reducer, class Item, class How, class Exactly = How>
void add_by_index(const std::string& name, std::initializer_list<int> bins_log2) {
  for (const int bits : bins_log2) {
    for (const auto& kind : {std::pair{"uniform", skew::uniform}, {"Zipf", skew::zipf}, {"sorted", skew::sorted}}) {
      const make_index pattern{kind.second, bits};
      add_row(
          "by index/" + name + "/2^" + std::to_string(bits) + " " + kind.first,
          [pattern](benchmark::State& state) { by_index<Reducer, Item, How, Exactly>(state, pattern); }, repetitions);
    }
  }
}

struct make_key {
  std::uint32_t distinct;
  std::uint64_t step;
  __device__ std::int64_t operator()(std::int64_t i) const {
    return static_cast<std::int64_t>(1'000'000'007 + hash(~i) % distinct * step);
  }
};

template <class Reducer>
void group_by(benchmark::State& state, make_key pattern) {
  constexpr int rows = 60'000'000;
  const buffer<std::int64_t> keys(rows, pattern);
  const buffer<float> values(rows, random_item<float>{});
  const buffer<std::int64_t> our_keys(pattern.distinct);
  const buffer<float> ours(pattern.distinct);
  const sorting_peer<std::int64_t> cub(keys.begin(), values, 64, pattern.distinct);
  std::int64_t groups = 0;
  comparison row;
  row.ours = [&] { groups = wf::device::group_by(keys, values, our_keys, ours, Reducer{}, stream()); };
  row.peers = {cub.call};
  row.correct = [&] {
    return groups == cub.count.at(0) && all_agree(our_keys, cub.keys, groups) && all_agree(ours, cub.sums, groups);
  };
  row.ours();
  row.bytes = 12.0 * static_cast<double>(rows + groups);
  row.items = rows;
  compare(state, row);
}

template <class Reducer>
void add_group_by(const std::string& name) {
  const std::pair<const char*, make_key> patterns[] = {{"6", {6, 1}},
                                                       {"1e4", {10'000, 1}},
                                                       {"1e6", {1'000'000, 1}},
                                                       {"1.5e7", {15'000'000, 1}},
                                                       {"1e6 in 64 bits", {1'000'000, 0x9e3779b97f4a7c15}},
                                                       {"1.5e7 in 64 bits", {15'000'000, 0x9e3779b97f4a7c15}}};
  for (const auto& each : patterns) {
    add_row(
        "group by/" + name + "/" + each.first,
        [pattern = each.second](benchmark::State& state) { group_by<Reducer>(state, pattern); }, repetitions);
  }
}

const rows registered([] {
  add_by_index<wf::exact_sum, float, adding<float>, adding<double>>("exact_sum", {2, 12, 16, 20, 24});
  add_by_index<wf::count, float, counting>("count", {12, 16, 20});
  add_by_index<max_from_zero, float, keeping_greatest>("max", {12, 20});
  add_by_index<wf::sum<>, int, adding<unsigned long long>>("int sum", {12, 20});
  add_by_index<wf::sum<>, float, adding<float>, adding<double>>("float sum", {8, 16, 24});
  add_group_by<wf::sum<>>("sum");
  add_group_by<wf::exact_sum>("exact_sum");
});

}  // namespace
