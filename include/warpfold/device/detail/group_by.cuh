// The ways to group keys whose bounds are known: as bins if they span few values, and otherwise by sorting their codes
// or their ranks.
#pragma once

#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/key_fields.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/device/detail/bins.cuh>
#include <warpfold/device/detail/dictionary.cuh>
#include <warpfold/device/detail/stable_sort.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/kernels/unsorted/key_codes.cuh>
#include <warpfold/kernels/unsorted/used_bins.cuh>
#include <warpfold/plan/keys.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>

namespace warpfold::detail {

/// The bounds of the keys' type.
template <class Key>
bounds_t<Key> widest_bounds() {
  bounds_t<Key> bounds{};
  key_fields<Key>::highest(bounds.high);
  return bounds;
}

/// An array of integers of the size of `Unsigned` can be sorted as it is.
template <class Keys, class Unsigned>
inline constexpr bool are_words =
    std::is_pointer_v<Keys> && std::is_integral_v<value_t<Keys>> && sizeof(value_t<Keys>) == sizeof(Unsigned);

/// The keys of the sort, for codes of that size.
template <class Keys, class Unsigned>
using sort_word_t = std::conditional_t<are_words<Keys, Unsigned> && std::is_signed_v<value_t<Keys>>,
                                       std::make_signed_t<Unsigned>, Unsigned>;

inline namespace WARPFOLD_ABI {

/// The checked arguments of a call.
template <class Keys, class Values, class OutKeys, class OutValues, class OutCount, class Reducer>
struct grouping {
  using key = value_t<Keys>;
  using fold_type = fold_t<side::gpu, Reducer, value_t<Values>>;
  /// Such keys never need the sort.
  static constexpr bool always_has_bins = fold_type::has_bin && key_fields<key>::bits <= gpu::tuning::short_key_bits;

  iterator_range<Keys> keys;
  Values values;
  iterator_range<OutKeys> out_keys;
  iterator_range<OutValues> out_values;
  OutCount out_count;
  const Reducer& reducer;
  const context& ctx;

  [[nodiscard]] bool has_bins_for([[maybe_unused]] const bounds_t<key>& bounds) const {
    if constexpr (fold_type::has_bin) {
      constexpr int busy_bytes = marked_fold<fold_type>::bin_type::busy_bytes;
      return always_has_bins ||
             plan::are_few(runtime::current_machine(), packing_t<key>(bounds), busy_bytes, keys.length);
    } else {
      return false;
    }
  }

  /// If `has_bins_for(bounds)`, keys may lie outside them. The count is then `wrong_guess`.
  void enqueue(const bounds_t<key>& bounds) const {
    const packing_t<key> packing(bounds);
    if constexpr (fold_type::has_bin) {
      if (has_bins_for(bounds)) return enqueue_as_bins(packing);
    }
    if constexpr (!always_has_bins) {
      constexpr int most_bits = key_fields<key>::bits;
      if constexpr (most_bits > 64) {
        if (packing.codes() > 1) return enqueue_by_several_sorts(packing);
      }
      if constexpr (most_bits > 32) {
        if (packing.bits(0) > 32) return enqueue_by_one_sort<std::uint64_t>(bounds);
      }
      enqueue_by_one_sort<std::uint32_t>(bounds);
    }
  }

  /// Waits to learn whether the keys are few enough to be sorted by their ranks. If so, enqueues that and returns true.
  [[nodiscard]] bool try_by_ranks([[maybe_unused]] const bounds_t<key>& bounds) const {
    if constexpr (may_be_rank<key, std::uint32_t>) {
      using word = sort_word_t<Keys, std::uint64_t>;
      const packing_t<key> packing(bounds);
      if (!plan::are_worth_ranking(packing, keys.length)) return false;
      const code_keys<Keys, word> codes{keys.first, packing};
      const plan::machine machine = runtime::current_machine();
      const plan::dictionary_plan planned = plan::plan_dictionary(machine, keys.length);
      if (collected_codes<word>(codes, plan::plan_dictionary_sample(machine, planned), ctx).are_too_many())
        return false;
      const collected_codes<word> distinct(codes, planned, ctx);
      if (distinct.are_too_many()) return false;

      // The first items go along unused, which spares compiling another sort.
      const auto items = travelling(values, reducer).first;
      runtime::scratch_layout layout;
      const stable_sort<word, std::decay_t<decltype(items)>> sort(distinct.count(), packing.bits(0), distinct.codes(),
                                                                  layout);
      const runtime::scratch scratch(layout, ctx);
      const dictionary ranked =
          distinct.enqueue_ranks(sort.enqueue(codes, items, scratch, ctx.stream()).keys, ctx.stream());
      enqueue_sorted<std::uint32_t>({keys.first, packing, 0, {}, ranked}, ceil_log2(distinct.count()), nullptr,
                                    {packing, ranked.codes});
      return true;
    } else {
      return false;
    }
  }

 private:
  void enqueue_as_bins(const packing_t<key>& packing) const {
    using input_type = binned_input<Keys, bin_of_key<key>, Values>;
    constexpr unsigned threads = gpu::tuning::grouping_threads;
    const auto count = static_cast<unsigned>(packing.greatest(0) + 1);
    const unsigned share = ceil_div(count, threads * threads) * threads;
    const unsigned blocks = ceil_div(count, share);
    runtime::scratch_layout layout;
    const scatter_launches<marked_fold<fold_type>, input_type> scatter(
        {keys.first, {packing, count}, values, count + 1}, keys.length, layout);
    const auto counts = layout.add<unsigned>(blocks - 1);
    const runtime::scratch scratch(layout, ctx);

    const auto fold = make_fold<side::gpu, value_t<Values>>(reducer);
    const fault_sink faults = ctx.faults();
    const marked_bins marked{scatter.enqueue({{}, {}, {fold}}, faults, scratch, ctx.stream()), count, share};
    if (blocks > 1)
      runtime::launch(count_groups<this_abi>, {blocks - 1, threads}, ctx.stream(), marked, scratch[counts]);
    const auto to_keys = keys_from<side::in_kernel>(key_of_code<key, unsigned>{packing}, out_keys, faults);
    runtime::launch(store_groups<fold_type, decltype(to_keys.first), checked_output<OutValues>, OutCount>,
                    {blocks, threads}, ctx.stream(), fold, marked, scratch[counts], to_keys,
                    range(checked(out_values.first, faults), out_values.length), out_count);
  }

  template <class Unsigned>
  void enqueue_by_one_sort(bounds_t<key> bounds) const {
    using word = sort_word_t<Keys, Unsigned>;
    int bits = packing_t<key>(bounds).bits(0);
    const word* key_array = nullptr;
    if constexpr (are_words<Keys, Unsigned>) {
      // The keys are not copied, unless counting from the lower bound saves a pass.
      if (const int differing = bit_width(bounds.low[0] ^ bounds.high[0]);
          plan::sort_passes(differing) == plan::sort_passes(bits)) {
        bits = differing;
        bounds = widest_bounds<key>();
        key_array = reinterpret_cast<const word*>(keys.first);
      }
    }

    const packing_t<key> packing(bounds);
    enqueue_sorted<word>({keys.first, packing}, bits, key_array, {packing});
  }

  /// Sorts the items by the lowest `bits` of their `codes`, and reduces them. `key_array` holds the codes, or is null.
  template <class Word>
  void enqueue_sorted(const code_keys<Keys, Word>& codes, int bits, const Word* key_array,
                      const key_of_code<key, Word>& decoder) const {
    const auto [items, their_reducer] = travelling(values, reducer);
    runtime::scratch_layout layout;
    const stable_sort<Word, std::decay_t<decltype(items)>> sort(keys.length, bits, key_array, layout);
    const runtime::scratch scratch(layout, ctx);
    const auto sorted = sort.enqueue(codes, items, scratch, ctx.stream());
    device::reduce_by_key_into(range(sorted.keys, keys.length), range(sorted.values, keys.length),
                               keys_from<side::in_kernel>(decoder, out_keys, ctx.faults()), out_values, out_count,
                               their_reducer, ctx);
  }

  /// Sorts positions by each code in turn, from the least significant.
  void enqueue_by_several_sorts(const packing_t<key>& packing) const {
    runtime::scratch_layout layout;
    const stable_sort<std::uint64_t, sorted_positions> sort(keys.length, 64, nullptr, layout);
    const runtime::scratch scratch(layout, ctx);
    sorted_positions sorted;
    for (int code = 0; code < packing.codes(); ++code) {
      const code_keys<Keys, std::uint64_t> codes{keys.first, packing, code, sorted};
      sorted.order = sort.by_fewer_bits(packing.bits(code)).enqueue(codes, sorted, scratch, ctx.stream()).values;
    }
    const auto order = range(sorted.order, keys.length);
    const keys_by_position<side::in_kernel, Keys> by_position{keys.first};
    device::reduce_by_key_into(order, order, keys_from<side::in_kernel>(by_position, out_keys, ctx.faults()),
                               out_values, out_count, fetched(values, reducer), by_position, ctx);
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
