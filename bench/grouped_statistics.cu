// moments and exact_sum by key and by segments, beside the plain sum of the same groups, which also checks them.
#include <cstdint>
#include <string>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/reducers.hpp>

#include "support/compare.hpp"
#include "support/cuts.cuh"
#include "support/items.cuh"

namespace {

namespace wf = warpfold;
using namespace bench;

constexpr int n = 1 << 28;

template <class Result>
struct total_of {
  const Result* results;
  __device__ float operator()(std::int64_t i) const {
    if constexpr (std::is_same_v<Result, float>) {
      return results[i];
    } else {
      return results[i].count == 0 ? 0 : static_cast<float>(results[i].mean * static_cast<double>(results[i].count));
    }
  }
};

/// `call(out, reducer)` reduces `groups` groups, and moves `other_bytes` besides the items and results.
template <class Reducer, class Call>
void compare_with_sum(benchmark::State& state, std::int64_t groups, std::size_t other_bytes, const Call& call) {
  using result = wf::reduce_result_t<Reducer, float>;
  const buffer<result> results(groups);
  const buffer<float> sums(groups);
  compare(state, {static_cast<double>(n * sizeof(float) + other_bytes + results.bytes()),
                  [&] { call(results, Reducer{}); },
                  {{"our sum", [&] { call(sums, wf::sum{}); }, false}},
                  [&] { return all_agree(buffer<float>(groups, total_of<result>{results.begin()}), sums, groups); }});
}

template <class Reducer>
void add_groups(const std::string& name, int mean) {
  const std::string suffix = "/" + name + "/mean " + std::to_string(mean);
  add_row("grouped/by key" + suffix, [=](benchmark::State& state) {
    const buffer<float> values(n, random_item<float>{});
    const auto keys = keys_with_mean_run(n, mean);
    const buffer<int> out_keys(keys->at(n - 1) + 1);
    const buffer<int> count(1);
    compare_with_sum<Reducer>(state, out_keys.size(), keys->bytes() + out_keys.bytes(), [&](auto& out, auto reducer) {
      wf::device::reduce_by_key_into(*keys, values, out_keys, out, count.begin(), reducer, stream());
    });
  });
  add_row("grouped/segments" + suffix, [=](benchmark::State& state) {
    const buffer<float> values(n, random_item<float>{});
    const auto offsets = offsets_with_mean(n, mean);
    compare_with_sum<Reducer>(state, offsets->size() - 1, offsets->bytes(), [&](auto& out, auto reducer) {
      wf::device::reduce_segments(values, *offsets, out, reducer, stream());
    });
  });
}

const rows registered([] {
  for (const int mean : {32, 4096}) {
    add_groups<wf::moments>("moments", mean);
    add_groups<wf::exact_sum>("exact_sum", mean);
  }
});

}  // namespace
