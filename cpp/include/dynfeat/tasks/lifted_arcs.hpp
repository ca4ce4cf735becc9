// Pseudo-projective parsing (Nivre and Nilsson, 2005). Training lifts a crossing arc to an ancestor
// and may label it `nmod^obj`: an nmod whose true head is an obj below its present one.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/strings.hpp"

namespace dynfeat::detail {

class LiftedArcs {
 public:
  static std::string_view plain(std::string_view label) { return label.substr(0, label.find('^')); }

  // Lifts the shortest crossing arc until none is left. Heads count from 1. Returns the labels.
  static std::vector<std::string> lift(std::span<i32> heads,
                                       std::span<const std::string_view> relations) {
    std::vector<std::string> labels;
    for (const std::string_view relation : relations) {
      // Only the root may be labelled so, and "^" is taken.
      std::string& label =
          labels.emplace_back(relation.empty() || relation == "root" ? "dep" : relation);
      std::replace(label.begin(), label.end(), '^', '_');
    }
    for (size_t word = 0; (word = shortest_crossing_arc(heads)) < heads.size();) {
      const auto head = static_cast<size_t>(heads[word] - 1);
      if (plain(labels[word]) == labels[word])
        labels[word] += concat("^", universal(plain(labels[head])));
      heads[word] = heads[head];
    }
    return labels;
  }

  explicit LiftedArcs(const std::vector<std::string_view>& labels) {
    for (std::string_view label : labels) {
      kinds_.push_back(universal(take_until(label, '^')));
      wanted_.push_back(label);
      any_ = any_ || !label.empty();
    }
  }

  // Heads count from 1. The tree stays a tree, since no word moves below itself.
  // Returns whether any did move.
  bool lower(std::span<i32> heads, std::span<const u32> relations) const {
    bool moved = false;
    for (size_t word = 0; any_ && word < heads.size(); ++word) {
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
      moved = moved || best != word;
    }
    return moved;
  }

 private:
  // These keep the search linear in the sentence's length.
  static constexpr size_t kFarthest = 48, kDeepest = 4;

  static std::string_view universal(std::string_view label) { return take_until(label, ':'); }
  static size_t gap(size_t a, size_t b) { return a > b ? a - b : b - a; }

  // The word between which and its head lies one that the head does not dominate; else the size.
  static size_t shortest_crossing_arc(std::span<const i32> heads) {
    // Numbered depth first, a word's descendants are the next few.
    const size_t size = heads.size();
    std::vector<size_t> first_child(size + 1), sibling(size + 1), order, number(size + 1),
        below(size + 1), stack{0};
    const auto head_of = [heads](size_t id) { return static_cast<size_t>(heads[id - 1]); };
    for (size_t id = 1; id <= size; ++id) sibling[id] = std::exchange(first_child[head_of(id)], id);
    while (!stack.empty()) {
      number[stack.back()] = order.size();
      order.push_back(stack.back());
      stack.pop_back();
      for (size_t id = first_child[order.back()]; id != 0; id = sibling[id]) stack.push_back(id);
    }
    for (size_t i = order.size(); i-- > 1;) below[head_of(order[i])] += below[order[i]] + 1;
    size_t best = size, best_gap = size + 1;
    for (size_t id = 1; id <= size; ++id) {
      const size_t head = head_of(id), end = (std::max)(id, head);
      for (size_t i = (std::min)(id, head) + 1; i < end && gap(id, head) < best_gap; ++i) {
        if (number[i] - number[head] > below[head])
          std::tie(best, best_gap) = std::pair(id - 1, gap(id, head));
      }
    }
    return best;
  }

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
