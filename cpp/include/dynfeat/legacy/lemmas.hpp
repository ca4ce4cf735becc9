// From a word and its chosen script to its lemma, by way of guards, a dictionary and known lemmas.
#pragma once

#include <optional>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/perfect_table.hpp"
#include "dynfeat/tasks/lemma_script.hpp"

namespace dynfeat::detail::legacy {

class Lemmas {
 public:
  struct Scratch {
    Spelling form, other;
    PaddedText lower, lemma;
  };

  Lemmas(const OwnedSections& sections, const std::vector<std::string_view>& labels)
      : scripts_(labels.begin(), labels.end()), guards_(labels.size()) {
    if (sections.has("guards")) read_guards(sections["guards"]);
    if (sections.has("dictionary")) read_dictionary(sections["dictionary"]);
    if (sections.has("known")) read_known(sections["known"]);
  }

  [[nodiscard]] bool reads_upos() const { return dictionary_ || known_; }
  [[nodiscard]] bool reads_xpos() const { return reads_xpos_; }

  // The tags are attributes' values. Empty if the lemma is the form.
  std::string_view lemma(std::string_view typed, u32 script, u32 upos, u32 xpos, Scratch& s) const {
    s.form.read(typed);
    LemmaScript::lowered(s.form.clean(), s.lower);
    if (const std::string_view found = listed(upos, s); !found.empty()) return found;
    spell_best(typed, script, upos, xpos, s);
    return s.form.clean().empty() ? "" : trim(s.lemma.view());
  }

 private:
  void spell_best(std::string_view typed, u32 script, u32 upos, u32 xpos, Scratch& s) const {
    const LemmaScript& chosen = scripts_[script];
    const auto [first, last] =
        std::equal_range(tags_.begin(), tags_.end(), u64{upos} << 32 | (reads_xpos_ ? xpos : 0));
    const std::span usual = std::span(usual_).subspan(static_cast<size_t>(first - tags_.begin()),
                                                      static_cast<size_t>(last - first));
    const auto is_real = [&](u32 other, bool guarded) {
      if (!spell(other, chosen.casing, guarded, s)) return false;
      s.other.read(s.lemma.view());
      const u64 key = scramble(hash_padded(s.other.lower()) + upos);
      return load<u32>(known_.value().row(known_.value().slot(key))) == static_cast<u32>(key);
    };
    const auto is_real_instead = [&](u32 other) { return other != script && is_real(other, true); };
    const auto cuts_to_real = [&](u32 cut) {
      return is_real(cut, false) && count_code_points(s.lemma.view()) > 1;
    };
    if (!usual.empty() &&
        (is_real(script, chosen.plain_cut() == 0) || std::ranges::any_of(usual, is_real_instead) ||
         (chosen.edits() && std::ranges::any_of(open_cuts_, cuts_to_real))))
      return;
    const bool divides = !usual.empty() && chosen.only_divides(typed);
    if (spell(script, chosen.casing, !divides, s) || divides) return;
    const auto other =
        std::ranges::find_if(usual, [&](u32 x) { return scripts_[x].only_divides(typed); });
    if (other != usual.end()) spell(*other, scripts_[*other].casing, false, s);
  }

  // Returns whether the script suits the form.
  bool spell(u32 number, char casing, bool guarded, Scratch& s) const {
    LemmaScript script = scripts_[number];
    script.casing = casing;
    const bool suits = script.fits(count_code_points(s.form.clean())) &&
                       (!guarded || passes_guards(number, s.lower.view()));
    script.spell(s.form.clean(), suits, s.lemma);
    return suits;
  }

  // A guard that starts with 1 has a word's ends, and one that starts with 2 a whole word. Any
  // other is of format 1: a word, or one letter at each cut.
  [[nodiscard]] bool passes_guards(u32 number, std::string_view word) const {
    const LemmaScript& script = scripts_[number];
    const auto joins = [](std::string_view guard, std::string_view front, std::string_view back) {
      return guard.size() == front.size() + back.size() && guard.starts_with(front) &&
             guard.ends_with(back);
    };
    const std::string_view front = script.front_end(word), back = script.back_end(word);
    for (std::string_view rest = guards_[number]; !rest.empty();) {
      const std::string_view guard = take_until(rest, '\t');
      if (guard.starts_with('\1') ? joins(guard.substr(1), front, back)
          : guard.starts_with('\2')
              ? guard.substr(1) == word
              : guard == word || joins(guard, first_points(word, script.front.empty() ? 0 : 1),
                                       first_points(back, script.back.empty() ? 0 : 1)))
        return true;
    }
    return guards_[number].empty();
  }

  [[nodiscard]] std::string_view listed(u32 upos, const Scratch& s) const {
    const u64 key = scramble(u64{text_value(s.form.lower())} << 32 | upos);
    const char* row = dictionary_ ? dictionary_->candidate(key, nullptr) : nullptr;
    if (row == nullptr || load<u32>(row) != static_cast<u32>(key) ||
        load<u32>(row + 4) >= lines_.size())
      return {};
    std::string_view rest = lines_.substr(load<u32>(row + 4));
    std::string_view line = take_until(rest, '\n');
    if (take_until(line, '\t') != s.lower.view()) return {};
    take_until(line, '\t');
    return line;
  }

  void read_guards(ByteReader in) {
    in.version_up_to(2);
    for (u32 number = 0; number < guards_.size(); ++number) {
      guards_[number] = in.text();
      // A language that has shown so many endings of one length has more to come.
      if (scripts_[number].plain_cut() > 0 && std::ranges::count(guards_[number], '\t') >= 47)
        open_cuts_.push_back(number);
    }
    std::ranges::stable_sort(open_cuts_, {},
                             [this](u32 number) { return scripts_[number].plain_cut(); });
  }

  void read_dictionary(ByteReader in) {
    in.version_up_to(1);
    lines_ = in.text();
    in.require(find_invalid_utf8(lines_) == std::string_view::npos, "text that is not UTF-8");
    dictionary_.emplace(in, 8);
  }

  void read_known(ByteReader in) {
    in.version_up_to(1);
    reads_xpos_ = in.read<u32>() != 0;
    for (u32 left = in.read<u32>(); left > 0; --left) {
      tags_.push_back(in.read<u64>());
      usual_.push_back(in.between(0, narrow(scripts_.size()) - 1, "an unknown script"));
    }
    in.require(std::ranges::is_sorted(tags_), "scripts out of order");
    known_.emplace(in, 4);
  }

  std::vector<LemmaScript> scripts_;
  std::vector<std::string_view> guards_;
  std::vector<u32> open_cuts_, usual_;
  std::vector<u64> tags_;  // of each usual script
  std::string_view lines_;
  std::optional<PerfectTable> dictionary_, known_;
  bool reads_xpos_ = false;
};

}  // namespace dynfeat::detail::legacy
