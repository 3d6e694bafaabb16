// An integer wide enough to hold any sum of floats exactly, and its rounding to a float.
#pragma once

#include <cuda/std/limits>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/config.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/floats.hpp>

namespace warpfold::detail {

/// `convert`, but a subnormal `float` keeps its value under `-ftz=true`.
template <class To, class From>
WARPFOLD_HOST_DEVICE To exactly(const From& x) {
  if constexpr (std::is_same_v<To, double> && std::is_same_v<native_t<From>, float>) {
    return gpu::to_double(convert<float>(x));
  } else {
    return convert<To>(x);
  }
}

/// What a sum must remember besides its integer. A NaN counts as both infinities.
enum seen : std::uint32_t { seen_item = 1, seen_plus_sign = 2, seen_plus_infinity = 4, seen_minus_infinity = 8 };

/// The fields of a `float` or `double`. A finite one is `significand() << position()` units, where the unit is half
/// of the least subnormal: a normal number's position is then its exponent field.
template <class T>
struct float_fields {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = digits_of<T> - 1;
  static constexpr int top_exponent = 2 * cuda::std::numeric_limits<T>::max_exponent - 1;
  static constexpr word leading_one = word{1} << fraction_bits;
  static constexpr word sign_bit = word{1} << (8 * sizeof(T) - 1);
  static constexpr word infinity = word{top_exponent} << fraction_bits;

  word bits;

  WARPFOLD_HOST_DEVICE explicit float_fields(T x) : bits(from_bytes<word>(x)) {}

  [[nodiscard]] WARPFOLD_HOST_DEVICE bool negative() const { return (bits & sign_bit) != 0; }
  [[nodiscard]] WARPFOLD_HOST_DEVICE int exponent() const {
    return static_cast<int>(bits >> fraction_bits) & top_exponent;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE int position() const { return larger(exponent(), 1); }

  [[nodiscard]] WARPFOLD_HOST_DEVICE std::int64_t significand() const {
    const auto size = static_cast<std::make_signed_t<word>>(bits % leading_one | (exponent() != 0 ? leading_one : 0));
    return negative() ? -size : size;
  }

  [[nodiscard]] WARPFOLD_HOST_DEVICE std::uint32_t infinities() const {
    if (exponent() != top_exponent) return 0;
    if (bits % leading_one != 0) return seen_plus_infinity | seen_minus_infinity;
    return negative() ? seen_minus_infinity : seen_plus_infinity;
  }
  [[nodiscard]] WARPFOLD_HOST_DEVICE std::uint32_t flags() const {
    return seen_item | (negative() ? 0U : seen_plus_sign) | infinities();
  }
};

/// The exact sum of up to 2^63 items of type `T`, in the units of `float_fields`: 48 bytes for `float`, 276 for
/// `double`. Once an infinity has been seen, the integer means nothing.
template <class T>
struct superaccumulator {
  using fields = float_fields<T>;
  static constexpr int word_count = (fields::top_exponent + fields::fraction_bits + 64 + 31) / 32;

  /// In two's complement, lowest first.
  std::uint32_t words[word_count];
  std::uint32_t flags;

  superaccumulator() = default;

  template <class Number, std::enable_if_t<is_number<Number>, int> = 0>
  WARPFOLD_HOST_DEVICE explicit superaccumulator(const Number& x) {
    const fields item(exactly<T>(x));
    place(item.significand(), item.position());
    flags = item.flags();
  }

  /// From a sum of floats, which a `double` holds exactly.
  static WARPFOLD_HOST_DEVICE superaccumulator of_sum(double sum) {
    constexpr int lower_unit = 1075 - 150;
    const float_fields<double> item(sum);
    // The bits below a `float`'s unit are all zero.
    const int position = larger(item.position() - lower_unit, -63);
    superaccumulator whole;
    whole.place(item.significand() >> larger(-position, 0), larger(position, 0));
    whole.flags = item.flags();
    return whole;
  }

  WARPFOLD_HOST_DEVICE void add(T x) {
    if constexpr (sizeof(T) == 4) {
      add(superaccumulator(x));
    } else {
      // The words are in memory anyway, so only those that change are touched.
      const fields item(x);
      const int shift = item.position() % 32;
      int i = item.position() / 32;
      std::int64_t carry = std::int64_t{words[i]} + (static_cast<std::uint32_t>(item.significand()) << shift);
      words[i] = static_cast<std::uint32_t>(carry);
      carry = (carry >> 32) + (item.significand() >> (32 - shift));
      WARPFOLD_UNROLL_BY(1)
      for (++i; carry != 0 && i < word_count; ++i) {
        carry += words[i];
        words[i] = static_cast<std::uint32_t>(carry);
        carry >>= 32;
      }
      flags |= item.flags();
    }
  }

  WARPFOLD_HOST_DEVICE void add(const superaccumulator& other) {
    std::uint64_t carry = 0;
    WARPFOLD_UNROLL
    for (int i = 0; i < word_count; ++i) {
      carry += std::uint64_t{words[i]} + other.words[i];
      words[i] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    flags |= other.flags;
  }

  /// The nearest `T`, or the even one of two. A zero is negative only if every item was.
  [[nodiscard]] WARPFOLD_HOST_DEVICE T rounded() const {
    using word = typename fields::word;
    const bool plus_infinity = (flags & seen_plus_infinity) != 0;
    const bool minus_infinity = (flags & seen_minus_infinity) != 0;
    if (plus_infinity && minus_infinity) return cuda::std::numeric_limits<T>::quiet_NaN();
    const bool infinite = plus_infinity || minus_infinity;
    const bool negative = infinite ? minus_infinity : words[word_count - 1] >> 31 != 0 || flags == seen_item;
    const word size = infinite ? fields::infinity : round_to_bits(leading_words(negative));
    return from_bytes<T>(negative ? size | fields::sign_bit : size);
  }

 private:
  /// Sets the words to `significand << position`.
  WARPFOLD_HOST_DEVICE void place(std::int64_t significand, int position) {
    const int first = position / 32;
    const int shift = position % 32;
    const std::uint32_t low = static_cast<std::uint32_t>(significand) << shift;
    const std::int64_t rest = significand >> (32 - shift);
    const auto sign = static_cast<std::uint32_t>(rest >> 63);
    const auto middle = static_cast<std::uint32_t>(rest);
    const auto high = static_cast<std::uint32_t>(rest >> 32);
    // In a loop, each accumulator that is made here would take its room on the stack.
    WARPFOLD_UNROLL
    for (int i = 0; i < word_count; ++i) {
      const std::uint32_t above = i == first + 1 ? middle : (i == first + 2 ? high : sign);
      words[i] = i < first ? 0 : (i == first ? low : above);
    }
  }

  /// The magnitude's highest word that is not zero, the two below it, and whether anything is left below those.
  struct leading {
    int index = 0;
    std::uint32_t top = 0;
    std::uint64_t next = 0;
    bool inexact = false;
  };

  [[nodiscard]] WARPFOLD_HOST_DEVICE leading leading_words(bool negative) const {
    leading found;
    leading here;
    std::uint64_t carry = negative ? 1 : 0;
    // In a loop, this would put the words in local memory, in every thread of a kernel of which one finishes.
    WARPFOLD_UNROLL
    for (int i = 0; i < word_count; ++i) {
      carry += negative ? ~words[i] : words[i];
      here = {i, static_cast<std::uint32_t>(carry), std::uint64_t{here.top} << 32 | here.next >> 32,
              here.inexact || static_cast<std::uint32_t>(here.next) != 0};
      carry >>= 32;
      if (here.top != 0) found = here;
    }
    return found;
  }

  static WARPFOLD_HOST_DEVICE typename fields::word round_to_bits(const leading& size) {
    if (size.top == 0) return 0;
    const int top_bits = floor_log2(size.top) + 1;
    const std::uint64_t head = std::uint64_t{size.top} << (64 - top_bits) | size.next >> top_bits;
    const bool inexact = size.inexact || size.next << (64 - top_bits) != 0;

    const int length = 32 * size.index + top_bits;
    const int position = larger(length - digits_of<T>, 1);
    if (position >= fields::top_exponent) return fields::infinity;
    const int kept = length - position;
    const std::uint64_t significand = head >> (64 - kept);
    const std::uint64_t dropped = head << kept;
    const bool rounds_up = dropped >> 63 != 0 && (dropped << 1 != 0 || inexact || significand % 2 != 0);
    // The leading one adds 1 to the exponent field, and so does a carry out of the significand, up to infinity.
    const std::uint64_t exponent = static_cast<std::uint64_t>(position - 1) << fields::fraction_bits;
    return static_cast<typename fields::word>(exponent + significand + (rounds_up ? 1 : 0));
  }
};

}  // namespace warpfold::detail
