#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/features/keys.hpp"
#include "dynfeat/linear/cascade.hpp"

namespace dynfeat::detail {

// How far the best score is ahead of the second.
inline i32 lead_of(const i16* scores, size_t width) {
  i32 best = kIllegal, second = kIllegal;
  for (size_t lane = 0; lane < width; ++lane) {
    second = (std::max)(second, (std::min)(best, i32{scores[lane]}));
    best = (std::max)(best, i32{scores[lane]});
  }
  return best - second;
}

// A log of one part's decisions, for confidence, explanations and calibration.
struct Trace {
  struct Step {
    u32 position;  // of the word that the decision was about
    u32 node;      // of the label tree
    u32 lane;
    u32 templates_read;
    i32 lead;
    const i16* legal;
  };

  std::vector<Step> steps;
  // If set, each step also logs the keys of all templates, read or not, and its anchors.
  bool detailed = false;
  std::vector<u64> keys;
  std::vector<u32> anchors;

  void clear() {
    steps.clear();
    keys.clear();
    anchors.clear();
  }

  // Logs the board's settled decision number `i`.
  void add(const Scoreboard& board, size_t i, size_t width, Step step, const Keys& source) {
    const u32 decision = board.settled[i];
    step.lane = board.best[i];
    step.templates_read = board.templates_read[decision];
    step.lead = lead_of(&board.scores[decision * width], width);
    steps.push_back(step);
    if (!detailed) return;
    keys.resize(keys.size() + source.size());
    source.all(decision, &keys[keys.size() - source.size()]);
    for (u32 a = 0; a < source.anchors(); ++a) anchors.push_back(source.anchor(a, decision));
  }
};

}  // namespace dynfeat::detail
