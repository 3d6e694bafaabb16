// What the calls by key, by index and by segments check before they start, on either side.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/runtime/overlap.hpp>

namespace warpfold::detail {

template <class Keys, class Values, class OutKeys, class OutValues>
void require_by_key_arguments(const iterator_range<Keys>& keys, const iterator_range<Values>& values,
                              const iterator_range<OutKeys>& out_keys, const iterator_range<OutValues>& out_values) {
  require_argument(keys.length == values.length, "warpfold: the keys and the values differ in size", "%lld and %lld",
                   keys.length, values.length);
  require_apart(out_keys, keys, values, out_values);
  require_apart(out_values, keys, values);
}

template <class Indices>
void require_an_index_for_each(const iterator_range<Indices>& indices, std::int64_t values, std::int64_t bins) {
  require_argument(indices.length == values, "warpfold: the indices and the values differ in size", "%lld and %lld",
                   indices.length, values);
  require_argument(bins > 0 || indices.length == 0 || may_be_null<value_t<Indices>>,
                   "warpfold: the output is empty, so every index passes its end");
}

template <class Indices, class Values, class Out>
void require_by_index_arguments(const iterator_range<Indices>& indices, const iterator_range<Values>& values,
                                const iterator_range<Out>& out) {
  require_an_index_for_each(indices, values.length, out.length);
  require_apart(out, indices, values);
}

/// Passes `runs` on if both outputs had room for them.
inline std::int64_t require_room_for(std::int64_t runs, std::int64_t key_room, std::int64_t value_room,
                                     const char* noun = "runs") {
  if (runs <= key_room && runs <= value_room) return runs;
  throw std::length_error("warpfold: there are " + std::to_string(runs) + " " + noun +
                          ", but the outputs have room for " + std::to_string(key_room) + " keys and " +
                          std::to_string(value_room) + " values");
}

/// No offsets at all mean no segments, as one offset does.
template <class Offsets>
std::int64_t segments_between(const iterator_range<Offsets>& offsets) {
  return offsets.length > 0 ? offsets.length - 1 : 0;
}

template <class Begins, class Ends>
std::int64_t segments_between(const iterator_range<Begins>& begins, const iterator_range<Ends>& ends) {
  require_argument(begins.length == ends.length, "warpfold: the begins and the ends differ in size", "%lld and %lld",
                   begins.length, ends.length);
  return begins.length;
}

template <class Values, class Offsets, class Out>
std::int64_t checked_segment_count(const iterator_range<Values>& values, const iterator_range<Offsets>& offsets,
                                   const iterator_range<Out>& out) {
  const std::int64_t segments = segments_between(offsets);
  require_argument(out.length >= segments, "warpfold: the output is too small: m + 1 offsets give m results",
                   "room for %lld of %lld", out.length, segments);
  require_apart(range(out.first, segments), values, offsets);
  return segments;
}

template <class Values, class Begins, class Ends, class Out>
std::int64_t checked_segment_count(const iterator_range<Values>& values, const iterator_range<Begins>& begins,
                                   const iterator_range<Ends>& ends, const iterator_range<Out>& out) {
  require_argument(out.length >= segments_between(begins, ends),
                   "warpfold: the output is too small: each segment gives one result", "room for %lld of %lld",
                   out.length, begins.length);
  require_apart(range(out.first, begins.length), values, begins, ends);
  return begins.length;
}

}  // namespace warpfold::detail
