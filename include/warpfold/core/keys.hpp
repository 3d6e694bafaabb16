// How keys are compared.
#pragma once

#include <cuda/std/functional>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/compare.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>

#ifndef __CUDACC_RTC__
#include <functional>
#endif

namespace warpfold::detail {

/// The default predicate: `==`.
struct equality {};

template <class Equal, class Key>
inline constexpr bool is_equality =
    std::is_same_v<Equal, equality> || std::is_same_v<Equal, std::equal_to<>> ||
    std::is_same_v<Equal, std::equal_to<Key>> || std::is_same_v<Equal, cuda::std::equal_to<>> ||
    std::is_same_v<Equal, cuda::std::equal_to<Key>>;

/// Whether `next` continues the run of `previous`.
template <side Side, class Equal, class Key>
WARPFOLD_HOST_DEVICE bool same_run([[maybe_unused]] Equal& equal, const Key& previous, const Key& next) {
  static_assert(require_plain<Key>());
  static_assert(!may_be_null<Key>, "warpfold: the keys of runs cannot be nullable, only their values");
  if constexpr (!is_equality<std::remove_const_t<Equal>, Key>) {
    return perform<Side, bool, verb::test>(equal, previous, next);
  } else {
    return are_equal<Side>(previous, next);
  }
}

}  // namespace warpfold::detail
