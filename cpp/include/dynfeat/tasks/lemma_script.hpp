#pragma once

#include <algorithm>
#include <string_view>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// A label that turns a form into its lemma. Its five tab-separated fields: the casing (lower, keep,
// title, upper), the characters to cut from the front, the text to put there, and the same two for
// the back.
//
// A script that adds text is right only for words like those that taught it: "kept" to "keep" must
// not make "suep" of "sunk". Its guards list those words, or their letters at its cuts.
class LemmaScript {
 public:
  struct Scratch {
    Spelling spelling;
    PaddedText lemma;
  };

  LemmaScript(std::string_view label, std::string_view guards) : guards_(guards) {
    const std::string_view casing = take_until(label, '\t');
    casing_ = casing.empty() ? 'k' : casing[0];
    cut_front_ = parse_number(take_until(label, '\t')).value_or(0);
    front_ = take_until(label, '\t');
    cut_back_ = parse_number(take_until(label, '\t')).value_or(0);
    back_ = label;
    only_cuts_ = front_.empty() && back_.empty() && (casing_ == 'l' || casing_ == 'k');
  }

  DYNFEAT_INLINE Span apply(Columns& doc, Span form, Scratch& scratch) const {
    // Most lemmas are a piece of their form, and need no storage.
    if (only_cuts_ && u64{cut_front_} + cut_back_ < form.size && is_plain(doc.view(form))) {
      return {form.start + cut_front_, form.size - cut_front_ - cut_back_};
    }
    return rewrite(doc, form, scratch);
  }

  // A script that would leave nothing of a word of this length was learned from another.
  [[nodiscard]] bool fits(size_t length) const {
    const size_t cut = size_t{cut_front_} + cut_back_;
    return cut < length || (cut == length && !(front_.empty() && back_.empty()));
  }

 private:
  // Whether the form is short ASCII that casing and cleaning leave alone. It must be padded.
  [[nodiscard]] DYNFEAT_INLINE bool is_plain(std::string_view form) const {
    constexpr u64 kOnes = 0x0101010101010101, kHigh = kOnes * 0x80;
    if (form.size() > 16 || form[0] == '`' || form[0] == '\'') return false;
    u64 bad = 0;
    for (const u64 bytes : load_padded(form)) {
      const u64 capitals = (bytes + kOnes * (0x80 - 'A')) & ~(bytes + kOnes * (0x7F - 'Z'));
      bad |= bytes | (casing_ == 'l' ? capitals : 0);
    }
    return (bad & kHigh) == 0;
  }

  [[nodiscard]] bool passes_guards(std::string_view word, PaddedText& lower) const {
    if (guards_.empty()) return true;
    lower.clear();
    for (size_t at = 0; at < word.size(); at += decode(word, at).bytes)
      encode(to_lower(decode(word, at).point), lower);
    word = lower.view();
    const std::string_view front = first_points(word, front_.empty() ? 0 : 1);
    const std::string_view back =
        first_points(last_points(word, (std::max)(cut_back_, 1U)), back_.empty() ? 0 : 1);
    for (std::string_view rest = guards_; !rest.empty();) {
      const std::string_view guard = take_until(rest, '\t');
      if (guard == word || (guard.size() == front.size() + back.size() &&
                            guard.starts_with(front) && guard.ends_with(back)))
        return true;
    }
    return false;
  }

  Span rewrite(Columns& doc, Span form, Scratch& scratch) const {
    scratch.spelling.read(doc.view(form));
    std::string_view stem = scratch.spelling.clean();
    if (stem.empty()) return form;
    PaddedText& lemma = scratch.lemma;
    // Otherwise only the script's casing holds.
    const bool edits = fits(count_code_points(stem)) && passes_guards(stem, lemma);
    lemma.clear();
    if (edits) {
      stem.remove_prefix(first_points(stem, cut_front_).size());
      stem.remove_suffix(last_points(stem, cut_back_).size());
      lemma.append(front_);
    }
    for (size_t at = 0; at < stem.size();) {
      const Decoded next = decode(stem, at);
      const bool upper = casing_ == 'u' || (casing_ == 't' && at == 0 && cut_front_ == 0);
      encode(upper            ? to_upper(next.point)
             : casing_ == 'k' ? next.point
                              : to_lower(next.point),
             lemma);
      at += next.bytes;
    }
    if (edits) lemma.append(back_);
    const std::string_view trimmed = trim(lemma.view());
    return trimmed.empty() ? form : doc.store(trimmed);
  }

  char casing_;
  u32 cut_front_, cut_back_;
  std::string_view front_, back_, guards_;
  bool only_cuts_;
};

}  // namespace dynfeat::detail
