// The table's rows for adaptors and for users' own reducers.
#include "table/every_shape.cuh"

#include "support/operators.hpp"

namespace {

using namespace test;
using namespace test::table;

struct is_positive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};

struct halve {
  template <class T>
  __host__ __device__ T operator()(T x) const {
    return x / 2;
  }
};

TEST(Everywhere, AdaptorsAroundEachOther) {
  expect_everywhere(floats<float>(), wf::fuse(wf::filtered(is_positive{}, wf::finished(wf::mean{}, halve{})),
                                              wf::mapped(halve{}, wf::with_init(wf::sum{}, 0.1F)),
                                              wf::filtered(is_positive{}, wf::max{}), wf::min{}));
}

TEST(Everywhere, NullItems) {
  const auto x = floats<float>();
  const auto item = [&](std::int64_t i) { return wf::nullable_item<float>{x[i], hash(i) % 4 < hash(i / 64) % 5}; };
  expect_everywhere(generate(length, item), wf::sum{});
}

TEST(Everywhere, AnOperatorThatDoesNotCommute) { expect_everywhere(affine_maps(length), wf::associative(compose{})); }

struct histogram {
  using counts = cuda::std::array<int, 5>;

  __host__ __device__ void add(counts& acc, std::uint8_t x) const {
    for (int bin = 0; bin < 5; ++bin) acc[bin] += x % 5 == bin ? 1 : 0;
  }
  __host__ __device__ counts lift(std::uint8_t x) const {
    counts one{};
    add(one, x);
    return one;
  }
  __host__ __device__ counts operator()(counts a, const counts& b) const {
    for (int bin = 0; bin < 5; ++bin) a[bin] += b[bin];
    return a;
  }
  __host__ __device__ counts identity() const { return {}; }
};

TEST(Everywhere, AnOrderFreeReducerWithItsOwnAdd) {
  expect_everywhere(integers<std::uint8_t>(), wf::order_free(wf::commutative(histogram{})));
}

}  // namespace
