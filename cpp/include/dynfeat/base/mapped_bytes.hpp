#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <system_error>

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/huge_pages.hpp"

#if __has_include(<sys/mman.h>)
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace dynfeat::detail {

inline std::string display_name(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

// Read-only bytes that start on a cache line. Copies share the memory.
class MappedBytes {
 public:
  static MappedBytes copy_of(std::string_view bytes) {
    const std::shared_ptr<char> data = allocate_pages(bytes.size());
    bytes.copy(data.get(), bytes.size());
    return {data, bytes.size()};
  }

  // A copy, which no later change to the file can harm. DYNFEAT_HUGE_PAGES=0 maps a large file
  // instead, so that processes share it.
  static MappedBytes open(const std::filesystem::path& path) {
    std::error_code unsized;
    if (std::filesystem::is_directory(path, unsized)) fail(display_name(path), ": is a folder");
    std::ifstream file(path, std::ios::binary);
    if (!file) fail(display_name(path), ": ", std::generic_category().message(errno));
    const auto size = static_cast<size_t>(std::filesystem::file_size(path, unsized));
    if (unsized) return copy_of(std::string(std::istreambuf_iterator<char>(file), {}));
    if (size >= kWorthHugePages && !wants_huge_pages()) {
      if (const std::shared_ptr<char> mapped = map(path, size)) return {mapped, size};
    }
    const std::shared_ptr<char> data = allocate_pages(size);
    file.read(data.get(), static_cast<std::streamsize>(size));
    return {data, static_cast<size_t>(file.gcount())};
  }

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  MappedBytes(std::shared_ptr<const char> data, size_t size)
      : data_(std::move(data)), size_(size) {}

  // Null where files cannot be mapped.
  static std::shared_ptr<char> map([[maybe_unused]] const std::filesystem::path& path,
                                   [[maybe_unused]] size_t size) {
#if __has_include(<sys/mman.h>)
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return nullptr;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    ::close(file);
    if (start != MAP_FAILED)
      return {static_cast<char*>(start), [size](char* data) { ::munmap(data, size); }};
#endif
    return nullptr;
  }

  std::shared_ptr<const char> data_;
  size_t size_;
};

}  // namespace dynfeat::detail
