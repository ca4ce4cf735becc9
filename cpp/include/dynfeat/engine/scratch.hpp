#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <vector>

#include "dynfeat/engine/plan.hpp"

namespace dynfeat::detail {

// Work and time, for reports. Time is measured only on request.
struct Statistics {
  bool timed = false;
  std::array<Tally, kAllParts.size()> tallies{};
  std::array<double, kAllTasks.size()> seconds{};
  double lookup_seconds = 0;  // from strings to word attributes
};

// Adds the time of its own life to a total, unless that is null.
class Stopwatch {
 public:
  explicit Stopwatch(double* total) : total_(total) {
    if (total_ != nullptr) start_ = std::chrono::steady_clock::now();
  }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (total_ == nullptr) return;
    *total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double* total_;
  std::chrono::steady_clock::time_point start_;
};

// Where one sentence of a batch came from.
struct BatchSentence {
  Columns* doc;
  SentenceRow* row;
  u32 first_word;
  bool had_upos;
};

// All the memory that annotating needs. It only grows.
struct Scratch {
  Records records;
  std::vector<BatchSentence> sentences;
  std::vector<u32> contexts, upos_labels;
  LabellerScratch labeller;
  ParserScratch parser;
  TokenizerScratch tokenizer;
  LemmaScript::Scratch lemma;
  std::array<Trace, 2> traces;
  Statistics statistics;
  // Shown each part's detailed trace after each batch.
  std::function<void(const PartModel&, const Trace&, const Scratch&)> observer;
  // Called before each batch and passage; it may throw to stop a long call.
  std::function<void()> checkpoint;

  // The sentence at a position of the batch and the word's number in its document; null for a
  // blank.
  [[nodiscard]] std::pair<const BatchSentence*, u32> locate(u32 position) const {
    const std::vector<Span>& spans = records.sentences();
    const auto found = std::partition_point(
        spans.begin(), spans.end(), [position](Span span) { return span.end() <= position; });
    if (found == spans.end() || position < found->start) return {nullptr, 0};
    const BatchSentence& sentence = sentences[static_cast<size_t>(found - spans.begin())];
    return {&sentence, sentence.first_word + position - found->start};
  }

  double* clock(Task task) { return statistics.timed ? &statistics.seconds[index(task)] : nullptr; }

  void collect(Part part, Scoreboard& board) {
    Tally& total = statistics.tallies[index(part)];
    total.decisions += board.tally.decisions;
    total.templates += board.tally.templates;
    total.rows += board.tally.rows;
    board.tally = {};
  }
};

}  // namespace dynfeat::detail
