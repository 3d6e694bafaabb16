// Items and operators that expose a swapped, lost or doubled item.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <vector>
#include <warpfold/core/config.hpp>

#include "support/data.hpp"

namespace test {

/// Ends the kernel or the process: an operator saw what it must never see, even for a result that is then dropped.
WARPFOLD_HOST_DEVICE inline void forbid(bool seen, const char* what) {
  if (!seen) return;
  printf("%s\n", what);
#ifdef __CUDA_ARCH__
  __trap();
#else
  static_cast<void>(std::fflush(stdout));
  std::abort();
#endif
}

/// The positions `[begin, end)`. Zeroed memory and garbage are no intervals.
struct interval {
  std::int32_t begin;
  std::int32_t end;

  friend bool operator==(interval a, interval b) { return a.begin == b.begin && a.end == b.end; }
  friend std::ostream& operator<<(std::ostream& out, interval x) {
    return out << '[' << x.begin << ", " << x.end << ')';
  }
};

WARPFOLD_HOST_DEVICE inline interval between(std::int64_t begin, std::int64_t end) {
  return {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(end)};
}

inline std::vector<interval> intervals(std::int64_t n) {
  return generate(n, [](std::int64_t i) { return between(i, i + 1); });
}

/// Joins intervals that touch, in order, and nothing else.
struct concatenate {
  WARPFOLD_HOST_DEVICE interval operator()(interval a, interval b) const {
    forbid(a.begin >= a.end || a.end != b.begin || b.begin >= b.end, "the operator saw intervals that do not touch");
    return {a.begin, b.end};
  }
};

/// The map h -> a * h + b.
struct affine {
  std::uint32_t a;
  std::uint32_t b;

  friend bool operator==(affine f, affine g) { return f.a == g.a && f.b == g.b; }
  friend std::ostream& operator<<(std::ostream& out, affine f) { return out << f.a << " h + " << f.b; }
};

/// First `f`, then `g`.
struct compose {
  WARPFOLD_HOST_DEVICE affine operator()(affine f, affine g) const { return {g.a * f.a, g.a * f.b + g.b}; }
  WARPFOLD_HOST_DEVICE affine identity() const { return {1, 0}; }
};

inline std::vector<affine> affine_maps(std::int64_t n) {
  return generate(n, [](std::int64_t i) { return affine{hash(i) | 1, hash(~i)}; });
}

/// `N` words, with no default constructor and no assignment.
template <class Word, int N>
struct blob {
  struct words {
    Word at[N];
  };
  const words data;

  WARPFOLD_HOST_DEVICE explicit blob(const words& from) : data(from) {}

  static blob make(std::int64_t i) {
    words made{};
    for (int k = 0; k < N; ++k) made.at[k] = static_cast<Word>(hash(i * N + k));
    return blob(made);
  }
};

/// Adds word by word; an odd first word on the left negates the right operand's other words, which makes order matter.
struct twist {
  template <class Word, int N>
  WARPFOLD_HOST_DEVICE blob<Word, N> operator()(const blob<Word, N>& a, const blob<Word, N>& b) const {
    typename blob<Word, N>::words joined{};
    const bool negates = a.data.at[0] % 2 != 0;
    WARPFOLD_UNROLL_BY(N <= 8 ? N : 1)
    for (int k = 0; k < N; ++k) {
      joined.at[k] = static_cast<Word>(negates && k > 0 ? a.data.at[k] - b.data.at[k] : a.data.at[k] + b.data.at[k]);
    }
    return blob<Word, N>(joined);
  }
};

/// The oracles' addition.
struct add {
  template <class T>
  T operator()(T a, T b) const {
    return a + b;
  }
};

}  // namespace test
