#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "dynfeat/train/learner.hpp"
#include "dynfeat/train/table_writer.hpp"

namespace dynfeat::detail {

// Calls visit(key, final weights) for each of a template's rows.
template <class Visit>
void each_final_row(Learner& learner, size_t stage, const Visit& visit) {
  std::vector<float> weights(learner.lanes());
  GrowingBlock& block = learner.block(stage);
  for (const GrowingBlock::Entry& entry : block.entries()) {
    if (entry.row == 0) continue;
    std::fill(weights.begin(), weights.end(), 0.0F);
    learner.add_final_weights(stage, block.row(entry), weights.data());
    visit(entry.key, weights);
  }
}

// Rounds the weights to int8 and writes them as Weights reads them. A row whose weights span less
// than `prune` steps is left out.
inline std::string freeze(Learner& learner, int prune) {
  float largest = 1e-6F;
  for (size_t stage = 0; stage < learner.active(); ++stage) {
    each_final_row(learner, stage, [&](u64 /*key*/, const std::vector<float>& weights) {
      for (const float weight : weights) {
        if (!std::isfinite(weight)) fail("training diverged; lower the rate");
        largest = (std::max)(largest, std::abs(weight));
      }
    });
  }
  const float unit = largest / 127;
  const size_t lanes = learner.lanes(), width = row_width(lanes);
  ByteWriter out;
  out.write(unit);
  out.write(narrow(lanes));
  out.write(narrow(learner.active()));
  for (size_t stage = 0; stage < learner.active(); ++stage) {
    std::vector<u64> keys;
    std::vector<i8> rows, row(lanes);
    each_final_row(learner, stage, [&](u64 key, const std::vector<float>& weights) {
      for (size_t i = 0; i < lanes; ++i)
        row[i] = static_cast<i8>(weights[i] / unit + std::copysign(0.5F, weights[i]));
      const auto [low, high] = std::minmax_element(row.begin(), row.end());
      if (*high - *low < prune) return;
      keys.push_back(key);
      rows.insert(rows.end(), row.begin(), row.end());
    });
    TableWriter(keys).write(out, width, [&](size_t i, char* to) {
      const u16 print = fingerprint(keys[i]);
      std::memcpy(to, &rows[i * lanes], lanes);
      std::memcpy(to + width - sizeof print, &print, sizeof print);
    });
  }
  return std::move(out.bytes);
}

}  // namespace dynfeat::detail
