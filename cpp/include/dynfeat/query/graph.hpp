// One sentence as Grew sees it. Node 0 is the anchor, which is the root's head, and the words
// follow.
#pragma once

#include "dynfeat/features/tag_attribute.hpp"
#include "dynfeat/io/conllu_columns.hpp"

namespace dynfeat::detail {

inline constexpr std::string_view kAnchorForm = "__0__";

class Graph {
 public:
  static constexpr u32 kNone = ~0U;

  void start(const Columns& doc, Span words) {
    doc_ = &doc;
    words_ = words;
    has_dependents_ = false;
    for (u32 node = 1; node < size(); ++node) {
      if (head(node) != kNone && head(node) >= size())
        fail("its word ", node, " has HEAD ", head(node), ", which is out of range");
    }
  }

  [[nodiscard]] const Columns& doc() const { return *doc_; }
  [[nodiscard]] Span words() const { return words_; }
  [[nodiscard]] u32 size() const { return words_.size + 1; }
  // Its number in the document.
  [[nodiscard]] u32 word(u32 node) const { return words_.start + node - 1; }

  [[nodiscard]] DYNFEAT_INLINE u32 head(u32 node) const {
    return node == 0 ? kNone : static_cast<u32>(doc_->head(word(node)));
  }
  [[nodiscard]] DYNFEAT_INLINE std::string_view form(u32 node) const {
    return node == 0 ? kAnchorForm : doc_->view(doc_->forms[word(node)]);
  }
  // With no data where there is none.
  [[nodiscard]] DYNFEAT_INLINE std::string_view label(Task task, u32 node) const {
    return node == 0 ? std::string_view() : doc_->label(task, word(node));
  }
  [[nodiscard]] std::string_view feature(u32 node, std::string_view name) const {
    return feature_item(label(Task::feats, node), name);
  }

  // As CoNLL-U has it, or would.
  [[nodiscard]] std::string_view misc(u32 node, std::string_view name) const {
    if (node == 0) return {};
    const u32 own = word(node);
    if (doc_->origin == Origin::conllu) return feature_item(doc_->view(doc_->misc[own]), name);
    const bool touches = own + 1 < doc_->forms.size() && multiword(node) == nullptr &&
                         doc_->place(own).end() == doc_->place(own + 1).start;
    return name == "SpaceAfter" && touches ? "No" : std::string_view();
  }

  // Null for a word that is a token of its own.
  [[nodiscard]] const MultiwordRow* multiword(u32 node) const {
    const auto found = std::ranges::partition_point(
        doc_->multiwords, [&](const MultiwordRow& row) { return row.words.end() <= word(node); });
    return found != doc_->multiwords.end() && found->words.start <= word(node) ? &*found : nullptr;
  }

  // In the order of the text.
  std::span<const u32> dependents(u32 node) {
    if (!std::exchange(has_dependents_, true)) find_dependents();
    return std::span(dependents_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

 private:
  void find_dependents() {
    starts_.assign(size() + 2, 0);
    dependents_.resize(size());
    for (u32 node = 1; node < size(); ++node) {
      if (head(node) != kNone) ++starts_[head(node) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (u32 node = 1; node < size(); ++node) {
      if (head(node) != kNone) dependents_[starts_[head(node) + 1]++] = node;
    }
  }

  const Columns* doc_ = nullptr;
  Span words_;
  bool has_dependents_ = false;
  std::vector<u32> starts_, dependents_;
};

}  // namespace dynfeat::detail
