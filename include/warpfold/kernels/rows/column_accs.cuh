// The accumulators of a lane's columns: how they are joined, and where their open subtrees wait.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/gpu/tuning/rows.hpp>

namespace warpfold::detail {

/// Joins the accumulators of `N` columns side by side.
template <class Fold, int N>
struct columns_fold {
  struct alignas(larger(std::gcd(gpu::widest_load, N * sizeof(acc_t<Fold>)), alignof(acc_t<Fold>))) acc_type {
    acc_t<Fold> at[N];
  };

  const Fold& fold;

  __device__ acc_type operator()(acc_type a, const acc_type& b) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) overwrite(a.at[j], fold(a.at[j], b.at[j]));
    return a;
  }
};

/// The levels of one thread's `subtree_stack`. The lowest and busiest lie in shared memory, since stores to local
/// memory go on to the L2 cache. `far` has the others. It is an object of its own, since an array that is indexed at
/// run time draws all around it into local memory.
template <class Acc, class Far>
struct split_levels {
  static constexpr int near_levels = gpu::tuning::shared_levels(sizeof(Acc));

  Far& far;

  __device__ void put(int level, const Acc& acc) {
    if (level < near_levels) return overwrite(near(level), acc);
    far.put(level - near_levels, acc);
  }

  template <class Fold>
  __device__ void join(const Fold& fold, int level, Acc& acc) const {
    cell<Acc> left;
    if (level < near_levels) {
      left = near(level);
    } else {
      left = far.get(level - near_levels);
    }
    overwrite(acc, fold(left.value, acc));
  }

 private:
  static __device__ Acc& near(int level) {
    struct alignas(Acc) slot {
      unsigned char bytes[sizeof(Acc)];
    };
    __shared__ slot slots[near_levels][gpu::tuning::row_threads];
    return reinterpret_cast<Acc&>(slots[level][threadIdx.x]);
  }
};

}  // namespace warpfold::detail
