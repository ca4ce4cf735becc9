// The one learner: online learning of a cascade's weights, a decision at a time.
//
//   for each prefix i, in order:
//     if the right label leads by the margin m: stop, and call this prefix i*
//     take the gradient of the loss on the prefix's scores
//   move template j's row by the sum of the gradients of prefixes j to i*
#pragma once

#include <vector>

#include "dynfeat/cascade/board.hpp"
#include "dynfeat/simd/dispatch.hpp"
#include "dynfeat/train/losses.hpp"
#include "dynfeat/train/random.hpp"

namespace dynfeat::detail {

struct LearnerSettings {
  bool hinge = false;  // else logistic
  float margin = 8;
  float dropout = 0;  // the share of the templates that an example goes without
  float decisiveness = 0;
  // For each stage: its rows' rate; and for the prefix that it ends, the weight of its loss and the
  // temperature of its scores. Static training has a loss on the last prefix alone.
  std::vector<float> rates, prefix_weights, temperatures;
  float delta = 0.1F;  // added to AdaGrad's denominator
  float l2 = 0;
  // A base's weight starts with this much in that denominator, as if its data had been seen again.
  float inertia = 0;
  // Only stages [frozen, active) learn, and later ones are not read.
  u32 frozen = 0, active = kMaxTemplates;

  // For the linear readout.
  bool dual_averaging = false;     // AdaGrad with L2 by RDA; else AdaGrad with averaged weights
  float group_l1 = 0;              // the group lasso's penalty; it needs dual averaging
  float admission = 0;             // the summed gradient at which a feature gets a row
  u64 max_bytes = u64{700} << 20;  // then no feature gets a new row

  // For the rectified readout.
  float readout_rate = 0;
  float noise = 0;      // how far the prefix is disturbed, where data is scarce
  float remaining = 1;  // the share of training that is to come. The rates fall with it
};

// Some candidates, with the right ones first. There may be no right one.
struct Question {
  std::vector<u32> labels;
  size_t rights = 0;
  bool is_offered = true;  // or else the right ones were added, and may not be predicted

  // If no candidate is right, the first of `rights` is added.
  void ask(std::span<const u32> candidates, std::span<const u32> right_labels) {
    labels.assign(candidates.begin(), candidates.end());
    rights = 0;
    for (u32& label : labels) {
      if (std::ranges::find(right_labels, label) != right_labels.end())
        std::swap(label, labels[rights++]);
    }
    is_offered = rights > 0 || right_labels.empty();
    if (is_offered) return;
    labels.insert(labels.begin(), right_labels[0]);
    rights = 1;
  }
};

struct Example {
  std::array<u32, kMaxTemplates> keys;
  Question question, sequel;
  float weight = 1;
};

struct Answer {
  u32 predicted, best_right;
};

class Learner {
 public:
  explicit Learner(LearnerSettings chosen) : settings(std::move(chosen)) {}
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  // Also asks for the first rows, so that several examples' cache misses can overlap.
  virtual void find_keys(Inputs inputs, Example& example) = 0;
  // By the scores from before it learned.
  virtual Answer learn(const Example& example) = 0;
  // By the last example's last prefix.
  virtual u32 best(std::span<const u32> candidates) = 0;

  LearnerSettings settings;
};

// `Rows` are one readout's weights as floats: LinearRows or RectifiedRows.
template <class Rows>
class LearnerOf final : public Learner {
 public:
  template <class... Shape>
  LearnerOf(LearnerSettings chosen, u64 seed, const Shape&... shape)
      : Learner(std::move(chosen)), random(seed), rows(settings, random, shape...) {
    if (settings.rates.size() != rows.stages() || settings.temperatures.size() != rows.stages() ||
        settings.prefix_weights.size() != rows.stages() || rows.stages() == 0)
      fail("expected a rate, a prefix weight and a temperature for each of ", rows.stages(),
           " stages");
  }

  void find_keys(Inputs inputs, Example& example) override {
    dispatch(isa_, [&]<class Simd>(Simd) DYNFEAT_INLINE_LAMBDA {
      rows.template find_keys<Simd>(inputs, example.keys.data());
    });
  }

  Answer learn(const Example& example) override {
    Answer answer{};
    dispatch(isa_, [&](auto /*primitives*/) DYNFEAT_INLINE_LAMBDA {
      const bool learns = example.question.rights > 0;
      const size_t last = std::clamp(size_t{settings.active}, size_t{1}, rows.stages()) - 1;
      rows.start(example.keys.data());
      for (stage_ = 0;; ++stage_) {
        const bool grew =
            rows.add(stage_, learns && stage_ >= settings.frozen ? settings.dropout : 0, random);
        const float weight =
            example.weight * (stage_ == last ? 1 : settings.prefix_weights[stage_]);
        if (stage_ != last && (!grew || weight == 0 || !learns)) continue;
        bool stops = true;
        for (const Question* question : {&example.sequel, &example.question})
          stops &= question->labels.empty() || put(*question, weight, answer);
        if (stops || stage_ == last) break;
      }
      if (learns) rows.update(stage_);
    });
    return answer;
  }

  u32 best(std::span<const u32> candidates) override {
    size_t found = 0;
    dispatch(isa_, [&](auto /*primitives*/)
                       DYNFEAT_INLINE_LAMBDA { found = Standing(scores_of(candidates), 0).wrong; });
    return candidates[found];
  }

  Random random;
  Rows rows;

 private:
  DYNFEAT_INLINE std::span<float> scores_of(std::span<const u32> labels) {
    grow(scores_, labels.size() + 8);
    rows.score(stage_, labels, scores_.data());
    return {scores_.data(), labels.size()};
  }

  // Returns whether the right label leads by the margin. If not, the rows are given the gradient.
  DYNFEAT_INLINE bool put(const Question& question, float weight, Answer& answer) {
    const std::span<float> scores = scores_of(question.labels);
    const Standing best(scores, question.rights);
    const bool has_wrong = best.wrong < scores.size();
    const float rival = has_wrong ? scores[best.wrong] : kImpossible;
    const bool is_right = question.rights > 0 && question.is_offered && scores[best.right] > rival;
    answer = {question.labels[is_right || !has_wrong ? best.right : best.wrong],
              question.labels[best.right]};
    const float sharpness = 1 / settings.temperatures[stage_];
    const float second = settings.decisiveness > 0 ? (std::max)(rival, best.second) : rival;
    if (question.rights == 0 || !has_wrong ||
        sharpness * (scores[best.right] - second) >= settings.margin)
      return true;
    if (settings.hinge) {
      hinge_gradient(scores, best, weight);
    } else {
      logistic_gradient(scores, question.rights, best, sharpness, settings.decisiveness, weight);
    }
    rows.take_gradient(stage_, question.labels, scores.data());
    return false;
  }

  Isa isa_ = choose_isa();
  size_t stage_ = 0;
  std::vector<float> scores_;
};

// Rounds to a stored weight.
inline i8 to_int8(float weight) {
  if (weight != weight)
    fail("training diverged; lower the rate");  // NOLINT(misc-redundant-expression)
  return static_cast<i8>(std::clamp(weight + (weight < 0 ? -0.5F : 0.5F), -127.0F, 127.0F));
}

}  // namespace dynfeat::detail
