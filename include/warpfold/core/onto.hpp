// An output that combines each result with what is there already.
#pragma once

#include <warpfold/core/callable.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold {

/// The position of an `onto`.
template <class Out, class F>
struct onto_iterator {
  /// It takes whatever `f` does.
  using value_type = void;

  Out out;
  F f;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE onto_iterator operator+(std::int64_t n) const { return {out + n, f}; }
};

/// An `onto` of a view.
template <class View, class F>
struct onto_view {
  using value_type = void;

  View view;
  F f;

  static WARPFOLD_HOST_DEVICE constexpr std::size_t rank() { return View::rank(); }
  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE std::int64_t extent(std::size_t axis) const {
    return static_cast<std::int64_t>(view.extent(axis));
  }
};

namespace detail {

template <class View>
inline constexpr bool is_onto_view = false;
template <class View, class F>
inline constexpr bool is_onto_view<onto_view<View, F>> = true;

template <class Iterator>
inline constexpr bool is_onto = false;
template <class Out, class F>
inline constexpr bool is_onto<onto_iterator<Out, F>> = true;

/// `f(was, result)`. C++ cannot add a `float` to a 16-bit float, so `was` is widened unless `f` asks for its own type.
template <side Side, class F, class Was, class Result>
WARPFOLD_HOST_DEVICE auto combine(F f, const Was& was, const Result& result) {
  constexpr bool widens =
      is_short_float<Was> && std::is_floating_point_v<Result> && !narrows_arguments<F, float, Result>();
  using passed = std::conditional_t<widens, float, Was>;
  if constexpr (accepts<F, passed, Result>) {
    return perform<Side, call_result_t<passed, F, passed, Result>, verb::call>(f, convert<passed>(was), result);
  } else {
    static_assert(accepts<F, passed, Result>,
                  "warpfold: onto cannot call f(what was there, result): pass a function such as cuda::std::plus<>{}, "
                  "not a reducer such as sum{}");
    return was;  // So that no further error follows.
  }
}

}  // namespace detail

/// An output that stores `f(what was there, result)` to `out`, which is a range, a view or one iterator. It refers to
/// the items of `out`.
WARPFOLD_EITHER_SIDE
template <class Out, class F>
WARPFOLD_HOST_DEVICE auto onto(Out&& out, F f) {
  if constexpr (detail::is_range<Out>) {
    return range(onto(detail::begin_of(out), f), detail::size_of(out));
  } else if constexpr (detail::is_view<Out>) {
    return onto_view<std::decay_t<Out>, F>{out, f};
  } else {
    static_assert(!std::is_void_v<detail::value_t<std::decay_t<Out>>>,
                  "warpfold: onto needs an output that can be read back");
    return onto_iterator<std::decay_t<Out>, F>{out, f};
  }
}

}  // namespace warpfold
