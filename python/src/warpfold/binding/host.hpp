// Runs a compiled call on the host.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <warpfold/host/reduce.hpp>

#include "arguments.hpp"
#include "failures.hpp"
#include "reducers.hpp"

namespace warpfold::python {

/// Room for `n` results that nobody reads: all go to `place`.
template <class T>
auto discarded(T& place, std::int64_t n) {
  const std::int64_t stride = 0;
  return as_range<T, 1>({&place, 1, &n, &stride});
}

/// The host has no `_into` forms. This makes one of `call(keys, values, out_keys, out_values, reducer)`: where the
/// outputs are too short, they are filled, and the groups are counted apart.
template <class Call, class Keys, class Values, class OutKeys, class OutValues, class Count, class Reducer>
void call_into(const Call& call, const Keys& keys, const Values& values, const OutKeys& out_keys,
               const OutValues& out_values, Count* out_count, const Reducer& reducer) {
  try {
    *out_count = static_cast<Count>(call(keys, values, out_keys, out_values, reducer));
  } catch (const std::length_error&) {
    detail::item_t<const Keys> key{};
    std::int64_t items = 0;
    *out_count =
        static_cast<Count>(call(keys, keys, discarded(key, keys.length), discarded(items, keys.length), count{}));
  }
}

template <class Call>
std::int64_t run(const arguments& given, const setting& how) {
  return guarded([&] {
    using namespace detail;
    const auto fold = make_fold<side::host, typename Call::item>(Call::reducer());
    if constexpr (needs_spot_check<std::remove_const_t<decltype(fold)>>) {
      for (std::int64_t i = 0; how.validate != 0 && i < Call::value_arrays(given); ++i) {
        const auto items = Call::items(given.input(i));
        for (int trial = 0; trial < spot_trials; ++trial) {
          require_associative(spot_trial<side::host>(fold, items.first, items.length, trial));
        }
      }
    }
    return Call::run(given);
  });
}

}  // namespace warpfold::python
