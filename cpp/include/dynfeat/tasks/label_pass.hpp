// One pass of the sequence labeller. Its answers are those of a left-to-right pass, but it works in
// another order to keep the cascade's batches large: all words first go through the templates that
// read no earlier label, which settles most, and only the rest wait for their neighbours.
#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/features/label_cells.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/trace.hpp"

namespace dynfeat::detail {

// As a word's context: its label came with the input, so leave it be.
inline constexpr u32 kGiven = ~0U;

// Where in the label tree each word starts.
struct Contexts {
  const u32* by_position = nullptr;  // null for all zeros
  bool has_given = false;
  DYNFEAT_INLINE u32 operator[](u32 position) const {
    return by_position != nullptr ? by_position[position] : 0;
  }
};

// Tells a word's templates which decision they are serving.
class QuestionCells {
 public:
  explicit QuestionCells(const Featurizer& featurizer)
      : question_(featurizer.column("question")), path_(featurizer.column("path")) {}
  void write(u32* record, const LabelTree& tree, u32 node) const {
    record[question_] = tree.question(node);
    record[path_] = to_value((node + 1) * kOddA);
  }

 private:
  u32 question_, path_;
};

// A part, resolved against a record layout and a choice of margins.
struct LabelPlan {
  const PartModel& model;
  const LabelTree& tree;
  Cascade cascade;
  Extractor extractor;
  LabelCells label_cells;
  QuestionCells question_cells;
  size_t history_free;  // the first template that reads one of this part's own labels
  u32 reach = 0;        // how many words back any template does that
  bool asks;            // whether any reads the question cells

  LabelPlan(const PartModel& part, const LabelTree& labels, const Featurizer& featurizer,
            Cascade margins)
      : model(part),
        tree(labels),
        cascade(std::move(margins)),
        extractor(model.templates, model.exact_templates, featurizer, tree.deep()),
        label_cells(featurizer, model.part, model.labels),
        question_cells(featurizer),
        history_free(model.templates.size()),
        asks(tree.deep()) {
    for (size_t stage = model.templates.size(); stage-- > 0;) {
      for (const Atom& atom : model.templates[stage].atoms) {
        asks = asks || atom.attribute == "path";
        if (label_source(atom.attribute) != model.part) continue;
        history_free = stage;
        reach = (std::max)(reach, static_cast<u32>(-atom.offset));
      }
    }
  }
};

// Arrays by position, unless they are lists. A decision's number is its word's position.
struct LabellerScratch {
  enum State : u8 { done = 0, unopened = 1, waiting = 2 };  // at most one bit each
  Scoreboard board;
  std::vector<u32> labels;  // the result; kGiven where the context was
  std::vector<State> states;
  std::vector<u32> nodes, assumed_contexts;
  std::vector<u32> fresh, open;  // lists
  std::vector<Span> runs;        // of words that must be labelled in order
};

// Its caller opens each word, then calls `finish`.
class LabelPass {
 public:
  // A trace shows the plain left-to-right pass.
  LabelPass(const LabelPlan& planned, Records& words, LabellerScratch& scratch, Trace* trace)
      : plan(planned),
        tree(planned.tree),
        records(words),
        s(scratch),
        keys_(plan.extractor, records.cells(), records.offsets()),
        trace_(trace),
        history_free_(trace != nullptr ? 0 : plan.history_free) {
    const size_t size = records.size();
    s.board.prepare(size, plan.cascade.width(), trace != nullptr);
    const auto grow_all = [size](auto&... vectors) { (grow(vectors, size), ...); };
    grow_all(s.labels, s.nodes, s.assumed_contexts, s.fresh, s.open, s.runs);
    grow(s.states, size + sizeof(u64));
    std::fill_n(s.states.begin(), size + sizeof(u64), LabellerScratch::done);
  }

  // In a chained tree this assumes that no word continues an entity; `advance` mends the rest.
  DYNFEAT_INLINE void open(u32 position, u32 context, bool last_word) {
    if (context == kGiven) {
      s.labels[position] = s.assumed_contexts[position] = kGiven;
      return;
    }
    if (tree.chained() && last_word) context = 1;
    s.assumed_contexts[position] = context;
    open_at(position, tree.start(context));
  }

  DYNFEAT_INLINE void open_at(u32 position, u32 target) {
    if (go_to(position, target)) s.fresh[fresh_count_++] = position;
  }

  // Sends a word to a label or a node. Returns whether it has a decision to make.
  DYNFEAT_INLINE bool go_to(u32 position, u32 target) {
    if (tree.is_label(target)) {
      s.labels[position] = target;
      plan.label_cells.write(records[position], target);
      s.states[position] = LabellerScratch::done;
      return false;
    }
    const u32 node = tree.node(target);
    s.nodes[position] = node;
    s.states[position] = LabellerScratch::unopened;
    s.board.from[position] = tree.legal(node);
    if (plan.asks) plan.question_cells.write(records[position], tree, node);
    ++s.board.tally.decisions;
    return true;
  }

  size_t walk(size_t first, size_t last, u32* open, size_t count) {
    return plan.cascade.walk(first, last, keys_, open, count, s.board);
  }

  // The first `count` decisions in s.open have a head start of `ahead` templates.
  void finish(size_t ahead = 0, size_t count = 0) {
    fresh_count_ = walk(0, ahead, s.fresh.data(), fresh_count_);
    std::copy_n(s.open.data(), count, s.fresh.data() + fresh_count_);
    fresh_count_ += count;
    for (; fresh_count_ > 0 || s.board.settled_count > 0; ahead = 0) {
      const size_t waiting = walk(ahead, history_free_, s.fresh.data(), fresh_count_);
      for (size_t i = 0; i < waiting; ++i) s.states[s.fresh[i]] = LabellerScratch::waiting;
      follow_choices();
    }
    if (tree.chained() || history_free_ < keys_.size()) finish_in_order();
  }

  const LabelPlan& plan;
  const LabelTree& tree;
  Records& records;
  LabellerScratch& s;

 private:
  // Follows the lane that each settled decision chose. Lists the words that go on to another.
  void follow_choices() {
    Scoreboard& board = s.board;
    fresh_count_ = 0;
    for (size_t i = 0; i < board.settled_count; ++i) {
      const u32 position = board.settled[i], node = s.nodes[position];
      if (trace_ != nullptr) {
        trace_->add(board, i, tree.width(), {position, node, 0, 0, 0, tree.legal(node)}, keys_);
      }
      open_at(position, tree.branches(node)[board.best[i]]);
    }
    board.settled_count = 0;
  }

  // Runs of waiting words that are out of each other's reach do not wait for each other.
  size_t find_runs() {
    size_t runs = 0, waiting = 0;
    if (tree.chained()) {
      for (const Span sentence : records.sentences()) {
        if (sentence.size > 0 && s.assumed_contexts[sentence.start] != kGiven)
          s.runs[runs++] = sentence;
      }
      return runs;
    }
    u32* const open = s.open.data();
    const LabellerScratch::State* const states = s.states.data();
    // Most words are done, so they are passed over eight at a time.
    for (size_t first = 0, size = records.size(); first < size; first += sizeof(u64)) {
      for (u64 bits = load<u64>(states + first); bits != 0; bits &= bits - 1)
        open[waiting++] = narrow(first) + static_cast<u32>(std::countr_zero(bits)) / 8;
    }
    const u32 reach = plan.reach;
    for (size_t i = 0, first = 0; i < waiting; ++i) {
      const size_t starts = opaque(i == 0 || open[i] - open[i - 1] > reach);
      runs += starts;
      first += (i - first) * starts;
      s.runs[runs - 1] = {open[first], open[i] + 1 - open[first]};
    }
    return runs;
  }

  // Moves a run's start to its first undecided word. Returns whether there is one.
  DYNFEAT_INLINE bool advance(Span& run) {
    for (; run.size > 0 && s.states[run.start] == LabellerScratch::done; ++run.start, --run.size) {
      if (!tree.chained() || run.size == 1) continue;
      const u32 next = run.start + 1;
      const u32 context = tree.context_after(s.labels[run.start], run.size == 2);
      if (context == s.assumed_contexts[next]) continue;
      s.board.tally.decisions -= tree.is_label(tree.start(s.assumed_contexts[next])) ? 0U : 1U;
      go_to(next, tree.start(context));
    }
    return run.size > 0;
  }

  void finish_in_order() {
    for (size_t runs = find_runs(); runs > 0;) {
      size_t kept = 0, count = 0;
      fresh_count_ = 0;
      for (size_t i = 0; i < runs; ++i) {
        Span run = s.runs[i];
        if (!advance(run)) continue;
        s.runs[kept++] = run;
        if (s.states[run.start] == LabellerScratch::unopened) {
          s.fresh[fresh_count_++] = run.start;
        } else {
          s.open[count++] = run.start;
        }
      }
      runs = kept;
      fresh_count_ = walk(0, history_free_, s.fresh.data(), fresh_count_);
      std::copy_n(s.fresh.data(), fresh_count_, s.open.data() + count);
      walk(history_free_, keys_.size(), s.open.data(), count + fresh_count_);
      follow_choices();
    }
  }

  Keys keys_;
  Trace* trace_;
  size_t history_free_;
  size_t fresh_count_ = 0;  // decisions, in s.fresh, that have read nothing
};

}  // namespace dynfeat::detail
