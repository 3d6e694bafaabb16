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
#include <warpfold/kernels/rows/features.cuh>
#include <warpfold/warp/detail/lane_tree.cuh>
#include <warpfold/warp/detail/stretch.cuh>

namespace warpfold::detail {

template <class Fold, class Rows>
inline constexpr int adjacent_features_of = gpu::tuning::adjacent_features(
    narrowest_bytes<Rows>, sizeof(typename Rows::value_type), sizeof(acc_t<quick_t<Fold>>));

/// How a lane takes `Fold` over `Rows`.
template <class Fold, class Rows, feature_layout Layout>
struct row_shape {
  static constexpr bool are_adjacent = Layout == feature_layout::adjacent;
  static constexpr int features =
      Layout == feature_layout::single
          ? 1
          : smaller(adjacent_features_of<Fold, Rows>, are_adjacent ? 32 : gpu::tuning::interleaved_features);
  using columns = lane_columns<features, are_adjacent>;
  using loaded =
      std::conditional_t<are_adjacent, adjacent_features<Rows, features>, scattered_features<Rows, features>>;

  static constexpr std::size_t acc_bytes = features * sizeof(acc_t<quick_t<Fold>>);
  static constexpr int batch = gpu::tuning::batch_rows(loaded::bytes, acc_bytes);
  static constexpr int warps = gpu::tuning::row_warps(batch * loaded::bytes, acc_bytes);
  /// Then the warp keeps one stack, a level in each lane, and so takes only one column.
  static constexpr bool shares_stack = !quick_t<Fold>::order_free && acc_bytes > gpu::tuning::own_stack_bytes;
  static constexpr int max_team = shares_stack ? 1 : gpu::warp_size;
};

/// Joins the accumulators of `N` columns side by side.
template <class Fold, int N>
struct columns_fold {
  struct acc_type {
    acc_t<Fold> at[N];
  };

  const Fold& fold;

  __device__ acc_type operator()(acc_type a, const acc_type& b) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) overwrite(a.at[j], fold(a.at[j], b.at[j]));
    return a;
  }
};

/// The levels of a `subtree_stack`: the lowest `Near` in registers, and the others in `far`. That is an object of its
/// own, since an array that is indexed at run time draws all around it into local memory.
template <class Acc, int Near, class Far>
struct split_levels {
  Far& far;
  cell<Acc> near[Near + 1];

  __device__ void put(int level, const Acc& acc) {
    WARPFOLD_UNROLL
    for (int i = 0; i < Near; ++i) near[i] = gpu::select(level == i, acc, near[i].value);
    if (level >= Near) far.put(level - Near, acc);
  }

  template <class Fold>
  __device__ void join(const Fold& fold, int level, Acc& acc) const {
    cell<Acc> left = near[0];
    WARPFOLD_UNROLL
    for (int i = 1; i < Near; ++i) left = gpu::select(level == i, near[i].value, left.value);
    if (level >= Near) left = far.get(level - Near);
    overwrite(acc, fold(left.value, acc));
  }
};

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

  __device__ int teams() const { return gpu::warp_size >> team_log2; }
  __device__ int team() const { return gpu::lane() >> team_log2; }

  /// Reduces and stores each team's stretch. All 32 lanes call.
  __device__ void operator()(const row_stretch& stretch) const {
    const quick_type quick = quick_of(fold, stretch.index);
    bool is_bad = false;
    bool holds = !may_outgrow_quick || stretch.count <= quick_items;
    cell<accs> total;
    if (holds) reduce(quick, stretch, total, is_bad);

    if (stretch.rank == 0 && columns.count > 0) {
      WARPFOLD_UNROLL
      for (int j = 0; j < features; ++j) holds = holds && (stretch.count == 0 || holds_for(quick, total.value.at[j]));
      if (holds) deliver(quick, stretch, total.value);
      if constexpr (may_outgrow_quick || quick_type::can_fail) {
        if (!holds) redo(stretch, is_bad);
      }
    }
    if (is_bad) faults.report(fault::bad_gather);
  }

 private:
  using loaded_batch = typename Shape::loaded[batch];

  /// Loads `count > 0` rows, or a batch if that is less. All their indices are on the way before the first row is.
  __device__ void load(loaded_batch& loaded, std::int64_t first, int count, bool& is_bad) const {
    cell<typename Rows::row_type> located[batch];
    WARPFOLD_UNROLL
    for (int i = 0; i < batch; ++i) {
      // A row beyond the end repeats the last, so that no branch parts the loads of the indices.
      located[i] =
          rows.template locate<side::in_kernel>(first + (are_strided<Rows> ? i : smaller(i, count - 1)), is_bad);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i == 0 || i < count) loaded[i].load(rows, located[i].value, columns);
    }
  }

  /// The trees over those of the rows `First` to `First + N - 1` that are below `count`. The first of them is.
  template <int N, int First = 0>
  __device__ accs tree(const quick_type& quick, const loaded_batch& loaded, int count, std::int64_t index) const {
    if constexpr (N == 1) {
      cell<accs> lifted;
      WARPFOLD_UNROLL
      for (int j = 0; j < features; ++j)
        overwrite(lifted.value.at[j], quick.lift(loaded[First].get(rows, j), index + First));
      return lifted.value;
    } else {
      const accs left = tree<N / 2, First>(quick, loaded, count, index);
      if (count <= First + N / 2) return left;
      return joining{quick}(left, tree<N / 2, First + N / 2>(quick, loaded, count, index));
    }
  }

  /// Rank 0 gets the accumulators of the first teams, as many as `rows` have batches.
  __device__ void join_teams(const quick_type& quick, cell<accs>& mine, int rank, int count) const {
    const int busy = columns.count > 0 ? smaller((count + batch - 1) >> log2_of<batch>, teams()) : 0;
    WARPFOLD_UNROLL_BY(1)
    for (int stride = 1; stride < teams() && __any_sync(gpu::all_lanes, stride < busy) != 0; stride *= 2) {
      join_from_above(joining{quick}, mine.value, team_run{rank, team_log2}, busy, stride);
    }
  }

  /// Rank 0 gets the accumulators of the stretch, if it has rows.
  __device__ void reduce(const quick_type& quick, const row_stretch& stretch, cell<accs>& mine, bool& is_bad) const {
    if constexpr (quick_type::order_free) {
      reduce_in_any_order(quick, stretch, mine, is_bad);
    } else if constexpr (Shape::shares_stack) {
      subtree_stack<stored_lane_levels<accs>, unsigned> stack;
      reduce_in_order(quick, stretch, stack, true, mine, is_bad);
    } else {
      using far_levels =
          own_levels<accs, (Fold::has_quick ? smaller(MaxLog2, quick_items_log2) : MaxLog2) - log2_of<batch>>;
      far_levels far;
      subtree_stack<split_levels<accs, gpu::tuning::register_levels(sizeof(accs)), far_levels>, unsigned> stack{
          {far, {}}};
      reduce_in_order(quick, stretch, stack, stretch.rank == 0 && columns.count > 0, mine, is_bad);
    }
  }

  template <class Stack>
  __device__ void reduce_in_order(const quick_type& quick, const row_stretch& stretch, Stack& stack, bool keeps_stack,
                                  cell<accs>& mine, bool& is_bad) const {
    const int round_rows = teams() * batch;
    WARPFOLD_UNROLL_BY(1)
    for (int done = 0;; done += round_rows) {
      const int at = done + stretch.rank * batch;
      if (at < stretch.count && columns.count > 0) {
        loaded_batch loaded;
        load(loaded, stretch.first + at, stretch.count - at, is_bad);
        mine = tree<batch>(quick, loaded, stretch.count - at, stretch.index + at);
      }
      join_teams(quick, mine, stretch.rank, stretch.count - done);
      if (stretch.count - done <= round_rows) break;
      if (keeps_stack) stack.carry(joining{quick}, mine.value);
    }
    if (keeps_stack) stack.close(joining{quick}, mine.value);
  }

  /// Each team gathers its batches, and the teams meet once.
  __device__ void reduce_in_any_order(const quick_type& quick, const row_stretch& stretch, cell<accs>& mine,
                                      bool& is_bad) const {
    const int start = stretch.rank * batch;
    WARPFOLD_UNROLL_BY(1)
    for (int at = start; at < stretch.count && columns.count > 0; at += teams() * batch) {
      loaded_batch loaded;
      load(loaded, stretch.first + at, stretch.count - at, is_bad);
      if (at == start) mine = tree<1>(quick, loaded, 1, stretch.index + at);
      WARPFOLD_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (at + i >= stretch.count) break;
        if (at + i == start) continue;
        WARPFOLD_UNROLL
        for (int j = 0; j < features; ++j)
          add_item(quick, mine.value.at[j], loaded[i].get(rows, j), stretch.index + at + i);
      }
    }
    join_teams(quick, mine, stretch.rank, stretch.count);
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
  __device__ void redo(const row_stretch& stretch, bool& is_bad) const {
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
