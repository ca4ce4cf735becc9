#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/train/example.hpp"
#include "dynfeat/train/training_batch.hpp"

namespace dynfeat::detail {

// Turns labelled sentences into examples: one for each decision on the way to each word's label.
class LabellerExamples {
 public:
  LabellerExamples(const PartModel& layout, LabelTree tree, const WordTables& tables)
      : needs_(Needs::of(layout.part, layout.templates)),
        featurizer_(needs_, tables, Lexicon()),
        tree_(std::move(tree)),
        probes_(layout.templates, layout.exact_templates, featurizer_, tree_.deep()),
        label_cells_(featurizer_, layout.part, layout.labels),
        question_cells_(featurizer_),
        lanes_to_(tree_.nodes()) {
    // Branches lead onwards, so later nodes are complete before the earlier ones need them.
    for (u32 node = tree_.nodes(); node-- > 0;) {
      for (u32 lane = 0; lane < tree_.width(); ++lane) {
        if (tree_.legal(node)[lane] != 0) continue;
        const u32 target = tree_.branches(node)[lane];
        if (tree_.is_label(target)) {
          lanes_to_[node].emplace(target, lane);
        } else {
          for (const auto& [label, unused] : lanes_to_[tree_.node(target)])
            lanes_to_[node].emplace(label, lane);
        }
      }
    }
  }

  [[nodiscard]] const Needs& needs() const { return needs_; }

  // The sentences come in an order that the seed picks. The batch's labels are overwritten.
  template <class Learns>
  void give(Learns& learner, TrainingBatch& batch, u64 seed) const {
    Records& records = batch.records;
    for (const u32 number : Random(seed).permutation(records.sentences().size())) {
      const Span sentence = records.sentences()[number];
      u32 previous = kGiven;
      for (u32 position = sentence.start; position < sentence.end(); ++position) {
        u32 context = batch.gold[position].context;
        const bool first = position == sentence.start, last = position + 1 == sentence.end();
        if (tree_.chained()) context = !first ? tree_.context_after(previous, last) : last ? 1 : 0;
        previous =
            give_word(learner, records, position, tree_.start(context), batch.gold[position]);
        label_cells_.write(records[position], previous);
      }
    }
  }

 private:
  // Returns the label that later words see. Where labels constrain each other that is the right
  // one; elsewhere it is the learner's own, so that it learns to live with its mistakes.
  template <class Learns>
  u32 give_word(Learns& learner, Records& records, u32 position, u32 target, Gold gold) const {
    const Keys keys(probes_, records.cells(), records.offsets());
    std::array<u64, kMaxTemplates> values;
    while (!tree_.is_label(target)) {
      const u32 node = tree_.node(target);
      question_cells_.write(records[position], tree_, node);
      keys.all(position, values.data());
      const auto found = lanes_to_[node].find(gold.label);
      const bool known = found != lanes_to_[node].end();
      const std::span<const u32> right =
          known ? std::span(&found->second, 1) : std::span<const u32>();
      const Answer answer = learner.learn({values.data(), tree_.legal(node), right, gold.weight});
      target = tree_.branches(
          node)[known && (tree_.deep() || tree_.chained()) ? found->second : answer.predicted];
    }
    return target;
  }

  Needs needs_;
  Featurizer featurizer_;
  LabelTree tree_;
  Extractor probes_;
  LabelCells label_cells_;
  QuestionCells question_cells_;
  // For each node: from a label to the lane towards it.
  std::vector<std::unordered_map<u32, u32>> lanes_to_;
};

}  // namespace dynfeat::detail
