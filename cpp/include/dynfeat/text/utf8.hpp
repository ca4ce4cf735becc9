#pragma once

#include <string_view>

#include "dynfeat/base/memory.hpp"

namespace dynfeat::detail {

inline constexpr char32_t kReplacement = 0xFFFD;

struct Decoded {
  char32_t point;
  u32 bytes;
};

constexpr bool is_continuation(char byte) { return (static_cast<u8>(byte) & 0xC0U) == 0x80U; }

// A byte that starts no valid sequence decodes as U+FFFD of length one, so offsets stay intact.
DYNFEAT_INLINE Decoded decode(std::string_view text, size_t at) {
  const u32 lead = static_cast<u8>(text[at]);
  if (lead < 0x80) return {lead, 1};
  const u32 bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() - at < bytes) return {kReplacement, 1};
  u32 point = lead & (0x7FU >> bytes);
  for (u32 i = 1; i < bytes; ++i) {
    if (!is_continuation(text[at + i])) return {kReplacement, 1};
    point = point << 6 | (static_cast<u8>(text[at + i]) & 0x3FU);
  }
  const bool overlong = point < (bytes == 4 ? 0x10000U : bytes == 3 ? 0x800U : 0U);
  if (overlong || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000)) return {kReplacement, 1};
  return {point, bytes};
}

inline void encode(char32_t point, PaddedText& out) {
  if (point < 0x80) return out.append(static_cast<char>(point));
  const u32 trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out.append(static_cast<char>((0xFF80U >> trailing) | (point >> (6 * trailing))));
  for (u32 i = trailing; i-- > 0;) {
    out.append(static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU)));
  }
}

inline bool is_ascii(std::string_view text) {
  u8 bits = 0;
  for (const char c : text) bits |= static_cast<u8>(c);
  return bits < 0x80;
}

// The offset of the first byte that is not UTF-8, or npos.
inline size_t find_invalid_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (text.size() - at >= 8 && (load<u64>(&text[at]) & 0x8080808080808080) == 0) {
      at += 8;
      continue;
    }
    const Decoded next = decode(text, at);
    if (next.point == kReplacement && next.bytes == 1) return at;
    at += next.bytes;
  }
  return std::string_view::npos;
}

inline size_t count_code_points(std::string_view text) {
  size_t count = 0;
  for (const char c : text) count += is_continuation(c) ? 0U : 1U;
  return count;
}

// The first and last `count` code points, or all of a shorter text.
inline std::string_view first_points(std::string_view text, size_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    for (++end; end < text.size() && is_continuation(text[end]);) ++end;
  }
  return text.substr(0, end);
}

inline std::string_view last_points(std::string_view text, size_t count) {
  size_t start = text.size();
  for (; count > 0 && start > 0; --count) {
    for (--start; start > 0 && is_continuation(text[start]);) --start;
  }
  return text.substr(start);
}

// Turns byte offsets into code-point offsets, in time linear in the distance moved.
class CodePointCursor {
 public:
  explicit CodePointCursor(std::string_view text) : text_(text) {}
  size_t operator()(size_t byte) {
    if (byte >= byte_) points_ += count_code_points(text_.substr(byte_, byte - byte_));
    if (byte < byte_) points_ -= count_code_points(text_.substr(byte, byte_ - byte));
    byte_ = byte;
    return points_;
  }

 private:
  std::string_view text_;
  size_t byte_ = 0;
  size_t points_ = 0;
};

}  // namespace dynfeat::detail
