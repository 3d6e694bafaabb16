#include "fault.hpp"

#include <cuda_runtime.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "block.hpp"
#include "grid.hpp"

namespace simt::detail {
namespace {

const char* name(block_order order) {
  if (order == block_order::forward) return "forward";
  return order == block_order::reverse ? "reverse" : "shuffled";
}

}  // namespace

void fault(const std::string& cause) {
  std::fprintf(stderr, "simt: %s\n", cause.c_str());
  if (const block* const running = block::running()) {
    const launch_plan& plan = running->owner().plan();
    std::fprintf(stderr,
                 "simt: in block (%u, %u, %u) of launch %" PRIu64 " under seed %" PRIu64
                 ", with %d resident blocks in %s order\n",
                 blockIdx.x, blockIdx.y, blockIdx.z, plan.number, plan.chosen.seed, plan.chosen.resident_blocks,
                 name(plan.chosen.order));
  }
  std::abort();
}

std::string hex(unsigned mask) {
  char text[sizeof "0x12345678"];
  std::snprintf(text, sizeof text, "0x%08x", mask);
  return text;
}

}  // namespace simt::detail

void __trap() { simt::detail::fault("__trap() was called"); }
