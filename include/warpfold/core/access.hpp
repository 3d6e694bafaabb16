// Reading an item through an iterator, and storing a result through one.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>
#include <utility>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::detail {

template <side Side, class Iterator>
WARPFOLD_HOST_DEVICE value_t<Iterator> read(const Iterator& items, std::int64_t i);

template <side Side, class Zip, std::size_t... I>
WARPFOLD_HOST_DEVICE value_t<Zip> read_columns(const Zip& zip, std::int64_t i, std::index_sequence<I...> /*columns*/) {
  return {read<Side>(cuda::std::get<I>(zip.columns), i)...};
}

template <side Side, class Iterator>
WARPFOLD_HOST_DEVICE value_t<Iterator> read(const Iterator& items, std::int64_t i) {
  if constexpr (is_zip<Iterator>) {
    return read_columns<Side>(items, i, column_indices<Iterator>{});
  } else if constexpr (std::is_pointer_v<Iterator>) {
    return items[i];
  } else {
    return perform<Side, value_t<Iterator>, verb::read>(items, i);
  }
}

/// Whether storing a `Result` in a `Target` drops a fraction.
template <class Result, class Target>
inline constexpr bool truncates = is_float<Result> && std::is_integral_v<Target>;
template <class... Result, class... Target>
inline constexpr bool truncates<cuda::std::tuple<Result...>, cuda::std::tuple<Target...>> =
    (truncates<Result, Target> || ...);

template <side Side, class Iterator, class Result>
WARPFOLD_HOST_DEVICE void store(const Iterator& out, std::int64_t i, const Result& result);

template <class T>
using tuple_size_t = decltype(cuda::std::tuple_size<T>::value);

template <side Side, class Zip, class Result, std::size_t... I>
WARPFOLD_HOST_DEVICE void store_columns(const Zip& zip, std::int64_t i, const Result& result,
                                        std::index_sequence<I...> /*columns*/) {
  if constexpr (compiles<tuple_size_t, Result>) {
    static_assert(cuda::std::tuple_size<Result>::value == sizeof...(I),
                  "warpfold: a zipped output needs one range for each element of the result");
    (store<Side>(cuda::std::get<I>(zip.columns), i, cuda::std::get<I>(result)), ...);
  } else {
    static_assert(std::is_aggregate_v<Result> && sizeof...(I) == 2,
                  "warpfold: a zipped output needs a result that is a tuple, or a struct of two such as argmax's");
    const auto& [first, second] = result;
    store<Side>(cuda::std::get<0>(zip.columns), i, first);
    store<Side>(cuda::std::get<1>(zip.columns), i, second);
  }
}

/// `out[i] = result`, converted to the output's type.
template <side Side, class Iterator, class Result>
WARPFOLD_HOST_DEVICE void store(const Iterator& out, std::int64_t i, const Result& result) {
  using target = value_t<Iterator>;
  static_assert(!truncates<Result, target>,
                "warpfold: a floating-point result cannot be stored to an integer output: round it with finished");
  if constexpr (is_zip<Iterator>) {
    store_columns<Side>(out, i, result, column_indices<Iterator>{});
  } else if constexpr (std::is_pointer_v<Iterator>) {
    static_assert(!std::is_const_v<std::remove_pointer_t<Iterator>>, "warpfold: the output is const");
    static_assert(std::is_constructible_v<target, const Result&> || (is_number<target> && is_number<Result>),
                  "warpfold: the result does not convert to the output's type");
    overwrite(out[i], cast<Side, target>(result));
  } else if constexpr (is_16_bit_float<target> && is_number<Result>) {
    perform<Side, void, verb::write>(out, i, convert<target>(result));
  } else {
    perform<Side, void, verb::write>(out, i, result);
  }
}

}  // namespace warpfold::detail
