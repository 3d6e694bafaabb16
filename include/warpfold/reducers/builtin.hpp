// What the library's own reducers have in common.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// A built-in has `template <side Side, class Item, class Init> auto bind() const`, which makes its fold for items of
/// type `Item`. `Init` is the type of the initial value, or `void`.
struct builtin {};

/// A built-in that wraps one reducer, `inner`. `around(other)` is the same adaptor on another reducer.
struct adaptor : builtin {};

template <class Reducer>
inline constexpr bool is_builtin = std::is_base_of_v<builtin, Reducer>;

/// Takes the place of a fold that could not be made, so that no further errors follow the one that says why.
template <class Item>
struct stand_in_fold : basic_fold<Item, int> {
  static constexpr bool has_identity = true;

  WARPFOLD_HOST_DEVICE int lift(const Item& /*item*/, std::int64_t /*index*/) const { return 0; }
  WARPFOLD_HOST_DEVICE int operator()(int /*a*/, int /*b*/) const { return 0; }
  WARPFOLD_HOST_DEVICE int identity() const { return 0; }
};

/// `fuse` keeps its parts as bases of this kind: unlike a tuple, that asks nothing of the user's callables.
template <std::size_t I, class T>
struct fused_part {
  T part;
};

template <std::size_t I, class T>
WARPFOLD_HOST_DEVICE const T& part_of(const fused_part<I, T>& whole) {
  return whole.part;
}

/// The accumulator structs of the built-ins, whose laws `check_operator` does not try.
template <class Acc>
inline constexpr bool is_builtin_acc = false;

}  // namespace warpfold::detail
