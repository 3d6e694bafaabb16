// The optional steps of every built-in, under every adaptor, give the bits of the plain tree.
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cuda/std/tuple>
#include <limits>
#include <vector>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers.hpp>

#include "support/exact.hpp"
#include "support/oracle.hpp"

namespace {

namespace wf = warpfold;
using namespace test;
using wf::detail::quick_items;

/// A result's fields as bytes. All NaN are alike, since their payloads are not promised.
struct fields {
  std::vector<unsigned char> bytes;

  template <class T>
  void put(const T& x) {
    if constexpr (wf::detail::is_float<T>) {
      if (std::isnan(static_cast<double>(x))) return bytes.push_back('n');
    }
    const auto* first = reinterpret_cast<const unsigned char*>(&x);
    bytes.insert(bytes.end(), first, first + sizeof x);
  }
  template <class T>
  void put(const wf::indexed<T>& x) {
    put(cuda::std::make_tuple(x.value, x.index));
  }
  void put(const wf::sample_moments& x) { put(cuda::std::make_tuple(x.count, x.mean, x.squared_deviations)); }
  template <class... T>
  void put(const cuda::std::tuple<T...>& x) {
    cuda::std::apply([&](const auto&... parts) { (put(parts), ...); }, x);
  }
};

template <class T>
std::vector<unsigned char> bits(const T& x) {
  fields all;
  all.put(x);
  return all.bytes;
}

/// Its offsets cross a multiple of 2^32.
constexpr std::int64_t first_index = (std::int64_t{5} << 32) - 9;

template <class Fold, class T>
wf::detail::acc_t<Fold> tree_of(const Fold& fold, const T* x, std::int64_t begin, std::int64_t end) {
  if (end - begin == 1) return fold.lift(x[begin], first_index + begin);
  std::int64_t half = 1;
  while (2 * half < end - begin) half *= 2;
  return fold(tree_of(fold, x, begin, begin + half), tree_of(fold, x, begin + half, end));
}

/// From the last item to the first.
template <class Fold, class T>
wf::detail::acc_t<Fold> added_backwards(const Fold& fold, const T* x, std::int64_t n) {
  auto acc = fold.lift(x[n - 1], first_index + n - 1);
  for (std::int64_t i = n - 2; i >= 0; --i) wf::detail::add_item(fold, acc, x[i], first_index + i);
  return acc;
}

/// Returns on how many stretches the quick fold did not hold.
template <class T, class Reducer>
int expect_the_trees_bits(const std::vector<std::vector<T>>& inputs, const Reducer& reducer) {
  const auto fold = wf::detail::make_fold<wf::detail::side::host, T>(reducer);
  const auto quick = wf::detail::quick_of(fold, first_index);
  static_assert(decltype(fold)::has_quick && !decltype(quick)::has_quick);
  const auto finished = [&](const auto& acc) { return bits(wf::detail::result_from(fold, acc)); };
  int failures = 0;
  for (const std::vector<T>& x : inputs) {
    for (const std::int64_t n : {1, 2, 3, 7, 16, 45, 1000, quick_items}) {
      if (n > static_cast<std::int64_t>(x.size())) break;
      SCOPED_TRACE(testing::Message() << "input " << &x - inputs.data() << ", n = " << n);
      const auto plain = tree_of(fold, x.data(), 0, n);
      if (fold.order_free) {
        EXPECT_EQ(finished(added_backwards(fold, x.data(), n)), finished(plain));
      }
      for (const auto& acc : {tree_of(quick, x.data(), 0, n), quick.order_free ? added_backwards(quick, x.data(), n)
                                                                               : tree_of(quick, x.data(), 0, n)}) {
        if (!wf::detail::holds_for(quick, acc)) {
          ++failures;
          continue;
        }
        EXPECT_EQ(bits(quick.result(acc)), finished(plain));
        EXPECT_EQ(finished(quick.widen(acc)), finished(plain));
        EXPECT_EQ(finished(fold(quick.widen(acc), plain)), finished(fold(plain, plain)));
      }
    }
  }
  return failures;
}

/// Random items, ties, and the longest stretch of each limit.
template <class T>
std::vector<std::vector<T>> integers() {
  return {generate(1000, [](std::int64_t i) { return static_cast<T>(std::uint64_t{hash(~i)} << 32 | hash(i)); }),
          generate(45, [](std::int64_t i) { return static_cast<T>(hash(i) % 3 - 1); }),
          std::vector(quick_items, std::numeric_limits<T>::max()),
          std::vector(quick_items, std::numeric_limits<T>::min())};
}

/// Random items, zeros of either sign, and infinities and NaN among others.
template <class T>
std::vector<std::vector<T>> floats() {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const auto from = [](std::int64_t n, const std::vector<double>& choices) {
    return generate(n, [&](std::int64_t i) { return wf::detail::convert<T>(choices[hash(i) % choices.size()]); });
  };
  return {from(1000, noise<double>(999)), from(45, {-0.0}),
          from(45, {-0.0, 0.0}),          from(45, {-1, 1}),
          from(45, {-inf, -2, -3}),       from(45, {1, 2, 3, inf, -inf, NAN})};
}

struct not_negative {
  template <class T>
  bool operator()(T x) const {
    return static_cast<double>(x) >= 0;
  }
};

auto every_statistic() {
  return wf::fuse(wf::sum{}, wf::min{}, wf::max{}, wf::argmin{}, wf::argmax{}, wf::count{}, wf::mean{}, wf::moments{},
                  wf::norm{}, wf::abs_max{});
}

TEST(Steps, OfIntegersHaveTheTreesBits) {
  expect_the_trees_bits(integers<std::uint8_t>(), every_statistic());
  expect_the_trees_bits(integers<std::int8_t>(), wf::fuse(wf::moments{}, wf::argmax{}, wf::minmax{}, wf::sum<short>{}));
  expect_the_trees_bits(integers<std::int8_t>(), wf::fuse(wf::norm{}, wf::abs_max{}));
  expect_the_trees_bits(integers<std::int16_t>(), every_statistic());
  expect_the_trees_bits(integers<std::uint16_t>(), wf::fuse(wf::sum{}, wf::moments{}, wf::argmin{}, wf::max{}));
  expect_the_trees_bits(integers<std::int32_t>(), wf::fuse(wf::mean{}, wf::argmax{}));
  expect_the_trees_bits(integers<std::int64_t>(), wf::mean{});
}

TEST(Steps, OfFloatsHaveTheTreesBits) {
  expect_the_trees_bits(floats<float>(), every_statistic());
  expect_the_trees_bits(floats<double>(), wf::fuse(wf::mean{}, wf::argmin{}));
  expect_the_trees_bits(floats<__nv_bfloat16>(), wf::fuse(wf::argmin{}, wf::argmax{}));
  expect_the_trees_bits(floats<__nv_fp8_e5m2>(), wf::argmax{});
}

TEST(Steps, OfFilteredStrikeItemsOutWithAFlagACountOrABranch) {
  const auto kept = [](auto reducer) { return wf::filtered(not_negative{}, reducer); };
  expect_the_trees_bits(floats<float>(), wf::fuse(kept(wf::sum{}), kept(wf::min{}), kept(wf::mean{}), kept(wf::count{}),
                                                  kept(wf::argmin{}), kept(wf::fuse(wf::max{}, kept(wf::sum{})))));
  expect_the_trees_bits(integers<std::int16_t>(),
                        wf::fuse(kept(wf::argmin{}), kept(wf::moments{}), kept(wf::bit_and{}), kept(kept(wf::max{}))));
}

TEST(Steps, SurviveEveryAdaptor) {
  const auto low_byte = [](int x) { return static_cast<std::int8_t>(x); };
  const auto halve = [](std::int64_t x) { return static_cast<double>(x) / 2; };
  const auto sum = wf::finished(wf::mapped(low_byte, wf::filtered(not_negative{}, wf::sum{})), halve);
  expect_the_trees_bits(integers<int>(), wf::order_free(wf::commutative(wf::associative(wf::with_init(sum, 10)))));
  expect_the_trees_bits(integers<std::uint8_t>(), wf::with_init(wf::moments{}, wf::sample_moments{3, 0.5, 2}));
}

template <class T>
void expect_exact_steps() {
  const auto seeded = wf::with_init(wf::filtered(not_negative{}, wf::exact_sum{}), T{3});
  const int reach = sizeof(T) == 4 ? 15 : 35;
  for (const int low : {least_exponent<T>, -5, greatest_exponent<T> - reach - 12}) {
    EXPECT_EQ(expect_the_trees_bits<T>({scattered<T>(1000, low, low + reach)}, wf::exact_sum{}), 0);
  }
  const T top = std::numeric_limits<T>::max();
  auto hard = floats<T>();
  hard.push_back(scattered<T>(1000, least_exponent<T>, greatest_exponent<T>));
  hard.push_back({top, top, -top});
  hard.push_back({-top, -top, -top});
  EXPECT_GT(expect_the_trees_bits(hard, wf::exact_sum{}), 0);
  EXPECT_GT(expect_the_trees_bits(hard, wf::fuse(wf::count{}, seeded)), 0);
}

TEST(Steps, OfExactSumHoldOnNarrowRangesAndSayWhenTheyDoNot) {
  expect_exact_steps<float>();
  expect_exact_steps<double>();
}

/// How many items, and which indices, fall in each of four bins.
struct histogram {
  using bins = std::array<std::int64_t, 4>;
  int* adds;

  static bins lift(int item, std::int64_t index) {
    bins one{};
    one[item & 3] = index;
    return one;
  }
  bins operator()(bins a, const bins& b) const {
    for (int i = 0; i < 4; ++i) a[i] += b[i];
    return a;
  }
  void add(bins& acc, int item, std::int64_t index) const {
    acc[item & 3] += index;
    ++*adds;
  }
  static bins identity() { return {}; }
};

TEST(Steps, AUsersAddIsUsedJustWhereOrderIsFree) {
  const std::vector<int> x = integers<int>()[0];
  int adds = 0;
  const auto reducer =
      wf::fuse(wf::count{}, wf::filtered(not_negative{}, wf::mapped(std::negate<>{}, histogram{&adds})));
  const auto ordered = wf::detail::make_fold<wf::detail::side::host, int>(reducer);
  const auto free = wf::detail::make_fold<wf::detail::side::host, int>(wf::order_free(reducer));
  const auto want = bits(ordered.finish(added_backwards(ordered, x.data(), 1000)));
  EXPECT_EQ(adds, 0);
  EXPECT_EQ(bits(free.finish(added_backwards(wf::detail::quick_of(free, first_index), x.data(), 1000))), want);
  EXPECT_EQ(adds, std::count_if(x.begin(), x.end(), not_negative{}) - 1);
}

}  // namespace
