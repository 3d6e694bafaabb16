// Mistakes with views, axes and lists of ranges.
#include <cuda/std/array>
#include <vector>
#include <warpfold/core/zip.hpp>
#include <warpfold/host/reduce_axes.hpp>
#include <warpfold/host/reduce_each.hpp>
#include <warpfold/reducers/arithmetic.hpp>

namespace wf = warpfold;

void misuse(std::vector<float>& x, [[maybe_unused]] const cuda::std::array<float, 2>& pair) {
  [[maybe_unused]] const auto matrix = wf::strided(x.data(), {2, 3}, {3, 1});
#if defined(CASE_one_axis)  // expect: takes its axes in braces
  wf::host::reduce_axes(matrix, 1, x, wf::sum{});
#elif defined(CASE_range_as_view)      // expect: take a cuda::std::mdspan
  wf::host::reduce_axes(x, {0}, x, wf::sum{});
#elif defined(CASE_view_and_range)     // expect: either ranges or views
  wf::zip(matrix, x);
#elif defined(CASE_ranks_differ)       // expect: differ in rank
  wf::zip(matrix, wf::strided(x.data(), {3}, {1}));
#elif defined(CASE_list_of_items)      // expect: takes a container of ranges
  wf::host::reduce_each(x, x, wf::sum{});
#elif defined(CASE_vectors_in_braces)  // expect: braces would copy these containers
  wf::host::reduce_each({x, x}, x, wf::sum{});
#elif defined(CASE_reducer_for_onto)   // expect: onto cannot call f
  wf::host::reduce_axes(matrix, {0}, wf::onto(x, wf::sum{}), wf::sum{});
#elif defined(CASE_sum_of_arrays)      // expect: for arrays and vectors, use elementwise
  wf::host::reduce_each({wf::range(&pair, 1)}, x, wf::sum{});
#endif
}
