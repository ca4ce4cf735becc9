#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/linear/weights.hpp"

namespace dynfeat::detail {

// How decisions spell out a label. A node is one decision among its legal lanes, and each lane
// leads to a label or to a further node. A plain tag set is one node. Thousands of labels become a
// few narrow decisions; a word's context picks where it starts, which masks what is illegal there.
//
// A target is a label's number, or the number of labels plus a node's number.
class LabelTree {
 public:
  static constexpr u32 kNoBranch = ~0U;
  static constexpr u32 kMaxLabels = 1U << 16;
  static constexpr u32 kMaxBranches = 1U << 24;

  LabelTree(ByteReader in, size_t labels, u32 lanes)
      : labels_(narrow(labels)), width_(narrow(row_width(lanes))) {
    const u32 nodes = in.between(0, kMaxBranches / width_, "too many nodes");
    for (u32 node = 0; node < nodes; ++node) read_node(in, node, nodes, lanes);
    const u32 contexts = in.between(1, kMaxLabels, "an impossible number of contexts");
    for (u32 i = 0; i < contexts; ++i) {
      starts_.push_back(in.between(0, labels_ + nodes - 1, "a start that leads nowhere"));
    }
    if (in.read<u32>() == 0) return;
    for (u32 i = 0; i < labels_; ++i) follows_.push_back(in.read<u32>());
  }

  [[nodiscard]] u32 width() const { return width_; }
  [[nodiscard]] u32 nodes() const { return narrow(questions_.size()); }
  // Whether any label takes more than one decision.
  [[nodiscard]] bool deep() const { return deep_; }
  // Whether a word's context is the label before it, as with entities.
  [[nodiscard]] bool chained() const { return !follows_.empty(); }

  // A context that training never saw gets the last start.
  [[nodiscard]] u32 start(u32 context) const {
    return starts_[(std::min)(size_t{context}, starts_.size() - 1)];
  }
  // In a chained tree. A sentence starts in context 0, or in 1 if its first word is its last.
  [[nodiscard]] u32 context_after(u32 label, bool last_word) const {
    return follows_[label] * 2 + (last_word ? 1 : 0);
  }

  [[nodiscard]] bool is_label(u32 target) const { return target < labels_; }
  [[nodiscard]] u32 node(u32 target) const { return target - labels_; }
  // Nodes with the same question share weights.
  [[nodiscard]] u32 question(u32 node) const { return questions_[node]; }
  [[nodiscard]] const i16* legal(u32 node) const { return &legal_[size_t{node} * width_]; }
  [[nodiscard]] const u32* branches(u32 node) const { return &branches_[size_t{node} * width_]; }

 private:
  void read_node(ByteReader& in, u32 node, u32 nodes, u32 lanes) {
    questions_.push_back(to_value(scramble(u64{in.read<u32>()} + 1)));
    const size_t first = branches_.size();
    branches_.resize(first + width_, kNoBranch);
    legal_.resize(first + width_, kIllegal);
    u32 any = kNoBranch;
    for (u32 lane = 0; lane < lanes; ++lane) {
      const u32 target = in.read<u32>();
      if (target == kNoBranch) continue;
      // Branches only lead onwards, so every walk ends.
      in.require(is_label(target) || (target > labels_ + node && target < labels_ + nodes),
                 "a branch that leads nowhere");
      deep_ = deep_ || !is_label(target);
      branches_[first + lane] = any = target;
      legal_[first + lane] = 0;
    }
    in.require(any != kNoBranch, "a node with no branch");
    // Only damaged weights can choose an illegal lane, and even that must lead somewhere.
    std::replace(&branches_[first], &branches_[first] + width_, kNoBranch, any);
  }

  u32 labels_, width_;
  bool deep_ = false;
  std::vector<u32> questions_, branches_, starts_, follows_;
  AlignedVector<i16> legal_;
};

}  // namespace dynfeat::detail
