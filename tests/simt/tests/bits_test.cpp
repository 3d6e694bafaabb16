#include "harness.hpp"

namespace simt::test {
namespace {

TEST(SimtBits, CountsAreDefinedAtZero) {
  EXPECT_EQ(__clz(0), 32);
  EXPECT_EQ(__clzll(0), 64);
  EXPECT_EQ(__ffs(0), 0);
  EXPECT_EQ(__clz(0x100), 23);
  EXPECT_EQ(__clzll(0x100), 55);
  EXPECT_EQ(__ffsll(1LL << 40), 41);
  EXPECT_EQ(__popc(0xF0F0U), 8);
  EXPECT_EQ(__popcll(~0ULL), 64);
}

TEST(SimtBits, FnsCountsSetBitsInEitherDirection) {
  EXPECT_EQ(__fns(0xAAAAAAAAU, 3, 1), 3U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 2, 1), 3U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 2, -1), 1U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 0, 16), 31U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 0, 17), ~0U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 2, -2), ~0U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 2, 0), ~0U);
  EXPECT_EQ(__fns(0xAAAAAAAAU, 3, 0), 3U);
}

TEST(SimtBits, BitsAndBytesMoveAsDocumented) {
  EXPECT_EQ(__brev(0x80000003U), 0xC0000001U);
  EXPECT_EQ(__funnelshift_r(0x33221100U, 0x77665544U, 40), 0x44332211U);
  EXPECT_EQ(__funnelshift_l(0x33221100U, 0x77665544U, 8), 0x66554433U);
  EXPECT_EQ(__byte_perm(0x33221100U, 0x77665544U, 0x1470U), 0x11447700U);
}

TEST(SimtBits, Dp4aRespectsSignedness) {
  EXPECT_EQ(__dp4a(0x01FF0203U, 0x01020101U, 10U), 526U);
  EXPECT_EQ(__dp4a(0x01FF0203, 0x01020101, 10), 14);
}

TEST(SimtBits, CastsKeepTheBits) {
  EXPECT_EQ(__float_as_uint(-1.0F), 0xBF800000U);
  EXPECT_EQ(__int_as_float(0x3F800000), 1.0F);
  EXPECT_EQ(__double_as_longlong(1.0), 0x3FF0000000000000);
  EXPECT_EQ(__hiloint2double(__double2hiint(-0.1), __double2loint(-0.1)), -0.1);
}

}  // namespace
}  // namespace simt::test
