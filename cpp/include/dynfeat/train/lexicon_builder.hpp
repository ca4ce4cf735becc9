#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dynfeat/io/model.hpp"
#include "dynfeat/tasks/lemmatizer.hpp"

namespace dynfeat::detail {

// Works out, for each word, all that the model would on meeting it: its attributes, each part's
// verdict (tasks/verdicts.hpp), and the lemma that follows from those.
class LexiconBuilder {
 public:
  LexiconBuilder(const Model& model, const std::vector<std::string>& words)
      : model_(model),
        folding_(folding_parts(model)),
        needs_(all_needs()),
        featurizer_(needs_, model.tables(), Lexicon()) {
    std::set<u64> seen;
    for (const std::string& word : words) {
      if (!seen.insert(hash_text(word)).second) continue;
      keys_.push_back(hash_text(word));
      forms_.push_back(doc_.store(word));
    }
    featurizer_.start(records_);
    for (const Span form : forms_) {
      positions_.push_back(records_.add_sentence(1));
      records_.forms[positions_.back()] = doc_.view(form);
    }
    featurizer_.describe(records_, scratch_.spelling);
  }

  Sections sections() {
    Sections sections;
    const TableWriter table(keys_);
    for (const auto& [part, data] : folding_) {
      sections[section_name(part, "folded")] = write_folded_rows(fold(data, table));
      if (part == Part::lemma)
        sections[section_name(part, "texts")] = write_lemma_texts(lemma_texts(data));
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
  // As they will be once they have verdicts. Any tag that they assume must have verdicts too.
  static std::map<Part, PartModel> folding_parts(const Model& model) {
    std::map<Part, PartModel> parts;
    for (const Part part : kAllParts) {
      const PartModel* data = model.find(part);
      if (data == nullptr || !can_fold(*data)) continue;
      const std::vector<std::string> tags = assumed_tags(*data, model.find(Part::upos) != nullptr);
      const auto is_known = [&](const std::string& tag) {
        return parts.contains(label_source(tag).value_or(part));
      };
      if (tags.size() > Verdicts::kMostTags || !std::ranges::all_of(tags, is_known)) continue;
      PartModel& folding = parts[part] = *data;
      folding.verdicts = PartModel::targets;
      folding.assumed_tags = tags;
    }
    return parts;
  }

  // The tagger's cells come first, since it often runs alone and then copies only those.
  [[nodiscard]] Needs all_needs() const {
    Needs needs;
    for (const Part part : {Part::upos, Part::boundaries, Part::splits, Part::xpos, Part::moves,
                            Part::relations, Part::feats, Part::lemma, Part::ner}) {
      const PartModel* data = model_.find(part);
      if (data == nullptr) continue;
      if (folding_.contains(part)) Verdicts::add_needs(folding_.at(part), needs);
      if (folding_.contains(part) && part == Part::lemma) needs.spelling.emplace_back(kLemmaColumn);
      data->add_needs(needs);
    }
    return needs;
  }

  // Also leaves each word's likeliest label in `labels_` and in its record, for later parts.
  std::vector<i16> fold(const PartModel& part, const TableWriter& table) {
    const LabelTree& tree = part.tree.value();
    const Extractor extractor(part.templates, part.exact_templates, featurizer_, tree.deep());
    const Keys keys(extractor, records_.cells(), records_.offsets());
    const QuestionCells questions(featurizer_);
    const LabelCells label_cells(featurizer_, part.part, part.labels);
    const u32 verdict = featurizer_.column(verdict_column(part));
    const i32 margin = part.margins[0].empty() ? 0 : part.margins[0][part.folded_templates - 1];
    // Next to no common word is in doubt about being one word, so those rows would never be read.
    const bool keeps_rows = part.assumed_tags.empty() && !tree.deep() && part.part != Part::splits;
    std::vector<i16> rows(keeps_rows ? table.slots() * tree.width() : 0);
    std::vector<u32>& labels = labels_[part.part];
    for (size_t i = 0; i < positions_.size(); ++i) {
      u32* record = records_[positions_[i]];
      for (const std::string& tag : part.assumed_tags)
        record[featurizer_.column(assumed_column(tag))] = record[featurizer_.column(tag)];
      const bool by_upos = part.part == Part::feats && labels_.contains(Part::upos);
      u32 target = tree.start(by_upos ? labels_[Part::upos][i] : 0);
      i32 least_lead = kMaxMargin;
      record[verdict] = Verdict::cell(target, least_lead);
      while (!tree.is_label(target)) {
        questions.write(record, tree, tree.node(target));
        const std::vector<i16> scores =
            sum(part, tree.legal(tree.node(target)), keys, positions_[i]);
        least_lead = (std::min)(least_lead, lead_of(scores.data(), scores.size()));
        target = tree.branches(tree.node(target))[Scalar::best(scores.data(), scores.size())];
        // In a deep tree, it leads only as far as the default speed is sure.
        if (least_lead >= margin || !tree.deep())
          record[verdict] = Verdict::cell(target, least_lead);
        if (keeps_rows) std::ranges::copy(scores, &rows[table.slot(i) * scores.size()]);
      }
      label_cells.write(record, labels.emplace_back(target));
    }
    return rows;
  }

  static std::vector<i16> sum(const PartModel& part, const i16* legal, const Keys& keys,
                              u32 position) {
    const size_t width = part.weights.width;
    std::vector<i16> scores(legal, legal + width);
    for (size_t i = 0; i < part.folded_templates; ++i)
      part.weights.add_row(i, keys.key(i, position), scores.data());
    // What the illegal lanes gathered is noise, which would only spoil compression.
    for (size_t lane = 0; lane < width; ++lane)
      scores[lane] = legal[lane] == 0 ? scores[lane] : kIllegal;
    return scores;
  }

  std::string lemma_texts(const PartModel& part) {
    const Lemmatizer lemmatizer(part, featurizer_);
    const u32 cell = featurizer_.column(kLemmaColumn);
    std::string texts;
    std::map<std::string, size_t> starts;
    for (size_t i = 0; i < positions_.size(); ++i) {
      u32* record = records_[positions_[i]];
      const std::string lemma(
          doc_.view(lemmatizer.make(doc_, forms_[i], labels_[Part::lemma][i], record, scratch_)));
      record[cell] = 0;
      if (lemma.size() > 255 || texts.size() >= 1U << 24) continue;
      const auto [found, is_new] = starts.emplace(lemma, texts.size());
      if (is_new) texts += lemma;
      record[cell] = narrow(found->second << 8 | lemma.size());
    }
    return texts;
  }

  const Model& model_;
  std::map<Part, PartModel> folding_;
  Needs needs_;
  Featurizer featurizer_;
  Columns doc_;
  LemmaScript::Scratch scratch_;
  Records records_;
  std::map<Part, std::vector<u32>> labels_;
  std::vector<u64> keys_;
  std::vector<Span> forms_;
  std::vector<u32> positions_;
};

}  // namespace dynfeat::detail
