// `__half2` and `__nv_bfloat162`, reduced element by element.
#pragma once

#include <warpfold/core/bins.hpp>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold::detail {

template <class Pair>
using element_t =
    std::enable_if_t<is_number<decltype(Pair::x)> && sizeof(Pair) == 2 * sizeof(Pair::y), decltype(Pair::x)>;

template <class Acc>
struct both {
  Acc x;
  Acc y;

  WARPFOLD_HOST_DEVICE both(const Acc& first, const Acc& second) : x(first), y(second) {}
  /// From an initial value.
  template <class Pair, class = element_t<Pair>>
  WARPFOLD_HOST_DEVICE explicit both(const Pair& pair) : x(convert<Acc>(pair.x)), y(convert<Acc>(pair.y)) {}
};

template <class Acc>
inline constexpr bool is_builtin_acc<both<Acc>> = true;

/// The built-in fold `Each` on the `x` of all items, and on their `y`.
template <class Each, class Item, class Result>
struct paired_fold : basic_fold<Item, both<acc_t<Each>>> {
  using acc_type = both<acc_t<Each>>;
  using result_type = Result;
  static constexpr bool has_identity = true;
  static constexpr bool symmetric = Each::symmetric;
  static constexpr bool order_free = Each::order_free;
  static constexpr bool has_bin = Each::has_bin;
  using bin_type = pair_bin<acc_type, typename Each::bin_type, typename Each::bin_type>;

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t index) const {
    return {Each{}.lift(item.x, index), Each{}.lift(item.y, index)};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return {Each{}(a.x, b.x), Each{}(a.y, b.y)};
  }
  WARPFOLD_HOST_DEVICE Result finish(const acc_type& acc) const { return {Each{}.finish(acc.x), Each{}.finish(acc.y)}; }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {Each{}.identity(), Each{}.identity()}; }
};

}  // namespace warpfold::detail
