// The C++ overloads that the real <cuda_runtime.h> adds to the C runtime API.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <type_traits>

namespace simt::detail {

/// A kernel bound to its arguments.
struct kernel_call {
  const void* kernel;
  const void* closure;
  void (*invoke)(const void* closure);
};

cudaError_t launch(const cudaLaunchConfig_t* config, const kernel_call& call);

template <class T>
void** untyped(T** pointer) {
  return reinterpret_cast<void**>(const_cast<std::remove_cv_t<T>**>(pointer));
}

}  // namespace simt::detail

template <class... Params, class... Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Params...), Args&&... args) {
  static_assert((sizeof(Params) + ... + 0) <= 32764, "a kernel's parameters may take 32,764 bytes");
  // The arguments are converted once, as on a GPU; each thread then copies them.
  const auto launch_with = [&](const Params... params) {
    const auto body = [&] { kernel(params...); };
    const auto invoke = [](const void* closure) { (*static_cast<decltype(&body)>(closure))(); };
    return simt::detail::launch(config, {reinterpret_cast<const void*>(kernel), &body, invoke});
  };
  return launch_with(static_cast<Args&&>(args)...);
}

template <class... Params>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Params...)) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Params>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Params...), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  return cudaMalloc(simt::detail::untyped(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(simt::detail::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** pointer, std::size_t bytes, unsigned flags = cudaHostAllocDefault) {
  return cudaHostAlloc(simt::detail::untyped(pointer), bytes, flags);
}

template <class T>
cudaError_t cudaMallocAsync(T** pointer, std::size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(simt::detail::untyped(pointer), bytes, stream);
}

template <class T>
cudaError_t cudaMallocFromPoolAsync(T** pointer, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(simt::detail::untyped(pointer), bytes, pool, stream);
}
