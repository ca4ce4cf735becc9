// From shards to the records that templates read, with each word's right answer.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "dynfeat/features/label_cells.hpp"
#include "dynfeat/tasks/tokenizer.hpp"
#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

struct Gold {
  u32 label;    // among the model's; kGiven if it is unknown
  u32 context;  // for the parser, the head
  float weight;
};

struct TrainingBatch {
  Records records;
  std::vector<Gold> gold;  // by position

  [[nodiscard]] std::span<const Gold> answers(Span sentence) const {
    return std::span(gold).subspan(sentence.start, sentence.size);
  }
};

// What earlier tasks predicted for a shard's words, by part, as numbers among those tasks' labels.
using Tags = std::map<Part, std::span<const u16>>;
using TagNames = std::map<Part, std::vector<std::string_view>>;

// How a shard's numbers become a part's.
struct LabelMap {
  Part part;
  std::vector<u32> labels;
  // For features, which are legal by UPOS: the context of each gold UPOS, and of each predicted
  // one.
  std::vector<u32> gold_contexts, predicted_contexts;
};

// For one thread at a time.
class BatchReader {
 public:
  // Each fold is read with its own tables, counted without it.
  BatchReader(const Needs& needs, const Vocabularies& names, const std::vector<WordTables>& folds,
              LabelMap map, const TagNames& tags)
      : names_(names), map_(std::move(map)) {
    for (const WordTables& tables : folds) featurizers_.emplace_back(needs, tables, Lexicon());
    for (const auto& [part, labels] : tags)
      tag_cells_.emplace(part,
                         std::pair(LabelCells(featurizers_.at(0), part, labels), labels.size()));
  }

  void add(TrainingBatch& batch, const Shard& shard, size_t fold, const Tags& tags, float weight) {
    const Featurizer& featurizer = featurizers_.at(fold);
    Records& records = batch.records;
    if (records.size() == 0) featurizer.start(records);
    const size_t first = records.sentences().size();
    std::vector<Span> sources;
    for (size_t number = 0; number < shard.ends.size(); ++number) {
      const Span from = shard.sequence(number);
      if (!shard.has(map_.part == Part::relations ? Part::moves : map_.part, from)) continue;
      const u32 start = records.add_sentence(sources.emplace_back(from).size);
      for (u32 i = 0; i < from.size; ++i)
        records.forms[start + i] = names_[kFormColumn][shard.at(kFormColumn, from.start + i)];
    }
    std::swap(records.recent_words, recent_words_);
    featurizer.describe(records, spelling_, first);
    std::swap(records.recent_words, recent_words_);
    batch.gold.resize(records.size());
    for (size_t number = 0; number < sources.size(); ++number) {
      const Span from = sources[number];
      const Span positions = records.sentences()[first + number];
      if (const WordTable* tokens = featurizer.known_tokens()) {
        lattice_.clear();
        lattice_.add(*tokens, from.size,
                     [&](size_t i) { return records.forms[positions.start + i]; });
        featurizer.mark_lattice(records, positions, lattice_, 0);
      }
      for (u32 i = 0, to = positions.start; i < from.size; ++i, ++to) {
        const u32 at = from.start + i;
        write_tags(records[to], tags, at);
        const float trust = 1 - static_cast<float>(shard.at(doubt_column(map_.part), at)) / 100;
        batch.gold[to] = {map_.labels.at(shard.at(index(map_.part), at)),
                          context(shard, tags, at, records[to]), weight * trust};
        // The forms lie in a vocabulary, so their places say nothing about white space.
        featurizer.mark_space(records[to], i + 1 < from.size && !is_spaced(batch.gold[to].context));
      }
      featurizer.mark_cues(records, positions);
    }
  }

 private:
  void write_tags(u32* record, const Tags& tags, u32 at) const {
    for (const auto& [part, cells] : tag_cells_) {
      const std::span<const u16> numbers = tags.at(part);
      if (at >= numbers.size() || numbers[at] >= cells.second)
        fail("the tags are of another shard");
      cells.first.write(record, u32{numbers[at]});
    }
  }

  u32 context(const Shard& shard, const Tags& tags, u32 at, u32* record) const {
    if (map_.part == Part::relations) return shard.at(index(Part::moves), at) - 1;
    if (map_.gold_contexts.empty()) return shard.at(kContextColumn, at);
    // Under a wrong UPOS the right features may be illegal, so they are learned under the right
    // one.
    const u32 upos = shard.at(index(Part::upos), at);
    if (upos == 0) return map_.predicted_contexts.at(tags.at(Part::upos)[at]);
    tag_cells_.at(Part::upos).first.write(record, names_[index(Part::upos)][upos]);
    return map_.gold_contexts.at(upos);
  }

  const Vocabularies& names_;
  LabelMap map_;
  std::vector<Featurizer> featurizers_;
  std::map<Part, std::pair<LabelCells, size_t>> tag_cells_;  // with the number of labels
  RecentWords recent_words_{size_t{1} << 17};                // every fold has its own values
  Spelling spelling_;
  TokenLattice lattice_;
};

// A shard's words as a document, with the tags that earlier tasks gave them.
inline void to_document(const Shard& shard, const Vocabulary& forms, const Tags& tags,
                        const TagNames& names, Columns& doc) {
  for (size_t number = 0; number < shard.ends.size(); ++number) {
    const Span from = shard.sequence(number);
    doc.add_sentence(from.size,
                     [&](size_t i) { return forms[shard.at(kFormColumn, from.start + i)]; });
  }
  for (const auto& [part, labels] : names) {
    const std::span<const u16> numbers = tags.at(part);
    if (numbers.size() != shard.size()) fail("the tags are of another shard");
    std::vector<u32> owned(labels.size());
    for (size_t at = 0; at < numbers.size(); ++at) {
      u32& label = owned.at(numbers[at]);
      if (label == 0) label = doc.own(doc.store(labels[numbers[at]]));
      doc.column(task_of(part))[at] = label;
    }
  }
}

}  // namespace dynfeat::detail
