// Unicode Normalization Form C (UAX #15).
#pragma once

#include <string>

#include "dynfeat/text/unicode.hpp"

namespace dynfeat::detail {

inline char32_t combining_class(char32_t point) {
  const ucd::Pair* row = find_row(ucd::kCombiningClass, point);
  return row != nullptr ? row->value : 0;
}

// Hangul syllables stay whole, since they would only be composed again.
inline void append_decomposed(char32_t point, std::u32string& out) {
  if (const ucd::Triple* row = find_row(ucd::kDecompositions, point)) {
    append_decomposed(row->second, out);
    if (row->third != 0) append_decomposed(row->third, out);
    return;
  }
  // As in the stream-safe format, a mark moves past 30 others at most: time stays linear.
  const size_t earliest = out.size() - (std::min)(out.size(), size_t{30});
  const char32_t order = combining_class(point);
  size_t at = out.size();
  while (order != 0 && at > earliest && combining_class(out[at - 1]) > order) --at;
  out.insert(at, 1, point);
}

// The one character for a pair, or zero.
inline char32_t compose_pair(char32_t first, char32_t second) {
  if (first - 0x1100 < 19 && second - 0x1161 < 21) {
    return 0xAC00 + ((first - 0x1100) * 21 + (second - 0x1161)) * 28;
  }
  if (first - 0xAC00 < 11172 && (first - 0xAC00) % 28 == 0 && second - 0x11A8 < 27) {
    return first + (second - 0x11A7);
  }
  const ucd::Triple* row = find_row(ucd::kCompositions, first);
  for (; row != nullptr && row != std::end(ucd::kCompositions) && row->key == first; ++row) {
    if (row->second == second) return row->third;
  }
  return 0;
}

inline void to_nfc(std::u32string& text, std::u32string& scratch) {
  if (std::none_of(text.begin(), text.end(),
                   [](char32_t point) { return CharProperties(point).unstable(); })) {
    return;
  }
  scratch.clear();
  for (const char32_t point : text) append_decomposed(point, scratch);
  text.clear();
  size_t starter = std::u32string::npos;
  for (const char32_t point : scratch) {
    const char32_t order = combining_class(point);
    const bool reaches = starter != std::u32string::npos &&
                         (starter + 1 == text.size() || combining_class(text.back()) < order);
    if (const char32_t composed = reaches ? compose_pair(text[starter], point) : 0) {
      text[starter] = composed;
      continue;
    }
    if (order == 0) starter = text.size();
    text.push_back(point);
  }
}

}  // namespace dynfeat::detail
