// Rows in the order of their bins, of which only the positions were sorted.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/rows.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/reducers/moved.hpp>

namespace warpfold::detail {

/// A fold and its rows, which are those at `positions` of the `count` in `rows`. To `fold`, a row's index is its
/// position.
template <class Fold, class Rows, class Position>
auto binned_rows(const Fold& fold, const Rows& rows, std::int64_t count, const Position* positions) {
  const gathered_rows<Rows, const Position*> sorted{rows, count, positions};
  if constexpr (Fold::uses_index) {
    return cuda::std::make_pair(moved_fold<Fold, item_and_position<typename Fold::item_type, Position>>(fold, {}),
                                zip_rows(sorted, strided_rows<const Position*>{positions, 1, 0}));
  } else {
    return cuda::std::make_pair(fold, sorted);
  }
}

}  // namespace warpfold::detail
