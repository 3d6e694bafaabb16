// Sums a file of floats that is larger than the GPU's buffers, to the same bits as one call over the whole. Its speed
// is that of the bus or of the CPU's reads from the page cache, whichever is less.
//
//   large_file [file of 32-bit floats]     With no file, it makes a temporary one.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>
#include <warpfold/device/chunked.cuh>
#include <warpfold/host.hpp>

#include "support/example.cuh"
#include "support/file.hpp"
#include "support/handles.cuh"

namespace wf = warpfold;
using example::check;

namespace {

/// Long enough to hide what a copy costs to start.
constexpr std::size_t piece_bytes = std::size_t{8} << 20;
/// Few enough pieces on their way that the CPU's cache holds them.
constexpr std::size_t slot_count = 4;
/// One thread cannot copy from the page cache as fast as the bus does, so many read a piece, in parts.
constexpr std::size_t part_bytes = std::size_t{1} << 20;

/// One piece's way to the GPU.
struct slot {
  example::pinned_array<char> on_host{piece_bytes};
  example::device_array<float> on_device{piece_bytes / sizeof(float)};
  std::atomic<std::size_t> bytes_read{0};
  example::event copied;
  example::event reduced;
};

/// Reads, copies and reduces at the same time, each on another piece.
class pipeline {
 public:
  explicit pipeline(const example::file& file) : file_(file), pieces_((file.size() + piece_bytes - 1) / piece_bytes) {
    check(cudaMemsetAsync(slots_[0].on_device.begin(), 0, piece_bytes, reducing_));
    sum_.push(slots_[0].on_device);  // Loads the kernels, outside the timing.
    static_cast<void>(sum_.result());
    sum_.reset();
  }

  float sum() {
    const unsigned readers = std::clamp(std::thread::hardware_concurrency(), 2U, 16U) - 1;
    std::vector<std::future<void>> threads;
    threads.push_back(start(&pipeline::send_pieces));
    for (unsigned i = 0; i < readers; ++i) threads.push_back(start(&pipeline::read_parts));
    for (auto& thread : threads) thread.get();
    return sum_.result();
  }

 private:
  std::future<void> start(void (pipeline::*work)()) {
    return std::async(std::launch::async, [this, work] {
      try {
        (this->*work)();
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
  }

  void read_parts() {
    for (std::size_t at = 0; (at = next_part_.fetch_add(part_bytes)) < file_.size();) {
      const std::size_t piece = at / piece_bytes;
      while (piece >= pieces_copied_ + slot_count) {
        if (failed_) return;
        std::this_thread::yield();
      }
      slot& to = slots_[piece % slot_count];
      const std::size_t bytes = std::min(part_bytes, file_.size() - at);
      file_.read(to.on_host.begin() + at % piece_bytes, bytes, at);
      to.bytes_read += bytes;
    }
  }

  void send_pieces() {
    for (std::size_t piece = 0; piece < pieces_ && !failed_;) {
      if (pieces_copied_ < piece && slots_[pieces_copied_ % slot_count].copied.has_happened()) ++pieces_copied_;
      slot& next = slots_[piece % slot_count];
      const std::size_t bytes = std::min(piece_bytes, file_.size() - piece * piece_bytes);
      if (next.bytes_read < bytes) continue;
      next.bytes_read = 0;
      send(next, bytes);
      show_progress(++piece);
    }
  }

  void send(const slot& from, std::size_t bytes) {
    check(cudaStreamWaitEvent(copying_, from.reduced));
    check(cudaMemcpyAsync(from.on_device.begin(), from.on_host.begin(), bytes, cudaMemcpyHostToDevice, copying_));
    check(cudaEventRecord(from.copied, copying_));
    check(cudaStreamWaitEvent(reducing_, from.copied));
    sum_.push(wf::range(from.on_device.begin(), bytes / sizeof(float)));
    check(cudaEventRecord(from.reduced, reducing_));
  }

  void show_progress(std::size_t done) const {
    if (10 * done / pieces_ == 10 * (done - 1) / pieces_) return;
    std::fprintf(stderr, "\r%3zu%%%s", 100 * done / pieces_, done == pieces_ ? "\n" : "");
  }

  const example::file& file_;
  const std::size_t pieces_;
  example::stream copying_;
  example::stream reducing_;
  std::vector<slot> slots_{slot_count};
  wf::device::chunked<wf::sum<>, float> sum_{wf::sum{}, reducing_};
  std::atomic<std::size_t> next_part_{0};
  std::atomic<std::size_t> pieces_copied_{0};
  std::atomic<bool> failed_{false};
};

/// The GB/s of one long copy from pinned memory.
double copy_speed() {
  constexpr std::size_t bytes = std::size_t{256} << 20;
  const example::pinned_array<char> from(bytes);
  const example::device_array<char> to(bytes);
  const auto copy = [&] { check(cudaMemcpyAsync(to.begin(), from.begin(), bytes, cudaMemcpyHostToDevice)); };
  return bytes / example::microseconds(copy, 4) / 1e3;
}

/// A little over 2 GiB.
example::file make_file() {
  std::vector<float> items(1'000'003);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = std::sin(static_cast<float>(i));
  example::file made = example::file::temporary();
  for (int round = 0; round < 540; ++round) {
    items[round] = static_cast<float>(round);
    made.append(items.data(), items.size() * sizeof(float));
  }
  return made;
}

bool sum_file(const example::file& file) {
  if (file.size() % sizeof(float) != 0) throw std::runtime_error("The file's size is not that of whole 32-bit floats.");
  const auto items = static_cast<std::int64_t>(file.size() / sizeof(float));
  const float expected = wf::host::reduce(wf::range(static_cast<const float*>(file.map().get()), items), wf::sum{});

  pipeline through(file);
  const auto start = std::chrono::steady_clock::now();
  const float sum = through.sum();
  const double speed =
      file.size() / std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();

  const double limit = copy_speed();
  std::printf("The sum is %.9g; one call on the CPU gives %.9g.\n", sum, expected);
  std::printf("%zu MiB through %zu MiB on the GPU at %.1f GB/s: %.0f%% of the %.1f GB/s of a host-to-device copy.\n",
              file.size() >> 20, slot_count * piece_bytes >> 20, speed, 100 * speed / limit, limit);
  return sum == expected || (std::isnan(sum) && std::isnan(expected));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] { return sum_file(argc > 1 ? example::file(argv[1]) : make_file()); });
}
