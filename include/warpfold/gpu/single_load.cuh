// One item whose load has been started. Nothing waits for it before `item()`, so a thread can have many in flight.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::gpu {

template <class Iterator>
class single_load {
 public:
  __device__ void start(const Iterator& items, std::int64_t i) {
    item_ = detail::read<detail::side::in_kernel>(items, i);
  }
  __device__ const detail::value_t<Iterator>& item() const { return item_.value; }

 private:
  detail::cell<detail::value_t<Iterator>> item_;
};

/// To test the item's bit would be to wait for it, so its whole byte is kept.
template <class T>
class single_load<nullable_iterator<T*>> {
 public:
  __device__ void start(const nullable_iterator<T*>& items, std::int64_t i) {
    const detail::validity mine = items.valid + i;
    value_.start(items.values, i);
    if (mine.bitmap != nullptr) byte_ = *mine.byte();
    bit_ = mine.bit_in_byte();
  }
  __device__ nullable_item<std::remove_cv_t<T>> item() const { return {value_.item(), (byte_ >> bit_ & 1) != 0}; }

 private:
  single_load<T*> value_;
  unsigned byte_ = 0xff;
  int bit_ = 0;
};

}  // namespace warpfold::gpu
