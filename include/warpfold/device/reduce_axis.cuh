// device::reduce_axis: one result for each line of an mdspan.
#pragma once

#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/runtime/context.hpp>

namespace warpfold::device {
inline namespace WARPFOLD_ABI {

/// `reduce_axes` along one axis.
template <class View, class Out, class Reducer>
void reduce_axis(const View& in, std::int64_t axis, Out&& out, const Reducer& reducer, const context& ctx = {}) {
  device::reduce_axes(in, {axis}, out, reducer, ctx);
}

}  // namespace WARPFOLD_ABI
}  // namespace warpfold::device
