// Splits text into units, the pieces that the tokeniser may join: a run of letters, a run of
// digits, a run of one repeated mark, an address, or else one grapheme. These rules are part of the
// model format, since a tokeniser learns from them.
#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "dynfeat/simd/scalar.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat::detail {

// Longer runs are cut, between graphemes, into tokens of about this size.
inline constexpr size_t kMaxTokenBytes = 8192;

// A sealed unit (a URL, an e-mail address or an emoji) is always exactly one token.
enum class UnitKind : u8 { lower, upper, digit, terminal, closer, mark, unspaced, sealed };
inline constexpr u32 kUnitKinds = 8;

struct Unit {
  Span place;
  UnitKind kind;
  bool starts_paragraph = false, ends_passage = false;
  bool ends_line = false;  // as text/line_breaks.hpp has it
};

enum Boundary : u8 { kJoin, kTokenEnd, kSentenceEnd, kBoundaryCount };  // after a unit

enum Spacing : u8 { kTouching, kSpaced, kLineBreak, kSpacings };

inline constexpr u32 kKindPairs = kUnitKinds * kUnitKinds;
inline constexpr u32 kBoundaryContexts = kSpacings * kKindPairs;

// What is known about the boundary after a unit without asking the model.
inline u32 boundary_context(const Unit& unit, const Unit& next) {
  const u32 spacing = u32{unit.place.end() != next.place.start} + u32{unit.ends_line};
  return (spacing * kUnitKinds + static_cast<u32>(unit.kind)) * kUnitKinds +
         static_cast<u32>(next.kind);
}

constexpr Spacing spacing_in(u32 context) { return static_cast<Spacing>(context / kKindPairs); }

class UnitSplitter {
 public:
  // Places count from `base`. `Simd` finds the kinds of bytes.
  template <class Simd = Scalar>
  DYNFEAT_INLINE static void split(std::string_view text, u32 base, std::vector<Unit>& units) {
    UnitSplitter splitter(text);
    for (size_t at = 0, plain_from = 0; at < text.size();) {
      if (at >= plain_from && text.size() - at >= kBlock) {
        const auto [taken, plain] = add_plain_units<Simd>(&text[at], base + narrow(at), units);
        plain_from = plain < kBlock - 1 ? at + plain + 1 : 0;
        at += taken;
        if (taken > 0) continue;
      }
      UnitKind kind = UnitKind::lower;
      size_t end = splitter.plain_word(at, kind);
      if (end == at) {
        at = skip_blank(text, at);
        if (at == text.size()) break;
        end = splitter.any_unit(at, kind);
      }
      units.push_back({{base + narrow(at), narrow(end - at)}, kind});
      at = end + (end < text.size() && text[end] == ' ' ? 1 : 0);
    }
  }

 private:
  explicit UnitSplitter(std::string_view text) : text_(text) {}

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_one_of(char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
  }

  static constexpr size_t kBlock = 64;

  // Most text is ASCII words, spaces, and a stop or comma before a space. This adds the units of a
  // block, as far as the last space before anything else. Returns how many bytes that took, and how
  // many were of those kinds.
  template <class Simd>
  DYNFEAT_INLINE static std::pair<size_t, size_t> add_plain_units(const char* text, u32 start,
                                                                  std::vector<Unit>& units) {
    static constexpr auto kKinds = [] {
      std::array<UnitKind, 128> kinds{};
      for (size_t c = 'A'; c <= 'Z'; ++c) kinds[c] = UnitKind::upper;
      kinds[','] = kinds[';'] = kinds[':'] = UnitKind::mark;
      kinds['.'] = UnitKind::terminal;
      return kinds;
    }();
    const auto [letters, spaces, any_stops] = Simd::kinds_of(text);
    const u64 stops = any_stops & spaces >> 1, plain = letters | spaces | stops;
    const auto taken = static_cast<size_t>(std::bit_width(spaces & plain & ~(plain + 1)));
    const u64 within = taken == 0 ? 0 : ~u64{0} >> (kBlock - taken);
    u64 firsts = ((letters & ~(letters << 1)) | stops) & within;
    u64 lasts = ((letters & ~(letters >> 1)) | stops) & within;
    for (; firsts != 0; firsts &= firsts - 1, lasts &= lasts - 1) {
      const auto first = static_cast<u32>(std::countr_zero(firsts));
      const u32 size = static_cast<u32>(std::countr_zero(lasts)) + 1 - first;
      units.push_back({{start + first, size}, kKinds[static_cast<u8>(text[first])]});
    }
    return {taken, std::countr_one(plain)};
  }

  // The commonest unit, without a branch for each letter: a short ASCII word before a space.
  DYNFEAT_INLINE size_t plain_word(size_t at, UnitKind& kind) const {
    constexpr u64 kOnes = 0x0101010101010101, kHigh = kOnes * 0x80;
    if (text_.size() - at <= 16) return at;
    const auto letters = [&](size_t from) {
      const u64 bytes = load<u64>(&text_[from]), low = (bytes & ~kHigh) | kOnes * 32;
      const u64 found = (low + kOnes * (0x80 - 'a')) & ~(low + kOnes * (0x7F - 'z')) & ~bytes;
      return static_cast<size_t>(std::countr_zero(~found & kHigh)) / 8;
    };
    const size_t first = letters(at), end = at + first + (first / 8) * letters(at + 8);
    kind = (text_[at] & 32) != 0 ? UnitKind::lower : UnitKind::upper;
    return text_[end] == ' ' ? end : at;
  }

  DYNFEAT_NOINLINE size_t any_unit(size_t at, UnitKind& kind) {
    const std::string_view text = text_.substr(0, at + kMaxTokenBytes);
    const char32_t point = decode(text_, at).point;
    const CharProperties first(point);
    size_t end = grapheme_end(text_, at);
    kind = UnitKind::sealed;
    if (const size_t address = address_end(text, at); address > at) return whole_graphemes(address);
    if (first.pictograph() || first.breaks() == GraphemeBreak::regional ||
        text_.substr(at, end - at).ends_with("\xE2\x83\xA3")) {  // a keycap
      return end;
    }
    if (first.unspaced() && first.kind() != CharKind::digit) {
      kind = UnitKind::unspaced;
    } else if (first.letter() || first.kind() == CharKind::digit) {
      kind = !first.letter()                   ? UnitKind::digit
             : first.kind() == CharKind::upper ? UnitKind::upper
                                               : UnitKind::lower;
      while (end < text.size()) {
        const CharProperties next(decode(text_, end).point);
        const bool same =
            first.letter() ? next.letter() && !next.unspaced() : next.kind() == CharKind::digit;
        if (!same && next.kind() != CharKind::ignorable) break;
        end = grapheme_end(text_, end);
      }
    } else {
      kind = first.ends_sentences() ? UnitKind::terminal
             : first.closer()       ? UnitKind::closer
                                    : UnitKind::mark;
      if (end == at + 1 && is_one_of(text[at], "-.=*_~!?#+`'")) {
        const bool quote = is_one_of(text[at], "`'");  // TeX's `` and ''
        while (end < text.size() && text[end] == text[at] && (!quote || end < at + 2)) ++end;
        if (end == at + 2 && quote) kind = UnitKind::closer;
        end = whole_graphemes(end);
      }
    }
    return end;
  }

  // Extends an end that follows an ASCII character over any marks that belong to it.
  [[nodiscard]] size_t whole_graphemes(size_t end) const {
    return is_ascii(text_.substr(end - 1, 1)) ? grapheme_end(text_, end - 1) : end;
  }

  size_t address_end(std::string_view text, size_t at) {
    if (!is_ascii_letter(text[at]) && !is_digit(text[at])) return at;
    size_t end = at;
    while (end < text.size() && end < at + 8 && is_ascii_letter(text[end])) ++end;
    const bool scheme = end > at + 1 && text.substr(end, 3) == "://";
    const bool www = (text.substr(at, 4) == "www." || text.substr(at, 4) == "WWW.") &&
                     at + 4 < text.size() &&
                     (is_ascii_letter(text[at + 4]) || is_digit(text[at + 4]));
    return scheme || www ? url_end(text, at) : email_end(text, at);
  }

  // Up to white space, less the punctuation of the sentence around it.
  [[nodiscard]] size_t url_end(std::string_view text, size_t at) const {
    size_t end = at, brackets = 0;
    for (size_t next = at; next < text.size();) {
      const Decoded here = decode(text_, next);
      const CharProperties properties(here.point);
      const bool ascii = here.point < 0x80;
      if (properties.space() || (ascii && is_one_of(text[next], "<>\"`")) ||
          (!ascii && (properties.kind() == CharKind::punctuation || properties.pictograph()) &&
           here.point != 0x2019)) {
        break;
      }
      if (ascii && is_one_of(text[next], "([{")) ++brackets;
      if (ascii && is_one_of(text[next], ")]}") && brackets-- == 0) break;
      const bool may_end = here.point != 0x2019 && !(ascii && is_one_of(text[next], ".,;:!?'([{*"));
      next = grapheme_end(text_, next);
      if (may_end) end = next;
    }
    return end;
  }

  // The end of the letters, digits and listed marks from `at` on.
  [[nodiscard]] size_t name_end(std::string_view text, size_t at, std::string_view marks) const {
    while (at < text.size()) {
      const Decoded next = decode(text_, at);
      const CharProperties properties(next.point);
      const bool named = (properties.letter() && !properties.unspaced()) || is_digit(text[at]) ||
                         properties.kind() == CharKind::mark || is_one_of(text[at], marks);
      if (!named) break;
      at += next.bytes;
    }
    return at;
  }

  size_t email_end(std::string_view text, size_t at) {
    if (at < no_email_before_) return at;
    const size_t sign = name_end(text, at, "._%+-");
    no_email_before_ = sign;  // later starts in the same run would find the same, in quadratic time
    if (sign >= text.size() || text[sign] != '@') return at;
    size_t end = sign, labels = 0;
    for (; end < text.size() && (labels == 0 || text[end] == '.'); ++labels) {
      const size_t label_end = name_end(text, end + 1, "-_");
      if (label_end == end + 1) break;
      end = label_end;
    }
    return labels >= 2 ? end : at;
  }

  std::string_view text_;
  size_t no_email_before_ = 0;
};

}  // namespace dynfeat::detail
