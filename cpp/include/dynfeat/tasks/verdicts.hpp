// Folding. A part's first templates read only the word itself, and no margin is tested between
// them, so for each word of the lexicon their outcome is worked out at training time. Where they
// read the word's tags, that holds for the tags that the word most likely has.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

// The lexicon's cells: a part's verdict, and the value of a tag's attribute that verdicts assume.
inline std::string verdict_column(const PartModel& model) {
  const std::string_view part = part_name(model.part);
  return model.verdicts == PartModel::lanes ? concat(part, ".verdict") : concat("verdict.", part);
}
inline std::string assumed_column(std::string_view tag) { return concat("assumed.", tag); }

// Where in the label tree the folded templates lead, and the least of their leads on the way.
struct Verdict {
  static constexpr u32 kTargetBits = 20, kMostLead = (1U << (32 - kTargetBits)) - 1;
  static constexpr u32 cell(u32 target, i32 lead) {
    return (std::min)(static_cast<u32>(lead), kMostLead) << kTargetBits | target;
  }
};

inline bool can_fold(const PartModel& model) {
  const auto folded = std::span(model.templates).first(model.folded_templates);
  return !folded.empty() && model.tree && model.part != Part::boundaries &&
         model.labels.size() + model.tree->nodes() < 1U << Verdict::kTargetBits &&
         (model.part == Part::feats || !model.tree->is_label(model.tree->start(0))) &&
         std::ranges::all_of(folded, &Template::reads_own_word);
}

// The attributes of the word's own tags on which a part's verdicts depend.
inline std::vector<std::string> assumed_tags(const PartModel& model, bool has_upos) {
  std::vector<std::string> tags = model.tags_besides();
  if (has_upos && model.part == Part::feats) Needs::add_once(tags, "upos");
  for (size_t i = 0; i < model.folded_templates; ++i) {
    for (const Atom& atom : model.templates[i].atoms) {
      if (atom.source == Atom::label) Needs::add_once(tags, atom.attribute);
    }
  }
  return tags;
}

// Reads one part's verdicts from records.
class Verdicts {
 public:
  static constexpr u32 kNone = ~0U;
  static constexpr size_t kMostTags = 3;

  static void add_needs(const PartModel& model, Needs& needs) {
    if (model.verdicts == PartModel::none) return;
    needs.spelling.push_back(verdict_column(model));
    for (const std::string& tag : model.assumed_tags) {
      Needs::add_once(needs.spelling, assumed_column(tag));
      Needs::add_once(needs.others, tag);
    }
  }

  Verdicts() = default;
  Verdicts(const PartModel& model, const LabelTree& tree, const Featurizer& featurizer, i32 margin)
      : cell_(featurizer.column(verdict_column(model))), margin_(margin) {
    if (model.verdicts == PartModel::lanes) {
      lanes_ = tree.branches(tree.node(tree.start(0)));
      shift_ = 16;
    }
    last_ = lanes_ != nullptr ? tree.width() - 1 : narrow(model.labels.size()) + tree.nodes() - 1;
    if (model.assumed_tags.size() > kMostTags) fail("damaged model: verdicts assume too many tags");
    for (const std::string& tag : model.assumed_tags)
      tags_[tag_count_++] = {featurizer.column(tag), featurizer.column(assumed_column(tag))};
  }

  // Whether the lexicon lists the word, and it has the tags that its verdict assumes.
  template <size_t Tags = kMostTags>
  [[nodiscard]] DYNFEAT_INLINE bool apply_to(const u32* record) const {
    u32 differ = record[0] >> 31;
    for (size_t i = 0; i < Tags; ++i) differ |= record[tags_[i][0]] ^ record[tags_[i][1]];
    return differ == 0;
  }
  // The label, if the verdict applies and is sure of one; else more than any label.
  template <size_t Tags>
  [[nodiscard]] DYNFEAT_INLINE u32 label(const u32* record) const {
    const u32 cell = record[cell_];
    const auto doubt = narrow(opaque(!apply_to<Tags>(record)) | opaque(cell < least_cell_));
    return (cell & ((1U << Verdict::kTargetBits) - 1)) | (0 - doubt);
  }
  // Whether `label` serves, and with how many tags.
  [[nodiscard]] bool has_targets() const { return lanes_ == nullptr; }
  [[nodiscard]] size_t tags() const { return tag_count_; }
  [[nodiscard]] DYNFEAT_INLINE bool is_sure(const u32* record) const {
    return static_cast<i32>(record[cell_] >> shift_) >= margin_;
  }
  // Always a valid one, even where the verdict does not apply.
  [[nodiscard]] DYNFEAT_INLINE u32 target(const u32* record) const {
    const u32 stored = (std::min)(record[cell_] & ((1U << shift_) - 1), last_);
    return lanes_ != nullptr ? lanes_[stored] : stored;
  }
  [[nodiscard]] DYNFEAT_INLINE bool leads_to(const u32* record, u32 label) const {
    return apply_to(record) && (record[cell_] & ((1U << Verdict::kTargetBits) - 1)) == label;
  }
  [[nodiscard]] DYNFEAT_INLINE u32 sure_target(const u32* record) const {
    return apply_to(record) && is_sure(record) ? target(record) : kNone;
  }

 private:
  u32 cell_ = 0, shift_ = Verdict::kTargetBits, last_ = 0;
  i32 margin_ = 0;
  u64 least_cell_ = static_cast<u64>(margin_) << Verdict::kTargetBits;
  const u32* lanes_ = nullptr;
  size_t tag_count_ = 0;
  // A tag's cell, and that of its assumed value. Spare ones compare cell 0 with itself.
  std::array<std::array<size_t, 2>, kMostTags> tags_{};
};

}  // namespace dynfeat::detail
