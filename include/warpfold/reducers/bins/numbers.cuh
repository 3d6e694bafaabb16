// The bins of sums, counts, extrema and bit operations. `core/bins.hpp` says what a bin does.
//
// Their atomics only keep the threads' updates apart. A barrier, or the end of the kernel, publishes them.
#pragma once

#include <warpfold/core/bins.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/fold.hpp>
#include <warpfold/core/numbers.hpp>
#include <warpfold/core/ordered.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/bin_place.cuh>
#include <warpfold/gpu/lanes.cuh>
#include <warpfold/reducers/bins/digits.cuh>
#include <warpfold/reducers/extrema.hpp>
#include <warpfold/reducers/superaccumulator.hpp>

namespace warpfold::detail {

/// A sum that one atomic can add, in words of these types.
template <class Integer, class Shared, class Global>
struct adding_bin {
  template <class Place>
  using word = std::conditional_t<Place::where == gpu::memory::shared, Shared, Global>;

  static constexpr int busy_bytes = sizeof(Global);
  static constexpr bool waits_for_atomics = false;
  static __host__ __device__ constexpr int bytes(gpu::memory where) {
    return where == gpu::memory::shared ? sizeof(Shared) : sizeof(Global);
  }

  template <class Place>
  static __device__ void join(const Place& at, Integer x) {
    atomicAdd(at.template word<word<Place>>(), convert<word<Place>>(x));
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    return *at.template word<word<Place>>() == 0;
  }
  template <class Place>
  static __device__ Integer load(const Place& at) {
    return static_cast<Integer>(*at.template word<word<Place>>());
  }
};

template <class Integer>
struct count_bin : adding_bin<Integer, unsigned, unsigned long long> {};

template <class Integer>
struct sum_bin {
 private:
  using one_word = adding_bin<Integer, unsigned, gpu::atomic_word_t<Integer>>;
  static constexpr int count = gpu::words<Integer>::count;
  template <class Place>
  using digits = atomic_digits<Place::where, count>;

  static __host__ __device__ constexpr bool is_one_word(gpu::memory where) { return 4 * count <= digit_bytes(where); }

 public:
  static constexpr int busy_bytes = one_word::busy_bytes;
  static constexpr bool waits_for_atomics = count > 2;
  static __host__ __device__ constexpr int bytes(gpu::memory where) {
    return is_one_word(where) ? 4 * count : count * digit_bytes(where);
  }

  template <class Place>
  static __device__ void join(const Place& at, Integer x) {
    if constexpr (is_one_word(Place::where)) {
      one_word::join(at, x);
    } else if constexpr (count == 2) {
      digits<Place>(at).add_to_last_two(static_cast<std::int64_t>(x));
    } else {
      digits<Place>(at).add(from_bytes<gpu::words<Integer>>(x).at);
    }
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    if constexpr (is_one_word(Place::where)) {
      return one_word::is_blank(at);
    } else {
      return digits<Place>(at).is_blank();
    }
  }
  template <class Place>
  static __device__ Integer load(const Place& at) {
    if constexpr (is_one_word(Place::where)) {
      return one_word::load(at);
    } else {
      gpu::words<Integer> total;
      digits<Place>(at).load(total.at);
      return from_bytes<Integer>(total);
    }
  }
};

/// An extreme, or a bit operation. Its word is coded so that it starts at zero: `min` is the greatest of the inverted
/// numbers, and `bit_and` the union of the inverted bits.
template <integer_join Join, class Acc>
struct word_bin {
 private:
  using word = gpu::atomic_word_t<Acc>;
  using bits = ordered_t<Acc>;
  static constexpr bool is_extreme = Join == integer_join::min || Join == integer_join::max;
  static constexpr auto all_ones = static_cast<bits>(std::is_same_v<Acc, bool> ? 1 : ~bits{0});
  static constexpr bits inverted = Join == integer_join::min || Join == integer_join::bit_and ? all_ones : 0;

  static __device__ word encode(const Acc& x) {
    if constexpr (is_float<Acc>) {
      if (x != x) return all_ones;  // NOLINT(misc-redundant-expression)
    }
    return static_cast<bits>((is_extreme ? ordered_bits(x) : from_bytes<bits>(x)) ^ inverted);
  }

 public:
  static constexpr int busy_bytes = sizeof(word);
  static constexpr bool waits_for_atomics = false;
  static __host__ __device__ constexpr int bytes(gpu::memory /*where*/) { return sizeof(word); }

  /// Most items change nothing, which a load shows for less than an atomic costs.
  template <class Place>
  static __device__ void join(const Place& at, const Acc& x) {
    word* const held = at.template word<word>();
    const word mine = encode(x);
    if constexpr (Join == integer_join::bit_xor) {
      atomicXor(held, mine);
    } else if constexpr (is_extreme) {
      if (mine > gpu::load_relaxed(held)) atomicMax(held, mine);
    } else {
      if ((mine & ~gpu::load_relaxed(held)) != 0) atomicOr(held, mine);
    }
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    return *at.template word<word>() == 0;
  }
  template <class Place>
  static __device__ Acc load(const Place& at) {
    const auto held = static_cast<bits>(*at.template word<word>() ^ inverted);
    if constexpr (is_extreme) {
      constexpr extreme which = Join == integer_join::min ? extreme::least : extreme::greatest;
      return is_blank(at) ? farthest_from<which, Acc>() : from_ordered_bits<Acc>(held);
    } else {
      return from_bytes<Acc>(held);
    }
  }
};

/// The winner of `argmin` or `argmax` so far. Its value and index are too long for one atomic, so the word of the
/// index is also a lock, which only an item that wins has to take. That word holds the index plus 1.
template <class Fold>
struct winner_bin {
 private:
  using acc = acc_t<Fold>;
  using value = typename Fold::item_type;
  using word = gpu::atomic_word_t<value>;
  using state = unsigned long long;
  static constexpr state locked = ~state{0};

  template <class Place>
  static __device__ state* state_of(const Place& at) {
    return at.after(sizeof(word)).template word<state>();
  }
  static __device__ acc winner(word bits, state seen) {
    return {from_bytes<value>(bits), static_cast<std::int64_t>(seen - 1)};
  }

 public:
  static constexpr int busy_bytes = sizeof(word) + sizeof(state);
  static constexpr bool waits_for_atomics = true;
  static __host__ __device__ constexpr int bytes(gpu::memory /*where*/) { return busy_bytes; }

  template <class Place>
  static __device__ void join(const Place& at, const acc& mine) {
    constexpr gpu::memory where = Place::where;
    word* const held = at.template word<word>();
    for (;;) {
      // Zero bits may be those of a blank bin. Any others are an item's, and losing to one item is enough.
      const word glimpse = gpu::load_relaxed(held);
      if (glimpse != 0 && Fold::outdoes(from_bytes<value>(glimpse), mine.value)) return;

      // No state comes twice. So if it is the same afterwards, the value that was read in between belongs to it.
      const state seen = gpu::load_acquire<where>(state_of(at));
      if (seen == locked) continue;
      if (seen != 0 && Fold{}(winner(gpu::load_acquire<where>(held), seen), mine).index != mine.index) {
        if (gpu::load_relaxed(state_of(at)) == seen) return;
      } else if (atomicCAS(state_of(at), seen, locked) == seen) {
        gpu::store_release<where>(held, from_bytes<word>(mine.value));
        gpu::store_release<where>(state_of(at), static_cast<state>(mine.index) + 1);
        return;
      }
    }
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    return *state_of(at) == 0;
  }
  template <class Place>
  static __device__ acc load(const Place& at) {
    return is_blank(at) ? Fold{}.identity() : winner(*at.template word<word>(), *state_of(at));
  }
};

/// The flags of a superaccumulator, and then its integer in digits. In global memory most items are spared a look at
/// the flags: a digit that is not zero shows that the sum is not -0, so flags are due only when one returns to zero.
template <class T>
struct exact_bin {
 private:
  using acc = superaccumulator<T>;
  using fields = float_fields<T>;
  static constexpr int count = acc::word_count - 1;
  static constexpr unsigned not_minus_zero = seen_item | seen_plus_sign;

  template <class Place>
  static __device__ auto digits_of(const Place& at) {
    return atomic_digits<Place::where, count>(at.after(sizeof(unsigned)));
  }
  template <class Place>
  static __device__ void set_flags(const Place& at, unsigned flags) {
    word_bin<integer_join::bit_or, unsigned>::join(at, flags);
  }

  /// Adds `rest` of an addition, which is due because of `x`, and sets the flags.
  template <class Place, class Progress>
  static __device__ void complete(const Place& at, T x, const Progress& rest) {
    const bool has_cancelled = digits_of(at).complete(rest);
    const fields item(x);
    const bool is_zero = (item.bits & ~fields::sign_bit) == 0;
    if (is_zero || item.infinities() != 0) {
      set_flags(at, item.flags());
    } else if (Place::where == gpu::memory::shared || has_cancelled) {
      set_flags(at, not_minus_zero);
    }
  }

 public:
  static constexpr int busy_bytes = 2 * sizeof(T);
  static constexpr bool waits_for_atomics = true;
  static __host__ __device__ constexpr int bytes(gpu::memory where) { return 4 + count * digit_bytes(where); }

  template <class Place>
  static __device__ void add(const Place& at, T x) {
    constexpr bool is_shared = Place::where == gpu::memory::shared;
    const fields item(x);
    const auto digits = digits_of(at);
    const bool is_normal =
        (item.bits & fields::infinity) - fields::leading_one < fields::infinity - fields::leading_one;
    bool needs_flags = is_shared && (gpu::load_relaxed(at.template word<unsigned>()) & seen_plus_sign) == 0;
    if constexpr (sizeof(T) == 4) {
      // A wide digit reaches a little further up, so that floats around 1 all go to the same.
      const int i = is_shared ? item.exponent() >> 5 : larger(item.exponent() - 6, 0) >> 5;
      // With this exponent, the float is the whole number that digit `i` gets. Converting it saves a dozen
      // instructions.
      const auto scaled = from_bytes<float>(item.bits + (static_cast<unsigned>(150 - 32 * i) << fields::fraction_bits));
      auto sum = digits.start(i, static_cast<std::int64_t>(is_normal ? scaled : 0.0F));
      if (is_normal & !needs_flags & digits.is_complete(sum) & (is_shared || !sum.has_cancelled)) return;
      if (item.exponent() == 0) sum = {0, 2 * item.significand()};
      complete(at, x, sum);
    } else {
      // An infinity or NaN is added like a number. Its flags make the digits meaningless.
      const int i = item.position() / 32;
      const int shift = item.position() % 32;
      const auto low = static_cast<std::uint32_t>(item.significand()) << shift;
      needs_flags |= digits.complete({i, static_cast<std::int32_t>(low)}) && !is_shared;
      auto sum = digits.start(i + 1, (item.significand() >> (32 - shift)) + (low >> 31));
      if (is_normal & !needs_flags & digits.is_complete(sum) & (is_shared || !sum.has_cancelled)) return;
      sum.has_cancelled |= needs_flags;
      complete(at, x, sum);
    }
  }

  template <class Place>
  static __device__ void join(const Place& at, const acc& sum) {
    std::uint32_t any = 0;
    WARPFOLD_UNROLL_BY(sizeof(T) == 4 ? count : 4)
    for (int i = 0; i < count; ++i) any |= sum.words[i];
    if (any == 0 || sum.flags > not_minus_zero) {
      set_flags(at, sum.flags);
    } else if (digits_of(at).add(sum.words) || Place::where == gpu::memory::shared) {
      set_flags(at, not_minus_zero);
    }
  }
  template <class Place>
  static __device__ bool is_blank(const Place& at) {
    const bool has_flags = *at.template word<unsigned>() != 0;
    return Place::where == gpu::memory::shared ? !has_flags : digits_of(at).is_blank() && !has_flags;
  }
  template <class Place>
  static __device__ acc load(const Place& at) {
    acc sum;
    sum.words[count] = digits_of(at).load(sum.words);
    sum.flags = *at.template word<unsigned>();
    if (Place::where == gpu::memory::global && !digits_of(at).is_blank()) sum.flags |= not_minus_zero;
    return sum;
  }
};

}  // namespace warpfold::detail
