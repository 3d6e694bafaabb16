// DeviceReduce: the calls of `cub::DeviceReduce`. `../cub.cuh` says what all such calls have in common.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <warpfold/core/abi.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/interop/detail/cub_calls.cuh>
#include <warpfold/interop/detail/cub_reducers.cuh>

namespace warpfold {
inline namespace WARPFOLD_ABI {

struct DeviceReduce {
  /// Unlike CUB's, this keeps the items in order, so `op` need not be commutative.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class T, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(void* temp, std::size_t& temp_bytes, In in, Out out, Count n, Op op,
                                                 T init, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_reducer<value_t<In>>(op, init), env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class T, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Reduce(In in, Out out, Count n, Op op, T init, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(own_scratch{}, in, out, n, cub_reducer<value_t<In>>(op, init), env);
  }

  /// `Reduce`, for callers who rely on the order: it stops compiling if they go back to `cub::`.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class T, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t ReduceOrdered(void* temp, std::size_t& temp_bytes, In in, Out out, Count n,
                                                        Op op, T init, const Env& env = {}) {
    return Reduce(temp, temp_bytes, in, out, n, op, init, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class Transform, class T, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t TransformReduce(void* temp, std::size_t& temp_bytes, In in, Out out, Count n,
                                                          Op op, Transform transform, T init, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_transformed<In>(op, transform, init), env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Op, class Transform, class T, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t TransformReduce(In in, Out out, Count n, Op op, Transform transform, T init,
                                                          const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(own_scratch{}, in, out, n, cub_transformed<In>(op, transform, init), env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Sum(void* temp, std::size_t& temp_bytes, In in, Out out, Count n,
                                              const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_sum<In, Out>(), env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Sum(In in, Out out, Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(own_scratch{}, in, out, n, cub_sum<In, Out>(), env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Min(void* temp, std::size_t& temp_bytes, In in, Out out, Count n,
                                              const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_min{}, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Min(In in, Out out, Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(own_scratch{}, in, out, n, cub_min{}, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Max(void* temp, std::size_t& temp_bytes, In in, Out out, Count n,
                                              const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_max{}, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out, class Count, class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t Max(In in, Out out, Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_whole(own_scratch{}, in, out, n, cub_max{}, env);
  }

  /// `rest` is a comparator, an environment, both or neither.
  WARPFOLD_EITHER_SIDE
  template <class In, class ValueOut, class IndexOut, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMin(void* temp, std::size_t& temp_bytes, In in, ValueOut value_out,
                                                 IndexOut index_out, std::int64_t n, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_arg_whole<extreme::least>(given_scratch{temp, temp_bytes}, in, value_out, index_out, n, rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class ValueOut, class IndexOut, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMin(In in, ValueOut value_out, IndexOut index_out, std::int64_t n,
                                                 const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_arg_whole<extreme::least>(own_scratch{}, in, value_out, index_out, n, rest...);
  }

  /// `rest` is a comparator, an environment, both or neither.
  WARPFOLD_EITHER_SIDE
  template <class In, class ValueOut, class IndexOut, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMax(void* temp, std::size_t& temp_bytes, In in, ValueOut value_out,
                                                 IndexOut index_out, std::int64_t n, const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_arg_whole<extreme::greatest>(given_scratch{temp, temp_bytes}, in, value_out, index_out, n, rest...);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class ValueOut, class IndexOut, class... Rest>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMax(In in, ValueOut value_out, IndexOut index_out, std::int64_t n,
                                                 const Rest&... rest) {
    using namespace detail;
    require_host();
    return cub_arg_whole<extreme::greatest>(own_scratch{}, in, value_out, index_out, n, rest...);
  }

  /// The older forms, whose output is a `cub::KeyValuePair` of index and value.
  WARPFOLD_EITHER_SIDE
  template <class In, class Out>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMin(void* temp, std::size_t& temp_bytes, In in, Out out, int n,
                                                 cudaStream_t stream = nullptr) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_arg_pair<extreme::least, In, Out>(), stream);
  }

  WARPFOLD_EITHER_SIDE
  template <class In, class Out>
  WARPFOLD_HOST_DEVICE static cudaError_t ArgMax(void* temp, std::size_t& temp_bytes, In in, Out out, int n,
                                                 cudaStream_t stream = nullptr) {
    using namespace detail;
    require_host();
    return cub_whole(given_scratch{temp, temp_bytes}, in, out, n, cub_arg_pair<extreme::greatest, In, Out>(), stream);
  }

  /// Accumulates in the type that `op` returns for two values.
  WARPFOLD_EITHER_SIDE
  template <class Keys, class OutKeys, class Values, class OutValues, class OutCount, class Op, class Count,
            class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t ReduceByKey(void* temp, std::size_t& temp_bytes, Keys keys, OutKeys out_keys,
                                                      Values values, OutValues out_values, OutCount out_count, Op op,
                                                      Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_runs(given_scratch{temp, temp_bytes}, keys, out_keys, values, out_values, out_count, op, n, env);
  }

  WARPFOLD_EITHER_SIDE
  template <class Keys, class OutKeys, class Values, class OutValues, class OutCount, class Op, class Count,
            class Env = cudaStream_t>
  WARPFOLD_HOST_DEVICE static cudaError_t ReduceByKey(Keys keys, OutKeys out_keys, Values values, OutValues out_values,
                                                      OutCount out_count, Op op, Count n, const Env& env = {}) {
    using namespace detail;
    require_host();
    return cub_runs(own_scratch{}, keys, out_keys, values, out_values, out_count, op, n, env);
  }
};

}  // namespace WARPFOLD_ABI
}  // namespace warpfold
