// Compiles eight templates to a few steps of vector arithmetic.
#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/base/groups.hpp"

namespace dynfeat::detail {

// One 16-bit value that one template of the group reads.
struct KeyTerm {
  u32 member;
  u32 anchor;
  i32 half;
  i16 multiplier;
};

// Greedy: each step takes the sixteen bytes that hold the most terms.
inline std::vector<KeyStep> compile_steps(std::vector<KeyTerm> terms) {
  std::ranges::stable_sort(terms, {}, &KeyTerm::half);
  // The step that starts at this term, and the terms that it leaves.
  const auto step_from = [&terms](const KeyTerm& first) {
    std::pair<KeyStep, std::vector<KeyTerm>> made{{{}, {}, first.anchor, 2 * first.half}, {}};
    auto& [step, others] = made;
    for (const KeyTerm& term : terms) {
      const auto place = static_cast<u32>(term.half - first.half);
      const size_t pair = 2 * size_t{term.member},
                   at = pair + (step.multipliers[pair] != 0 ? 1 : 0);
      if (term.anchor != first.anchor || place >= 8 || step.multipliers[at] != 0) {
        others.push_back(term);
        continue;
      }
      step.multipliers[at] = term.multiplier;
      step.picks[2 * at] = static_cast<u8>(2 * place);
      step.picks[2 * at + 1] = static_cast<u8>(2 * place + 1);
    }
    return made;
  };
  std::vector<KeyStep> steps;
  while (!terms.empty()) {
    auto best = step_from(terms[0]);
    for (const KeyTerm& first : terms) {
      auto other = step_from(first);
      if (other.second.size() < best.second.size()) best = std::move(other);
    }
    steps.push_back(best.first);
    terms = std::move(best.second);
  }
  return steps;
}

}  // namespace dynfeat::detail
