// partial: what one thread has gathered, to be handed to a warp, block or grid reduction.
#pragma once

#include <warpfold/core/fold.hpp>
#include <warpfold/core/maybe.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/steps.hpp>
#include <warpfold/reducers/bind.hpp>

namespace warpfold {

/// Items joined from left to right, perhaps none. The threads' partials are joined in thread order.
template <class Reducer, class Item>
class partial {
  using fold_type = detail::fold_t<detail::side::in_kernel, Reducer, Item>;

 public:
  __device__ partial() : partial(Reducer{}) {}
  __device__ explicit partial(const Reducer& reducer)
      : fold_(detail::make_fold<detail::side::in_kernel, Item>(reducer)) {}

  __device__ void add(const Item& item) {
    static_assert(!fold_type::uses_index, "warpfold: this reducer uses indices: call add(item, index)");
    add(item, 0);
  }

  __device__ void add(const Item& item, std::int64_t index) {
    if (gathered_.present) {
      detail::add_item(fold_, gathered_.held.value, item, index);
    } else {
      gathered_.held = fold_.lift(item, index);
    }
    gathered_.present = true;
  }

  [[nodiscard]] __device__ bool empty() const { return !gathered_.present; }

  /// For the library's own calls.
  [[nodiscard]] __device__ const detail::maybe<detail::acc_t<fold_type>>& gathered() const { return gathered_; }

 private:
  fold_type fold_;
  detail::maybe<detail::acc_t<fold_type>> gathered_;
};

}  // namespace warpfold
