// The bins of accumulators that are made of others. `core/bins.hpp` says what a bin does.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/bins.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/bin_place.cuh>

namespace warpfold::detail {

/// The bins `Parts`, one after the other. `Acc` is made from their accumulators.
template <class Acc, std::size_t... I, class... Parts>
struct fused_bin<Acc, std::index_sequence<I...>, Parts...> {
  static constexpr int busy_bytes = (Parts::busy_bytes + ...);
  static constexpr bool waits_for_atomics = (Parts::waits_for_atomics || ...);
  static __host__ __device__ constexpr int bytes(gpu::memory where) { return (Parts::bytes(where) + ...); }

  template <std::size_t Part, class Place>
  static __device__ Place part(const Place& at) {
    return at.after(((I < Part ? Parts::bytes(Place::where) : 0) + ...));
  }

  template <class Place, class Tuple>
  static __device__ void join(const Place& at, const Tuple& acc) {
    (Parts::join(part<I>(at), cuda::std::get<I>(acc)), ...);
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    return (int{Parts::is_blank(part<I>(at))} & ...) != 0;  // Not `&&`, so that the loads need not wait for each other.
  }
  template <class Place>
  static __device__ Acc load(const Place& at) {
    return Acc{Parts::load(part<I>(at))...};
  }
};

/// For a struct of two accumulators.
template <class Acc, class First, class Second>
struct pair_bin : fused_bin<Acc, std::index_sequence<0, 1>, First, Second> {
  template <class Place>
  static __device__ void join(const Place& at, const Acc& acc) {
    const auto& [first, second] = acc;
    pair_bin::fused_bin::join(at, cuda::std::tie(first, second));
  }
};

/// A blank bin holds no accumulator.
template <class Acc, class Inner>
struct maybe_bin : Inner {
  template <class Place>
  static __device__ void join(const Place& at, const Acc& acc) {
    if (acc.present) Inner::join(at, acc.held.value);
  }
  template <class Place>
  static __device__ Acc load(const Place& at) {
    return {Inner::load(at), !Inner::is_blank(at)};
  }
};

}  // namespace warpfold::detail
