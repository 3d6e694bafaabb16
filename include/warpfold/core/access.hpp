// Reading an item through an iterator, and storing a result through one.
#pragma once

#include <cuda/std/tuple>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fault.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/side.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/whole_store.hpp>
#include <warpfold/core/zip.hpp>

namespace warpfold::detail {

template <side Side, class Iterator>
WARPFOLD_HOST_DEVICE value_t<Iterator> read(const Iterator& items, std::int64_t i);

template <side Side, class Zip, std::size_t... I>
WARPFOLD_HOST_DEVICE value_t<Zip> read_columns(const Zip& zip, std::int64_t i, std::index_sequence<I...> /*columns*/) {
  return {read<Side>(cuda::std::get<I>(zip.columns), i)...};
}

/// The item of `gathered` for `index`. The caller reports the fault if `is_bad` gets set.
template <side Side, class Gather, class Index>
WARPFOLD_HOST_DEVICE value_t<Gather> read_picked(const Gather& gathered, const Index& index, bool& is_bad) {
  const pick picked = pick_among(gathered.count, index, is_bad);
  if constexpr (may_be_null<Index>) {
    if (!picked.is_found) return null_item<value_t<decltype(gathered.values)>>();
    return {read<Side>(gathered.values, picked.position), true};
  } else {
    return read<Side>(gathered.values, picked.position);
  }
}

template <side Side, class Iterator>
WARPFOLD_HOST_DEVICE value_t<Iterator> read(const Iterator& items, std::int64_t i) {
  if constexpr (is_zip<Iterator>) {
    return read_columns<Side>(items, i, column_indices<Iterator>{});
  } else if constexpr (is_gather<Iterator>) {
    bool is_bad = false;
    const value_t<Iterator> item = read_picked<Side>(items, read<Side>(items.indices, i), is_bad);
    items.faults.report_if(is_bad);
    return item;
  } else if constexpr (is_nullable<Iterator>) {
    // No iterator of the user's sees a null item. But a load from memory need not wait for the item's bit.
    using values = decltype(items.values);
    const bool is_valid = items.valid[i];
    if (!is_valid && (Side == side::host || !std::is_pointer_v<values>)) return null_item<value_t<values>>();
    return {read<Side>(items.values, i), is_valid};
  } else if constexpr (std::is_pointer_v<Iterator>) {
    return items[i];
  } else {
    return perform<Side, value_t<Iterator>, verb::read>(items, i);
  }
}

/// An output that reports an integer result which it cannot hold. A bare iterator would wrap it.
template <class Iterator>
struct checked_output {
  using value_type = value_t<Iterator>;

  Iterator first;
  fault_sink faults;

  WARPFOLD_EITHER_SIDE
  WARPFOLD_HOST_DEVICE checked_output operator+(std::int64_t n) const { return {first + n, faults}; }
};

WARPFOLD_EITHER_SIDE
template <class Iterator>
WARPFOLD_HOST_DEVICE checked_output<Iterator> checked(const Iterator& out, const fault_sink& faults) {
  return {out, faults};
}

/// Without a sink, nothing is checked.
template <class Iterator>
WARPFOLD_HOST_DEVICE const Iterator& checked(const Iterator& out) {
  return out;
}

template <class Iterator>
inline constexpr bool is_checked = false;
template <class Iterator>
inline constexpr bool is_checked<checked_output<Iterator>> = true;

template <class T>
using tuple_size_t = decltype(cuda::std::tuple_size<T>::value);

template <class Target, class Result>
WARPFOLD_HOST_DEVICE bool fits(const Result& result);

template <class Target, class Result, std::size_t... I>
WARPFOLD_HOST_DEVICE bool elements_fit(const Result& result, std::index_sequence<I...> /*elements*/) {
  return (fits<cuda::std::tuple_element_t<I, Target>>(cuda::std::get<I>(result)) && ...);
}

template <class Tuple>
using first_element_t = decltype(cuda::std::get<0>(cuda::std::declval<const Tuple&>()));

/// Whether `result` keeps its value in a `Target`, as far as both are integers, or tuples that hold some.
template <class Target, class Result>
WARPFOLD_HOST_DEVICE bool fits([[maybe_unused]] const Result& result) {
  if constexpr (is_integer<Target> && is_integer<Result>) {
    const auto stored = convert<Target>(result);
    return convert<Result>(stored) == result && is_negative(stored) == is_negative(result);
  } else if constexpr (!std::is_same_v<Target, Result> && compiles<tuple_size_t, Target> &&
                       compiles<first_element_t, Result> && compiles<tuple_size_t, Result>) {
    return elements_fit<Target>(result, std::make_index_sequence<cuda::std::tuple_size<Target>::value>{});
  } else {
    return true;
  }
}

/// An output that cannot be read back may transform what it is given, so its value type says nothing of what fits.
template <class Iterator>
using read_back_t =
    std::enable_if_t<std::is_convertible_v<decltype(*cuda::std::declval<Iterator&>()), value_t<Iterator>>>;

template <class Iterator, class Result>
WARPFOLD_HOST_DEVICE bool output_holds(const Result& result) {
  return !compiles<read_back_t, Iterator> || fits<value_t<Iterator>>(result);
}

/// Whether storing a `Result` in a `Target` drops a fraction.
template <class Result, class Target>
inline constexpr bool truncates = is_float<Result> && is_integer<Target>;
template <class... Result, class... Target>
inline constexpr bool truncates<cuda::std::tuple<Result...>, cuda::std::tuple<Target...>> =
    (truncates<Result, Target> || ...);

template <side Side, class Iterator, class Result>
WARPFOLD_HOST_DEVICE void store(const Iterator& out, std::int64_t i, const Result& result);

/// Stores each part of `result` to its column of `zip`. With a `fault_sink`, the stores are checked.
template <side Side, class Zip, class Result, std::size_t... I, class... Sink>
WARPFOLD_HOST_DEVICE void store_columns(const Zip& zip, std::int64_t i, const Result& result,
                                        std::index_sequence<I...> /*columns*/, const Sink&... faults) {
  if constexpr (compiles<tuple_size_t, Result>) {
    static_assert(cuda::std::tuple_size<Result>::value == sizeof...(I),
                  "warpfold: a zipped output needs one range for each element of the result");
    (store<Side>(checked(cuda::std::get<I>(zip.columns), faults...), i, cuda::std::get<I>(result)), ...);
  } else {
    static_assert(std::is_aggregate_v<Result> && sizeof...(I) == 2,
                  "warpfold: a zipped output needs a result that is a tuple, or a struct of two such as argmax's");
    const auto& [first, second] = result;
    store<Side>(checked(cuda::std::get<0>(zip.columns), faults...), i, first);
    store<Side>(checked(cuda::std::get<1>(zip.columns), faults...), i, second);
  }
}

template <side Side, class Iterator, class Result>
WARPFOLD_HOST_DEVICE void store_checked(const Iterator& out, std::int64_t i, const Result& result,
                                        const fault_sink& faults) {
  if constexpr (is_zip<Iterator>) {
    store_columns<Side>(out, i, result, column_indices<Iterator>{}, faults);
  } else if constexpr (is_onto<Iterator>) {
    store_checked<Side>(out.out, i, combine<Side>(out.f, read<Side>(out.out, i), result), faults);
  } else if (output_holds<Iterator>(result)) {
    store<Side>(out, i, result);
  } else {
    faults.report(fault::narrow_output);
  }
}

/// `out[i] = result`, converted to the output's type.
template <side Side, class Iterator, class Result>
WARPFOLD_HOST_DEVICE void store(const Iterator& out, std::int64_t i, const Result& result) {
  using target = value_t<Iterator>;
  static_assert(!truncates<Result, target>,
                "warpfold: a floating-point result cannot be stored to an integer output: round it with finished");
  static_assert(!is_nullable<Iterator>, "warpfold: a nullable range cannot be an output");
  static_assert(!is_gather<Iterator>, "warpfold: a gather cannot be an output: to scatter, use reduce_by_index");
  if constexpr (is_checked<Iterator>) {
    store_checked<Side>(out.first, i, result, out.faults);
  } else if constexpr (is_zip<Iterator>) {
    store_columns<Side>(out, i, result, column_indices<Iterator>{});
  } else if constexpr (is_onto<Iterator>) {
    store<Side>(out.out, i, combine<Side>(out.f, read<Side>(out.out, i), result));
  } else if constexpr (std::is_pointer_v<Iterator>) {
    static_assert(!std::is_const_v<std::remove_pointer_t<Iterator>>, "warpfold: the output is const");
    static_assert(std::is_constructible_v<target, const Result&> || (is_number<target> && is_number<Result>),
                  "warpfold: the result does not convert to the output's type: store its parts through zip, or pick "
                  "one with finished");
    if constexpr (Side != side::host) {
      store_whole(out[i], cast<Side, target>(result));
    } else {
      overwrite(out[i], cast<Side, target>(result));
    }
  } else if constexpr (is_16_bit_float<target> && is_number<Result>) {
    perform<Side, void, verb::write>(out, i, convert<target>(result));
  } else {
    perform<Side, void, verb::write>(out, i, result);
  }
}

}  // namespace warpfold::detail
