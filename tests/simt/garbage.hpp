// What a kernel gets when it reads something that CUDA leaves undefined.
#pragma once

#include <cstdint>

namespace simt::detail {

/// Repeated, it is far from 0 as any integer or float, so that it cannot hide in a sum.
inline constexpr unsigned char garbage_byte = 0xF7;
inline constexpr std::uint64_t garbage_word = std::uint64_t{0x0101010101010101} * garbage_byte;

}  // namespace simt::detail
