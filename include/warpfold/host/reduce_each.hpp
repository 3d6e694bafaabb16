// host::reduce_each: the GPU's bits on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/host/tree.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/range_checks.hpp>

namespace warpfold::host {

/// As `device::reduce_each`, on one CPU thread.
template <class Ranges, class Out, class Reducer>
void reduce_each(const Ranges& ranges, Out&& out, const Reducer& reducer) {
  using namespace detail;
  const auto fold = make_fold<side::host, listed_item_t<Ranges>>(reducer);
  const auto results = view_of(out);
  std::int64_t place = 0;
  for (const auto& each : checked_ranges(ranges, results, fold, [](const auto& in) { return view_of(in); })) {
    store<side::host>(checked(results.first, {}), place++, result_of_group(fold, each.first, each.length));
  }
}

template <class Range, std::size_t Count, class Out, class Reducer>
void reduce_each(Range (&&ranges)[Count], Out&& out, const Reducer& reducer) {
  host::reduce_each(detail::braced_ranges(ranges), out, reducer);
}

}  // namespace warpfold::host
