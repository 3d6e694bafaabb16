// The reducers and the calls that run on the CPU. A plain C++17 compiler is enough.
#pragma once

#include <warpfold/core/gather.hpp>
#include <warpfold/core/onto.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/strided.hpp>
#include <warpfold/core/zip.hpp>
#include <warpfold/host/check_operator.hpp>
#include <warpfold/host/group_by.hpp>
#include <warpfold/host/reduce.hpp>
#include <warpfold/host/reduce_axes.hpp>
#include <warpfold/host/reduce_axis.hpp>
#include <warpfold/host/reduce_by_index.hpp>
#include <warpfold/host/reduce_by_key.hpp>
#include <warpfold/host/reduce_each.hpp>
#include <warpfold/host/reduce_segments.hpp>
#include <warpfold/reducers.hpp>
