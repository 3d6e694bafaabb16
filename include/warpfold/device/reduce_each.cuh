// device::reduce_each: one result for each range of a list.
#pragma once

#include <cstddef>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/access.hpp>
#include <warpfold/device/detail/ranges.cuh>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/known_memory.hpp>
#include <warpfold/runtime/range_checks.hpp>

namespace warpfold::device {
inline namespace WARPFOLD_ABI {

/// Enqueues the reduction of each of `ranges` to its place in `out`, with the bits that `device::reduce` gives for it.
/// `ranges` is a container on the host, of ranges on the device. The container is not needed after the call returns.
template <class Ranges, class Out, class Reducer>
void reduce_each(const Ranges& ranges, Out&& out, const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  const auto fold = make_fold<side::gpu, listed_item_t<Ranges>>(reducer);
  const auto results = gpu_output(out, "output", ctx.stream());
  runtime::known_memory memory;
  const auto inputs = checked_ranges(ranges, results, fold, [&](const auto& each) {
    const auto input = range(gpu_begin(each), size_of(each));
    memory.require_reachable(input, "input", ctx.stream());
    return as_input(input, ctx);
  });
  enqueue_ranges(fold, inputs, checked(results.first, ctx.faults()), ctx);
}

/// The same for ranges in braces, such as `{range(a, m), range(b, n)}`.
template <class Range, std::size_t Count, class Out, class Reducer>
void reduce_each(Range (&&ranges)[Count], Out&& out, const Reducer& reducer, const context& ctx = {}) {
  device::reduce_each(detail::braced_ranges(ranges), out, reducer, ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::device
