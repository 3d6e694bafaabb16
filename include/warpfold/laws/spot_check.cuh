// The spot check of the waiting `device::reduce`: a kernel of one warp, ahead of the reduction in its stream.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/gpu/publish.cuh>
#include <warpfold/laws/report.hpp>
#include <warpfold/laws/spot_trial.hpp>
#include <warpfold/laws/vote.cuh>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/launch.cuh>
#include <warpfold/runtime/waiting.hpp>

namespace warpfold::detail {
inline namespace WARPFOLD_ABI {

template <class Fold, class Items>
__global__ void try_associativity(Fold fold, Items items, std::int64_t n, trial<acc_t<Fold>>* found) {
  static_assert(spot_trials == gpu::warp_size);
  gpu::await_earlier_kernels();
  const auto mine = spot_trial<side::in_kernel>(fold, items, n, gpu::lane());
  if (gpu::lane() == vote_on(mine.outcome).speaker) gpu::publish(*found, mine);
}

/// Enqueues the check when it is made. Once the reduction has been waited for, its verdict is there too.
template <class Fold>
class spot_check {
 public:
  template <class Items>
  spot_check(const Fold& fold, const Items& items, std::int64_t n, const context& ctx) : call_(ctx) {
    runtime::launch(try_associativity<Fold, Items>, {1, gpu::warp_size}, ctx.stream(), fold,
                    reporting_to(call_.ctx().faults(), items), n, call_.result());
  }

  /// Throws `law_error` if a trial failed.
  void require_passed() { require_associative(call_.wait()); }

 private:
  runtime::waiting_call<trial<acc_t<Fold>>> call_;
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
