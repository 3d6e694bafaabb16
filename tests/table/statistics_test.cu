// The table's rows for the statistics.
#include "table/every_shape.cuh"

namespace {

using namespace test;
using namespace test::table;

TEST(Everywhere, MeanAndNormOfDoublesWhoseSumOverflows) {
  auto x = floats<double>();
  for (std::int64_t i = 40; i < length; i += 1 + hash(i) % 300) x[i] = 1e307;
  expect_everywhere(x, wf::fuse(wf::mean{}, wf::norm{}));
}

TEST(Everywhere, MomentsOfFloats) { expect_everywhere(floats<float>(), wf::moments{}); }
TEST(Everywhere, LogsumexpOfFloats) { expect_everywhere(floats<float>(), wf::logsumexp{}, on_simulator); }

}  // namespace
