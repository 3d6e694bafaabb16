// Finds atomics whose scope leaves out a thread that uses the same address. TSan knows nothing of scopes.
#pragma once

#include <unordered_map>

#include <simt/atomics.hpp>

namespace simt::detail {

class block;

/// Lasts for one launch, since a launch's end orders everything.
class scope_checker {
 public:
  void check(const void* address, scope reach, const block& caller);

 private:
  struct history {
    const block* runner;  // these three name the first user
    unsigned block_index;
    unsigned rank;
    scope narrowest;
    scope needed;
  };

  std::unordered_map<const void*, history> histories_;
};

}  // namespace simt::detail
