// host::reduce_axis: the GPU's bits on the CPU.
#pragma once

#include <cstdint>
#include <warpfold/host/reduce_axes.hpp>

namespace warpfold::host {

/// As `device::reduce_axis`, on one CPU thread.
template <class View, class Out, class Reducer>
void reduce_axis(const View& in, std::int64_t axis, Out&& out, const Reducer& reducer) {
  host::reduce_axes(in, {axis}, out, reducer);
}

}  // namespace warpfold::host
