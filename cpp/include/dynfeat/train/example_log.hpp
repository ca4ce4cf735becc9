// Stands in for a learner, and keeps the examples, for the search for an order of templates.
#pragma once

#include "dynfeat/cascade/linear.hpp"
#include "dynfeat/train/learner.hpp"

namespace dynfeat::detail {

class ExampleLog final : public Learner {
 public:
  // The search uses the linear readout, so where there are very many labels, some share a score.
  ExampleLog(std::vector<Probes> probes, size_t labels)
      : Learner({}), templates(std::move(probes)), scores((std::min)(labels, size_t{127})) {}

  void find_keys(Inputs inputs, Example& example) override {
    for (size_t i = 0; i < templates.size(); ++i)
      example.keys[i] = LinearWeights::key(templates[i], inputs);
  }

  // It answers rightly.
  Answer learn(const Example& example) override {
    const Question& question = example.question;
    if (question.rights > 0) {
      keys.insert(keys.end(), example.keys.begin(), example.keys.begin() + std::ssize(templates));
      const size_t first = legal.size();
      legal.resize(first + scores);
      right.resize(first + scores);
      for (size_t i = 0; const u32 label : question.labels) {
        legal[first + label % scores] = 1;
        if (i++ < question.rights) right[first + label % scores] = 1;
      }
    }
    return {question.labels[question.is_offered ? 0 : 1], question.labels[0]};
  }

  u32 best(std::span<const u32> candidates) override { return candidates[0]; }

  std::vector<Probes> templates;
  size_t scores;
  // A row for each example.
  std::vector<u32> keys;
  std::vector<u8> legal, right;
};

}  // namespace dynfeat::detail
