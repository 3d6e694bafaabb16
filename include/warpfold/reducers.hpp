// Every reducer and adaptor.
#pragma once

#include <warpfold/reducers/adaptors.hpp>
#include <warpfold/reducers/arg_extrema.hpp>
#include <warpfold/reducers/arithmetic.hpp>
#include <warpfold/reducers/elementwise.hpp>
#include <warpfold/reducers/exact_sum.hpp>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/reducers/fuse.hpp>
#include <warpfold/reducers/laws.hpp>
#include <warpfold/reducers/logic.hpp>
#include <warpfold/reducers/logsumexp.hpp>
#include <warpfold/reducers/mean.hpp>
#include <warpfold/reducers/moments.hpp>
#include <warpfold/reducers/norm.hpp>
#include <warpfold/reducers/nullable.hpp>
#include <warpfold/reducers/with_init.hpp>
