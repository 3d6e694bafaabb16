// What plans know of the GPU. They are plain functions of numbers, so tests can ask them about any GPU.
#pragma once

namespace warpfold::plan {

struct machine {
  /// 90 for sm_90.
  int architecture;
  int multiprocessors;
  /// The most shared memory that a block can ask for.
  int block_shared_bytes = 48 << 10;
  int l2_bytes = 4 << 20;
};

}  // namespace warpfold::plan
