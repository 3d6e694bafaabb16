// Counts the records of a CSV file. Whether a newline ends a record depends on all the text before it; but what a
// stretch of text does to a parser, for each state that it may start in, composes associatively.
//
//   csv_records [file [separator]]     With no file, it checks some hard cases and times a made-up table.
//
// Quoting is that of RFC 4180. Lines end in LF, CRLF or CR; a header is a record, and an empty line is not.
#include <thrust/iterator/transform_iterator.h>

#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cub/device/device_scan.cuh>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
#include <warpfold/device/reduce.cuh>
#include <warpfold/host.hpp>

#include "support/example.cuh"
#include "support/file.hpp"
#include "support/keep_last.cuh"

namespace wf = warpfold;

namespace {

/// `closed` follows a quote within quotes, which ends the field unless it is doubled. Nothing leaves `broken`.
enum state : std::uint32_t { line_start, field_start, unquoted, quoted, closed, broken };
constexpr int live_states = broken;

/// A state for each state, in four bits each.
__host__ __device__ constexpr std::uint32_t table(state a, state b, state c, state d, state e) {
  return a | b << 4 | c << 8 | d << 12 | e << 16 | broken << 20;
}
__host__ __device__ constexpr std::uint32_t look_up(std::uint32_t table, std::uint32_t from) {
  return table >> 4 * from & 15;
}

/// The item: enough text to outweigh a join.
struct alignas(16) text_block {
  char bytes[32];
};

/// What some text does, for each state before it.
struct effect {
  std::uint32_t next;
  std::int64_t records[live_states];
};

struct parse {
  char separator;

  [[nodiscard]] __host__ __device__ effect lift(const text_block& text) const {
    std::uint32_t now[live_states] = {line_start, field_start, unquoted, quoted, closed};
    int records[live_states] = {};
    for (const char byte : text.bytes) {
      const bool ends_line = byte == '\n' || byte == '\r';
      // The columns are the states before: line_start, field_start, unquoted, quoted, closed.
      std::uint32_t step = table(unquoted, unquoted, unquoted, quoted, broken);
      if (byte == '"') step = table(quoted, quoted, broken, closed, quoted);
      if (byte == separator) step = table(field_start, field_start, field_start, quoted, field_start);
      if (ends_line) step = table(line_start, line_start, line_start, quoted, line_start);
      for (int from = 0; from < live_states; ++from) {
        records[from] += now[from] == line_start && !ends_line ? 1 : 0;  // A record counts at its first byte.
        now[from] = look_up(step, now[from]);
      }
    }
    effect made{broken << 20, {}};
    for (int from = 0; from < live_states; ++from) {
      made.next |= now[from] << 4 * from;
      made.records[from] = records[from];
    }
    return made;
  }

  __host__ __device__ effect operator()(const effect& first, const effect& then) const {
    effect both{broken << 20, {}};
    for (int from = 0; from < live_states; ++from) {
      const std::uint32_t between = look_up(first.next, from);
      std::int64_t more = 0;  // `then.records[between]`, spelt so that the array stays in registers.
      for (std::uint32_t each = 0; each < live_states; ++each) more = each == between ? then.records[each] : more;
      both.next |= look_up(then.next, between) << 4 * from;
      both.records[from] = first.records[from] + more;
    }
    return both;
  }
};

/// The number of records, or -1 if the quoting is wrong.
std::int64_t records_of(const effect& whole) {
  const std::uint32_t last = look_up(whole.next, line_start);
  return last == quoted || last == broken ? -1 : whole.records[line_start];
}

/// Padded with empty lines, so never empty.
std::vector<text_block> to_blocks(std::string_view text) {
  std::vector<text_block> blocks(text.size() / sizeof(text_block) + 1);
  std::memset(&blocks.back(), '\n', sizeof(text_block));
  text.copy(reinterpret_cast<char*>(blocks.data()), text.size());
  return blocks;
}

struct lift_block {
  parse parser;
  __host__ __device__ effect operator()(const text_block& text) const { return parser.lift(text); }
};

/// CUB's reduction may swap operands, so with CUB this takes a scan, of which only the last result is kept.
bool time_beside_cub(const example::device_array<text_block>& blocks, parse parser, std::int64_t records) {
  const example::device_array<effect> out(1);
  const auto n = static_cast<std::int64_t>(blocks.size());
  std::size_t bytes = 0;
  const auto scan = [&](void* scratch) {
    example::check(cub::DeviceScan::InclusiveScan(scratch, bytes,
                                                  thrust::make_transform_iterator(blocks.begin(), lift_block{parser}),
                                                  example::keep_last<effect>{out.begin(), n - 1}, parser, n));
  };
  scan(nullptr);
  const example::device_array<char> scratch(bytes);
  const double theirs = example::microseconds([&] { scan(scratch.begin()); });
  const bool agree = records_of(out.to_host()[0]) == records;
  const double ours = example::microseconds([&] { wf::device::reduce_into(blocks, out.begin(), parser); });
  std::printf("warpfold: %.0f us, %.0f GB/s. CUB's scan: %.0f us.\n", ours, n * sizeof(text_block) / ours / 1e3,
              theirs);
  return agree;
}

std::int64_t count_records(const std::vector<text_block>& blocks, parse parser) {
  if (!example::has_gpu()) return records_of(wf::host::reduce(blocks, parser));
  return records_of(wf::device::reduce(example::device_array<text_block>(blocks), parser));
}

/// The oracle, field by field. It also knows where a fault is, and throws that.
std::int64_t count_in_a_loop(std::string_view text, char separator) {
  const auto fail = [&](std::size_t at, const std::string& what) {
    std::int64_t line = 1;
    for (std::size_t i = 0; i < at; ++i) line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n') ? 1 : 0;
    throw std::runtime_error("Line " + std::to_string(line) + ": " + what);
  };
  const auto ends_line = [&](std::size_t at) { return at == text.size() || text[at] == '\n' || text[at] == '\r'; };
  const auto ends_field = [&](std::size_t at) { return ends_line(at) || text[at] == separator; };
  std::int64_t records = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!ends_line(at) && (at == 0 || ends_line(at - 1))) ++records;
    if (text[at] == '"') {
      for (const std::size_t opened = at; at < text.size() && text[at] == '"'; ++at) {
        at = text.find('"', at + 1);
        if (at == std::string_view::npos) fail(opened, "a quote is never closed.");
      }
    } else {
      while (!ends_field(at) && text[at] != '"') ++at;
    }
    if (!ends_field(at)) {
      fail(at, std::string("a quote stands in the middle of a field. Quote the field and double the quote; or, if '") +
                   separator + "' is not the separator, name that as the second argument.");
    }
  }
  return records;
}

bool count_and_time(std::string_view text, parse parser) {
  const std::vector<text_block> blocks = to_blocks(text);
  const std::int64_t records = count_records(blocks, parser);
  if (records != count_in_a_loop(text, parser.separator)) return false;
  std::printf("%" PRId64 " records\n", records);
  return !example::has_gpu() || time_beside_cub(example::device_array<text_block>(blocks), parser, records);
}

bool count_file(const char* path, std::string_view separator) {
  if (separator.size() != 1 || separator.find_first_of("\"\r\n") == 0) {
    throw std::runtime_error("The separator must be one byte, and neither a quote nor a line's end.");
  }
  const example::file file(path);
  const auto mapped = file.map();
  std::string_view text(static_cast<const char*>(mapped.get()), file.size());
  if (text.find('\0') != std::string_view::npos) {
    throw std::runtime_error("The file has zero bytes in it, so it is UTF-16 or not text. Save it as UTF-8.");
  }
  if (text.substr(0, 3) == "\xEF\xBB\xBF") text.remove_prefix(3);
  return count_and_time(text, {separator[0]});
}

bool check_hard_cases() {
  struct hard_case {
    const char* text;
    std::int64_t records;
  };
  const hard_case cases[] = {{"", 0},
                             {"a,b\nc,d\n", 2},
                             {"a,b\r\nc,d", 2},
                             {"a\r\r,\r\"\"", 3},
                             {"\"a,\nb\",\"\"\"\r\n\"\"\"\n\nc\n", 2},
                             {"a\n\"never closed\nb\n", -1},
                             {"5\" nail\n6\" nail\n", -1},
                             {"\"a\"b\n", -1}};
  for (const hard_case& each : cases) {
    // Leading empty lines move the border between two blocks through the case.
    for (std::size_t shift = 0; shift <= sizeof(text_block); ++shift) {
      if (count_records(to_blocks(std::string(shift, '\n') + each.text), {','}) != each.records) return false;
    }
  }
  return true;
}

std::string make_table(std::size_t bytes) {
  const char* const notes[] = {"plain", "\"with, a comma\"", "\"two\nlines\"", "\"a \"\"quoted\"\" word\"", ""};
  std::string text;
  for (std::uint32_t row = 0; text.size() < bytes; ++row) {
    text.append(std::to_string(row)).append(",").append(notes[row * 2654435761U % 5]).append(",12.50\r\n");
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  return example::report([&] {
    if (argc > 1) return count_file(argv[1], argc > 2 ? argv[2] : ",");
    return check_hard_cases() && count_and_time(make_table(example::has_gpu() ? 128 << 20 : 4 << 20), {','});
  });
}
