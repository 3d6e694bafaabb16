// Mistakes with indices and keys in any order.
#include <warpfold/device/group_by.cuh>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/reducers.hpp>

namespace wf = warpfold;

void misuse([[maybe_unused]] wf::iterator_range<int*> ints, [[maybe_unused]] wf::iterator_range<float*> floats,
            [[maybe_unused]] const unsigned char* bitmap) {
#if defined(CASE_no_sort)  // expect: warpfold: this call sorts, so it needs #include <warpfold/sort.cuh>
  wf::device::reduce_by_index(ints, floats, floats, wf::sum{});
#elif defined(CASE_float_indices)  // expect: warpfold: indices must be integers
  wf::device::reduce_by_index(floats, floats, floats, wf::max{});
#elif defined(CASE_null_keys)      // expect: warpfold: the keys of group_by cannot be nullable
  wf::device::group_by(wf::nullable(ints, bitmap), floats, ints, floats, wf::max{});
#endif
}
