// What has been worked out for words that the model does not list. That costs tens of times a
// lookup, and a text repeats its own rare words. A word has two places, and a new one pushes out
// the older.
#pragma once

#include <algorithm>
#include <utility>

#include "dynfeat/base/memory.hpp"

namespace dynfeat::detail {

class WordCache {
 public:
  // An entry starts with this much of its key.
  static constexpr size_t kKeyBytes = sizeof(u32);

  // `words` is a power of two.
  explicit WordCache(size_t words = 16384) : words_(words) {}

  DYNFEAT_INLINE void reserve(size_t entry_bytes) {
    if (entry_bytes <= entry_bytes_ && !entries_.empty()) return;
    entry_bytes_ = round_up(entry_bytes, 32);
    entries_.assign(words_ * entry_bytes_, 0);
  }

  [[nodiscard]] DYNFEAT_INLINE char* place(u64 key) {
    return &entries_[(static_cast<size_t>(key >> 32) & (words_ - 2)) * entry_bytes_];
  }

  // The key's entry, or else `absent`.
  [[nodiscard]] DYNFEAT_INLINE const char* peek(u64 key, const char* absent) {
    const char *const newer = place(key), *const older = newer + entry_bytes_;
    return if_equal(load<u32>(newer), print(key), newer,
                    if_equal(load<u32>(older), print(key), older, absent));
  }

  // The key's entry, and whether it is filled in already.
  DYNFEAT_INLINE std::pair<char*, bool> find(u64 key) {
    char* const newer = place(key);
    if (const char* found = peek(key, nullptr)) return {newer + (found - newer), true};
    const u32 own = print(key);
    std::memcpy(newer + entry_bytes_, newer, entry_bytes_);
    std::memcpy(newer, &own, sizeof own);
    return {newer, false};
  }

  void forget() { std::ranges::fill(entries_, 0); }

 private:
  static u32 print(u64 key) { return static_cast<u32>(key) | 1U; }

  size_t words_, entry_bytes_ = 0;
  AlignedVector<char> entries_;
};

}  // namespace dynfeat::detail
