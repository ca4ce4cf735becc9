// The sequence labeller. It gives each word what head start folding allows, then finishes the pass.
#pragma once

#include <algorithm>

#include "dynfeat/tasks/label_pass.hpp"
#include "dynfeat/tasks/recent_answers.hpp"

namespace dynfeat::detail {

struct LabellerScratch : PassScratch {
  RecentAnswers recent;
};

class Labeller {
 public:
  Labeller(const PartModel& model, const LabelTree& tree, const Featurizer& featurizer,
           Cascade cascade)
      : plan_(model, tree, featurizer, std::move(cascade)),
        own_templates_(plan_, featurizer),
        verdict_(model.has_verdicts && !tree.is_label(tree.start(0))
                     ? featurizer.column(verdict_column(model.part))
                     : 0) {}

  [[nodiscard]] const PartModel& model() const { return plan_.model; }
  [[nodiscard]] const LabelCells& label_cells() const { return plan_.label_cells; }

  // How many words away any template reads.
  [[nodiscard]] u32 reach() const { return Needs::of(model().part, model().templates).padding; }

  // The label that a word has wherever it stands, or kUnsure.
  static constexpr u32 kUnsure = ~0U;
  [[nodiscard]] DYNFEAT_INLINE u32 sure_label(const u32* record) const {
    if (verdict_ == 0 || record[0] == Records::kUnlisted) return kUnsure;
    const LabelTree& tree = plan_.tree;
    const u32 verdict = record[verdict_];
    if (static_cast<i32>(verdict >> 16) < plan_.cascade.margin(plan_.model.folded_templates - 1))
      return kUnsure;
    return tree.branches(tree.node(tree.start(0)))[(std::min)(verdict & 0xFFFFU, tree.width() - 1)];
  }

  void count_folded(size_t count, Tally& tally) const {
    tally.decisions += count;
    tally.rows += count;
    tally.templates += count * plan_.model.folded_templates;
  }

  // `contexts`, by position, may be null for all zeros. A chained tree finds its own, and
  // takes whole sentences as given or not.
  void run(Records& records, const u32* contexts, LabellerScratch& scratch, Trace* trace) const {
    LabelPass pass(plan_, records, scratch, trace);
    if (trace == nullptr && verdict_ != 0) return run_folded(pass, contexts);
    if (trace == nullptr && own_templates_.read_tags())
      return own_templates_.run(pass, contexts, scratch.recent);
    for (const Span sentence : records.sentences()) {
      for (u32 position = sentence.start, end = sentence.end(); position < end; ++position)
        pass.open(position, contexts != nullptr ? contexts[position] : 0, position + 1 == end);
    }
    pass.finish();
  }

 private:
  // The verdict is in the word's record already, so a sure word touches no weights at all.
  void run_folded(LabelPass& pass, const u32* contexts) const {
    const LabelTree& tree = plan_.tree;
    const u32 node = tree.node(tree.start(0)), lanes = tree.width(), cell = verdict_;
    const u32* const branches = tree.branches(node);
    const size_t templates = plan_.model.folded_templates, width = pass.records.width();
    const i32 margin = plan_.cascade.margin(templates - 1);
    u32* const labels = pass.s.labels.data();
    u32* const unsure = pass.s.open.data();
    std::fill_n(pass.s.assumed_contexts.begin(), pass.records.size(), 0U);
    size_t count = 0, folded = pass.records.words();
    for (const Span sentence : pass.records.sentences()) {
      const u32 end = sentence.end(), plain_end = end - (tree.chained() ? 1 : 0);
      u32* record = pass.records[sentence.start];
      for (u32 position = sentence.start; position < end; ++position, record += width) {
        const u32 context = contexts != nullptr ? contexts[position] : 0;
        if (context != 0 || position == plain_end || record[0] == Records::kUnlisted) {
          pass.open(position, context, position + 1 == end);
          --folded;
          continue;
        }
        const u32 verdict = record[cell];
        const u32 label = labels[position] = branches[(std::min)(verdict & 0xFFFFU, lanes - 1)];
        plan_.label_cells.write(record, label);
        unsure[count] = position;
        count += opaque(static_cast<i32>(verdict >> 16) < margin);
      }
    }
    Scoreboard& board = pass.s.board;
    if (plan_.model.folded_rows == nullptr) {
      for (; count > 0; --folded) pass.open_at(unsure[--count], tree.start(0));
    }
    for (size_t i = 0; i < count; ++i) {
      pass.s.nodes[unsure[i]] = node;
      prefetch(board.from[unsure[i]] =
                   plan_.model.folded_rows + size_t{pass.records[unsure[i]][0]} * lanes);
    }
    count_folded(folded, board.tally);
    pass.finish(templates, count);
  }

  LabelPlan plan_;
  OwnTemplates own_templates_;
  u32 verdict_;  // its cell, or 0
};

}  // namespace dynfeat::detail
