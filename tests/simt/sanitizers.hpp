// What the simulator tells ThreadSanitizer. All of it is empty in other builds.
#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

extern "C" {
void __tsan_ignore_thread_begin();
void __tsan_ignore_thread_end();
void AnnotateIgnoreSyncBegin(const char* file, int line);
void AnnotateIgnoreSyncEnd(const char* file, int line);
}
#endif

namespace simt::detail::tsan {

#ifdef __SANITIZE_THREAD__
inline void release(void* channel) { __tsan_release(channel); }
inline void acquire(void* channel) { __tsan_acquire(channel); }
inline void ignore_accesses() { __tsan_ignore_thread_begin(); }
inline void watch_accesses() { __tsan_ignore_thread_end(); }
inline void ignore_locks() { AnnotateIgnoreSyncBegin(__FILE__, __LINE__); }
inline void watch_locks() { AnnotateIgnoreSyncEnd(__FILE__, __LINE__); }
#else
inline void release(void* /*channel*/) {}
inline void acquire(void* /*channel*/) {}
inline void ignore_accesses() {}
inline void watch_accesses() {}
inline void ignore_locks() {}
inline void watch_locks() {}
#endif

template <void (*Begin)(), void (*End)()>
struct guard {
  guard() { Begin(); }
  ~guard() { End(); }
  guard(const guard&) = delete;
  guard& operator=(const guard&) = delete;
};

/// Held by all scheduler code: fibers share its state, in an order that TSan must not learn.
using hidden_accesses = guard<ignore_accesses, watch_accesses>;
/// Held around the simulator's own locks, which would otherwise order the kernel's threads and mask its races.
using hidden_locks = guard<ignore_locks, watch_locks>;

}  // namespace simt::detail::tsan
