// The matrix's cells for rows, columns, several axes and lists.
#include <cuda/std/mdspan>
#include <vector>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_each.cuh>

#include "matrix/reducers.cuh"

namespace bench::matrix {
namespace {

struct calls {
  static constexpr family shapes = family::lines;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    const auto view = input_of<Reducer>(arguments, [&](auto* first) {
      using matrix = cuda::std::mdspan<std::remove_pointer_t<decltype(first)>, cuda::std::dextents<std::int64_t, 2>>;
      return matrix(first, arguments.count / arguments.width, arguments.width);
    });
    wf::device::reduce_axis(view, arguments.axis, results_of<Reducer>(arguments), Reducer{}, stream());
  }
};

struct calls_along_axes {
  static constexpr family shapes = family::axes;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    const cuda::std::mdspan<const item_of<Reducer>, cuda::std::dextents<std::int64_t, 3>> view(
        items_of<Reducer>(arguments).begin(), arguments.count / channels / arguments.width, channels, arguments.width);
    wf::device::reduce_axes(view, {0, 2}, results_of<Reducer>(arguments), Reducer{}, stream());
  }
};

struct calls_on_lists {
  static constexpr family shapes = family::lists;

  template <class Reducer>
  static void enqueue(const call& arguments) {
    const item_of<Reducer>* first = items_of<Reducer>(arguments).begin();
    std::vector<decltype(wf::range(first, 0))> ranges;
    ranges.reserve(static_cast<std::size_t>(arguments.groups));
    for (std::int64_t i = 0; i < arguments.groups; ++i)
      ranges.push_back(wf::range(first + i * arguments.width, arguments.width));
    wf::device::reduce_each(ranges, results_of<Reducer>(arguments), Reducer{}, stream());
  }
};

const rows registered([] {
  add_family<calls>();
  add_sums<calls_along_axes>();
  add_sums<calls_on_lists>();
});

}  // namespace
}  // namespace bench::matrix
