#pragma once

#include <algorithm>
#include <utility>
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

  // As a model stores it.
  struct Layout {
    std::vector<std::pair<u32, std::vector<u32>>> nodes;  // a question, and each lane's target
    std::vector<u32> starts, follows;
  };

  static Layout read(ByteReader in, size_t labels, u32 lanes) {
    in.version_up_to(1);
    Layout layout;
    const u32 nodes = in.between(0, narrow(kMaxBranches / row_width(lanes)), "too many nodes");
    for (u32 node = 0; node < nodes; ++node) {
      std::vector<u32>& targets = layout.nodes.emplace_back(in.read<u32>(), 0).second;
      while (targets.size() < lanes) {
        const u32 target = targets.emplace_back(in.read<u32>());
        // Branches only lead onwards, so every walk ends.
        in.require(target == kNoBranch || target < labels ||
                       (target > labels + node && target < labels + nodes),
                   "a branch that leads nowhere");
      }
      in.require(*std::min_element(targets.begin(), targets.end()) != kNoBranch,
                 "a node with no branch");
    }
    const u32 contexts = in.between(1, kMaxLabels, "an impossible number of contexts");
    while (layout.starts.size() < contexts)
      layout.starts.push_back(
          in.between(0, narrow(labels) + nodes - 1, "a start that leads nowhere"));
    if (in.read<u32>() == 0) return layout;
    while (layout.follows.size() < labels) layout.follows.push_back(in.read<u32>());
    return layout;
  }

  static Section write(const Layout& layout) {
    ByteWriter out;
    out.write(narrow(layout.nodes.size()));
    for (const auto& [question, targets] : layout.nodes) {
      out.write(question);
      for (const u32 target : targets) out.write(target);
    }
    out.write(narrow(layout.starts.size()));
    for (const u32 start : layout.starts) out.write(start);
    out.write(u32{layout.follows.empty() ? 0U : 1U});
    for (const u32 context : layout.follows) out.write(context);
    return std::move(out).section();
  }

  LabelTree(ByteReader in, size_t labels, u32 lanes)
      : labels_(narrow(labels)), width_(narrow(row_width(lanes))) {
    Layout layout = read(std::move(in), labels, lanes);
    for (const auto& [question, targets] : layout.nodes) add_node(question, targets);
    starts_ = std::move(layout.starts);
    follows_ = std::move(layout.follows);
  }

  // The same, with a head start for each lane that leads straight to the label.
  [[nodiscard]] LabelTree favouring(u32 label, i16 steps) const {
    LabelTree tree = *this;
    for (size_t at = 0; at < legal_.size(); ++at) {
      if (legal_[at] == 0 && branches_[at] == label) tree.legal_[at] = steps;
    }
    return tree;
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
  void add_node(u32 question, const std::vector<u32>& targets) {
    questions_.push_back(to_value(scramble(u64{question} + 1)));
    const size_t first = branches_.size();
    branches_.resize(first + width_, kNoBranch);
    legal_.resize(first + width_, kIllegal);
    u32 any = kNoBranch;
    for (size_t lane = 0; lane < targets.size(); ++lane) {
      if (targets[lane] == kNoBranch) continue;
      deep_ = deep_ || !is_label(targets[lane]);
      branches_[first + lane] = any = targets[lane];
      legal_[first + lane] = 0;
    }
    // Only damaged weights can choose an illegal lane, and even that must lead somewhere.
    std::replace(&branches_[first], &branches_[first] + width_, kNoBranch, any);
  }

  u32 labels_, width_;
  bool deep_ = false;
  std::vector<u32> questions_, branches_, starts_, follows_;
  AlignedVector<i16> legal_;
};

}  // namespace dynfeat::detail
