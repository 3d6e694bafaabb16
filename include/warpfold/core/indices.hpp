// The indices of `reduce_by_index`. Each names a bin: the place of one result.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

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
