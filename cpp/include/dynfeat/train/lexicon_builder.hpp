#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "dynfeat/io/model.hpp"

namespace dynfeat::detail {

// Works out, for each word, all that the model would on meeting it: its attributes, and the sum of
// each part's folded rows.
class LexiconBuilder {
 public:
  LexiconBuilder(const Model& model, const std::vector<std::string>& words)
      : model_(model), needs_(all_needs(model)), featurizer_(needs_, model.tables(), Lexicon()) {
    PaddedText text;
    for (const std::string& word : words) text.append(word);
    featurizer_.start(records_);
    std::set<u64> seen;
    const char* next = text.data();
    for (const std::string& word : words) {
      if (seen.insert(hash_text(word)).second) {
        keys_.push_back(hash_text(word));
        positions_.push_back(records_.add_sentence(1));
        records_.forms[positions_.back()] = {next, word.size()};
      }
      next += word.size();
    }
    Spelling spelling;
    featurizer_.describe(records_, spelling);
  }

  Sections sections() {
    Sections sections;
    const TableWriter table(keys_);
    for (const Part part : kAllParts) {
      const PartModel* data = model_.find(part);
      if (data != nullptr && folds(*data))
        sections[section_name(part, "folded")] = write_folded_rows(fold(*data, table));
    }
    // A record without a lexicon starts with the same cells as an entry will.
    const auto columns = std::span(featurizer_.columns()).first(needs_.spelling.size() + 1);
    sections["lexicon"] = Lexicon::write(columns, table, [&](size_t i) {
      u32* record = records_[positions_[i]];
      record[0] = static_cast<u32>(keys_[i]);
      return record;
    });
    return sections;
  }

 private:
  static bool folds(const PartModel& part) {
    return part.folded_templates > 0 && part.tree && !part.tree->deep() &&
           !part.tree->is_label(part.tree->start(0));
  }

  // The tagger's cells come first, since it often runs alone and then copies only those.
  static Needs all_needs(const Model& model) {
    Needs needs;
    for (const Part part : {Part::upos, Part::boundaries, Part::splits, Part::xpos, Part::moves,
                            Part::relations, Part::feats, Part::lemma, Part::ner}) {
      const PartModel* data = model.find(part);
      if (data == nullptr) continue;
      if (folds(*data)) needs.spelling.push_back(verdict_column(part));
      data->add_needs(needs);
    }
    return needs.without_parser_state();
  }

  std::vector<i16> fold(const PartModel& part, const TableWriter& table) {
    const size_t width = part.weights.width;
    const std::vector<Probes> probes = resolve(part.templates, featurizer_, false);
    const Keys keys(probes, records_.cells(), records_.offsets());
    const u32 verdict = featurizer_.column(verdict_column(part.part));
    std::vector<i16> rows(table.slots() * width);
    for (size_t i = 0; i < positions_.size(); ++i) {
      const i16* legal = part.tree->legal(part.tree->node(part.tree->start(0)));
      std::vector<i16> scores(legal, legal + width);
      for (size_t stage = 0; stage < part.folded_templates; ++stage) {
        Scalar::add(scores.data(), scores.data(),
                    part.weights.row(stage, keys.key(stage, positions_[i])), width);
      }
      // What the illegal lanes gathered is noise, which would only spoil compression.
      for (size_t lane = 0; lane < width; ++lane)
        scores[lane] = legal[lane] == 0 ? scores[lane] : kIllegal;
      const auto lead =
          static_cast<u32>((std::min)(lead_of(scores.data(), width), i32{kMaxMargin}));
      records_[positions_[i]][verdict] = lead << 16 | Scalar::best(scores.data(), width);
      std::copy(scores.begin(), scores.end(), &rows[table.slot(i) * width]);
    }
    // Next to no common word is in doubt about being one word, so those rows would never be read.
    return part.part == Part::splits ? std::vector<i16>() : rows;
  }

  const Model& model_;
  Needs needs_;
  Featurizer featurizer_;
  Records records_;
  std::vector<u64> keys_;
  std::vector<u32> positions_;
};

}  // namespace dynfeat::detail
