// What the tests of the CUB-shaped calls share.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cuda/stream_ref>
#include <utility>
#include <vector>

#include "support/data.hpp"
#include "support/device.cuh"

namespace test {

/// Both phases of `call(temp, bytes)`, with scratch of just that size at an odd address.
template <class Call>
void run(const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  ASSERT_GT(bytes, 0U);
  const device_array<char> temp(static_cast<std::int64_t>(bytes), 1);
  check(call(temp.begin(), bytes));
  check(cudaDeviceSynchronize());
}

/// What `call(temp, bytes, out)` stores.
template <class Out, class Call>
Out result_of(const Call& call) {
  const device_array<Out> out(1);
  run([&](void* temp, std::size_t& bytes) { return call(temp, bytes, out.begin()); });
  return out.at(0);
}

/// Whole numbers, so that every order of adding them gives the same; with many ties.
inline std::vector<float> small_numbers(std::int64_t n) {
  return generate(n, [](std::int64_t i) { return static_cast<float>(hash(i) % 15) - 7; });
}

/// A memory resource that counts the allocations that are made, and those that are freed.
struct counting_resource {
  std::pair<int, int>* counts;

  void* allocate(cuda::stream_ref on, std::size_t bytes, std::size_t /*alignment*/) {
    void* memory = nullptr;
    check(cudaMallocAsync(&memory, bytes, on.get()));
    ++counts->first;
    return memory;
  }
  void deallocate(cuda::stream_ref on, void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) noexcept {
    counts->second += cudaFreeAsync(memory, on.get()) == cudaSuccess ? 1 : 0;
  }
  void* allocate_sync(std::size_t bytes, std::size_t alignment) { return allocate(cudaStream_t{}, bytes, alignment); }
  void deallocate_sync(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
    deallocate(cudaStream_t{}, memory, bytes, alignment);
  }
  bool operator==(const counting_resource& other) const { return counts == other.counts; }
  bool operator!=(const counting_resource& other) const { return counts != other.counts; }
};

}  // namespace test
