// host::reduce_segments: the GPU's bits on the CPU.
#pragma once

#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/offsets.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/host/tree.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/group_checks.hpp>
#include <warpfold/runtime/row_views.hpp>

namespace warpfold {
namespace detail {

/// Checks all bounds, and then calls `reduce(segment, begin, length)` for each. Bad ones are the fault `bad`.
template <class Begins, class Ends, class Reduce>
void for_each_segment(const Begins& begins, const Ends& ends, std::int64_t segments, std::int64_t items, fault bad,
                      const Reduce& reduce) {
  for (std::int64_t s = 0; s < segments; ++s) {
    require_argument(are_valid_bounds(offset_at<side::host>(begins, s), offset_at<side::host>(ends, s), items),
                     message_of(bad));
  }
  for (std::int64_t s = 0; s < segments; ++s) {
    const std::int64_t begin = offset_at<side::host>(begins, s);
    reduce(s, begin, offset_at<side::host>(ends, s) - begin);
  }
}

/// The result for `item(0)` to `item(length - 1)`.
template <class Fold, class Item>
result_t<Fold> segment_result(const Fold& fold, std::int64_t length, const Item& item) {
  static_assert(require_identity<Fold>());
  const auto leaf = [&](std::int64_t i) { return fold.lift(item(i), i); };
  return length == 0 ? empty_result_or_fail(fold) : result_from(fold, tree_of(fold, leaf, 0, length));
}

/// For `for_each_segment`.
template <class Fold, class Items, class Out>
auto item_segments(const Fold& fold, const Items& items, const Out& out) {
  return [=](std::int64_t segment, std::int64_t begin, std::int64_t length) {
    const auto item = [&](std::int64_t i) { return read<side::host>(items, begin + i); };
    store<side::host>(checked(out, {}), segment, segment_result(fold, length, item));
  };
}

template <class Fold, class Rows, class Out>
auto row_segments(const Fold& fold, const Rows& rows, const Out& out, std::int64_t width) {
  return [=](std::int64_t segment, std::int64_t begin, std::int64_t length) {
    for (std::int64_t column = 0; column < width; ++column) {
      const auto item = [&](std::int64_t i) {
        bool is_bad = false;
        const auto row = rows.template locate<side::host>(begin + i, is_bad);
        require_argument(!is_bad, message_of(fault::bad_gather));
        return rows.template item<side::host>(row, column);
      };
      store<side::host>(checked(out.at(segment, column), {}), 0, segment_result(fold, length, item));
    }
  };
}

/// `bounds` are the ranges that `begins` and `ends` lie in.
template <class Values, class Begins, class Ends, class Out, class Reducer, class... Bounds>
void reduce_between(const Values& values, const Begins& begins, const Ends& ends, Out& out, const Reducer& reducer,
                    fault bad, const Bounds&... bounds) {
  const auto fold = make_fold<side::host, grouped_item_t<Values>>(reducer);
  if constexpr (takes_rows<Values, Out>) {
    const std::int64_t segments = segments_between(bounds...);
    if (!require_room_for_rows(values, out, segments, bounds...)) return;
    for_each_segment(begins, ends, segments, height_of(values), bad,
                     row_segments(fold, host_rows(values), host_rows(out), width_of(values)));
  } else {
    const auto items = view_of(values);
    const auto results = view_of(out);
    for_each_segment(begins, ends, checked_segment_count(items, bounds..., results), items.length, bad,
                     item_segments(fold, items.first, results.first));
  }
}

}  // namespace detail

namespace host {

/// As `device::reduce_segments`, on one CPU thread. Bad offsets give `std::invalid_argument`, with nothing written.
template <class Values, class Offsets, class Out, class Reducer>
void reduce_segments(const Values& values, const Offsets& offsets, Out&& out, const Reducer& reducer) {
  using namespace detail;
  const auto bounds = view_of(offsets);
  const auto ends = bounds.first + at_most(bounds.length, 1);
  reduce_between(values, bounds.first, ends, out, reducer, fault::bad_offsets, bounds);
}

/// The same for segments with their own begins and ends.
template <class Values, class Begins, class Ends, class Out, class Reducer>
void reduce_segments(const Values& values, const Begins& begins, const Ends& ends, Out&& out, const Reducer& reducer) {
  using namespace detail;
  const auto starts = view_of(begins);
  const auto stops = view_of(ends);
  reduce_between(values, starts.first, stops.first, out, reducer, fault::bad_bounds, starts, stops);
}

}  // namespace host
}  // namespace warpfold
