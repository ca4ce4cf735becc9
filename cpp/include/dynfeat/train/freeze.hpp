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
    // A short row has no room for a fourth weight. Only differences matter, so that is made 0.
    const float fourth =
        stage >= learner.exact() && weights.size() == kShortRow ? weights.back() : 0;
    for (float& weight : weights) weight -= fourth;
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

inline std::vector<u32> slots_of(Learner& learner) {
  std::vector<u32> slots(learner.active());
  for (size_t stage = 0; stage < slots.size(); ++stage) slots[stage] = learner.block(stage).slots();
  return slots;
}

inline void put_direct_row(const std::vector<i8>& weights, u64 key, u32 slots, i8* rows) {
  const size_t row_bytes = direct_row_bytes(weights.size());
  i8* row = rows + direct_slot(key, slots) * row_bytes;
  std::ranges::copy(weights, row);
  row[row_bytes - 1] = static_cast<i8>(short_fingerprint(key));
}

// The largest weight is so many `steps`. A row whose weights span less than `prune` is left out.
inline Section freeze_weights(Learner& learner, int steps, int prune) {
  learner.make_direct();
  float largest = 1e-6F;
  for (size_t stage = 0; stage < learner.active(); ++stage) {
    each_final_row(learner, stage, [&](u64 /*key*/, const std::vector<float>& weights) {
      for (const float weight : weights) largest = (std::max)(largest, std::abs(weight));
    });
  }
  const float scale = largest / static_cast<float>(std::clamp(steps, 1, 127));
  const size_t lanes = learner.lanes();
  const std::vector<u32> slots = slots_of(learner);
  std::vector<i8> row(lanes);
  const auto each_row = [&](size_t stage, const auto& visit) {
    each_final_row(learner, stage, [&](u64 key, const std::vector<float>& weights) {
      for (size_t i = 0; i < lanes; ++i) row[i] = to_int8(weights[i] / scale);
      if (spans(row, prune)) visit(key);
    });
  };
  const auto write_exact = [&](ByteWriter& out, size_t stage) {
    KeyedRows rows;
    each_row(stage, [&](u64 key) {
      rows.keys.push_back(key);
      rows.weights.insert(rows.weights.end(), row.begin(), row.end());
    });
    Weights::write_table(out, rows, lanes);
  };
  return Weights::write(scale, lanes, slots, write_exact, [&](size_t stage, i8* rows) {
    each_row(stage, [&](u64 key) { put_direct_row(row, key, slots[stage], rows); });
  });
}

// The base's weights for a key, with changes on the base's scale.
inline std::vector<i8> changed_row(const Weights& base, size_t stage, u64 key,
                                   std::vector<i8> steps) {
  const std::span<const i8> old = base.row(stage, key);
  for (size_t i = 0; i < old.size(); ++i) steps[i] = to_int8(static_cast<float>(steps[i] + old[i]));
  return steps;
}

// The base's exact tables as they are, and its direct blocks with the learner's changes.
inline Section freeze_base(Learner& learner, const Weights& base) {
  const size_t lanes = learner.lanes(), row_bytes = direct_row_bytes(lanes);
  const size_t old_last = direct_row_bytes(base.lanes) - 1;
  const std::vector<u32> slots = slots_of(learner);
  const auto write_exact = [&](ByteWriter& out, size_t stage) {
    base.write_wider(out, stage, lanes);
  };
  return Weights::write(base.scale, lanes, slots, write_exact, [&](size_t stage, i8* rows) {
    for (u32 slot = 0; slot < slots[stage]; ++slot) {
      std::copy_n(base.slot(stage, slot), (std::min)(size_t{base.lanes}, old_last),
                  rows + slot * row_bytes);
      rows[(slot + 1) * row_bytes - 1] = base.slot(stage, slot)[old_last];
    }
    std::vector<i8> steps(lanes);
    each_final_row(learner, stage, [&](u64 key, const std::vector<float>& changes) {
      for (size_t i = 0; i < lanes; ++i) steps[i] = to_int8(changes[i] / base.scale);
      if (!spans(steps, 1)) return;
      put_direct_row(changed_row(base, stage, key, steps), key, slots[stage], rows);
    });
  });
}

// The learner's changes to its base's exact tables. Rows that the base had added stay.
inline Section freeze_changes(Learner& learner, const Weights& base) {
  const size_t lanes = learner.lanes();
  return Weights::write_added(lanes, base.exact.size(), [&](size_t stage) {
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
      const std::vector<i8> row = changed_row(base, stage, key, steps);
      rows.keys.push_back(key);
      rows.weights.insert(rows.weights.end(), row.begin(), row.end());
    }
    return rows;
  });
}

inline Sections freeze(Learner& learner, Part part, int steps, int prune) {
  Sections sections;
  if (const Weights* base = learner.base()) {
    sections[section_name(part, "weights")] = freeze_base(learner, *base);
    if (!base->exact.empty())
      sections[section_name(part, "added")] = freeze_changes(learner, *base);
  } else {
    sections[section_name(part, "weights")] = freeze_weights(learner, steps, prune);
  }
  return sections;
}

}  // namespace dynfeat::detail
