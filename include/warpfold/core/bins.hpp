// A bin is an accumulator that many threads add to at once, by atomics. An order-free fold that `has_bin` names its
// kind as `bin_type`. All-zero bytes are a blank bin, which stands for no items. With `at` a `gpu::bin_place`:
//
//   bin_type::bytes(where)         its size in that memory, a multiple of 4
//   bin_type::busy_bytes           how much of that most items touch, in global memory
//   bin_type::waits_for_atomics    whether atomics there return a value, which makes them slower
//   bin_type::join(at, acc)
//   bin_type::is_blank(at)         these two, once no thread adds any more
//   bin_type::load(at)
//   fold.add_to(at, item, index)   `join(at, fold.lift(item, index))` for less, if the fold `has_add`
//
// Items may leave a bin blank if their result is that of no items. The kinds are defined in `reducers/bins/`.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

template <class Integer>
struct sum_bin;
template <class Integer>
struct count_bin;
template <integer_join Join, class Acc>
struct word_bin;
template <class Fold>
struct winner_bin;
template <class T>
struct exact_bin;
template <class Acc, class First, class Second>
struct pair_bin;
template <class Acc, class Inner>
struct maybe_bin;
template <class Acc, class Indices, class... Parts>
struct fused_bin;

template <class Fold, class Place>
WARPFOLD_DEVICE void add_to_bin(const Fold& fold, const Place& at, const typename Fold::item_type& item,
                                std::int64_t index) {
  if constexpr (Fold::has_add) {
    fold.add_to(at, item, index);
  } else {
    Fold::bin_type::join(at, fold.lift(item, index));
  }
}

}  // namespace warpfold::detail
