// The indices of `reduce_by_index`. Each names a bin: the place of one result.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// The iterator whose item `i` is `i`.
template <class Integer>
struct counting {
  using value_type = Integer;
  std::int64_t first = 0;

  WARPFOLD_HOST_DEVICE counting operator+(std::int64_t n) const { return {first + n}; }
  WARPFOLD_HOST_DEVICE Integer operator*() const { return static_cast<Integer>(first); }
};

/// Kernels count bins in 32 bits.
WARPFOLD_HOST_DEVICE inline unsigned checked_bin_count(std::int64_t bins) {
  require_argument(bins <= std::int64_t{1} << 31, "warpfold: reduce_by_index takes at most 2^31 bins: use group_by");
  return static_cast<unsigned>(bins);
}

inline constexpr std::int64_t no_bin = -1;

/// The bin that `index` names. A null index names none, and nor does one out of range, which is a fault.
template <class Index>
WARPFOLD_HOST_DEVICE std::int64_t bin_of(const Index& index, std::int64_t bins, const fault_sink& faults) {
  if (!nulls<Index>::is_valid(index)) return no_bin;
  if (is_index_below(nulls<Index>::value(index), bins)) return convert<std::int64_t>(nulls<Index>::value(index));
  faults.report(fault::bad_index);
  return no_bin;
}

}  // namespace warpfold::detail
