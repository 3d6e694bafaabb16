// Reduces runs of equal keys in one pass. A block takes a tile: it finds the heads, reduces by the cut tree, learns how
// many runs came before, and stores the runs that end in it. `crossings.cuh` finishes the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <warpfold/block/detail/cut_tile.cuh>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/crossings.cuh>
#include <warpfold/device/detail/look_back.cuh>
#include <warpfold/gpu/abi.hpp>
#include <warpfold/gpu/launch.cuh>
#include <warpfold/gpu/prefetch.cuh>
#include <warpfold/gpu/shared_array.cuh>
#include <warpfold/gpu/tuning.hpp>

namespace warpfold::detail {

/// The arguments of a by-key call.
template <class Fold, class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Equal>
struct runs_job {
  using fold_type = Fold;
  using out_values_type = OutValues;
  using key_type = value_t<Keys>;
  static constexpr std::size_t item_bytes = sizeof(key_type) + sizeof(value_t<Values>);
  static constexpr std::size_t widest_input = larger(sizeof(key_type), sizeof(value_t<Values>));
  static constexpr int thread_items = gpu::tuning::cut_items_for(widest_input, sizeof(acc_t<Fold>));
  static constexpr auto occupancy = gpu::tuning::runs_occupancy(widest_input, sizeof(acc_t<Fold>));
  static constexpr bool stages_keys = sizeof(key_type) <= gpu::tuning::staged_key_bytes;

  Fold fold;
  Keys keys;
  Values values;
  std::int64_t n;
  iterator_range<OutKeys> out_keys;
  iterator_range<OutValues> out_values;
  OutCount out_count;
  mutable Equal equal;

  __device__ key_type key(std::int64_t i) const { return read<side::in_kernel>(keys, i); }
  __device__ bool parts(const key_type& previous, const key_type& next) const {
    return !same_run<side::in_kernel>(equal, previous, next);
  }
};

template <class Job>
struct runs_shared {
  static constexpr int n = Job::thread_items;
  struct summary {
    std::int64_t runs_before;
    bool last_run_leaves;
  };

  cut_tile<typename Job::fold_type, n> tree;
  gpu::blocked_array<typename Job::key_type, n> keys;
  /// Where in the tile each of its runs starts.
  gpu::shared_array<std::uint16_t> starts;
  gpu::shared_array<int> warp_heads;
  gpu::shared_array<summary> tile;

  __host__ __device__ runs_shared(gpu::shared_layout& layout, int threads)
      : tree(layout, threads),
        keys(layout, Job::stages_keys ? threads : 0),
        starts(layout, threads * n),
        warp_heads(layout, threads / gpu::warp_size),
        tile(layout, 1) {}
};

/// One block's work on its tile.
template <class Job>
class runs_tile {
  static constexpr int n = Job::thread_items;
  using acc = acc_t<typename Job::fold_type>;

 public:
  __device__ runs_tile(const Job& job, std::int64_t tile, gpu::shared_layout layout = {})
      : job_(job),
        shared_(layout, static_cast<int>(blockDim.x)),
        tile_(tile),
        origin_(tile * capacity()),
        items_(at_most(job.n - origin_, capacity())) {}

  __device__ void run(const run_counts& counts, int tiles_ahead, crossing<acc>& node) {
    prefetch(tiles_ahead);
    const auto keys = load_blocked<n>(job_.keys + origin_, items_);
    const auto values = load_blocked<n>(job_.values + origin_, items_);
    const unsigned live = items_between<n>(0, items_);
    const unsigned heads = find_heads(keys, live);
    __syncthreads();  // The warps' counts of heads are there.

    const int runs = list_runs(heads);
    if (thread() == 0 && !is_last()) counts.publish_own(tile_, runs);
    const std::int64_t index = origin_ + thread() * n;
    shared_.tree.reduce_warps(
        job_.fold, [&](int i) { return lift_item(job_.fold, values[i], index + i); }, live, heads);
    __syncthreads();  // The warps' nodes are there, and the tile's own count comes before its total.

    end_pieces<acc> pieces;
    if (warp() == 0) pieces = shared_.tree.join_warps(job_.fold);
    if (warp() == warps() - 1) look_back(counts, runs);
    __syncthreads();  // The slots are complete, and the number of earlier runs is there.

    const bool leaves = shared_.tile[0].last_run_leaves;
    const std::int64_t before = runs > 0 ? shared_.tile[0].runs_before : 0;
    if (thread() == 0) node = {pieces, !leaves ? nothing_leaves : (runs > 0 ? before + runs - 1 : passes_through)};
    store_runs(before, runs, leaves);
  }

 private:
  static __device__ int thread() { return static_cast<int>(threadIdx.x); }
  static __device__ int lane() { return static_cast<int>(threadIdx.x % gpu::warp_size); }
  static __device__ int warp() { return static_cast<int>(threadIdx.x / gpu::warp_size); }
  static __device__ int warps() { return static_cast<int>(blockDim.x / gpu::warp_size); }
  static __device__ int capacity() { return static_cast<int>(blockDim.x) * n; }
  __device__ bool is_last() const { return job_.n - origin_ <= capacity(); }

  __device__ void prefetch(int tiles_ahead) const {
    const std::int64_t ahead = origin_ + std::int64_t{tiles_ahead} * capacity();
    if (thread() != 0 || ahead >= job_.n) return;
    gpu::prefetch(job_.keys + ahead, at_most(job_.n - ahead, capacity()));
    gpu::prefetch(job_.values + ahead, at_most(job_.n - ahead, capacity()));
  }

  /// A bit for each of the thread's items that starts a run. Keeps the keys of warps that have one.
  template <class Keys>
  __device__ unsigned find_heads(const Keys& keys, unsigned live) const {
    const std::int64_t first = origin_ + thread() * n;
    const bool looks_ahead = warp() == warps() - 1 && lane() == gpu::warp_size - 1;
    cell<typename Job::key_type> previous;
    cell<typename Job::key_type> next;
    if (live != 0 && first > 0) previous = job_.key(first - 1);
    if (looks_ahead && !is_last()) next = job_.key(first + n);

    unsigned heads = live != 0 && (first == 0 || job_.parts(previous.value, keys[0])) ? 1 : 0;
    WARPFOLD_UNROLL
    for (int i = 1; i < n; ++i) {
      if ((live >> i & 1) != 0 && job_.parts(keys[i - 1], keys[i])) heads |= 1U << i;
    }
    if (looks_ahead) shared_.tile[0].last_run_leaves = !is_last() && !job_.parts(keys[n - 1], next.value);

    const int in_warp = sum_of_lanes(__popc(heads));
    if (lane() == 0) shared_.warp_heads[warp()] = in_warp;
    if constexpr (Job::stages_keys) {
      if (in_warp > 0) shared_.keys.store(thread(), [&](int i) { return keys[i]; });
    }
    return heads;
  }

  /// Fills `starts`, and returns the number of runs that start in the tile.
  __device__ int list_runs(unsigned heads) const {
    const int of_warp = lane() < warps() ? shared_.warp_heads[lane()] : 0;
    if (__any_sync(gpu::all_lanes, heads != 0)) {
      int run = sum_of_lanes(lane() < warp() ? of_warp : 0) + sum_of_lanes_below(__popc(heads));
      WARPFOLD_UNROLL
      for (int i = 0; i < n; ++i) {
        if ((heads >> i & 1) != 0) shared_.starts[run++] = static_cast<std::uint16_t>(thread() * n + i);
      }
    }
    return sum_of_lanes(of_warp);
  }

  __device__ void look_back(const run_counts& counts, int runs) const {
    if (runs == 0 && !is_last() && (tile_ + 1) % gpu::tuning::look_back_period != 0) return;
    const std::int64_t before = counts.heads_before(tile_, [&](std::int64_t earlier) {
      int heads = 0;
      WARPFOLD_UNROLL_BY(1)
      for (std::int64_t i = earlier * capacity() + lane(); i < (earlier + 1) * capacity(); i += gpu::warp_size) {
        if (i == 0 || job_.parts(job_.key(i - 1), job_.key(i))) ++heads;
      }
      return sum_of_lanes(heads);
    });
    if (lane() != 0) return;
    shared_.tile[0].runs_before = before;
    if (is_last()) {
      store<side::in_kernel>(job_.out_count, 0, before + runs);
    } else {
      counts.publish_total(tile_, before + runs);
    }
  }

  __device__ void store_runs(std::int64_t before, int runs, bool last_leaves) const {
    const int keys = at_most(larger<std::int64_t>(job_.out_keys.length - before, 0), runs);
    const int values = at_most(larger<std::int64_t>(job_.out_values.length - before, 0), last_leaves ? runs - 1 : runs);
    WARPFOLD_UNROLL_BY(sizeof(acc) <= 8 ? 4 : 1)
    for (int run = thread(); run < runs; run += static_cast<int>(blockDim.x)) {
      const int begin = shared_.starts[run];
      const int end = run + 1 < runs ? shared_.starts[run + 1] : items_;
      if (run < keys) {
        if constexpr (Job::stages_keys) {
          store<side::in_kernel>(job_.out_keys.first, before + run, shared_.keys[begin]);
        } else {
          store<side::in_kernel>(job_.out_keys.first, before + run, job_.key(origin_ + begin));
        }
      }
      if (run < values) {
        store<side::in_kernel>(job_.out_values.first, before + run,
                               result_from(job_.fold, shared_.tree.piece(begin, end)));
      }
    }
  }

  const Job& job_;
  runs_shared<Job> shared_;
  std::int64_t tile_;
  std::int64_t origin_;
  int items_;
};

inline namespace WARPFOLD_ABI {

template <class Job>
__global__ void __launch_bounds__(Job::occupancy.threads,
                                  gpu::resident_blocks(Job::occupancy.threads, Job::occupancy.blocks))
    reduce_run_tiles(Job job, tile_batch<acc_t<typename Job::fold_type>> batch, run_counts counts, int tiles_ahead) {
  gpu::await_earlier_kernels();
  runs_tile<Job>(job, batch.first + blockIdx.x).run(counts, tiles_ahead, batch.nodes[blockIdx.x]);
}

/// The launches that reduce `n` items by key.
template <class Job>
class runs_plan {
 public:
  /// Adds what it needs to `layout`.
  runs_plan(std::int64_t n, gpu::scratch_layout& layout)
      : tiling_(n, Job::occupancy),
        crossings_(tiling_.tiles, n * static_cast<std::int64_t>(Job::item_bytes), layout),
        counts_(layout.add<run_counts::word>(tiling_.tiles - 1)) {}

  void enqueue(const Job& job, const gpu::scratch_view& scratch, cudaStream_t stream) const {
    constexpr int threads = gpu::tuning::chunk_threads;
    const run_counts counts(scratch[counts_]);
    if (const std::int64_t words = tiling_.tiles - 1; words > 0) {
      gpu::launch(clear_counts<run_counts>, {ceil_div<std::int64_t>(words, threads), threads}, stream, counts, words);
    }
    const auto tiles_ahead = static_cast<int>(gpu::tuning::prefetch_bytes / tiling_.items() / Job::item_bytes);
    crossings_.enqueue(job.fold, job.out_values, scratch, stream, [&](const auto& batch) {
      gpu::launch(reduce_run_tiles<Job>, {batch.count, tiling_.threads, tiling_.shared_bytes}, stream, job, batch,
                  counts, tiles_ahead);
    });
  }

 private:
  tiling<runs_shared<Job>, Job::thread_items> tiling_;
  crossings_plan<typename Job::fold_type, typename Job::out_values_type> crossings_;
  gpu::scratch_array<run_counts::word> counts_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
