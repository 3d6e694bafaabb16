// Parses a column of decimal strings into integers, as an ordered reduction of each string's digits.
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

/// Some adjacent digits: their value, and ten to the power of their number.
struct digits {
  std::uint64_t value;
  std::uint64_t scale;
};

/// A string of 1 to 18 digits gives its value, and any other string gives -1.
struct parse {
  static constexpr std::uint64_t max_scale = 1'000'000'000'000'000'000;
  static constexpr std::uint64_t not_a_number = 0;  // As a scale. No join changes it.

  __host__ __device__ digits lift(char c) const {
    return c >= '0' && c <= '9' ? digits{static_cast<std::uint64_t>(c - '0'), 10} : digits{0, not_a_number};
  }
  __host__ __device__ digits operator()(digits a, digits b) const {
    const bool fits = static_cast<double>(a.scale) * static_cast<double>(b.scale) < 2.0 * max_scale;
    return {a.value * b.scale + b.value, fits ? a.scale * b.scale : not_a_number};
  }
  __host__ __device__ digits identity() const { return {0, 1}; }
  __host__ __device__ std::int64_t finish(digits d) const {
    return d.scale > 1 ? static_cast<std::int64_t>(d.value) : -1;
  }
};

std::int64_t parse_on_cpu(const std::string& text) {
  const bool valid = !text.empty() && text.size() <= 18 && text.find_first_not_of("0123456789") == std::string::npos;
  return valid ? std::stoll(text) : -1;
}

bool parse_a_column() {
  std::vector<std::string> strings{"0", "007", "", "12x4", "999999999999999999", "1000000000000000000"};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same column on every run
  while (strings.size() < 1'000'000) strings.push_back(std::to_string(random() >> (4 + random() % 60)));

  // As in Arrow: all characters in one array, and where each string starts.
  std::vector<char> characters;
  std::vector<int> offsets{0};
  std::vector<std::int64_t> expected;
  for (const std::string& text : strings) {
    characters.insert(characters.end(), text.begin(), text.end());
    offsets.push_back(static_cast<int>(characters.size()));
    expected.push_back(parse_on_cpu(text));
  }

  const example::device_array<char> column(characters);
  const example::device_array<int> starts(offsets);
  const example::device_array<std::int64_t> numbers(strings.size());
  const double time = example::microseconds([&] { wf::device::reduce_segments(column, starts, numbers, parse{}); });
  std::printf("Parsed %zu strings in %.0f us\n", strings.size(), time);
  return numbers.to_host() == expected;
}

}  // namespace

int main() { return example::run(parse_a_column); }
