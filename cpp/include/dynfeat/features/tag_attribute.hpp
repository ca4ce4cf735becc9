// Attributes that follow from a word's tags. Their values are part of the model format.
#pragma once

#include <algorithm>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/strings.hpp"
#include "dynfeat/features/parts.hpp"

namespace dynfeat::detail {

// A word's UPOS, XPOS and features. An empty one is unknown, or no features.
using WordTags = std::array<std::string_view, kTagTasks.size()>;

// As a featurizer that reads these tasks sees them.
inline WordTags tags_among(WordTags tags, Tasks read) {
  for (size_t i = 0; i < tags.size(); ++i) {
    if (!read.contains(kTagTasks[i]) || tags[i] == "_") tags[i] = {};
  }
  return tags;
}

// The tasks that an attribute such as `upos`, `feats.Case` or `upos+xpos` reads; none for any
// other.
inline Tasks tags_read_by(std::string_view attribute) {
  Tasks tasks;
  for (std::string_view rest = attribute; !rest.empty();) {
    const std::string_view piece = take_until(rest, '+');
    std::optional<Task> task = task_named(piece);
    if (piece.starts_with("feats.") && piece.size() > 6) task = Task::feats;
    if (piece == "xpos.first" || piece == "xpos.last") task = Task::xpos;
    if (!task || !info(*task).is_read || attribute.ends_with('+')) return {};
    tasks.add(*task);
  }
  return tasks;
}

// The item of `Case=Nom|Number=Sing` that has this name; empty if there is none.
inline std::string_view feature_item(std::string_view features, std::string_view name) {
  while (!features.empty()) {
    const std::string_view item = take_until(features, '|');
    if (item.substr(0, item.find('=')) == name)
      return item.substr((std::min)(name.size() + 1, item.size()));
  }
  return {};
}

inline u32 tag_value(std::string_view attribute, const WordTags& tags) {
  u64 hash = 0;
  while (!attribute.empty()) {
    std::string_view feature = take_until(attribute, '+');
    const std::string_view task = take_until(feature, '.');
    std::string_view tag = tags[task == "upos" ? 0 : task == "xpos" ? 1 : 2];
    // Korean's XPOS has a tag for each morpheme, as in NNG+JKS.
    if (task == "xpos" && feature == "first") tag = tag.substr(0, tag.find('+'));
    if (task == "xpos" && feature == "last") tag.remove_prefix(tag.rfind('+') + 1);
    if (task == "feats" && !feature.empty()) tag = feature_item(tag, feature);
    hash = scramble(hash + hash_text(tag));
  }
  return to_value(hash);
}

// What a word's tags say of its part in a clause, in any language that has Universal Dependencies'.
class Category {
 public:
  static constexpr std::array<std::string_view, 17> kUniversal{
      "PUNCT", "VERB", "AUX", "CCONJ", "SCONJ", "ADJ",   "ADP", "ADV", "DET",
      "INTJ",  "NOUN", "NUM", "PART",  "PRON",  "PROPN", "SYM", "X"};
  // The last is for any other tag.
  static constexpr u32 kClasses = kUniversal.size() + 1;

  explicit Category(u16 cell) : bits_(cell) {}

  explicit Category(const WordTags& tags) {
    const std::string_view form = feature_item(tags[2], "VerbForm"),
                           kind = feature_item(tags[2], "PronType");
    const bool finite = form == "Fin" || (form.empty() && !feature_item(tags[2], "Mood").empty());
    const bool wh = kind.find("Rel") < kind.size() || kind.find("Int") < kind.size();
    bits_ = static_cast<u16>((std::ranges::find(kUniversal, tags[0]) - kUniversal.begin()) |
                             (finite ? kFinite : 0) | (wh ? kWh : 0));
  }

  [[nodiscard]] u16 cell() const { return bits_; }
  [[nodiscard]] u32 word_class() const { return bits_ & 31U; }
  [[nodiscard]] bool is_punctuation() const { return word_class() == 0; }
  [[nodiscard]] bool is_verb() const { return word_class() - 1 < 2; }
  [[nodiscard]] bool is_finite_verb() const { return is_verb() && (bits_ & kFinite) != 0; }
  [[nodiscard]] bool coordinates() const { return word_class() == 3; }
  [[nodiscard]] bool subordinates() const { return word_class() == 4 || (bits_ & kWh) != 0; }

  static constexpr u32 kCells = 128;  // its cell is less than this

 private:
  static constexpr int kFinite = 32, kWh = 64;
  u16 bits_;
};

}  // namespace dynfeat::detail
