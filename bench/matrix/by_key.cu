// The matrix's cells for runs of equal keys.
#include <warpfold/device/reduce_by_key.cuh>

#include "matrix/reducers.cuh"

namespace bench::matrix {
namespace {

struct calls {
  static constexpr family shapes = family::by_key;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    wf::device::reduce_by_key_into(wf::range(arguments.keys, arguments.count), items_of<Reducer>(arguments),
                                   wf::range(arguments.out_keys, arguments.groups), results_of<Reducer>(arguments),
                                   arguments.out_count, Reducer{}, stream());
  }
};

const rows registered(add_family<calls>);

}  // namespace
}  // namespace bench::matrix
