// CUDA's keywords and built-in variables.
#pragma once

// Defines __host__, __device__, __global__, __grid_constant__ and __forceinline__ for a plain compiler.
#include <cuda_runtime_api.h>

#undef __shared__
#define __shared__ thread_local

#undef __launch_bounds__
#define __launch_bounds__(...)

// Empty, because libstdc++ writes __attribute__((__noinline__)).
#undef __noinline__
#define __noinline__

// The scheduler rewrites these whenever it switches threads.
inline thread_local uint3 threadIdx;
inline thread_local uint3 blockIdx;
inline thread_local dim3 blockDim;
inline thread_local dim3 gridDim;
inline constexpr int warpSize = 32;

[[noreturn]] void __trap();

// nvcc declares this whatever NDEBUG says; glibc does not.
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept __attribute__((noreturn));
