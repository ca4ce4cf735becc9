#pragma once

#include <span>
#include <vector>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

// One decision to learn from.
struct Example {
  const u64* keys;  // one for each template
  const i16* legal;
  std::span<const u32> gold;  // the right lanes; empty to predict without learning
  float weight = 1;
  const float* offsets = nullptr;  // scores from elsewhere to start with
};

struct Answer {
  u32 predicted;
  u32 best_gold;
};

// Takes a Learner's place to write examples down, for searches that fit many models to them.
struct ExampleLog {
  size_t templates, lanes;
  std::vector<u64> keys{};
  std::vector<u8> legal{}, gold{};

  Answer learn(const Example& example) {
    u32 first_legal = 0;
    while (example.legal[first_legal] != 0) ++first_legal;
    if (example.gold.empty()) return {first_legal, first_legal};
    keys.insert(keys.end(), example.keys, example.keys + templates);
    for (size_t i = 0; i < lanes; ++i) legal.push_back(example.legal[i] == 0 ? 1 : 0);
    gold.resize(legal.size());
    for (const u32 lane : example.gold) gold[gold.size() - lanes + lane] = 1;
    return {example.gold[0], example.gold[0]};
  }
};

}  // namespace dynfeat::detail
