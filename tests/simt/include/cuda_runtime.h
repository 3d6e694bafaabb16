// Stands in for CUDA's <cuda_runtime.h>, and for all that nvcc declares by itself. See <simt/simt.hpp>.
#pragma once

#include <cuda_runtime_api.h>
#include <vector_functions.h>

#include <simt/atomics.hpp>
#include <simt/bits.hpp>
#include <simt/keywords.hpp>
#include <simt/runtime.hpp>
#include <simt/simt.hpp>
#include <simt/sync.hpp>
