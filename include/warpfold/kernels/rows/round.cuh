// The teams of a warp reduce stretches of rows, each column by the tree of its own items.
//
// A stretch is cut, from its own start, into batches. A team loads a batch, and each lane reduces its columns of it.
// Then the teams of one stretch join by their ranks. Several short stretches share such a round:
//
//   team       0  1  2  3  4  5  6  7
//   stretch    a  b  b  b  c  d  d  -
//   rank       0  0  1  2  0  0  1
//
// A stretch with more batches than there are teams has the warp to itself, for as many rounds as it takes.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/core/tree.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/publish.cuh>
#include <warpfold/gpu/tuning/rows.hpp>
#include <warpfold/kernels/rows/column_accs.cuh>
#include <warpfold/kernels/rows/features.cuh>
#include <warpfold/kernels/rows/shape.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/detail/stretch.cuh>

namespace warpfold::detail {

/// The stretch that a team works on. All its teams have the same, but for `rank`.
struct row_stretch {
  std::int64_t first;
  int count;
  int rank;
  /// The index of its first row.
  std::int64_t index;
  /// The row of the output that its results go to, or of the partials.
  std::int64_t to;
  bool is_partial;
};

/// The teams of one stretch, for `join_from_above`.
struct team_run {
  int rank;
  int team_log2;

  template <class T>
  __device__ T from_above(const T& value, int distance) const {
    return gpu::shuffle_down(gpu::all_lanes, value, distance << team_log2);
  }
};

/// What a warp needs to reduce one strip of some stretches. None has more than `2^MaxLog2` rows.
template <class Shape, int MaxLog2, class Fold, class Rows, class Out>
struct strip_reducer {
  static constexpr int features = Shape::features;
  static constexpr int batch = Shape::batch;
  using quick_type = quick_t<Fold>;
  using joining = columns_fold<quick_type, features>;
  using accs = acc_t<joining>;
  static constexpr bool may_outgrow_quick = Fold::has_quick && MaxLog2 > quick_items_log2;

  const Fold& fold;
  const Rows& rows;
  const Out& out;
  strided_rows<acc_t<Fold>*> partials;
  const fault_sink& faults;
  typename Shape::columns columns;
  int team_log2;
  /// Set when the lane meets a bad index of a gather. The caller reports it, once.
  mutable bool is_bad = false;

  __device__ int teams() const { return gpu::warp_size >> team_log2; }
  __device__ int team() const { return gpu::lane() >> team_log2; }

  /// Reduces and stores each team's stretch. All 32 lanes call.
  __device__ void operator()(const row_stretch& stretch) const {
    const quick_type quick = quick_of(fold, stretch.index);
    bool holds = !may_outgrow_quick || stretch.count <= quick_items;
    cell<accs> total;
    if (!may_outgrow_quick || __all_sync(gpu::all_lanes, holds) != 0) reduce(quick, stretch, total);

    if (stretch.rank == 0 && columns.count > 0) {
      WARPFOLD_UNROLL
      for (int j = 0; j < features; ++j) holds = holds && (stretch.count == 0 || holds_for(quick, total.value.at[j]));
      if (holds) deliver(quick, stretch, total.value);
      if constexpr (may_outgrow_quick || quick_type::can_fail) {
        if (!holds) redo(stretch);
      }
    }
    __syncwarp();  // Orders nothing. Without it the compiler takes the caller's loop as divergent.
  }

 private:
  using row_type = typename Rows::row_type;
  using packs = std::make_index_sequence<Shape::packs>;
  using pack = typename Shape::pack;

  /// Feature `j` of row `i` of a batch.
  static __device__ typename Rows::value_type item_of(const pack* loaded, int i, int j) {
    return loaded[i * Shape::packs + j % Shape::packs].get(j / Shape::packs);
  }

  /// Loads the team's `count` rows, or `N` if that is less. All 32 lanes call.
  template <int N, std::size_t... P>
  __device__ void load(pack* loaded, std::int64_t first, int count, std::index_sequence<P...> /*packs*/) const {
    const int wanted = columns.count > 0 ? count : 0;
    Rows from[] = {rebased(rows, has_indices<Rows> ? 0 : first, columns[P])...};
    if constexpr (has_indices<Rows>) {
      // Each lane follows the indices of one row, and tells its team.
      const int member = gpu::lane() & ((1 << team_log2) - 1);
      cell<row_type> mine;
      if (member < smaller(count, N)) mine = rows.template locate<side::in_kernel>(first + member, is_bad);
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        const row_type row = gpu::shuffle(gpu::all_lanes, mine.value, gpu::lane() - member + i);
        if (i < wanted) (loaded[i * Shape::packs + P].load(from[P], row), ...);
      }
    } else {
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        // A step from row to row takes two instructions, and a product of 64-bit numbers five.
        if (i > 0) (overwrite(from[P], rebased(from[P], 1, 0)), ...);
        if (i < wanted)
          (loaded[i * Shape::packs + P].load(from[P], from[P].template locate<side::in_kernel>(0, is_bad)), ...);
      }
    }
  }

  /// The trees over those of the rows `First` to `First + N - 1` that are below `count`. The first of them is.
  template <int N, int First = 0>
  __device__ accs tree(const quick_type& quick, const pack* loaded, int count, std::int64_t index) const {
    cell<accs> right;
    if constexpr (N == 1) {
      WARPFOLD_UNROLL
      for (int j = 0; j < features; ++j)
        overwrite(right.value.at[j], quick.lift(item_of(loaded, First, j), index + First));
      return right.value;
    } else {
      // With the left half first, the compiler would wait for its rows before it had asked for all the others.
      const bool has_right = count > First + N / 2;
      if (has_right) right = tree<N / 2, First + N / 2>(quick, loaded, count, index);
      const accs left = tree<N / 2, First>(quick, loaded, count, index);
      return has_right ? joining{quick}(left, right.value) : left;
    }
  }

  /// Reduces up to `N` rows of the stretch from `at`. A fold that is order-free joins them to those that the team had
  /// before. All 32 lanes call.
  template <int N>
  __device__ void reduce_batch(const quick_type& quick, const row_stretch& stretch, int at, cell<accs>& mine) const {
    const int count = stretch.count - at;
    // One flat array: under -G, constructing arrays within arrays looks like recursion, and the stack goes unsized.
    pack loaded[N * Shape::packs];
    load<N>(loaded, stretch.first + at, count, packs{});
    if (count <= 0 || columns.count == 0) return;
    const bool is_first = at == stretch.rank * batch;
    if constexpr (quick_type::order_free && quick_type::has_add) {
      if (is_first) mine = tree<1>(quick, loaded, 1, stretch.index + at);
      WARPFOLD_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i >= count || (i == 0 && is_first)) continue;
        WARPFOLD_UNROLL
        for (int j = 0; j < features; ++j) quick.add(mine.value.at[j], item_of(loaded, i, j), stretch.index + at + i);
      }
    } else {
      const accs reduced = tree<N>(quick, loaded, count, stretch.index + at);
      mine = quick_type::order_free && !is_first ? joining{quick}(mine.value, reduced) : reduced;
    }
  }

  /// Rank 0 gets the accumulators of the first teams, as many as `count` rows have batches.
  __device__ void join_teams(const quick_type& quick, cell<accs>& mine, int rank, int count) const {
    const int busy = columns.count > 0 ? smaller((count + batch - 1) >> log2_of<batch>, teams()) : 0;
    WARPFOLD_UNROLL_BY(1)
    for (int stride = 1; stride < teams() && __any_sync(gpu::all_lanes, stride < busy) != 0; stride *= 2) {
      join_from_above(joining{quick}, mine.value, team_run{rank, team_log2}, busy, stride);
    }
  }

  /// Rank 0 gets the accumulators of the stretch, if it has rows.
  __device__ void reduce(const quick_type& quick, const row_stretch& stretch, cell<accs>& mine) const {
    if constexpr (constexpr int few = gpu::tuning::few_rows(batch); few < batch) {
      if (__all_sync(gpu::all_lanes, stretch.count <= few) != 0)
        return reduce_batch<few>(quick, stretch, stretch.rank * batch, mine);
    }
    if constexpr (quick_type::order_free) {
      for_each_round(quick, stretch, mine, [](int /*rest*/) {}, [] {});
      join_teams(quick, mine, stretch.rank, stretch.count);
    } else if constexpr (Shape::shares_stack) {
      subtree_stack<stored_lane_levels<accs>, unsigned> stack;
      reduce_in_order(quick, stretch, stack, true, mine);
    } else {
      constexpr int rows_log2 = Fold::has_quick ? smaller(MaxLog2, quick_items_log2) : MaxLog2;
      using far_levels =
          own_levels<accs, larger(rows_log2 - log2_of<batch> - gpu::tuning::shared_levels(sizeof(accs)), 1)>;
      far_levels far;
      subtree_stack<split_levels<accs, far_levels>, unsigned> stack{{far}};
      reduce_in_order(quick, stretch, stack, stretch.rank == 0 && columns.count > 0, mine);
    }
  }

  /// Calls `after(rows from the round's first on)` after each round, and `between()` if another follows.
  template <class After, class Between>
  __device__ void for_each_round(const quick_type& quick, const row_stretch& stretch, cell<accs>& mine,
                                 const After& after, const Between& between) const {
    const int round_rows = teams() * batch;
    WARPFOLD_UNROLL_BY(1)
    for (int done = 0;; done += round_rows) {
      reduce_batch<batch>(quick, stretch, done + stretch.rank * batch, mine);
      after(stretch.count - done);
      // The lanes agree anyway. The vote tells the compiler, which spares every shuffle a check for divergence.
      if (__all_sync(gpu::all_lanes, stretch.count - done <= round_rows) != 0) return;
      between();
    }
  }

  template <class Stack>
  __device__ void reduce_in_order(const quick_type& quick, const row_stretch& stretch, Stack& stack, bool keeps_stack,
                                  cell<accs>& mine) const {
    for_each_round(
        quick, stretch, mine, [&](int rest) { join_teams(quick, mine, stretch.rank, rest); },
        [&] {
          if (keeps_stack) stack.carry(joining{quick}, mine.value);
        });
    if (keeps_stack) stack.close(joining{quick}, mine.value);
  }

  __device__ void deliver(const quick_type& quick, const row_stretch& stretch, const accs& total) const {
    if (!stretch.is_partial) {
      const auto result = [&](int j) -> result_t<Fold> {
        if (stretch.count == 0) return empty_result(fold);
        return quick.result(total.at[j]);
      };
      store_features(out, stretch.to, columns, result, faults);
    } else if constexpr (std::is_scalar_v<acc_t<Fold>>) {
      store_features(
          partials, stretch.to, columns, [&](int j) -> acc_t<Fold> { return quick.widen(total.at[j]); }, faults);
    } else {
      WARPFOLD_UNROLL
      for (int j = 0; j < features; ++j) {
        if (columns.has(j)) gpu::publish(*partials.at(stretch.to, columns[j]), acc_t<Fold>(quick.widen(total.at[j])));
      }
    }
  }

  /// One lane reduces and stores its columns without the quick fold. That is rare, so its code is kept small.
  __device__ void redo(const row_stretch& stretch) const {
    WARPFOLD_UNROLL_BY(1)
    for (int j = 0; j < columns.count; ++j) {
      const auto item = [&](int i) {
        return rows.template item<side::in_kernel>(rows.template locate<side::in_kernel>(stretch.first + i, is_bad),
                                                   columns[j]);
      };
      acc_t<Fold> acc = fold.lift(item(0), stretch.index);
      if constexpr (Fold::order_free) {
        WARPFOLD_UNROLL_BY(1)
        for (int i = 1; i < stretch.count; ++i) add_item(fold, acc, item(i), stretch.index + i);
      } else {
        subtree_stack<own_levels<acc_t<Fold>, MaxLog2>, unsigned> stack;
        WARPFOLD_UNROLL_BY(1)
        for (int i = 1; i < stretch.count; ++i) {
          stack.carry(fold, acc);
          overwrite(acc, fold.lift(item(i), stretch.index + i));
        }
        stack.close(fold, acc);
      }
      if (stretch.is_partial) {
        gpu::publish(*partials.at(stretch.to, columns[j]), acc);
      } else {
        store<side::in_kernel>(checked(out.at(stretch.to, columns[j]), faults), 0, result_from(fold, acc));
      }
    }
  }
};

}  // namespace warpfold::detail
