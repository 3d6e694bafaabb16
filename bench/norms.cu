// Norms and greatest magnitudes of 1 GiB, beside cuBLAS.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <warpfold/device/reduce.cuh>
#include <warpfold/reducers.hpp>

#include "support/buffer.cuh"
#include "support/compare.hpp"
#include "support/items.cuh"

namespace bench {
namespace {

namespace wf = warpfold;

constexpr int gib = 1 << 30;

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

/// Its results stay on the device, so that its calls only enqueue.
cublasHandle_t cublas() {
  static cublasHandle_t made = [] {
    cublasHandle_t handle = nullptr;
    check_cublas(cublasCreate(&handle));
    check_cublas(cublasSetStream(handle, stream()));
    check_cublas(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    return handle;
  }();
  return made;
}

/// Of both signs, with exponents from `low` to `high`.
template <class T>
struct scaled_item {
  int low;
  int high;
  __device__ T operator()(std::int64_t i) const {
    return static_cast<T>(ldexp(2.0 * uniform(i) - 1, low + static_cast<int>(hash(~i) % (high - low + 1))));
  }
};

template <class T>
void norm_row(const std::string& name, int low, int high) {
  add_row("norm/" + name, [=](benchmark::State& state) {
    constexpr int n = gib / sizeof(T);
    constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
    const buffer<T> in(n, scaled_item<T>{low, high});
    const buffer<T> ours(1);
    const buffer<T> theirs(1);
    const auto nrm2 = [&] { check_cublas(cublasNrm2Ex(cublas(), n, in.begin(), type, 1, theirs.begin(), type, type)); };
    compare(state, {gib,
                    [&] { wf::device::reduce_into(in, ours.begin(), wf::norm{}, stream()); },
                    {{"cuBLAS", nrm2}},
                    [&] { return agree(ours.at(0), theirs.at(0)); }});
  });
}

/// cuBLAS has no call for these. The items are uniform from -1 to 1, which gives `expected`.
template <class T, class Reducer>
void short_float_row(const std::string& name, double expected) {
  add_row(name, [=](benchmark::State& state) {
    const buffer<T> in(gib / sizeof(T), scaled_item<T>{0, 0});
    const buffer<float> ours(1);
    compare(state, {gib,
                    [&] { wf::device::reduce_into(in, ours.begin(), Reducer{}, stream()); },
                    {},
                    [&] { return std::abs(ours.at(0) / expected - 1) < 2e-3; }});
  });
}

const rows registered([] {
  norm_row<float>("float, near 1", 0, 0);
  norm_row<float>("float, near 2^100", 100, 100);
  norm_row<float>("float, near 2^-100", -100, -100);
  norm_row<double>("double, near 1", 0, 0);
  norm_row<double>("double, near 2^-900", -900, -900);
  norm_row<double>("double, 2^-1070 to 2^1000", -1070, 1000);
  short_float_row<__nv_bfloat16, wf::norm>("norm/bf16", std::sqrt(gib / 6.0));
  short_float_row<__nv_fp8_e4m3, wf::norm>("norm/fp8", std::sqrt(gib / 3.0));
  short_float_row<__nv_bfloat16, wf::abs_max>("abs_max/bf16", 1);
  short_float_row<__nv_fp8_e4m3, wf::abs_max>("abs_max/fp8", 1);
});

}  // namespace
}  // namespace bench
