// host::group_by: the GPU's bits on the CPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>
#include <warpfold/core/key_fields.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/host/reduce_by_key.hpp>
#include <warpfold/reducers/moved.hpp>
#include <warpfold/runtime/group_checks.hpp>

namespace warpfold::host {

/// As `device::group_by`, on one CPU thread.
template <class Keys, class Values, class OutKeys, class OutValues, class Reducer>
std::int64_t group_by(const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
                      const Reducer& reducer) {
  using namespace detail;
  if constexpr (require_group_key<item_t<const Keys>>()) {
    const auto key_range = view_of(keys);
    const auto value_range = view_of(values);
    const auto key_room = view_of(out_keys);
    const auto value_room = view_of(out_values);
    require_by_key_arguments(key_range, value_range, key_room, value_room);

    const keys_by_position<side::host, decltype(key_range.first)> by_position{key_range.first};
    std::vector<std::int64_t> order(static_cast<std::size_t>(key_range.length));
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) {
      const int sign = by_position.compare(a, b);
      return sign != 0 ? sign < 0 : a < b;
    });
    const std::int64_t groups =
        reduce_runs(view_of(order), view_of(order), keys_from<side::host>(by_position, key_room, {}), value_room,
                    fetched(value_range.first, reducer), by_position);
    return require_room_for(groups, key_room.length, value_room.length, "groups");
  } else {
    return 0;
  }
}

}  // namespace warpfold::host
