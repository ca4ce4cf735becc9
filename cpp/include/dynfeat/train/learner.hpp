// The one trainer: online learning of a cascade's weights, a decision at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "dynfeat/linear/weights.hpp"
#include "dynfeat/simd/dispatch.hpp"
#include "dynfeat/train/example.hpp"
#include "dynfeat/train/growing_block.hpp"
#include "dynfeat/train/losses.hpp"
#include "dynfeat/train/random.hpp"

namespace dynfeat::detail {

struct LearnerSettings {
  bool hinge = false;           // else logistic
  bool dual_averaging = false;  // AdaGrad with L2 by RDA; else AdaGrad with averaged weights
  float margin = 8;    // learning stops at the first prefix where the right label leads by this
  float delta = 0.1F;  // added to AdaGrad's denominator
  float l2 = 0;
  float group_l1 = 0;   // the group lasso's penalty on each template; needs dual averaging
  float admission = 0;  // the summed gradient at which a feature gets a row
  u64 max_bytes = u64{700} << 20;  // then no feature gets a new row
  float dropout = 0;
  // For each template: its rate; and for the prefix that it ends, the weight of its loss and the
  // temperature of its scores. Static training has a loss on the last prefix alone.
  std::vector<float> rates, prefix_weights, temperatures;
  // The templates from `exact` on get direct blocks, with so many slots for each row that they have
  // by the time of `make_direct`.
  u32 exact = kMaxTemplates;
  float room = 3;
  // Where several lanes are right, this share of the target goes to the best of them, since the
  // cascade stops only when one lane leads.
  float decisiveness = 0;
  // A weight that the base has starts with this much in AdaGrad's denominator, as if the base's
  // data had been seen again. New features and labels learn at the full rate.
  float inertia = 0;
  // Only templates [frozen, active) learn, and later ones are not read.
  u32 frozen = 0;
  u32 active = kMaxTemplates;
};

class Learner {
 public:
  // With a `base`, which must outlive it, it learns changes to those weights.
  Learner(size_t lanes, LearnerSettings chosen, u64 seed, const Weights* base = nullptr)
      : settings(std::move(chosen)),
        lanes_(lanes),
        width_(round_up(lanes, kFloatBlock)),
        isa_(choose_isa()),
        base_(base),
        random_(seed),
        squared_norms_(templates()),
        steps_(templates()),
        scores_(width_),
        wrong_(width_),
        sum_(width_),
        gradients_(templates() * width_),
        moving_(width_ / kFloatBlock) {
    if (templates() < 1 || templates() > kMaxTemplates)
      fail("a task takes from 1 to ", kMaxTemplates, " templates, not ", templates());
    if (lanes < 1 || lanes > kMaxLanes)
      fail("a decision takes from 1 to ", kMaxLanes, " labels, not ", lanes);
    if (settings.temperatures.size() != templates() ||
        settings.prefix_weights.size() != templates())
      fail("expected a rate, a prefix weight and a temperature for each template");
    const auto pools = std::make_shared<GrowingBlock::Pools>();
    while (blocks_.size() < templates()) blocks_.emplace_back(3 * width_, pools);
    if (base == nullptr) return;
    if (base->templates != templates() || base->exact.size() != exact() || base->lanes > lanes)
      fail("the base's weights are for other templates or labels");
    const std::vector<u32> slots = base->slots();
    const size_t weights = direct_row_bytes(base->lanes) - 1;
    for (size_t stage = exact(); stage < templates(); ++stage) {
      std::vector<u8> taken(slots[stage]);
      for (u32 slot = 0; slot < slots[stage]; ++slot) {
        const i8* row = base->slot(stage, slot);
        taken[slot] =
            std::any_of(row, row + weights, [](i8 weight) { return weight != 0; }) ? 1 : 0;
      }
      blocks_[stage].make_direct(std::move(taken), [](const float* /*row*/) { return 0.0F; });
    }
  }

  LearnerSettings settings;

  [[nodiscard]] size_t lanes() const { return lanes_; }
  [[nodiscard]] size_t templates() const { return settings.rates.size(); }
  [[nodiscard]] size_t active() const {
    return std::clamp(size_t{settings.active}, size_t{1}, blocks_.size());
  }
  [[nodiscard]] size_t exact() const { return (std::min)(size_t{settings.exact}, templates()); }
  [[nodiscard]] const Weights* base() const { return base_; }
  [[nodiscard]] bool is_full() const { return bytes_ >= settings.max_bytes; }
  [[nodiscard]] GrowingBlock& block(size_t stage) { return blocks_[stage]; }

  // Of the last example, before it was learned from, as far as its templates were read.
  [[nodiscard]] std::span<const float> scores() const { return {scores_.data(), lanes_}; }

  Answer learn(const Example& example) {
    Answer answer{};
    dispatch(isa_, [&](auto /*primitives*/) DYNFEAT_INLINE_LAMBDA {
      const size_t reached = forward(example, answer);
      if (!example.gold.empty()) backward(example, reached);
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

  // Settles each direct block's size, and drops the rows that lose their slots. It is best done
  // well before the end, so that the other weights learn to do without those.
  void make_direct() {
    constexpr float kFewestSlots = 256, kMostBytes = 1 << 24;
    for (size_t stage = exact(); stage < templates(); ++stage) {
      GrowingBlock& block = blocks_[stage];
      if (block.slots() != 0) continue;
      // A small block's rows are all common, so it is given more room for each.
      const auto rows = static_cast<float>(block.rows());
      const float wanted = settings.room * (rows + 40 * std::sqrt(rows)) + kFewestSlots;
      const float slots =
          (std::min)(wanted, kMostBytes / static_cast<float>(direct_row_bytes(lanes_)));
      block.make_direct(std::vector<u8>(static_cast<size_t>(slots)), [this](const float* row) {
        return std::accumulate(row + width_, row + 2 * width_, 0.0F);
      });
    }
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

  // A checkpoint is a piece for each template, so that no copy of the whole is ever made.
  [[nodiscard]] Section write_state(size_t stage) const {
    ByteWriter out;
    out.write(random_);
    out.write(clock_);
    out.write(squared_norms_.at(stage));
    blocks_[stage].write(out);
    return std::move(out).section();
  }

  void read_state(size_t stage, ByteReader in) {
    in.version_up_to(1);
    std::memcpy(&random_, in.bytes(sizeof random_).data(), sizeof random_);
    clock_ = in.read<u64>();
    squared_norms_.at(stage) = in.read<double>();
    bytes_ -= blocks_[stage].bytes();
    blocks_[stage].read(in);
    bytes_ += blocks_[stage].bytes();
  }

 private:
  static constexpr size_t kLookAhead = 6;
  static constexpr float kWorthAnUpdate = 2e-3F;

  struct Step {
    float* row;
    bool dropped;
    bool has_gradient;
  };

  // A row is three arrays. The second is the sum of squared gradients. With dual averaging the
  // first is the sum of gradients; otherwise it is the weights, and the third serves their average.
  DYNFEAT_INLINE void add_weights(size_t stage, const float* __restrict row,
                                  float* __restrict scores, size_t count) const {
    if (!settings.dual_averaging) {
      for (size_t i = 0; i < count; ++i) scores[i] += row[i];
      return;
    }
    const float gain = settings.rates[stage] * group_share(stage);
    const float damping =
        settings.delta + settings.rates[stage] * settings.l2 * static_cast<float>(clock_);
    const float* squares = row + width_;
    for (size_t i = 0; i < count; ++i)
      scores[i] -= gain * row[i] / (damping + std::sqrt(squares[i]));
  }

  DYNFEAT_INLINE void add_base_weights(size_t stage, u64 key, float* scores) const {
    for (const i8 weight : base_->row(stage, key))
      *scores++ += base_->scale * static_cast<float>(weight);
  }

  void start_row(size_t stage, u64 key, float* row) {
    bytes_ += 3 * width_ * sizeof(float);
    if (base_ != nullptr && base_->has_row(stage, key))
      std::fill_n(row + width_, base_->lanes, settings.inertia * settings.inertia);
  }

  // Walks the prefixes up to i*, and keeps each one's gradient. Returns i*.
  DYNFEAT_INLINE size_t forward(const Example& example, Answer& answer) {
    const size_t count = active(), width = width_;
    float* scores = scores_.data();
    float* wrong = wrong_.data();
    for (size_t i = 0; i < width; ++i) {
      scores[i] = i < lanes_ && example.legal[i] == 0
                      ? (example.offsets != nullptr ? example.offsets[i] : 0)
                      : kImpossible;
      wrong[i] = 0;
    }
    for (const u32 lane : example.gold) wrong[lane] = kImpossible;
    Standing best{};
    size_t stage = 0;
    for (size_t found = 0; stage < count;) {
      if (stage == found) found = find_rows(example, stage, count);
      Step& step = steps_[stage];
      if (step.row != nullptr) add_weights(stage, step.row, scores, width);
      if (base_ != nullptr && !step.dropped) add_base_weights(stage, example.keys[stage], scores);
      const bool last = ++stage == count;
      const float share = last ? 1 : settings.prefix_weights[stage - 1];
      if (!last && (step.dropped || share == 0 || example.gold.empty())) continue;
      best = standing(scores, wrong, width, example.gold);
      if (example.gold.empty()) break;
      const float sharpness = 1 / settings.temperatures[stage - 1];
      float second = best.rival;
      for (const u32 lane : example.gold)
        second = lane != best.gold && settings.decisiveness > 0 ? (std::max)(second, scores[lane])
                                                                : second;
      if (sharpness * (scores[best.gold] - second) >= settings.margin) break;
      float* gradient = &gradients_[(stage - 1) * width];
      step.has_gradient = true;
      if (settings.hinge) {
        hinge_gradient(scores, wrong, width, best, example.weight * share, gradient);
      } else {
        logistic_gradient(scores, width, best, example.gold, sharpness, settings.decisiveness,
                          example.weight * share, gradient);
      }
    }
    const bool right = !example.gold.empty() && scores[best.gold] > best.rival;
    answer = {right ? best.gold : rival_lane(scores, wrong, best.rival), best.gold};
    return stage;
  }

  // Several templates at a time, so that their cache misses overlap. Returns where it stopped.
  DYNFEAT_INLINE size_t find_rows(const Example& example, size_t first, size_t count) {
    const size_t last = (std::min)(first + kLookAhead, count);
    const size_t next = (std::min)(last + kLookAhead, count);
    // A row's place is in its entry, so entries are asked for two turns early, and rows one.
    for (size_t stage = first == 0 ? 0 : next; stage < (std::min)(next + kLookAhead, count);
         ++stage)
      blocks_[stage].expect(example.keys[stage]);
    for (size_t stage = first == 0 ? 0 : last; stage < next; ++stage) {
      const GrowingBlock::Entry& entry = blocks_[stage].find(example.keys[stage]);
      float* const row = steps_[stage].row = entry.row != 0 ? blocks_[stage].row(entry) : nullptr;
      for (size_t i = 0; row != nullptr && i < width_; i += kCacheLine / sizeof(float))
        prefetch(row + i);
    }
    for (size_t stage = first; stage < last; ++stage) {
      Step& step = steps_[stage];
      const bool dropped =
          !example.gold.empty() && stage >= settings.frozen && random_.chance(settings.dropout);
      step = {dropped ? nullptr : step.row, dropped, false};
    }
    return last;
  }

  // Template j's gradient is the sum of those of prefixes j to i*.
  DYNFEAT_INLINE void backward(const Example& example, size_t reached) {
    constexpr float kWorthCounting = 2e-2F;
    const size_t width = width_;
    size_t moving = 0, asked = reached;
    float size = 0;
    float* sum = sum_.data();
    std::fill_n(sum, width, 0.0F);
    for (size_t stage = reached; stage-- > settings.frozen;) {
      Step& step = steps_[stage];
      if (step.has_gradient) {
        const float* gradient = &gradients_[stage * width];
        for (size_t i = 0; i < width; ++i) sum[i] += gradient[i];
        size = 0;
        for (const u32 lane : example.gold) size += (std::max)(-sum[lane], 0.0F);
        moving = find_moving_lanes(size);
      }
      if (size < kWorthAnUpdate) continue;
      // Scoring read only the first of a row's arrays.
      for (asked = (std::min)(asked, stage + 1); asked > 0 && asked + kLookAhead > stage;) {
        const float* row = steps_[--asked].row;
        for (size_t i = 0; i < moving && row != nullptr; ++i) {
          prefetch(row + width + moving_[i]);
          prefetch(row + 2 * width + moving_[i]);
        }
      }
      if (step.dropped) continue;
      if (step.row == nullptr && !is_full() &&
          (size >= kWorthCounting || settings.admission == 0)) {
        const bool in_base = base_ != nullptr && base_->has_row(stage, example.keys[stage]);
        step.row =
            blocks_[stage].add_evidence(example.keys[stage], size, settings.admission, in_base);
        if (step.row != nullptr) start_row(stage, example.keys[stage], step.row);
      }
      for (size_t i = 0; i < moving && step.row != nullptr; ++i) {
        float* lanes = step.row + moving_[i];
        update(stage, lanes, lanes + width, lanes + 2 * width, sum + moving_[i]);
      }
    }
    ++clock_;
  }

  // Few labels are ever in the running, so most blocks of a wide row need no update.
  DYNFEAT_INLINE size_t find_moving_lanes(float size) {
    const float least = (std::min)(kWorthAnUpdate, size / 16);
    size_t count = 0;
    for (size_t start = 0; start < width_; start += kFloatBlock) {
      u32 moves = 0;
#pragma GCC unroll 1
      for (size_t i = 0; i < kFloatBlock; ++i)
        moves |= std::abs(sum_[start + i]) >= least ? 1U : 0U;
      moving_[count] = start;
      count += moves;
    }
    return count;
  }

  DYNFEAT_INLINE void update(size_t stage, float* __restrict first, float* __restrict squares,
                             float* __restrict lagged, const float* __restrict gradient) {
    if (settings.dual_averaging) {
      for (size_t i = 0; i < kFloatBlock && settings.group_l1 != 0; ++i) {
        squared_norms_[stage] += static_cast<double>(gradient[i] * (2 * first[i] + gradient[i]));
      }
      for (size_t i = 0; i < kFloatBlock; ++i) {
        first[i] += gradient[i];
        squares[i] += gradient[i] * gradient[i];
      }
      return;
    }
    const float rate = settings.rates[stage], delta = settings.delta, l2 = settings.l2,
                now = static_cast<float>(clock_);
#pragma GCC unroll 1
    for (size_t i = 0; i < kFloatBlock; ++i) {
      const float slope = gradient[i] + l2 * first[i];
      squares[i] += slope * slope;
      const float change = -rate * slope / (delta + std::sqrt(squares[i]));
      first[i] += change;
      lagged[i] += now * change;
    }
  }

  size_t lanes_, width_;
  Isa isa_;
  const Weights* base_;
  Random random_;
  std::vector<GrowingBlock> blocks_;
  std::vector<double> squared_norms_;
  u64 clock_ = 0;
  size_t bytes_ = 0;
  // Of the present example. `wrong_` is kImpossible in the right lanes, to hide them.
  std::vector<Step> steps_;
  AlignedVector<float> scores_, wrong_, sum_, gradients_;
  std::vector<size_t> moving_;  // the first lanes of the blocks whose gradient counts
};

}  // namespace dynfeat::detail
