// The matrix's cells for segments.
#include <warpfold/device/reduce_segments.cuh>

#include "matrix/reducers.cuh"

namespace bench::matrix {
namespace {

struct calls {
  static constexpr family shapes = family::segments;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    wf::device::reduce_segments(items_of<Reducer>(arguments), wf::range(arguments.offsets, arguments.groups + 1),
                                results_of<Reducer>(arguments), Reducer{}, stream());
  }
};

const rows registered(add_family<calls>);

}  // namespace
}  // namespace bench::matrix
