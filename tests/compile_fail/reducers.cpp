// Mistakes in types, which any compiler sees.
#include <cstdint>
#include <cuda/std/tuple>
#include <functional>
#include <list>
#include <string>
#include <vector>
#include <warpfold/host.hpp>

namespace wf = warpfold;

struct point {
  int x;
  int y;
};

struct foreign_half {
  std::uint16_t bits;
  foreign_half operator+(foreign_half other) const;
};

struct too_large {
  char bytes[1025];
};

struct narrow_lift {
  static double lift(float x);
  double operator()(double a, double b) const;
};

struct narrow_finish {
  double operator()(double a, double b) const;
  static float finish(float acc);
};

struct finishes_a_point {
  double operator()(double a, double b) const;
  static int finish(point acc);
};

template <class Item, class Reducer>
void reduce(const Reducer& reducer) {
  wf::host::reduce(std::vector<Item>{}, reducer);
}

void mistake() {
#if defined(CASE_functor_narrows)  // expect: warpfold: the operator narrows the items
  reduce<float>(std::plus<int>{});
#elif defined(CASE_functor_narrows_the_range)  // expect: warpfold: the operator narrows the items
  reduce<__nv_bfloat16>(std::plus<__half>{});
#elif defined(CASE_parameters_narrow)          // expect: warpfold: the operator narrows the items
  reduce<std::int64_t>([](int a, int b) -> std::int64_t { return a + b; });
#elif defined(CASE_result_narrows)             // expect: warpfold: the operator narrows the items
  reduce<double>([](double a, double b) { return static_cast<float>(a + b); });
#elif defined(CASE_accumulator_narrowed)       // expect: warpfold: a parameter of .* narrows the item or the acc
  reduce<int>([](int a, int b) { return std::int64_t{a} + b; });
#elif defined(CASE_map_narrows)                // expect: warpfold: a parameter of this operator or function narrows
  reduce<float>(wf::mapped([](int x) { return x; }, wf::sum{}));
#elif defined(CASE_lift_narrows)               // expect: warpfold: the parameter of the reducer's lift narrows
  reduce<double>(narrow_lift{});
#elif defined(CASE_finish_narrows)             // expect: warpfold: the parameter of the reducer's finish narrows
  reduce<double>(narrow_finish{});
#elif defined(CASE_lift_of_another_type)       // expect: warpfold: the reducer's lift cannot be called
  reduce<point>(narrow_lift{});
#elif defined(CASE_finish_of_another_type)     // expect: warpfold: the reducer's finish cannot be called
  reduce<double>(finishes_a_point{});
#elif defined(CASE_operator_of_another_type)   // expect: warpfold: the operator cannot be called with two of these
  reduce<point>([](int a, int b) { return a + b; });
#elif defined(CASE_init_of_another_type)       // expect: warpfold: the initial value does not convert
  reduce<float>(wf::with_init(wf::sum{}, point{}));
#elif defined(CASE_sum_without_plus)           // expect: warpfold: sum needs items with operator
  reduce<point>(wf::sum{});
#elif defined(CASE_sum_drops_fractions)        // expect: warpfold: an integer accumulator would drop the fractions
  reduce<float>(wf::sum<int>{});
#elif defined(CASE_argmax_of_half_pairs)       // expect: warpfold: a pair of halves has no one order
  reduce<__half2>(wf::argmax{});
#elif defined(CASE_two_parameters_for_a_zip)   // expect: warpfold: .* give the function one parameter
  reduce<cuda::std::tuple<int, int>>(wf::mapped([](int a, int b) { return a * b; }, wf::sum{}));
#elif defined(CASE_bits_of_floats)             // expect: warpfold: bit_and, bit_or and bit_xor need integers
  reduce<float>(wf::bit_or{});
#elif defined(CASE_sum_in_16_bits)             // expect: warpfold: .* specialise warpfold::sum_type
  reduce<foreign_half>(wf::sum{});
#elif defined(CASE_item_is_not_plain)          // expect: warpfold: .* must be trivially copy-constructible
  reduce<std::string>(wf::min{});
#elif defined(CASE_item_is_too_large)          // expect: warpfold: .* must not exceed 1 KiB
  reduce<too_large>(wf::count{});
#elif defined(CASE_filtered_without_identity)  // expect: warpfold: filtered may keep no item
  reduce<int>(wf::filtered([](int x) { return x > 0; }, [](int a, int b) { return a + b; }));
#elif defined(CASE_nulls_without_identity)     // expect: warpfold: all items may be null
  reduce<wf::nullable_item<int>>([](int a, int b) { return a + b; });
#elif defined(CASE_flags_for_a_bitmap)         // expect: warpfold: a validity bitmap has a bit for each item
  wf::nullable(std::vector<int>{}, static_cast<const bool*>(nullptr));
#elif defined(CASE_pointer_for_a_range)        // expect: warpfold: expected a range with begin
  wf::host::reduce(static_cast<const float*>(nullptr), wf::sum{});
#elif defined(CASE_no_random_access)           // expect: warpfold: .* random-access iterators
  wf::host::reduce(std::list<float>{}, wf::sum{});
#else
  reduce<float>(wf::with_init(std::plus<double>{}, 0));
#endif
}
