// One decision's scores again, slowly: for confidence, explanations and calibration.
#pragma once

#include "dynfeat/cascade/weights.hpp"

namespace dynfeat::detail {

class Replay {
 public:
  static constexpr size_t kNone = kMaxTemplates + 1;

  void start(const Weights& weights, Inputs inputs) {
    weights_ = &weights;
    inputs_ = inputs;
    rows_.clear();
    added_ = kNone;
  }

  // Each candidate's score after the stage, which is no earlier than the last one asked for. One
  // template's row may be left out.
  const std::vector<i32>& scores(size_t stage, Candidates candidates, size_t without = kNone) {
    scores_.clear();
    weights_->visit([&](const auto& weights) {
      if (added_ == kNone || without != kNone) {
        prefix_.assign(weights.row_width(), 0);
        added_ = 0;
      }
      for (; added_ < weights.templates_within(stage + 1); ++added_) {
        if (added_ == rows_.size()) rows_.push_back(weights.row(added_, inputs_));
        if (added_ != without) add(rows_[added_], weights.kLargestSum);
      }
      for (const u32 label : candidates)
        scores_.push_back(weights.score(stage, prefix_.data(), label));
      if (without != kNone) added_ = kNone;
    });
    return scores_;
  }

 private:
  void add(const i8* row, int largest) {
    for (i16& sum : prefix_) sum = static_cast<i16>(std::clamp(sum + *row++, ~largest, largest));
  }

  const Weights* weights_ = nullptr;
  Inputs inputs_{};
  std::vector<const i8*> rows_;
  std::vector<i16> prefix_;
  size_t added_ = kNone;  // how many rows it has, or kNone if it must start again
  std::vector<i32> scores_;
};

struct Choice {
  u32 index;
  i32 lead;
};

// The first of the best scores, and its lead over the best that is no ally of it.
template <class Allies>
Choice choice_among(std::span<const i32> scores, const Allies& are_allies) {
  const auto best = static_cast<u32>(std::ranges::max_element(scores) - scores.begin());
  i32 lead = std::numeric_limits<i32>::max();
  for (u32 i = 0; i < scores.size(); ++i) {
    if (!are_allies(i, best)) lead = (std::min)(lead, scores[best] - scores[i]);
  }
  return {best, lead};
}

}  // namespace dynfeat::detail
