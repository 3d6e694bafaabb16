// From any reducer to its fold.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/functors.hpp>
#include <warpfold/reducers/user_fold.hpp>

namespace warpfold::detail {

template <class Item>
struct null_skipping;  // In `nullable.hpp`.

/// The fold of `reducer` for items of type `Item`, to run on `Side`. `Init` is the type of an initial value.
WARPFOLD_EITHER_SIDE
template <side Side, class Item, class Init = void, class Reducer>
WARPFOLD_HOST_DEVICE auto make_fold([[maybe_unused]] const Reducer& reducer) {
  static_assert(require_plain<Item>());
  using op = std::decay_t<Reducer>;
  using twin = typename twin_of<op>::type;
  if constexpr (may_be_null<Item>) {
    return null_skipping<Item>::template bind<Side, Init>(reducer);
  } else if constexpr (is_builtin<op>) {
    return reducer.template bind<Side, Item, Init>();
  } else if constexpr (!std::is_void_v<twin>) {
    return twin{}.template bind<Side, Item, Init>();
  } else {
    return user_fold<Side, op, Item, user_acc_t<op, Item, Init>>{reducer};
  }
}

template <side Side, class Reducer, class Item, class Init = void>
using fold_t = decltype(make_fold<Side, Item, Init>(cuda::std::declval<const Reducer&>()));

}  // namespace warpfold::detail

namespace warpfold {

/// The type that reducing items of type `Item` with a `Reducer` gives.
template <class Reducer, class Item>
using reduce_result_t = detail::result_t<detail::fold_t<detail::side::in_kernel, Reducer, Item>>;

}  // namespace warpfold
