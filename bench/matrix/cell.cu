#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "matrix/cell.hpp"
#include "support/compare.hpp"
#include "support/cuts.cuh"

namespace bench::matrix {
namespace {

constexpr int repetitions = 7;

/// The host checks about this many items of a cell. Where one group has more, it checks a call on a shorter input.
constexpr std::int64_t checked_items = 1 << 19;
constexpr std::int64_t checked_groups = 24;

struct shape {
  family kind;
  const char* name;
  /// The range of the mean length, or of the width.
  int least;
  int most;
  int axis;
};

constexpr shape all_shapes[] = {
    {family::whole, "whole", 0, 0, 0},
    {family::by_key, "by key", 4, 8, 0},
    {family::by_key, "by key", 50, 100, 0},
    {family::by_key, "by key", 2000, 4000, 0},
    {family::segments, "segments", 4, 8, 0},
    {family::segments, "segments", 50, 100, 0},
    {family::segments, "segments", 2000, 4000, 0},
    {family::lines, "rows", 16, 64, 1},
    {family::lines, "rows", 500, 1000, 1},
    {family::lines, "rows", 10001, 100000, 1},
    {family::lines, "columns", 16, 64, 0},
    {family::lines, "columns", 500, 1000, 0},
    {family::lines, "columns", 10001, 100000, 0},
    {family::axes, "axes", 4, 16, 0},
    {family::axes, "axes", 500, 1000, 0},
    {family::lists, "lists", 100001, 500000, 1},
};

/// The published figures are for the default seed, so tune with another.
std::uint64_t seed() {
  const char* given = std::getenv("WARPFOLD_MATRIX_SEED");  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? std::strtoull(given, nullptr, 10) : 2027;
}

/// Each item type draws its own lengths and widths.
int draw_size(const shape& drawn, const item_type& type) {
  std::uint64_t state = hash(seed()) + static_cast<std::uint64_t>(drawn.least);
  for (const char letter : type.name + drawn.name) state = hash(state << 8 | static_cast<unsigned char>(letter));
  return drawn.least + static_cast<int>(state % static_cast<std::uint64_t>(drawn.most - drawn.least + 1));
}

struct geometric_length {
  double mean;
  std::uint64_t seed;
  __device__ int operator()(std::int64_t i) const {
    const double chance = (hash((seed << 32) + static_cast<std::uint64_t>(i)) + 1.0) * 0x1p-32;
    return 1 + static_cast<int>(std::log(chance) / std::log(1 - 1 / mean));
  }
};

/// What the cells of one item type and shape share.
class input {
 public:
  input(const shape& form, int size, const item_type& type) : form_(form), size_(size), type_(type) {
    const std::int64_t count = input_bytes / static_cast<std::int64_t>(type.bytes);
    type.fill(items_.begin(), count);
    if (form.kind != family::by_key && form.kind != family::segments) return;
    const buffer<int> lengths(2 * count / size, geometric_length{static_cast<double>(size), seed()});
    offsets_ = offsets_from(lengths, static_cast<int>(count));
    if (form.kind != family::by_key) return;
    const auto runs = static_cast<int>(offsets_->size() - 1);
    keys_ = std::make_unique<buffer<int>>(count, segment_of{offsets_->begin(), runs});
    out_keys_ = std::make_unique<buffer<int>>(runs);
  }

  void run(benchmark::State& state, const typed_reducer& reducer) {
    const call full = call_on(input_bytes / static_cast<std::int64_t>(type_.bytes), reducer);
    std::size_t bytes = full.count * type_.bytes + full.groups * reducer.result_bytes;
    if (form_.kind == family::by_key) bytes += keys_->bytes() + out_keys_->bytes();
    if (form_.kind == family::segments) bytes += offsets_->bytes();
    compare(state,
            {static_cast<double>(bytes), [&] { reducer.enqueue(full); }, {}, [&] { return is_right(full, reducer); }});
  }

 private:
  /// The call on the first `count` items, or on the whole rows among them. It spoils earlier results.
  call call_on(std::int64_t count, const typed_reducer& reducer) {
    call made{items_.begin(), count, nullptr, 1, nullptr, nullptr, out_count_.begin(), nullptr, size_, form_.axis};
    if (form_.kind == family::axes) {
      made.count -= count % (channels * size_);
      made.groups = channels;
    } else if (form_.kind == family::lines || form_.kind == family::lists) {
      made.count -= count % size_;
      made.groups = form_.axis == 0 ? size_ : count / size_;
    } else if (offsets_) {
      made.groups = offsets_->size() - 1;
      made.offsets = offsets_->begin();
    }
    if (keys_) {
      made.keys = keys_->begin();
      made.out_keys = out_keys_->begin();
    }
    const auto bytes = static_cast<std::int64_t>(made.groups * reducer.result_bytes);
    if (!results_ || results_->size() < bytes) results_ = std::make_unique<buffer<char>>(bytes);
    check(cudaMemsetAsync(results_->begin(), 0xcd, static_cast<std::size_t>(bytes), stream()));
    made.results = results_->begin();
    return made;
  }

  [[nodiscard]] group group_at(const call& made, std::int64_t i) const {
    if (form_.kind == family::whole) return {0, made.count, 1};
    if (form_.kind == family::axes) return {i * size_, made.count / channels, channels * size_, size_};
    if (offsets_) return {offsets_->at(i), offsets_->at(i + 1) - offsets_->at(i), 1};
    return form_.axis == 0 ? group{i, made.count / size_, size_} : group{i * size_, size_, 1};
  }

  /// Checks evenly spaced groups, among them the last.
  bool is_right(call made, const typed_reducer& reducer) {
    if (const group first = group_at(made, 0); first.length > checked_items) {
      made = call_on((checked_items - 77) * first.step / first.leg, reducer);
      reducer.enqueue(made);
    }
    if (keys_ && (out_count_.at(0) != made.groups || out_keys_->at(made.groups - 1) != made.groups - 1)) return false;
    const std::int64_t samples = std::min({checked_items / group_at(made, 0).length, checked_groups, made.groups});
    std::vector<char> result(reducer.result_bytes);
    for (std::int64_t sample = 1; sample <= samples; ++sample) {
      const std::int64_t i = made.groups * sample / samples - 1;
      check(cudaMemcpy(result.data(), results_->begin() + i * result.size(), result.size(), cudaMemcpyDeviceToHost));
      const group items = group_at(made, i);
      if (!reducer.is_right(result.data(), items, keys_ ? items.first : 0)) return false;
    }
    return true;
  }

  shape form_;
  int size_;
  item_type type_;
  buffer<char> items_{input_bytes + input_bytes / 8};
  buffer<std::int64_t> out_count_{1};
  std::unique_ptr<buffer<int>> offsets_;
  std::unique_ptr<buffer<int>> keys_;
  std::unique_ptr<buffer<int>> out_keys_;
  std::unique_ptr<buffer<char>> results_;
};

/// Adjacent rows share their input, so only the latest is kept.
input& input_for(const std::string& name, const shape& form, int size, const item_type& type) {
  static std::string latest_name;
  static std::unique_ptr<input> latest;
  if (!latest || latest_name != name) {
    latest.reset();
    latest = std::make_unique<input>(form, size, type);
    latest_name = name;
  }
  return *latest;
}

}  // namespace

void add_cells(family shapes, const item_type& type, const std::vector<typed_reducer>& reducers) {
  for (const shape& form : all_shapes) {
    if (form.kind != shapes) continue;
    const int size = draw_size(form, type);
    std::string name = form.name;
    if (size > 0)
      name += " " + std::to_string(form.least) + "-" + std::to_string(form.most) + ": " + std::to_string(size);
    for (const typed_reducer& reducer : reducers) {
      const auto run = [=](benchmark::State& state) {
        input_for(type.name + name, form, size, type).run(state, reducer);
      };
      add_row("matrix/" + type.name + "/" + reducer.name + "/" + name, run, repetitions);
    }
  }
}

}  // namespace bench::matrix
