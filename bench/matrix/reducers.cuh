// The item types and reducers of the speed matrix. A family's file is compiled once for each item type:
//
//   -DMATRIX_ITEM=float          float, double, bf16, uint8, int32, int64, or others for the less usual ones
//   -DMATRIX_REDUCERS=sum+max    optional: only these, by their names in `add_family`
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <cuda/std/complex>
#include <cuda/std/tuple>
#include <string_view>
#include <type_traits>
#include <vector>
#include <warpfold/core/zip.hpp>
#include <warpfold/host/reduce.hpp>
#include <warpfold/reducers.hpp>
#include <warpfold/reducers/nullable.hpp>

#include "matrix/cell.hpp"
#include "support/buffer.cuh"
#include "support/compare.hpp"

// A file compiled by itself has one cell for each of its shapes.
#ifndef MATRIX_ITEM
#define MATRIX_ITEM float
#define MATRIX_REDUCERS sum
#endif

#define MATRIX_QUOTE(text) #text
#define MATRIX_TEXT_OF(macro) MATRIX_QUOTE(macro)

// Each translation unit has its own item type, so nothing here may be shared between them.
namespace bench::matrix {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

namespace wf = warpfold;

using bf16 = __nv_bfloat16;
using uint8 = std::uint8_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using others = float;  // Their reducers name their own items.
using item = MATRIX_ITEM;

/// `Reducer` on another type than `item`.
template <class Item, class Reducer>
struct on : Reducer {};

template <class Reducer>
item item_for(const Reducer&);
template <class Item, class Reducer>
Item item_for(const on<Item, Reducer>&);
template <class Reducer>
using item_of = decltype(item_for(Reducer{}));

/// These two are not stored as they are: the first is a `nullable`, and the second a `zip` of two halves of the input.
using null_or_float = wf::nullable_item<float>;
using two_floats = cuda::std::tuple<float, float>;

/// Floats lie in [-1, 1) and use all their bits. Integers have up to 32 random bits.
template <class T>
__host__ __device__ T item_at(std::int64_t i) {
  if constexpr (std::is_same_v<T, float3>) {
    return {item_at<float>(3 * i), item_at<float>(3 * i + 1), item_at<float>(3 * i + 2)};
  } else if constexpr (std::is_same_v<T, cuda::std::complex<float>>) {
    return {item_at<float>(2 * i), item_at<float>(2 * i + 1)};
  } else if constexpr (std::is_same_v<T, null_or_float>) {
    return {item_at<float>(i), hash(~i) % 8 != 0};
  } else if constexpr (std::is_same_v<T, two_floats>) {
    return {item_at<float>(i), item_at<float>(i + input_bytes / 8)};
  } else if constexpr (std::is_same_v<T, wf::sample_moments>) {
    return {2 + hash(i) % 1000, item_at<double>(i), uniform(~i)};
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, __int128_t>) {
    return static_cast<T>(static_cast<std::int32_t>(hash(i)));
  } else if constexpr (std::is_same_v<T, double>) {
    return static_cast<double>(static_cast<std::int64_t>(std::uint64_t{hash(i)} << 32 | hash(~i))) * 0x1p-63;
  } else {
    return static_cast<T>(static_cast<float>(static_cast<std::int32_t>(hash(i))) * 0x1p-31F);
  }
}

template <class T>
struct make_item {
  __device__ T operator()(std::int64_t i) const { return item_at<T>(i); }
};

struct validity_byte {
  __device__ std::uint8_t operator()(std::int64_t i) const {
    unsigned byte = 0;
    for (int bit = 0; bit < 8; ++bit) byte |= (item_at<null_or_float>(8 * i + bit).valid ? 1U : 0U) << bit;
    return static_cast<std::uint8_t>(byte);
  }
};

struct multiply_pair {
  /// As in `square` below, this product cannot be fused.
  __host__ __device__ float operator()(const two_floats& x) const {
    return std::fma(cuda::std::get<0>(x), cuda::std::get<1>(x), 0.0F);
  }
};

/// What a user would compute in.
using number = std::conditional_t<std::is_same_v<item, bf16>, float, std::conditional_t<sizeof(item) == 1, int, item>>;

/// Keeps about half of the items.
struct is_large {
  __host__ __device__ bool operator()(item x) const { return static_cast<number>(x) > (sizeof(item) == 1 ? 127 : 0); }
};

struct square {
  using wide = std::conditional_t<std::is_integral_v<item> && sizeof(item) >= 4, std::int64_t, number>;
  __host__ __device__ wide operator()(item x) const {
    if constexpr (std::is_same_v<wide, float>) {
      // A plain product may be fused into the sum's addition on the GPU, and the bits would differ from the host's.
      return std::fma(static_cast<float>(x), static_cast<float>(x), 0.0F);
    } else if constexpr (std::is_same_v<wide, double>) {
      return std::fma(static_cast<double>(x), static_cast<double>(x), 0.0);
    } else {
      return static_cast<wide>(x) * static_cast<wide>(x);
    }
  }
};

/// A user's own reducer, of 24 bytes, whose operands must keep their order: a bar of a price chart.
struct price_bar {
  struct bar {
    float open, high, low, close, total;
    int count;
  };
  __host__ __device__ bar lift(item x) const {
    const auto price = static_cast<float>(x);
    return {price, price, price, price, price, 1};
  }
  __host__ __device__ bar operator()(const bar& a, const bar& b) const {
    const float open = a.count > 0 ? a.open : b.open;
    const float close = b.count > 0 ? b.close : a.close;
    return {open, fmaxf(a.high, b.high), fminf(a.low, b.low), close, a.total + b.total, a.count + b.count};
  }
  __host__ __device__ bar identity() const { return {0, -INFINITY, INFINITY, 0, 0, 0}; }
};

template <class T>
bool same_bits(const T& a, const T& b, std::int64_t /*first_index*/) {
  return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
}

template <class T>
bool same_bits(const wf::indexed<T>& ours, const wf::indexed<T>& alone, std::int64_t first_index) {
  return same_bits(ours.value, alone.value, 0) && ours.index == alone.index + first_index;
}

template <class A, class B, class C>
bool same_bits(const cuda::std::tuple<A, B, C>& a, const cuda::std::tuple<A, B, C>& b, std::int64_t /*first_index*/) {
  using cuda::std::get;
  return same_bits(get<0>(a), get<0>(b), 0) && same_bits(get<1>(a), get<1>(b), 0) && same_bits(get<2>(a), get<2>(b), 0);
}

template <class Reducer>
using result_of = wf::reduce_result_t<Reducer, item_of<Reducer>>;

template <class Reducer>
bool is_right(const void* result, const group& members, std::int64_t first_index) {
  std::vector<item_of<Reducer>> items(static_cast<std::size_t>(members.length));
  for (std::int64_t i = 0; i < members.length; ++i)
    items[i] = item_at<item_of<Reducer>>(members.first + i / members.leg * members.step + i % members.leg);
  const auto expected = wf::host::reduce(items, Reducer{});
  auto ours = expected;
  std::memcpy(static_cast<void*>(&ours), result, sizeof(ours));
  if constexpr (std::is_same_v<Reducer, wf::logsumexp>) {
    return std::abs(ours - expected) <= (sizeof(ours) == 4 ? 1e-5 : 1e-13) * (1 + std::abs(expected));
  } else {
    return same_bits(ours, expected, first_index);
  }
}

/// The input as a range or a view, which `shape(pointer)` makes of one array.
template <class Reducer, class Shape>
auto input_of(const call& arguments, const Shape& shape) {
  [[maybe_unused]] const auto* floats = static_cast<const float*>(arguments.items);
  if constexpr (std::is_same_v<item_of<Reducer>, null_or_float>) {
    return wf::nullable(shape(floats), static_cast<const std::uint8_t*>(arguments.items) + input_bytes);
  } else if constexpr (std::is_same_v<item_of<Reducer>, two_floats>) {
    return wf::zip(shape(floats), shape(floats + input_bytes / 8));
  } else {
    return shape(static_cast<const item_of<Reducer>*>(arguments.items));
  }
}

template <class Reducer>
auto items_of(const call& arguments) {
  return input_of<Reducer>(arguments, [&](const auto* first) { return wf::range(first, arguments.count); });
}

template <class Reducer>
auto results_of(const call& arguments) {
  return wf::range(static_cast<result_of<Reducer>*>(arguments.results), arguments.groups);
}

constexpr bool is_chosen([[maybe_unused]] std::string_view name) {
#ifdef MATRIX_REDUCERS
  for (std::string_view rest = MATRIX_TEXT_OF(MATRIX_REDUCERS);;) {
    const std::size_t end = rest.find('+');
    if (rest.substr(0, end) == name) return true;
    if (end == std::string_view::npos) return false;
    rest.remove_prefix(end + 1);
  }
#else
  return true;
#endif
}

template <class Family, bool Chosen, class Reducer>
void add_reducer([[maybe_unused]] std::vector<typed_reducer>& reducers, [[maybe_unused]] const char* name,
                 const Reducer& /*reducer*/) {
  if constexpr (Chosen) {
    reducers.push_back({name, sizeof(result_of<Reducer>), Family::template enqueue<Reducer>, is_right<Reducer>});
  }
}

template <class Item>
void fill(void* items, std::int64_t count) {
  if constexpr (std::is_same_v<Item, null_or_float>) {
    fill<float>(items, count);
    for_each(count / 8, assign_made<std::uint8_t, validity_byte>{static_cast<std::uint8_t*>(items) + input_bytes, {}});
  } else if constexpr (std::is_same_v<Item, two_floats>) {
    fill<float>(items, 2 * count);
  } else {
    for_each(count, assign_made<Item, make_item<Item>>{static_cast<Item*>(items), {}});
  }
}

template <class Item>
item_type type_named(const char* name) {
  return {name, std::is_same_v<Item, null_or_float> ? sizeof(float) : sizeof(Item), fill<Item>};
}

/// Each of the less usual items has only the reducer that it is there for, which keeps the build short.
template <class Family, class Item, bool Chosen, class Reducer>
void add_other_item(const char* type, const char* name, const Reducer& /*reducer*/) {
  std::vector<typed_reducer> one;
  add_reducer<Family, Chosen>(one, name, on<Item, Reducer>{});
  add_cells(Family::shapes, type_named<Item>(type), one);
}

template <class Family>
void add_other_items() {
  add_other_item<Family, __nv_fp8_e4m3, is_chosen("sum")>("fp8", "sum", wf::sum{});
  add_other_item<Family, __int128_t, is_chosen("sum")>("int128", "sum", wf::sum{});
  add_other_item<Family, cuda::std::complex<float>, is_chosen("mean")>("complex", "mean", wf::mean{});
  add_other_item<Family, float3, is_chosen("minmax")>("float3", "minmax", wf::elementwise(wf::minmax{}));
  add_other_item<Family, wf::sample_moments, is_chosen("moments")>("moments", "moments", wf::moments{});
  add_other_item<Family, null_or_float, is_chosen("sum")>("nullable", "sum", wf::sum{});
  add_other_item<Family, two_floats, is_chosen("mapped")>("zip", "mapped", wf::mapped(multiply_pair{}, wf::sum{}));
}

template <class Family>
void add_usual_item() {
  constexpr bool is_float = !std::is_integral_v<item>;
  std::vector<typed_reducer> all;
  add_reducer<Family, is_chosen("sum")>(all, "sum", wf::sum{});
  add_reducer<Family, is_chosen("max")>(all, "max", wf::max{});
  add_reducer<Family, is_chosen("argmax")>(all, "argmax", wf::argmax{});
  add_reducer<Family, is_chosen("mean")>(all, "mean", wf::mean{});
  add_reducer<Family, is_chosen("moments")>(all, "moments", wf::moments{});
  add_reducer<Family, is_chosen("fuse")>(all, "fuse", wf::fuse(wf::sum{}, wf::min{}, wf::max{}));
  add_reducer<Family, is_chosen("filtered")>(all, "filtered", wf::filtered(is_large{}, wf::mean{}));
  add_reducer<Family, is_chosen("mapped")>(all, "mapped", wf::mapped(square{}, wf::sum{}));
  add_reducer<Family, is_chosen("user")>(all, "user", price_bar{});
  add_reducer<Family, is_chosen("logsumexp") && is_float>(all, "logsumexp", wf::logsumexp{});
  add_reducer<Family, is_chosen("exact_sum") && is_float && sizeof(item) >= 4>(all, "exact_sum", wf::exact_sum{});
  add_reducer<Family, is_chosen("norm") && is_float>(all, "norm", wf::norm{});
  add_reducer<Family, is_chosen("abs_max") && sizeof(item) <= 2>(all, "abs_max", wf::abs_max{});
  add_cells(Family::shapes, type_named<item>(MATRIX_TEXT_OF(MATRIX_ITEM)), all);
}

/// `Family::enqueue<Reducer>(call)` makes the call of the shapes `Family::shapes`.
template <class Family>
void add_family() {
  if constexpr (std::string_view(MATRIX_TEXT_OF(MATRIX_ITEM)) == "others") {
    add_other_items<Family>();
  } else {
    add_usual_item<Family>();
  }
}

/// The same for only the `sum` of the usual items, where other reducers would show nothing that rows do not.
template <class Family>
void add_sums() {
  constexpr const char* name = MATRIX_TEXT_OF(MATRIX_ITEM);
  add_other_item<Family, item, is_chosen("sum") && std::string_view(name) != "others">(name, "sum", wf::sum{});
}

}  // namespace
}  // namespace bench::matrix
