#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "dynfeat/base/hash.hpp"

namespace dynfeat::detail {

// SplitMix64. The standard distributions differ between libraries, and so would the models.
class Random {
 public:
  explicit Random(u64 seed) : state_(scramble(seed + 1)) {}
  u64 next() { return scramble(state_ += kOddA); }
  bool chance(float probability) {
    return static_cast<float>(next() >> 40) < probability * static_cast<float>(1U << 24);
  }
  template <class Item>
  const Item& choice(const std::vector<Item>& items) {
    return items[next() % items.size()];
  }
  // Nearly so: the sum of four even ones.
  float normal() {
    const u64 bits = next();
    const u64 sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return (static_cast<float>(sum) / 65535 - 2) * 1.7320508F;
  }
  std::vector<u32> permutation(size_t size) {
    std::vector<u32> order(size);
    std::iota(order.begin(), order.end(), 0U);
    for (size_t i = size; i > 1; --i) std::swap(order[i - 1], order[next() % i]);
    return order;
  }

 private:
  u64 state_;
};

}  // namespace dynfeat::detail
