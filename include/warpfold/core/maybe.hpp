// Accumulators that may hold nothing, so that no operator needs an identity.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>

namespace warpfold::detail {

template <class Acc>
struct maybe {
  cell<Acc> held;
  bool present = false;
};

template <class Fold, class Inner>
class maybe_gatherer;  // In `reducers/gatherers.cuh`.

template <class Fold>
struct maybe_quick;

/// `Fold` over accumulators that may be absent. Absent ones are struck out of the tree.
template <class Fold>
struct maybe_fold : basic_fold<typename Fold::item_type, maybe<acc_t<Fold>>> {
  using item_type = typename Fold::item_type;
  using acc_type = maybe<acc_t<Fold>>;
  using result_type = result_t<Fold>;
  using doubts = typename Fold::doubts;
  using gatherer_type = maybe_gatherer<Fold, typename Fold::gatherer_type>;
  using bin_type = maybe_bin<acc_type, typename Fold::bin_type>;
  static constexpr bool has_identity = true;
  static constexpr bool uses_index = Fold::uses_index;
  static constexpr bool costly = Fold::costly;
  static constexpr bool symmetric = Fold::symmetric;
  static constexpr bool order_free = Fold::order_free;
  static constexpr bool declared_commutative = Fold::declared_commutative;
  static constexpr bool has_quick = Fold::has_quick || Fold::has_neutral;
  static constexpr bool has_add = Fold::has_add;
  static constexpr bool has_gatherer = Fold::has_gatherer;
  static constexpr bool has_bin = Fold::has_bin;
  static constexpr bool has_neutral = true;
  static constexpr bool counts_items = true;

  Fold inner;

  WARPFOLD_HOST_DEVICE explicit maybe_fold(const Fold& fold) : inner(fold) {}
  WARPFOLD_HOST_DEVICE acc_type lift(const item_type& item, std::int64_t index) const {
    return {inner.lift(item, index), true};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    acc_type joined = a;
    if (a.present && b.present) {
      joined.held = inner(a.held.value, b.held.value);
    } else if (b.present) {
      joined = b;
    }
    return joined;
  }
  WARPFOLD_HOST_DEVICE result_type finish(const acc_type& acc) const {
    return acc.present ? result_from(inner, acc.held.value) : empty_result_or_fail(inner);
  }
  WARPFOLD_HOST_DEVICE acc_type identity() const { return {}; }

  WARPFOLD_HOST_DEVICE acc_type neutral() const { return {}; }
  WARPFOLD_HOST_DEVICE bool is_empty(const acc_type& acc) const { return !acc.present; }
  WARPFOLD_HOST_DEVICE void add(acc_type& acc, const item_type& item, std::int64_t index) const {
    if (acc.present) {
      inner.add(acc.held.value, item, index);
    } else {
      acc = lift(item, index);
    }
  }
  WARPFOLD_HOST_DEVICE auto quick(std::int64_t first_index) const { return maybe_quick<Fold>(inner, first_index); }
  template <class Place>
  WARPFOLD_DEVICE void add_to(const Place& at, const item_type& item, std::int64_t index) const {
    inner.add_to(at, item, index);
  }
  WARPFOLD_DEVICE gatherer_type gatherer() const { return gatherer_type(inner); }
};

/// Unlike in a `maybe`, an absent accumulator here is the neutral one, so joins need no branch.
template <class Acc>
struct flagged {
  Acc value;
  std::uint32_t present;
};

template <class Quick>
struct flagged_fold : basic_fold<typename Quick::item_type, flagged<acc_t<Quick>>> {
  using acc_type = flagged<acc_t<Quick>>;
  static constexpr bool uses_index = Quick::uses_index;
  static constexpr bool costly = Quick::costly;
  static constexpr bool symmetric = Quick::symmetric;
  static constexpr bool order_free = Quick::order_free;
  static constexpr bool has_neutral = true;
  static constexpr bool counts_items = true;

  Quick inner;

  WARPFOLD_HOST_DEVICE explicit flagged_fold(const Quick& quick) : inner(quick) {}
  WARPFOLD_HOST_DEVICE acc_type lift(const typename Quick::item_type& item, std::int64_t index) const {
    return {inner.lift(item, index), 1};
  }
  WARPFOLD_HOST_DEVICE acc_type operator()(const acc_type& a, const acc_type& b) const {
    return {inner(a.value, b.value), a.present | b.present};
  }
  WARPFOLD_HOST_DEVICE acc_type neutral() const { return {inner.neutral(), 0}; }
  WARPFOLD_HOST_DEVICE bool is_empty(const acc_type& acc) const { return acc.present == 0; }
};

/// The cheapest fold that does what `Quick` does, and can tell that it saw no item.
template <class Quick>
using emptiable_t = std::conditional_t<Quick::counts_items, Quick,
                                       std::conditional_t<Quick::has_neutral, flagged_fold<Quick>, maybe_fold<Quick>>>;

template <class Fold>
struct maybe_quick : basic_quick<emptiable_t<quick_t<Fold>>> {
  using quick_type = quick_t<Fold>;
  using steps = emptiable_t<quick_type>;
  static constexpr bool can_fail = quick_type::can_fail;

  Fold fold;
  quick_type held_quick;

  WARPFOLD_HOST_DEVICE maybe_quick(const Fold& whole, std::int64_t first_index)
      : basic_quick<steps>(steps(quick_of(whole, first_index))),
        fold(whole),
        held_quick(quick_of(whole, first_index)) {}

  WARPFOLD_HOST_DEVICE maybe<acc_t<Fold>> widen(const acc_t<steps>& acc) const {
    if (this->is_empty(acc)) return {};
    return {held_quick.widen(held(acc)), true};
  }
  WARPFOLD_HOST_DEVICE result_t<Fold> result(const acc_t<steps>& acc) const {
    return this->is_empty(acc) ? empty_result_or_fail(fold) : held_quick.result(held(acc));
  }
  WARPFOLD_HOST_DEVICE bool holds(const acc_t<steps>& acc) const {
    return this->is_empty(acc) || held_quick.holds(held(acc));
  }

 private:
  static WARPFOLD_HOST_DEVICE const acc_t<quick_type>& held(const acc_t<steps>& acc) {
    if constexpr (quick_type::counts_items) {
      return acc;
    } else if constexpr (quick_type::has_neutral) {
      return acc.value;
    } else {
      return acc.held.value;
    }
  }
};

}  // namespace warpfold::detail
