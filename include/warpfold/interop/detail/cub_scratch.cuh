// CUB's two ways to give a call its scratch and its stream, and its error codes.
//
// Each way has `provide(layout, ctx, enqueue)`, which calls `enqueue(scratch)` unless only the size was asked for.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cub/version.cuh>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/callable.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/scratch.hpp>

#if CUB_VERSION >= 300500
#include <cub/detail/env_dispatch.cuh>  // For the queries of an environment, as CUB's own calls include them.
#endif

namespace warpfold::detail {

/// A memory resource of libcu++ as the allocator of a context.
template <class Resource>
struct resource_allocator {
  Resource resource;

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    return resource.allocate(cuda::stream_ref(stream), bytes, alignof(std::max_align_t));
  }
  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) {
    resource.deallocate(cuda::stream_ref(stream), memory, bytes, alignof(std::max_align_t));
  }
};

inline namespace WARPFOLD_ABI {

/// The stream and the memory resource of an environment. Its other requirements need nothing done.
template <class Env>
context context_of([[maybe_unused]] const Env& env) {
  if constexpr (std::is_convertible_v<const Env&, context>) {
    return env;
  } else if constexpr (std::is_integral_v<Env>) {
    require_argument(env == 0, "warpfold: the only number that names a stream is 0");
    return {};
  } else {
#if CUB_VERSION >= 300500
    context on;
    if constexpr (accepts<const cuda::get_stream_t, Env>) on = cuda::get_stream(env);
    if constexpr (accepts<const cuda::mr::get_memory_resource_t, Env>) {
      using resource = visible_result_t<const cuda::mr::get_memory_resource_t, Env>;
      return {on, resource_allocator<resource>{cuda::mr::get_memory_resource(env)}};
    } else {
      return on;
    }
#else
    static_assert(sizeof(Env) == 0, "warpfold: before CCCL 3.5, an environment must be a stream or a context");
    return {};
#endif
  }
}

/// The caller's scratch: a first call, without `memory`, only sets `bytes`.
struct given_scratch {
  void* memory;
  std::size_t& bytes;

  template <class Enqueue>
  void provide(const runtime::scratch_layout& layout, const context& /*ctx*/, const Enqueue& enqueue) const {
    if (memory == nullptr) {
      // Callers reuse the scratch for shorter inputs, whose smaller tiles can be up to twice as many. Never 0, for
      // which an allocator may return null.
      bytes = larger(2 * layout.bytes(), std::size_t{1});
      return;
    }
    require_argument(bytes >= layout.bytes(), "warpfold: the scratch is too small");
    enqueue(runtime::scratch_view(memory));
  }
};

/// Scratch from the environment's memory resource, or else from the library.
struct own_scratch {
  template <class Enqueue>
  static void provide(const runtime::scratch_layout& layout, const context& ctx, const Enqueue& enqueue) {
    enqueue(runtime::scratch(layout, ctx));
  }
};

/// Calls `call(ctx)`, and gives what it throws as CUDA's code.
template <class Env, class Call>
cudaError_t with_error_code(const Env& env, const Call& call) noexcept {
  try {
    call(context_of(env));
    return cudaSuccess;
  } catch (const cuda_error& error) {
    return error.code();
  } catch (const std::invalid_argument&) {
    return cudaErrorInvalidValue;
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (...) {
    return cudaErrorUnknown;
  }
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::detail
