// Solves Poisson's equation on a square by conjugate gradients, all in one CUDA graph. The dot products stay on the
// GPU, and every residual has the same bits on every run, and on the CPU.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cuda/std/tuple>
#include <vector>
#include <warpfold/warpfold.cuh>

#include "support/example.cuh"
#include "support/handles.cuh"

namespace wf = warpfold;

namespace {

constexpr int side = 256;
constexpr int points = side * side;
constexpr int iterations = 800;

/// Row `i` of the five-point Laplacian, times `v`.
__host__ __device__ double laplacian(const double* v, int i) {
  const double left = i % side > 0 ? v[i - 1] : 0;
  const double right = i % side < side - 1 ? v[i + 1] : 0;
  const double above = i >= side ? v[i - side] : 0;
  const double below = i < points - side ? v[i + side] : 0;
  return fma(4.0, v[i], -(left + right + above + below));
}

struct times {
  __host__ __device__ double operator()(const cuda::std::tuple<double, double>& pair) const {
    return cuda::std::get<0>(pair) * cuda::std::get<1>(pair);
  }
};

template <class F>
__global__ void for_each_point(F f) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < points) f(i);
}

struct on_gpu {
  wf::context ctx;

  template <class F>
  void for_each(F f) const {
    for_each_point<<<(points + 255) / 256, 256, 0, ctx.stream()>>>(f);
  }
  void dot(const double* a, const double* b, double* out) const {
    const auto pairs = wf::zip(wf::range(a, points), wf::range(b, points));
    wf::device::reduce_into(pairs, out, wf::mapped(times{}, wf::sum{}), ctx);
  }
};

struct on_cpu {
  template <class F>
  void for_each(F f) const {
    for (int i = 0; i < points; ++i) f(i);
  }
  void dot(const double* a, const double* b, double* out) const {
    *out = wf::host::reduce(wf::zip(wf::range(a, points), wf::range(b, points)), wf::mapped(times{}, wf::sum{}));
  }
};

/// The solver's vectors and scalars lie in one array, which starts with the solution and ends with the squared
/// residuals.
constexpr int memory_size = 4 * points + 1 + iterations + 1;

__host__ __device__ double source(int i) { return i % 7 - 2; }

/// Spelling out each `fma` leaves the compilers no choice of rounding.
template <class Machine>
void solve(const Machine& machine, double* memory) {
  double* x = memory;
  double* r = x + points;
  double* p = r + points;
  double* ap = p + points;
  double* p_ap = ap + points;
  double* rr = p_ap + 1;

  machine.for_each([=] __host__ __device__(int i) {
    x[i] = 0;
    r[i] = p[i] = source(i);
  });
  machine.dot(r, r, rr);
  for (int k = 0; k < iterations; ++k) {
    machine.for_each([=] __host__ __device__(int i) { ap[i] = laplacian(p, i); });
    machine.dot(p, ap, p_ap);
    machine.for_each([=] __host__ __device__(int i) {
      const double alpha = rr[k] / *p_ap;
      x[i] = fma(alpha, p[i], x[i]);
      r[i] = fma(-alpha, ap[i], r[i]);
    });
    machine.dot(r, r, rr + k + 1);
    machine.for_each([=] __host__ __device__(int i) { p[i] = fma(rr[k + 1] / rr[k], p[i], r[i]); });
  }
}

bool solve_and_compare() {
  std::vector<double> expected(memory_size);
  solve(on_cpu{}, expected.data());
  const double* rr = &expected.back() - iterations;
  for (int k = 0; k <= iterations; k += 200) std::printf("Iteration %3d: residual %.17g\n", k, std::sqrt(rr[k]));
  double worst = 0;
  for (int i = 0; i < points; ++i) worst = std::max(worst, std::abs(laplacian(expected.data(), i) - source(i)));
  std::printf("No equation is off by more than %.1e.\n", worst);

  const example::device_array<double> memory(memory_size);
  const example::stream stream;
  wf::workspace scratch(1 << 20);  // With it, the graph has no allocation nodes.
  const example::graph solver(stream, [&] { solve(on_gpu{{stream, scratch}}, memory.begin()); });
  constexpr int runs = 10;
  for (int run = 0; run < runs; ++run) {
    example::check(cudaMemsetAsync(memory.begin(), 0xff, memory_size * sizeof(double), stream));
    example::check(cudaGraphLaunch(solver, stream));
    if (memory.to_host() != expected) return false;
  }
  const double us = example::microseconds([&] { example::check(cudaGraphLaunch(solver, nullptr)); }, 3);
  std::printf("%d runs of the graph gave the CPU's solution and residuals, bit for bit, at %.1f us an iteration.\n",
              runs, us / iterations);
  return worst < 1e-6;
}

}  // namespace

int main() { return example::run(solve_and_compare); }
