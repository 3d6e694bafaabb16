// Puts off the report of a gather's bad indices to the end of a scope. A report may end the kernel, so no load can be
// moved across one, and the compiler takes the loops around it as divergent.
#pragma once

#include <warpfold/core/cell.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::gpu {

/// `Items` without a gather have none.
template <class Items, bool = detail::has_gather<Items>>
struct late_faults {
  template <class Watched>
  __device__ const Watched& watch(const Watched& watched) const {
    return watched;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass what outlives this
  }
};

template <class Items>
class late_faults<Items, true> {
 public:
  late_faults() = default;
  late_faults(const late_faults&) = delete;
  late_faults& operator=(const late_faults&) = delete;
  __device__ ~late_faults() { outer_.report_if(is_bad_); }

  /// `items`, with its gathers reporting to this.
  __device__ Items watch(Items items) {
    detail::visit_gathers(items, [&](auto& gathered) {
      outer_ = gathered.faults;
      gathered.faults.noted = &is_bad_;
    });
    return items;
  }

  /// The same for a kernel's job, whose `values` they are.
  template <class Job>
  __device__ Job watch(Job job) {
    detail::overwrite(job.values, watch(job.values));
    return job;
  }

 private:
  bool is_bad_ = false;
  detail::index_faults outer_;
};

}  // namespace warpfold::gpu
