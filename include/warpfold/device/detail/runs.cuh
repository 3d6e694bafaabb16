// The launches that reduce runs of equal keys.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/detail/groups.cuh>
#include <warpfold/kernels/groups/runs.cuh>
#include <warpfold/plan/groups.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/zeroed_words.cuh>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Job>
class run_launches {
  using fold_type = typename Job::fold_type;

 public:
  /// For `n` items. Adds what it needs to `layout`.
  run_launches(std::int64_t n, runtime::scratch_layout& layout)
      : plan_(plan::plan_runs(runtime::current_machine(),
                              group_types_of<fold_type, decltype(Job::values)>(sizeof(typename Job::key_type)),
                              Job::max_warp_keys, n)),
        counters_(plan_.is_one_launch ? plan_.look_back_words + plan_.windows : 0, layout),
        cleared_(layout.add<window_entry>(cleared_count())),
        partials_(layout.add<acc_t<fold_type>>(2 * plan_.windows)) {}

  void enqueue(Job job, const runtime::scratch_view& scratch, cudaStream_t stream) const {
    job.warp_keys = plan_.warp_keys;
    job.chunk_log2 = plan_.chunk_log2;
    job.scratch = {nullptr, scratch[partials_], plan_.windows};
    unsigned* words = nullptr;
    if (plan_.is_one_launch) {
      words = counters_.enqueue(scratch, stream);
      job.scratch.counters = words + plan_.look_back_words;
    } else {
      runtime::enqueue_clearing(scratch[cleared_], cleared_count(), stream);
      words = reinterpret_cast<unsigned*>(scratch[cleared_]);
      job.scratch.entries = reinterpret_cast<window_entry*>(words + plan_.look_back_words);
    }
    runtime::launch(reduce_run_tiles<Job>, {plan_.blocks, Job::threads}, stream, job,
                    look_back{reinterpret_cast<gpu::four_words*>(words + gpu::tuning::ticket_spacing), words,
                              static_cast<int>(plan_.tiles), Job::warps * plan_.warp_keys});
    if (!plan_.is_one_launch && plan_.windows > 0)
      enqueue_join(job.fold, job.out_values.first, job.scratch, nullptr, stream);
  }

 private:
  /// The look-back's words and the windows' entries lie in one array, which one launch clears.
  [[nodiscard]] std::int64_t cleared_count() const {
    constexpr std::int64_t entry_words = sizeof(window_entry) / sizeof(unsigned);
    return plan_.is_one_launch ? 0 : plan_.look_back_words / entry_words + plan_.windows;
  }

  plan::runs_plan plan_;
  runtime::zeroed_words counters_;
  runtime::scratch_array<window_entry> cleared_;
  runtime::scratch_array<acc_t<fold_type>> partials_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
