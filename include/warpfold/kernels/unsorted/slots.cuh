// A block's bins in shared memory, each of which lies in a slot, and the bins in global memory that they are joined to.
//
// A block takes a band of the bins. If they fit, each has a slot, or several copies side by side that the lanes share
// out. If not, the slots are a cache: each belongs to the first bin that asks for it, which catches the frequent ones,
// and the items of the others go straight to global memory.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bins.hpp>
#include <warpfold/core/empty.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/bin_place.cuh>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/reducers/bins/compound.cuh>
#include <warpfold/reducers/bins/numbers.cuh>

namespace warpfold::detail {

struct global_bins {
  unsigned char* memory;
  /// How many there is room for.
  std::size_t capacity;

  __device__ gpu::bin_place<gpu::memory::global> operator[](unsigned bin) const { return {memory, capacity, bin}; }
};

/// Adjacent bins.
struct band {
  unsigned first;
  unsigned count;
};

/// The result of the items in a bin, once they have all been added.
template <class Fold, class Place>
__device__ result_t<Fold> result_of_bin(const Fold& fold, const Place& at) {
  // A bin in global memory is loaded first, so that the load need not wait for the test.
  if (Place::where == gpu::memory::shared && Fold::bin_type::is_blank(at)) return empty_result_or_fail(fold);
  const acc_t<Fold> acc = Fold::bin_type::load(at);
  return Fold::bin_type::is_blank(at) ? empty_result_or_fail(fold) : result_from(fold, acc);
}

/// The one of so many `slots` that a bin may have in a cache. Each block hashes in its own way, so two frequent bins
/// meet in few of them.
__device__ inline unsigned slot_of(unsigned bin, unsigned slots) {
  const unsigned mixed = (bin + (blockIdx.x << 20)) * 0x9e3779b1U;
  return static_cast<unsigned>(std::uint64_t{(mixed ^ mixed >> 15) * 0x85ebca6bU} * slots >> 32);
}

/// In a cache, each slot has one more word: its bin plus 1, or 0 while it is free.
template <class Bin, bool IsCache>
class block_slots {
  static constexpr int bin_bytes = Bin::bytes(gpu::memory::shared);

 public:
  /// All threads call. `slots` is a multiple of 4, and `copies` a power of two.
  __device__ block_slots(unsigned slots, unsigned copies, const global_bins& bins)
      : slots_(slots), copies_(IsCache ? 1 : copies), my_copy_(threadIdx.x & (copies_ - 1)), bins_(bins) {
    auto* const words = reinterpret_cast<uint4*>(gpu::dynamic_shared());
    for (unsigned i = threadIdx.x; i < slots / 4 * (bin_bytes / 4 + (IsCache ? 1 : 0)); i += blockDim.x) words[i] = {};
    __syncthreads();  // The slots are blank.
  }

  __device__ gpu::bin_place<gpu::memory::shared> operator[](unsigned slot) const {
    return {gpu::dynamic_shared(), slots_, slot};
  }

  /// Calls `add(place)` with the place that this thread has for `bin`.
  template <class Add>
  __device__ void with_place_of(unsigned bin, const Add& add) const {
    if constexpr (IsCache) {
      const unsigned slot = slot_of(bin, slots_);
      unsigned owner = gpu::load_relaxed(owner_of(slot));
      if (owner == 0) owner = atomicCAS(owner_of(slot), 0, bin + 1);  // It only picks one of the bins that ask.
      owner == 0 || owner == bin + 1 ? add((*this)[slot]) : add(bins_[bin]);
    } else {
      add((*this)[bin * copies_ + my_copy_]);
    }
  }

  /// Joins the slots to the global bins from `first_bin`. All threads call.
  __device__ void flush(unsigned first_bin) const {
    merge_copies();
    for (unsigned i = threadIdx.x; i * copies_ < slots_; i += blockDim.x) {
      const auto from = (*this)[i * copies_];
      if (!Bin::is_blank(from)) Bin::join(bins_[IsCache ? *owner_of(i) - 1 : first_bin + i], Bin::load(from));
    }
  }

  /// Or, if the block has had all their items, stores the results of the bins of `mine`.
  template <class Fold, class Out>
  __device__ void finish(const Fold& fold, const band& mine, const Out& out) const {
    merge_copies();
    for (unsigned i = threadIdx.x; i < mine.count; i += blockDim.x) {
      store<side::in_kernel>(out, mine.first + i, result_of_bin(fold, (*this)[i * copies_]));
    }
  }

 private:
  __device__ void merge_copies() const {
    __syncthreads();  // The items have been added.
    if (copies_ > 1) {
      for (unsigned slot = threadIdx.x; slot < slots_; slot += blockDim.x) {
        if (my_copy_ != 0 && !Bin::is_blank((*this)[slot]))
          Bin::join((*this)[slot - my_copy_], Bin::load((*this)[slot]));
      }
      __syncthreads();  // Each bin's first copy has the others' items too.
    }
  }

  __device__ unsigned* owner_of(unsigned slot) const {
    return (*this)[slot].after(bin_bytes).template word<unsigned>();
  }

  unsigned slots_;
  unsigned copies_;
  unsigned my_copy_;
  global_bins bins_;
};

}  // namespace warpfold::detail
