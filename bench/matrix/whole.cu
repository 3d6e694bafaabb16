// The matrix's cells for a whole input.
#include <warpfold/device/reduce.cuh>

#include "matrix/reducers.cuh"

namespace bench::matrix {
namespace {

struct calls {
  static constexpr family shapes = family::whole;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    wf::device::reduce_into(items_of<Reducer>(arguments), static_cast<result_of<Reducer>*>(arguments.results),
                            Reducer{}, stream());
  }
};

const rows registered(add_family<calls>);

}  // namespace
}  // namespace bench::matrix
