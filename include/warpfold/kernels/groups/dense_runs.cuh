// Where runs are very short, a warp reduces all those of a row at once, in registers. A lane holds `N` adjacent items.
// For strides 1, 2, 4 and so on, each item joins the one that far on, if that is in its run. A run's first item then
// holds the run's own tree, wherever the run lies:
//
//   items      a     b     c     d     e  |  f     g
//   stride 1   ab    bc    cd    de    e  |  fg    g
//   stride 2   abcd  bcde  cde   de    e  |  fg    g
//   stride 4   abcde ...
//
// Most of these joins go unused, but none needs an address or a branch.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/gpu/tuning/groups.hpp>
#include <warpfold/kernels/groups/engine.cuh>

namespace warpfold::detail {

/// All 32 lanes call each member.
template <class Fold, int N>
class dense_row {
  using acc = acc_t<Fold>;

 public:
  /// Loads the `32 * N` items from `first`, which has the index `index`.
  template <class Items>
  __device__ dense_row(const Fold& fold, const Items& first, std::int64_t index) {
    gpu::pack<Items, N> pack;
    if (pack.is_aligned(first)) {
      pack.template load<true>(first, gpu::lane() * N);
    } else {
      pack.load_some(first, gpu::lane() * N, ~0U);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) held_[i] = fold.lift(pack[i], index + gpu::lane() * N + i);
  }

  __device__ const acc& operator[](int i) const { return held_[i].value; }

  /// Bit `i` of `heads` says that the lane's item `i` starts a run. The row's end cuts its last run short.
  __device__ void reduce_runs(const Fold& fold, unsigned heads) {
    const unsigned next = gpu::shuffle_down(gpu::all_lanes, heads, 1) | (gpu::lane() == gpu::warp_size - 1 ? 1 : 0);
    // Bit `i` says whether the item `stride` after item `i` is in its run.
    unsigned joins = ~((heads | next << N) >> 1) & low_bits(N);
    WARPFOLD_UNROLL
    for (int stride = 1; stride < N; stride *= 2) {
      if (__any_sync(gpu::all_lanes, (joins & heads) != 0) == 0) return;
      gpu::words<acc> beyond[N / 2 + 1];
      WARPFOLD_UNROLL
      for (int i = 0; i < N / 2; ++i) {
        if (i < stride) beyond[i] = from_above(i, 1);
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        if ((joins >> i & 1) == 0) continue;
        join(fold, i, i + stride < N ? held_[(i + stride) % N].value : from_bytes<acc>(beyond[(i + stride) % N]));
      }
      joins &= (joins | gpu::shuffle_down(gpu::all_lanes, joins, 1) << N) >> stride;
    }
    WARPFOLD_UNROLL_BY(1)
    for (int lanes = 1; __any_sync(gpu::all_lanes, (joins & heads) != 0) != 0; lanes *= 2) {
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        const gpu::words<acc> right = from_above(i, lanes);
        if ((joins >> i & 1) != 0) join(fold, i, from_bytes<acc>(right));
      }
      joins &= gpu::shuffle_down(gpu::all_lanes, joins, lanes);
    }
  }

 private:
  __device__ void join(const Fold& fold, int i, const acc& right) {
    // The compiler would merge the guard into the comparison of a maximum, at four times the instructions.
    held_[i] = gpu::opaque<acc>(fold(held_[i].value, right));
  }

  /// What comes from beyond the warp stays raw words.
  __device__ gpu::words<acc> from_above(int i, int lanes) const {
    return gpu::shuffle_down(gpu::all_lanes, from_bytes<gpu::words<acc>>(held_[i].value), lanes);
  }

  cell<acc> held_[N];
};

/// One warp's keys of a by-key call, as such rows.
template <class Job>
struct dense_runs {
  using quick_type = quick_t<typename Job::fold_type>;
  static constexpr int tuned =
      gpu::tuning::dense_items(gpu::item_bytes<decltype(Job::values)>, sizeof(acc_t<quick_type>));
  static constexpr bool is_possible = tuned > 0 && Job::fold_type::reads_items && !quick_type::can_fail;
  static constexpr int lane_items = is_possible ? smaller(tuned, Job::pack_keys) : 1;
  static constexpr int run_items =
      gpu::tuning::dense_run_items(gpu::item_bytes<decltype(Job::values)>, sizeof(acc_t<quick_type>));
  static constexpr int row_items = gpu::warp_size * lane_items;
  using acc = std::conditional_t<is_possible, acc_t<quick_type>, char>;

  /// Shared memory, through which a row's results pass so that adjacent lanes store adjacent ones.
  struct results {
    alignas(acc) unsigned char bytes[row_items * sizeof(acc)];
  };

  /// Lane `r` gets the number of the first head in row `r`, or `no_group`. All 32 lanes call.
  static __device__ int first_heads(unsigned heads) {
    int mine = no_group;
    WARPFOLD_UNROLL
    for (int at = 0, first = 0; at < Job::max_warp_keys; at += row_items) {
      const int count = sum_of_lanes(__popc(heads_of_row(heads, at)));
      if (gpu::lane() * row_items == at && count > 0) mine = first;
      first += count;
    }
    return mine;
  }

  /// Stores the runs that start and end within a row. The keys start at `origin`, after `runs_before` heads, and their
  /// own are the bits of the lanes' `heads`. All 32 lanes call.
  static __device__ void reduce(const Job& job, std::int64_t origin, std::int64_t runs_before, unsigned heads,
                                results& shared) {
    const quick_type quick = quick_of(job.fold, origin);
    const auto items = gpu::as_base(job.values + origin);
    acc* const passing = reinterpret_cast<acc*>(shared.bytes);
    const int room = at_most(larger<std::int64_t>(job.out_values.length - runs_before, 0), Job::max_warp_keys);
    const auto out = gpu::as_base(job.out_values.first + (room > 0 ? runs_before : 0));
    WARPFOLD_UNROLL_BY(1)
    for (int at = 0, first = 0; at < job.warp_keys; at += row_items) {
      dense_row<quick_type, lane_items> row(quick, items + at, origin + at);
      const unsigned mine = heads_of_row(heads, at);
      const int count = sum_of_lanes(__popc(mine));
      acc* to = passing + sum_of_lanes_below(__popc(mine));
      row.reduce_runs(quick, mine);
      __syncwarp();  // What was there has been read.
      WARPFOLD_UNROLL
      for (int i = 0; i < lane_items; ++i) {
        if ((mine >> i & 1) != 0) overwrite(*to++, row[i]);
      }
      __syncwarp();  // The row's results are there.
      const int ended = smaller(count - 1, room - first);
      WARPFOLD_UNROLL_BY(4)
      for (int k = gpu::lane(); k < ended; k += gpu::warp_size) {
        store<side::in_kernel>(out, first + k, quick.result(passing[k]));
      }
      first += count;
    }
  }

 private:
  /// This lane's, of the row that starts `at` that key.
  static __device__ unsigned heads_of_row(unsigned heads, int at) {
    constexpr unsigned row_keys = gpu::warp_size * Job::pack_keys;
    const unsigned key = at + gpu::lane() * lane_items;
    const unsigned of_keys =
        lane_items == Job::pack_keys
            ? heads
            : gpu::shuffle(gpu::all_lanes, heads, static_cast<int>(key % row_keys / Job::pack_keys));
    return of_keys >> (at / row_keys * 16 + key % Job::pack_keys) & low_bits(lane_items);
  }
};

}  // namespace warpfold::detail
