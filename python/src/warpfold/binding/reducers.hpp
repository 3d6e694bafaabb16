// What Python's reducers need beyond the library's own.
#pragma once

#include <cstdint>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <warpfold/reducers.hpp>

namespace warpfold::python {

/// Each part of a result goes to an array of its own.
struct count_mean_variance {
  WARPFOLD_HOST_DEVICE cuda::std::tuple<std::int64_t, double, double> operator()(const sample_moments& of) const {
    return {of.count, of.mean, of.variance()};
  }
};

/// For the `lift` and the `identity` of an operator. It also converts between 8- and 16-bit floats and other numbers.
template <class To, class From>
WARPFOLD_HOST_DEVICE To converted(const From& value) {
  if constexpr (detail::is_number<To> && detail::is_number<From>) {
    return detail::convert<To>(value);
  } else {
    return To(value);
  }
}

}  // namespace warpfold::python
