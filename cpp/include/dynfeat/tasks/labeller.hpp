// The sequence labeller. It gives each word what head start folding allows, then finishes the pass.
#pragma once

#include <algorithm>
#include <optional>

#include "dynfeat/tasks/label_pass.hpp"
#include "dynfeat/tasks/verdicts.hpp"

namespace dynfeat::detail {

class Labeller {
 public:
  Labeller(const PartModel& model, const LabelTree& tree, const Featurizer& featurizer,
           Cascade cascade, bool takes_verdicts)
      : plan_(model, tree, featurizer, std::move(cascade)) {
    if (model.verdicts == PartModel::none || !takes_verdicts) return;
    verdicts_.emplace(model, tree, featurizer, plan_.cascade.margins()[model.folded_templates - 1]);
  }

  [[nodiscard]] const PartModel& model() const { return plan_.model; }
  [[nodiscard]] const LabelCells& label_cells() const { return plan_.label_cells; }
  [[nodiscard]] const LabelTree& tree() const { return plan_.tree; }
  [[nodiscard]] const std::optional<Verdicts>& verdicts() const { return verdicts_; }

  // How many words away any template reads.
  [[nodiscard]] u32 reach() const { return Needs::of(model().part, model().templates).padding; }

  // The label that a word has wherever it stands, or kUnsure.
  static constexpr u32 kUnsure = Verdicts::kNone;
  [[nodiscard]] DYNFEAT_INLINE u32 sure_label(const u32* record) const {
    const u32 target = verdicts_ ? verdicts_->sure_target(record) : kUnsure;
    return plan_.tree.is_label(target) ? target : kUnsure;
  }

  void count_folded(size_t count, Tally& tally) const {
    tally.decisions += count;
    tally.rows += count;
    tally.templates += count * plan_.model.folded_templates;
  }

  // A chained tree finds its own contexts, and takes whole sentences as given or not.
  void run(Records& records, Contexts contexts, LabellerScratch& scratch, Trace* trace) const {
    LabelPass pass(plan_, records, scratch, trace);
    if (trace == nullptr && verdicts_) return run_folded(pass, *verdicts_, contexts);
    for (const Span sentence : records.sentences()) {
      for (u32 position = sentence.start, end = sentence.end(); position < end; ++position)
        pass.open(position, contexts[position], position + 1 == end);
    }
    pass.finish();
  }

  // Labels only the listed positions, each with its context. The others have their label cells.
  void run_listed(Records& records, std::span<const u32> positions, const u32* contexts,
                  LabellerScratch& scratch) const {
    LabelPass pass(plan_, records, scratch, nullptr);
    for (size_t i = 0; i < positions.size(); ++i)
      pass.open_at(positions[i], plan_.tree.start(contexts[i]));
    pass.finish();
  }

 private:
  // Without a branch: every word gets some label, and those whose label is no answer are listed.
  template <class LabelOf>
  DYNFEAT_INLINE size_t take_labels(LabelPass& pass, const LabelOf& label_of) const {
    const size_t width = pass.records.width(), cells = plan_.label_cells.cells();
    const u32 last_label = narrow(model().labels.size()) - 1;
    u32* const labels = pass.s.labels.data();
    u32* other = pass.s.open.data();
    for (const Span sentence : pass.records.sentences()) {
      const u32* record = pass.records[sentence.start];
      for (size_t at = sentence.start, end = sentence.end(); at < end; ++at, record += width) {
        const u32 label = label_of(record);
        labels[at] = (std::min)(label, last_label);
        *other = narrow(at);
        other += opaque(label > last_label);
      }
      for (size_t i = 0; i < cells; ++i) {
        const auto [cell, values] = plan_.label_cells.cell(i);
        u32* to = pass.records[sentence.start] + cell;
        for (size_t at = sentence.start, end = sentence.end(); at < end; ++at, to += width)
          *to = values[labels[at] * cells];
      }
    }
    return static_cast<size_t>(other - pass.s.open.data());
  }

  // Lists, in s.open, the words that their verdicts do not settle.
  size_t take_verdicts(LabelPass& pass, const Verdicts& verdicts, Contexts contexts,
                       size_t& folded) const {
    const bool chained = plan_.tree.chained();
    if (verdicts.has_targets() && !contexts.has_given && !chained) {
      if (verdicts.tags() == 0)
        return take_labels(pass, [verdicts](const u32* x) { return verdicts.label<0>(x); });
      if (verdicts.tags() <= 2)
        return take_labels(pass, [verdicts](const u32* x) { return verdicts.label<2>(x); });
    }
    size_t count = 0;
    for (const Span sentence : pass.records.sentences()) {
      for (u32 position = sentence.start, end = sentence.end(); position < end; ++position) {
        const u32 label = sure_label(pass.records[position]);
        if (contexts[position] == kGiven || (chained && position + 1 == end)) {
          pass.open(position, contexts[position], true);
          --folded;
        } else if (label == kUnsure) {
          pass.s.open[count++] = position;
        } else {
          plan_.label_cells.write(pass.records[position], pass.s.labels[position] = label);
        }
      }
    }
    return count;
  }

  // The verdict is in the word's record already, so a sure word touches no weights at all.
  void run_folded(LabelPass& pass, const Verdicts& verdicts, Contexts contexts) const {
    const LabelTree& tree = plan_.tree;
    LabellerScratch& s = pass.s;
    if (tree.chained()) std::fill_n(s.assumed_contexts.begin(), pass.records.size(), 0U);
    size_t folded = pass.records.words(), ahead = 0;
    const size_t others = take_verdicts(pass, verdicts, contexts, folded);
    for (size_t i = 0; i < others; ++i) {
      const u32 position = s.open[i];
      const u32* record = pass.records[position];
      const bool applies = verdicts.apply_to(record);
      if (applies && model().folded_rows != nullptr) {
        s.nodes[position] = tree.node(tree.start(0));
        prefetch(s.board.from[position] = model().folded_rows + size_t{record[0]} * tree.width());
        s.open[ahead++] = position;
        continue;
      }
      --folded;
      pass.open_at(position, applies && verdicts.is_sure(record) ? verdicts.target(record)
                                                                 : tree.start(contexts[position]));
    }
    count_folded(folded, s.board.tally);
    pass.finish(model().folded_templates, ahead);
  }

  LabelPlan plan_;
  std::optional<Verdicts> verdicts_;
};

}  // namespace dynfeat::detail
