// From a word and its chosen script to its lemma.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

// The lexicon's cell that says where the lemma of a word's verdict is: start << 8 | size.
inline constexpr std::string_view kLemmaColumn = "lemma.text";

class Lemmatizer {
 public:
  Lemmatizer(const PartModel& model, const Featurizer& featurizer)
      : dictionary_(model.dictionary ? &*model.dictionary : nullptr),
        known_(model.known_lemmas ? &*model.known_lemmas : nullptr),
        texts_(model.lemma_texts) {
    for (size_t i = 0; i < model.labels.size(); ++i)
      scripts_.emplace_back(model.labels[i], model.guards.empty() ? "" : model.guards[i]);
    for (const LemmaScript& script : scripts_) {
      if (script.plain_cut() > 0 && script.count_guards() >= kManyEndings)
        open_cuts_.push_back(script.unguarded());
    }
    std::ranges::stable_sort(open_cuts_, {}, &LemmaScript::plain_cut);
    if (dictionary_ != nullptr) word_ = featurizer.column("word");
    if (dictionary_ != nullptr || known_ != nullptr) upos_ = featurizer.column("upos");
    if (known_ != nullptr && known_->reads_xpos()) xpos_ = featurizer.column("xpos");
    if (!texts_.empty()) text_ = featurizer.column(kLemmaColumn);
  }

  // As `make`, which costs tens of times a lookup. `hash` is the form's.
  Span recall(Columns& doc, Span form, u64 hash, u32 script, const u32* record,
              LemmaScript::Scratch& scratch, RecentWords& recent) const {
    constexpr size_t kCells = 8;  // its size, and then its bytes
    const u64 tags = u64{upos_ != 0 ? record[upos_] : 0} << 32 | (xpos_ != 0 ? record[xpos_] : 0);
    const u64 key = scramble(scramble(hash ^ identity_ ^ script) + tags);
    const auto [cells, known] = recent.find(key, kCells);
    char* const text = reinterpret_cast<char*>(cells + 1);
    if (known && cells[0] != 0) return doc.store({text, cells[0]});
    const Span lemma = make(doc, form, script, record, scratch);
    cells[0] = lemma.size < (kCells - 1) * sizeof(u32) ? lemma.size : 0;
    doc.view(lemma).copy(text, cells[0]);
    return lemma;
  }

  DYNFEAT_NOINLINE Span make(Columns& doc, Span form, u32 script, const u32* record,
                             LemmaScript::Scratch& scratch) const {
    if (dictionary_ != nullptr) {
      const std::string_view listed =
          dictionary_->find(record[word_], record[upos_], doc.view(form), scratch.spelling);
      if (!listed.empty()) return doc.store(listed);
    }
    const LemmaScript& chosen = scripts_[script];
    if (known_ == nullptr) return chosen.apply(doc, form, scratch);
    const std::span<const u32> usual = known_->usual_scripts(record[upos_], record[xpos_]);
    if (usual.empty()) return chosen.apply(doc, form, scratch);
    const auto is_real = [&](const LemmaScript& tried) {
      return tried.spell(doc.view(form), scratch) &&
             known_->has(scratch.lemma.view(), record[upos_], scratch.other_spelling);
    };
    const auto is_real_instead = [&](u32 other) {
      return other != script && is_real(scripts_[other].cased_as(chosen));
    };
    const auto cuts_to_real = [&](const LemmaScript& cut) {
      return is_real(cut.cased_as(chosen)) && count_code_points(scratch.lemma.view()) > 1;
    };
    // A cut that leaves a real lemma rewrites no stem, so it needs no guards.
    if (is_real(chosen.plain_cut() > 0 ? chosen.unguarded() : chosen) ||
        std::ranges::any_of(usual, is_real_instead) ||
        (chosen.edits() && std::ranges::any_of(open_cuts_, cuts_to_real)))
      return LemmaScript::store(doc, form, scratch);
    // Nor does dividing a word change its letters.
    if (chosen.only_divides(doc.view(form))) return chosen.unguarded().apply(doc, form, scratch);
    if (chosen.spell(doc.view(form), scratch)) return LemmaScript::store(doc, form, scratch);
    for (const u32 other : usual) {
      if (scripts_[other].only_divides(doc.view(form)))
        return scripts_[other].unguarded().apply(doc, form, scratch);
    }
    return LemmaScript::store(doc, form, scratch);
  }

  // What `make` gave for the word's verdict; empty if the model has not stored it.
  [[nodiscard]] DYNFEAT_INLINE std::string_view stored(const u32* record) const {
    const u32 start = record[text_] >> 8, size = record[text_] & 255U;
    return start + size <= texts_.size() ? std::string_view(texts_.data() + start, size) : "";
  }
  [[nodiscard]] bool stores_lemmas() const { return !texts_.empty(); }

 private:
  // A language that has shown so many endings of one length, as Turkish does, has more to come.
  static constexpr size_t kManyEndings = 48;

  std::vector<LemmaScript> scripts_, open_cuts_;
  const LemmaDictionary* dictionary_;
  const KnownLemmas* known_;
  std::string_view texts_;
  u64 identity_ = next_identity();
  u32 word_ = 0, upos_ = 0, xpos_ = 0, text_ = 0;  // cells
};

}  // namespace dynfeat::detail
