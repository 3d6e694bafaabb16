// TPC-H's query 1, the pricing summary, as one group_by over generated columns, beside a kernel written for it alone.
// Decimals are integers in hundredths, so the sums are exact. The optional argument is the number of rows.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;

namespace {

using decimal = std::int64_t;

/// Days count from the first order.
constexpr int today = 1263;
constexpr int last_ship_day = 2436;

struct line_item {
  char return_flag;
  char line_status;
  int ship_day;
  decimal quantity;
  decimal price;
  decimal discount;
  decimal tax;
};

/// With about the ranges and correlations of the benchmark's own generator.
__host__ __device__ line_item make_row(std::uint64_t i) {
  const auto next = [&](std::uint32_t limit) {
    i = (i ^ i >> 29) * 0xd1342543de82ef95ULL + 1;
    return static_cast<int>(static_cast<std::uint32_t>(i >> 32 ^ i >> 11) % limit);
  };
  next(1);
  const int ship_day = next(2526);
  const bool is_received = ship_day + 1 + next(30) <= today;
  const char flag = is_received ? (next(2) == 0 ? 'R' : 'A') : 'N';
  const decimal quantity = 1 + next(50);
  return {flag,   ship_day > today ? 'O' : 'F', ship_day, 100 * quantity, quantity * (90'000 + next(120'000)), next(11),
          next(9)};
}

struct columns {
  char* return_flag;
  char* line_status;
  int* ship_day;
  decimal* quantity;
  decimal* price;
  decimal* discount;
  decimal* tax;
};

__global__ void generate(columns to, std::int64_t rows) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  const line_item row = make_row(i);
  to.return_flag[i] = row.return_flag;
  to.line_status[i] = row.line_status;
  to.ship_day[i] = row.ship_day;
  to.quantity[i] = row.quantity;
  to.price[i] = row.price;
  to.discount[i] = row.discount;
  to.tax[i] = row.tax;
}

// [terms]
using values = cuda::std::tuple<int, decimal, decimal, decimal, decimal>;
using sums = cuda::std::array<decimal, 6>;

struct is_shipped {
  __host__ __device__ bool operator()(const values& row) const { return cuda::std::get<0>(row) <= last_ship_day; }
};

/// What a row adds to each sum. The averages follow from them.
struct terms {
  __host__ __device__ sums operator()(const values& row) const {
    const auto [ship_day, quantity, price, discount, tax] = row;
    return {quantity, price, price * (100 - discount), price * (100 - discount) * (100 + tax), discount, 1};
  }
};
// [/terms]

__host__ __device__ int place_of(char flag, char status) {
  return 2 * (flag == 'A' ? 0 : (flag == 'N' ? 1 : 2)) + (status == 'O' ? 1 : 0);
}

/// It knows that there are at most six groups, and keeps them all in each thread's registers.
__global__ void __launch_bounds__(256) plain_query(columns from, std::int64_t rows, sums* out) {
  sums mine[6] = {};
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < rows; i += std::int64_t{gridDim.x} * blockDim.x) {
    const values row{from.ship_day[i], from.quantity[i], from.price[i], from.discount[i], from.tax[i]};
    const int group = place_of(from.return_flag[i], from.line_status[i]);
    const sums added = terms{}(row);
#pragma unroll
    for (int k = 0; k < 36; ++k) mine[k / 6][k % 6] += is_shipped{}(row) && group == k / 6 ? added[k % 6] : 0;
  }
#pragma unroll
  for (int k = 0; k < 36; ++k) {
    const decimal total = wf::warp::reduce(mine[k / 6][k % 6], wf::sum{});
    if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<unsigned long long*>(&out[k / 6][k % 6]), total);
  }
}

std::map<std::pair<char, char>, sums> query_on_the_cpu(std::int64_t rows) {
  std::map<std::pair<char, char>, sums> groups;
  for (std::int64_t i = 0; i < rows; ++i) {
    const line_item row = make_row(i);
    sums& group = groups[{row.return_flag, row.line_status}];
    if (row.ship_day > last_ship_day) continue;
    const sums added = terms{}({row.ship_day, row.quantity, row.price, row.discount, row.tax});
    for (std::size_t k = 0; k < added.size(); ++k) group[k] += added[k];
  }
  return groups;
}

bool pricing_summary(std::int64_t rows) {
  const example::device_array<char> return_flag(rows);
  const example::device_array<char> line_status(rows);
  const example::device_array<int> ship_day(rows);
  const example::device_array<decimal> quantity(rows);
  const example::device_array<decimal> price(rows);
  const example::device_array<decimal> discount(rows);
  const example::device_array<decimal> tax(rows);
  const columns table{return_flag.begin(), line_status.begin(), ship_day.begin(), quantity.begin(),
                      price.begin(),       discount.begin(),    tax.begin()};
  generate<<<static_cast<unsigned>(rows / 256 + 1), 256>>>(table, rows);

  const example::device_array<char> flags(6);
  const example::device_array<char> statuses(6);
  const example::device_array<sums> totals(6);
  std::int64_t groups = 0;
  const double ours = example::microseconds([&] {
    // [query]
    groups = wf::device::group_by(wf::zip(return_flag, line_status), wf::zip(ship_day, quantity, price, discount, tax),
                                  wf::zip(flags, statuses), totals,
                                  wf::filtered(is_shipped{}, wf::mapped(terms{}, wf::elementwise(wf::sum{}))));
    // [/query]
  });
  const example::device_array<sums> plain_totals(6);
  const double plain = example::microseconds([&] {
    example::check(cudaMemsetAsync(plain_totals.begin(), 0, 6 * sizeof(sums)));
    plain_query<<<1056, 256>>>(table, rows, plain_totals.begin());
  });

  const auto want = query_on_the_cpu(rows);
  if (groups != static_cast<std::int64_t>(want.size())) return false;
  std::printf(
      "flag status        sum_qty    sum_base_price    sum_disc_price        sum_charge avg_qty avg_price avg_disc "
      "     count\n");
  bool right = true;
  std::size_t k = 0;
  for (const auto& [key, expected] : want) {
    const sums got = totals.to_host()[k];
    const auto in = [&](int which, double unit) { return static_cast<double>(got[which]) / unit; };
    const double hundreds = 100 * in(5, 1);
    std::printf("%4c %6c %14.2f %17.2f %17.2f %17.2f %7.2f %9.2f %8.2f %10.0f\n", flags.to_host()[k],
                statuses.to_host()[k], in(0, 1e2), in(1, 1e2), in(2, 1e4), in(3, 1e6), in(0, hundreds), in(1, hundreds),
                in(4, hundreds), in(5, 1));
    right = right && key == std::pair(flags.to_host()[k], statuses.to_host()[k]) && got == expected &&
            plain_totals.to_host()[place_of(key.first, key.second)] == expected;
    ++k;
  }
  std::printf("%lld rows: group_by %.0f us, a kernel for this query %.0f us\n", static_cast<long long>(rows), ours,
              plain);
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  const std::int64_t rows = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 60'000'000;
  // With many more, the sum of the charges would pass 2^63.
  if (rows < 1 || rows > 300'000'000) {
    std::fprintf(stderr, "Usage: %s [rows, from 1 to 300000000]\n", argv[0]);
    return 2;
  }
  return example::run([&] { return pricing_summary(rows); });
}
