// A block brings a tile of lines into shared memory. Its loads follow the order of memory, whatever the lines do.
#pragma once

#include <warpfold/core/access.hpp>
#include <warpfold/core/bits.hpp>
#include <warpfold/core/cell.hpp>
#include <warpfold/core/lines.hpp>
#include <warpfold/core/std.hpp>
#include <warpfold/gpu/async_copy.cuh>
#include <warpfold/gpu/kernel.cuh>
#include <warpfold/gpu/pack.cuh>
#include <warpfold/gpu/single_load.cuh>
#include <warpfold/gpu/tuning/lines.hpp>
#include <warpfold/kernels/lines/staged_items.cuh>
#include <warpfold/kernels/lines/tiling.hpp>

namespace warpfold::detail {

template <class Items>
inline constexpr bool is_copied_in_words = std::is_pointer_v<Items> && alignof(value_t<Items>) <= word_bytes;

/// How far an address is past the start of its `Unit` bytes.
template <int Unit>
__device__ int skew_of(const unsigned char* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % Unit);
}

/// The strips of one tile. Only the last can be shorter than the others.
struct strip_list {
  int count;
  int bytes;
  int last_bytes;
};

__device__ inline strip_list strips_of(const line_tiling& tiling, const tile_layout& layout, const block_lines& lines,
                                       int length, int item_bytes) {
  // Of a broadcast axis, one position is staged.
  if (layout.item_pitch == 0) length = 1;
  const int position_bytes = larger(lines.inner_count * layout.inner_pitch, item_bytes);
  const int slab_bytes = length * position_bytes;
  strip_list strips{1, lines.outer_count * slab_bytes, lines.outer_count * slab_bytes};
  if (layout.strips == strip_kind::slab) strips = {lines.outer_count, slab_bytes, slab_bytes};
  if (layout.strips == strip_kind::position) strips = {length, position_bytes, position_bytes};
  if (layout.strips == strip_kind::share) {
    const int full = (length - 1) >> tiling.share_log2;
    const int share_bytes = position_bytes << tiling.share_log2;
    strips = {full + 1, share_bytes, slab_bytes - full * share_bytes};
  }
  // The slabs of a broadcast axis are all the same.
  if (layout.strip_pitch == 0 && strips.count > 1) strips = {1, strips.bytes, strips.bytes};
  return strips;
}

/// Calls `copy(strip, unit)` for this copier's part of the units of the first `strip_step` strips.
template <class Copy>
__device__ void for_first_units(const line_tiling& tiling, const tile_layout& layout, const strip_list& strips,
                                int copier, const Copy& copy) {
  const int units = smaller(strips.count, layout.strip_step) * layout.strip_units.value;
  WARPFOLD_UNROLL_BY(1)
  for (int i = copier; i < units; i += tiling.copiers) {
    int strip = i;
    const int unit = layout.strip_units.take_remainder(strip);
    copy(strip, unit);
  }
}

/// Starts to copy the same word of every `strip_step`th strip, from `strip` to below `end`, and moves past them.
template <int Unrolled, int Bytes, bool ThroughL1>
__device__ void copy_evenly(const tile_layout& layout, std::int64_t item_bytes, int& strip, int end, unsigned char*& to,
                            const unsigned char*& from) {
  const int to_step = layout.strip_step * layout.strip_pitch;
  const std::int64_t from_step = layout.strip_step * layout.strip_stride * item_bytes;
  const auto copy_one = [&] {
    gpu::start_copy<Bytes, ThroughL1>(to, from);
    strip += layout.strip_step;
    to += to_step;
    from += from_step;
  };
  if constexpr (Unrolled > 1) {
    WARPFOLD_UNROLL_BY(1)
    while (strip + (Unrolled - 1) * layout.strip_step < end) {
      WARPFOLD_UNROLL
      for (int k = 0; k < Unrolled; ++k) copy_one();
    }
  }
  WARPFOLD_UNROLL_BY(1)
  while (strip < end) copy_one();
}

/// The same for words of the full size.
template <int Unrolled>
__device__ void copy_full_words(const tile_layout& layout, std::int64_t item_bytes, int& strip, int end,
                                unsigned char*& to, const unsigned char*& from) {
  if (layout.through_l1) return copy_evenly<Unrolled, word_bytes, true>(layout, item_bytes, strip, end, to, from);
  copy_evenly<Unrolled, word_bytes, false>(layout, item_bytes, strip, end, to, from);
}

/// Copies the bytes `begin` to `end` of a word that reaches beyond its strip.
template <int Alignment>
__device__ void copy_part_of_word(unsigned char* to, const unsigned char* from, int begin, int end) {
  const auto for_each_part = [&](const auto& use) {
    WARPFOLD_UNROLL
    for (int byte = 0; byte < word_bytes; byte += Alignment) {
      if (byte >= begin && byte < end) use(byte);
    }
  };
  if constexpr (Alignment >= 4) {
    for_each_part([&](int byte) { gpu::start_copy<Alignment>(to + byte, from + byte); });
  } else {
    using part = gpu::raw_word<Alignment>;
    part loaded[word_bytes / Alignment] = {};
    for_each_part([&](int byte) { loaded[byte / Alignment] = *reinterpret_cast<const part*>(from + byte); });
    for_each_part([&](int byte) { *reinterpret_cast<part*>(to + byte) = loaded[byte / Alignment]; });
  }
}

/// Starts to copy the tile that begins at `items[offset]` to `staged`.
template <int Unrolled, class T>
__device__ void copy_words(const line_tiling& tiling, const tile_layout& layout, const T* items, std::int64_t offset,
                           const strip_list& strips, int copier, unsigned char* staged) {
  constexpr auto item_bytes = static_cast<std::int64_t>(sizeof(T));
  const auto* tile = reinterpret_cast<const unsigned char*>(items + offset);
  const std::int64_t stride = layout.strip_stride * item_bytes;
  // With a margin, the words at the ends of strips hold only items of the input.
  const std::int64_t first = offset * item_bytes;
  const std::int64_t last = first + (strips.count - 1) * stride;
  const bool has_margin =
      smaller(first, last) >= word_bytes && larger(first, last) + strips.bytes + word_bytes <= layout.gapless_bytes;

  if (strips.count == 1) {
    const int step = tiling.copiers * word_bytes;
    const int first_whole = has_margin ? 1 - word_bytes : 0;
    const int last_whole = strips.last_bytes - (has_margin ? 1 : word_bytes);
    WARPFOLD_UNROLL_BY(1)
    for (int at = copier * word_bytes - skew_of<cache_line_bytes>(tile); at < strips.last_bytes; at += step) {
      if (at >= first_whole && at <= last_whole) {
        gpu::start_copy<word_bytes>(staged + at, tile + at);
      } else if (at > -word_bytes) {
        copy_part_of_word<alignof(T)>(staged + at, tile + at, -at, strips.last_bytes - at);
      }
    }
  } else {
    for_first_units(tiling, layout, strips, copier, [&](int strip, int word) {
      const int at = word * word_bytes - skew_of<word_bytes>(tile + strip * stride);
      if (at >= strips.bytes) return;
      unsigned char* to = staged + (strip * layout.strip_pitch + at);
      const unsigned char* from = tile + (strip * stride + at);
      const auto is_whole = [&](int bytes) { return has_margin || (at >= 0 && at + word_bytes <= bytes); };
      const int whole = is_whole(strips.last_bytes) ? strips.count : (is_whole(strips.bytes) ? strips.count - 1 : 0);
      copy_full_words<Unrolled>(layout, item_bytes, strip, whole, to, from);
      WARPFOLD_UNROLL_BY(1)
      for (; strip < strips.count; strip += layout.strip_step) {
        const int bytes = strip + 1 < strips.count ? strips.bytes : strips.last_bytes;
        copy_part_of_word<alignof(T)>(to, from, -at, bytes - at);
        to += layout.strip_step * layout.strip_pitch;
        from += layout.strip_step * stride;
      }
    });
  }
}

/// One column's part of a tile.
struct column_tile {
  /// The offset of its first line's first item, and its own position in the lines.
  std::int64_t line_start;
  std::int64_t begin;
  /// Its first byte in shared memory.
  int at;
};

/// The same unit of every `strip_step`th strip, from `strip` to below `end`.
struct unit_series {
  int strip;
  int end;
  /// Where the first goes.
  unsigned char* to;
  /// Its position in the lines, and the bytes that lie before it at that position.
  std::int64_t position;
  int within;
};

/// Starts to copy one exact word.
__device__ inline void copy_exact_word(const tile_layout& layout, unsigned char* to, const unsigned char* from) {
  if (layout.unit_bytes == word_bytes) return gpu::start_copy<word_bytes>(to, from);
  layout.unit_bytes == 8 ? gpu::start_copy<8>(to, from) : gpu::start_copy<4>(to, from);
}

/// Starts to copy a series of exact words. `line` is the start of the tile's first line.
template <int Unrolled, class T, int MaxAlong>
__device__ void copy_exact_words(const tile_layout& layout, const T* line, const axis_list<MaxAlong>& along,
                                 unit_series series) {
  const auto address = [&](std::int64_t offset) {
    return reinterpret_cast<const unsigned char*>(line + offset) + series.within;
  };
  if (layout.strip_positions == 0) {
    const unsigned char* from = address(along.offset_of(series.position) + series.strip * layout.strip_stride);
    if (layout.unit_bytes == 4)
      return copy_evenly<Unrolled, 4, true>(layout, sizeof(T), series.strip, series.end, series.to, from);
    if (layout.unit_bytes == 8)
      return copy_evenly<Unrolled, 8, true>(layout, sizeof(T), series.strip, series.end, series.to, from);
    return copy_full_words<Unrolled>(layout, sizeof(T), series.strip, series.end, series.to, from);
  }
  WARPFOLD_UNROLL_BY(1)
  for (; series.strip < series.end; series.strip += layout.strip_step) {
    copy_exact_word(layout, series.to,
                    address(along.offset_of(series.position + series.strip * layout.strip_positions)));
    series.to += layout.strip_step * layout.strip_pitch;
  }
}

/// Copies a series of items, `Batch` at a time: all that there are, or only `WholeBatches`. Call by call, `next()`
/// gives their offsets.
template <int Batch, bool WholeBatches, class Items, class Next>
__device__ void copy_batches(const tile_layout& layout, const Items& items, unit_series& series, const Next& next) {
  using item = value_t<Items>;
  const auto has = [&](int k) { return series.strip + k * layout.strip_step < series.end; };
  WARPFOLD_UNROLL_BY(1)
  for (; has(WholeBatches ? Batch - 1 : 0); series.strip += Batch * layout.strip_step) {
    // All loads of a batch are in flight before the first store waits for one.
    gpu::single_load<Items> loaded[Batch];
    WARPFOLD_UNROLL
    for (int k = 0; k < Batch; ++k) {
      const std::int64_t from = next();
      if (WholeBatches || has(k)) loaded[k].start(items, from);
    }
    WARPFOLD_UNROLL
    for (int k = 0; k < Batch; ++k, series.to += layout.strip_step * layout.strip_pitch) {
      if (WholeBatches || has(k)) overwrite(*reinterpret_cast<item*>(series.to), loaded[k].item());
    }
  }
}

/// Copies a series of items, from any iterator. The tile's first line starts at `items[start]`.
template <class Items, int MaxAlong>
__device__ void copy_items(const tile_layout& layout, const Items& items, std::int64_t start,
                           const axis_list<MaxAlong>& along, unit_series series) {
  constexpr int item_bytes = static_cast<int>(sizeof(value_t<Items>));
  constexpr int batch = larger(gpu::tuning::staged_item_bytes / larger(item_bytes, 4), 1);
  start += series.within / item_bytes * layout.inner_stride;
  if constexpr (MaxAlong > 1) {
    if (layout.strip_positions != 0) {
      int strip = series.strip - layout.strip_step;
      return copy_batches<smaller(batch, gpu::tuning::bent_items_in_flight), false>(layout, items, series, [&] {
        strip += layout.strip_step;
        return start + along.offset_of(series.position + strip * layout.strip_positions);
      });
    }
  }
  std::int64_t from =
      start + along.offset_of(series.position) + (series.strip - layout.strip_step) * layout.strip_stride;
  const auto next = [&] { return from += layout.strip_step * layout.strip_stride; };
  if constexpr (MaxAlong > 1 && item_bytes < 4) {
    copy_batches<gpu::tuning::narrow_items_in_flight, true>(layout, items, series, next);
  }
  copy_batches<batch, false>(layout, items, series, next);
}

/// Starts to stage one column's part of a tile.
template <int Unrolled, class Items, int MaxAlong>
__device__ void start_column(const line_tiling& tiling, const tile_layout& layout, const Items& items,
                             const axis_list<MaxAlong>& along, const column_tile& tile, const strip_list& strips,
                             int copier) {
  unsigned char* staged = gpu::dynamic_shared() + tile.at;
  if constexpr (is_copied_in_words<Items>) {
    if (layout.units == unit_kind::word) {
      const std::int64_t offset = tile.line_start + tile.begin * along.axes[0].stride;
      return copy_words<Unrolled>(tiling, layout, items, offset, strips, copier, staged);
    }
  }
  for_first_units(tiling, layout, strips, copier, [&](int strip, int unit) {
    const int byte = unit * layout.unit_bytes;
    if (byte >= strips.bytes) return;
    int position = byte;
    const int within = layout.position_bytes.take_remainder(position);
    const unit_series series{strip, byte < strips.last_bytes ? strips.count : strips.count - 1,
                             staged + (strip * layout.strip_pitch + byte), tile.begin + position, within};
    if constexpr (is_copied_in_words<Items> && MaxAlong > 1) {
      if (layout.units == unit_kind::exact_word)
        return copy_exact_words<Unrolled>(layout, items + tile.line_start, along, series);
    }
    copy_items(layout, items, tile.line_start, along, series);
  });
}

/// The tiles of one block's lines, one at a time.
template <class Job>
class tile_stage {
 public:
  /// `first_layer` moves the lines along the layers.
  __device__ tile_stage(const Job& job, const line_tiling& tiling, const block_lines& lines,
                        std::int64_t first_layer = 0)
      : job_(job), tiling_(tiling), lines_(lines) {
    WARPFOLD_UNROLL
    for (int c = 0; c < Job::column_count; ++c) {
      tiles_[c].line_start = job.lines.columns[c].starts.offset_of(lines.first) + first_layer * job.lines.layers.stride;
    }
  }

  /// Turns to the tile from position `begin`. Words are staged as far past a cache line's start as in the input, or
  /// for bent lines as they would be without the bends.
  __device__ void move_to(std::int64_t begin) {
    map_columns(job_.items, [&]([[maybe_unused]] const auto& items, int c) {
      column_tile& tile = tiles_[c];
      tile.begin = begin;
      tile.at = c == 0 ? 0 : job_.layouts[c].at;
      if constexpr (is_copied_in_words<std::decay_t<decltype(items)>>) {
        const auto offset =
            static_cast<std::uintptr_t>(tile.line_start + begin * job_.lines.columns[c].along.axes[0].stride);
        tile.at +=
            static_cast<int>((reinterpret_cast<std::uintptr_t>(items) + offset * sizeof(*items)) % cache_line_bytes);
      }
      return true;
    });
  }

  /// Starts to stage `length` items of each line. All the tile's copiers call, each with its number, once nobody reads
  /// the tile before. A turn of their loops copies `Unrolled` words.
  template <int Unrolled>
  __device__ void start(int length, int copier, int layer = 0) const {
    map_columns(job_.items, [&](const auto& items, int c) {
      const tile_layout& layout = job_.layouts[c];
      const column_tile tile{tiles_[c].line_start + layer * job_.lines.layers.stride, tiles_[c].begin,
                             tiles_[c].at + layer * tiling_.layer_pitch};
      const strip_list strips =
          strips_of(tiling_, layout, lines_, length, sizeof(value_t<std::decay_t<decltype(items)>>));
      start_column<Unrolled>(tiling_, layout, items, job_.lines.columns[c].along, tile, strips, copier);
      return true;
    });
  }

  /// All threads of the block call.
  __device__ void finish() const {
    gpu::await_copies();
    __syncthreads();  // Each thread reads what others have copied.
  }

  /// The share of one `member` of the team of a `line` of the tile.
  __device__ auto share(int line, int member, int layer = 0) const {
    const int inner = tiling_.tile_inner.take_remainder(line);
    return as_staged(map_columns(job_.items, [&](const auto& items, int c) {
      const tile_layout& layout = job_.layouts[c];
      const int place = layer * tiling_.layer_pitch + line * layout.slab_pitch + member * layout.share_pitch +
                        inner * layout.inner_pitch;
      return staged_items<value_t<std::decay_t<decltype(items)>>>{gpu::dynamic_shared() + (tiles_[c].at + place),
                                                                  layout.item_pitch};
    }));
  }

 private:
  const Job& job_;
  const line_tiling& tiling_;
  const block_lines& lines_;
  column_tile tiles_[Job::column_count] = {};
};

}  // namespace warpfold::detail
