#pragma once

#include <algorithm>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr size_t kCacheLine = 64;

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  CacheLineAllocator() = default;
  template <class U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}
  T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{kCacheLine}));
  }
  void deallocate(T* data, size_t /*count*/) {
    ::operator delete(data, std::align_val_t{kCacheLine});
  }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

// Scratch arrays never shrink, so a warm workspace neither allocates nor clears.
template <class Vector>
DYNFEAT_INLINE void grow(Vector& vector, size_t size) {
  if (vector.size() < size) vector.resize(size);
}

// A call of memcpy would mispredict on the length of nearly every word. These moves overlap
// instead, and touch no byte outside either range, but for up to three after a very short `to`.
DYNFEAT_INLINE void copy_word(std::string_view word, char* to) {
  const size_t size = word.size();
  if (size - 1 >= 16) {
    word.copy(to, size);
    return;
  }
  const char* blocks = if_equal(size < 4 ? 1 : 0, 0, word.data(), "four");
  const size_t last = (std::max)(size, size_t{4}) - 4;
  for (const size_t at :
       {size_t{0}, (std::min)(last, size_t{4}), (std::min)(last, size_t{8}), last})
    std::memcpy(to + at, blocks + at, 4);
  for (const size_t at : {size_t{0}, size / 2, size - 1}) to[at] = word[at];
}

// Text with slack after its end, so that short strings are hashed and copied in whole blocks.
class PaddedText {
 public:
  static constexpr size_t kSlack = 80;

  [[nodiscard]] size_t size() const { return bytes_.empty() ? 0 : size_; }
  [[nodiscard]] const char* data() const { return bytes_.empty() ? kNothing : bytes_.data(); }
  [[nodiscard]] std::string_view view() const { return {data(), size()}; }
  void clear() { size_ = 0; }

  // Room for `count` more bytes; `end_at` then says how many were written.
  DYNFEAT_INLINE char* room(size_t count) {
    if (size_ + count + kSlack > bytes_.size()) enlarge(count);
    return bytes_.data() + size_;
  }
  // The text, and at least that much room after it.
  std::span<char> whole_room(size_t count) {
    room(count);
    return {bytes_.data(), bytes_.size() - kSlack};
  }
  void end_at(const char* end) { size_ = static_cast<size_t>(end - bytes_.data()); }

  DYNFEAT_INLINE void append(std::string_view text) {
    copy_word(text, room(text.size()));
    size_ += text.size();
  }
  DYNFEAT_INLINE void append(char c) {
    *room(1) = c;
    ++size_;
  }

  void overwrite(size_t at, std::string_view text) { text.copy(&bytes_[at], text.size()); }

 private:
  void enlarge(size_t count) {
    size_ = size();  // a moved-from buffer is empty
    bytes_.resize((std::max)(size_ + count + kSlack, bytes_.size() + bytes_.size() / 2));
  }

  static constexpr char kNothing[kSlack]{};
  std::vector<char> bytes_;
  size_t size_ = 0;
};

// Copies text out of a PaddedText into another's room, and returns the new end. Most such texts
// should fit in so many blocks of 16 bytes.
template <size_t Blocks = 1>
DYNFEAT_INLINE char* copy_padded(std::string_view text, char* to) {
  static_assert(16 * Blocks <= PaddedText::kSlack);
  std::memcpy(to, text.data(), 16 * Blocks);
  for (size_t done = 16 * Blocks; done < text.size(); done += 16)
    std::memcpy(to + done, text.data() + done, 16);
  return to + text.size();
}

}  // namespace dynfeat::detail
