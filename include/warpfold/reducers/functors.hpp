// The standard functors, each replaced by the built-in that does the same in the functor's own accumulator type.
// That gives them the fast paths and the same bits everywhere, and lets the GPU run the `std::` ones.
#pragma once

#include <cuda/std/functional>
#include <cuda/std/version>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/arithmetic.hpp>
#include <warpfold/reducers/builtin.hpp>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/reducers/logic.hpp>

// libstdc++ has the functors in a header of their own. The rest of <functional> takes a twentieth of a sum's build.
#if defined(__GLIBCXX__) && !defined(__CUDACC_RTC__)
#include <bits/stl_function.h>
#elif !defined(__CUDACC_RTC__)
#include <functional>
#endif
#if CCCL_VERSION >= 2008000
#include <cuda/functional>
#endif
// Later, Thrust's functors are those of libcu++.
#if CCCL_VERSION < 3000000 && defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <thrust/functional.h>
#endif

namespace warpfold::detail {

template <class Acc>
using adding = arithmetic<operation::add, Acc>;
template <class Acc>
using multiplying = arithmetic<operation::multiply, Acc>;
template <class Acc>
using anding = bitwise<integer_join::bit_and, Acc>;
template <class Acc>
using oring = bitwise<integer_join::bit_or, Acc>;
template <class Acc>
using xoring = bitwise<integer_join::bit_xor, Acc>;
template <class Acc>
using requiring_all = all;
template <class Acc>
using requiring_any = any;

/// A `minimum` or `maximum` functor on other items than integers. What it makes of NaN, of zeros and of equal items
/// differs from `min` and `max`, and between releases, so it does the joins itself, in the tree's order.
template <side Side, extreme Which, template <class> class Functor, class Item, class T>
struct chooser_fold : extreme_fold<Side, Which, Item, T> {
  using acc_type = native_t<T>;
  static constexpr bool symmetric = false;
  static constexpr bool order_free = false;
  static constexpr bool has_bin = false;
  static constexpr bool has_neutral = false;

  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    if constexpr (!is_number<T>) {
      // The functor would hide from `perform` an `operator<` that this side cannot call.
      static_cast<void>(beats<Side, Which>(a, b));
    }
    const Functor<acc_type> choose{};
    return perform<Side, acc_type, verb::call>(choose, a, b);
  }
};

template <extreme Which, template <class> class Functor>
struct chooser {
  template <class Acc>
  struct in : builtin {
    template <side Side, class Item, class Init>
    WARPFOLD_HOST_DEVICE auto bind() const {
      using type = widened_t<Acc, Init>;
      if constexpr (is_integer<type> || is_16_bit_pair<type>) {
        return make_extreme_fold<Side, Which, Item, type>();
      } else {
        return chooser_fold<Side, Which, Functor, Item, type>{};
      }
    }
  };
};

/// Stands for a functor whose parameters are `T`; for `void`, one that takes any items, and promotes small integers if
/// it `Promotes`.
template <template <class> class Builtin, class T, bool Promotes>
struct functor_twin : builtin {
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    static_assert(!narrows<Item, T>(), "warpfold: the operator narrows the items: its parameters must hold them");
    constexpr bool promoted = Promotes && is_integer<Item> && sizeof(Item) < sizeof(int);
    using acc = std::conditional_t<std::is_void_v<T>, std::conditional_t<promoted, int, Item>, T>;
    return Builtin<acc>{}.template bind<Side, Item, Init>();
  }
};

/// The built-in that stands for `Op`, or `void`.
template <class Op>
struct twin_of : type_is<void> {};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPFOLD_TWIN(functor, builtin, promotes) \
  template <class T>                              \
  struct twin_of<functor<T>> : type_is<functor_twin<builtin, T, promotes>> {};

#define WARPFOLD_STANDARD_TWINS(space)                    \
  WARPFOLD_TWIN(space::plus, adding, true)                \
  WARPFOLD_TWIN(space::multiplies, multiplying, true)     \
  WARPFOLD_TWIN(space::bit_and, anding, true)             \
  WARPFOLD_TWIN(space::bit_or, oring, true)               \
  WARPFOLD_TWIN(space::bit_xor, xoring, true)             \
  WARPFOLD_TWIN(space::logical_and, requiring_all, false) \
  WARPFOLD_TWIN(space::logical_or, requiring_any, false)

#define WARPFOLD_CHOOSER_TWIN(functor, which) \
  template <class T>                          \
  struct twin_of<functor<T>> : type_is<functor_twin<chooser<which, functor>::in, T, false>> {};
// NOLINTEND(bugprone-macro-parentheses)

#ifndef __CUDACC_RTC__
WARPFOLD_STANDARD_TWINS(::std)
#endif
WARPFOLD_STANDARD_TWINS(::cuda::std)
#if CCCL_VERSION >= 2008000
WARPFOLD_CHOOSER_TWIN(::cuda::minimum, extreme::least)
WARPFOLD_CHOOSER_TWIN(::cuda::maximum, extreme::greatest)
#endif
#if CCCL_VERSION < 3000000 && defined(__CUDACC__) && !defined(__CUDACC_RTC__)
WARPFOLD_STANDARD_TWINS(::thrust)
WARPFOLD_CHOOSER_TWIN(::thrust::minimum, extreme::least)
WARPFOLD_CHOOSER_TWIN(::thrust::maximum, extreme::greatest)
#endif

#undef WARPFOLD_CHOOSER_TWIN
#undef WARPFOLD_STANDARD_TWINS
#undef WARPFOLD_TWIN

}  // namespace warpfold::detail
