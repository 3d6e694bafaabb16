// A CSR sparse matrix times a vector, as a segmented reduction, timed beside cuSPARSE. The rows' lengths follow a power
// law, which needs no special care: the work is balanced over the entries.
#include <cusparse.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"

namespace wf = warpfold;
using example::device_array;

namespace {

constexpr int size = 1 << 21;

struct csr_matrix {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<float> values;
};

csr_matrix power_law_matrix(std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(1e-7F, 1);
  csr_matrix a;
  for (int row = 0; row < size; ++row) {
    const int length = static_cast<int>(std::min(2 * std::pow(uniform(random), -1 / 1.2), size / 2.0)) - 2;
    // One entry in each of `length` equal bands, so that the columns ascend.
    for (int k = 0; k < length; ++k) {
      a.columns.push_back(k * (size / length) + static_cast<int>(random() % (size / length)));
      a.values.push_back(uniform(random));
    }
    a.offsets.push_back(static_cast<int>(a.values.size()));
  }
  return a;
}

// [spmv]
struct times {
  __device__ float operator()(cuda::std::tuple<float, float> pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

template <class Ints, class Floats>
void multiply(const Ints& offsets, const Ints& columns, const Floats& values, const Floats& x, const Floats& y) {
  wf::device::reduce_segments(wf::zip(values, wf::gather(x, columns)), offsets, y, wf::mapped(times{}, wf::sum{}));
}
// [/spmv]

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

/// With its buffer allocated and its analysis done outside the timing.
double time_cusparse(const device_array<int>& offsets, const device_array<int>& columns,
                     const device_array<float>& values, const device_array<float>& x, const device_array<float>& y) {
  cusparseHandle_t handle = nullptr;
  cusparseSpMatDescr_t a = nullptr;
  cusparseDnVecDescr_t in = nullptr;
  cusparseDnVecDescr_t out = nullptr;
  check(cusparseCreate(&handle));
  check(cusparseCreateCsr(&a, size, size, static_cast<std::int64_t>(values.size()), offsets.begin(), columns.begin(),
                          values.begin(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          CUDA_R_32F));
  check(cusparseCreateDnVec(&in, size, x.begin(), CUDA_R_32F));
  check(cusparseCreateDnVec(&out, size, y.begin(), CUDA_R_32F));
  const float one = 1;
  const float zero = 0;
  const auto call = [&](auto step, auto last) {
    check(step(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, in, &zero, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT,
               last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const device_array<char> buffer(bytes);
  call(cusparseSpMV_preprocess, buffer.begin());
  const double time = example::microseconds([&] { call(cusparseSpMV, buffer.begin()); });
  check(cusparseDestroyDnVec(out));
  check(cusparseDestroyDnVec(in));
  check(cusparseDestroySpMat(a));
  check(cusparseDestroy(handle));
  return time;
}

bool matches_cpu(const csr_matrix& a, const std::vector<float>& x, const std::vector<float>& y) {
  for (int row = 0; row < size; ++row) {
    double expected = 0;
    for (int k = a.offsets[row]; k < a.offsets[row + 1]; ++k) expected += double{a.values[k]} * x[a.columns[k]];
    if (!(std::abs(y[row] - expected) <= 1e-4 * expected)) return false;
  }
  return true;
}

bool compare() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same matrix on every run
  const csr_matrix a = power_law_matrix(random);
  std::vector<float> vector(size);
  for (float& item : vector) item = std::uniform_real_distribution<float>()(random);

  const device_array<int> offsets(a.offsets);
  const device_array<int> columns(a.columns);
  const device_array<float> values(a.values);
  const device_array<float> x(vector);
  const device_array<float> ours(size);
  const device_array<float> theirs(size);
  const double our_time = example::microseconds([&] { multiply(offsets, columns, values, x, ours); });
  const double their_time = time_cusparse(offsets, columns, values, x, theirs);
  std::printf("%d rows, %zu entries: warpfold %.0f us, cuSPARSE %.0f us\n", size, values.size(), our_time, their_time);
  return matches_cpu(a, vector, ours.to_host()) && matches_cpu(a, vector, theirs.to_host());
}

}  // namespace

int main() { return example::run(compare); }
