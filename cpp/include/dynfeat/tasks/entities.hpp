// Entities. The labels are O and then, for each type, its B, I, L and U, so that only whole
// entities can be spelled.
#pragma once

#include "dynfeat/tasks/block.hpp"
#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

class EntityTagger final : public Step {
 public:
  EntityTagger(const PartModel& model, Scope scope, const Decider& decider)
      : model_(model),
        task_(task_of(model.part)),
        keeps_(scope.kept.contains(task_)),
        decider_(decider) {
    std::tie(table_, answer_cell_) = model.featurizer->candidates(model.part);
    std::vector<u32> starts{0}, singles{0};
    for (u32 begin = 1; begin + 3 < model.labels.size(); begin += 4) {
      starts.insert(starts.end(), {begin, begin + 3});
      singles.push_back(begin + 3);
    }
    const std::array outside{Candidates::append(starts, sets_), Candidates::append(singles, sets_)};
    after_.resize(model.labels.size(), outside);
    for (u32 begin = 1; begin + 3 < model.labels.size(); begin += 4) {
      after_[begin] =
          after_[begin + 1] = {Candidates::append(std::array{begin + 1, begin + 2}, sets_),
                               Candidates::append(std::array{begin + 2}, sets_)};
    }
  }

  void run(Block& block) const override {
    Records& records = block.records(*model_.featurizer, !model_.reads.empty());
    const auto is_wanted = [&](u32 number) {
      return !keeps_ || !block.sentences[number].has_any(task_);
    };
    block.spans.clear();
    for (const u32 number : block.order) {
      if (is_wanted(number)) block.spans.push_back(records.sentences()[number]);
    }
    label_runs(block.spans, records, Rules{*this, records}, decider_, block.boards[0]);
    const u32* const names = model_.names[index(task_)].data();
    for (const u32 number : block.order) {
      if (!is_wanted(number)) continue;
      const BlockSentence& from = block.sentences[number];
      const u32* const labels = &records.labels[records.sentences()[number].start];
      u32* const column = &from.doc->column(task_)[from.first_word()];
      for (u32 i = 0, size = from.size(); i < size; ++i) column[i] = names[labels[i]];
    }
  }

 private:
  struct Rules {
    const EntityTagger& tagger;
    Records& records;

    [[nodiscard]] DYNFEAT_INLINE Candidates open(Cursor& cursor) const {
      while (cursor.position() < cursor.end) {
        const u32 set = tagger.after_[cursor.previous][cursor.position() + 1 == cursor.end ? 1 : 0];
        const Candidates candidates(&tagger.sets_[set]);
        // Most words have never started an entity, and need no decision outside one.
        const bool is_plain =
            tagger.table_ != nullptr && candidates[0] == 0 &&
            tagger.table_->is_sure(records[cursor.position()][tagger.answer_cell_]);
        if (!is_plain && candidates.size() > 1) return candidates;
        assign(cursor, candidates[0]);
      }
      return {};
    }

    DYNFEAT_INLINE void assign(Cursor& cursor, u32 label) const {
      records[cursor.position()][kDecided] = static_cast<u16>(label + 1);
      records.labels[cursor.position()++] = cursor.previous = label;
    }
  };

  const PartModel& model_;
  Task task_;
  bool keeps_;
  const Decider& decider_;
  const CandidateTable* table_ = nullptr;
  u32 answer_cell_ = 0;
  std::vector<u32> sets_;
  // For each label, where the set that may follow it starts: within a sentence, and at its end.
  std::vector<std::array<u32, 2>> after_;
};

}  // namespace dynfeat::detail
