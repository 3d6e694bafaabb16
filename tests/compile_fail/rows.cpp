// Mistakes with gather, onto and rows of features.
#include <cuda/std/mdspan>
#include <functional>
#include <vector>
#include <warpfold/host.hpp>

namespace wf = warpfold;

template <std::size_t Rank>
using view = cuda::std::mdspan<float, cuda::std::dextents<int, Rank>>;

void mistake(view<2> rows, [[maybe_unused]] view<3> cube, std::vector<int>& ints,
             [[maybe_unused]] std::vector<float>& floats) {
#if defined(CASE_rows_into_a_range)  // expect: both the values and the output must be views of rank 2
  wf::host::reduce_segments(rows, ints, floats, wf::sum{});
#elif defined(CASE_rank_three)                // expect: rows of features need views of rank 2
  wf::host::reduce_segments(cube, ints, cube, wf::sum{});
#elif defined(CASE_gather_as_output)          // expect: a gather cannot be an output
  wf::host::reduce_segments(rows, ints, wf::gather(rows, ints), wf::sum{});
#elif defined(CASE_gathered_items_as_output)  // expect: a gather cannot be an output
  wf::host::reduce_segments(floats, ints, wf::gather(floats, ints), wf::sum{});
#elif defined(CASE_float_indices)             // expect: indices must be integers
  wf::host::reduce(wf::gather(floats, floats), wf::sum{});
#elif defined(CASE_fractions_onto_integers)   // expect: cannot be stored to an integer output
  wf::host::reduce_segments(floats, ints, wf::onto(ints, std::plus<>{}), wf::sum{});
#else
  wf::host::reduce_segments(wf::gather(rows, ints), ints, wf::onto(rows, std::plus<>{}), wf::sum{});
#endif
}
