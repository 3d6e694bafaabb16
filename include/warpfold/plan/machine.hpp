// What plans know of the GPU. They are plain functions of numbers, so tests can ask them about any GPU.
#pragma once

namespace warpfold::plan {

/// An architecture, as the sizes that set it apart. Plans never ask for its name, so they suit one that is yet to come.
struct machine {
  int multiprocessors;
  /// The most shared memory that a block can ask for.
  int block_shared_bytes = 48 << 10;
  int l2_bytes = 4 << 20;
};

}  // namespace warpfold::plan
