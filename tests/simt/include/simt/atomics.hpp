// CUDA's C-style atomics and fences, and what <cuda/atomic> shares with them.
#pragma once

#include <cstdint>
#include <type_traits>

namespace simt::detail {

/// From narrow to wide.
enum class scope : std::uint8_t { thread, block, device, system };

/// Lets other threads run, then checks `reach` against the threads that have used `address` in this launch.
void before_atomic(const void* address, scope reach);
/// Tells the deadlock detector that a spinning thread may now get through.
void after_change();

template <class T>
struct type_identity {
  using type = T;
};
template <class T>
using same_as = typename type_identity<T>::type;

/// Replaces `*address` by `next(*address)` and returns the old value. `order` is one of `__ATOMIC_*`.
template <class T, class Next>
T atomic_update(T* address, scope reach, int order, Next next) {
  before_atomic(address, reach);
  alignas(T) unsigned char storage[sizeof(T)];  // T may have no default constructor
  T* const old = reinterpret_cast<T*>(storage);
  __atomic_load(address, old, __ATOMIC_RELAXED);
  T wanted = next(*old);
  while (!__atomic_compare_exchange(address, old, &wanted, false, order, __ATOMIC_RELAXED)) wanted = next(*old);
  if (__builtin_memcmp(old, &wanted, sizeof(T)) != 0) after_change();
  return *old;
}

template <class T, class Next>
T relaxed_update(T* address, Next next) {
  return atomic_update(address, scope::device, __ATOMIC_RELAXED, next);
}

template <class T>
T wrapping_add(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + static_cast<std::make_unsigned_t<T>>(b));
  } else {
    return a + b;
  }
}

}  // namespace simt::detail

template <class T>
T atomicAdd(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T old) { return simt::detail::wrapping_add(old, x); });
}
template <class T>
T atomicOr(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T old) { return old | x; });
}
template <class T>
T atomicXor(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T old) { return old ^ x; });
}
template <class T>
T atomicMin(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T old) { return x < old ? x : old; });
}
template <class T>
T atomicMax(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T old) { return old < x ? x : old; });
}
template <class T>
T atomicExch(T* address, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [x](T) { return x; });
}
template <class T>
T atomicCAS(T* address, simt::detail::same_as<T> expected, simt::detail::same_as<T> x) {
  return simt::detail::relaxed_update(address, [=](T old) { return old == expected ? x : old; });
}

// One thread runs at a time, so memory is already in order. TSan understands no fence: put the order on the atomic.
inline void __threadfence() {}
inline void __threadfence_block() {}

/// Lets other threads run.
void __nanosleep(unsigned nanoseconds);
