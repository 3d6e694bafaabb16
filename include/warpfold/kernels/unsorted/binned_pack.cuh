// What a lane loads of an unsorted input: some adjacent items, and the bin of each.
#pragma once

#include <cuda/std/utility>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/gather.hpp>
#include <warpfold/core/nulls.hpp>
#include <warpfold/core/range.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/pack.cuh>

namespace warpfold::detail {

/// Item `i` is `values[i]`, and belongs to the bin `index_of(keys[i])`, if that is not null and below `bins`.
template <class Keys, class IndexOf, class Values>
struct binned_input {
  using keys_type = Keys;
  using values_type = Values;
  using index_type = decltype(cuda::std::declval<const IndexOf&>()(cuda::std::declval<const value_t<Keys>&>()));
  static constexpr std::size_t item_bytes = sizeof(value_t<Keys>) + sizeof(value_t<Values>);

  Keys keys;
  IndexOf index_of;
  Values values;
  /// At most 2^31.
  unsigned bins;
};

/// Stands for items that are never looked at, and so need not be loaded or moved.
template <class Item>
struct unread_items {
  using value_type = Item;

  __host__ __device__ unread_items operator+(std::int64_t /*n*/) const { return {}; }
  __host__ __device__ Item operator*() const { return cell<Item>().value; }
};

struct key_is_index {
  template <class Key>
  __host__ __device__ Key operator()(const Key& key) const {
    return key;
  }
};

template <class Input, int N>
class binned_pack {
  using keys_pack = gpu::pack<typename Input::keys_type, N>;
  using values_pack = gpu::pack<typename Input::values_type, N>;
  using index = typename Input::index_type;
  /// No iterator of the user's may be called for the item of a null index.
  static constexpr bool loads_singly = may_be_null<index> && !gpu::source<typename Input::values_type>::in_memory;

 public:
  static constexpr unsigned none = ~0U;

  values_pack values;
  /// An item counts only if this is below the input's `bins`.
  unsigned bins[N];

  static __device__ bool is_aligned(const Input& input) {
    return keys_pack::is_aligned(input.keys) && values_pack::is_aligned(input.values);
  }

  /// Loads up to `N` of the `left` items from `first`, a multiple of `N`. Returns whether an index is out of range.
  __device__ bool load(const Input& input, std::int64_t first, int left, bool aligned) {
    keys_pack keys;
    if (left < N) {
      const unsigned wanted = low_bits(larger(left, 0));
      keys.load_some(input.keys, first, wanted);
      if (!loads_singly) values.load_some(input.values, first, wanted);
      return find_bins(input, keys, first, left);
    }
    if (aligned) {
      keys.template load<true>(input.keys, first);
      if (!loads_singly) values.template load<true>(input.values, first);
    } else {
      keys.template load<false>(input.keys, first);
      if (!loads_singly) values.template load<false>(input.values, first);
    }
    return find_bins(input, keys, first, N);
  }

  [[nodiscard]] __device__ bool are_bins_equal() const {
    unsigned differences = 0;
    WARPFOLD_UNROLL
    for (int i = 1; i < N; ++i) differences |= bins[i] ^ bins[0];
    return differences == 0;
  }

 private:
  __device__ bool find_bins(const Input& input, const keys_pack& keys, std::int64_t first, int count) {
    bool is_out_of_range = false;
    unsigned wanted = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < N; ++i) {
      bins[i] = none;
      if (i >= count) continue;
      const index found = input.index_of(keys[i]);
      if (!nulls<index>::is_valid(found)) continue;
      // A negative index wraps to more than any bin, and so does one that 32 bits cannot hold.
      const auto bin = nulls<index>::value(found);
      if (is_index_below(bin, pow2(32)) || sizeof(bin) <= 4) bins[i] = convert<unsigned>(bin);
      is_out_of_range |= bins[i] >= input.bins;
      wanted |= 1U << i;
    }
    if (loads_singly) values.load_some(input.values, first, wanted);
    return is_out_of_range;
  }
};

}  // namespace warpfold::detail
