// The sequence labeller. Its answers are those of a left-to-right pass, but it works in another
// order to keep the cascade's batches large: all words first go through the templates that read no
// earlier label, which settles most, and only the rest wait for their neighbours.
#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/features/label_cells.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/trace.hpp"

namespace dynfeat::detail {

// As a word's context: its label came with the input, so leave it be.
inline constexpr u32 kGiven = ~0U;

// Arrays by position, unless they are lists. A decision's number is its word's position.
struct LabellerScratch {
  enum State : u8 { done, unopened, waiting };
  Scoreboard board;
  std::vector<u32> labels;  // the result; kGiven where the context was
  std::vector<State> states;
  std::vector<u32> nodes, assumed_contexts;
  std::vector<u32> fresh, open;  // lists
  std::vector<Span> runs;        // of words that must be labelled in order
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

class Labeller {
 public:
  Labeller(const PartModel& model, const LabelTree& tree, const Featurizer& featurizer,
           Cascade cascade)
      : model_(model),
        tree_(tree),
        cascade_(std::move(cascade)),
        probes_(resolve(model.templates, featurizer, tree.deep())),
        label_cells_(featurizer, model.part, model.labels),
        question_cells_(featurizer),
        verdict_(model.folded_rows != nullptr ? featurizer.column(verdict_column(model.part)) : 0),
        history_free_(probes_.size()),
        asks_(tree.deep()) {
    for (size_t stage = probes_.size(); stage-- > 0;) {
      for (const Atom& atom : model.templates[stage].atoms) {
        asks_ = asks_ || atom.attribute == "path";
        if (label_source(atom.attribute) != model.part) continue;
        history_free_ = stage;
        reach_ = (std::max)(reach_, static_cast<u32>(-atom.offset));
      }
    }
  }

  [[nodiscard]] const PartModel& model() const { return model_; }
  [[nodiscard]] const LabelCells& label_cells() const { return label_cells_; }

  // `contexts`, by position, may be null for all zeros. A chained tree finds its own, and
  // takes whole sentences as given or not.
  void run(Records& records, const u32* contexts, LabellerScratch& scratch, Trace* trace) const {
    const size_t size = records.size();
    scratch.board.prepare(size, cascade_.width(), trace != nullptr);
    const auto grow_all = [size](auto&... vectors) { (grow(vectors, size), ...); };
    grow_all(scratch.labels, scratch.states, scratch.nodes, scratch.assumed_contexts, scratch.fresh,
             scratch.open, scratch.runs);
    std::fill_n(scratch.states.begin(), size, LabellerScratch::done);
    // A trace shows the plain left-to-right pass.
    Pass pass{*this,   records,
              scratch, Keys(probes_, records.cells(), records.offsets()),
              trace,   trace != nullptr ? 0 : history_free_};
    pass.open_words(contexts);
    pass.look_ahead();
    pass.finish_in_order();
  }

 private:
  struct Pass {
    const Labeller& self;
    Records& records;
    LabellerScratch& s;
    Keys keys;
    Trace* trace;
    size_t history_free;
    size_t fresh_count = 0;   // decisions that have read nothing
    size_t folded_count = 0;  // decisions, in s.open, that start from a folded row

    DYNFEAT_INLINE void set_label(u32 position, u32 label) {
      s.labels[position] = label;
      self.label_cells_.write(records[position], label);
    }

    // Sends a word to a label or a node. Returns whether it has a decision to make.
    DYNFEAT_INLINE bool go_to(u32 position, u32 target) {
      if (self.tree_.is_label(target)) {
        set_label(position, target);
        s.states[position] = LabellerScratch::done;
        return false;
      }
      const u32 node = self.tree_.node(target);
      s.nodes[position] = node;
      s.states[position] = LabellerScratch::unopened;
      s.board.from[position] = self.tree_.legal(node);
      if (self.asks_) self.question_cells_.write(records[position], self.tree_, node);
      ++s.board.tally.decisions;
      return true;
    }

    // In a chained tree this assumes that no word continues an entity; `advance` mends the rest.
    void open_words(const u32* contexts) {
      const LabelTree& tree = self.tree_;
      const bool folds = self.verdict_ != 0 && trace == nullptr && !tree.is_label(tree.start(0));
      for (const Span sentence : records.sentences()) {
        const u32 end = sentence.end();
        for (u32 position = sentence.start; position < end; ++position) {
          u32 context = contexts != nullptr ? contexts[position] : 0;
          if (context == kGiven) {
            s.labels[position] = s.assumed_contexts[position] = kGiven;
            continue;
          }
          if (tree.chained() && position + 1 == end) context = 1;
          s.assumed_contexts[position] = context;
          if (folds && context == 0 && records[position][0] != Records::kUnlisted) {
            open_folded(position);
          } else if (go_to(position, tree.start(context))) {
            s.fresh[fresh_count++] = position;
          }
        }
      }
    }

    // The verdict is in the word's record already, so a sure word touches no weights at all.
    DYNFEAT_INLINE void open_folded(u32 position) {
      const u32* record = records[position];
      const u32 verdict = record[self.verdict_], width = self.tree_.width();
      const u32 node = self.tree_.node(self.tree_.start(0));
      const i16 margin = self.cascade_.margin(self.model_.folded_templates - 1);
      const bool sure = static_cast<i32>(verdict >> 16) >= margin;
      set_label(position, self.tree_.branches(node)[(std::min)(verdict & 0xFFFFU, width - 1)]);
      s.nodes[position] = node;
      s.board.from[position] = self.model_.folded_rows + size_t{record[0]} * width;
      s.open[folded_count] = position;
      folded_count += opaque(!sure);
      ++s.board.tally.decisions;
      ++s.board.tally.rows;
      s.board.tally.templates += self.model_.folded_templates;
    }

    size_t walk(size_t first, size_t last, u32* open, size_t count) {
      return self.cascade_.walk(first, last, keys, open, count, s.board);
    }

    // Follows the lane that each settled decision chose. Lists the words that go on to another.
    void follow_choices() {
      Scoreboard& board = s.board;
      fresh_count = 0;
      for (size_t i = 0; i < board.settled_count; ++i) {
        const u32 position = board.settled[i], node = s.nodes[position];
        if (trace != nullptr) {
          trace->add(board, i, self.tree_.width(),
                     {position, node, 0, 0, 0, self.tree_.legal(node)}, keys, 1);
        }
        if (go_to(position, self.tree_.branches(node)[board.best[i]]))
          s.fresh[fresh_count++] = position;
      }
      board.settled_count = 0;
    }

    void look_ahead() {
      size_t first = 0;
      if (folded_count > 0) {
        first = self.model_.folded_templates;
        for (size_t i = 0; i < folded_count; ++i) prefetch(s.board.from[s.open[i]]);
        fresh_count = walk(0, first, s.fresh.data(), fresh_count);
        std::copy_n(s.open.data(), folded_count, s.fresh.data() + fresh_count);
        fresh_count += folded_count;
      }
      for (; fresh_count > 0 || s.board.settled_count > 0; first = 0) {
        const size_t waiting = walk(first, history_free, s.fresh.data(), fresh_count);
        for (size_t i = 0; i < waiting; ++i) s.states[s.fresh[i]] = LabellerScratch::waiting;
        follow_choices();
      }
    }

    // Runs of waiting words that are out of each other's reach do not wait for each other.
    size_t find_runs() {
      size_t runs = 0, waiting = 0;
      if (self.tree_.chained()) {
        for (const Span sentence : records.sentences()) {
          if (sentence.size > 0 && s.assumed_contexts[sentence.start] != kGiven)
            s.runs[runs++] = sentence;
        }
        return runs;
      }
      for (u32 position = 0, size = records.size(); position < size; ++position) {
        s.open[waiting] = position;
        waiting += s.states[position] != LabellerScratch::done ? 1U : 0U;
      }
      for (size_t i = 0; i < waiting; ++i) {
        const u32 position = s.open[i];
        if (i == 0 || position - s.open[i - 1] > self.reach_) s.runs[runs++].start = position;
        s.runs[runs - 1].size = position + 1 - s.runs[runs - 1].start;
      }
      return runs;
    }

    // Moves a run's start to its first undecided word. Returns whether there is one.
    DYNFEAT_INLINE bool advance(Span& run) {
      for (; run.size > 0 && s.states[run.start] == LabellerScratch::done;
           ++run.start, --run.size) {
        if (!self.tree_.chained() || run.size == 1) continue;
        const u32 next = run.start + 1;
        const u32 context = self.tree_.context_after(s.labels[run.start], run.size == 2);
        if (context == s.assumed_contexts[next]) continue;
        s.board.tally.decisions -=
            self.tree_.is_label(self.tree_.start(s.assumed_contexts[next])) ? 0U : 1U;
        go_to(next, self.tree_.start(context));
      }
      return run.size > 0;
    }

    void finish_in_order() {
      for (size_t runs = find_runs(); runs > 0;) {
        size_t kept = 0, count = 0;
        fresh_count = 0;
        for (size_t i = 0; i < runs; ++i) {
          Span run = s.runs[i];
          if (!advance(run)) continue;
          s.runs[kept++] = run;
          if (s.states[run.start] == LabellerScratch::unopened) {
            s.fresh[fresh_count++] = run.start;
          } else {
            s.open[count++] = run.start;
          }
        }
        runs = kept;
        fresh_count = walk(0, history_free, s.fresh.data(), fresh_count);
        std::copy_n(s.fresh.data(), fresh_count, s.open.data() + count);
        walk(history_free, keys.size(), s.open.data(), count + fresh_count);
        follow_choices();
      }
    }
  };

  const PartModel& model_;
  const LabelTree& tree_;
  Cascade cascade_;
  std::vector<Probes> probes_;
  LabelCells label_cells_;
  QuestionCells question_cells_;
  u32 verdict_;
  size_t history_free_;  // the first template that reads one of this part's own labels
  u32 reach_ = 0;        // how many words back any template does that
  bool asks_;
};

}  // namespace dynfeat::detail
