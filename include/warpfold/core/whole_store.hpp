// Stores a struct with its padding. Where a store leaves holes, the GPU's cache first fetches the rest from memory.
#pragma once

#include <cuda/std/array>
#include <cuda/std/tuple>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// Copies a `T` to zeroed bytes. A type that may have padding specialises this to copy member by member: compilers take
/// the padding of a whole copy as undefined, and leave it out of the store.
template <class T>
struct member_copy {
  static WARPFOLD_HOST_DEVICE void copy(unsigned char* to, const T& from) {
    ::memcpy(to, static_cast<const void*>(&from), sizeof(T));
  }
};

template <class Whole, class... Members>
WARPFOLD_HOST_DEVICE void copy_members(unsigned char* to, const Whole& whole, const Members&... members) {
  const auto* start = reinterpret_cast<const unsigned char*>(&whole);
  (member_copy<Members>::copy(to + (reinterpret_cast<const unsigned char*>(&members) - start), members), ...);
}

template <class... T>
struct member_copy<cuda::std::tuple<T...>> {
  static WARPFOLD_HOST_DEVICE void copy(unsigned char* to, const cuda::std::tuple<T...>& from) {
    if constexpr (!(std::is_empty_v<T> || ...)) {
      cuda::std::apply([&](const T&... elements) { copy_members(to, from, elements...); }, from);
    } else {
      ::memcpy(to, static_cast<const void*>(&from), sizeof(from));
    }
  }
};

template <class T, std::size_t N>
struct member_copy<cuda::std::array<T, N>> {
  static WARPFOLD_HOST_DEVICE void copy(unsigned char* to, const cuda::std::array<T, N>& from) {
    WARPFOLD_UNROLL
    for (std::size_t i = 0; i < N; ++i) member_copy<T>::copy(to + i * sizeof(T), from[i]);
  }
};

template <std::size_t Width, class T>
WARPFOLD_HOST_DEVICE void store_words(T& target, const T& value) {
  raw_word<Width> words[sizeof(T) / Width] = {};
  member_copy<T>::copy(reinterpret_cast<unsigned char*>(words), value);
  WARPFOLD_UNROLL
  for (std::size_t i = 0; i < sizeof(T) / Width; ++i) reinterpret_cast<raw_word<Width>*>(&target)[i] = words[i];
}

/// `overwrite`, in the widest words that the address allows.
template <class T>
WARPFOLD_HOST_DEVICE void store_whole(T& target, const T& value) {
  if constexpr (!is_plain<T> || !std::is_class_v<T> || alignof(T) < 4 || (sizeof(T) > 64 && sizeof(T) % 16 != 0)) {
    overwrite(target, value);
  } else {
    const auto allows = [&](std::size_t width) {
      return sizeof(T) % width == 0 && (alignof(T) >= width || reinterpret_cast<std::uintptr_t>(&target) % width == 0);
    };
    if (allows(16)) return store_words<sizeof(T) % 16 == 0 ? 16 : 4>(target, value);
    if (sizeof(T) <= 64 && allows(8)) return store_words<sizeof(T) % 8 == 0 ? 8 : 4>(target, value);
    store_words<4>(target, value);
  }
}

}  // namespace warpfold::detail
