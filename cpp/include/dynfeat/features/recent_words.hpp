#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "dynfeat/base/memory.hpp"

namespace dynfeat::detail {

// The attributes of words that the lexicon lacks. They cost tens of times a lookup, and a text
// repeats its own rare words. Its size is fixed: a new word takes an old one's place.
class RecentWords {
 public:
  // `words` is a power of two.
  explicit RecentWords(size_t words = 16384) : words_(words) {}

  // Room for the word's values, and whether it holds them already.
  std::pair<u32*, bool> find(u64 key, size_t values) {
    if (values > width_ || keys_.empty()) {
      width_ = values;
      keys_.assign(words_, 0);
      values_.resize(words_ * width_);
    }
    const size_t place = static_cast<size_t>(key >> 32) & (words_ - 1);
    return {values_.data() + place * width_, std::exchange(keys_[place], key) == key};
  }

  void forget() { std::fill(keys_.begin(), keys_.end(), 0); }

 private:
  size_t words_;
  std::vector<u64> keys_;
  std::vector<u32> values_;
  size_t width_ = 0;
};

}  // namespace dynfeat::detail
