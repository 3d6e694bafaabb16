// How the items of an order-free fold reach their bins.
#pragma once

#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/plan/machine.hpp>

namespace warpfold::plan {

struct bin_types {
  /// The size of a bin in each memory, and how much of it most items touch in global memory.
  std::int64_t shared_bytes;
  std::int64_t global_bytes;
  std::int64_t busy_bytes;
  /// Whether its atomics in global memory return a value, which makes them slower.
  bool waits_for_atomics;
  /// Whether an item that is moved must take its position along, in 32 bits.
  bool uses_index;
  /// What a block loads at once.
  std::int64_t block_items;
};

/// The shared memory that a block's slots may take.
inline std::int64_t slot_room(const machine& gpu) {
  return detail::smaller(gpu.block_shared_bytes - gpu::tuning::spare_shared_bytes, gpu::tuning::max_slot_bytes);
}

/// An even share of `n` items for each of `blocks`, or for a multiple of that if it would be too long.
inline std::int64_t block_share(const bin_types& types, std::int64_t n, std::int64_t blocks) {
  const std::int64_t rounds = detail::ceil_div(n + 1, blocks * gpu::tuning::max_block_share);
  return detail::larger(types.block_items,
                        detail::round_up<std::int64_t>(detail::ceil_div(n, blocks * rounds), gpu::tuning::share_step));
}

struct scatter_plan {
  /// There is a block for each share of the items and each band of the bins.
  std::int64_t shares;
  std::int64_t bands;
  /// The items of a share, and the bins of a band.
  std::int64_t share;
  std::int64_t band;
  bool is_cache;
  std::int64_t slots;
  int copies;
  std::int64_t shared_bytes;
  /// The bins that global memory has room for. If there are none, each block has all items and stores its results.
  std::int64_t capacity;
};

/// Gives a block its slots. Each must be cleared and flushed, so a block with few items gets few.
inline scatter_plan with_slots(scatter_plan plan, const machine& gpu, const bin_types& types, std::int64_t n) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  const std::int64_t room = slot_room(gpu);
  const std::int64_t worthwhile = smaller(n, plan.share) / tuning::items_a_slot;
  plan.copies = 1;
  if (plan.is_cache) {
    plan.slots = larger<std::int64_t>(smaller(room / (types.shared_bytes + 4), worthwhile) / 4 * 4, 4);
  } else {
    const std::int64_t most = smaller(smaller(room / types.shared_bytes, tuning::max_copied_slots), worthwhile);
    while (plan.copies < 32 && plan.copies * plan.band * 2 <= most) plan.copies *= 2;
    plan.slots = round_up<std::int64_t>(plan.band * plan.copies, 4);
  }
  plan.shared_bytes = plan.slots * (types.shared_bytes + (plan.is_cache ? 4 : 0));
  return plan;
}

/// The most bins that a block has slots for.
inline std::int64_t widest_band(const machine& gpu, const bin_types& types) {
  constexpr std::int64_t step = gpu::tuning::bin_step;
  return detail::larger(slot_room(gpu) / types.shared_bytes / step * step, step);
}

/// With bins in global memory.
inline scatter_plan plan_scatter(const machine& gpu, const bin_types& types, std::int64_t n, std::int64_t bins) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  scatter_plan plan{};
  bins = larger<std::int64_t>(bins, 1);
  plan.capacity = round_up(bins, tuning::bin_step);
  plan.bands = ceil_div(bins, widest_band(gpu, types));
  plan.band = plan.bands == 1 ? bins : round_up(ceil_div(bins, plan.bands), tuning::bin_step);
  plan.share = block_share(types, n, larger<std::int64_t>(gpu.multiprocessors / plan.bands, 1));
  plan.is_cache = plan.bands > tuning::max_bands || plan.band > plan.share;
  if (plan.is_cache) {
    plan.bands = 1;
    plan.band = bins;
    plan.share = block_share(types, n, gpu.multiprocessors);
  }
  plan.shares = ceil_div(n, plan.share);
  return with_slots(plan, gpu, types, n);
}

/// Whether the items are so few that each block can take them all.
inline bool is_unshared(std::int64_t n) { return n <= gpu::tuning::max_unshared_items; }

inline scatter_plan plan_unshared(const machine& gpu, const bin_types& types, std::int64_t n, std::int64_t bins) {
  using namespace detail;
  scatter_plan plan{};
  bins = larger<std::int64_t>(bins, 1);
  const std::int64_t even = round_up(ceil_div<std::int64_t>(bins, gpu.multiprocessors), gpu::tuning::bin_step);
  plan.band = smaller(larger(even, gpu::tuning::min_unshared_band), smaller(widest_band(gpu, types), bins));
  plan.bands = ceil_div(bins, plan.band);
  plan.shares = 1;
  plan.share = n;
  return with_slots(plan, gpu, types, n);
}

struct buckets_plan {
  std::int64_t buckets;
  int bucket_log2;
  /// A coarse bucket has `2^fan_log2` buckets. If that is 1, the items are moved only once.
  int fan_log2;
  std::int64_t coarse_buckets;
  /// The most items that one block reduces.
  std::int64_t share;
  std::int64_t windows;
};

/// For `n > 0` and `bins > 0`.
inline buckets_plan plan_buckets(const machine& gpu, const bin_types& types, std::int64_t n, std::int64_t bins) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  buckets_plan plan{};
  plan.bucket_log2 = smaller(floor_log2(slot_room(gpu) / types.shared_bytes),
                             larger(ceil_log2(ceil_div(bins, tuning::preferred_buckets)), 2));
  plan.buckets = ceil_shift(bins, plan.bucket_log2);
  plan.fan_log2 = plan.buckets <= tuning::max_direct_buckets ? 0 : (ceil_log2(plan.buckets) + 1) / 2;
  plan.coarse_buckets = ceil_shift(plan.buckets, plan.fan_log2);
  // Buckets of about the mean size stay whole, and a share is long enough to be worth its window's bins.
  const std::int64_t shares = smaller(plan.buckets * 7 / 8 + 1, gpu.multiprocessors * tuning::shares_a_block);
  plan.share = larger(block_share(types, n, shares), tuning::items_a_slot << plan.bucket_log2);
  plan.windows = ceil_div(n, plan.share);
  return plan;
}

inline bool fit_l2(const machine& gpu, const bin_types& types, std::int64_t bins) {
  return bins * types.busy_bytes <= gpu::tuning::max_busy_bytes(gpu.l2_bytes);
}

/// `either` leaves the choice to the GPU.
enum class way : std::uint8_t { scatter, buckets, either };

inline way way_to_bins(const machine& gpu, const bin_types& types, std::int64_t n, std::int64_t bins) {
  using namespace detail;
  namespace tuning = gpu::tuning;
  if (is_unshared(n) || bins == 0 || (types.uses_index && n > pow2(32))) return way::scatter;
  if (gpu.block_shared_bytes < tuning::partition_shared_bytes) return way::scatter;
  if (pow2(plan_buckets(gpu, types, n, bins).fan_log2) > tuning::partition_threads) return way::scatter;
  const bool is_worth_a_sample = n >= tuning::min_sampled_items;
  const bool are_bins_cheap = bins * types.global_bytes <= n * tuning::cheap_bin_bytes_an_item;
  if (!fit_l2(gpu, types, bins)) {
    return is_worth_a_sample && are_bins_cheap ? way::either : way::buckets;
  }
  if (bins * types.global_bytes > tuning::max_cleared_bytes && !are_bins_cheap) return way::buckets;
  const bool can_be_slow = types.waits_for_atomics && plan_scatter(gpu, types, n, bins).is_cache;
  return can_be_slow && is_worth_a_sample && n <= tuning::max_items_moved_by_choice ? way::either : way::scatter;
}

/// How many quarters of a sample must repeat a bin for the GPU to choose `scatter`.
inline int quarters_to_repeat(const machine& gpu, const bin_types& types, std::int64_t bins) {
  const bool are_misses_slow = types.waits_for_atomics && !fit_l2(gpu, types, bins);
  return are_misses_slow ? gpu::tuning::quarters_to_repeat_beyond_l2 : gpu::tuning::quarters_to_repeat;
}

}  // namespace warpfold::plan
