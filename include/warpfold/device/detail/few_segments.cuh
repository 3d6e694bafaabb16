// The one launch that reduces a few segments.
#pragma once

#include <cstdint>
#include <optional>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/detail/whole.cuh>
#include <warpfold/kernels/groups/few_segments.cuh>
#include <warpfold/plan/groups.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/zeroed_words.cuh>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Fold, class Values>
class few_segments_launch {
  static constexpr bool may_have_ticket = sizeof(acc_t<Fold>) <= gpu::tuning::max_ticket_bytes;

 public:
  /// For segments that `plan::are_few`. Adds what it needs to `layout`.
  few_segments_launch(const plan::machine& gpu, std::optional<std::int64_t> items, std::int64_t segments,
                      runtime::scratch_layout& layout)
      : plan_(plan::plan_few_segments(gpu, chunk_traits_of<Fold, Values>(), items, segments)),
        segments_(static_cast<int>(segments)),
        tickets_(plan_.places, layout),
        partials_(layout.add<acc_t<Fold>>(2 * plan_.places)) {}

  /// No end may exceed `items`.
  template <class Begins, class Ends, class Out>
  void enqueue(const Fold& fold, const Values& values, std::int64_t items, const Begins& begins, const Ends& ends,
               const Out& out, const fault_sink& faults, fault if_bad, const runtime::scratch_view& scratch,
               cudaStream_t stream) const {
    if constexpr (may_have_ticket) {
      const few_segments<Begins, Ends> segments{begins,         ends,
                                                segments_,      items,
                                                plan_.by_warps, plan_.longest_own,
                                                plan_.helpers,  plan_.min_chunk_log2,
                                                plan_.places,   faults,
                                                if_bad};
      const chunk_meeting<acc_t<Fold>> meeting{scratch[partials_], tickets_.enqueue(scratch, stream)};
      runtime::launch(reduce_few_segments<Fold, Values, few_segments<Begins, Ends>, Out>, {plan_.blocks, plan_.threads},
                      stream, fold, values, segments, meeting, out);
    }
  }

 private:
  plan::few_segments_plan plan_;
  int segments_;
  runtime::zeroed_words tickets_;
  runtime::scratch_array<acc_t<Fold>> partials_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
