// The C++ calls that cpp_calls.py sets beside Python's. Each build is of the one that FUNCTION names, so that they
// compile side by side.
#include <cstdint>
#include <cuda/std/mdspan>
#include <vector>
#include <warpfold/sort.cuh>
#include <warpfold/warpfold.cuh>

namespace wf = warpfold;

template <class T>
struct arrays {
  using matrix = cuda::std::mdspan<T, cuda::std::dextents<int, 2>>;
  static constexpr int features = 128;

  T* values;
  const std::int64_t* labels;  // The offsets, index or keys.
  T* out;
  std::int64_t* out_keys;
  std::int64_t* out_count;  // Null for a call that waits.
  std::int64_t n;
  std::int64_t groups;

  [[nodiscard]] auto items() const { return wf::range(values, n); }
  [[nodiscard]] auto results() const { return wf::range(out, groups); }

  void whole() const { wf::device::reduce_into(items(), out, wf::sum{}); }
  void rows() const { wf::device::reduce_axis(matrix(values, groups, n / groups), 1, results(), wf::sum{}); }
  void each() const {
    std::vector<decltype(items())> ranges;
    for (std::int64_t i = 0; i < groups; ++i) ranges.push_back(wf::range(values + i * (n / groups), n / groups));
    wf::device::reduce_each(ranges, results(), wf::sum{});
  }
  void segments() const { wf::device::reduce_segments(items(), wf::range(labels, groups + 1), results(), wf::sum{}); }
  void by_index() const { wf::device::reduce_by_index(wf::range(labels, n), items(), results(), wf::sum{}); }
  void exact_by_index() const {
    wf::device::reduce_by_index(wf::range(labels, n), items(), results(), wf::exact_sum{});
  }
  void rows_by_index() const {
    wf::device::reduce_by_index(wf::range(labels, n / features), matrix(values, n / features, features),
                                matrix(out, groups, features), wf::sum{});
  }
  void by_key() const {
    const auto keys = wf::range(labels, n);
    if (out_count == nullptr) {
      wf::device::reduce_by_key(keys, items(), wf::range(out_keys, groups), results(), wf::sum{});
    } else {
      wf::device::reduce_by_key_into(keys, items(), wf::range(out_keys, groups), results(), out_count, wf::sum{});
    }
  }
  void group_by() const {
    const auto keys = wf::range(labels, n);
    if (out_count == nullptr) {
      wf::device::group_by(keys, items(), wf::range(out_keys, groups), results(), wf::sum{});
    } else {
      wf::device::group_by_into(keys, items(), wf::range(out_keys, groups), results(), out_count, wf::sum{});
    }
  }
};

extern "C" void run(const arrays<float>* given) { given->FUNCTION(); }
