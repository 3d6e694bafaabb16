// The few macros that let one source serve nvcc and a plain C++ compiler.
#pragma once

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "warpfold: this needs sm_70 or newer, and CUDA 12 defaults to sm_52: pass -arch, or set CUDA_ARCHITECTURES"
#endif

#ifdef __CUDACC__
#define WARPFOLD_HOST_DEVICE __host__ __device__
#define WARPFOLD_DEVICE __device__
#else
#define WARPFOLD_HOST_DEVICE
#define WARPFOLD_DEVICE
#endif

// NVRTC refuses whatever it takes for a function of the host, even a template that nothing uses. It takes generic
// lambdas for such functions too, so the calls inside kernels have none.
#ifdef __CUDACC_RTC__
#define WARPFOLD_RTC_DEVICE __device__
#else
#define WARPFOLD_RTC_DEVICE
#endif

#if defined(__CUDACC_RTC__) ? defined(__CUDACC_RTC_INT128__) : defined(__SIZEOF_INT128__)
#define WARPFOLD_HAS_INT128
#endif

// For host code that runs once, or after a failure. The compiler neither copies it into its callers nor spends long on
// it, which shortens the build of every file that makes a call.
#define WARPFOLD_COLD [[gnu::cold, gnu::noinline]]

#define WARPFOLD_PRAGMA(text) _Pragma(#text)

// Precedes a `__host__ __device__` template whose instances may call code that exists on one side only.
#ifdef __NVCC__
#define WARPFOLD_EITHER_SIDE WARPFOLD_PRAGMA(nv_exec_check_disable)
#else
#define WARPFOLD_EITHER_SIDE
#endif

#ifdef __CUDA_ARCH__
#define WARPFOLD_UNROLL WARPFOLD_PRAGMA(unroll)
#define WARPFOLD_UNROLL_BY(times) WARPFOLD_PRAGMA(unroll(times))
#else
#define WARPFOLD_UNROLL
#define WARPFOLD_UNROLL_BY(times)
#endif
