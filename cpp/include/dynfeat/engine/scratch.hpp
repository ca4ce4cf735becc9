// All the memory that annotating needs. It only grows.
#pragma once

#include <functional>

#include "dynfeat/engine/reporter.hpp"
#include "dynfeat/tasks/word_rules.hpp"

namespace dynfeat::detail {

// Work and time, for reports. A tagger's count under its first task. Time is measured only on
// request.
struct Statistics {
  bool timed = false;
  std::array<Tally, kAllTasks.size()> tallies{};
  std::array<double, kAllTasks.size()> seconds{};
  double lookup_seconds = 0;  // from strings to records
};

// Lets a search stop the work on a sentence as soon as that cannot match.
struct SentenceFilter {
  Tasks reads;
  // Told the tasks whose labels the sentence has so far.
  std::function<bool(const Columns&, u32 sentence, Tasks known)> keeps;
};

struct Scratch {
  Block block;
  std::vector<BlockSentence> featureless;
  TokenizerScratch tokenizer;
  WordRules word_rules;
  Reporter reporter;
  Statistics statistics;
  // Is shown each decision, in place of the reporter.
  std::function<void(Part, const Weights&, const Board&, u32 slot)> observer;
  const SentenceFilter* filter = nullptr;
  // Called before each block and passage; it may throw to stop a long call.
  std::function<void()> checkpoint;

  // So that a text that is timed twice is no quicker the second time.
  void forget_words() {
    block.forget_words();
    tokenizer.records.words.forget();
    tokenizer.own_scratch.reset();
  }

  double* clock(Task task) { return statistics.timed ? &statistics.seconds[index(task)] : nullptr; }

  // An arc's relation is part of the decision that made the arc.
  void collect(Task task, Board& board, bool counts_decisions = true) {
    const Tally tally = std::exchange(board.tally, {});
    statistics.tallies[index(task)].decisions += counts_decisions ? tally.decisions : 0;
    statistics.tallies[index(task)].templates += tally.templates;
  }
};

}  // namespace dynfeat::detail
