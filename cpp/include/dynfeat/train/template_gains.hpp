// How much one more template would help a model, quickly enough to try many thousands.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/train/losses.hpp"

namespace dynfeat::detail {

// The template learns in one pass, on top of the model's scores. Each decision is scored before it
// is learned from, so no data need be held out.
class TemplateGains {
 public:
  // `scores`, `legal` and `gold` have a row for each decision, and `values` one for each attribute.
  TemplateGains(std::span<const float> scores, std::span<const u8> legal, std::span<const u8> gold,
                size_t lanes, std::span<const u16> values) {
    const size_t count = scores.size() / lanes;
    std::vector<size_t> kept;
    for (size_t i = 0; i < count; ++i) {
      Decision decision = reduced(&scores[i * lanes], &legal[i * lanes], &gold[i * lanes], lanes);
      if (decision.right > kEasy && i % kEasyOneIn != 0) continue;
      decision.weight = decision.right > kEasy ? kEasyOneIn : 1;
      if (i < count / kPracticeOneIn) {
        practice_ = kept.size() + 1;
      } else {
        loss_ -= static_cast<double>(decision.weight * std::log(decision.right));
      }
      decisions_.push_back(decision);
      kept.push_back(i);
    }
    for (size_t first = 0; first < values.size(); first += count) {
      std::vector<u16>& column = values_.emplace_back(kept.size());
      for (size_t i = 0; i < kept.size(); ++i) column[i] = values[first + kept[i]];
    }
  }

  // The share of the model's log loss that a template of these attributes would save.
  [[nodiscard]] double gain(const std::vector<u32>& attributes) const {
    const size_t count = decisions_.size(), slots = std::bit_ceil(8 * count + 1);
    std::vector<u32> places(count + kBlock);
    for (const u32 attribute : attributes) {
      const u16* column = values_.at(attribute).data();
      const auto multiplier = static_cast<u32>(scramble(attribute + 1)) | 1U;
      for (size_t i = 0; i < count; ++i) places[i] += column[i] * multiplier;
    }
    for (u32& place : places) place = static_cast<u32>((place * kOddA >> 32) & (slots - 1));
    std::vector<Weight> weights(slots + kMostLanes);
    std::array<Four, kBlock> likely{};
    double saved = 0;
    // A block is scored before any of it is learned, so a sentence learns little from itself.
    for (size_t first = 0; first < count; first += kBlock) {
      const size_t size = (std::min)(kBlock, count - first);
      double ratio = 1;
      for (size_t i = 0; i < size; ++i) {
        prefetch(&weights[places[first + i + kBlock]]);
        const Decision& decision = decisions_[first + i];
        auto own = static_cast<double>(predict(decision, &weights[places[first + i]], likely[i]));
        for (u32 power = 1; power < kEasyOneIn && decision.weight > 1; power *= 2) own *= own;
        ratio *= own;
      }
      saved += first >= practice_ ? std::log(ratio) : 0;
      for (size_t i = 0; i < size; ++i)
        learn(decisions_[first + i], likely[i], &weights[places[first + i]]);
    }
    return saved / (std::max)(loss_, 1.0);
  }

 private:
  static constexpr size_t kRivals = 4, kBlock = 32, kMostLanes = 1024;
  // Decisions that the model is sure of say little, so only some stand for all. The first ones,
  // when neither has learned much, do not count.
  static constexpr float kEasy = 0.97F;
  static constexpr u32 kEasyOneIn = 8, kPracticeOneIn = 4;

  using Four = std::array<float, kRivals>;
  // Only its likeliest lanes, with a right one among them.
  struct Decision {
    Four likely, gold;
    std::array<u16, kRivals> lanes;
    float right, weight;
  };
  struct Weight {
    float value = 0;
    float curvature = 4;  // it starts as a prior
  };

  static Decision reduced(const float* scores, const u8* legal, const u8* gold, size_t lanes) {
    Decision found{};
    Four best;
    best.fill(kImpossible);
    u16 right = 0;
    for (u16 lane = 0; lane < static_cast<u16>(lanes); ++lane) {
      if (legal[lane] == 0) continue;
      if (gold[lane] != 0 && (gold[right] == 0 || scores[lane] > scores[right])) right = lane;
      size_t at = kRivals;
      for (; at > 0 && scores[lane] > best[at - 1]; --at) {
        if (at == kRivals) continue;
        best[at] = best[at - 1];
        found.lanes[at] = found.lanes[at - 1];
      }
      if (at == kRivals) continue;
      best[at] = scores[lane];
      found.lanes[at] = lane;
    }
    if (scores[right] <= best.back() && std::ranges::count(found.lanes, right) == 0) {
      best.back() = scores[right];
      found.lanes.back() = right;
    }
    float sum = 0;
    for (size_t i = 0; i < kRivals; ++i) {
      found.gold[i] = best[i] > kImpossible ? static_cast<float>(gold[found.lanes[i]]) : 0;
      sum += found.likely[i] = best[i] > kImpossible ? exp_of_negative(best[i] - best[0]) : 0;
    }
    for (size_t i = 0; i < kRivals; ++i) found.right += found.gold[i] * (found.likely[i] /= sum);
    return found;
  }

  // Returns how many times likelier the row makes the right lanes.
  static float predict(const Decision& decision, const Weight* row, Four& likely) {
    constexpr float kMost = 8;
    float sum = 0, right = 0;
    for (size_t i = 0; i < kRivals; ++i) likely[i] = row[decision.lanes[i]].value;
    for (size_t i = 0; i < kRivals; ++i)
      likely[i] = decision.likely[i] * exp_of_negative((std::min)(likely[i] - kMost, 0.0F));
    for (const float one : likely) sum += one;
    for (size_t i = 0; i < kRivals; ++i) right += decision.gold[i] * (likely[i] /= sum);
    return (std::max)(right / decision.right, 0.05F);
  }

  // A Newton step for each weight by itself.
  static void learn(const Decision& decision, const Four& likely, Weight* row) {
    float right = 1e-30F;
    for (size_t i = 0; i < kRivals; ++i) right += decision.gold[i] * likely[i];
    const float share = 1 / right;
    for (size_t i = 0; i < kRivals; ++i) {
      const float slope = likely[i] * (1 - decision.gold[i] * share);
      Weight& weight = row[decision.lanes[i]];
      weight.curvature += decision.weight * std::abs(slope);
      weight.value -= decision.weight * slope / weight.curvature;
    }
  }

  std::vector<Decision> decisions_;
  std::vector<std::vector<u16>> values_;  // by attribute
  size_t practice_ = 0;
  double loss_ = 0;
};

}  // namespace dynfeat::detail
