// The launches that add items to bins in global memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/kernels/unsorted/scatter.cuh>
#include <warpfold/plan/bins.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/per_device.hpp>
#include <warpfold/runtime/scratch.hpp>
#include <warpfold/runtime/zeroed_words.cuh>

namespace warpfold::detail {

template <class Fold, class Input>
constexpr plan::bin_types bin_types_of() {
  using bin = typename Fold::bin_type;
  using shape = scatter_shape<Fold, Input>;
  return {bin::bytes(gpu::memory::shared),
          bin::bytes(gpu::memory::global),
          bin::busy_bytes,
          bin::waits_for_atomics,
          Fold::uses_index,
          shape::threads * shape::pack_items};
}

inline namespace WARPFOLD_ABI {

/// `Input` is a `binned_input`.
template <class Fold, class Input>
class scatter_launches {
 public:
  /// For the first `n` items. Adds what it needs to `layout`.
  scatter_launches(const Input& input, std::int64_t n, runtime::scratch_layout& layout,
                   decltype(plan::plan_scatter)& planner = plan::plan_scatter)
      : input_(input),
        n_(n),
        plan_(planner(runtime::current_machine(), bin_types_of<Fold, Input>(), n, input.bins)),
        words_(plan_.capacity * bin_types_of<Fold, Input>().global_bytes / std::int64_t{sizeof(uint4)}),
        bins_(layout.add<uint4>(words_)) {}

  /// Returns the bins in global memory. If the plan has none, the results go to `out`.
  template <class Out = no_output>
  global_bins enqueue(const Fold& fold, const fault_sink& faults, const runtime::scratch_view& scratch,
                      cudaStream_t stream, const gate& entry = {}, const Out& out = {}) const {
    if (words_ > 0) runtime::enqueue_clearing(scratch[bins_], words_, stream);
    const global_bins bins{reinterpret_cast<unsigned char*>(scratch[bins_]), static_cast<std::size_t>(plan_.capacity)};
    if (plan_.shares == 0) return bins;
    const runtime::launch_shape shape{plan_.shares * plan_.bands, scatter_shape<Fold, Input>::threads,
                                      static_cast<std::size_t>(plan_.shared_bytes)};
    const scatter_job<Fold, Input> job{fold,
                                       input_,
                                       n_,
                                       plan_.share,
                                       static_cast<unsigned>(plan_.band),
                                       static_cast<unsigned>(plan_.bands),
                                       static_cast<unsigned>(plan_.slots),
                                       static_cast<unsigned>(plan_.copies),
                                       bins,
                                       faults,
                                       entry};
    if (plan_.is_cache) {
      runtime::launch(scatter_items<Fold, Input, true, no_output>, shape, stream, job, no_output{});
    } else {
      runtime::launch(scatter_items<Fold, Input, false, Out>, shape, stream, job, out);
    }
    return bins;
  }

 private:
  Input input_;
  std::int64_t n_;
  plan::scatter_plan plan_;
  std::int64_t words_;
  runtime::scratch_array<uint4> bins_;
};

/// Adds the items straight to their bins, and stores the result of each.
template <class Fold, class Input, class Out>
void enqueue_by_scattering(const Fold& fold, const Input& input, std::int64_t n, const Out& out, const context& ctx,
                           const gate& entry = {}) {
  constexpr unsigned threads = gpu::tuning::finishing_threads;
  runtime::scratch_layout layout;
  const scatter_launches<Fold, Input> launches(input, n, layout,
                                               plan::is_unshared(n) ? plan::plan_unshared : plan::plan_scatter);
  const runtime::scratch scratch(layout, ctx);
  const global_bins bins = launches.enqueue(fold, ctx.faults(), scratch, ctx.stream(), entry, out);
  if (input.bins == 0 || bins.capacity == 0) return;
  runtime::launch(finish_bins<Fold, Out>, {ceil_div(input.bins, threads), threads}, ctx.stream(), fold, bins,
                  input.bins, out, entry);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
