#include <algorithm>
#include <exception>
#include <limits>
#include <memory>
#include <numeric>

#include "support/buffer.cuh"
#include "support/compare.hpp"

namespace bench {
namespace {

/// A very slow peer is timed less often: until it has had this many microseconds.
constexpr double time_for_a_peer = 60e3;

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

peer cub_peer(const std::string& name, const std::function<int(void*, std::size_t&)>& call) {
  std::size_t bytes = 0;
  check(static_cast<cudaError_t>(call(nullptr, bytes)));
  return {name, [call, scratch = std::make_shared<buffer<char>>(static_cast<std::int64_t>(bytes))] {
            std::size_t size = scratch->bytes();
            check(static_cast<cudaError_t>(call(scratch->begin(), size)));
          }};
}

void compare(benchmark::State& state, const comparison& row) {
  row.ours();
  for (const peer& each : row.peers) each.enqueue();
  check(cudaDeviceSynchronize());
  if (!row.correct()) return state.SkipWithError("WRONG RESULT");

  const auto time_ours = make_timer(row.mode, row.ours);
  std::vector<std::function<double()>> time_peer;
  time_peer.reserve(row.peers.size());
  for (const peer& each : row.peers) time_peer.push_back(make_timer(row.mode, each.enqueue));

  // Taking turns lets a drift of clocks or temperature hit everyone alike.
  std::vector<double> ours;
  std::vector<std::vector<double>> theirs(row.peers.size());
  while (state.KeepRunning()) {
    ours.push_back(time_ours());
    state.SetIterationTime(ours.back() * 1e-6);
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      if (std::accumulate(theirs[i].begin(), theirs[i].end(), 0.0) < time_for_a_peer)
        theirs[i].push_back(time_peer[i]());
    }
  }

  const double us = median(ours);
  state.counters["us"] = us;
  if (row.bytes > 0) {
    state.counters["GB/s"] = row.bytes / us / 1e3;
    state.counters["ceiling%"] = 100 * row.bytes / us / read_ceiling();
  }
  if (row.items > 0) state.counters["Gitems/s"] = row.items / us / 1e3;
  double fastest = std::numeric_limits<double>::infinity();
  std::string only_shown;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    if (!row.peers[i].comparable) only_shown += row.peers[i].name + ";";
    state.counters[row.peers[i].name + " us"] = median(theirs[i]);
    if (row.peers[i].comparable) fastest = std::min(fastest, median(theirs[i]));
  }
  state.SetLabel(only_shown);
  if (fastest < std::numeric_limits<double>::infinity()) state.counters["ratio"] = fastest / us;
}

void add_row(const std::string& name, const std::function<void(benchmark::State&)>& run, int repetitions) {
  const auto guarded = [run](benchmark::State& state) {
    try {
      run(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)
      ->Iterations(repetitions)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

void add_in_each_mode(const std::string& topic, std::int64_t items,
                      const std::function<void(benchmark::State&, timing)>& run) {
  const auto add = [&](const std::string& name, timing mode, int repetitions) {
    add_row(
        "sizes/" + topic + "/" + name + "/" + std::to_string(items),
        [run, mode](benchmark::State& state) { run(state, mode); }, repetitions);
  };
  // A batch is the mean of many calls already.
  add("cold", timing::cold, 21);
  add("queued", timing::queued, 7);
  add("graph", timing::graph, 7);
}

}  // namespace bench
