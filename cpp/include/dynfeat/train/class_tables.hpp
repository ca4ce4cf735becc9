// The word tables that follow from the labels that each word has in the data.
#pragma once

#include "dynfeat/features/word_table.hpp"
#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/train/counts.hpp"

namespace dynfeat::detail {

class ClassTables {
 public:
  // What a table says of a word.
  enum class Value : u8 {
    labels,           // its commonest label, then those that are no accidents
    labels_if_known,  // the same, and whether it was seen only about once
    word_if_common,   // itself if it is common, and else the same
    usual_label,
    word,  // itself, if it is among the commonest
  };

  // From counts of a column's labels and the forms. With no labels, it ignores case.
  static ClassTables of_labels(const Counts& counts, const Vocabularies& names, size_t column) {
    ClassTables tables(column != kFormColumn);
    Spelling form;
    for (const auto& [key, count] : counts.items()) {
      if (key[0] == 0) continue;
      form.read(names[kFormColumn][key[1]]);
      tables.add(tables.cased_ ? form.cased() : form.lower(),
                 tables.cased_ ? names[column][key[0]] : "", count);
    }
    return tables;
  }

  // What forms share with their lemmas, from counts of the scripts, the forms and the UPOS.
  static ClassTables of_stems(const Counts& counts, const Vocabularies& names) {
    ClassTables tables(false);
    Spelling spelling;
    const auto lower = [&spelling](std::string_view text) {
      spelling.read(text);
      return code_points(spelling.lower());
    };
    for (const auto& [key, count] : counts.items()) {
      if (key[0] == 0) continue;
      const std::string_view typed = names[kFormColumn][key[1]];
      const std::u32string form = lower(typed);
      const std::u32string lemma =
          lower(LemmaScript(names[index(Part::lemma)][key[0]]).apply(typed));
      const size_t size = shared_start(form, lemma);
      if (size < 2 || lemma.size() - size >= 3) continue;
      tables.add(to_utf8(form.substr(0, size)),
                 concat(names[index(Part::upos)][key[2]], "+", to_utf8(lemma.substr(size))), count);
    }
    return tables;
  }

  [[nodiscard]] Section write(size_t without, Value kind) const {
    constexpr u32 kCommon = 8 * Count::kGoldWeight;
    // A row of its own needs a few examples, and too many rows would not stay in a cache. Other
    // tables have every gold word, and of the model-labelled ones those that recur most.
    const u32 least = kind == Value::word
                          ? (std::max)(least_among(8000, without), 2 * Count::kGoldWeight)
                          : std::clamp(least_among(70000, without), 2U, Count::kGoldWeight);
    WordTable::Entries entries;
    for (const auto& [word, labels] : words_) {
      u32 total = 0;
      for (const auto& [label, count] : labels) total += count.without(without);
      if (total < least) continue;
      const auto first = std::ranges::max_element(
          labels, {}, [=](const auto& x) { return x.second.without(without); });
      std::string value = first->first;
      for (const auto& [label, count] : labels) {
        if (kind != Value::usual_label && label != first->first &&
            count.without(without) * u64{20} >= total)
          value += " " + label;
      }
      if ((kind == Value::labels_if_known || kind == Value::word_if_common) &&
          total <= Count::kGoldWeight)
        value += " once";
      const bool is_itself =
          kind == Value::word || (kind == Value::word_if_common && total >= kCommon);
      entries.emplace_back(word, is_itself ? "word " + word : value);
    }
    return WordTable::write(entries, cased_);
  }

 private:
  explicit ClassTables(bool cased) : cased_(cased) {}

  void add(std::string_view word, std::string_view label, const Count& count) {
    words_[std::string(word)][std::string(label)] += count;
  }

  // The weight that only so many words reach.
  [[nodiscard]] u32 least_among(u32 commonest, size_t without) const {
    std::vector<u32> totals(commonest + 1);
    for (const auto& [word, labels] : words_) {
      u32& total = totals.emplace_back();
      for (const auto& [label, count] : labels) total += count.without(without);
    }
    std::ranges::nth_element(totals, totals.begin() + commonest, std::greater());
    return totals[commonest] + 1;
  }

  bool cased_;
  std::map<std::string, std::map<std::string, Count>> words_;
};

}  // namespace dynfeat::detail
