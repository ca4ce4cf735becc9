// New sentences from a shard's own, so that a model cannot learn a small treebank by heart. Each
// phrase or entity gives way, by chance, to another of its kind.
#pragma once

#include <map>

#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

// After Dehouck and Gómez-Rodríguez (2020). The trees in a shard have no crossing arcs.
class PhraseSwaps {
 public:
  explicit PhraseSwaps(const Shard& shard) : from_(shard), dependents_(shard.size()) {
    for (size_t number = 0; number < shard.ends.size(); ++number) {
      const Span words = shard.sequence(number);
      for (u32 word = words.start; word < words.end(); ++word) {
        if (shard.at(kHeads, word) <= 1) continue;
        const u32 head = words.start + shard.at(kHeads, word) - 2;
        dependents_[head].push_back(word);
        alike_[kind(word, head)].push_back(word);
      }
    }
  }

  // A sentence with no tree stays as it is.
  [[nodiscard]] Shard made(float chance, Random& random) const {
    Shard to;
    for (size_t number = 0; number < from_.ends.size(); ++number) {
      const Span words = from_.sequence(number);
      const u32 start = to.size();
      for (u32 word = words.start; word < words.end(); ++word) {
        if (from_.at(kHeads, word) <= 1) add(word, chance, random, start, to);
      }
      to.end_sequence();
    }
    return to;
  }

 private:
  static constexpr size_t kHeads = index(Part::moves);
  using Kind = std::array<u32, 5>;

  // The features keep agreement right.
  [[nodiscard]] Kind kind(u32 word, u32 head) const {
    return {from_.at(index(Part::relations), word), from_.at(index(Part::upos), word),
            from_.at(index(Part::feats), word), from_.at(index(Part::upos), head),
            word < head ? 1U : 0U};
  }

  // Copies a word's phrase to the sentence that begins at `start`. Returns the word's new place.
  // NOLINTBEGIN(misc-no-recursion)
  u32 add(u32 word, float chance, Random& random, u32 start, Shard& to) const {
    std::vector<u32> added;
    const auto add_dependents = [&](bool on_the_left) {
      for (const u32 own : dependents_[word]) {
        if ((own < word) != on_the_left) continue;
        added.push_back(random.chance(chance)
                            ? add(random.choice(alike_.at(kind(own, word))), 0, random, start, to)
                            : add(own, chance, random, start, to));
      }
    };
    add_dependents(true);
    const u32 place = to.add_item(from_, word);
    add_dependents(false);
    for (const u32 dependent : added) to.set(kHeads, dependent, place - start + 2);
    return place;
  }
  // NOLINTEND(misc-no-recursion)

  const Shard& from_;
  std::vector<std::vector<u32>> dependents_;
  std::map<Kind, std::vector<u32>> alike_;
};

// After Dai and Adel (2020). The trees of the result mean nothing.
inline Shard swap_entities(const Shard& from, Part part, const Vocabulary& labels, float chance,
                           Random& random) {
  const auto label = [&](u32 word) { return labels[from.at(index(part), word)]; };
  const auto span_at = [&](u32 word) {
    u32 last = word;
    while (label(last).starts_with("B-") || label(last).starts_with("I-")) ++last;
    return Span{word, last + 1 - word};
  };
  std::map<std::string_view, std::vector<Span>> by_type;
  for (u32 word = 0; word < from.size(); word = span_at(word).end()) {
    if (label(word).size() > 2) by_type[label(word).substr(2)].push_back(span_at(word));
  }
  Shard to;
  for (u32 word = 0; const u32 end : from.ends) {
    for (; word < end; word = span_at(word).end()) {
      const bool swaps = label(word).size() > 2 && random.chance(chance);
      const Span span = swaps ? random.choice(by_type[label(word).substr(2)]) : span_at(word);
      for (u32 at = span.start; at < span.end(); ++at) to.add_item(from, at);
    }
    to.end_sequence();
  }
  return to;
}

}  // namespace dynfeat::detail
