// How a block reduces a chunk for `moments`. Nearly every chunk is a power of two long, so all its joins are of two
// halves, and its accumulators need no count.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <warpfold/block/detail/stretch.cuh>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/device/detail/chunk_method.cuh>
#include <warpfold/gpu/tuning.hpp>
#include <warpfold/reducers/rounded.hpp>
#include <warpfold/reducers/statistics.hpp>

namespace warpfold::detail {

struct mean_and_variance {
  double mean;
  double variance;
};

/// `join_moments` for equal counts, with each value scaled by a power of two. That changes no bit unless a value
/// leaves the range of a `double`, which only `double` items can make it do.
template <class Fold>
struct halves_fold : basic_fold<typename Fold::item_type, mean_and_variance> {
  static constexpr bool symmetric = true;

  const Fold& inner;

  WARPFOLD_HOST_DEVICE mean_and_variance lift(const typename Fold::item_type& item, std::int64_t index) const {
    return {lift_item(inner, item, index).mean, 0};
  }
  WARPFOLD_HOST_DEVICE mean_and_variance operator()(const mean_and_variance& a, const mean_and_variance& b) const {
    const double half_b = rounded_multiply(b.mean, 0.5);
    const double half_gap = ::fma(a.mean, -0.5, half_b);
    const double within = rounded_multiply(rounded_add(a.variance, b.variance), 0.5);
    return {::fma(a.mean, 0.5, half_b), ::fma(half_gap, half_gap, within)};
  }
};

template <class Fold, class Items>
struct chunk_method<Fold, Items, std::enable_if_t<!std::is_same_v<native_t<typename Fold::moments_item>, double>>> {
  static constexpr int warp_items = tile_shape<halves_fold<Fold>, Items>::items;
  static constexpr int threads = gpu::tuning::chunk_threads;
  static constexpr int max_threads = gpu::tuning::lone_block_threads(sizeof(value_t<Items>), sizeof(sample_moments));

  static __device__ sample_moments reduce(const Fold& fold, const Items& items, std::int64_t n, std::int64_t index) {
    if ((n & (n - 1)) != 0) return block_reduce_stretch(fold, items, n, index);
    const mean_and_variance whole = block_reduce_stretch(halves_fold<Fold>{{}, fold}, items, n, index);
    return {n, whole.mean, rounded_multiply(whole.variance, static_cast<double>(n))};
  }
};

}  // namespace warpfold::detail
