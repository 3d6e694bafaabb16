// A lane's `N` features of one row: which columns they are, and how they are loaded and stored.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/loose_pack.cuh>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/kernels/rows/strips.hpp>
#include <warpfold/kernels/rows/weights.cuh>

namespace warpfold::detail {

template <int N, bool AreAdjacent>
struct lane_columns {
  std::int64_t first;
  int step;
  /// How many of them lie within the width. Adjacent ones all do, or none.
  int count;

  __device__ lane_columns(const row_strips& strips, std::int64_t strip) {
    const int team = 1 << strips.team_log2;
    const int member = gpu::lane() & (team - 1);
    first = strip * team * N + (AreAdjacent ? member * N : member);
    step = AreAdjacent ? 1 : team;
    count =
        first >= strips.width ? 0 : (AreAdjacent ? N : at_most(ceil_shift(strips.width - first, strips.team_log2), N));
  }

  __device__ bool has(int j) const { return AreAdjacent || j == 0 || j < count; }
  /// The first column stands in for one beyond the width, which spares every join a guard. Requires `count > 0`.
  __device__ std::int64_t operator[](int j) const { return first + (has(j) ? j * step : 0); }
};

/// Whether all the items of `Rows` lie in plain memory, as adjacent features must.
template <class Rows>
inline constexpr bool lie_in_memory = lie_in_memory<decltype(Rows::rows)>;
template <class Iterator>
inline constexpr bool lie_in_memory<strided_rows<Iterator>> =
    std::is_pointer_v<Iterator> && is_plain<value_t<Iterator>>;
template <class Indices, class... Parts>
inline constexpr bool lie_in_memory<zipped_rows_of<Indices, Parts...>> = (lie_in_memory<Parts> && ...);
template <class Rows>
inline constexpr bool lie_in_memory<weight_rows<Rows>> = true;

/// The size of the largest item that `Rows` are made of, weights aside.
template <class Rows>
inline constexpr std::size_t widest_bytes = are_weights<Rows> ? 0 : widest_bytes<decltype(Rows::rows)>;
template <class Iterator>
inline constexpr std::size_t widest_bytes<strided_rows<Iterator>> = sizeof(value_t<Iterator>);
template <class Indices, class... Parts>
inline constexpr std::size_t widest_bytes<zipped_rows_of<Indices, Parts...>> = [] {
  std::size_t most = 0;
  ((most = larger(most, widest_bytes<Parts>)), ...);
  return most;
}();

/// `rows` from this column on, and from row `i` on, which must be 0 if they have indices. Loads from there need little
/// arithmetic, so they are predicated: a branch around one would wait for it.
template <class Rows>
__device__ Rows rebased(const Rows& rows, std::int64_t i, std::int64_t column) {
  if constexpr (are_strided<Rows>) {
    return {gpu::as_base(rows.at(i, column)), rows.row_stride, rows.column_stride};
  } else if constexpr (are_zipped<Rows>) {
    return cuda::std::apply([&](const auto&... part) { return Rows{{rebased(part, i, column)...}}; }, rows.parts);
  } else if constexpr (are_weights<Rows>) {
    return {rebased(rows.rows, i, 0)};
  } else {
    return {rebased(rows.rows, i, column), rows.count, rows.indices};
  }
}

/// One item in registers. A narrow one gets a register of its own: putting two in one would wait for both.
template <class Item>
class held_item {
  static constexpr bool is_narrow = sizeof(Item) <= 2;

 public:
  static constexpr std::size_t bytes = larger<std::size_t>(sizeof(Item), 4);

  __device__ void put(const Item& item) {
    if constexpr (is_narrow) {
      held_ = from_bytes<raw_word<sizeof(Item)>>(item).parts[0];
    } else {
      held_ = item;
    }
  }
  __device__ Item get(int /*j*/) const {
    if constexpr (is_narrow) {
      return from_bytes<Item>(held_);
    } else {
      return held_.value;
    }
  }

 private:
  std::conditional_t<is_narrow, std::uint32_t, cell<Item>> held_{};
};

/// The first `N` items of a row, in registers. Nothing waits for their load until one is asked for. If `N > 1` they are
/// adjacent and aligned.
template <class Rows, int N>
class row_pack;

template <class Iterator>
class row_pack<strided_rows<Iterator>, 1> : public held_item<value_t<Iterator>> {
 public:
  __device__ void load(const strided_rows<Iterator>& rows, std::int64_t row) {
    this->put(read<side::in_kernel>(rows.first, row));
  }
};

template <class Rows, int N>
class row_pack<weight_rows<Rows>, N> : public held_item<typename Rows::value_type> {
 public:
  __device__ void load(const weight_rows<Rows>& /*rows*/, const typename Rows::value_type& row) { this->put(row); }
};

template <class Iterator, int N>
class row_pack<strided_rows<Iterator>, N> {
 public:
  static constexpr std::size_t bytes = N * sizeof(value_t<Iterator>);

  __device__ void load(const strided_rows<Iterator>& rows, std::int64_t row) {
    pack_.template load<true>(rows.first, row);
  }
  __device__ value_t<Iterator> get(int j) const { return pack_[j]; }

 private:
  gpu::pack<Iterator, N> pack_;
};

template <class Rows, class Indices, int N>
class row_pack<gathered_rows<Rows, Indices>, N> {
  using gathered = gathered_rows<Rows, Indices>;

 public:
  static constexpr std::size_t bytes = row_pack<Rows, N>::bytes;

  __device__ void load(const gathered& rows, const typename gathered::row_type& row) {
    if constexpr (gathered::has_nulls) {
      is_valid_ = row.valid;
      if (is_valid_) pack_.load(rows.rows, row.value);
    } else {
      pack_.load(rows.rows, row);
    }
  }
  __device__ typename gathered::value_type get(int j) const {
    if constexpr (gathered::has_nulls) {
      return {pack_.get(j), is_valid_};
    } else {
      return pack_.get(j);
    }
  }

 private:
  row_pack<Rows, N> pack_;
  bool is_valid_ = false;
};

template <std::size_t... I, class... Parts, int N>
class row_pack<zipped_rows_of<std::index_sequence<I...>, Parts...>, N> {
  using zipped = zipped_rows<Parts...>;

 public:
  static constexpr std::size_t bytes = (row_pack<Parts, N>::bytes + ...);

  __device__ void load(const zipped& rows, const typename zipped::row_type& row) {
    (cuda::std::get<I>(parts_).load(cuda::std::get<I>(rows.parts), cuda::std::get<I>(row)), ...);
  }
  __device__ typename zipped::value_type get(int j) const {
    return typename zipped::value_type(cuda::std::get<I>(parts_).get(j)...);
  }

 private:
  cuda::std::tuple<row_pack<Parts, N>...> parts_;
};

/// Adjacent results on their way to an output. `begin(out)` is an iterator like the output's own, but to registers, so
/// that results are converted, split and checked as anywhere else. Then `write` stores them in wide words.
template <class Out, int N>
class adjacent_results;

template <class T, int N>
class adjacent_results<strided_rows<T*>, N> {
  using word = raw_word<gpu::pack<T*, N>::wide>;
  static constexpr int words = N * sizeof(T) / sizeof(word);

 public:
  __device__ T* begin(const strided_rows<T*>& /*out*/) { return held_.value.at; }

  __device__ void read(const strided_rows<T*>& out, std::int64_t i, std::int64_t column) {
    gpu::pack<T*, N> loaded;
    loaded.template load<true>(out.first + column, i * out.row_stride);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) overwrite(held_.value.at[j], loaded[j]);
  }

  __device__ void write(const strided_rows<T*>& out, std::int64_t i, std::int64_t column) const {
    struct word_array {
      word at[words];
    };
    const auto bits = from_bytes<word_array>(held_);
    WARPFOLD_UNROLL
    for (int k = 0; k < words; ++k) reinterpret_cast<word*>(out.first + column + i * out.row_stride)[k] = bits.at[k];
  }

 private:
  struct alignas(gpu::widest_load) item_array {
    T at[N];
  };
  cell<item_array> held_;
};

template <class Out, class F, int N>
class adjacent_results<onto_rows<Out, F>, N> {
 public:
  __device__ auto begin(const onto_rows<Out, F>& out) { return onto(held_.begin(out.rows), out.f); }
  __device__ void read(const onto_rows<Out, F>& out, std::int64_t i, std::int64_t column) {
    held_.read(out.rows, i, column);
  }
  __device__ void write(const onto_rows<Out, F>& out, std::int64_t i, std::int64_t column) const {
    held_.write(out.rows, i, column);
  }

 private:
  adjacent_results<Out, N> held_;
};

template <std::size_t... I, class... Parts, int N>
class adjacent_results<zipped_rows_of<std::index_sequence<I...>, Parts...>, N> {
  using zipped = zipped_rows<Parts...>;

 public:
  __device__ auto begin(const zipped& out) {
    using iterator = zip_iterator<decltype(cuda::std::get<I>(parts_).begin(cuda::std::get<I>(out.parts)))...>;
    return iterator{{cuda::std::get<I>(parts_).begin(cuda::std::get<I>(out.parts))...}};
  }
  __device__ void read(const zipped& out, std::int64_t i, std::int64_t column) {
    (cuda::std::get<I>(parts_).read(cuda::std::get<I>(out.parts), i, column), ...);
  }
  __device__ void write(const zipped& out, std::int64_t i, std::int64_t column) const {
    (cuda::std::get<I>(parts_).write(cuda::std::get<I>(out.parts), i, column), ...);
  }

 private:
  cuda::std::tuple<adjacent_results<Parts, N>...> parts_;
};

/// Whether storing to `Out` needs what was there.
template <class Out>
inline constexpr bool is_read_back = !are_strided<Out>;
template <class Indices, class... Parts>
inline constexpr bool is_read_back<zipped_rows_of<Indices, Parts...>> = (is_read_back<Parts> || ...);

/// Stores `result(j)` for each of the lane's columns to row `i` of `out`.
template <int N, bool AreAdjacent, class Out, class Result>
__device__ void store_features(const Out& out, std::int64_t i, const lane_columns<N, AreAdjacent>& columns,
                               const Result& result, const fault_sink& faults) {
  if constexpr (AreAdjacent) {
    adjacent_results<Out, N> results;
    if constexpr (is_read_back<Out>) results.read(out, i, columns.first);
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) store<side::in_kernel>(checked(results.begin(out), faults), j, result(j));
    results.write(out, i, columns.first);
  } else {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) {
      if (columns.has(j)) store<side::in_kernel>(checked(out.at(i, columns[j]), faults), 0, result(j));
    }
  }
}

}  // namespace warpfold::detail
