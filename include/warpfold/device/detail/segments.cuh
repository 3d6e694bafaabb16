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
      : tree(layout, threads), heads(layout, threads) {}
};

/// The segments `[begin, end)` that a block stores, less the `skipped` from `skip` on.
struct segment_share {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t skip;
  std::int64_t skipped;

  [[nodiscard]] __device__ int count() const { return static_cast<int>(end - begin - skipped); }
  __device__ std::int64_t operator[](int i) const {
    return begin + i + (i < static_cast<int>(skip - begin) ? 0 : skipped);
  }
};

/// What is left of the segments that start in a tile, without the groups that lie within it.
__device__ inline segment_share share_of_tile(std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t group = gpu::tuning::segment_group;
  const std::int64_t skip = (begin + group - 1) & -group;
  return {begin, end, skip, larger<std::int64_t>(((end - 1) & -group) - skip, 0)};
}

/// One block's work: the `share` of the segments that start in the tile at `origin`.
template <class Job>
class segments_tile {
  static constexpr int n = Job::thread_items;
  using acc = acc_t<typename Job::fold_type>;

 public:
  __device__ segments_tile(const Job& job, std::int64_t origin, const segment_share& share,
                           gpu::shared_layout layout = {})
      : job_(job), shared_(layout, static_cast<int>(blockDim.x)), origin_(origin), share_(share) {}

  /// A tile's own block has a `node`, and also takes the segment that enters the tile.
  __device__ void run(crossing<acc>* node) {
    const auto values = load_blocked<n>(job_.values + origin_, at_most(job_.table.items - origin_, capacity()));
    const bool enters = node != nullptr && share_.begin > 0;
    const int begin = enters ? 0 : start_of(share_.begin);
    const int end = start_of(share_.end);
    unsigned live = items_between<n>(begin, smaller(end, capacity()));
    if (share_.skipped > 0) live &= ~items_between<n>(start_of(share_.skip), start_of(share_.skip + share_.skipped));

    const unsigned heads = find_heads();
    const std::int64_t first_index = index_in_segment(live);
    const auto lift = [&](int i) {
      const unsigned earlier_heads = heads & low_bits(i + 1);
      return lift_item(job_.fold, values[i],
                       earlier_heads != 0 ? i - last_at_or_below(earlier_heads, i) : first_index + i);
    };
    shared_.tree.reduce_warps(job_.fold, lift, live, heads);
    __syncthreads();  // The warps' nodes are there.

    if (threadIdx.x < gpu::warp_size) {
      const end_pieces<acc> pieces = shared_.tree.join_warps(job_.fold);
      const bool leaves = end > capacity() && share_.end > 0;
      const std::int64_t leaving = share_.count() > 0 ? share_.end - 1 : passes_through;
      if (threadIdx.x == 0 && node != nullptr) *node = {pieces, leaves ? leaving : nothing_leaves};
    }
    if (share_.count() == 0) return;
    __syncthreads();  // The slots are complete.
    store_segments();
  }

 private:
  static __device__ int capacity() { return static_cast<int>(blockDim.x) * n; }

  /// Where `segment` starts in the tile: 0 if before it, and one past its capacity if after it.
  __device__ int start_of(std::int64_t segment) const {
    return at_most(larger(job_.table.offset(segment), origin_) - origin_, capacity() + 1);
  }

  /// Checks the offsets, and returns a bit for each of the thread's items that starts a segment.
  __device__ unsigned find_heads() const {
    if (share_.count() == 0) return 0;
    shared_.heads[static_cast<int>(threadIdx.x)] = 0;
    __syncthreads();  // The bits are clear.
    bool valid = true;
    WARPFOLD_UNROLL_BY(4)
    for (int i = static_cast<int>(threadIdx.x); i < share_.count(); i += static_cast<int>(blockDim.x)) {
      const std::int64_t begin = job_.table.offset(share_[i]);
      const std::int64_t end = job_.table.offset(share_[i] + 1);
      const auto position = static_cast<std::uint64_t>(begin) - static_cast<std::uint64_t>(origin_);
      const bool is_head = begin < end && position < static_cast<std::uint64_t>(capacity());
      valid = valid && end <= job_.table.items &&
              (is_head || (begin == end && position <= static_cast<std::uint64_t>(capacity())));
      if (is_head) atomicOr(&shared_.heads[static_cast<int>(position / n)], 1U << position % n);
    }
    require_valid_offsets(valid);
    __syncthreads();  // The bits are set, and no thread goes on with bad offsets.
    return shared_.heads[static_cast<int>(threadIdx.x)];
  }

  /// The index of the thread's first item within its segment, for reducers that ask.
  __device__ std::int64_t index_in_segment([[maybe_unused]] unsigned live) const {
    if constexpr (Job::fold_type::uses_index) {
      const std::int64_t position = origin_ + static_cast<int>(threadIdx.x) * n;
      if ((live & 1) != 0)
        return position - job_.table.offset(job_.table.first_from(position + 1, share_.begin, share_.end) - 1);
    }
    return 0;
  }

  __device__ void store_segments() const {
    WARPFOLD_UNROLL_BY(sizeof(acc) <= 8 ? 4 : 1)
    for (int i = static_cast<int>(threadIdx.x); i < share_.count(); i += static_cast<int>(blockDim.x)) {
      const std::int64_t segment = share_[i];
      const auto begin = static_cast<int>(job_.table.offset(segment) - origin_);
      const int end = at_most(job_.table.offset(segment + 1) - origin_, capacity() + 1);
      if (begin == end) {
        store<side::in_kernel>(job_.out, segment, empty_result_or_fail(job_.fold));
      } else if (end <= capacity()) {
        store<side::in_kernel>(job_.out, segment, result_from(job_.fold, shared_.tree.piece(begin, end)));
      }
    }
  }

  const Job& job_;
  segments_shared<Job> shared_;
  std::int64_t origin_;
  segment_share share_;
};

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
    reduce_segment_tiles(Job job, tile_batch<acc_t<typename Job::fold_type>> batch) {
  gpu::await_earlier_kernels();
  const auto& table = job.table;
  const bool takes_a_tile = blockIdx.x < batch.count;
  std::int64_t tile = batch.first + blockIdx.x;
  segment_share share{};
  if (takes_a_tile) {
    share = share_of_tile(table.first_segment[tile], table.first_segment[tile + 1]);
  } else {
    share.begin = share.skip = (blockIdx.x - batch.count) * gpu::tuning::segment_group;
    share.end = share.begin + gpu::tuning::segment_group;
    const std::int64_t begin = table.offset(share.begin);
    const std::int64_t end = table.offset(share.end);
    require_valid_offsets(0 <= begin && begin <= end && end <= table.items);
    tile = table.tile_of(begin);
    if (tile != table.tile_of(end)) return;
  }
  segments_tile<Job>(job, tile << table.tile_log2, share).run(takes_a_tile ? batch.nodes + blockIdx.x : nullptr);
}

/// Requires a segment.
template <class Fold, class Values, class Offsets, class Out>
void enqueue_segments(const Fold& fold, const iterator_range<Values>& values, const Offsets& offsets,
                      const iterator_range<Out>& out, const context& ctx) {
  using job_type = segments_job<Fold, Values, Offsets, Out>;
  const tiling<segments_shared<job_type>, job_type::thread_items> cut(values.length, job_type::occupancy);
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
  crossings.enqueue(fold, out, scratch, ctx.stream(), [&](const auto& batch) {
    const std::int64_t groups = batch.first == 0 ? (out.length - 1) / gpu::tuning::segment_group : 0;
    gpu::launch(reduce_segment_tiles<job_type>, {batch.count + groups, cut.threads, cut.shared_bytes}, ctx.stream(),
                job, batch);
  });
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
