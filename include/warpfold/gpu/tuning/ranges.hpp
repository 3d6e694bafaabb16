// The tuned constants of lists of ranges. None of them changes a bit of any result.
#pragma once

#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/tuning/shrink.hpp>

namespace warpfold::gpu::tuning {

/// The ranges that one launch takes, if each needs `bytes` of its parameters. Several hundred pointers fit, as many
/// as most models have tensors. More would slow every launch, since all the bytes are copied however few are used.
WARPFOLD_HOST_DEVICE constexpr int listed_ranges(std::size_t bytes) {
  constexpr std::size_t list_bytes = tiny ? 100 : 8000;
  return bytes < list_bytes ? static_cast<int>(list_bytes / bytes) : 1;
}

}  // namespace warpfold::gpu::tuning
