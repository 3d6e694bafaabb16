// The memory behind an iterator, as far as it can be known, and the check that outputs keep clear of inputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/unwrap.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::detail {

/// Calls `visit(address, bytes)` for each array behind `range`. Iterators that compute their items have none.
template <class Iterator, class Visit>
void for_each_array(const iterator_range<Iterator>& range, const Visit& visit) {
  if (range.length == 0) return;
  const auto first = detail::unwrap(range.first);
  if constexpr (is_zip<Iterator>) {
    cuda::std::apply(
        [&](const auto&... column) { (for_each_array(warpfold::range(column, range.length), visit), ...); },
        first.columns);
  } else if constexpr (is_gather<Iterator>) {
    for_each_array(warpfold::range(first.values, first.count), visit);
    for_each_array(warpfold::range(first.indices, range.length), visit);
  } else if constexpr (is_onto<Iterator>) {
    for_each_array(warpfold::range(first.out, range.length), visit);
  } else if constexpr (is_nullable<Iterator>) {
    for_each_array(warpfold::range(first.values, range.length), visit);
    for_each_array(first.valid.bytes_of(range.length), visit);
  } else if constexpr (std::is_pointer_v<decltype(first)>) {
    visit(static_cast<const void*>(first), static_cast<std::size_t>(range.length) * sizeof(*first));
  }
}

template <class A, class B>
bool overlap(const iterator_range<A>& a, const iterator_range<B>& b) {
  bool found = false;
  for_each_array(a, [&](const void* a_first, std::size_t a_bytes) {
    for_each_array(b, [&](const void* b_first, std::size_t b_bytes) {
      const auto a_address = reinterpret_cast<std::uintptr_t>(a_first);
      const auto b_address = reinterpret_cast<std::uintptr_t>(b_first);
      found = found || (a_address < b_address + b_bytes && b_address < a_address + a_bytes);
    });
  });
  return found;
}

template <class Out, class... Others>
void require_apart(const iterator_range<Out>& out, const iterator_range<Others>&... others) {
  require_argument(!(overlap(out, others) || ...), "warpfold: an output overlaps an input or another output");
}

}  // namespace warpfold::detail
