#include "fiber.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "fault.hpp"
#include "sanitizers.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#ifdef __SANITIZE_THREAD__
// TSan would otherwise wait a second at exit for the idle fibers.
extern "C" __attribute__((visibility("default"))) const char* __tsan_default_options() { return "atexit_sleep_ms=0"; }
#endif

#ifndef WARPFOLD_SIMT_UCONTEXT
// swapcontext makes a system call for the signal mask. This swaps the System V callee-saved registers alone.
extern "C" void simt_swap_stacks(void** save, void* resume);
asm(R"(
  .pushsection .text
  .p2align 4
  .globl simt_swap_stacks
  .hidden simt_swap_stacks
  .type simt_swap_stacks, @function
simt_swap_stacks:
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  ret
  .size simt_swap_stacks, . - simt_swap_stacks
  .popsection
)");
#endif

namespace simt::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t stack_kib = 1024;  // red zones swell every frame
#else
constexpr std::size_t stack_kib = 256;
#endif
constexpr std::size_t guard_kib = 64;  // too wide for a frame of large accumulators to step over

// The two ends of the switch in progress.
thread_local fiber* leaving = nullptr;
thread_local fiber* entering = nullptr;

char* map_stack(std::size_t bytes) {
  // The odd page keeps neighbouring stacks out of each other's TLB sets.
  const std::size_t guard = guard_kib * 1024 + static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* const base = mmap(nullptr, guard + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED || mprotect(static_cast<char*>(base) + guard, bytes, PROT_READ | PROT_WRITE) != 0) {
    fault("cannot map another thread's stack: use fewer resident blocks");
  }
  return static_cast<char*>(base) + guard;
}

}  // namespace

void fiber::create(void (*entry)()) {
  entry_ = entry;
  stack_bytes_ = stack_kib * 1024;
  char* const stack = map_stack(stack_bytes_);
  stack_ = stack;

#ifdef WARPFOLD_SIMT_UCONTEXT
  getcontext(&registers_);
  registers_.uc_stack.ss_sp = stack;
  registers_.uc_stack.ss_size = stack_bytes_;
  makecontext(&registers_, start, 0);
#else
  // Stacks whose tops share a page offset would all fight over a few cache sets.
  static std::size_t created = 0;
  const std::size_t stagger = created++ * 448 % 4096;
  // A zeroed frame for simt_swap_stacks: six registers, where to return, and a null caller that ends backtraces.
  void** const frame = reinterpret_cast<void**>(stack + stack_bytes_ - stagger) - 8;
  frame[6] = reinterpret_cast<void*>(start);
  stack_pointer_ = static_cast<void*>(frame);
#endif

#ifdef __SANITIZE_THREAD__
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

void fiber::adopt_caller() {
#ifdef __SANITIZE_THREAD__
  sanitizer_state_ = __tsan_get_current_fiber();
#endif
}

void fiber::switch_to(fiber& next) {
  leaving = this;
  entering = &next;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
#endif
#ifdef __SANITIZE_THREAD__
  __tsan_switch_to_fiber(next.sanitizer_state_, __tsan_switch_to_fiber_no_sync);
#endif
#ifdef WARPFOLD_SIMT_UCONTEXT
  swapcontext(&registers_, &next.registers_);
#else
  simt_swap_stacks(&stack_pointer_, next.stack_pointer_);
#endif
  finish_switch();
}

void fiber::finish_switch() {
#ifdef __SANITIZE_ADDRESS__
  // This is also how an adopted thread learns where its stack is.
  __sanitizer_finish_switch_fiber(sanitizer_state_, &leaving->stack_, &leaving->stack_bytes_);
#endif
}

void fiber::start() {
  entering->finish_switch();
  entering->entry_();
}

}  // namespace simt::detail
