// The gradient of each loss on one prefix's scores. Rows of floats are a multiple of kFloatBlock
// long, and sums keep a fixed order, so that vector and scalar code round alike.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr size_t kFloatBlock = 8;
inline constexpr float kImpossible = -1e30F;  // the score of an illegal label

// A parser may have several right moves; the best of them stands for y.
struct Standing {
  u32 gold;     // the best right lane
  float rival;  // the best wrong score
};

DYNFEAT_INLINE Standing standing(const float* scores, const float* wrong, size_t width,
                                 std::span<const u32> gold) {
  std::array<float, kFloatBlock> tops;
  tops.fill(kImpossible);
  for (size_t start = 0; start < width; start += kFloatBlock) {
#pragma GCC unroll 1
    for (size_t i = 0; i < kFloatBlock; ++i) {
      const float score = scores[start + i] + wrong[start + i];
      tops[i] = score > tops[i] ? score : tops[i];
    }
  }
  Standing result{gold.empty() ? 0 : gold[0], tops[0]};
  for (const float top : tops) result.rival = top > result.rival ? top : result.rival;
  for (const u32 lane : gold) result.gold = scores[lane] > scores[result.gold] ? lane : result.gold;
  return result;
}

DYNFEAT_INLINE u32 rival_lane(const float* scores, const float* wrong, float rival) {
  u32 lane = 0;
  while (scores[lane] + wrong[lane] < rival) ++lane;
  return lane;
}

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

// onehot(y_loss) - onehot(y), for a prefix whose hinge h is above zero.
DYNFEAT_INLINE void hinge_gradient(const float* scores, const float* wrong, size_t width,
                                   Standing best, float weight, float* gradient) {
  std::fill_n(gradient, width, 0.0F);
  gradient[rival_lane(scores, wrong, best.rival)] = weight;
  gradient[best.gold] = -weight;
}

// Of -log(the probability of the right lanes).
DYNFEAT_INLINE void logistic_gradient(const float* __restrict scores, size_t width, Standing best,
                                      std::span<const u32> gold, float sharpness,
                                      float decisiveness, float weight,
                                      float* __restrict gradient) {
  const float top = (std::max)(best.rival, scores[best.gold]);
  for (size_t i = 0; i < width; ++i) gradient[i] = exp_of_negative(sharpness * (scores[i] - top));
  std::array<float, kFloatBlock> sums{};
  for (size_t start = 0; start < width; start += kFloatBlock) {
#pragma GCC unroll 1
    for (size_t i = 0; i < kFloatBlock; ++i) sums[i] += gradient[start + i];
  }
  const float scale = weight / (((sums[0] + sums[1]) + (sums[2] + sums[3])) +
                                ((sums[4] + sums[5]) + (sums[6] + sums[7])));
  float right = 0;
  for (const u32 lane : gold) right += gradient[lane];
  for (size_t i = 0; i < width; ++i) gradient[i] *= scale;
  for (const u32 lane : gold)
    gradient[lane] -= weight * (1 - decisiveness) * gradient[lane] / (right * scale);
  gradient[best.gold] -= weight * decisiveness;
}

}  // namespace dynfeat::detail
