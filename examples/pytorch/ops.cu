// Two PyTorch operators, on PyTorch's current stream and with scratch from its allocator. check.py builds and tests
// them.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <cstddef>
#include <cstdint>
#include <warpfold/device/reduce.cuh>
#include <warpfold/reducers.hpp>

namespace wf = warpfold;

/// Makes PyTorch's half a float to warpfold: it is added and compared as `float`.
template <>
struct warpfold::sum_type<at::Half> {
  using type = float;
};

namespace {

struct torch_allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) {
    return c10::cuda::CUDACachingAllocator::raw_alloc_with_stream(bytes, stream);
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t /*stream*/) {
    c10::cuda::CUDACachingAllocator::raw_delete(memory);
  }
};

/// Enqueues the reduction of all of `x`, in row-major order, to a new tensor of one `Result`.
template <class Result, class Reducer>
at::Tensor reduce(const at::Tensor& x, Reducer reducer) {
  TORCH_CHECK_TYPE(x.scalar_type() == at::kHalf || x.scalar_type() == at::kFloat,
                   "warpfold: expected a tensor of float16 or float32, not ", x.scalar_type());
  const c10::cuda::CUDAGuard on_its_device(x.device());
  const at::Tensor dense = x.contiguous();
  at::Tensor out = at::empty({}, x.options().dtype(c10::CppTypeToScalarType<Result>::value));
  const wf::context ctx{c10::cuda::getCurrentCUDAStream(), torch_allocator{}};
  const auto run = [&](const auto* items) {
    wf::device::reduce_into(wf::range(items, dense.numel()), out.mutable_data_ptr<Result>(), reducer, ctx);
  };
  if (x.scalar_type() == at::kHalf) {
    run(dense.const_data_ptr<at::Half>());
  } else {
    run(dense.const_data_ptr<float>());
  }
  return out;
}

struct index_only {
  template <class T>
  __host__ __device__ std::int64_t operator()(const wf::indexed<T>& found) const {
    return found.index;
  }
};

at::Tensor sum(const at::Tensor& x) { return reduce<float>(x, wf::sum{}); }

at::Tensor argmax(const at::Tensor& x) { return reduce<std::int64_t>(x, wf::finished(wf::argmax{}, index_only{})); }

}  // namespace

TORCH_LIBRARY(warpfold, library) {
  library.def("sum(Tensor x) -> Tensor");
  library.def("argmax(Tensor x) -> Tensor");
}

TORCH_LIBRARY_IMPL(warpfold, CUDA, library) {
  library.impl("sum", &sum);
  library.impl("argmax", &argmax);
}
