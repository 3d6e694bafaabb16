// Peers that only newer releases of CUB have. Each function adds nothing where the release is too old.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/version.cuh>
#include <memory>
#include <new>
#include <vector>

#include "support/buffer.cuh"
#include "support/compare.hpp"

namespace bench {

/// Sums of `count` segments of one `size`.
template <class In, class Out>
void add_cub_fixed_size([[maybe_unused]] std::vector<peer>& peers, [[maybe_unused]] In in, [[maybe_unused]] Out out,
                        [[maybe_unused]] std::int64_t count, [[maybe_unused]] int size) {
#if CUB_VERSION >= 300100
  peers.push_back(cub_peer("CUB fixed size", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in, out, count, size, stream());
  }));
#endif
}

/// Sums of segments, of which CUB is told the longest length. No public call takes that hint, so it is only shown.
template <class T, class Offsets>
void add_cub_hinted([[maybe_unused]] std::vector<peer>& peers, [[maybe_unused]] T* in, [[maybe_unused]] T* out,
                    [[maybe_unused]] std::int64_t count, [[maybe_unused]] Offsets offsets,
                    [[maybe_unused]] int longest) {
#if CUB_VERSION >= 300500
  peers.push_back(cub_peer("CUB size hint", [=](void* scratch, std::size_t& bytes) {
    return cub::detail::segmented_reduce::dispatch(scratch, bytes, in, out, count, offsets, offsets + 1,
                                                   cuda::std::plus<>{}, T{}, longest, stream());
  }));
  peers.back().comparable = false;
#endif
}

#if CUB_VERSION >= 300500
/// A memory resource that always gives the same scratch, which keeps allocation out of the timing.
struct given_scratch {
  const buffer<char>* memory;

  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t /*alignment*/) const {
    if (bytes > memory->bytes()) throw std::bad_alloc();
    return memory->begin();
  }
  [[nodiscard]] void* allocate(cuda::stream_ref /*on*/, std::size_t bytes, std::size_t alignment) const {
    return allocate_sync(bytes, alignment);
  }
  void deallocate_sync(void* /*at*/, std::size_t /*bytes*/, std::size_t /*alignment*/) const noexcept {}
  void deallocate(cuda::stream_ref /*on*/, void* /*at*/, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) const noexcept {}
  bool operator==(const given_scratch& other) const { return memory == other.memory; }
  bool operator!=(const given_scratch& other) const { return memory != other.memory; }
};
#endif

/// A whole sum in CUB's two other modes: with the same bits on every GPU, and with atomics, whose bits change from run
/// to run. The ratio is to its default mode, so these are only shown.
template <class T>
void add_cub_modes([[maybe_unused]] std::vector<peer>& peers, [[maybe_unused]] const T* in, [[maybe_unused]] T* out,
                   [[maybe_unused]] int n) {
#if CUB_VERSION >= 300500
  const auto in_mode = [=, scratch = std::make_shared<buffer<char>>(1 << 20)](auto mode) {
    return [=] {
      const cuda::std::execution::prop memory{cuda::mr::get_memory_resource, given_scratch{scratch.get()}};
      const cuda::std::execution::env settings{cuda::stream_ref{stream()}, memory, cuda::execution::require(mode)};
      check(cub::DeviceReduce::Sum(in, out, n, settings));
    };
  };
  peers.push_back({"CUB GPU to GPU", in_mode(cuda::execution::determinism::gpu_to_gpu), false});
  peers.push_back({"CUB atomics", in_mode(cuda::execution::determinism::not_guaranteed), false});
#endif
}

}  // namespace bench
