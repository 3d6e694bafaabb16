// For timing CUB's scan as an ordered reduction. The benchmarks use it too.
#pragma once

#include <cstdint>
#include <iterator>

namespace example {

/// An output iterator that stores only what is written `to_go` places on.
template <class T>
struct keep_last {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = std::int64_t;
  using pointer = void;
  using reference = keep_last;

  T* out;
  std::int64_t to_go;

  __host__ __device__ keep_last operator+(std::int64_t n) const { return {out, to_go - n}; }
  __host__ __device__ keep_last operator[](std::int64_t n) const { return *this + n; }
  __host__ __device__ keep_last& operator=(const T& value) {
    if (to_go == 0) *out = value;
    return *this;
  }
};

}  // namespace example
