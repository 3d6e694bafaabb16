// Rows in the order of their bins, of which only the positions were sorted.
#pragma once

#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// Its items are those of `Inner`, each with the index that `Inner` gets for it.
template <class Inner, class Position, class Item = cuda::std::tuple<typename Inner::item_type, Position>>
struct positioned_fold : wrapper<Inner, Item> {
  using gatherer_type = void;
  static constexpr bool uses_index = false;
  /// A quick fold needs indices that lie close together.
  static constexpr bool has_quick = false;
  static constexpr bool has_gatherer = false;

  WARPFOLD_HOST_DEVICE explicit positioned_fold(const Inner& fold) : wrapper<Inner, Item>(fold) {}

  WARPFOLD_HOST_DEVICE acc_t<Inner> lift(const Item& item, std::int64_t /*index*/) const {
    return this->inner.lift(cuda::std::get<0>(item), cuda::std::get<1>(item));
  }
  WARPFOLD_HOST_DEVICE void add(acc_t<Inner>& acc, const Item& item, std::int64_t /*index*/) const {
    this->inner.add(acc, cuda::std::get<0>(item), cuda::std::get<1>(item));
  }
};

/// A fold and its rows, which are those at `positions` of the `count` in `rows`. To `fold`, a row's index is its
/// position.
template <class Fold, class Rows, class Position>
auto binned_rows(const Fold& fold, const Rows& rows, std::int64_t count, const Position* positions) {
  const gathered_rows<Rows, const Position*> sorted{rows, count, positions};
  if constexpr (Fold::uses_index) {
    return cuda::std::make_pair(positioned_fold<Fold, Position>(fold),
                                zip_rows(sorted, strided_rows<const Position*>{positions, 1, 0}));
  } else {
    return cuda::std::make_pair(fold, sorted);
  }
}

}  // namespace warpfold::detail
