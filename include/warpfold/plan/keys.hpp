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

}  // namespace warpfold::plan
