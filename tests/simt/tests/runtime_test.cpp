// The real headers come first, to show that the stand-ins can follow them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/tuple>
#include <cuda/stream_ref>

#include <cstdint>

#include "harness.hpp"

namespace simt::test {
namespace {

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_EQ(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
  return attributes.type;
}

TEST(SimtRuntime, FreshMemoryIsAlignedGarbage) {
  int* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, sizeof(int)), cudaSuccess);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 256, 0U);
  EXPECT_NE(*memory, 0);
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST(SimtRuntime, AnAbsurdAllocationSetsTheLastError) {
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorMemoryAllocation");
  EXPECT_STREQ(cudaGetErrorString(cudaGetLastError()), "no error");
}

TEST(SimtRuntime, PointersKnowTheirAllocation) {
  char* device = nullptr;
  char* managed = nullptr;
  char* pinned = nullptr;
  ASSERT_EQ(cudaMalloc(&device, 10), cudaSuccess);
  ASSERT_EQ(cudaMallocManaged(&managed, 10), cudaSuccess);
  ASSERT_EQ(cudaMallocHost(&pinned, 10), cudaSuccess);
  EXPECT_EQ(type_of(device + 9), cudaMemoryTypeDevice);
  EXPECT_EQ(type_of(device + 10), cudaMemoryTypeUnregistered);
  EXPECT_EQ(type_of(managed), cudaMemoryTypeManaged);
  EXPECT_EQ(type_of(pinned), cudaMemoryTypeHost);
  EXPECT_EQ(type_of("plain host memory"), cudaMemoryTypeUnregistered);

  EXPECT_EQ(cudaFree(pinned), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device), cudaSuccess);
  EXPECT_EQ(cudaFree(managed), cudaSuccess);
  EXPECT_EQ(cudaFreeHost(pinned), cudaSuccess);
  EXPECT_EQ(type_of(device), cudaMemoryTypeUnregistered);
}

TEST(SimtRuntime, CopiesStayWithinAnAllocation) {
  char* device = nullptr;
  char host[8] = {};
  ASSERT_EQ(cudaMalloc(&device, 4), cudaSuccess);
  EXPECT_EQ(cudaMemset(device, 'x', 4), cudaSuccess);
  EXPECT_EQ(cudaMemcpy(host, device + 1, 3, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_STREQ(host, "xxx");
  EXPECT_EQ(cudaMemcpy(host, device + 1, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(device, 0, 5), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device), cudaSuccess);
}

TEST(SimtRuntime, APoolServesAStream) {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaMemPool_t pool = nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaEventCreate(&event), cudaSuccess);
  ASSERT_EQ(cudaMemPoolCreate(&pool, &properties), cudaSuccess);

  int* memory = nullptr;
  EXPECT_EQ(cudaMallocFromPoolAsync(&memory, sizeof(int), pool, stream), cudaSuccess);
  EXPECT_EQ(type_of(memory), cudaMemoryTypeDevice);
  EXPECT_EQ(cudaFreeAsync(memory, stream), cudaSuccess);
  EXPECT_EQ(cudaEventRecord(event, stream), cudaSuccess);
  EXPECT_EQ(cudaStreamWaitEvent(nullptr, event), cudaSuccess);
  EXPECT_EQ(cudaStreamQuery(cuda::stream_ref(stream).get()), cudaSuccess);
  EXPECT_EQ(cudaEventDestroy(event), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

__global__ void nothing() {}

TEST(SimtRuntime, ThereIsOneDeviceOfComputeCapabilityNine) {
  int major = 0;
  cudaFuncAttributes attributes{};
  EXPECT_EQ(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0), cudaSuccess);
  EXPECT_EQ(major, 9);
  EXPECT_EQ(cudaFuncGetAttributes(&attributes, nothing), cudaSuccess);
  EXPECT_EQ(attributes.ptxVersion, 90);
  EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST(SimtRuntime, KernelsCanUseTheRealHalfTypesAndTuples) {
  const auto got = per_thread(1, [](unsigned) {
    const cuda::std::tuple<__half, __nv_bfloat16> pair{__float2half(1.5F), __float2bfloat16(2.0F)};
    return __half2float(cuda::std::get<0>(pair)) + __bfloat162float(cuda::std::get<1>(pair));
  });
  EXPECT_EQ(got[0], 3.5F);
}

}  // namespace
}  // namespace simt::test
