#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <vector>

#include "dynfeat/engine/batch_records.hpp"
#include "dynfeat/engine/plan.hpp"
#include "dynfeat/tasks/word_rules.hpp"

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

// All the memory that annotating needs. It only grows.
struct Scratch {
  BatchRecords words, trees;  // the labellers' and the parser's
  std::vector<u32> contexts, upos_labels;
  LabellerScratch labeller;
  ParserScratch parser;
  TokenizerScratch tokenizer;
  LemmaScript::Scratch lemma;
  RecentWords recent_lemmas{8192};
  WordRules word_rules;
  std::array<Trace, 2> traces;
  Statistics statistics;
  // Shown each part's detailed trace after each batch.
  std::function<void(const PartModel&, const Trace&, const BatchRecords&)> observer;
  // Called before each batch and passage; it may throw to stop a long call.
  std::function<void()> checkpoint;

  // So that a text that is timed twice is no quicker the second time.
  void forget_words() {
    words.records.recent_words.forget();
    tokenizer.records.recent_words.forget();
    recent_lemmas.forget();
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
