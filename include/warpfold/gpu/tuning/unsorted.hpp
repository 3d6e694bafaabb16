// The tuned constants of `reduce_by_index` and `group_by`. None of them changes a bit of any result.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/shrink.hpp>

namespace warpfold::gpu::tuning {

/// One block fills a multiprocessor, since it takes most of the shared memory. Wide items and accumulators need the
/// registers of a smaller one.
WARPFOLD_HOST_DEVICE constexpr int scatter_threads(std::size_t item_bytes, std::size_t acc_bytes) {
  return tiny ? 64 : (item_bytes <= 32 && acc_bytes <= 32 ? 1024 : 512);
}

/// Up to 96 bytes a lane keep memory busy, and long packs make runs cheap.
inline constexpr int max_binned_pack_items = tiny ? 2 : 8;
WARPFOLD_HOST_DEVICE constexpr int binned_pack_items(std::size_t item_bytes) {
  int items = max_binned_pack_items;
  while (items > 1 && items * item_bytes > (item_bytes <= 32 ? 96 : 192)) items /= 2;
  return items;
}

/// With fewer lanes in runs than this, their atomics cost less than reducing them first.
inline constexpr int min_run_lanes = 8;

/// A block's share starts at a whole number of cache lines. Positions in it are `int`s, and its counts 32-bit words.
inline constexpr std::int64_t share_step = tiny ? 64 : 256;
inline constexpr std::int64_t max_block_share = tiny ? 1 << 11 : 1 << 30;

/// The most shared memory that slots take. The rest is the L1 cache, through which the loads go.
inline constexpr std::int64_t max_slot_bytes = tiny ? 1 << 12 : 195 << 10;
/// Left for the static shared memory of a Debug build or of the user's functions.
inline constexpr std::int64_t spare_shared_bytes = 2 << 10;
/// Copies of the bins keep a warp's lanes in different banks. More slots would take longer to merge than they save.
inline constexpr std::int64_t max_copied_slots = 1 << 12;
/// A block has no more copies, or slots in its cache, than one for so many items.
inline constexpr std::int64_t items_a_slot = 16;
/// Global memory has room for a multiple of so many bins, so that a warp's accesses to them fill whole sectors.
inline constexpr std::int64_t bin_step = 8;

/// Up to so many blocks read the same items, each for its own band of the bins. With more, a cache is faster if the
/// indices are skewed.
inline constexpr std::int64_t max_bands = tiny ? 2 : 4;
/// One block takes so many items in less time than the two other launches that bins in global memory need.
inline constexpr std::int64_t max_unshared_items = tiny ? 1 << 7 : 1 << 14;
/// Their bins are shared out among the multiprocessors, in bands that give most of a block's threads one to finish.
inline constexpr std::int64_t min_unshared_band = tiny ? 32 : 512;

inline constexpr int finishing_threads = tiny ? 32 : 256;

/// Atomics are several times slower on bins that have left the L2 cache, which the input streams through too. Beyond
/// this it pays to move the items into buckets.
WARPFOLD_HOST_DEVICE constexpr std::int64_t max_busy_bytes(std::int64_t l2_bytes) {
  return tiny ? 1 << 12 : l2_bytes / 4;
}
/// Clearing and reading more bins than this takes longer than the launches of the buckets, however few items there are.
inline constexpr std::int64_t max_cleared_bytes = tiny ? 1 << 16 : 32 << 20;
/// With more buckets, a tile's pieces are so short that it is as fast to move the items twice.
inline constexpr std::int64_t max_direct_buckets = tiny ? 16 : 512;
/// No more buckets than this are made only to give every multiprocessor some.
inline constexpr std::int64_t preferred_buckets = tiny ? 8 : 256;
/// Uneven buckets are split into up to so many shares for each multiprocessor, so that all finish together.
inline constexpr std::int64_t shares_a_block = 4;
/// Wider items would not fit shared memory, with one for each thread.
inline constexpr std::size_t max_moved_bytes = 80;

/// For fewer items, the launches of a way that is not taken would cost more than the choice saves.
inline constexpr std::int64_t min_sampled_items = tiny ? 1 << 14 : 1 << 24;
/// Buckets that would only be a little faster get no more than about 1 GiB of scratch.
inline constexpr std::int64_t max_items_moved_by_choice = 1 << 27;
/// Clearing and reading bins of up to this size costs less than half of what moving the items does.
inline constexpr std::int64_t cheap_bin_bytes_an_item = 3;
/// One block's sample. If a quarter of it repeats a bin, the slots and runs take enough items to beat the buckets.
inline constexpr int sampling_threads = tiny ? 32 : 1024;
inline constexpr int sampling_pack_items = 4;
inline constexpr int quarters_to_repeat = 1;
/// So many must if the other items would wait for atomics on bins that have left the L2 cache.
inline constexpr int quarters_to_repeat_beyond_l2 = 3;

/// While one block of the partition waits at a barrier, another loads. A thread has up to 128 bytes of a tile.
inline constexpr int partition_threads = tiny ? 64 : 512;
inline constexpr int partition_blocks = 2;
inline constexpr int partition_pack_items = 4;
/// With its counters. A GPU whose blocks have less shared memory, such as sm_75, does without buckets.
inline constexpr int partition_shared_bytes = (128 + 16) * partition_threads;
WARPFOLD_HOST_DEVICE constexpr int partition_items(std::size_t item_bytes) {
  int items = tiny ? 2 : 16;
  while (items > 1 && items * item_bytes > (item_bytes <= 8 ? 128 : 100)) items /= 2;
  return items;
}
inline constexpr int placing_threads = tiny ? 32 : 1024;

/// Order-free reducers group keys of up to so many bits as bins, whatever their bounds are.
inline constexpr int short_key_bits = 16;
/// The waiting `group_by` measures the bounds of so many keys at once, in the time of one more trip to the GPU.
inline constexpr std::int64_t max_unsampled_keys = tiny ? 1 << 9 : 1 << 22;
/// Of more keys it takes a sample, and widens its bounds by a sixteenth on each side.
inline constexpr std::int64_t sampled_keys = tiny ? 1 << 5 : 1 << 13;
inline constexpr int margin_log2 = 4;
inline constexpr int grouping_threads = tiny ? 32 : 512;
/// CUB's radix sort takes so many on all recent GPUs.
inline constexpr int bits_a_sort_pass = 8;

/// A dictionary's places take up to half of the L2 cache, and so many eighths of them may be used. Longer searches than
/// this then all but never happen. With fewer keys for each place, sorting the distinct ones costs what it saves.
inline constexpr int dictionary_eighths = 5;
inline constexpr int max_dictionary_tries = 256;
inline constexpr std::int64_t keys_a_dictionary_place = 24;
/// A thread looks its keys up one after the other, so many threads are better than many keys for each.
inline constexpr int collecting_items_a_thread = 4;
inline constexpr int collecting_blocks = 8;
inline constexpr int recent_codes_log2 = tiny ? 3 : 11;

/// The kernels before and after the sort stream through memory, with enough loads in flight to keep it busy.
inline constexpr int sorting_threads = tiny ? 32 : 256;
inline constexpr int sorting_items_a_thread = 8;

/// Items of up to this size travel through the sort. For wider ones it is cheaper to fetch them by their positions.
inline constexpr std::size_t max_carried_bytes = 16;

/// Offsets of empty bins are written by the thread that finds the gap, except for whole spans of this many bins.
inline constexpr int gap_span = tiny ? 4 : 32;

}  // namespace warpfold::gpu::tuning
