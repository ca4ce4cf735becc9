// Gathers sentences, from any number of documents, and runs a plan's steps over a block at a time.
#pragma once

#include "dynfeat/engine/plan.hpp"
#include "dynfeat/engine/scratch.hpp"

namespace dynfeat::detail {

class Batch {
 public:
  static constexpr size_t kBlockWords = 4096;

  Batch(const Plan& plan, Scratch& scratch) : plan_(plan), s_(scratch), block_(scratch.block) {
    block_.clear();
    block_.reach = plan.reach;
    block_.wants_confidence = plan.options.confidence;
    block_.lookup_seconds = s_.statistics.timed ? &s_.statistics.lookup_seconds : nullptr;
  }

  void add(Columns& doc) {
    doc.use_names(plan_.model->names());
    for (SentenceRow& sentence : doc.sentences) {
      if (sentence.words.size > 0 && (s_.filter == nullptr || keeps({&doc, &sentence}, {})))
        block_.add(doc, sentence);
      if (block_.words() >= (std::min)(plan_.options.batch_words, kBlockWords)) finish();
    }
  }

  void finish() {
    if (block_.sentences.empty()) return;
    if (s_.checkpoint) s_.checkpoint();
    // Long sentences go first, so that the last ones finish together.
    std::ranges::sort(block_.order, {},
                      [this](u32 i) { return u64{~block_.sentences[i].size()} << 32 | i; });
    find_featureless();
    if (s_.filter != nullptr) {
      run_filtered();
    } else {
      for (const auto& [part, step] : plan_.steps) run(part, *step);
    }
    for (const BlockSentence& from : s_.featureless)
      std::fill_n(&from.doc->column(Task::feats)[from.first_word()], from.size(), 0U);
    block_.clear();
  }

 private:
  bool keeps(const BlockSentence& from, Tasks known) const {
    known.add(Task::tokenize);
    const auto number = static_cast<u32>(from.row - from.doc->sentences.data());
    return s_.filter->keeps(*from.doc, number, known);
  }

  // The steps that the filter reads come first, and of those the parser last, as it costs most.
  void run_filtered() {
    const Tasks needed = plan_.with_prerequisites(s_.filter->reads);
    Tasks known, seen;
    for (const int turn : {0, 1, 2}) {
      for (const auto& [part, step] : plan_.steps) {
        const Tasks written = plan_.scope_of(part).written;
        if (turn != (written.among(needed).empty() ? 2 : part == Part::moves ? 1 : 0)) continue;
        if (const Tasks read = known.among(s_.filter->reads); read != std::exchange(seen, read))
          block_.drop_unless([&](const BlockSentence& from) { return keeps(from, known); });
        if (block_.order.empty()) return;
        run(part, *step);
        if (!plan_.has_rules_for(task_of(part))) known.add(written);
      }
    }
  }

  // In tagged input, no features may be the right answer, so a mere prerequisite leaves it so.
  void find_featureless() {
    s_.featureless.clear();
    if (!plan_.running.contains(Task::feats) || plan_.options.tasks.contains(Task::feats)) return;
    for (const BlockSentence& from : block_.sentences) {
      if (from.doc->origin == Origin::conllu &&
          from.doc->label_number(Task::upos, from.first_word()) != 0 && !from.has_any(Task::feats))
        s_.featureless.push_back(from);
    }
  }

  void run(Part part, const Step& step) {
    const Task task = task_of(part);
    const bool is_reported = block_.wants_confidence || block_.explanation != nullptr;
    if (block_.wants_confidence) start_confidence(plan_.scope_of(part).written);
    for (size_t i = 0; i < block_.boards.size(); ++i) {
      block_.boards[i].observer = nullptr;
      if (is_reported || s_.observer) observe(block_.boards[i], i == 0 ? part : Part::relations);
    }
    const double lookup_before = s_.statistics.lookup_seconds;
    {
      const Stopwatch watch(s_.clock(task));
      step.run(block_);
    }
    s_.statistics.seconds[index(task)] -= s_.statistics.lookup_seconds - lookup_before;
    s_.collect(task, block_.boards[0]);
    s_.collect(task, block_.boards[1], false);
  }

  void observe(Board& board, Part part) {
    const Tasks tasks = plan_.scope_of(part).written;
    board.observer = [this, part, tasks](const Cascade& cascade, const Board& settled, u32 slot) {
      if (s_.observer) return s_.observer(part, cascade.weights(), settled, slot);
      s_.reporter.report(*plan_.model, *plan_.model->find(part), tasks, cascade.weights(), settled,
                         slot, block_);
    };
  }

  void start_confidence(Tasks tasks) {
    for (const Task task : kAllTasks) {
      for (size_t i = 0; tasks.contains(task) && i < block_.sentences.size(); ++i) {
        const BlockSentence& from = block_.sentences[i];
        std::vector<Confidence>& column = from.doc->confidence[index(task)];
        column.resize(from.doc->forms.size());
        std::fill_n(&column[from.first_word()], from.size(),
                    Confidence{std::numeric_limits<float>::infinity(), 0});
      }
    }
  }

  const Plan& plan_;
  Scratch& s_;
  Block& block_;
};

}  // namespace dynfeat::detail
