// The linear readout's weights during training.
#pragma once

#include <cmath>

#include "dynfeat/cascade/linear.hpp"
#include "dynfeat/train/growing_block.hpp"
#include "dynfeat/train/learner.hpp"

namespace dynfeat::detail {

class LinearRows {
 public:
  // It starts from the `base`, if there is one, whose labels must be the first.
  LinearRows(const LearnerSettings& settings, Random& /*random*/, std::vector<Probes> templates,
             size_t scores, const LinearWeights* base)
      : settings_(settings),
        templates_(std::move(templates)),
        scores_(scores),
        width_(round_up(scores, kBlock)),
        squared_norms_(stages()),
        steps_(stages()),
        prefix_(width_),
        sum_(width_),
        gradients_(stages() * width_),
        moving_(width_ / kBlock) {
    if (stages() > kMaxTemplates || scores - 1 >= LinearWeights::kMostScores)
      fail("the linear readout takes up to ", kMaxTemplates, " templates and ",
           LinearWeights::kMostScores, " labels");
    const auto pools = std::make_shared<GrowingBlock::Pools>();
    while (blocks_.size() < stages()) blocks_.emplace_back(3 * width_, pools);
    if (base != nullptr) copy(*base);
  }

  [[nodiscard]] size_t stages() const { return templates_.size(); }
  [[nodiscard]] size_t scores() const { return scores_; }
  [[nodiscard]] bool is_full() const { return bytes_ >= settings_.max_bytes; }
  // Of the last example, before it was learned from.
  [[nodiscard]] std::span<const float> prefix() const { return {prefix_.data(), scores_}; }
  // What the next example's prefix starts from, in place of zeros.
  const float* offsets = nullptr;

  template <class Simd>
  DYNFEAT_INLINE void find_keys(Inputs inputs, u32* keys) const {
    for (size_t i = 0; i < stages(); ++i) keys[i] = LinearWeights::key(templates_[i], inputs);
    for (size_t i = 0; i < (std::min)(stages(), 2 * kLookAhead); ++i) blocks_[i].expect(keys[i]);
  }

  DYNFEAT_INLINE void start(const u32* keys) {
    keys_ = keys;
    std::ranges::fill(prefix_, 0.0F);
    if (offsets != nullptr) std::copy_n(offsets, scores_, prefix_.begin());
    for (size_t stage = 0; stage < kLookAhead; ++stage) find_row(stage);
  }

  // Returns whether the template was used.
  DYNFEAT_INLINE bool add(size_t stage, float dropout, Random& random) {
    find_row(stage + kLookAhead);
    Step& step = steps_[stage];
    step.dropped = dropout > 0 && random.chance(dropout);
    if (step.row != nullptr && !step.dropped) add_weights(stage, step.row, prefix_.data(), width_);
    return !step.dropped;
  }

  DYNFEAT_INLINE void score(size_t /*stage*/, std::span<const u32> labels, float* scores) const {
    for (const u32 label : labels) *scores++ = prefix_[label];
  }

  DYNFEAT_INLINE void take_gradient(size_t stage, std::span<const u32> labels,
                                    const float* gradient) {
    float* const own = &gradients_[stage * width_];
    std::fill_n(own, width_, 0.0F);
    for (const u32 label : labels) own[label] = *gradient++;
    steps_[stage].has_gradient = true;
  }

  DYNFEAT_INLINE void update(size_t last) {
    constexpr float kWorthCounting = 2e-2F;
    size_t moving = 0;
    float size = 0;
    std::ranges::fill(sum_, 0.0F);
    for (size_t stage = last + 1; stage-- > settings_.frozen;) {
      Step& step = steps_[stage];
      if (step.has_gradient) std::tie(size, moving) = add_gradient(stage);
      if (size < kWorthAnUpdate || step.dropped) continue;
      // Scoring read only the first of a row's arrays.
      const float* const later = steps_[stage - (std::min)(stage, kLookAhead)].row;
      for (size_t i = 0; i < moving && later != nullptr; ++i) {
        prefetch(later + width_ + moving_[i]);
        prefetch(later + 2 * width_ + moving_[i]);
      }
      if (step.row == nullptr && !is_full() &&
          (size >= kWorthCounting || settings_.admission == 0)) {
        step.row = blocks_[stage].add_evidence(keys_[stage], size, settings_.admission);
        bytes_ += step.row != nullptr ? 3 * width_ * sizeof(float) : 0;
      }
      for (size_t i = 0; i < moving && step.row != nullptr; ++i) {
        float* const some = step.row + moving_[i];
        update(stage, some, some + width_, some + 2 * width_, &sum_[moving_[i]]);
      }
    }
    ++clock_;
  }

  // Adds the weights that a saved model would have.
  void add_final_weights(size_t stage, u32 key, float* scores) {
    const float* const row = blocks_[stage].row(key);
    if (row == nullptr) return;
    add_weights(stage, row, scores, scores_);
    for (size_t i = 0; i < scores_ && !settings_.dual_averaging && clock_ != 0; ++i)
      scores[i] -= row[2 * width_ + i] / static_cast<float>(clock_);
  }

  // Makes the averaged weights the current ones, and starts the average anew.
  void restart_average() {
    if (settings_.dual_averaging || clock_ == 0) return;
    for (GrowingBlock& block : blocks_) {
      block.each_row([this](u32 /*key*/, float* row) {
        for (size_t i = 0; i < width_; ++i)
          row[i] -= std::exchange(row[2 * width_ + i], 0.0F) / static_cast<float>(clock_);
      });
    }
    clock_ = 0;
  }

  // The share of a template's weights that the group lasso leaves; zero once it is removed.
  [[nodiscard]] float group_share(size_t stage) const {
    if (settings_.group_l1 == 0) return 1;
    const double penalty = static_cast<double>(settings_.group_l1) * static_cast<double>(clock_);
    const double norm = std::sqrt((std::max)(squared_norms_.at(stage), 0.0));
    return norm > penalty ? static_cast<float>(1 - penalty / norm) : 0;
  }

  // The largest weight becomes 127. A row whose weights hardly differ is left out.
  Section freeze() {
    std::vector<float> weights(scores_), units;
    const auto each_row = [&](size_t stage, const auto& visit) {
      blocks_[stage].each_row([&](u32 key, const float* /*row*/) {
        std::ranges::fill(weights, 0.0F);
        add_final_weights(stage, key, weights.data());
        const auto [low, high] = std::ranges::minmax(weights);
        visit(key, low, high);
      });
    };
    float largest = 1e-6F;
    for (size_t stage = 0; stage < stages(); ++stage)
      each_row(stage, [&](u32 /*key*/, float low, float high) {
        largest = (std::max)({largest, -low, high});
      });
    const float steps = 127 / largest;
    std::vector<LinearWeights::Block> blocks(stages());
    for (size_t stage = 0; stage < stages(); ++stage) {
      units.push_back(steps * settings_.temperatures[stage]);
      each_row(stage, [&](u32 key, float low, float high) {
        if (to_int8(high * steps) - to_int8(low * steps) < 2) return;
        blocks[stage].keys.push_back(key);
        for (const float weight : weights) blocks[stage].weights.push_back(to_int8(weight * steps));
      });
    }
    return LinearWeights::write(scores_, units, blocks);
  }

  // A checkpoint has a piece for each stage, so that no copy of the whole is ever made.
  void write_state(size_t stage, ByteWriter& out) const {
    out.write(clock_);
    out.write(bytes_);
    blocks_.at(stage).write(out);
  }

  void read_state(size_t stage, ByteReader& in) {
    clock_ = in.read<u64>();
    bytes_ = in.read<u64>();
    blocks_.at(stage).read(in);
  }

 private:
  static constexpr size_t kLookAhead = 6, kBlock = 8;
  static constexpr float kWorthAnUpdate = 2e-3F;

  struct Step {
    float* row;
    bool dropped, has_gradient;
  };

  void copy(const LinearWeights& base) {
    if (base.stages() != stages() || base.scores() > scores_)
      fail("the base's weights are for other templates or labels");
    for (size_t stage = 0; stage < stages(); ++stage) {
      base.each_row(stage, [&](u32 key, const i8* weights) {
        float* const row = blocks_[stage].add_evidence(key, 1, 0);
        for (size_t i = 0; i < base.scores(); ++i) {
          row[i] = static_cast<float>(weights[i]) / base.unit(stages() - 1);
          row[width_ + i] = settings_.inertia * settings_.inertia;
        }
      });
    }
  }

  // A row's place is in its entry, so the entry is asked for earlier still.
  DYNFEAT_INLINE void find_row(size_t stage) {
    if (stage + kLookAhead < stages())
      blocks_[stage + kLookAhead].expect(keys_[stage + kLookAhead]);
    if (stage >= stages()) return;
    steps_[stage] = {blocks_[stage].row(keys_[stage]), false, false};
    for (size_t i = 0; steps_[stage].row != nullptr && i < width_; i += kCacheLine / sizeof(float))
      prefetch(steps_[stage].row + i);
  }

  // A row is three arrays. The second is the sum of squared gradients. With dual averaging the
  // first is the sum of gradients; otherwise it is the weights, and the third serves their average.
  DYNFEAT_INLINE void add_weights(size_t stage, const float* __restrict row,
                                  float* __restrict scores, size_t count) const {
    if (!settings_.dual_averaging) {
      for (size_t i = 0; i < count; ++i) scores[i] += row[i];
      return;
    }
    const float gain = settings_.rates[stage] * group_share(stage);
    const float damping =
        settings_.delta + settings_.rates[stage] * settings_.l2 * static_cast<float>(clock_);
    const float* const squares = row + width_;
    for (size_t i = 0; i < count; ++i)
      scores[i] -= gain * row[i] / (damping + std::sqrt(squares[i]));
  }

  // Returns the size of the sum, and how many of its blocks are worth an update. Few labels are
  // ever in the running, so most blocks of a wide row are not.
  DYNFEAT_INLINE std::pair<float, size_t> add_gradient(size_t stage) {
    const float* __restrict const gradient = &gradients_[stage * width_];
    float* __restrict const sum = sum_.data();
    std::array<float, kBlock> falls{};
    for (size_t start = 0; start < width_; start += kBlock) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kBlock; ++i)
        falls[i] += (std::max)(-(sum[start + i] += gradient[start + i]), 0.0F);
    }
    const float size = std::accumulate(falls.begin(), falls.end(), 0.0F),
                least = (std::min)(kWorthAnUpdate, size / 16);
    size_t count = 0;
    for (size_t start = 0; start < width_; start += kBlock) {
      u32 moves = 0;
#pragma GCC unroll 1
      for (size_t i = 0; i < kBlock; ++i) moves |= std::abs(sum[start + i]) >= least ? 1U : 0U;
      moving_[count] = start;
      count += moves;
    }
    return {size, count};
  }

  DYNFEAT_INLINE void update(size_t stage, float* __restrict first, float* __restrict squares,
                             float* __restrict lagged, const float* __restrict gradient) {
    if (settings_.dual_averaging) {
      for (size_t i = 0; i < kBlock && settings_.group_l1 != 0; ++i)
        squared_norms_[stage] += static_cast<double>(gradient[i] * (2 * first[i] + gradient[i]));
      for (size_t i = 0; i < kBlock; ++i) {
        first[i] += gradient[i];
        squares[i] += gradient[i] * gradient[i];
      }
      return;
    }
    const float rate = settings_.rates[stage], delta = settings_.delta, l2 = settings_.l2,
                now = static_cast<float>(clock_);
#pragma GCC unroll 1
    for (size_t i = 0; i < kBlock; ++i) {
      const float slope = gradient[i] + l2 * first[i];
      squares[i] += slope * slope;
      const float change = -rate * slope / (delta + std::sqrt(squares[i]));
      first[i] += change;
      lagged[i] += now * change;
    }
  }

  const LearnerSettings& settings_;
  std::vector<Probes> templates_;
  size_t scores_, width_;
  std::vector<GrowingBlock> blocks_;
  std::vector<double> squared_norms_;
  u64 clock_ = 0, bytes_ = 0;
  // Of the present example.
  const u32* keys_ = nullptr;
  std::vector<Step> steps_;
  AlignedVector<float> prefix_, sum_, gradients_;
  std::vector<size_t> moving_;  // where the blocks start whose gradient counts
};

}  // namespace dynfeat::detail
