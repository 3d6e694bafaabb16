// Reduces segments given by offsets. The items are cut into equal tiles, whatever the segments' lengths; a first kernel
// finds the segments that start in each. A block reduces a tile by the cut tree and stores the segments that end in it,
// and `crossings.cuh` finishes the others.
//
// Any number of empty segments can start in one tile. So the segments are also cut into equal groups, and a group that
// lies within one tile has a block of its own, while the tile's block skips it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <warpfold/block/detail/cut_tile.cuh>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/crossings.cuh>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/context.hpp>
#include <warpfold/gpu/launch.cuh>
#include <warpfold/gpu/prefetch.cuh>
#include <warpfold/gpu/shared_array.cuh>
#include <warpfold/gpu/tuning.hpp>

namespace warpfold::detail {

/// The segments of a call, and its tiles of `2^tile_log2` items.
template <class Offsets>
struct segment_table {
  Offsets offsets;
  std::int64_t segments;
  std::int64_t items;
  std::int64_t tiles;
  int tile_log2;
  /// For each tile, and one more, the first segment that starts in it or later.
  std::int64_t* first_segment;

  __device__ std::int64_t offset(std::int64_t segment) const { return offset_at<side::in_kernel>(offsets, segment); }

  /// Empty segments at the very end belong to the last tile.
  __device__ std::int64_t tile_of(std::int64_t position) const { return smaller(position >> tile_log2, tiles - 1); }

  /// The first segment of `[begin, end)` that starts at `position` or later, or `end`.
  __device__ std::int64_t first_from(std::int64_t position, std::int64_t begin, std::int64_t end) const {
    while (begin < end) {
      const std::int64_t middle = begin + (end - begin) / 2;
      if (offset(middle) < position) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

template <class Fold, class Values, class Offsets, class Out>
struct segments_job {
  using fold_type = Fold;
  static constexpr int thread_items = gpu::tuning::cut_items_for(sizeof(value_t<Values>), sizeof(acc_t<Fold>));
  static constexpr auto occupancy = gpu::tuning::segments_occupancy(sizeof(value_t<Values>), sizeof(acc_t<Fold>));

  static constexpr int parts = gpu::tuning::segments_parts(sizeof(value_t<Values>), sizeof(acc_t<Fold>));

  Fold fold;
  Values values;
  Out out;
  segment_table<Offsets> table;
};

template <class Job>
struct segments_shared {
  cut_tile<typename Job::fold_type, Job::thread_items> tree;
  /// For each thread, a bit for each of its items that starts a segment.
  gpu::shared_array<unsigned> heads;

  __host__ __device__ segments_shared(gpu::shared_layout& layout, int threads)
      : tree(layout, threads * Job::parts), heads(layout, threads * Job::parts) {}
};

/// The segments `[begin, end)` that a block stores: the `front` first and the `back` last of them.
struct segment_share {
  std::int64_t begin;
  std::int64_t end;
  int front;
  int back;
};

/// What is left of the segments that start in a tile, without the groups that lie within it.
__device__ inline segment_share share_of_tile(std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t group = gpu::tuning::segment_group;
  if (end - begin > group) {
    const std::int64_t skip_begin = (begin + group - 1) & -group;
    const std::int64_t skip_end = (end - 1) & -group;
    if (skip_begin < skip_end)
      return {begin, end, static_cast<int>(skip_begin - begin), static_cast<int>(end - skip_end)};
  }
  return {begin, end, static_cast<int>(end - begin), 0};
}

/// One block's work: the `share` of the segments that start in the tile at `origin`.
template <class Job>
class segments_tile {
  static constexpr int n = Job::thread_items;
  static constexpr int threads = Job::occupancy.threads;
  static constexpr int capacity = n * threads * Job::parts;
  using acc = acc_t<typename Job::fold_type>;

 public:
  __device__ segments_tile(const Job& job, std::int64_t tile, gpu::shared_layout layout = {})
      : job_(job), shared_(layout, threads), origin_(tile * capacity) {
    const int items = at_most(job_.table.items - origin_, capacity);
    WARPFOLD_UNROLL
    for (int part = 0; part < Job::parts; ++part)
      values_[part] = load_blocked<n>(thread_in(part), job_.values + origin_, items);
  }

  /// A tile's own block has a `node`, and also takes the segment that enters the tile.
  __device__ void run(const segment_share& share, crossing<acc>* node) {
    share_ = share;
    const std::int64_t end_offset = job_.table.offset(share_.end);
    if (!is_idle()) mark_heads(end_offset);
    WARPFOLD_UNROLL
    for (int part = 0; part < Job::parts; ++part) {
      reduce_part(thread_in(part), values_[part], node != nullptr && share_.begin > 0, end_offset);
    }
    __syncthreads();  // The warps' nodes are there.

    const bool leaves = end_offset > origin_ + capacity && share_.end > 0;
    if (threadIdx.x < gpu::warp_size) {
      const end_pieces<acc> pieces = shared_.tree.join_warps(job_.fold, threads * Job::parts / gpu::warp_size);
      const std::int64_t leaving = is_idle() ? passes_through : share_.end - 1;
      if (threadIdx.x == 0 && node != nullptr) *node = {pieces, leaves ? leaving : nothing_leaves};
    }
    if (is_idle()) return;
    __syncthreads();  // The slots are complete.
    store_segments(leaves);
  }

 private:
  using pack = gpu::pack<decltype(Job::values), n>;

  static __device__ int thread_in(int part) { return part * threads + static_cast<int>(threadIdx.x); }

  __device__ void reduce_part(int thread, const pack& values, bool enters, std::int64_t end_offset) const {
    const unsigned heads = is_idle() ? 0 : shared_.heads[thread];
    const bool is_covered = enters && end_offset >= origin_ + capacity && share_.back == 0;
    const unsigned live = is_covered ? low_bits(n) : live_items(thread, enters, end_offset);
    const std::int64_t first_index = (live & 1) != 0 ? index_in_segment(origin_ + thread * n) : 0;
    const auto lift = [&](int i) {
      const bool follows_a_head = (heads & low_bits(i + 1)) != 0;
      return lift_item(job_.fold, values[i], follows_a_head ? i - last_at_or_below(heads, i) : first_index + i);
    };
    shared_.tree.reduce_warps(thread, job_.fold, lift, live, heads);
  }

  /// Whether no segment starts in the tile.
  __device__ bool is_idle() const { return share_.front + share_.back == 0; }

  /// Where `offset` lies in the tile: 0 if before it, and one past its capacity if after it.
  __device__ int in_tile(std::int64_t offset) const { return at_most(larger(offset, origin_) - origin_, capacity + 1); }

  /// A bit for each of the thread's items that lies in one of the block's segments.
  __device__ unsigned live_items(int thread, bool enters, std::int64_t end_offset) const {
    const auto start_of = [&](std::int64_t segment) { return in_tile(job_.table.offset(segment)); };
    const unsigned live =
        items_between<n>(thread, enters ? 0 : start_of(share_.begin), smaller(in_tile(end_offset), +capacity));
    if (share_.back == 0) return live;
    const int hole_begin = start_of(share_.begin + share_.front);
    const int hole_end = start_of(share_.end - share_.back);
    require_valid_offsets(hole_begin <= hole_end);
    return live & ~items_between<n>(thread, hole_begin, hole_end);
  }

  /// Calls `visit(segment, its offset, the next offset)` for the share, spread over the block. A thread loads the
  /// offsets of several before it uses any.
  template <class Visit>
  __device__ void for_each_segment(bool skip_the_last, const Visit& visit) const {
    constexpr int batch = sizeof(acc) <= 16 ? gpu::tuning::segment_batch : 1;
    const int thread = static_cast<int>(threadIdx.x);
    std::int64_t first = share_.begin + thread;
    int left = share_.front - thread;
    WARPFOLD_UNROLL_BY(1)
    for (int back = share_.back;; first = share_.end - back + thread, left = back - thread, back = 0) {
      if (back == 0 && skip_the_last) --left;
      WARPFOLD_UNROLL_BY(1)
      for (; left > 0; first += batch * threads, left -= batch * threads) {
        const auto offsets = job_.table.offsets + first;
        value_t<decltype(job_.table.offsets)> bounds[batch][2] = {};
        WARPFOLD_UNROLL
        for (int k = 0; k < batch && k * threads < left; ++k) {
          bounds[k][0] = read<side::in_kernel>(offsets, k * threads);
          bounds[k][1] = read<side::in_kernel>(offsets, k * threads + 1);
        }
        WARPFOLD_UNROLL
        for (int k = 0; k < batch && k * threads < left; ++k) visit(first + k * threads, bounds[k][0], bounds[k][1]);
      }
      if (back == 0) return;
    }
  }

  /// Checks the offsets, and sets a bit for each item that starts a segment.
  __device__ void mark_heads(std::int64_t end_offset) const {
    for (int part = 0; part < Job::parts; ++part) shared_.heads[thread_in(part)] = 0;
    __syncthreads();  // The bits are clear.
    bool valid = true;
    for_each_segment(false, [&](std::int64_t /*segment*/, auto begin, auto end) {
      const auto position = convert<std::uint64_t>(begin) - static_cast<std::uint64_t>(origin_);
      constexpr auto limit = static_cast<unsigned>(capacity);
      if (begin > end || position > limit) valid = false;
      if (begin < end && position < limit) {
        const auto item = static_cast<unsigned>(position);
        atomicOr(&shared_.heads[static_cast<int>(item / n)], 1U << item % n);
      }
    });
    require_valid_offsets(valid && 0 <= end_offset && end_offset <= job_.table.items);
    __syncthreads();  // The bits are set, and no thread goes on with bad offsets.
  }

  /// The index of a live item within its segment, for reducers that ask.
  __device__ std::int64_t index_in_segment([[maybe_unused]] std::int64_t position) const {
    if constexpr (Job::fold_type::uses_index) {
      return position - job_.table.offset(job_.table.first_from(position + 1, share_.begin, share_.end) - 1);
    } else {
      return 0;
    }
  }

  __device__ void store_segments(bool last_leaves) const {
    const auto position = [&](auto offset) {
      return static_cast<int>(convert<unsigned>(offset) - static_cast<unsigned>(origin_));
    };
    for_each_segment(last_leaves, [&](std::int64_t segment, auto begin, auto end) {
      cell<result_t<typename Job::fold_type>> result;
      if (begin == end) {
        result = empty_result_or_fail(job_.fold);
      } else {
        result = result_from(job_.fold, shared_.tree.piece(position(begin), position(end)));
      }
      store<side::in_kernel>(job_.out, segment, result.value);
    });
  }

  const Job& job_;
  segments_shared<Job> shared_;
  std::int64_t origin_;
  pack values_[Job::parts];
  segment_share share_{};
};

/// A group without items needs no tile, and only one pass over its offsets, which must all be `position`.
template <class Job>
__device__ void store_empty_group(const Job& job, std::int64_t first, std::int64_t position) {
  bool valid = true;
  WARPFOLD_UNROLL_BY(sizeof(result_t<typename Job::fold_type>) <= 16 ? gpu::tuning::segment_batch : 1)
  for (int i = static_cast<int>(threadIdx.x); i < gpu::tuning::segment_group; i += Job::occupancy.threads) {
    if (job.table.offset(first + i) != position) valid = false;
    store<side::in_kernel>(job.out, first + i, empty_result_or_fail(job.fold));
  }
  require_valid_offsets(valid);
}

/// A tile's loads depend on each other: the table, then the offsets. Ahead of it, they cost trips to L2 instead of
/// memory.
template <class Job>
__device__ void prefetch_tile(const Job& job, std::int64_t tile) {
  const auto& table = job.table;
  if (tile >= table.tiles) return;
  const std::int64_t origin = tile << table.tile_log2;
  gpu::prefetch(job.values + origin, at_most(table.items - origin, 1 << table.tile_log2));
  const std::int64_t begin = table.first_segment[tile];
  gpu::prefetch(table.offsets + begin, at_most(table.first_segment[tile + 1] - begin, gpu::tuning::segment_group));
}

inline namespace WARPFOLD_ABI {

template <class Offsets>
__global__ void find_first_segments(segment_table<Offsets> table) {
  gpu::await_earlier_kernels();
  const std::int64_t tile = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (tile > table.tiles) return;
  // With the two ends fixed, every segment falls to some tile and is checked there, however wrong the offsets are.
  if (tile == 0 || tile == table.tiles) {
    table.first_segment[tile] = tile == 0 ? 0 : table.segments;
  } else {
    table.first_segment[tile] = table.first_from(tile << table.tile_log2, 0, table.segments);
  }
}

/// The first blocks take the tiles of `batch`; any further ones take a group each.
template <class Job>
__global__ void __launch_bounds__(Job::occupancy.threads,
                                  gpu::resident_blocks(Job::occupancy.threads, Job::occupancy.blocks))
    reduce_segment_tiles(Job job, tile_batch<acc_t<typename Job::fold_type>> batch, int tiles_ahead) {
  gpu::await_earlier_kernels();
  const auto& table = job.table;
  const bool takes_a_tile = blockIdx.x < batch.count;
  std::int64_t tile = batch.first + blockIdx.x;
  constexpr std::int64_t group = gpu::tuning::segment_group;
  const std::int64_t group_begin = (blockIdx.x - batch.count) * group;
  if (!takes_a_tile) {
    const std::int64_t begin = table.offset(group_begin);
    const std::int64_t end = table.offset(group_begin + group);
    require_valid_offsets(0 <= begin && begin <= end && end <= table.items);
    tile = table.tile_of(begin);
    if (tile != table.tile_of(end)) return;
    if (threadIdx.x == 0) gpu::prefetch(table.offsets + group_begin, group);
    if (begin == end) return store_empty_group(job, group_begin, begin);
  }
  segments_tile<Job> block(job, tile);  // The items are on their way while the share is looked up.
  if (takes_a_tile && threadIdx.x == blockDim.x - 1) prefetch_tile(job, tile + tiles_ahead);
  block.run(takes_a_tile ? share_of_tile(table.first_segment[tile], table.first_segment[tile + 1])
                         : segment_share{group_begin, group_begin + group, group, 0},
            takes_a_tile ? batch.nodes + blockIdx.x : nullptr);
}

/// Requires a segment.
template <class Fold, class Values, class Offsets, class Out>
void enqueue_segments(const Fold& fold, const iterator_range<Values>& values, const Offsets& offsets,
                      const iterator_range<Out>& out, const context& ctx) {
  using job_type = segments_job<Fold, Values, Offsets, Out>;
  const tiling<segments_shared<job_type>, job_type::thread_items * job_type::parts> cut(values.length,
                                                                                        job_type::occupancy.threads);
  gpu::scratch_layout layout;
  const crossings_plan<Fold, Out> crossings(cut.tiles, values.length * std::int64_t{sizeof(value_t<Values>)}, layout);
  const auto first_segment = layout.add<std::int64_t>(cut.tiles + 1);
  const gpu::scratch scratch(layout, ctx);

  const job_type job{fold,
                     values.first,
                     out.first,
                     {offsets, out.length, values.length, cut.tiles, floor_log2(cut.items()), scratch[first_segment]}};
  constexpr int threads = gpu::tuning::min_cut_threads;
  gpu::launch(find_first_segments<Offsets>, {cut.tiles / threads + 1, threads}, ctx.stream(), job.table);
  const auto tiles_ahead =
      static_cast<int>(gpu::tuning::segments_prefetch_bytes / cut.items() / sizeof(value_t<Values>));
  crossings.enqueue(fold, out, scratch, ctx.stream(), [&](const auto& batch) {
    const std::int64_t groups = batch.first == 0 ? (out.length - 1) / gpu::tuning::segment_group : 0;
    gpu::launch(reduce_segment_tiles<job_type>, {batch.count + groups, cut.threads, cut.shared_bytes}, ctx.stream(),
                job, batch, tiles_ahead);
  });
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
