// From the user's ranges to checked ones that a kernel can use.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/unwrap.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/reach.hpp>

namespace warpfold::detail {

/// Inputs are read through pointers to const, so that const and mutable ranges share their kernels.
template <class Iterator>
auto read_only(const Iterator& iterator) {
  if constexpr (std::is_pointer_v<Iterator>) {
    return static_cast<const std::remove_pointer_t<Iterator>*>(iterator);
  } else if constexpr (is_nullable<Iterator>) {
    return nullable_iterator<decltype(read_only(iterator.values))>{read_only(iterator.values), iterator.valid};
  } else {
    return iterator;
  }
}

inline namespace WARPFOLD_ABI {

/// `role` names the argument in an error message.
template <class Range>
auto gpu_output(Range& out, const char* role, cudaStream_t stream) {
  const auto checked = range(gpu_begin(out), size_of(out));
  runtime::require_reachable(checked, role, stream);
  return checked;
}

/// A `gather` in `checked` reports its faults to `ctx`. In a waiting call, that must be the `waiting_call`'s context.
template <class Iterator>
auto as_input(iterator_range<Iterator> checked, [[maybe_unused]] const context& ctx) {
  if constexpr (has_gather<Iterator>) send_faults(checked.first, ctx.faults());
  return range(read_only(checked.first), checked.length);
}

template <class Range>
auto gpu_input(const Range& in, const char* role, const context& ctx) {
  return as_input(gpu_output(in, role, ctx.stream()), ctx);
}

/// For an output that is one iterator.
template <class Iterator>
auto gpu_single_output(const Iterator& out, const char* role, cudaStream_t stream) {
  static_assert(!is_range<const Iterator>, "warpfold: this output is one iterator, not a range: pass its begin()");
  const auto one = range(detail::unwrap(out), 1);
  return gpu_output(one, role, stream);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
