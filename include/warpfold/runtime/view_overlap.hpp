// Checks that outputs keep clear of the items of views, between which there may be gaps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <type_traits>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/runtime/overlap.hpp>
#include <warpfold/runtime/view.hpp>

namespace warpfold::detail {

/// Whether `out` covers an item of the view with this `span` and `layout`. It may lie in the gaps between them.
template <class Out, class Items, int Rank>
bool covers_an_item(const iterator_range<Out>& out, const iterator_range<Items>& span,
                    const view_layout<Rank>& layout) {
  bool found = false;
  for_each_array(span, [&](const void* span_first, std::size_t /*bytes*/) {
    for_each_array(out, [&](const void* out_first, std::size_t out_bytes) {
      constexpr auto item_bytes = static_cast<std::int64_t>(sizeof(value_t<Items>));
      const auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out_first) -
                                                   reinterpret_cast<std::uintptr_t>(span_first));
      const std::int64_t last = first + static_cast<std::int64_t>(out_bytes) - 1;
      found = found ||
              (last >= 0 && layout.has_item_within(std::max<std::int64_t>(first, 0) / item_bytes, last / item_bytes));
    });
  });
  return found;
}

template <class Out, class Values, int Rank>
bool covers_an_item(const iterator_range<Out>& out, const iterator_range<nullable_iterator<Values>>& span,
                    const view_layout<Rank>& layout) {
  return covers_an_item(out, range(span.first.values, span.length), layout) ||
         overlap(out, span.first.valid.bytes_of(span.length));
}

template <class Out, class Items, int Rank>
void require_apart_from_view(const iterator_range<Out>& out, const iterator_range<Items>& span,
                             const view_layout<Rank>& layout) {
  require_argument(!covers_an_item(out, span, layout), "warpfold: the output overlaps an item of the mdspan");
}

/// Whether two views of plain memory have a byte in common. Each is given as its span and its layout.
template <class A, int RankA, class B, int RankB>
bool share_an_item(const iterator_range<A*>& a, const view_layout<RankA>& of_a, const iterator_range<B*>& b,
                   const view_layout<RankB>& of_b) {
  if (!overlap(a, b)) return false;
  // The fields of one array of structs, or blocks of one matrix's columns, keep to their own bytes of each period.
  const auto take_turns = [&](std::int64_t step_bytes) {
    constexpr std::int64_t a_bytes = sizeof(A);
    constexpr std::int64_t b_bytes = sizeof(B);
    const auto in_a = of_a.in_stripes(ceil_div(step_bytes, a_bytes));
    const auto in_b = of_b.in_stripes(ceil_div(step_bytes, b_bytes));
    const std::int64_t period = std::gcd(in_a.period * a_bytes, in_b.period * b_bytes);
    if (period == 0) return false;
    const std::int64_t ahead = reinterpret_cast<std::intptr_t>(b.first) - reinterpret_cast<std::intptr_t>(a.first);
    const std::int64_t within = (ahead % period + period) % period;
    return within >= in_a.width * a_bytes && within + in_b.width * b_bytes <= period;
  };
  for (int d = 0; d < RankA; ++d) {
    if (take_turns(std::abs(of_a.axis(d).stride) * std::int64_t{sizeof(A)})) return false;
  }
  for (std::int64_t i = of_a.distinct_items(); i-- > 0;) {
    if (covers_an_item(range(a.first + of_a.offset_of_distinct(i), 1), b, of_b)) return true;
  }
  return false;
}

/// Calls `visit(span, layout)` for each mdspan of plain memory in the output `out`.
template <class Out, class Visit>
void for_each_plain_view(const Out& out, const Visit& visit) {
  if constexpr (is_zip_view<Out>) {
    cuda::std::apply([&](const auto&... view) { (for_each_plain_view(view, visit), ...); }, out.views);
  } else if constexpr (is_onto_view<Out>) {
    for_each_plain_view(out.view, visit);
  } else if constexpr (compiles<mapping_of_t, Out>) {
    const auto layout = layout_of(out);
    const auto span = span_of<side::host>(out, layout);
    if constexpr (std::is_pointer_v<decltype(span.first)>) visit(span, layout);
  }
}

/// The views of a zipped output must keep clear of each other.
template <class Out>
void require_zipped_views_apart([[maybe_unused]] const Out& out) {
  if constexpr (!compiles<mapping_of_t, Out>) {
    int first = 0;
    for_each_plain_view(out, [&](const auto& a, const auto& of_a) {
      int second = 0;
      for_each_plain_view(out, [&](const auto& b, const auto& of_b) {
        require_argument(first >= second || !share_an_item(a, of_a, b, of_b),
                         "warpfold: one part of a zipped output overlaps another", "views %lld and %lld", first,
                         second);
        ++second;
      });
      ++first;
    });
  }
}

}  // namespace warpfold::detail
