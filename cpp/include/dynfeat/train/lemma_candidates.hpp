// The lemmatiser's table: which scripts suit each known word, and each ending
// (tasks/lemma_keys.hpp).
#pragma once

#include "dynfeat/features/tag_attribute.hpp"
#include "dynfeat/tasks/lemma_keys.hpp"
#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/train/candidate_sets.hpp"
#include "dynfeat/train/counts.hpp"

namespace dynfeat::detail {

class LemmaCandidates {
 public:
  // A dictionary's form, UPOS and script.
  using Entry = std::tuple<std::string, std::string, u32>;

  // The counts are of the scripts, the forms, UPOS, XPOS and features. `tags` are the featurizer's.
  LemmaCandidates(const Counts& counts, const Vocabularies& names, const RightLabels& rights,
                  std::vector<std::string> scripts, Tasks tags,
                  const std::vector<Entry>& dictionary)
      : scripts_(std::move(scripts)) {
    for (const auto& [form, upos, script] : dictionary) {
      add(form, {upos, {}, {}}, tags, script, {}, true);
    }
    for (const auto& [values, count] : counts.items()) {
      const WordTags own{names[index(Part::upos)][values[2]], names[index(Part::xpos)][values[3]],
                         names[index(Part::feats)][values[4]]};
      for (const u32 script : rights.of({{values[0]}}))
        add(names[kFormColumn][values[1]], own, tags, script, count, false);
    }
  }

  [[nodiscard]] Section write(size_t without, const CandidateTable* base) const {
    CandidateSets sets(base);
    std::vector<const Word*> words;
    for (const Word& word : words_) {
      if (word.is_listed || word.count.without(without) >= 2) words.push_back(&word);
    }
    add_known_words(words, without, base, sets);
    add_ends(words, base, sets);
    return sets.write();
  }

 private:
  // Fewer different words cannot show that a script suits an ending. It then needs a known lemma.
  static constexpr u32 kFewestWords = 3;

  struct Word {
    u32 script, upos;
    Count count;
    bool is_listed, has_capital, keeps_case, is_harmless;
    // Its keys.
    u64 by_tags, by_upos, any_case, lemma;
    std::array<u64, 2> ends;  // and if they are rare
    std::vector<u64> marks;   // of the beginnings and the endings that it edits
  };

  void add(std::string_view form, WordTags tags, Tasks read, u32 number, const Count& count,
           bool is_listed) {
    tags = tags_among(tags, read);
    const u32 upos = tag_value("upos", tags);
    const LemmaScript script(scripts_.at(number));
    spelling_.read(form);
    const u64 lemma =
        lemma_keys::known_lemma(LemmaScript::lowered(script.apply(form), lower_), upos);
    const std::string_view clean = spelling_.clean(), lower = LemmaScript::lowered(clean, lower_);
    const std::string_view front = script.front_end(lower), back = script.back_end(lower);
    words_.push_back(
        {number,
         upos,
         count,
         is_listed,
         clean != lower,
         script.casing == 'k',
         script.only_divides(clean) || script.cuts_at_apostrophe(clean),
         lemma_keys::form(clean, tag_value("upos+xpos+feats", tags)),
         lemma_keys::form(clean, upos),
         lemma_keys::any_case(lower, upos),
         lemma,
         {lemma_keys::ends(front, back, upos, false), lemma_keys::ends(front, back, upos, true)},
         {}});
    for (size_t letters = 1; letters <= count_code_points(front); ++letters)
      words_.back().marks.push_back(lemma_keys::beginning(first_points(front, letters), upos));
    for (size_t letters = 1; letters <= count_code_points(back); ++letters)
      words_.back().marks.push_back(lemma_keys::ending(last_points(back, letters), upos));
  }

  // A dictionary's word has its lemma in any case. Otherwise gold words count before a teacher's.
  static void add_known_words(const std::vector<const Word*>& words, size_t without,
                              const CandidateTable* base, CandidateSets& sets) {
    std::map<u32, i64> lowered;  // by UPOS: whether most words lose their capitals
    std::set<u64> listed, in_gold;
    for (const Word* word : words) {
      if (word->has_capital) lowered[word->upos] += word->keeps_case ? -1 : 1;
      if (word->is_listed && listed.insert(word->any_case).second)
        sets.add(word->any_case, {word->script});
      if (word->count.gold > 0) in_gold.insert(word->by_upos);
    }
    std::unordered_map<u64, LabelWeights> seen;
    const auto counts = [&](const Word* word) {
      return !listed.contains(word->any_case) &&
             (word->count.gold > 0 || !in_gold.contains(word->by_upos));
    };
    for (const Word* word : words) {
      if (!counts(word)) continue;
      const u32 weight = word->count.without(without);
      seen[word->by_tags][word->script] += weight;
      seen[word->by_upos][word->script] += weight;
      if (!word->keeps_case && lowered[word->upos] > 0)
        seen[word->any_case][word->script] += weight;
    }
    const auto likely = [&](u64 key) {
      std::set<u32> scripts;
      // In a common word, a small share is no accident: one "'s" in twenty is "have".
      if (seen.contains(key))
        seen[key].add_likely(seen[key].total() < 500 ? 0.1F : 0.03F, 4, scripts);
      return scripts;
    };
    // An entry that says what a wider one says is left out, unless a base's would then count.
    const auto is_old = [base](u64 key) { return base != nullptr && base->find(key); };
    for (const Word* word : words) {
      if (!counts(word)) continue;
      const std::set<u32> by_tags = likely(word->by_tags), by_upos = likely(word->by_upos),
                          any_case = likely(word->any_case);
      sets.add(word->any_case, any_case);
      if (by_upos != any_case || is_old(word->by_upos)) sets.add(word->by_upos, by_upos);
      if (by_tags != by_upos || is_old(word->by_tags)) sets.add(word->by_tags, by_tags);
    }
  }

  // A teacher applies scripts to the wrong words too, so only its common words show what suits.
  void add_ends(const std::vector<const Word*>& words, const CandidateTable* base,
                CandidateSets& sets) const {
    std::map<std::array<u64, 2>, LabelWeights> by_ends;
    std::map<u32, LabelWeights> cuts;
    std::set<std::pair<u64, u32>> counted;
    std::vector<const Word*> taught;
    std::set<u32> harmless;  // they change no letter, so they can invent no word
    for (const Word* word : words) {
      const bool is_trusted = word->count.gold > 0 || word->count.silver >= 10;
      if (is_trusted || word->is_listed || word->count.silver > 2) sets.add(word->lemma, {0});
      if (!is_trusted || !counted.emplace(word->any_case, word->script).second) continue;
      for (const u64 key : word->marks) sets.add(key, {0});
      ++by_ends[word->ends][word->script];
      if (word->is_harmless) harmless.insert(word->script);
      taught.push_back(word);
    }
    // Where new endings keep coming, as in Turkish, any cut may serve that leaves a known lemma.
    std::map<u32, i64> novelty;
    for (const Word* word : taught) {
      const bool is_cut = LemmaScript(scripts_[word->script]).plain_cut() > 0;
      if (is_cut) ++cuts[word->upos][word->script];
      novelty[word->upos] += is_cut && by_ends[word->ends][word->script] == 1 ? 49 : -1;
    }
    const auto add_with_the_base = [&](u64 key, std::set<u32> scripts) {
      const std::optional<u32> old =
          base != nullptr && !scripts.empty() ? base->find(key) : std::nullopt;
      if (old) base->each_label(*old, [&](u32 script) { scripts.insert(script); });
      sets.add(key, scripts);
    };
    for (const auto& [upos, scripts] : cuts) {
      std::set<u32> all;
      if (novelty[upos] > 0 && base == nullptr) scripts.add_likely(0, 24, all);
      sets.add(lemma_keys::open_cuts(upos), all);
    }
    for (const auto& [keys, scripts] : by_ends) {
      std::array<std::set<u32>, 2> by_rarity;
      const u64 total = scripts.total();
      for (const auto& [script, count] : scripts) {
        // With few words to an ending, the commonest script is still the best guess.
        const bool is_safe = harmless.contains(script) || !LemmaScript(scripts_[script]).edits();
        const bool is_usual =
            count >= kFewestWords ? count * u64{500} >= total : is_safe && 4 * count > total;
        by_rarity[is_usual ? 0 : 1].insert(script);
      }
      for (size_t i = 0; i < keys.size(); ++i) add_with_the_base(keys[i], by_rarity[i]);
    }
  }

  std::vector<std::string> scripts_;
  std::vector<Word> words_;
  Spelling spelling_;
  PaddedText lower_;
};

}  // namespace dynfeat::detail
