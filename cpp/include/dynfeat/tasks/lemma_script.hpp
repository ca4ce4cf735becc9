#pragma once

#include <algorithm>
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

  // The label for a form and its lemma, both as Spelling::clean gives them. It takes the casing
  // that keeps most of the form; of equals, the one that suits most words.
  static std::string encode(std::string_view form_text, std::string_view lemma_text) {
    const std::u32string form = code_points(form_text), lemma = code_points(lemma_text);
    std::u32string cased = form;
    Kept best{};
    char best_casing = 0;
    for (const char casing : {'l', 'k', 't', 'u'}) {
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

  // The guards that follow from the clean forms that taught it; empty for a script that only cuts.
  [[nodiscard]] std::string guards_for(const std::vector<std::string>& forms) const {
    if (front_.empty() && back_.empty()) return {};
    std::set<std::string> words, letters;
    for (const std::string& form : forms) words.insert(to_utf8(lowered(code_points(form))));
    // An abbreviation's or a suppletive form's script says nothing about other words.
    if (words.size() == 1 && (!front_.empty() || cut_back_ == 0 ||
                              count_code_points(*words.begin()) < size_t{cut_back_} + 2))
      return *words.begin();
    for (const std::string& word : words)
      letters.insert(concat(front_letter(word), back_letter(word)));
    std::string guards;
    for (const std::string& guard : letters) guards += (guards.empty() ? "" : "\t") + guard;
    return guards;
  }

  DYNFEAT_INLINE Span apply(Columns& doc, Span form, Scratch& scratch) const {
    // Most lemmas are a piece of their form, and need no storage.
    if (only_cuts_ && u64{cut_front_} + cut_back_ < form.size && is_plain(doc.view(form))) {
      return {form.start + cut_front_, form.size - cut_front_ - cut_back_};
    }
    return rewrite(doc, form, scratch);
  }

  [[nodiscard]] std::string apply(std::string_view form) const {
    Columns doc;
    Scratch scratch;
    return std::string(doc.view(apply(doc, doc.store(form), scratch)));
  }

  // A script that would leave nothing of a word of this length was learned from another.
  [[nodiscard]] bool fits(size_t length) const {
    const size_t cut = size_t{cut_front_} + cut_back_;
    return cut < length || (cut == length && !(front_.empty() && back_.empty()));
  }

 private:
  struct Kept {
    size_t in_form, in_lemma, size;
  };

  static char32_t recase(char32_t point, char casing, bool first) {
    if (casing == 'k') return point;
    return casing == 'u' || (casing == 't' && first) ? to_upper(point) : to_lower(point);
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

  [[nodiscard]] std::string_view front_letter(std::string_view word) const {
    return first_points(word, front_.empty() ? 0 : 1);
  }
  [[nodiscard]] std::string_view back_letter(std::string_view word) const {
    return first_points(last_points(word, (std::max)(cut_back_, 1U)), back_.empty() ? 0 : 1);
  }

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
      detail::encode(to_lower(decode(word, at).point), lower);
    word = lower.view();
    const std::string_view front = front_letter(word), back = back_letter(word);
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
      detail::encode(recase(next.point, casing_, at == 0 && cut_front_ == 0), lemma);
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
