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
// title, upper), the characters to cut from the front, the text to put there, and the same two for
// the back.
//
// A script is right only for words like those that taught it: "sold" to "sell" must not make "rell"
// of "rode". Its guards, parted by tabs, list those words, or what it cuts from many of them.
class LemmaScript {
 public:
  struct Scratch {
    Spelling spelling, other_spelling;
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

  // The guards that follow from the clean forms that taught it; empty for one that edits nothing.
  [[nodiscard]] std::string guards_for(const std::vector<std::string>& forms) const {
    if (!edits()) return {};
    std::map<std::string, std::set<std::string>> by_ends;
    for (const std::string& form : forms) {
      const std::string word = to_utf8(lowered(code_points(form)));
      by_ends[concat(front_end(word), back_end(word))].insert(word);
    }
    // Replacing letters is the way of irregular words, so it takes more of them to be a rule.
    const bool replaces = (cut_front_ > 0 && !front_.empty()) || (cut_back_ > 0 && !back_.empty());
    std::string guards;
    for (const auto& [ends, words] : by_ends) {
      if (words.size() >= (replaces ? kWordsToReplace : kWordsToCut)) {
        guards += concat(kEnds, ends, "\t");
        continue;
      }
      for (const std::string& word : words) guards += concat(kWord, word, "\t");
    }
    return guards.empty() ? std::string(kWord) : guards.substr(0, guards.size() - 1);
  }

  [[nodiscard]] bool edits() const {
    return cut_front_ > 0 || cut_back_ > 0 || !front_.empty() || !back_.empty();
  }

  // How many characters it cuts from the end, if that is its only edit; else 0.
  [[nodiscard]] u32 plain_cut() const {
    return cut_front_ == 0 && front_.empty() && back_.empty() ? cut_back_ : 0;
  }
  // Whether all that it does to this form is to put marks between its letters, as Korean lemmas
  // have between their morphemes.
  [[nodiscard]] bool only_divides(std::string_view form) const {
    if (cut_front_ > 0 || !front_.empty() || cut_back_ == 0 || back_.empty()) return false;
    std::string_view ending = last_points(form, cut_back_);
    for (const char c : back_) {
      if (ending.starts_with(c)) {
        ending.remove_prefix(1);
      } else if (c != '+' && c != '|' && c != '#') {
        return false;
      }
    }
    return ending.empty();
  }
  [[nodiscard]] size_t count_guards() const {
    return static_cast<size_t>(std::ranges::count(guards_, '\t')) + 1;
  }
  [[nodiscard]] LemmaScript unguarded() const {
    LemmaScript script = *this;
    script.guards_ = {};
    return script;
  }

  // Leaves the lemma in the scratch. Where the script does not suit the form, only its casing
  // holds, and this returns false.
  bool spell(std::string_view form, Scratch& scratch) const {
    scratch.spelling.read(form);
    std::string_view stem = scratch.spelling.clean();
    PaddedText& lemma = scratch.lemma;
    const bool suits = fits(count_code_points(stem)) && passes_guards(stem, lemma);
    lemma.clear();
    if (suits) {
      stem.remove_prefix(first_points(stem, cut_front_).size());
      stem.remove_suffix(last_points(stem, cut_back_).size());
      lemma.append(front_);
    }
    append_recased(stem, casing_, cut_front_ == 0, lemma);
    if (suits) lemma.append(back_);
    return suits;
  }

  // The same edits, with another script's casing.
  [[nodiscard]] LemmaScript cased_as(const LemmaScript& other) const {
    LemmaScript script = *this;
    script.casing_ = other.casing_;
    return script;
  }

  // The lemma that `spell` left.
  static Span store(Columns& doc, Span form, const Scratch& scratch) {
    const std::string_view lemma = trim(scratch.lemma.view());
    return lemma.empty() || scratch.spelling.clean().empty() ? form : doc.store_padded(lemma);
  }

  DYNFEAT_INLINE Span apply(Columns& doc, Span form, Scratch& scratch) const {
    // Most lemmas are a piece of their form, and need no storage.
    if (only_cuts_ && guards_.empty() && u64{cut_front_} + cut_back_ < form.size &&
        is_plain(doc.view(form))) {
      return {form.start + cut_front_, form.size - cut_front_ - cut_back_};
    }
    spell(doc.view(form), scratch);
    return store(doc, form, scratch);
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
  // A guard's first byte. Format 1's have none: each is a word, or one letter at each cut.
  static constexpr std::string_view kEnds = "\x01", kWord = "\x02";
  static constexpr size_t kWordsToCut = 2, kWordsToReplace = 5;

  struct Kept {
    size_t in_form, in_lemma, size;
  };

  static char32_t recase(char32_t point, char casing, bool first) {
    if (casing == 'k') return point;
    return casing == 'u' || (casing == 't' && first) ? to_upper(point) : to_lower(point);
  }

  static void append_recased(std::string_view text, char casing, bool starts, PaddedText& out) {
    for (size_t at = 0; at < text.size();) {
      const char c = text[at];
      if (static_cast<u8>(c) < 0x80 && (casing == 'l' || casing == 'k')) {
        out.append(static_cast<char>(casing == 'l' && c >= 'A' && c <= 'Z' ? c + 32 : c));
        ++at;
        continue;
      }
      const Decoded next = decode(text, at);
      detail::encode(recase(next.point, casing, at == 0 && starts), out);
      at += next.bytes;
    }
  }

  // What it cuts, or else the letter that it adds to.
  [[nodiscard]] std::string_view front_end(std::string_view word) const {
    return first_points(word, (std::max)(cut_front_, front_.empty() ? 0U : 1U));
  }
  [[nodiscard]] std::string_view back_end(std::string_view word) const {
    return last_points(word, (std::max)(cut_back_, back_.empty() ? 0U : 1U));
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
    append_recased(word, 'l', false, lower);
    word = lower.view();
    const auto joins = [](std::string_view guard, std::string_view front, std::string_view back) {
      return guard.size() == front.size() + back.size() && guard.starts_with(front) &&
             guard.ends_with(back);
    };
    const std::string_view front = front_end(word), back = back_end(word);
    for (std::string_view rest = guards_; !rest.empty();) {
      const std::string_view guard = take_until(rest, '\t');
      if (guard.starts_with(kEnds) ? joins(guard.substr(1), front, back)
          : guard.starts_with(kWord)
              ? guard.substr(1) == word
              : guard == word || joins(guard, front_letter(word), back_letter(word)))
        return true;
    }
    return false;
  }

  char casing_;
  u32 cut_front_, cut_back_;
  std::string_view front_, back_, guards_;
  bool only_cuts_;
};

}  // namespace dynfeat::detail
