#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/train/examples.hpp"

namespace dynfeat::detail {

// Turns labelled sentences into lessons. A word's answers are its label (kGiven if unknown) and
// its context.
class LabellerTeacher {
 public:
  LabellerTeacher(Part part, const std::vector<Template>& templates, const WordTables& tables,
                  const std::vector<std::string_view>& labels, LabelTree tree)
      : needs_(Needs::of(part, templates)),
        featurizer_(needs_, tables, Lexicon()),
        tree_(std::move(tree)),
        probes_(resolve(templates, featurizer_, tree_.deep())),
        label_cells_(featurizer_, part, labels),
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
  [[nodiscard]] size_t templates() const { return probes_.size(); }

  template <class Student>
  void teach(Student& student, Examples& examples, std::span<const u32> sentences,
             float weight) const {
    Records records;
    for (const u32 number : sentences) {
      const std::span<const u32> answers = examples.copy(number, records);
      const Span sentence = records.sentences()[0];
      u32 previous = kGiven;
      for (u32 i = 0; i < sentence.size; ++i) {
        u32 context = answers[2 * size_t{i} + 1];
        const bool last = i + 1 == sentence.size;
        if (tree_.chained()) context = i > 0 ? tree_.context_after(previous, last) : last ? 1 : 0;
        previous = teach_word(student, records, sentence.start + i, tree_.start(context),
                              answers[2 * size_t{i}], weight);
        label_cells_.write(records[sentence.start + i], previous);
      }
    }
  }

 private:
  // Returns the label that later words see. Where labels constrain each other that is the right
  // one; elsewhere it is the student's own, so that it learns to live with its mistakes.
  template <class Student>
  u32 teach_word(Student& student, Records& records, u32 position, u32 target, u32 gold,
                 float weight) const {
    const Keys keys(probes_, records.cells(), records.offsets());
    std::array<u64, kMaxTemplates> values;
    while (!tree_.is_label(target)) {
      const u32 node = tree_.node(target);
      question_cells_.write(records[position], tree_, node);
      keys.all(position, values.data());
      const auto found = lanes_to_[node].find(gold);
      const bool known = found != lanes_to_[node].end();
      const std::span<const u32> right =
          known ? std::span(&found->second, 1) : std::span<const u32>();
      const Answer answer = student.learn({values.data(), tree_.legal(node), right, weight});
      target = tree_.branches(
          node)[known && (tree_.deep() || tree_.chained()) ? found->second : answer.predicted];
    }
    return target;
  }

  Needs needs_;
  Featurizer featurizer_;
  LabelTree tree_;
  std::vector<Probes> probes_;
  LabelCells label_cells_;
  QuestionCells question_cells_;
  std::vector<std::unordered_map<u32, u32>>
      lanes_to_;  // for each node: label -> the lane towards it
};

}  // namespace dynfeat::detail
