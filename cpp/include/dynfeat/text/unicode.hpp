// Character properties, case and grapheme clusters, with no dependence on the locale.
#pragma once

#include <algorithm>
#include <string_view>

#include "dynfeat/text/unicode_tables.hpp"
#include "dynfeat/text/utf8.hpp"

namespace dynfeat::detail {

enum class CharKind : u8 {
  other,
  space,
  lower,
  upper,
  caseless,
  digit,
  mark,
  punctuation,
  ignorable
};
enum class GraphemeBreak : u8 {
  other,
  control,
  extend,
  joiner,
  regional,
  prepend,
  spacing_mark,
  l,
  v,
  t,
  lv,
  lvt
};

class CharProperties {
 public:
  explicit constexpr CharProperties(char32_t point)
      : bits_(ucd::kProperties[ucd::kPropertiesOf[ucd::kBlockOf[point / ucd::kBlock] * ucd::kBlock +
                                                  point % ucd::kBlock]]) {}

  [[nodiscard]] constexpr CharKind kind() const { return static_cast<CharKind>(bits_ & 15U); }
  [[nodiscard]] constexpr GraphemeBreak breaks() const {
    return static_cast<GraphemeBreak>((bits_ >> 4) & 15U);
  }
  [[nodiscard]] constexpr bool letter() const {
    return kind() >= CharKind::lower && kind() <= CharKind::caseless;
  }
  [[nodiscard]] constexpr bool space() const { return kind() == CharKind::space; }
  [[nodiscard]] constexpr bool pictograph() const { return flag(8); }
  // Of a script that writes no spaces between words.
  [[nodiscard]] constexpr bool unspaced() const { return flag(9); }
  [[nodiscard]] constexpr bool ends_sentences() const { return flag(10); }
  // A quotation mark or closing bracket.
  [[nodiscard]] constexpr bool closer() const { return flag(11); }
  // Text that holds none of these is already in NFC.
  [[nodiscard]] constexpr bool unstable() const { return flag(12); }

 private:
  [[nodiscard]] constexpr bool flag(u32 bit) const { return ((bits_ >> bit) & 1U) != 0; }
  u32 bits_;
};

template <class Row, size_t N>
const Row* find_row(const Row (&table)[N], char32_t key) {
  const Row* row =
      std::lower_bound(table, table + N, key, [](const Row& r, char32_t k) { return r.key < k; });
  return row != table + N && row->key == key ? row : nullptr;
}

inline char32_t to_lower(char32_t point) {
  if (point < 0x80) return point >= 'A' && point <= 'Z' ? point + 32 : point;
  if (CharProperties(point).kind() != CharKind::upper) return point;
  const ucd::Pair* row = find_row(ucd::kLower, point);
  return row != nullptr ? row->value : point;
}

inline char32_t to_upper(char32_t point) {
  const ucd::Pair* row = find_row(ucd::kUpper, point);
  return row != nullptr ? row->value : point;
}

// The end of the extended grapheme cluster (UAX #29) that starts at `at`. CR and LF count as two.
inline size_t grapheme_end(std::string_view text, size_t at) {
  using enum GraphemeBreak;
  const Decoded first = decode(text, at);
  GraphemeBreak before = CharProperties(first.point).breaks();
  bool in_emoji = CharProperties(first.point).pictograph();
  bool odd_flag = before == regional;
  for (at += first.bytes; at < text.size() && before != control;) {
    const Decoded next = decode(text, at);
    const CharProperties properties(next.point);
    const GraphemeBreak after = properties.breaks();
    const bool hangul =
        (before == l && (after == l || after == v || after == lv || after == lvt)) ||
        ((before == lv || before == v) && (after == v || after == t)) ||
        ((before == lvt || before == t) && after == t);
    const bool joined = hangul || after == extend || after == joiner || after == spacing_mark ||
                        (before == prepend && after != control && !properties.space()) ||
                        (in_emoji && before == joiner && properties.pictograph()) ||
                        (odd_flag && after == regional);
    if (!joined) break;
    in_emoji = properties.pictograph() ||
               (in_emoji && before != joiner && (after == extend || after == joiner));
    odd_flag = after == regional && !odd_flag;
    before = after;
    at += next.bytes;
  }
  return at;
}

DYNFEAT_INLINE size_t skip_space(std::string_view text, size_t at) {
  while (at < text.size()) {
    const Decoded next = decode(text, at);
    if (!CharProperties(next.point).space()) break;
    at += next.bytes;
  }
  return at;
}

// The same, and past characters such as a byte order mark, which would make an invisible word.
DYNFEAT_INLINE size_t skip_blank(std::string_view text, size_t at) {
  while (at < text.size()) {
    const Decoded next = decode(text, at);
    const CharProperties here(next.point);
    const bool invisible =
        here.kind() == CharKind::ignorable && here.breaks() != GraphemeBreak::prepend;
    if (!here.space() && !invisible) break;
    at += next.bytes;
  }
  return at;
}

DYNFEAT_INLINE size_t find_space(std::string_view text, size_t at) {
  while (at < text.size()) {
    const Decoded next = decode(text, at);
    if (CharProperties(next.point).space()) break;
    at += next.bytes;
  }
  return at;
}

// Appends the text with each run of white space as one plain space, and none at its ends.
inline void append_single_spaced(std::string_view text, PaddedText& out) {
  for (size_t at = skip_space(text, 0); at < text.size();) {
    const size_t end = find_space(text, at);
    out.append(text.substr(at, end - at));
    at = skip_space(text, end);
    if (at < text.size()) out.append(' ');
  }
}

}  // namespace dynfeat::detail
