// How the ranges of one launch of `reduce_each` are cut into chunks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <warpfold/core/bits.hpp>
#include <warpfold/plan/machine.hpp>
#include <warpfold/plan/whole.hpp>

namespace warpfold::plan {

/// An empty range has a chunk too, whose block stores the identity.
inline std::int64_t chunks_of_range(std::int64_t length, int chunk_log2) {
  return length == 0 ? 1 : detail::ceil_shift(length, chunk_log2);
}

/// For `count > 0` ranges of these `lengths`. They have one size of chunk, as if they were one input; `chunks` counts
/// those of all. If it is above `count`, a second launch must join partials.
inline chunking cut_ranges(const chunk_traits& traits, const machine& gpu_size, const std::int64_t* lengths,
                           int count) {
  const std::int64_t longest = std::max<std::int64_t>(*std::max_element(lengths, lengths + count), 1);
  const std::int64_t total = std::max(std::accumulate(lengths, lengths + count, std::int64_t{0}), longest);
  chunking cut = longest <= traits.lone_items && count <= gpu_size.multiprocessors
                     ? lone_block(traits, longest)
                     : cut_into_chunks(traits, gpu_size, total);
  cut.chunks = 0;
  for (int i = 0; i < count; ++i) cut.chunks += chunks_of_range(lengths[i], cut.chunk_log2);
  return cut;
}

}  // namespace warpfold::plan
