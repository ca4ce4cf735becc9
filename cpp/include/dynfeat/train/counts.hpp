// How often the values of some columns stand together, and the word tables that follow from that.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

#include "dynfeat/features/word_table.hpp"
#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

inline constexpr size_t kFolds = 8;

class Counts {
 public:
  using Key = std::array<u32, 3>;  // the label, then the other columns' values
  struct Count {
    u32 gold = 0, silver = 0;
    std::array<u32, kFolds> weights{};  // by fold
  };
  // A model-labelled word weighs 1.
  static constexpr u32 kGoldWeight = 4;

  // Of the words that have a value in the first column; up to two more may follow it.
  explicit Counts(std::vector<size_t> columns) : columns_(std::move(columns)) {
    if (columns_.empty() || columns_.size() > Key().size()) fail("expected 1 to 3 columns");
  }

  void add(const Shard& shard, size_t fold, bool gold) {
    constexpr u32 kMostDoubt = 40;
    const bool doubted = columns_[0] < kAllParts.size();
    for (size_t at = 0; at < shard.columns[columns_[0]].size(); ++at) {
      Key key{};
      for (size_t i = 0; i < columns_.size(); ++i) key[i] = shard.at(columns_[i], at);
      if (key[0] == 0) continue;
      if (!gold && doubted && shard.at(doubt_column(kAllParts[columns_[0]]), at) > kMostDoubt)
        continue;
      Count& count = counts_[key];
      ++(gold ? count.gold : count.silver);
      count.weights.at(fold) += gold ? kGoldWeight : 1;
    }
  }

  // In the order of the keys.
  [[nodiscard]] std::vector<std::pair<Key, Count>> items() const {
    std::vector<std::pair<Key, Count>> sorted(counts_.begin(), counts_.end());
    std::ranges::sort(sorted, {}, [](const auto& item) { return item.first; });
    return sorted;
  }

 private:
  struct Hash {
    size_t operator()(const Key& key) const {
      return static_cast<size_t>(scramble((u64{key[0]} << 32 | key[1]) + key[2] * kOddA));
    }
  };
  std::vector<size_t> columns_;
  std::unordered_map<Key, Count, Hash> counts_;
};

// Tables of each word's ambiguity class: its commonest label, then those that are no accidents.
class ClassTables {
 public:
  // From counts of a part's labels and the forms.
  static ClassTables of_labels(const Counts& counts, const Vocabularies& names, Part part) {
    ClassTables tables(true);
    Spelling form;
    for (const auto& [key, count] : counts.items()) {
      form.read(names[kFormColumn][key[1]]);
      tables.add(form.cased(), names[index(part)][key[0]], count);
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
      const std::string_view typed = names[kFormColumn][key[1]];
      const std::u32string form = lower(typed);
      const std::u32string lemma =
          lower(LemmaScript(names[index(Part::lemma)][key[0]], {}).apply(typed));
      const size_t size = shared_start(form, lemma);
      if (size < 2 || lemma.size() - size >= 3) continue;
      tables.add(to_utf8(form.substr(0, size)),
                 concat(names[index(Part::upos)][key[2]], "+", to_utf8(lemma.substr(size))), count);
    }
    return tables;
  }

  // Counted without one fold, or with all for kFolds. `names_common` gives a common word a value
  // of its own, and `marks_rare` sets apart a word that was seen about once.
  [[nodiscard]] Section write(size_t without, bool names_common, bool marks_rare) const {
    constexpr u32 kCommon = 8 * Counts::kGoldWeight;
    WordTable::Entries entries;
    std::vector<std::pair<u64, const std::string*>> seen;
    for (const auto& [word, labels] : words_) {
      u64 total = 0;
      seen.clear();
      for (const auto& [label, weights] : labels) {
        const u64 weight = std::accumulate(weights.begin(), weights.end(), u64{0}) -
                           (without < kFolds ? weights[without] : 0);
        seen.emplace_back(weight, &label);
        total += weight;
      }
      if (total < 2) continue;  // one model-labelled word is too little to go on
      const auto first = std::ranges::max_element(seen, {}, [](const auto& x) { return x.first; });
      std::string value = *first->second;
      for (const auto& [weight, label] : seen) {
        if (label != first->second && weight * 20 >= total) value += " " + *label;
      }
      if (marks_rare && total <= Counts::kGoldWeight) value += " once";
      entries.emplace_back(word, names_common && total >= kCommon ? "word " + word : value);
    }
    return WordTable::write(entries, cased_);
  }

 private:
  explicit ClassTables(bool cased) : cased_(cased) {}

  void add(std::string_view word, std::string_view label, const Counts::Count& count) {
    std::array<u32, kFolds>& weights = words_[std::string(word)][std::string(label)];
    for (size_t fold = 0; fold < kFolds; ++fold) weights[fold] += count.weights[fold];
  }

  bool cased_;
  std::unordered_map<std::string, std::map<std::string, std::array<u32, kFolds>>> words_;
};

}  // namespace dynfeat::detail
