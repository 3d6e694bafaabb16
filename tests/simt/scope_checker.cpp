#include "scope_checker.hpp"

#include <algorithm>
#include <string>

#include "allocations.hpp"
#include "block.hpp"
#include "fault.hpp"
#include "sanitizers.hpp"

namespace simt::detail {
namespace {

bool is_allocated(const void* address) {
  const tsan::hidden_locks hidden;
  return find_allocation(address).has_value();
}

std::string describe(unsigned rank, unsigned block_index) {
  return "thread " + std::to_string(rank) + " of block " + std::to_string(block_index);
}

}  // namespace

void scope_checker::check(const void* address, scope reach, const block& caller) {
  const history fresh{&caller, caller.index(), caller.rank(), reach, scope::thread};
  history& past = histories_.try_emplace(address, fresh).first->second;

  if (past.block_index == caller.index()) {
    if (past.rank != caller.rank()) past.needed = std::max(past.needed, scope::block);
  } else if (past.needed < scope::device) {
    // A block finds its shared memory and stacks at the addresses where the runner's last block had its own.
    if (past.runner == &caller && !is_allocated(address)) {
      past = fresh;
    } else {
      past.needed = scope::device;
    }
  }

  past.narrowest = std::min(past.narrowest, reach);
  if (past.narrowest >= past.needed) return;
  fault(std::string("wrong scope: an atomic has thread_scope_") +
        (past.narrowest == scope::thread ? "thread" : "block") + ", but its address is used from " +
        (past.needed == scope::block ? "several threads" : "several blocks") + ", first by " +
        describe(past.rank, past.block_index) + " and now by " + describe(caller.rank(), caller.index()));
}

}  // namespace simt::detail
