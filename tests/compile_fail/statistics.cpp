// Mistakes with the statistics, fuse and the operator check.
#include <cuda/std/tuple>
#include <vector>
#include <warpfold/host.hpp>

namespace wf = warpfold;

struct point {
  int x;
  int y;
};

void mistake(const std::vector<int>& ints, [[maybe_unused]] const std::vector<point>& points) {
#if defined(CASE_exact_sum_of_integers)  // expect: exact_sum needs float or double items
  wf::host::reduce(ints, wf::exact_sum{});
#elif defined(CASE_mean_of_structs)            // expect: mean needs items that are numbers
  wf::host::reduce(points, wf::mean{});
#elif defined(CASE_norm_of_structs)            // expect: norm needs real or complex numbers
  wf::host::reduce(points, wf::norm{});
#elif defined(CASE_abs_max_of_structs)         // expect: abs_max needs real numbers
  wf::host::reduce(points, wf::abs_max{});
#elif defined(CASE_elementwise_of_numbers)     // expect: elementwise needs items that are
  wf::host::reduce(ints, wf::elementwise(wf::sum{}));
#elif defined(CASE_too_many_initial_elements)  // expect: as many elements as an item
  wf::host::reduce(points, wf::with_init(wf::elementwise(wf::sum{}), int3{}));
#elif defined(CASE_one_init_for_fuse)          // expect: one element for each reducer
  wf::host::reduce(ints, wf::with_init(wf::fuse(wf::sum{}, wf::max{}), 0));
#elif defined(CASE_nothing_to_compare_by)      // expect: give them operator==, or pass same
  wf::host::check_operator(points, [](point a, point /*b*/) { return a; });
#else
  wf::host::reduce(ints, wf::mean{});
#endif
}
