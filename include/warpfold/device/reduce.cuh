// device::reduce and reduce_into: one result for a whole range.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/kernels/whole/length.cuh>
#include <warpfold/laws/report.hpp>
#include <warpfold/laws/spot_check.cuh>
#include <warpfold/reducers/arithmetic.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/arguments.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/stream.hpp>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold {
namespace detail {
inline namespace WARPFOLD_ABI {

template <class Fold, class Items, class Length, class Out>
void enqueue_whole(const Fold& fold, const Items& items, const Length& length, const Out& out, const context& ctx) {
  runtime::scratch_layout layout;
  const whole_plan<Fold, Items> plan(length.capacity, layout);
  const runtime::scratch scratch(layout, ctx);
  plan.enqueue(fold, items, length, out, scratch, ctx.stream());
}

template <class Fold, class Items>
result_t<Fold> await_whole(const Fold& fold, const Items& items, std::int64_t n, const context& ctx) {
  runtime::waiting_call<result_t<Fold>> call(ctx);
  const fault_sink faults = call.ctx().faults();
  enqueue_whole(fold, reporting_to(faults, items), known_length{n}, checked(call.result(), faults), call.ctx());
  return call.wait();
}

template <class Fold, class Items>
result_t<Fold> await_checked_whole(const Fold& fold, const Items& items, std::int64_t n, const context& ctx) {
  spot_check<Fold> check(fold, items, n, ctx);
  const result_t<Fold> result = await_whole(fold, items, n, ctx);
  check.require_passed();
  return result;
}

}  // namespace WARPFOLD_ABI
}  // namespace detail

namespace device {
inline namespace WARPFOLD_ABI {

/// Reduces `in`, in order, and waits for the result. An operator of the user's own with an arithmetic accumulator is
/// spot-checked on the way: `law_error` is thrown if it is found not to be associative.
template <class Range, class Reducer>
auto reduce(const Range& in, const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  auto fold = make_fold<side::gpu, item_t<const Range>>(reducer);
  const auto [items, n] = gpu_input(in, "input", ctx);
  require_items_or_identity(fold, n);
  runtime::require_waitable(ctx.stream());
  if constexpr (needs_spot_check<decltype(fold)>) {
    return await_checked_whole(fold, items, n, ctx);
  } else {
    return await_whole(fold, items, n, ctx);
  }
}

/// Only names the mistake in a call of Thrust's or CUB's shape. That includes a literal `0` after the reducer, which
/// could be meant as an initial value or as the default stream.
template <class First, class Second, class Third, class... Rest,
          std::enable_if_t<sizeof...(Rest) != 0 || !std::is_convertible_v<const Third&, context>, int> = 0>
int reduce(const First& /*first*/, const Second& /*second*/, const Third& /*third*/, const Rest&... /*rest*/) {
  static_assert(detail::is_range<const First>,
                "warpfold: reduce takes one range, not iterators or a length: pass range(first, n)");
  static_assert(!detail::is_range<const First>,
                "warpfold: pass an initial value as with_init(op, init), and the default stream as nullptr");
  return 0;
}

/// Enqueues the reduction of `in` to `*out`. It never waits, and can be captured in a graph.
template <class Range, class Out, class Reducer>
void reduce_into(const Range& in, Out out, const Reducer& reducer, const context& ctx = {}) {
  using namespace detail;
  const auto fold = make_fold<side::gpu, item_t<const Range>>(reducer);
  const auto input = gpu_input(in, "input", ctx);
  const auto output = gpu_single_output(out, "output", ctx.stream());
  require_items_or_identity(fold, input.length);
  require_apart(output, input);
  if constexpr (std::is_same_v<Reducer, count>) {  // The one result that the host knows.
    require_argument(output_holds<decltype(output.first)>(input.length), message_of(fault::narrow_output));
  }
  enqueue_whole(fold, input.first, known_length{input.length}, checked(output.first, ctx.faults()), ctx);
}

/// Likewise only names the mistake of a number after the reducer.
template <class Range, class Out, class Reducer, class Number, class... Rest,
          std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
void reduce_into(const Range& /*in*/, Out /*out*/, const Reducer& /*reducer*/, Number /*init*/,
                 const Rest&... /*rest*/) {
  static_assert(!std::is_arithmetic_v<Number>,
                "warpfold: pass an initial value as with_init(op, init), and the default stream as nullptr");
}

/// The same for `range(first, count, capacity)`, whose length an earlier kernel may write.
template <class Iterator, class CountIterator, class Out, class Reducer>
void reduce_into(const device_length_range<Iterator, CountIterator>& in, Out out, const Reducer& reducer,
                 const context& ctx = {}) {
  using namespace detail;
  auto fold = make_fold<side::gpu, value_t<Iterator>>(reducer);
  static_assert(require_identity<decltype(fold)>());
  const auto input = gpu_input(range(in.first, in.capacity), "input", ctx);
  auto count = gpu_input(range(in.count, 1), "length", ctx);
  const auto output = gpu_single_output(out, "output", ctx.stream());
  require_apart(output, input, count);
  const fault_sink faults = ctx.faults();
  enqueue_whole(fold, input.first, length_on_device<decltype(count.first)>{in.capacity, count.first, faults},
                checked(output.first, faults), ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace device
}  // namespace warpfold
