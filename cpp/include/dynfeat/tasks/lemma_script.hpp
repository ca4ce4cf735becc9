#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// A label that turns a form into its lemma. Its five tab-separated fields: the casing (lower, keep,
// title, upper, or lower with Turkish's dotless i), the characters to cut from the front, the text
// to put there, and the same two for the back.
class LemmaScript {
 public:
  char casing;
  u32 cut_front, cut_back;
  std::string_view front, back;

  explicit LemmaScript(std::string_view label)
      : casing(label.empty() || label[0] == '\t' ? 'k' : label[0]) {
    take_until(label, '\t');
    cut_front = parse_number(take_until(label, '\t')).value_or(0);
    front = take_until(label, '\t');
    cut_back = parse_number(take_until(label, '\t')).value_or(0);
    back = label;
  }

  // The label for a form and its lemma, both as Spelling::clean gives them. It takes the casing
  // that keeps most of the form; of equals, the one that suits most words.
  static std::string encode(std::string_view form_text, std::string_view lemma_text) {
    const std::u32string form = code_points(form_text), lemma = code_points(lemma_text);
    std::u32string cased = form;
    Kept best{};
    char best_casing = 0;
    for (const char casing : {'l', 'k', 'd', 't', 'u'}) {
      for (size_t i = 0; i < form.size(); ++i) cased[i] = recase(form[i], casing, i == 0);
      const Kept kept = shared_piece(cased, lemma);
      if (best_casing == 0 || kept.size > best.size)
        std::tie(best, best_casing) = std::pair(kept, casing);
      if (best.size == lemma.size()) break;
    }
    const std::u32string_view target = lemma;
    return concat(std::string(1, best_casing), "\t", best.in_form, "\t",
                  to_utf8(target.substr(0, best.in_lemma)), "\t",
                  form.size() - best.in_form - best.size, "\t",
                  to_utf8(target.substr(best.in_lemma + best.size)));
  }

  [[nodiscard]] bool capitalises() const { return casing == 't' || casing == 'u'; }
  [[nodiscard]] bool edits_front() const { return cut_front > 0 || !front.empty(); }
  [[nodiscard]] bool edits() const { return edits_front() || cut_back > 0 || !back.empty(); }

  // How many characters it cuts from the end, if that is its only edit; else 0.
  [[nodiscard]] u32 plain_cut() const { return edits_front() || !back.empty() ? 0 : cut_back; }

  // Whether all that it does to this form is to put marks between its letters, as Korean lemmas
  // have between their morphemes.
  [[nodiscard]] bool only_divides(std::string_view form) const {
    if (edits_front() || cut_back == 0 || back.empty()) return false;
    std::string_view ending = last_points(form, cut_back);
    for (const char c : back) {
      if (ending.starts_with(c)) {
        ending.remove_prefix(1);
      } else if (c != '+' && c != '|' && c != '#') {
        return false;
      }
    }
    return ending.empty();
  }

  // Whether it only cuts an ending that an apostrophe sets off, as on a Turkish name.
  [[nodiscard]] bool cuts_at_apostrophe(std::string_view form) const {
    return last_points(form, plain_cut()).starts_with('\'');
  }

  // A script that would leave nothing of a word of this length was learned from another.
  [[nodiscard]] bool fits(size_t length) const {
    const size_t cut = size_t{cut_front} + cut_back;
    return cut < length || (cut == length && !(front.empty() && back.empty()));
  }

  // At each end of a word: what it cuts, or else the letter that it adds to.
  [[nodiscard]] std::string_view front_end(std::string_view word) const {
    return first_points(word, (std::max)(cut_front, front.empty() ? 0U : 1U));
  }
  [[nodiscard]] std::string_view back_end(std::string_view word) const {
    return last_points(word, (std::max)(cut_back, back.empty() ? 0U : 1U));
  }

  // Of a form as Spelling::clean gives it. Where the script does not suit, only its casing holds.
  void spell(std::string_view form, bool suits, PaddedText& lemma) const {
    lemma.clear();
    if (suits) {
      form.remove_prefix(first_points(form, cut_front).size());
      form.remove_suffix(last_points(form, cut_back).size());
      lemma.append(front);
    }
    append_recased(form, casing, cut_front == 0, lemma);
    if (suits) lemma.append(back);
  }

  // Empty if it does not fit.
  [[nodiscard]] std::string apply(std::string_view form) const {
    Spelling spelling;
    PaddedText lemma;
    spelling.read(form);
    if (fits(count_code_points(spelling.clean()))) spell(spelling.clean(), true, lemma);
    return std::string(trim(lemma.view()));
  }

  static std::string_view lowered(std::string_view form, PaddedText& lower) {
    lower.clear();
    append_recased(form, 'l', false, lower);
    return lower.view();
  }

 private:
  struct Kept {
    size_t in_form, in_lemma, size;
  };

  static char32_t recase(char32_t point, char casing, bool first) {
    if (casing == 'k') return point;
    if (casing == 'd' && point == 'I') return U'\u0131';
    return casing == 'u' || (casing == 't' && first) ? to_upper(point) : to_lower(point);
  }

  // Eight bytes at a time. Leaves `out` as it was if the text is not ASCII.
  static bool append_lowered_ascii(std::string_view text, PaddedText& out) {
    constexpr u64 kOnes = 0x0101010101010101, kHigh = kOnes * 0x80;
    char* const to = out.room(text.size());
    copy_word(text, to);
    for (size_t at = 0; at < text.size(); at += sizeof(u64)) {
      u64 bytes = load<u64>(to + at) & mask_of((std::min)(text.size() - at, sizeof(u64)))[0];
      if ((bytes & kHigh) != 0) return false;
      bytes |= ((bytes + kOnes * (0x80 - 'A')) & ~(bytes + kOnes * (0x7F - 'Z')) & kHigh) >> 2;
      std::memcpy(to + at, &bytes, sizeof bytes);
    }
    out.end_at(to + text.size());
    return true;
  }

  static void append_recased(std::string_view text, char casing, bool starts, PaddedText& out) {
    if (casing == 'k') return out.append(text);
    if (const size_t start = out.size();
        (casing == 'l' || casing == 't') && append_lowered_ascii(text, out)) {
      if (casing == 't' && starts && !text.empty())
        out.whole_room(0)[start] = static_cast<char>(to_upper(static_cast<u8>(text[0])));
      return;
    }
    for (size_t at = 0; at < text.size();) {
      const Decoded next = decode(text, at);
      detail::encode(recase(next.point, casing, at == 0 && starts), out);
      at += next.bytes;
    }
  }

  // Changes at the front are rare, so they need good evidence.
  static Kept shared_piece(std::u32string_view form, std::u32string_view lemma) {
    constexpr size_t kLongest = 200;  // longer words are compared from their start only
    const Kept start{0, 0, shared_start(form, lemma)};
    if (start.size * 2 >= lemma.size() || form.size() >= kLongest || lemma.size() >= kLongest)
      return start;
    Kept best = start;
    for (size_t i = 0; i < form.size(); ++i) {
      for (size_t j = 0; j < lemma.size(); ++j) {
        const size_t size = shared_start(form.substr(i), lemma.substr(j));
        if (size > best.size) best = {i, j, size};
      }
    }
    return best.size > start.size + 1 ? best : start;
  }
};

}  // namespace dynfeat::detail
