// fuse: several reducers in one pass.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/reducers/with_init.hpp>

namespace warpfold {
namespace detail {

template <class... T>
WARPFOLD_HOST_DEVICE cuda::std::tuple<T...> tuple_of(const T&... parts) {
  return cuda::std::tuple<T...>(parts...);
}

template <class Item, class Indices, class... Folds>
class fused_gatherer;  // In `gatherers.cuh`.

template <class Item, class Indices, class... Folds>
struct fused_fold;

template <class Item, std::size_t... I, class... Folds>
// NOLINTNEXTLINE(misc-multiple-inheritance)
struct fused_fold<Item, std::index_sequence<I...>, Folds...> : basic_fold<Item, cuda::std::tuple<acc_t<Folds>...>>,
                                                               fused_part<I, Folds>... {
  using acc_type = cuda::std::tuple<acc_t<Folds>...>;
  using result_type = cuda::std::tuple<result_t<Folds>...>;
  using doubts = cuda::std::tuple<typename Folds::doubts...>;
  using gatherer_type = fused_gatherer<Item, std::index_sequence<I...>, Folds...>;
  using bin_type = fused_bin<acc_type, std::index_sequence<I...>, typename Folds::bin_type...>;
  static_assert(sizeof(acc_type) <= 1024,
                "warpfold: the accumulators of fuse or elementwise must not exceed 1 KiB together");

  static constexpr bool has_identity = (Folds::has_identity && ...);
  static constexpr bool has_init = (Folds::has_init || ...);
  static constexpr bool uses_index = (Folds::uses_index || ...);
  static constexpr bool costly = (Folds::costly || ...);
  static constexpr bool symmetric = (Folds::symmetric && ...);
  static constexpr bool order_free = (Folds::order_free && ...);
  static constexpr bool declared_commutative =
      (Folds::declared_commutative || ...) && ((Folds::declared_commutative || Folds::symmetric) && ...);
  static constexpr bool has_quick = (Folds::has_quick || ...);
  static constexpr bool has_add = (Folds::has_add || ...);
  // A second gatherer would want the shared memory of the first. The other parts gather in registers.
  static constexpr bool has_gatherer = order_free && (int{Folds::has_gatherer} + ...) == 1 &&
                                       ((Folds::has_gatherer || sizeof(acc_t<Folds>) <= 32) && ...);
  static constexpr bool has_bin = (Folds::has_bin && ...);
  static constexpr bool has_neutral = (Folds::has_neutral && ...);
  static constexpr bool can_fail = (Folds::can_fail || ...);

  WARPFOLD_HOST_DEVICE acc_type lift(const Item& item, std::int64_t index) const {
    return acc_type(part_of<I>(*this).lift(item, index)...);
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return acc_type(part_of<I>(*this)(cuda::std::get<I>(a), cuda::std::get<I>(b))...);
  }
  WARPFOLD_HOST_DEVICE acc_type seed(const acc_type& acc) const {
    return acc_type(part_of<I>(*this).seed(cuda::std::get<I>(acc))...);
  }
  WARPFOLD_HOST_DEVICE result_type finish(const acc_type& acc) const {
    return result_type(part_of<I>(*this).finish(cuda::std::get<I>(acc))...);
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return acc_type(part_of<I>(*this).identity()...); }

  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const {
    return fused_fold<Item, std::index_sequence<I...>, quick_t<Folds>...>{
        {}, {quick_of(part_of<I>(*this), first_index)}...};
  }
  WARPFOLD_HOST_DEVICE void add(acc_type& acc, const Item& item, std::int64_t index) const {
    (add_item<Folds, true>(part_of<I>(*this), cuda::std::get<I>(acc), item, index), ...);
  }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const Item& item, std::int64_t index) const {
    (add_to_bin(part_of<I>(*this), bin_type::template part<I>(at), item, index), ...);
  }
  WARPFOLD_DEVICE gatherer_type gatherer() const { return gatherer_type(part_of<I>(*this)...); }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return acc_type(part_of<I>(*this).neutral()...); }

  // A fusion of quick folds is a quick fold.
  WARPFOLD_HOST_DEVICE auto widen(const acc_type& acc) const {
    return tuple_of(part_of<I>(*this).widen(cuda::std::get<I>(acc))...);
  }
  WARPFOLD_HOST_DEVICE auto result(const acc_type& acc) const {
    return tuple_of(part_of<I>(*this).result(cuda::std::get<I>(acc))...);
  }
  WARPFOLD_HOST_DEVICE bool holds(const acc_type& acc) const {
    return (holds_for(part_of<I>(*this), cuda::std::get<I>(acc)) && ...);
  }
};

template <class Indices, class... Reducers>
struct fused_reducer;

template <class Init>
using tuple_size_t = decltype(cuda::std::tuple_size<Init>::value);

template <class Init>
WARPFOLD_HOST_DEVICE constexpr std::size_t elements_of() {
  if constexpr (compiles<tuple_size_t, Init>) {
    return cuda::std::tuple_size<Init>::value;
  } else {
    return 0;
  }
}

template <std::size_t... I, class... Reducers>
struct fused_reducer<std::index_sequence<I...>, Reducers...> : takes_own_init {
  struct parts_type : fused_part<I, Reducers>... {};  // NOLINT(misc-multiple-inheritance)
  parts_type parts;

  WARPFOLD_EITHER_SIDE
  template <side Side, class Item, class Init>
  WARPFOLD_HOST_DEVICE auto bind() const {
    return fused_fold<Item, std::index_sequence<I...>, fold_t<Side, Reducers, Item>...>{
        {}, {make_fold<Side, Item>(part_of<I>(parts))}...};
  }

  WARPFOLD_EITHER_SIDE
  template <class Init>
  WARPFOLD_HOST_DEVICE auto starting_from(const Init& init) const {
    static_assert(elements_of<Init>() == sizeof...(I),
                  "warpfold: the initial value of fuse is a cuda::std::tuple with one element for each reducer");
    return fused_reducer<std::index_sequence<I...>, decltype(with_init(part_of<I>(parts), cuda::std::get<I>(init)))...>{
        {}, {{with_init(part_of<I>(parts), cuda::std::get<I>(init))}...}};
  }
};

}  // namespace detail

/// A `cuda::std::tuple` of each reducer's result, with the bits that it would give alone. `with_init` on it takes a
/// tuple too, and gives each reducer its element.
WARPFOLD_EITHER_SIDE
template <class... Reducers>
WARPFOLD_HOST_DEVICE detail::fused_reducer<std::index_sequence_for<Reducers...>, Reducers...> fuse(
    Reducers... reducers) {
  static_assert(sizeof...(Reducers) > 0, "warpfold: fuse needs a reducer");
  return {{}, {{reducers}...}};
}

}  // namespace warpfold
