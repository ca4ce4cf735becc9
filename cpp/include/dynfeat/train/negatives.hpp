// Examples of what a new label is not. A few sentences with a new entity type would teach that any
// rare word has it. A base keeps no text, so its lexicon's words stand in for that of real text.
#pragma once

#include "dynfeat/features/featurizer.hpp"
#include "dynfeat/train/learner.hpp"

namespace dynfeat::detail {

class Negatives {
 public:
  // The base's labels come first, and its attributes' values keep their numbers.
  Negatives(const Featurizer& base, u32 base_labels, u32 each)
      : base_(base), base_labels_(base_labels), each_(each) {}

  // The same decision about other words, for which any of the base's labels is right. A word that
  // has a new label also keeps it among other neighbours.
  void teach(Learner& learner, const Featurizer& featurizer, Records& records, Inputs inputs,
             Example real, Random& random) {
    const std::vector<u32>& candidates = real.question.labels;
    const bool is_new = real.question.rights > 0 && candidates[0] >= base_labels_;
    old_.clear();
    std::ranges::copy_if(candidates, std::back_inserter(old_),
                         [this](u32 label) { return label < base_labels_; });
    if (old_.empty()) return;
    example_.question.ask(candidates, old_);
    const u32 own = inputs.anchors[kOwnWord];
    const Span sentence = records.sentences()[records.sentence_at(own)];
    const u32 first = own - (std::min)(own - sentence.start, kReach);
    const u32 end = (std::min)(own + kReach + 1, sentence.end());
    const std::vector<u16> cells(records[first], records[end]);
    for (u32 made = 0; made < each_; ++made) {
      const bool keeps_word = is_new && random.chance(0.4F);
      Example& example = keeps_word ? real : example_;
      for (u32 position = first; position < end; ++position) {
        if (position == own ? !keeps_word : random.chance(0.5F))
          replace_word(featurizer, records[position], random);
      }
      learner.find_keys(inputs, example);
      learner.learn(example);
      std::ranges::copy(cells, records[first]);
    }
  }

 private:
  static constexpr u32 kReach = 2;

  static std::string made_up_word(Random& random) {
    std::string word(3 + random.next() % 8, ' ');
    for (char& letter : word) letter = static_cast<char>('a' + random.next() % 26);
    if (random.chance(0.4F)) word[0] = static_cast<char>(word[0] - 'a' + 'A');
    return word;
  }

  // Some words are made up, since text has many that no table knows.
  void replace_word(const Featurizer& featurizer, u16* record, Random& random) {
    const u64 slot = random.next();
    const bool is_listed = random.chance(0.75F) && base_.listed(slot, base_.word_cell()) != 0;
    if (!is_listed) spelling_.read(made_up_word(random));
    for (const Featurizer::Attribute& attribute : featurizer.attributes()) {
      if (!attribute.of_spelling) continue;
      record[attribute.cell] = is_listed
                                   ? base_.listed(slot, base_.attribute(attribute.name).cell)
                                   : attribute.numbering[attribute.of_spelling->value(spelling_)];
    }
  }

  const Featurizer& base_;
  u32 base_labels_, each_;
  std::vector<u32> old_;
  Example example_;
  Spelling spelling_;
};

}  // namespace dynfeat::detail
