// with_init: an initial value, used once.
#pragma once

#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/builtin.hpp>

namespace warpfold {
namespace detail {

/// A built-in whose initial value is not its accumulator. `starting_from(init)` gives the reducer that uses it.
struct takes_own_init : builtin {};

/// The quick fold under an initial value, which only the whole accumulator can take.
template <class Fold, class Quick>
struct seeded_quick : wrapper<Quick> {
  Fold fold;

  WARPFOLD_HOST_DEVICE seeded_quick(const Fold& whole, const Quick& quick) : wrapper<Quick>(quick), fold(whole) {}
  WARPFOLD_HOST_DEVICE result_t<Fold> result(const acc_t<Quick>& acc) const {
    return result_from(fold, this->inner.widen(acc));
  }
};

template <side Side, class Init, class Inner>
struct with_init_fold : wrapper<Inner> {
  using acc_type = acc_t<Inner>;
  static_assert(std::is_constructible_v<acc_type, const Init&> || (is_number<acc_type> && is_number<Init>),
                "warpfold: the initial value does not convert to the reducer's accumulator");
  static constexpr bool has_identity = true;
  static constexpr bool has_init = true;

  Init init;

  WARPFOLD_HOST_DEVICE with_init_fold(const Inner& fold, const Init& value) : wrapper<Inner>(fold), init(value) {}

  WARPFOLD_HOST_DEVICE acc_type seed(const acc_type& acc) const {
    return this->inner(cast<Side, acc_type>(init), this->inner.seed(acc));
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const {
    if constexpr (Inner::has_init) {
      return this->inner(cast<Side, acc_type>(init), this->inner.identity());
    } else {
      return cast<Side, acc_type>(init);
    }
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return seeded_quick<with_init_fold, quick_t<Inner>>(*this, this->inner.quick(first_index));
  }
};

template <class Reducer, class Init>
struct with_init_reducer : builtin {
  Reducer inner;
  Init init;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class OuterInit>
  WARPFOLD_HOST_DEVICE auto bind() const {
    using widest = widened_t<Init, OuterInit>;
    using inner_fold = fold_t<Side, Reducer, Item, widest>;
    // A sum wraps alike in either signedness, but to min and max a wrapped value is another value.
    constexpr integer_join join = inner_fold::hardware_join;
    if constexpr ((join == integer_join::min || join == integer_join::max) && is_integer<Init> &&
                  is_signed_integer<Init> != is_signed_integer<acc_t<inner_fold>>) {
      require_argument(is_negative(init) == is_negative(convert<acc_t<inner_fold>>(init)),
                       "warpfold: the initial value of min or max changes its sign in the items' type");
    }
    return with_init_fold<Side, Init, inner_fold>{make_fold<Side, Item, widest>(inner), init};
  }
};

}  // namespace detail

/// `reducer` with the accumulator `init` joined once on the left, before `finish`; `init` also stands for an empty
/// input. A wider number widens an arithmetic accumulator; a narrower one never narrows it.
WARPFOLD_EITHER_SIDE
template <class Reducer, class Init>
WARPFOLD_HOST_DEVICE auto with_init(Reducer reducer, Init init) {
  // The value belongs to the innermost reducer, whose accumulator it is.
  if constexpr (std::is_base_of_v<detail::adaptor, Reducer>) {
    return reducer.around(with_init(reducer.inner, init));
  } else if constexpr (std::is_base_of_v<detail::takes_own_init, Reducer>) {
    return reducer.starting_from(init);
  } else {
    return detail::with_init_reducer<Reducer, Init>{{}, reducer, init};
  }
}

}  // namespace warpfold
