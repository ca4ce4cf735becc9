#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <system_error>

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/memory.hpp"

#if __has_include(<sys/mman.h>)
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace dynfeat::detail {

inline std::string display_name(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

// Read-only bytes that start on a cache line: a mapped file, or a copy. Copies share the memory.
class MappedBytes {
 public:
  static MappedBytes copy_of(std::string_view bytes) {
    if (MappedBytes faster = in_huge_pages(bytes); faster.data_) return faster;
    const auto copy = std::make_shared<AlignedVector<char>>(bytes.begin(), bytes.end());
    return {std::shared_ptr<const char>(copy, copy->data()), bytes.size()};
  }

  static MappedBytes open(const std::filesystem::path& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) fail(display_name(path), ": is a folder");
#if __has_include(<sys/mman.h>)
    if (std::filesystem::is_regular_file(path, ignored)) {
      if (MappedBytes mapped = map(path); mapped.data_) {
        MappedBytes faster = in_huge_pages(mapped.view());
        return faster.data_ ? faster : mapped;
      }
    }
#endif
    std::ifstream file(path, std::ios::binary);
    if (!file) fail(display_name(path), ": ", std::generic_category().message(errno));
    return copy_of(std::string(std::istreambuf_iterator<char>(file), {}));
  }

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  MappedBytes(std::shared_ptr<const char> data, size_t size)
      : data_(std::move(data)), size_(size) {}

  // Rows are read at random, so with small pages nearly every read also misses the TLB. Files
  // cannot be mapped with huge pages, hence the copy. DYNFEAT_HUGE_PAGES=0 keeps the mapping, which
  // processes share. Empty where there is nothing to gain.
  static MappedBytes in_huge_pages([[maybe_unused]] std::string_view bytes) {
#ifdef MADV_HUGEPAGE
    constexpr size_t kHugePage = size_t{2} << 20;
    const char* setting = std::getenv("DYNFEAT_HUGE_PAGES");
    if (bytes.size() < 2 * kHugePage || (setting != nullptr && *setting == '0'))
      return {nullptr, 0};
    const size_t size = round_up(bytes.size(), kHugePage) + kHugePage;
    void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return {nullptr, 0};
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    char* aligned = static_cast<char*>(start) + (round_up(address, kHugePage) - address);
    MappedBytes copy = owning(start, size, aligned, bytes.size());
    if (::madvise(start, size, MADV_HUGEPAGE) != 0) return {nullptr, 0};
    bytes.copy(aligned, bytes.size());
    return copy;
#else
    return {nullptr, 0};
#endif
  }

#if __has_include(<sys/mman.h>)
  static MappedBytes owning(void* mapping, size_t mapped, const char* data, size_t size) {
    const auto unmap = [mapping, mapped](const char* /*data*/) { ::munmap(mapping, mapped); };
    return {std::shared_ptr<const char>(data, unmap), size};
  }

  static MappedBytes map(const std::filesystem::path& path) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return {nullptr, 0};
    struct stat status{};
    const size_t size = ::fstat(file, &status) == 0 ? static_cast<size_t>(status.st_size) : 0;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    ::close(file);
    if (start == MAP_FAILED) return {nullptr, 0};
    return owning(start, size, static_cast<const char*>(start), size);
  }
#endif

  std::shared_ptr<const char> data_;
  size_t size_;
};

}  // namespace dynfeat::detail
