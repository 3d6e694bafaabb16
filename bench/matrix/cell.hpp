// A cell of the speed matrix: one item type, reducer and shape. This part knows no types, so it is compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bench::matrix {

enum class family : std::uint8_t { whole, by_key, segments, lines, axes, lists };

inline constexpr std::int64_t input_bytes = std::int64_t{512} << 20;
/// Along several axes, the input has this many channels between its first axis and its last, which has the `width`.
inline constexpr std::int64_t channels = 24;

/// The arguments of one call. All pointers are to device memory.
struct call {
  const void* items;
  std::int64_t count;
  void* results;
  std::int64_t groups;

  /// By key and by segments.
  const int* keys;
  int* out_keys;
  std::int64_t* out_count;
  const int* offsets;

  /// Along an axis of a row-major matrix. The ranges of a list are its rows.
  std::int64_t width;
  int axis;
};

/// The items of one result: stretches of `leg` items, which start `step` apart.
struct group {
  std::int64_t first;
  std::int64_t length;
  std::int64_t step;
  std::int64_t leg = 1;
};

struct item_type {
  std::string name;
  std::size_t bytes;
  /// There is room for a bit for each item behind the `input_bytes`.
  void (*fill)(void* items, std::int64_t count);
};

struct typed_reducer {
  std::string name;
  std::size_t result_bytes;
  void (*enqueue)(const call&);
  /// Whether `result`, in host memory, is what the host gets for `items`. The first of them has `first_index`.
  bool (*is_right)(const void* result, const group& items, std::int64_t first_index);
};

/// Registers a row `matrix/<type>/<reducer>/<shape>` for each reducer and each shape of the family.
void add_cells(family shapes, const item_type& type, const std::vector<typed_reducer>& reducers);

}  // namespace bench::matrix
