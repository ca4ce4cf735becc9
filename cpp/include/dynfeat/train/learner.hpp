// The one trainer: online learning of a cascade's weights, a decision at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "dynfeat/linear/weights.hpp"
#include "dynfeat/simd/dispatch.hpp"
#include "dynfeat/train/growing_block.hpp"
#include "dynfeat/train/losses.hpp"
#include "dynfeat/train/random.hpp"

namespace dynfeat::detail {

struct LearnerSettings {
  bool hinge = false;           // else logistic
  bool dual_averaging = false;  // AdaGrad with L2 by RDA; else AdaGrad with averaged weights
  float margin = 8;  // learning stops at the first prefix where the right label leads by this
  float rate = 0.3F;
  float delta = 0.1F;  // added to AdaGrad's denominator
  float l2 = 0;
  float group_l1 = 0;  // the group lasso's penalty on each template; needs dual averaging
  float dropout = 0;
  float prefix_weight = 1;  // of every prefix's loss but the last
  float admission = 0;      // the summed gradient at which a feature gets a row
  // Most decisions stop early, so the first templates must do the work of many. Template i's rate
  // is raised by rate_boost / i of itself, and prefix i's weight by weight_boost / i.
  float rate_boost = 0;
  float weight_boost = 0;
  // Prefixes before this have no loss; set to the last one, it gives static training.
  u32 first_prefix = 0;
  // Only templates [frozen, active) learn, and later ones are not read.
  u32 frozen = 0;
  u32 active = kMaxTemplates;
};

struct Lesson {
  const u64* keys;  // one for each template
  const i16* legal;
  std::span<const u32> gold;  // empty to predict without learning
  float weight = 1;
  const float* offsets = nullptr;  // scores from elsewhere to start with
};

struct Answer {
  u32 predicted;
  u32 best_gold;
};

class Learner {
 public:
  Learner(size_t templates, size_t lanes, const LearnerSettings& chosen, u64 seed)
      : settings(chosen),
        lanes_(lanes),
        width_(round_up(lanes, kFloatBlock)),
        isa_(choose_isa()),
        random_(seed),
        blocks_(templates, GrowingBlock(3 * width_)),
        squared_norms_(templates),
        steps_(templates),
        scores_(width_),
        wrong_(width_),
        sum_(width_),
        gradients_(templates * width_) {
    if (templates < 1 || templates > kMaxTemplates)
      fail("a task takes from 1 to ", kMaxTemplates, " templates, not ", templates);
    if (lanes < 1 || lanes > kMaxLanes)
      fail("a decision takes from 1 to ", kMaxLanes, " labels, not ", lanes);
  }

  LearnerSettings settings;

  [[nodiscard]] size_t lanes() const { return lanes_; }
  [[nodiscard]] size_t templates() const { return blocks_.size(); }
  [[nodiscard]] size_t active() const {
    return std::clamp(size_t{settings.active}, size_t{1}, blocks_.size());
  }
  [[nodiscard]] GrowingBlock& block(size_t stage) { return blocks_[stage]; }

  Answer learn(const Lesson& lesson) {
    Answer answer{};
    dispatch(isa_, [&](auto /*primitives*/) DYNFEAT_INLINE_LAMBDA {
      const size_t reached = forward(lesson, answer);
      if (!lesson.gold.empty()) backward(lesson, reached);
    });
    return answer;
  }

  // Adds the weights that a saved model would have.
  void add_final_weights(size_t stage, const float* row, float* scores) const {
    add_weights(stage, row, scores, lanes_);
    if (settings.dual_averaging || clock_ == 0) return;
    for (size_t i = 0; i < lanes_; ++i)
      scores[i] -= row[2 * width_ + i] / static_cast<float>(clock_);
  }

  // Makes the averaged weights the current ones, and starts the average anew.
  void restart_average() {
    if (settings.dual_averaging || clock_ == 0) return;
    for (GrowingBlock& block : blocks_) {
      for (const GrowingBlock::Entry& entry : block.entries()) {
        if (entry.row == 0) continue;
        float* row = block.row(entry);
        for (size_t i = 0; i < width_; ++i)
          row[i] -= row[2 * width_ + i] / static_cast<float>(clock_);
        std::fill_n(row + 2 * width_, width_, 0.0F);
      }
    }
    clock_ = 0;
  }

  // The share of a template's weights that the group lasso leaves; zero once it is removed.
  [[nodiscard]] float group_share(size_t stage) const {
    if (settings.group_l1 == 0) return 1;
    const double penalty = static_cast<double>(settings.group_l1) * static_cast<double>(clock_);
    const double norm = std::sqrt((std::max)(squared_norms_[stage], 0.0));
    return norm > penalty ? static_cast<float>(1 - penalty / norm) : 0;
  }

 private:
  static constexpr size_t kMaxBytes = size_t{700} << 20;  // then no feature gets a new row
  static constexpr size_t kLookAhead = 6;

  struct Step {
    float* row;
    bool dropped;
    bool has_gradient;
  };

  static float boosted(float boost, size_t stage) {
    return 1 + boost / static_cast<float>(stage + 1);
  }

  // A row is three arrays. The second is the sum of squared gradients. With dual averaging the
  // first is the sum of gradients; otherwise it is the weights, and the third serves their average.
  DYNFEAT_INLINE void add_weights(size_t stage, const float* __restrict row,
                                  float* __restrict scores, size_t count) const {
    if (!settings.dual_averaging) {
      for (size_t i = 0; i < count; ++i) scores[i] += row[i];
      return;
    }
    const float gain = settings.rate * group_share(stage);
    const float damping = settings.delta + settings.rate * settings.l2 * static_cast<float>(clock_);
    const float* squares = row + width_;
    for (size_t i = 0; i < count; ++i)
      scores[i] -= gain * row[i] / (damping + std::sqrt(squares[i]));
  }

  // Walks the prefixes up to i*, and keeps each one's gradient. Returns i*.
  DYNFEAT_INLINE size_t forward(const Lesson& lesson, Answer& answer) {
    const size_t count = active(), width = width_;
    float* scores = scores_.data();
    float* wrong = wrong_.data();
    for (size_t i = 0; i < width; ++i) {
      scores[i] = i < lanes_ && lesson.legal[i] == 0
                      ? (lesson.offsets != nullptr ? lesson.offsets[i] : 0)
                      : kImpossible;
      wrong[i] = 0;
    }
    for (const u32 lane : lesson.gold) wrong[lane] = kImpossible;
    Standing best{};
    size_t stage = 0;
    for (size_t found = 0; stage < count;) {
      if (stage == found) found = find_rows(lesson, stage, count);
      Step& step = steps_[stage];
      if (step.row != nullptr) add_weights(stage, step.row, scores, width);
      const bool last = ++stage == count;
      if (!last && (step.dropped || stage <= settings.first_prefix || lesson.gold.empty()))
        continue;
      best = standing(scores, wrong, width, lesson.gold);
      if (lesson.gold.empty() || scores[best.gold] - best.rival >= settings.margin) break;
      const float weight = lesson.weight * (last ? 1
                                                 : settings.prefix_weight *
                                                       boosted(settings.weight_boost,
                                                               stage - 1 - settings.first_prefix));
      float* gradient = &gradients_[(stage - 1) * width];
      step.has_gradient = true;
      if (settings.hinge) {
        hinge_gradient(scores, wrong, width, best, weight, gradient);
      } else {
        logistic_gradient(scores, width, best, lesson.gold, weight, gradient);
      }
    }
    const bool right = !lesson.gold.empty() && scores[best.gold] > best.rival;
    answer = {right ? best.gold : rival_lane(scores, wrong, best.rival), best.gold};
    return stage;
  }

  // Several templates at a time, so that their cache misses overlap. Returns where it stopped.
  DYNFEAT_INLINE size_t find_rows(const Lesson& lesson, size_t first, size_t count) {
    const size_t last = (std::min)(first + kLookAhead, count);
    for (size_t stage = first == 0 ? 0 : last; stage < (std::min)(last + kLookAhead, count);
         ++stage) {
      blocks_[stage].expect(lesson.keys[stage]);
    }
    for (size_t stage = first; stage < last; ++stage) {
      Step& step = steps_[stage];
      step = {nullptr,
              !lesson.gold.empty() && stage >= settings.frozen && random_.chance(settings.dropout),
              false};
      if (step.dropped) continue;
      const GrowingBlock::Entry& entry = blocks_[stage].find(lesson.keys[stage]);
      if (entry.row == 0) continue;
      step.row = blocks_[stage].row(entry);
      for (size_t i = 0; i < width_; i += kCacheLine / sizeof(float)) prefetch(step.row + i);
    }
    return last;
  }

  // Template j's gradient is the sum of those of prefixes j to i*.
  DYNFEAT_INLINE void backward(const Lesson& lesson, size_t reached) {
    constexpr float kWorthAnUpdate = 2e-3F, kWorthCounting = 2e-2F;
    const size_t width = width_;
    float* sum = sum_.data();
    std::fill_n(sum, width, 0.0F);
    for (size_t stage = reached; stage-- > settings.frozen;) {
      Step& step = steps_[stage];
      if (step.has_gradient) {
        const float* gradient = &gradients_[stage * width];
        for (size_t i = 0; i < width; ++i) sum[i] += gradient[i];
      }
      float size = 0;
      for (const u32 lane : lesson.gold) size -= sum[lane];
      if (step.dropped || size < kWorthAnUpdate) continue;
      if (step.row == nullptr && bytes_ < kMaxBytes &&
          (size >= kWorthCounting || settings.admission == 0)) {
        step.row = blocks_[stage].add_evidence(lesson.keys[stage], size, settings.admission);
        if (step.row != nullptr) bytes_ += 3 * width * sizeof(float);
      }
      if (step.row != nullptr) update(stage, step.row, step.row + width, step.row + 2 * width, sum);
    }
    ++clock_;
  }

  DYNFEAT_INLINE void update(size_t stage, float* __restrict first, float* __restrict squares,
                             float* __restrict lagged, const float* __restrict gradient) {
    const size_t width = width_;
    if (settings.dual_averaging) {
      for (size_t i = 0; i < width && settings.group_l1 != 0; ++i) {
        squared_norms_[stage] += static_cast<double>(gradient[i] * (2 * first[i] + gradient[i]));
      }
      for (size_t i = 0; i < width; ++i) {
        first[i] += gradient[i];
        squares[i] += gradient[i] * gradient[i];
      }
      return;
    }
    const float rate = settings.rate * boosted(settings.rate_boost, stage), delta = settings.delta,
                l2 = settings.l2, now = static_cast<float>(clock_);
    for (size_t i = 0; i < width; ++i) {
      const float slope = gradient[i] + l2 * first[i];
      squares[i] += slope * slope;
      const float change = -rate * slope / (delta + std::sqrt(squares[i]));
      first[i] += change;
      lagged[i] += now * change;
    }
  }

  size_t lanes_, width_;
  Isa isa_;
  Random random_;
  std::vector<GrowingBlock> blocks_;
  std::vector<double> squared_norms_;
  u64 clock_ = 0;
  size_t bytes_ = 0;
  // Of the present lesson. `wrong_` is kImpossible in the right lanes, to hide them.
  std::vector<Step> steps_;
  AlignedVector<float> scores_, wrong_, sum_, gradients_;
};

}  // namespace dynfeat::detail
