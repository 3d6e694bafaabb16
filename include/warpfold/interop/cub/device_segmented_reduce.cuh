// DeviceSegmentedReduce: the calls of `cub::DeviceSegmentedReduce`. `../cub.cuh` says what all such calls have in
// common.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/interop/detail/cub_calls.cuh>
#include <warpfold/interop/detail/cub_reducers.cuh>

namespace warpfold {
inline namespace WARPFOLD_ABI {

struct DeviceSegmentedReduce {
  /// Unlike CUB's, these keep the items in order, so `op` need not be commutative.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Begins, class Ends, class Op, class T, class Env = cudaStream_t,
            std::enable_if_t<!std::is_integral_v<Begins>, int> = 0>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(void* temp, std::size_t& temp_bytes, In in, Out out,
                                                 std::int64_t segments, Begins begins, Ends ends, Op op, T init,
                                                 const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_reducer<value_t<In>>(op, init), begins,
                        ends, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Begins, class Ends, class Op, class T, class Env = cudaStream_t,
            std::enable_if_t<!std::is_integral_v<Begins>, int> = 0>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(In in, Out out, std::int64_t segments, Begins begins, Ends ends, Op op,
                                                 T init, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_reducer<value_t<In>>(op, init), begins, ends, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class T, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(void* temp, std::size_t& temp_bytes, In in, Out out,
                                                 std::int64_t segments, int size, Op op, T init, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_reducer<value_t<In>>(op, init), size,
                        env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class T, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(In in, Out out, std::int64_t segments, int size, Op op, T init,
                                                 const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_reducer<value_t<In>>(op, init), size, env);
  }

  /// From here on, `rest` is the begins and the ends, or the size of every segment; and then perhaps an environment.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Sum(void* temp, std::size_t& temp_bytes, In in, Out out,
                                              std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_sum<In, Out>(), rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Sum(In in, Out out, std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_sum<In, Out>(), rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Min(void* temp, std::size_t& temp_bytes, In in, Out out,
                                              std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_min{}, rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Min(In in, Out out, std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_min{}, rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Max(void* temp, std::size_t& temp_bytes, In in, Out out,
                                              std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_max{}, rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t Max(In in, Out out, std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_max{}, rest...);
  }

  /// These two store pairs of an index within the segment and a value.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMin(void* temp, std::size_t& temp_bytes, In in, Out out,
                                                 std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_arg_pair<extreme::least, In, Out>(),
                        rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMin(In in, Out out, std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_arg_pair<extreme::least, In, Out>(), rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMax(void* temp, std::size_t& temp_bytes, In in, Out out,
                                                 std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(given_scratch{temp, temp_bytes}, in, out, segments, cub_arg_pair<extreme::greatest, In, Out>(),
                        rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMax(In in, Out out, std::int64_t segments, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_segments(own_scratch{}, in, out, segments, cub_arg_pair<extreme::greatest, In, Out>(), rest...);
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold
