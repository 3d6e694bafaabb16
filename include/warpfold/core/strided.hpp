// An mdspan with any strides. The standard's `layout_stride` allows none that is 0 or negative.
#pragma once

#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <warpfold/core/config.hpp>
#include <warpfold/core/require.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/core/unwrap.hpp>

namespace warpfold {

/// The layout of `strided`.
struct layout_any_stride {
  template <class Extents>
  struct mapping {
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = layout_any_stride;

    Extents sizes;
    cuda::std::array<index_type, Extents::rank()> strides;
    /// The offset of the item whose indices are all 0.
    index_type origin;

    WARPFOLD_HOST_DEVICE const Extents& extents() const { return sizes; }
    WARPFOLD_HOST_DEVICE index_type stride(rank_type axis) const { return strides[axis]; }

    template <class... Indices>
    WARPFOLD_HOST_DEVICE index_type operator()(Indices... indices) const {
      index_type offset = origin;
      rank_type axis = 0;
      ((offset += static_cast<index_type>(indices) * strides[axis++]), ...);
      return offset;
    }

    WARPFOLD_HOST_DEVICE index_type required_span_size() const {
      index_type last = origin;
      for (rank_type axis = 0; axis != Extents::rank(); ++axis) {
        if (sizes.extent(axis) == 0) return 0;
        if (strides[axis] > 0) last += (sizes.extent(axis) - 1) * strides[axis];
      }
      return last + 1;
    }

    static WARPFOLD_HOST_DEVICE constexpr bool is_always_strided() { return true; }
    static WARPFOLD_HOST_DEVICE constexpr bool is_always_unique() { return false; }
    static WARPFOLD_HOST_DEVICE constexpr bool is_always_exhaustive() { return false; }
    static WARPFOLD_HOST_DEVICE constexpr bool is_strided() { return true; }
    static WARPFOLD_HOST_DEVICE constexpr bool is_unique() { return false; }
    static WARPFOLD_HOST_DEVICE constexpr bool is_exhaustive() { return false; }
  };
};

template <class T, std::size_t Rank>
using strided_view = cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, Rank>, layout_any_stride>;

namespace detail {

template <class T, std::size_t Rank>
WARPFOLD_HOST_DEVICE strided_view<T, Rank> strided_from(T* first, const cuda::std::array<std::int64_t, Rank>& extents,
                                                        const cuda::std::array<std::int64_t, Rank>& strides) {
  // An mdspan's offsets cannot be negative, so its handle is the lowest address.
  std::int64_t origin = 0;
  bool is_empty = false;
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    detail::require_argument(extents[axis] >= 0, "warpfold: a view cannot have a negative extent");
    is_empty = is_empty || extents[axis] == 0;
    if (strides[axis] < 0) origin -= (extents[axis] - 1) * strides[axis];
  }
  if (is_empty) origin = 0;
  using view = strided_view<T, Rank>;
  return view(first - origin, typename view::mapping_type{typename view::extents_type(extents), strides, origin});
}

}  // namespace detail

/// The view whose item (i, j, ...) is `first[i * strides[0] + j * strides[1] + ...]`. A stride of 0 broadcasts, and a
/// negative one reverses. `first` is a pointer or a contiguous iterator, such as Thrust's.
template <class Iterator, class Extent, class Stride, std::size_t Rank>
WARPFOLD_HOST_DEVICE auto strided(Iterator first, const cuda::std::array<Extent, Rank>& extents,
                                  const cuda::std::array<Stride, Rank>& strides) {
  auto pointer = detail::unwrap(first);
  static_assert(std::is_pointer_v<decltype(pointer)>, "warpfold: strided needs a pointer, or a vector's begin()");
  cuda::std::array<std::int64_t, Rank> wide_extents{};
  cuda::std::array<std::int64_t, Rank> wide_strides{};
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    wide_extents[axis] = static_cast<std::int64_t>(extents[axis]);
    wide_strides[axis] = static_cast<std::int64_t>(strides[axis]);
  }
  return detail::strided_from(pointer, wide_extents, wide_strides);
}

/// The same from two lists in braces.
template <class Iterator, std::size_t Rank>
WARPFOLD_HOST_DEVICE auto strided(Iterator first, const std::int64_t (&extents)[Rank],
                                  const std::int64_t (&strides)[Rank]) {
  return strided(first, cuda::std::to_array(extents), cuda::std::to_array(strides));
}

}  // namespace warpfold
