// The launches that collect the distinct codes of keys.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/kernels/unsorted/dictionary.cuh>
#include <warpfold/plan/keys.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/waiting.hpp>
#include <warpfold/runtime/zeroed_words.cuh>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

/// Holds the distinct codes, as `Word`s, of some keys.
template <class Word>
class collected_codes {
 public:
  /// Waits until they have been collected from `keys`, a `code_keys`, or have proved too many.
  template <class Keys>
  collected_codes(const Keys& keys, const plan::dictionary_plan& planned, const context& ctx)
      : plan_(planned),
        // Code 0's place and the count follow the others, so that one launch clears them all.
        places_(layout_.add<code_word>(pow2(planned.places_log2) + 2)),
        ranks_(layout_.add<std::uint32_t>(pow2(planned.places_log2) + 1)),
        codes_(layout_.add<Word>(planned.capacity)),
        scratch_(layout_, ctx) {
    runtime::waiting_call<code_word> call(ctx);
    code_word* const count = scratch_[places_] + pow2(planned.places_log2) + 1;
    runtime::enqueue_clearing(scratch_[places_], pow2(planned.places_log2) + 2, ctx.stream());
    runtime::launch(collect_codes<Keys, Word>, {planned.blocks, gpu::tuning::sorting_threads}, ctx.stream(), keys,
                    planned.keys, planned.stride, table(),
                    code_list<Word>{scratch_[codes_], count, static_cast<unsigned>(planned.capacity)});
    runtime::check(cudaMemcpyAsync(call.result(), count, sizeof(code_word), cudaMemcpyDeviceToHost, ctx.stream()),
                   "counting the keys");
    count_ = static_cast<std::int64_t>(call.wait());
  }

  [[nodiscard]] bool are_too_many() const { return count_ > plan_.capacity; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  /// In no order.
  [[nodiscard]] const Word* codes() const { return scratch_[codes_]; }

  /// Given a sorted copy of `codes()`, overwrites those, and returns the dictionary of their ranks.
  dictionary enqueue_ranks(const Word* sorted, cudaStream_t stream) const {
    constexpr int threads = gpu::tuning::sorting_threads;
    runtime::launch(rank_codes<Word>, {ceil_div<std::int64_t>(count_, threads), threads}, stream, sorted,
                    static_cast<unsigned>(count_), table());
    return table();
  }

 private:
  [[nodiscard]] dictionary table() const {
    return {scratch_[places_], plan_.places_log2, scratch_[ranks_], reinterpret_cast<std::uint64_t*>(scratch_[codes_])};
  }

  plan::dictionary_plan plan_;
  runtime::scratch_layout layout_;
  runtime::scratch_array<code_word> places_;
  runtime::scratch_array<std::uint32_t> ranks_;
  runtime::scratch_array<Word> codes_;
  runtime::scratch scratch_;
  std::int64_t count_ = 0;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
