#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "dynfeat/text/nfc.hpp"

namespace dynfeat::detail {

// A word as the model sees it, whichever way it was typed: in NFC, with straight quotes, and
// without ligatures or invisible formatting characters. The views last until the next call to
// `read`.
class Spelling {
 public:
  void read(std::string_view typed) {
    clean_.clear();
    cased_.clear();
    lower_.clear();
    if (typed == "``" || typed == "''") typed = "\"";
    if (is_ascii(typed)) return read_ascii(typed);
    points_.clear();
    for (size_t at = 0; at < typed.size();) {
      const Decoded next = decode(typed, at);
      at += next.bytes;
      if (next.point >= 0xFB00 && next.point <= 0xFB06) {
        points_ += kLigatures[next.point - 0xFB00];
      } else if (!is_invisible(next.point)) {
        points_.push_back(straighten(next.point));
      }
    }
    to_nfc(points_, scratch_);
    for (const char32_t point : points_) {
      encode(point, clean_);
      add_simplified(point);
    }
  }

  // What a lemma is made from.
  [[nodiscard]] std::string_view clean() const { return clean_.view(); }
  // What attributes are made from: also with ASCII dashes and dots, and every digit as 0.
  [[nodiscard]] std::string_view cased() const { return cased_.view(); }
  [[nodiscard]] std::string_view lower() const { return lower_.view(); }

 private:
  static constexpr std::array<std::u32string_view, 7> kLigatures{U"ff",  U"fi", U"fl", U"ffi",
                                                                 U"ffl", U"st", U"st"};

  // Soft hyphen, zero-width space, direction marks, word joiner and byte order mark.
  static bool is_invisible(char32_t point) {
    return point == 0xAD || point == 0x200B || point == 0x200E || point == 0x200F ||
           point == 0x2060 || point == 0xFEFF;
  }

  static char32_t straighten(char32_t point) {
    if (point >= 0x2018 && point <= 0x201B) return '\'';
    if (point >= 0x201C && point <= 0x201F) return '"';
    return CharProperties(point).space() ? ' ' : point;
  }

  void read_ascii(std::string_view typed) {
    clean_.append(typed);
    char* cased = cased_.room(typed.size());
    char* lower = lower_.room(typed.size());
    for (const char c : typed) {
      const char simple = c >= '0' && c <= '9' ? '0' : c;
      *cased++ = simple;
      *lower++ = static_cast<char>(simple >= 'A' && simple <= 'Z' ? simple + 32 : simple);
    }
    cased_.end_at(cased);
    lower_.end_at(lower);
  }

  void add_simplified(char32_t point) {
    std::string_view plain;
    if (point >= 0x2010 && point <= 0x2013) plain = "-";
    if (point == 0x2014 || point == 0x2015) plain = "--";
    if (point == 0x2026) plain = "...";
    if (CharProperties(point).kind() == CharKind::digit) plain = "0";
    if (plain.empty()) {
      encode(point, cased_);
      encode(to_lower(point), lower_);
    } else {
      cased_.append(plain);
      lower_.append(plain);
    }
  }

  PaddedText clean_, cased_, lower_;
  std::u32string points_, scratch_;
};

inline std::u32string code_points(std::string_view text) {
  std::u32string points;
  for (size_t at = 0; at < text.size(); at += decode(text, at).bytes)
    points.push_back(decode(text, at).point);
  return points;
}

inline std::string to_utf8(std::u32string_view points) {
  PaddedText text;
  for (const char32_t point : points) encode(point, text);
  return std::string(text.view());
}

inline std::u32string lowered(std::u32string points) {
  for (char32_t& point : points) point = to_lower(point);
  return points;
}

inline size_t shared_start(std::u32string_view a, std::u32string_view b) {
  return static_cast<size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first -
                             a.begin());
}

}  // namespace dynfeat::detail
