// The table's rows for the less usual items.
#include "table/every_shape.cuh"

#include <cuda_fp8.h>

#include <cuda/std/complex>

namespace {

using namespace test;
using namespace test::table;

TEST(Everywhere, StatisticsOfFp8) {
  expect_everywhere(floats<__nv_fp8_e4m3>(), wf::fuse(wf::abs_max{}, wf::norm{}, wf::moments{}));
}

TEST(Everywhere, BoundingBoxesOfFloat3) {
  const auto point = [x = noise<float>(3 * length)](std::int64_t i) {
    return float3{x[3 * i], x[3 * i + 1], x[3 * i + 2]};
  };
  expect_everywhere(generate(length, point), wf::elementwise(wf::minmax{}));
}

TEST(Everywhere, MaxAndMeanOf128BitIntegers) {
  const auto item = [x = integers<std::int64_t>()](std::int64_t i) { return __int128_t{x[i]} * x[length - 1 - i]; };
  expect_everywhere(generate(length, item), wf::fuse(wf::max{}, wf::mean{}));
}

TEST(Everywhere, MeanOfComplexNumbers) {
  const auto item = [x = floats<float>()](std::int64_t i) { return cuda::std::complex<float>(x[i], x[i / 2]); };
  expect_everywhere(generate(length, item), wf::mean{});
}

TEST(Everywhere, MergedMomentsOfWhichSomeAreEmpty) {
  const auto item = [x = floats<double>()](std::int64_t i) {
    return wf::host::reduce(wf::range(x.data() + i / 2, i % 7 == 6 ? 0 : 1 + hash(i) % 9), wf::moments{});
  };
  expect_everywhere(generate(length, item), wf::moments{});
}

}  // namespace
