// What the launches of runs and segments share.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/kernels/groups/engine.cuh>
#include <warpfold/kernels/groups/long_groups.cuh>
#include <warpfold/plan/groups.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {

/// `key_bytes` are read beside each item.
template <class Fold, class Items>
constexpr plan::group_types group_types_of(std::int64_t key_bytes = 0) {
  using shape = group_shape<Fold, Items>;
  return {key_bytes + std::int64_t{gpu::item_bytes<Items>},  sizeof(acc_t<Fold>),    shape::round_items,
          key_bytes > 0 ? shape::keyed_warps : shape::warps, shape::has_large_tiles, shape::is_wide};
}

inline namespace WARPFOLD_ABI {

template <class Fold, class Out>
void enqueue_join(const Fold& fold, const Out& out, const window_scratch<acc_t<Fold>>& scratch, const unsigned* failed,
                  cudaStream_t stream) {
  constexpr int threads = join_threads<joining_fold<Fold>>;
  runtime::launch(join_long_groups<joining_fold<Fold>, Out>,
                  {ceil_div<std::int64_t>(scratch.windows, threads), threads}, stream, joining_fold<Fold>{fold}, out,
                  scratch, failed);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
