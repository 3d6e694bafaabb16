// device::reduce_by_key beside CUB and Thrust.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <limits>
#include <string>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/reducers.hpp>
#include <warpfold/runtime/workspace.hpp>

#include "support/compare.hpp"
#include "support/cuts.cuh"
#include "support/items.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

/// Keeps Thrust's allocations out of the timing.
struct kept_memory {
  using value_type = char;
  wf::workspace memory;
  char* allocate(std::ptrdiff_t bytes) { return static_cast<char*>(memory.allocate(bytes, stream())); }
  void deallocate(char* pointer, std::size_t bytes) { memory.deallocate(pointer, bytes, stream()); }
};

template <class Key, class Value, class Op>
void run(benchmark::State& state, const buffer<Key>& keys, timing mode = timing::cold) {
  const auto n = static_cast<int>(keys.size());
  const buffer<Value> values(n, random_item<Value>{});
  const buffer<Key> our_keys(n);
  const buffer<Key> their_keys(n);
  const buffer<Value> ours(n);
  const buffer<Value> theirs(n);
  const buffer<int> runs(2);
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.begin(), their_keys.begin(), values.begin(),
                                          theirs.begin(), runs.begin() + 1, Op{}, n, stream());
  };
  comparison row;
  row.ours = [&] { wf::device::reduce_by_key_into(keys, values, our_keys, ours, runs.begin(), Op{}, stream()); };
  row.peers = {cub_peer("CUB", cub_call)};
  kept_memory memory;
  row.peers.push_back({"Thrust", [&] {
                         thrust::reduce_by_key(thrust::cuda::par_nosync(memory).on(stream()), keys.begin(),
                                               keys.begin() + n, values.begin(), their_keys.begin(), theirs.begin(),
                                               cuda::std::equal_to<>{}, Op{});
                       }});
  // Thrust's call waits, so it cannot be queued or captured.
  if (mode != timing::cold) row.peers.pop_back();
  row.mode = mode;
  row.correct = [&] {
    return runs.at(0) == runs.at(1) && all_agree(our_keys, their_keys, runs.at(0)) &&
           all_agree(ours, theirs, runs.at(0));
  };
  row.ours();
  row.bytes = (static_cast<double>(n) + runs.at(0)) * (sizeof(Key) + sizeof(Value));
  row.items = n;
  compare(state, row);
}

template <class Key, class Value, class Op>
void add_run_lengths(const std::string& types) {
  constexpr std::int64_t n = 1 << 28;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const auto& run_length :
       {std::pair{"1.11", 1.11}, {"4", 4}, {"32", 32}, {"1024", 1024}, {"1e6", 1e6}, {"all", infinity}}) {
    add_row("by key/" + types + "/run " + run_length.first, [mean = run_length.second](benchmark::State& state) {
      run<Key, Value, Op>(state, buffer<Key>(n, converted<Key>{keys_with_mean_run(n, mean)->begin()}));
    });
  }
}

void run_length_encode(benchmark::State& state, double mean) {
  constexpr int n = 1 << 28;
  const auto keys = keys_with_mean_run(n, mean);
  const buffer<int> our_keys(n);
  const buffer<int> their_keys(n);
  const buffer<int> ours(n);
  const buffer<int> theirs(n);
  const buffer<int> runs(2);
  const auto cub_call = [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys->begin(), their_keys.begin(), theirs.begin(),
                                              runs.begin() + 1, n, stream());
  };
  comparison row;
  row.ours = [&] { wf::device::reduce_by_key_into(*keys, *keys, our_keys, ours, runs.begin(), wf::count{}, stream()); };
  row.peers = {cub_peer("CUB", cub_call)};
  row.correct = [&] {
    return runs.at(0) == runs.at(1) && all_agree(our_keys, their_keys, runs.at(0)) &&
           all_agree(ours, theirs, runs.at(0));
  };
  row.ours();
  row.bytes = (n + 2.0 * runs.at(0)) * sizeof(int);
  compare(state, row);
}

template <class Key>
struct digit {
  __device__ Key operator()(std::int64_t i) const { return static_cast<Key>(hash(~i) % 10); }
};

template <class T>
void add_digits(const std::string& type) {
  for (const std::int64_t n : {12345678, 1000000, 19999}) {
    add_row("by key/digits " + type + "/" + std::to_string(n),
            [n](benchmark::State& state) { run<T, T, cuda::std::plus<>>(state, buffer<T>(n, digit<T>{})); });
  }
}

const rows registered([] {
  add_run_lengths<int, float, cuda::std::plus<>>("int float");
  add_run_lengths<std::int64_t, double, cuda::std::plus<>>("int64 double");
  add_run_lengths<int, int, cuda::std::plus<>>("int int");
  add_run_lengths<int, affine, compose>("int affine");
  for (const int mean : {4, 32, 1024}) {
    add_row("by key/int count/run " + std::to_string(mean),
            [=](benchmark::State& state) { run_length_encode(state, mean); });
  }
  for (const int mean : {4, 256}) {
    for (const int n : {5000, 40'000, 150'000, 1'000'000, 4'000'000}) {
      add_in_each_mode("runs of " + std::to_string(mean), n, [=](auto& state, timing mode) {
        run<int, float, cuda::std::plus<>>(state, *keys_with_mean_run(n, mean), mode);
      });
    }
  }
  add_digits<int>("int");
  add_digits<float>("float");
  add_digits<double>("double");
});

}  // namespace
