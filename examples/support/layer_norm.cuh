// LayerNorm for rows of bf16, without its scale and shift.
#pragma once

#include <cuda_bf16.h>
#include <cuda_pipeline_primitives.h>

#include <cstddef>
#include <stdexcept>
#include <warpfold/block/reduce.cuh>
#include <warpfold/reducers.hpp>
#include <warpfold/warp/reduce.cuh>

namespace example {

/// One load. Four `__nv_bfloat162` would be copied one by one.
struct alignas(16) eight_items {
  __nv_bfloat16 at[8];
};

/// Joining a thread with the others costs as much as adding dozens of items, so each has many. They wait in shared
/// memory, since in registers they would leave room for too few threads.
inline constexpr int max_loads = 20;

/// Each `blockDim.x` threads take a row of `row_loads` loads. They are `Lanes` lanes of a warp, or for 0 the block.
template <int Lanes>
__global__ void normalise_rows(const eight_items* in, eight_items* out, int rows, int row_loads) {
  namespace wf = warpfold;
  extern __shared__ eight_items staged[];
  const std::size_t row = std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  in += row * row_loads;
  out += row * row_loads;
  // A thread reads only what it has copied itself, so it needs no barrier.
  eight_items* const held = staged + std::size_t{threadIdx.y} * row_loads;
  for (unsigned i = threadIdx.x; i < row_loads; i += blockDim.x) __pipeline_memcpy_async(held + i, in + i, sizeof(*in));
  __pipeline_commit();
  __pipeline_wait_prior(0);

  // Unrolled, the compiler knows the count before each item, and leaves out the joins' branches.
  wf::partial<wf::moments, __nv_bfloat16> mine;
#pragma unroll
  for (int load = 0; load < max_loads; ++load) {
    const unsigned i = threadIdx.x + load * blockDim.x;
    if (i >= row_loads) break;
    const eight_items items = held[i];
#pragma unroll
    for (const __nv_bfloat16& item : items.at) mine.add(item);
  }
  wf::sample_moments all{};
  if constexpr (Lanes > 0) {
    all = wf::warp::reduce<Lanes>(mine, wf::moments{});
  } else {
    all = wf::block::reduce(mine, wf::moments{});
  }

  const auto mean = static_cast<float>(all.mean);
  const float scale =
      rsqrtf(static_cast<float>(all.squared_deviations) / (8.0F * static_cast<float>(row_loads)) + 1e-5F);
  for (unsigned i = threadIdx.x; i < row_loads; i += blockDim.x) {
    eight_items items = held[i];
    for (__nv_bfloat16& item : items.at) item = __float2bfloat16((__bfloat162float(item) - mean) * scale);
    out[i] = items;
  }
}

inline void layer_norm(const __nv_bfloat16* in, __nv_bfloat16* out, int rows, int width,
                       cudaStream_t stream = nullptr) {
  if (width <= 0 || width > 16'384 || width % 8 != 0) {
    throw std::invalid_argument("the width must be a multiple of 8, up to 16,384");
  }
  const int row_loads = width / 8;
  int threads = 8;
  while (threads * max_loads < row_loads) threads *= 2;
  const dim3 block(threads, threads <= 32 ? 64 / threads : 1);
  auto kernel = normalise_rows<0>;
  if (threads == 8) kernel = normalise_rows<8>;
  if (threads == 16) kernel = normalise_rows<16>;
  if (threads == 32) kernel = normalise_rows<32>;
  kernel<<<(rows + block.y - 1) / block.y, block, sizeof(eight_items) * block.y * row_loads, stream>>>(
      reinterpret_cast<const eight_items*>(in), reinterpret_cast<eight_items*>(out), rows, row_loads);
}

}  // namespace example
