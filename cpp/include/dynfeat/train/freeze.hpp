// From a learner's floats to a model's int8 weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "dynfeat/io/part_sections.hpp"
#include "dynfeat/train/learner.hpp"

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
    for (const float weight : weights) {
      if (!std::isfinite(weight)) fail("training diverged; lower the rate");
    }
    visit(entry.key, weights);
  }
}

inline i8 to_int8(float weight) {
  return static_cast<i8>(std::clamp(weight + std::copysign(0.5F, weight), -127.0F, 127.0F));
}

inline bool spans(const std::vector<i8>& row, int steps) {
  const auto [low, high] = std::minmax_element(row.begin(), row.end());
  return *high - *low >= steps;
}

// A row whose weights span less than `prune` steps is left out.
inline Section freeze_weights(Learner& learner, int prune) {
  float largest = 1e-6F;
  for (size_t stage = 0; stage < learner.active(); ++stage) {
    each_final_row(learner, stage, [&](u64 /*key*/, const std::vector<float>& weights) {
      for (const float weight : weights) largest = (std::max)(largest, std::abs(weight));
    });
  }
  const float scale = largest / 127;
  std::vector<i8> row(learner.lanes());
  return Weights::write(scale, row.size(), learner.active(), [&](size_t stage) {
    KeyedRows rows;
    each_final_row(learner, stage, [&](u64 key, const std::vector<float>& weights) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = to_int8(weights[i] / scale);
      if (!spans(row, prune)) return;
      rows.keys.push_back(key);
      rows.weights.insert(rows.weights.end(), row.begin(), row.end());
    });
    return rows;
  });
}

// The learner's weights are changes to its base's. Rows that the base had added stay.
inline Section freeze_changes(Learner& learner, const Weights& base) {
  const size_t lanes = learner.lanes();
  return Weights::write_added(lanes, base.blocks.size(), [&](size_t stage) {
    std::map<u64, std::vector<i8>> changes;
    const std::string_view keys = base.added.empty() ? "" : base.added[stage].keys;
    for (size_t at = 0; at < keys.size(); at += sizeof(u64))
      changes[load<u64>(&keys[at])].resize(lanes);
    std::vector<i8> change(lanes);
    each_final_row(learner, stage, [&](u64 key, const std::vector<float>& weights) {
      for (size_t i = 0; i < lanes; ++i) change[i] = to_int8(weights[i] / base.scale);
      if (spans(change, 1)) changes[key] = change;
    });
    KeyedRows rows;
    for (const auto& [key, steps] : changes) {
      const i8* old = base.row(stage, key);
      rows.keys.push_back(key);
      for (size_t i = 0; i < lanes; ++i)
        rows.weights.push_back(
            to_int8(static_cast<float>(steps[i] + (i < base.lanes ? old[i] : 0))));
    }
    return rows;
  });
}

inline Sections freeze(Learner& learner, Part part, int prune) {
  Sections sections;
  if (const Weights* base = learner.base()) {
    sections[section_name(part, "weights")] = base->write_wider(learner.lanes());
    sections[section_name(part, "added")] = freeze_changes(learner, *base);
  } else {
    sections[section_name(part, "weights")] = freeze_weights(learner, prune);
  }
  return sections;
}

}  // namespace dynfeat::detail
