#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "dynfeat/features/records.hpp"

namespace dynfeat::detail {

// Where one sentence of a batch came from.
struct BatchSentence {
  Columns* doc;
  SentenceRow* row;
  u32 first_word;
  bool had_upos;
};

// Sentences from any number of documents, with their records.
struct BatchRecords {
  Records records;
  std::vector<BatchSentence> sentences;

  // Returns the first word's position.
  u32 add(const BatchSentence& from) {
    const u32 position = records.add_sentence(from.row->words.size);
    sentences.push_back(from);
    return position;
  }

  // Calls visit(where the sentence came from, its positions).
  template <class Visit>
  void each_sentence(const Visit& visit) const {
    for (size_t i = 0; i < sentences.size(); ++i) visit(sentences[i], records.sentences()[i]);
  }

  // The sentence at a position, and the word's number in its document; null for a blank.
  [[nodiscard]] std::pair<const BatchSentence*, u32> locate(u32 position) const {
    const std::vector<Span>& spans = records.sentences();
    const auto found = std::partition_point(
        spans.begin(), spans.end(), [position](Span span) { return span.end() <= position; });
    if (found == spans.end() || position < found->start) return {nullptr, 0};
    const BatchSentence& sentence = sentences[static_cast<size_t>(found - spans.begin())];
    return {&sentence, sentence.first_word + position - found->start};
  }
};

}  // namespace dynfeat::detail
