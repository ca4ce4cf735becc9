#pragma once

#include "dynfeat/base/hash.hpp"

namespace dynfeat::detail {

// SplitMix64. The standard distributions differ between libraries, and so would the models.
class Random {
 public:
  explicit Random(u64 seed) : state_(scramble(seed + 1)) {}
  bool chance(float probability) {
    state_ += kOddA;
    return static_cast<float>(scramble(state_) >> 40) < probability * static_cast<float>(1U << 24);
  }

 private:
  u64 state_;
};

}  // namespace dynfeat::detail
