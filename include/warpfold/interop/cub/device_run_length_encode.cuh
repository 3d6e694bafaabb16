// DeviceRunLengthEncode: CUB's `Encode`. `../cub.cuh` says what all such calls have in common.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/interop/detail/cub_calls.cuh>
#include <warpfold/reducers/arithmetic.hpp>

namespace warpfold {
inline namespace WARPFOLD_ABI {

struct DeviceRunLengthEncode {
  WARPFOLD_EITHER_SIDE
  template <class In, class OutKeys, class OutLengths, class OutCount, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Encode(void* temp, std::size_t& temp_bytes, In in, OutKeys out_keys,
                                                 OutLengths out_lengths, OutCount out_count, Count n,
                                                 const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_runs(given_scratch{temp, temp_bytes}, in, out_keys, in, out_lengths, out_count, count{}, n, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class OutKeys, class OutLengths, class OutCount, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Encode(In in, OutKeys out_keys, OutLengths out_lengths, OutCount out_count,
                                                 Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_runs(own_scratch{}, in, out_keys, in, out_lengths, out_count, count{}, n, env);
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold
