// A file that several threads may read at once.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace example {

class file {
 public:
  explicit file(const std::string& path) : file(path, std::fopen(path.c_str(), "rb")) {}

  /// An empty file, which is gone when the program ends.
  static file temporary() { return {"the temporary file", std::tmpfile()}; }

  [[nodiscard]] std::size_t size() const { return size_; }

  void append(const void* from, std::size_t bytes) {
    if (std::fwrite(from, 1, bytes, handle_.get()) != bytes || std::fflush(handle_.get()) != 0) fail("write");
    size_ += bytes;
  }

  void read(void* to, std::size_t bytes, std::size_t offset) const {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t got =
          pread(descriptor(), static_cast<char*>(to) + done, bytes - done, static_cast<off_t>(offset + done));
      if (got < 0) fail("read");
      if (got == 0) throw std::runtime_error("Cannot read " + name_ + ": it has become shorter");
      done += static_cast<std::size_t>(got);
    }
  }

  /// The whole file in memory, paged in as it is read.
  [[nodiscard]] std::shared_ptr<void> map() const {
    if (size_ == 0) return nullptr;
    void* memory = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor(), 0);
    if (memory == MAP_FAILED) fail("map");
    return {memory, [bytes = size_](void* mapped) { munmap(mapped, bytes); }};
  }

 private:
  struct closer {
    void operator()(std::FILE* handle) const { static_cast<void>(std::fclose(handle)); }
  };

  file(std::string name, std::FILE* handle) : name_(std::move(name)), handle_(handle) {
    struct stat status{};
    if (handle == nullptr || fstat(descriptor(), &status) != 0) fail("open");
    if (!S_ISREG(status.st_mode)) throw std::runtime_error("Cannot read " + name_ + ": it is not a regular file");
    size_ = static_cast<std::size_t>(status.st_size);
  }

  [[nodiscard]] int descriptor() const { return fileno(handle_.get()); }

  [[noreturn]] void fail(const char* verb) const {
    const int code = errno;
    throw std::system_error(code, std::generic_category(), std::string("Cannot ") + verb + " " + name_);
  }

  std::string name_;
  std::unique_ptr<std::FILE, closer> handle_;
  std::size_t size_ = 0;
};

}  // namespace example
