// SELECT sensor, count(*), count(reading), avg(reading), stddev(reading), max(reading) GROUP BY sensor,
// in one pass over a sorted table whose null readings are NaN.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

struct not_null {
  __host__ __device__ bool operator()(float x) const { return !std::isnan(x); }
};

constexpr int sensor_count = 5;
constexpr int silent_sensor = 3;

/// Small noise on a large offset, which a float accumulator would lose.
float reading_of(int sensor, int i) {
  if (sensor == silent_sensor || i % 10 == 0) return std::nanf("");
  return 10000.0F + 0.01F * static_cast<float>((sensor + 1) * (i % 97));
}

int rows_of(int sensor) { return 1000 << (2 * sensor); }

/// Two passes on the CPU.
bool is_right(int sensor, const wf::sample_moments& got, float highest) {
  std::vector<double> kept;
  for (int i = 0; i < rows_of(sensor); ++i) {
    if (not_null{}(reading_of(sensor, i))) kept.push_back(reading_of(sensor, i));
  }
  if (kept.empty()) return got.count == 0 && std::isnan(got.mean);
  const auto n = static_cast<double>(kept.size());
  double total = 0;
  double squares = 0;
  double top = kept[0];
  for (const double x : kept) total += x;
  for (const double x : kept) {
    squares += (x - total / n) * (x - total / n);
    top = std::fmax(top, x);
  }
  return got.count == static_cast<std::int64_t>(kept.size()) && std::abs(got.mean - total / n) < 1e-9 &&
         std::abs(got.variance() - squares / n) < 1e-9 && highest == top;
}

bool group_statistics() {
  std::vector<int> sensor_column;
  std::vector<float> reading_column;
  for (int sensor = 0; sensor < sensor_count; ++sensor) {
    for (int i = 0; i < rows_of(sensor); ++i) {
      sensor_column.push_back(sensor);
      reading_column.push_back(reading_of(sensor, i));
    }
  }
  const example::device_array<int> sensors(sensor_column);
  const example::device_array<float> readings(reading_column);
  const example::device_array<int> groups(sensor_count);
  const example::device_array<std::int64_t> rows(sensor_count);
  const example::device_array<wf::sample_moments> moments(sensor_count);
  const example::device_array<float> highest(sensor_count);

  // [statistics]
  const auto statistics =
      wf::fuse(wf::count{}, wf::filtered(not_null{}, wf::moments{}), wf::filtered(not_null{}, wf::max{}));
  const auto runs = wf::device::reduce_by_key(sensors, readings, groups, wf::zip(rows, moments, highest), statistics);
  // [/statistics]

  bool right = runs == sensor_count;
  std::printf("sensor    rows  not null        mean  deviation    highest\n");
  for (int run = 0; right && run < sensor_count; ++run) {
    const int sensor = groups.to_host()[run];
    const std::int64_t all = rows.to_host()[run];
    const wf::sample_moments kept = moments.to_host()[run];
    const float top = highest.to_host()[run];
    std::printf("%6d %7lld %9lld %11.4f %10.4f %10.2f\n", sensor, static_cast<long long>(all),
                static_cast<long long>(kept.count), kept.mean, std::sqrt(kept.variance(1)), top);
    right = sensor == run && all == rows_of(sensor) && is_right(sensor, kept, top);
  }
  return right;
}

}  // namespace

int main() { return example::run(group_statistics); }
