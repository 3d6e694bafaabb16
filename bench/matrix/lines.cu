// The matrix's cells for rows and columns.
#include <cuda/std/mdspan>
#include <warpfold/device/reduce_axis.cuh>

#include "matrix/reducers.cuh"

namespace bench::matrix {
namespace {

struct calls {
  static constexpr family shapes = family::lines;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    const cuda::std::mdspan<const item_of<Reducer>, cuda::std::dextents<std::int64_t, 2>> view(
        items_of<Reducer>(arguments).begin(), arguments.count / arguments.width, arguments.width);
    wf::device::reduce_axis(view, arguments.axis, results_of<Reducer>(arguments), Reducer{}, stream());
  }
};

const rows registered(add_family<calls>);

}  // namespace
}  // namespace bench::matrix
