// Which labels each word can have: those seen with it and, for a rare word, those of rare words of
// its shape and ending.
#pragma once

#include "dynfeat/train/candidate_sets.hpp"
#include "dynfeat/train/counts.hpp"

namespace dynfeat::detail {

// Amounts are in the weights of Count.
struct CandidateSettings {
  u32 rare = 40;       // a word seen less often may have other labels than those seen
  u32 enough = 120;    // a class of words that is smaller borrows from the next wider one
  u32 most_open = 12;  // labels from each class
  float open_share = 0.004F;
  bool first_is_always = false;  // whether every word can have label 0
  bool needs_ending = false;     // whether a class that holds no last letter has only that label
};

class WordCandidates {
 public:
  // The counts are of the columns of `rights`, and then of the forms.
  WordCandidates(const Counts& counts, const Vocabulary& forms, RightLabels rights,
                 CandidateSettings settings)
      : rights_(std::move(rights)), settings_(settings) {
    std::map<u64, size_t> numbers;
    Spelling spelling;
    for (auto [values, count] : counts.items()) {
      spelling.read(forms[std::exchange(values.at(rights_.columns.size()), 0)]);
      if (rights_.of(values).empty()) continue;
      const CandidateTable::WordKeys keys = CandidateTable::keys_of(spelling);
      const auto [entry, is_new] = numbers.try_emplace(keys[0], words_.size());
      if (is_new) words_.push_back({keys, spelling.cased() != spelling.lower(), 0, {}});
      words_[entry->second].seen.emplace_back(rights_.of(values), count);
      words_[entry->second].weight += count.without(kFolds);
    }
    std::ranges::stable_sort(words_, std::greater(), &Word::weight);
  }

  // A base's words keep their candidates.
  [[nodiscard]] Section write(size_t without, const CandidateTable* base) const {
    const Tallies tallies = tally(without);
    CandidateSets sets(base);
    Classes classes, any_case;
    std::set<u32> names;  // the commonest label of words with a capital
    add_likely(tallies, capital_class_, 0, 1, names);
    for (size_t i = 0; i < words_.size() && base == nullptr; ++i)
      add_classes(tallies, words_[i], kFirstClass, classes, sets);
    if (base == nullptr) sets.add(kOddA, {0});  // where there is no data at all
    for (const Word& word : words_) {
      u32 weight = 0;
      for (const auto& [labels, count] : word.seen) weight += count.without(without);
      if (weight < 2) continue;
      std::set<u32> own;
      if (base != nullptr)
        base->each_label(base->find(word.keys), [&](u32 label) { own.insert(label); });
      if (base == nullptr)
        own = labels_of(tallies, classes.at(word.keys[kFirstClass]), names, word, weight);
      // A partly labelled word needs some label that agrees.
      for (const auto& [labels, count] : word.seen) {
        const auto is_in = [&](u32 label) { return own.contains(label); };
        const u64 seen = count.without(without);
        // A base never learned where a label that it did not offer is wrong, so one slip in the
        // data could give that label to the word everywhere.
        const bool is_slip = base != nullptr && seen < 3 * Count::kGoldWeight && 4 * seen < weight;
        if (50 * seen > weight && !is_slip && std::ranges::none_of(labels, is_in))
          own.insert(labels.begin(),
                     labels.begin() + (std::min)(std::ssize(labels), std::ptrdiff_t{6}));
      }
      // An entry that says what a wider one says is left out.
      if (base != nullptr || own != add_any_case(tallies, classes.at(word.keys[kFirstClass]), names,
                                                 word, any_case, sets))
        sets.add(word.keys[0], own, kMostSets);
    }
    return sets.write();
  }

 private:
  // A set's number and a label's complement share a cell of 16 bits.
  static constexpr size_t kMostSets = 35000, kFirstClass = 2, kLastWithAnEnding = 4;

  struct Word {
    CandidateTable::WordKeys keys;
    bool has_capital;
    u64 weight;
    std::vector<std::pair<std::span<const u32>, Count>>
        seen;  // the labels that agree with each sight
  };
  using Tallies = std::unordered_map<u64, LabelWeights>;  // by key

  using Classes = std::unordered_map<u64, std::set<u32>>;  // the labels of each

  // Classes count the rare words, or all if none is rare.
  [[nodiscard]] Tallies tally(size_t without) const {
    const u64 rarest = words_.empty() ? 0 : words_[words_.size() * 2 / 3].weight;
    Tallies tallies;
    for (const Word& word : words_) {
      const size_t levels = word.weight <= (std::max)(u64{settings_.rare / 2}, rarest)
                                ? word.keys.size()
                                : kFirstClass;
      for (const auto& [labels, count] : word.seen) {
        for (size_t level = 0; level < levels && labels.size() == 1 && count.without(without) > 0;
             ++level)
          tallies[word.keys[level]][labels[0]] += count.without(without);
      }
    }
    return tallies;
  }

  static void add_likely(const Tallies& tallies, u64 key, float share, size_t most,
                         std::set<u32>& to) {
    if (const auto found = tallies.find(key); found != tallies.end())
      found->second.add_likely(share, most, to);
  }

  // Returns the labels of the word's class at this level.
  const std::set<u32>& add_classes(const Tallies& tallies, const Word& word, size_t level,
                                   Classes& classes,  // NOLINT(misc-no-recursion)
                                   CandidateSets& sets) const {
    const u64 key = word.keys[level];
    if (classes.contains(key)) return classes.at(key);
    std::set<u32> labels;
    if (level + 1 < word.keys.size()) labels = add_classes(tallies, word, level + 1, classes, sets);
    if (const auto found = tallies.find(key); found != tallies.end()) {
      if (found->second.total() >= settings_.enough) labels.clear();
      if (settings_.first_is_always) labels.insert(0);
      if (!settings_.needs_ending || level <= kLastWithAnEnding)
        found->second.add_likely(settings_.open_share, settings_.most_open, labels);
      sets.add(key, labels, kMostSets / 2);
    }
    return classes[key] = labels;
  }

  // `open` are those of the word's class.
  [[nodiscard]] std::set<u32> labels_of(const Tallies& tallies, const std::set<u32>& open,
                                        const std::set<u32>& names, const Word& word,
                                        u32 weight) const {
    std::set<u32> own = weight < settings_.rare ? open : std::set<u32>();
    if (settings_.first_is_always) own.insert(0);
    add_likely(tallies, word.keys[0], 0.003F, 16, own);
    if (weight < 10 * settings_.rare) add_likely(tallies, word.keys[1], 0.02F, 6, own);
    // Nearly any word can be a name.
    if (word.has_capital && weight < 100 * settings_.rare) own.insert(names.begin(), names.end());
    return own;
  }

  // Adds the labels of the word in a case that was not seen. Returns those that it has if it gets
  // no entry of its own.
  static const std::set<u32>& add_any_case(const Tallies& tallies, const std::set<u32>& open,
                                           const std::set<u32>& names, const Word& word,
                                           Classes& any_case, CandidateSets& sets) {
    const auto [entry, is_new] = any_case.try_emplace(word.keys[1]);
    if (is_new) {
      std::set<u32> labels = open;
      add_likely(tallies, word.keys[1], 0.02F, 6, labels);
      labels.insert(names.begin(), names.end());
      if (labels != open) sets.add(word.keys[1], labels, kMostSets);
      if (sets.has(word.keys[1])) entry->second = labels;
    }
    return entry->second.empty() ? open : entry->second;
  }

  static u64 shape_key(std::string_view word) {
    Spelling spelling;
    spelling.read(word);
    return CandidateTable::keys_of(spelling)[kFirstClass + 3];
  }

  RightLabels rights_;
  CandidateSettings settings_;
  std::vector<Word> words_;  // the commonest first
  u64 capital_class_ = shape_key("Name");
};

}  // namespace dynfeat::detail
