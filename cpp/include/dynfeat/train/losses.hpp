// The gradient of each loss on one prefix's scores. The right candidates come first. Sums keep a
// fixed order, so that every instruction set rounds alike.
#pragma once

#include <algorithm>
#include <span>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr float kImpossible = -1e30F;

// The best right candidate and the best wrong one. A parser may have several right moves, and a
// partly labelled word several right labels; the best of them stands for the paper's y.
struct Standing {
  size_t right = 0, wrong = 0;
  float second = kImpossible;  // the best of the other right scores

  DYNFEAT_INLINE Standing(std::span<const float> scores, size_t rights) : wrong(rights) {
    for (size_t i = 1; i < rights; ++i) {
      second = (std::max)(second, (std::min)(scores[i], scores[right]));
      right = scores[i] > scores[right] ? i : right;
    }
    for (size_t i = rights + 1; i < scores.size(); ++i)
      wrong = scores[i] > scores[wrong] ? i : wrong;
  }
};

// exp(x) for x <= 0, to about six digits. The library's would differ between machines.
DYNFEAT_INLINE float exp_of_negative(float x) {
  constexpr float kRounder = 12582912.0F;  // adding 1.5 * 2^23 leaves an integer in the low bits
  const float power = (x < -40.0F ? -40.0F : x) * 1.44269504F;
  const float shifted = power + kRounder;
  const float f = (power - (shifted - kRounder)) * 0.69314718F;
  const float series =
      1 + f * (1 + f * (0.5F + f * (0.16666667F + f * (0.0418335F + f * 0.00833333F))));
  return std::bit_cast<float>(std::bit_cast<u32>(series) + (std::bit_cast<u32>(shifted) << 23));
}

// Both losses turn the scores into their gradient.

// onehot(y_loss) - onehot(y), for a prefix whose hinge h is above zero.
DYNFEAT_INLINE void hinge_gradient(std::span<float> scores, Standing best, float weight) {
  std::ranges::fill(scores, 0.0F);
  scores[best.wrong] = weight;
  scores[best.right] = -weight;
}

// Of -log(the probability of the right candidates). `decisiveness` is the share of the target that
// goes to the best of those alone, since the cascade stops only when one candidate leads.
DYNFEAT_INLINE void logistic_gradient(std::span<float> scores, size_t rights, Standing best,
                                      float sharpness, float decisiveness, float weight) {
  constexpr size_t kAtOnce = 8;  // the scores have so much room after them
  const float top =
      (std::max)(scores[best.right], scores[(std::min)(best.wrong, scores.size() - 1)]);
  for (float* some = scores.data(); some < scores.data() + scores.size(); some += kAtOnce) {
#pragma GCC unroll 1
    for (size_t i = 0; i < kAtOnce; ++i)
      some[i] = exp_of_negative((std::min)(sharpness * (some[i] - top), 0.0F));
  }
  float right = 0, wrong = 0;
  for (const float power : scores.first(rights)) right += power;
  for (const float power : scores.subspan(rights)) wrong += power;
  const float scale = weight / (right + wrong), target = weight * (1 - decisiveness) / right;
  for (float& power : scores.first(rights)) power *= scale - target;
  for (float& power : scores.subspan(rights)) power *= scale;
  scores[best.right] -= weight * decisiveness;
}

}  // namespace dynfeat::detail
