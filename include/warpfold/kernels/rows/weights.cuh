// Most zips of rows pair features with weights or positions, which are the same in all columns of a row. Kernels that
// know so load each of those once, and keep it in one register.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/config.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// `Rows` whose column strides are all 0. Locating a row reads its item, which then stands for the row.
template <class Rows>
struct weight_rows {
  using value_type = typename Rows::value_type;
  using row_type = value_type;

  Rows rows;

  template <side Side>
  __device__ row_type locate(std::int64_t i, bool& is_bad) const {
    return rows.template item<Side>(rows.template locate<Side>(i, is_bad), 0);
  }

  template <side Side>
  __device__ value_type item(const row_type& row, std::int64_t /*column*/) const {
    return row;
  }
};

template <class Rows>
inline constexpr bool are_weights = false;
template <class Rows>
inline constexpr bool are_weights<weight_rows<Rows>> = true;

template <class Rows>
inline constexpr bool has_indices<weight_rows<Rows>> = has_indices<Rows>;

/// `weighted<Rows>::of(rows)` takes all parts of each zip for weights but one: the first that is gathered, or else the
/// first. The caller must check their strides.
template <class Rows>
struct weighted {
  static Rows of(const Rows& rows) { return rows; }
};

template <class Rows>
using weighted_t = decltype(weighted<Rows>::of(std::declval<const Rows&>()));

template <class Rows, class Indices>
struct weighted<gathered_rows<Rows, Indices>> {
  static gathered_rows<weighted_t<Rows>, Indices> of(const gathered_rows<Rows, Indices>& gathered) {
    return {weighted<Rows>::of(gathered.rows), gathered.count, gathered.indices};
  }
};

template <std::size_t... I, class... Parts>
struct weighted<zipped_rows_of<std::index_sequence<I...>, Parts...>> {
  static auto of(const zipped_rows<Parts...>& zipped) {
    return zip_rows(part_of<I>(cuda::std::get<I>(zipped.parts))...);
  }

 private:
  template <std::size_t K, class Part>
  static auto part_of(const Part& part) {
    constexpr bool follows_gather = ((I < K && has_indices<Parts>) || ...);
    if constexpr ((has_indices<Parts> || ...) ? has_indices<Part> && !follows_gather : K == 0) {
      return weighted<Part>::of(part);
    } else {
      return weight_rows<Part>{part};
    }
  }
};

}  // namespace warpfold::detail
