// A row of the benchmark: warpfold and its peers, checked and then timed in turn.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/timing.hpp"

namespace bench {

struct peer {
  std::string name;
  std::function<void()> enqueue;
  /// Whether it does the same job. The ratio is to the fastest peer that does; others are only shown.
  bool comparable = true;
};

/// A CUB call `(void* scratch, std::size_t& bytes)`, with its scratch allocated now, outside the timing.
peer cub_peer(const std::string& name, const std::function<int(void*, std::size_t&)>& call);

struct comparison {
  /// Each input read once and each output written once; 0 where memory is not the limit.
  double bytes = 0;
  std::function<void()> ours;
  std::vector<peer> peers;
  /// Whether the results are right, after everyone has run once.
  std::function<bool()> correct;
  timing mode = timing::cold;
  /// For a rate in items a second, if not 0.
  double items = 0;
};

/// Sets the counters `us`, `GB/s`, `ceiling%`, `ratio`, `Gitems/s` and `<peer> us`, all from medians. The label lists
/// the peers that are not comparable.
void compare(benchmark::State& state, const comparison& row);

/// Registers a row, which sets up its data and calls `compare`.
void add_row(const std::string& name, const std::function<void(benchmark::State&)>& run, int repetitions = 21);

/// Registers `run(state, mode)` in each mode of timing, as the rows `sizes/<topic>/<mode>/<items>`.
void add_in_each_mode(const std::string& topic, std::int64_t items,
                      const std::function<void(benchmark::State&, timing)>& run);

/// Runs `add_rows` at start-up: `const bench::rows registered([] { add_row(...); });`.
struct rows {
  explicit rows(void (*add_rows)()) noexcept { add_rows(); }
};

}  // namespace bench
