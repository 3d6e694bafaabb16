// All of warpfold but `sort.cuh` and `interop/`.
#pragma once

#include <warpfold/block/reduce.cuh>
#include <warpfold/block/reduce_by_key.cuh>
#include <warpfold/block/reduce_range.cuh>
#include <warpfold/device/check_operator.cuh>
#include <warpfold/device/chunked.cuh>
#include <warpfold/device/group_by.cuh>
#include <warpfold/device/reduce.cuh>
#include <warpfold/device/reduce_axes.cuh>
#include <warpfold/device/reduce_axis.cuh>
#include <warpfold/device/reduce_by_index.cuh>
#include <warpfold/device/reduce_by_key.cuh>
#include <warpfold/device/reduce_each.cuh>
#include <warpfold/device/reduce_segments.cuh>
#include <warpfold/grid/reduce.cuh>
#include <warpfold/host.hpp>
#include <warpfold/runtime/context.hpp>
#include <warpfold/runtime/error.hpp>
#include <warpfold/runtime/status.hpp>
#include <warpfold/runtime/workspace.hpp>
#include <warpfold/warp/reduce.cuh>
#include <warpfold/warp/reduce_by_key.cuh>
#include <warpfold/warp/reduce_range.cuh>
