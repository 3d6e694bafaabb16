// A stack and the registers that resume it.
#pragma once

#include <cstddef>

#if !defined(__x86_64__) && !defined(WARPFOLD_SIMT_UCONTEXT)
#define WARPFOLD_SIMT_UCONTEXT
#endif

#ifdef WARPFOLD_SIMT_UCONTEXT
#include <ucontext.h>
#endif

namespace simt::detail {

/// Fibers last as long as the process: mapping a stack costs more than running a small kernel.
class fiber {
 public:
  fiber() = default;
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Maps a stack, on which the first switch calls `entry`. It must not return.
  void create(void (*entry)());
  /// Stands for the calling OS thread, so that a fiber can switch back to it.
  void adopt_caller();
  /// Suspends this fiber, which must be the running one. Tells TSan of no order between the two.
  void switch_to(fiber& next);

 private:
  static void start();
  void finish_switch();

#ifdef WARPFOLD_SIMT_UCONTEXT
  ucontext_t registers_{};
#else
  void* stack_pointer_ = nullptr;
#endif
  void (*entry_)() = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* sanitizer_state_ = nullptr;
};

}  // namespace simt::detail
