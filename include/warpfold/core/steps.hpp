// The optional steps that make a fold faster. Each gives the bits of the plain tree, and adaptors forward them all.
// Kernels reach them through the functions here, which fall back to the plain steps.
//
//   fold.quick(first_index)       a quick fold, see below
//   fold.add(acc, item, index)    `acc = fold(acc, fold.lift(item, index))` for less, if `has_add`
//   fold.gatherer()               a whole block adds items in shared memory, if `has_gatherer`
//   fold.add_to(bin, item, index) many threads add to one accumulator by atomics, if `has_bin`: see `bins.hpp`
//   fold.neutral()                an accumulator whose join, on either side, changes no bit, if `has_neutral`
//   fold.is_empty(acc)            whether `acc` joins nothing but neutral ones, if `counts_items`
//   fold.score(acc)               if `has_score`, a join only picks the operand with the higher 32-bit score, or among
//   fold.place(acc)               equal ones that with the lower place, which is an unsigned integer
//
// A quick fold stands in for its fold on a stretch of up to `quick_items` items, whose indices lie from
// `first_index` to below `first_index + quick_items`. Knowing that, it can do with a smaller accumulator or a cheaper
// join. Its joins must keep their order unless it is `order_free` itself. Besides `lift` and the join, it has:
//
//   quick.widen(acc)     the fold's own accumulator for the same items
//   quick.result(acc)    `result_from(fold, quick.widen(acc))`, perhaps for less
//   quick.holds(acc)     whether those two may be used, if `can_fail`. If not, the fold itself must redo the stretch
//
// All threads of a block of whole warps, at most `max_threads`, make a gatherer together and then call:
//
//   gatherer.add(item, index)    for up to `gatherer.capacity()` items in all, spread evenly over the threads
//   gatherer.drain()             gives thread 0 their accumulator; requires an item. The barriers are inside
#pragma once

#include <warpfold/core/bins.hpp>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

inline constexpr int quick_items_log2 = 16;
inline constexpr int quick_items = 1 << quick_items_log2;

/// What a quick fold that is made of the fold `Steps` starts from: it has no further shortcuts, and no initial value.
template <class Steps>
struct basic_quick : wrapper<Steps> {
  using result_type = acc_t<Steps>;
  using gatherer_type = void;
  static constexpr bool has_identity = false;
  static constexpr bool has_init = false;
  static constexpr bool has_quick = false;
  static constexpr bool has_gatherer = false;

  WARPFOLD_HOST_DEVICE explicit basic_quick(const Steps& steps) : wrapper<Steps>(steps) {}
  WARPFOLD_HOST_DEVICE const result_type& seed(const result_type& acc) const { return acc; }
  WARPFOLD_HOST_DEVICE result_type finish(const result_type& acc) const { return acc; }
};

/// `Fold` as its own quick fold.
template <class Fold>
struct plain_quick : basic_quick<Fold> {
  WARPFOLD_HOST_DEVICE explicit plain_quick(const Fold& fold) : basic_quick<Fold>(fold) {}
  WARPFOLD_HOST_DEVICE acc_t<Fold> widen(const acc_t<Fold>& acc) const { return acc; }
  WARPFOLD_HOST_DEVICE result_t<Fold> result(const acc_t<Fold>& acc) const { return result_from(this->inner, acc); }
};

/// The fold `Small` as the quick fold of `Fold`. Neither has any state, and `Fold::widened(acc)` converts.
template <class Fold, class Small>
struct small_quick : basic_quick<Small> {
  WARPFOLD_HOST_DEVICE small_quick() : basic_quick<Small>(Small{}) {}
  WARPFOLD_HOST_DEVICE acc_t<Fold> widen(const acc_t<Small>& acc) const { return Fold::widened(acc); }
  WARPFOLD_HOST_DEVICE result_t<Fold> result(const acc_t<Small>& acc) const { return Fold{}.finish(widen(acc)); }
};

template <class Fold>
WARPFOLD_HOST_DEVICE auto quick_of(const Fold& fold, [[maybe_unused]] std::int64_t first_index) {
  if constexpr (Fold::has_quick) {
    return fold.quick(first_index);
  } else {
    return plain_quick<Fold>(fold);
  }
}

template <class Fold>
using quick_t = decltype(quick_of(cuda::std::declval<const Fold&>(), 0));

/// `quick.holds(acc)`, for any quick fold.
template <class Quick>
WARPFOLD_HOST_DEVICE bool holds_for([[maybe_unused]] const Quick& quick, [[maybe_unused]] const acc_t<Quick>& acc) {
  if constexpr (Quick::can_fail) {
    return quick.holds(acc);
  } else {
    return true;
  }
}

/// Joins one more item on the right of `acc`. A fold's `add` may round otherwise, so it needs `OrderFree`.
template <class Fold, bool OrderFree = Fold::order_free>
WARPFOLD_HOST_DEVICE void add_item(const Fold& fold, acc_t<Fold>& acc, const typename Fold::item_type& item,
                                   std::int64_t index) {
  if constexpr (Fold::has_add && OrderFree) {
    fold.add(acc, item, index);
  } else {
    overwrite(acc, fold(acc, fold.lift(item, index)));
  }
}

}  // namespace warpfold::detail
