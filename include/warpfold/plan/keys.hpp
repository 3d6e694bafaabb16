// What `group_by` makes of the bounds of its keys.
#pragma once

#include <cstdint>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/key_packing.hpp>
#include <warpfold/gpu/tuning/unsorted.hpp>
#include <warpfold/plan/machine.hpp>

namespace warpfold::plan {

inline int sort_passes(int bits) { return detail::ceil_div(bits, gpu::tuning::bits_a_sort_pass); }

template <int Fields>
int sort_passes(const detail::key_packing<Fields>& packing) {
  int passes = 0;
  for (int code = 0; code < packing.codes(); ++code) passes += sort_passes(packing.bits(code));
  return passes;
}

/// Whether a bin for every code is cheaper than sorting `n` items. Most items touch `busy_bytes` of a bin.
template <int Fields>
bool are_few(const machine& gpu, const detail::key_packing<Fields>& packing, int busy_bytes, std::int64_t n) {
  const std::int64_t most = detail::smaller(gpu::tuning::max_busy_bytes(gpu.l2_bytes) / busy_bytes,
                                            n + detail::pow2(gpu::tuning::short_key_bits));
  return packing.codes() == 1 && packing.greatest(0) < static_cast<std::uint64_t>(most);
}

/// A guess at the bounds of all keys, from those of a sample.
template <int Fields>
detail::field_bounds<Fields> with_margins(detail::field_bounds<Fields> sample,
                                          const detail::field_bounds<Fields>& widest) {
  for (int i = 0; i < Fields; ++i) {
    const std::uint64_t margin = (sample.high[i] - sample.low[i]) >> gpu::tuning::margin_log2;
    sample.low[i] -= detail::smaller(margin, sample.low[i]);
    sample.high[i] += detail::smaller(margin, widest.high[i] - sample.high[i]);
  }
  return sample;
}

/// Whether the ranks of `n` keys could be much cheaper to sort than their codes.
template <int Fields>
bool are_worth_ranking(const detail::key_packing<Fields>& packing, std::int64_t n) {
  return n > gpu::tuning::max_unsampled_keys && packing.codes() == 1 && packing.bits(0) > 32;
}

struct dictionary_plan {
  /// So many keys are read, at such distances.
  std::int64_t keys;
  std::int64_t stride;
  std::int64_t blocks;
  int places_log2;
  /// The most distinct keys.
  std::int64_t capacity;
};

inline std::int64_t collecting_blocks(const machine& gpu, std::int64_t keys) {
  namespace tuning = gpu::tuning;
  constexpr std::int64_t tile = std::int64_t{tuning::sorting_threads} * tuning::collecting_items_a_thread;
  return detail::smaller(detail::ceil_div(keys, tile), std::int64_t{gpu.multiprocessors} * tuning::collecting_blocks);
}

/// For all `n` keys.
inline dictionary_plan plan_dictionary(const machine& gpu, std::int64_t n) {
  const int places_log2 =
      detail::floor_log2(detail::smaller<std::int64_t>(gpu.l2_bytes / 2 / 8, n / gpu::tuning::keys_a_dictionary_place));
  return {n, 1, collecting_blocks(gpu, n), places_log2,
          detail::pow2(places_log2) / 8 * gpu::tuning::dictionary_eighths};
}

/// For a sample of those keys. It has too many distinct ones if it has under three quarters of the repeats that it
/// would among as many equally frequent keys as `all` has room for.
inline dictionary_plan plan_dictionary_sample(const machine& gpu, const dictionary_plan& all) {
  constexpr std::int64_t keys = gpu::tuning::sampled_keys;
  const std::int64_t repeats = detail::smaller(keys * keys / 2 / all.capacity, keys / 2);
  return {keys, all.keys / keys, collecting_blocks(gpu, keys), detail::ceil_log2(2 * keys), keys - 1 - repeats * 3 / 4};
}

}  // namespace warpfold::plan
