// Weights are read at random, so with small pages nearly every read also misses the TLB.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include "dynfeat/base/memory.hpp"

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace dynfeat::detail {

inline constexpr size_t kHugePage = size_t{2} << 20, kWorthHugePages = 2 * kHugePage;

inline bool wants_huge_pages() {
  const char* setting = std::getenv("DYNFEAT_HUGE_PAGES");
  return setting == nullptr || *setting != '0';
}

// Zeros that start on a cache line, in huge pages if they are many and the system has those.
inline std::shared_ptr<char> allocate_pages(size_t size) {
#ifdef MADV_HUGEPAGE
  if (size >= kWorthHugePages && wants_huge_pages()) {
    const size_t room = round_up(size, kHugePage) + kHugePage;
    void* start = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    ::madvise(start, room, MADV_HUGEPAGE);
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    return {static_cast<char*>(start) + (round_up(address, kHugePage) - address),
            [start, room](char* /*data*/) { ::munmap(start, room); }};
  }
#endif
  const auto owner = std::make_shared<AlignedVector<char>>(size);
  return {owner, owner->data()};
}

// Lets many small arrays share huge pages. A chunk is freed with the last array in it.
class PagePool {
 public:
  // The bytes of a T that is all zeros.
  template <class T>
  std::shared_ptr<T> take(size_t count) {
    const size_t size = round_up(count * sizeof(T), kCacheLine);
    if (size > free_.size()) {
      const size_t chunk = (std::max)(size, (std::min)(4 * taken_, 2 * kWorthHugePages));
      chunk_ = allocate_pages(chunk);
      free_ = {chunk_.get(), chunk};
    }
    std::shared_ptr<T> array(chunk_, reinterpret_cast<T*>(free_.data()));
    free_ = free_.subspan(size);
    taken_ += size;
    return array;
  }

 private:
  std::shared_ptr<char> chunk_;
  std::span<char> free_;
  size_t taken_ = 0;
};

}  // namespace dynfeat::detail
