// Packs the fields of keys into as few bits as their bounds allow: into one 64-bit code, or into several.
#pragma once

#include <warpfold/core/bits.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/std.hpp>

namespace warpfold::detail {

/// The least and the greatest value of each field.
template <int Fields>
struct field_bounds {
  std::uint64_t low[Fields];
  std::uint64_t high[Fields];
};

WARPFOLD_HOST_DEVICE inline int bit_width(std::uint64_t x) {
  return x >> 1 == 0 ? static_cast<int>(x) : floor_log2(static_cast<std::int64_t>(x >> 1)) + 2;
}

/// Each field counts from its lower bound. The last has the lowest bits of code 0, and one that does not fit above the
/// next starts a new code.
template <int Fields>
class key_packing {
 public:
  WARPFOLD_HOST_DEVICE explicit key_packing(const field_bounds<Fields>& bounds) {
    int used = 0;
    for (int i = Fields - 1; i >= 0; --i) {
      const int width = bit_width(bounds.high[i] - bounds.low[i]);
      if (used + width > 64) {
        ++codes_;
        used = 0;
      }
      fields_[i] = {bounds.low[i], bounds.high[i] - bounds.low[i], width, width == 0 ? 0 : used, codes_ - 1};
      used += width;
    }
  }

  [[nodiscard]] WARPFOLD_HOST_DEVICE int codes() const { return codes_; }

  [[nodiscard]] WARPFOLD_HOST_DEVICE std::uint64_t greatest(int code) const {
    std::uint64_t packed = 0;
    for (const field& each : fields_) packed |= each.code == code ? each.span << each.shift : 0;
    return packed;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE int bits(int code) const { return bit_width(greatest(code)); }

  /// Whether all fields lie within their bounds.
  [[nodiscard]] WARPFOLD_HOST_DEVICE bool covers(const std::uint64_t* values) const {
    bool all = true;
    WARPFOLD_UNROLL
    for (int i = 0; i < Fields; ++i) all &= values[i] - fields_[i].low <= fields_[i].span;
    return all;
  }

  [[nodiscard]] WARPFOLD_HOST_DEVICE std::uint64_t pack(const std::uint64_t* values, int code) const {
    std::uint64_t packed = values[Fields - 1] - fields_[Fields - 1].low;
    if (code != 0) packed = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < Fields - 1; ++i) {
      if (fields_[i].code == code) packed |= (values[i] - fields_[i].low) << fields_[i].shift;
    }
    return packed;
  }

  /// Requires a single code.
  WARPFOLD_HOST_DEVICE void unpack(std::uint64_t packed, std::uint64_t* values) const {
    WARPFOLD_UNROLL
    for (int i = 0; i < Fields; ++i) {
      const std::uint64_t mask = fields_[i].width == 0 ? 0 : ~std::uint64_t{0} >> (64 - fields_[i].width);
      values[i] = fields_[i].low + (packed >> fields_[i].shift & mask);
    }
  }

 private:
  struct field {
    std::uint64_t low;
    std::uint64_t span;
    int width;
    int shift;
    int code;
  };

  field fields_[Fields] = {};
  int codes_ = 1;
};

}  // namespace warpfold::detail
