// host::reduce_by_key: the GPU's bits on the CPU.
#pragma once

#include <cstdint>
#include <warpfold/core/access.hpp>
#include <warpfold/core/keys.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/host/tree.hpp>
#include <warpfold/reducers/bind.hpp>
#include <warpfold/runtime/group_checks.hpp>

namespace warpfold {
namespace detail {

/// Stores the runs that the outputs have room for, and returns the number of all.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer, class Equal>
std::int64_t reduce_runs(const iterator_range<Keys>& key_range, const iterator_range<Values>& value_range,
                         const iterator_range<OutKeys>& key_room, const iterator_range<OutValues>& value_room,
                         const Reducer& reducer, Equal equal) {
  const auto fold = make_fold<side::host, value_t<Values>>(reducer);
  const auto key = [&](std::int64_t i) { return read<side::host>(key_range.first, i); };
  const auto leaf = [&](std::int64_t i) { return fold.lift(read<side::host>(value_range.first, i), i); };
  std::int64_t runs = 0;
  for (std::int64_t begin = 0, end = 0; begin < key_range.length; begin = end, ++runs) {
    end = begin + 1;
    while (end < key_range.length && same_run<side::host>(equal, key(end - 1), key(end))) ++end;
    if (runs < key_room.length) store<side::host>(checked(key_room.first, {}), runs, key(begin));
    if (runs < value_room.length) {
      store<side::host>(checked(value_room.first, {}), runs, result_from(fold, tree_of(fold, leaf, begin, end)));
    }
  }
  return runs;
}

}  // namespace detail

namespace host {

/// As `device::reduce_by_key`, on one CPU thread.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer, class Equal = detail::equality>
std::int64_t reduce_by_key(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                           const Reducer& reducer, Equal equal = {}) {
  using namespace detail;
  const auto key_range = view_of(keys);
  const auto value_range = view_of(values);
  const auto key_room = view_of(out_keys);
  const auto value_room = view_of(out_values);
  require_by_key_arguments(key_range, value_range, key_room, value_room);

  return require_room_for(reduce_runs(key_range, value_range, key_room, value_room, reducer, equal), key_room.length,
                          value_room.length);
}

}  // namespace host
}  // namespace warpfold
