// From labelled sentences to a shard of words.
#pragma once

#include <string>
#include <vector>

#include "dynfeat/io/conllu_reader.hpp"
#include "dynfeat/tasks/codecs.hpp"
#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

// Whether the sentence has something to learn the task from. The tokeniser is not asked about.
inline bool has_labels(const Columns& doc, Span words, Task task) {
  u32 labelled = 0;
  for (u32 word = words.start; word < words.end(); ++word) {
    const bool known =
        task == Task::parse ? doc.head(word) != kNoHead : !doc.label(task, word).empty();
    labelled += known ? 1 : 0;
  }
  return labelled > 0 && (task != Task::parse || labelled == words.size);
}

// The same for equal words.
inline u64 hash_words(const Columns& doc, Span words) {
  u64 hash = 0;
  for (u32 word = words.start; word < words.end(); ++word)
    hash = scramble(hash + hash_padded(doc.view(doc.forms[word])));
  return hash;
}

class WordEncoder {
 public:
  // For the tasks in `complete`, a word without a label has the label for "nothing".
  WordEncoder(Vocabularies& names, Shard& shard, Tasks complete)
      : names_(names), shard_(shard), complete_(complete) {}

  // Returns whether the tree had crossing arcs.
  bool add(const Columns& doc, Span words) {
    first_ = shard_.size();
    forms_.clear();
    for (u32 word = words.start; word < words.end(); ++word)
      shard_.add_item(names_[kFormColumn].add(forms_.emplace_back(doc.view(doc.forms[word]))));
    shard_.end_sequence();
    for (const Part part : kAllParts) {
      const Task task = task_of(part);
      if (task == Task::tokenize || task == Task::parse) continue;
      const bool fills = complete_.contains(task) && !info(task).nothing.empty();
      if (fills || has_labels(doc, words, task))
        add_column(part, encode_labels(task, forms_, given(doc, words, task)));
    }
    add_doubts(doc, words);
    return has_labels(doc, words, Task::parse) && add_tree(doc, words);
  }

 private:
  const std::vector<std::string_view>& given(const Columns& doc, Span words, Task task) {
    given_.clear();
    for (u32 word = words.start; word < words.end(); ++word) {
      const std::string_view label = doc.label(task, word);
      given_.push_back(label.empty() ? info(task).nothing : label);
    }
    return given_;
  }

  void add_column(Part part, const std::vector<std::string>& labels) {
    for (size_t i = 0; i < labels.size(); ++i)
      shard_.set(index(part), first_ + i, names_[index(part)].add(labels[i]));
  }

  bool add_tree(const Columns& doc, Span words) {
    const auto gold = std::span(doc.heads).subspan(words.start, words.size);
    std::vector<i32> heads(gold.begin(), gold.end());
    std::vector<std::string> relations = LiftedArcs::lift(heads, given(doc, words, Task::parse));
    for (size_t i = 0; i < heads.size(); ++i) {
      shard_.set(index(Part::moves), first_ + i, static_cast<u32>(heads[i] + 1));
      if (heads[i] == 0) relations[i].clear();
    }
    add_column(Part::relations, relations);
    return !std::ranges::equal(heads, gold);
  }

  // From `Confidence=upos:99,parse:87`.
  void add_doubts(const Columns& doc, Span words) {
    for (u32 i = 0; i < words.size && doc.origin == Origin::conllu; ++i) {
      std::string_view rest = misc_item(doc.view(doc.misc[words.start + i]), "Confidence=");
      while (!rest.empty()) {
        std::string_view item = take_until(rest, ',');
        const std::optional<Task> task = task_named(take_until(item, ':'));
        const u32 doubt = 100 - (std::min)(parse_number(item).value_or(100), 100U);
        for (const Part part : kAllParts) {
          if (task_of(part) == task) shard_.set(doubt_column(part), first_ + i, doubt);
        }
      }
    }
  }

  Vocabularies& names_;
  Shard& shard_;
  Tasks complete_;
  u32 first_ = 0;  // of the present sentence
  std::vector<std::string_view> forms_, given_;
};

}  // namespace dynfeat::detail
