// The items and operators that several benchmarks use, and how their results are compared.
#pragma once

#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "support/buffer.cuh"

namespace bench {

/// The map h -> a * h + b.
struct alignas(8) affine {
  std::uint32_t a;
  std::uint32_t b;
};

struct compose {
  __host__ __device__ affine operator()(affine f, affine g) const { return {g.a * f.a, g.a * f.b + g.b}; }
  __host__ __device__ affine identity() const { return {1, 0}; }
};

struct alignas(16) matrix {
  std::uint32_t a, b, c, d;
};

struct multiply {
  __host__ __device__ matrix operator()(matrix x, matrix y) const {
    return {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c, x.c * y.b + x.d * y.d};
  }
};

/// Random items. Maps and matrices are invertible, so every one of them shows in their product.
template <class T>
struct random_item {
  __device__ T operator()(std::int64_t i) const {
    if constexpr (std::is_same_v<T, affine>) {
      return {hash(i) | 1, hash(~i)};
    } else if constexpr (std::is_same_v<T, matrix>) {
      return {1 + hash(i) * hash(~i), hash(i), hash(~i), 1};
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(hash(i));
    } else {
      return static_cast<T>(uniform(i));
    }
  }
};

/// Exact results must be equal. Floats may differ by what a peer's order of additions explains.
template <class T>
__host__ __device__ bool agree(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, affine>) {
    return a.a == b.a && a.b == b.b;
  } else if constexpr (std::is_same_v<T, matrix>) {
    return a.a == b.a && a.b == b.b && a.c == b.c && a.d == b.d;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::abs(a - b) <= (sizeof(T) == 4 ? 1e-3 : 1e-9) * std::abs(b);
  } else {
    return a == b;
  }
}

template <class T>
struct flag_disagreement {
  const T* ours;
  const T* theirs;
  int* flag;
  __device__ void operator()(std::int64_t i) const {
    if (!agree(ours[i], theirs[i])) atomicOr(flag, 1);
  }
};

/// Whether the first `n` results in two device arrays agree.
template <class T>
bool all_agree(const buffer<T>& ours, const buffer<T>& theirs, std::int64_t n) {
  const buffer<int> flag(1);
  check(cudaMemsetAsync(flag.begin(), 0, sizeof(int), stream()));
  for_each(n, flag_disagreement<T>{ours.begin(), theirs.begin(), flag.begin()});
  return flag.at(0) == 0;
}

}  // namespace bench
