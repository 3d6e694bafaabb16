// CUB's device-wide reduce calls, on warpfold's kernels.
//
// A call with a null `temp` only sets `temp_bytes`. Only the calls without `temp` may allocate device memory. No call
// waits or throws: what the native calls refuse with `std::invalid_argument`, and scratch that is too small, give
// `cudaErrorInvalidValue`. `env` is a stream, a context or an environment of CCCL. The calls are `__host__ __device__`
// only to fail with a message in device code.
#pragma once

#include <warpfold/interop/cub/device_reduce.cuh>
#include <warpfold/interop/cub/device_run_length_encode.cuh>
#include <warpfold/interop/cub/device_segmented_reduce.cuh>
#include <warpfold/reducers.hpp>
