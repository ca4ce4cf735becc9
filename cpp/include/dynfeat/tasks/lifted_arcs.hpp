// Pseudo-projective parsing (Nivre and Nilsson, 2005). Training lifts a crossing arc to an ancestor
// and may label it `nmod^obj`: an nmod whose true head is an obj below its present one.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"

namespace dynfeat::detail {

class LiftedArcs {
 public:
  static std::string_view plain(std::string_view label) { return label.substr(0, label.find('^')); }

  explicit LiftedArcs(const std::vector<std::string_view>& labels) {
    for (std::string_view label : labels) {
      kinds_.push_back(universal(take_until(label, '^')));
      wanted_.push_back(label);
      any_ = any_ || !label.empty();
    }
  }

  // Heads count from 1. The tree stays a tree, since no word moves below itself.
  void lower(std::span<i32> heads, std::span<const u32> relations) const {
    if (!any_) return;
    for (size_t word = 0; word < heads.size(); ++word) {
      if (heads[word] == 0 || wanted_[relations[word]].empty()) continue;
      size_t best = word, best_depth = kDeepest + 1;
      const size_t end = (std::min)(heads.size(), word + kFarthest);
      for (size_t other = word - (std::min)(word, kFarthest); other < end; ++other) {
        if (heads[other] == 0 || kinds_[relations[other]] != wanted_[relations[word]]) continue;
        // Of equally shallow words, the nearest.
        const size_t found = depth(heads, other, word);
        if (found < best_depth ||
            (found == best_depth && found <= kDeepest && gap(other, word) < gap(best, word))) {
          best = other;
          best_depth = found;
        }
      }
      if (best != word) heads[word] = static_cast<i32>(best + 1);
    }
  }

 private:
  // These keep the search linear in the sentence's length.
  static constexpr size_t kFarthest = 48, kDeepest = 4;

  static std::string_view universal(std::string_view label) { return take_until(label, ':'); }
  static size_t gap(size_t a, size_t b) { return a > b ? a - b : b - a; }

  // How far `other` is below the head of `word`, by a path that avoids `word`.
  static size_t depth(std::span<const i32> heads, size_t other, size_t word) {
    for (size_t steps = 1; steps <= kDeepest && other != word && heads[other] != 0; ++steps) {
      if (heads[other] == heads[word]) return steps;
      other = static_cast<size_t>(heads[other] - 1);
    }
    return kDeepest + 1;
  }

  std::vector<std::string_view> kinds_, wanted_;
  bool any_ = false;
};

}  // namespace dynfeat::detail
