// Folding for templates that read a word's tags as well as its spelling. The lexicon cannot sum
// those ahead of time, but a text keeps repeating a word with the same tags, so a table of fixed
// size remembers where in the label tree they led. It changes no answer.
#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/tasks/label_pass.hpp"

namespace dynfeat::detail {

struct RecentAnswers {
  struct Answer {
    u64 key;
    u32 target;                // the label, or the node whose decision needs the word's neighbours
    u16 decisions, templates;  // that it took to get there
  };
  static constexpr size_t kSize = 16384;
  static constexpr size_t place(u64 key) { return (key >> 32) % kSize; }

  std::vector<Answer> table;
  std::vector<Answer> pending;  // by position
  std::vector<u32> unknown;     // a list
};

// The first templates of a part, as far as they read only the word itself.
class OwnTemplates {
 public:
  OwnTemplates(const LabelPlan& plan, const Featurizer& featurizer) {
    const auto own = [](const Atom& atom) {
      return atom.offset == 0 && (atom.source != Atom::decoder || atom.attribute == "path");
    };
    for (const Template& feature : plan.model.templates) {
      if (plan.tree.chained() || !std::all_of(feature.atoms.begin(), feature.atoms.end(), own))
        break;
      ++count_;
      for (const Atom& atom : feature.atoms) {
        if (atom.source != Atom::label) continue;
        const u32 cell = featurizer.column(atom.attribute);
        if (std::count(tags_.begin(), tags_.end(), cell) == 0) tags_.push_back(cell);
      }
    }
  }

  [[nodiscard]] bool read_tags() const { return !tags_.empty(); }

  // Takes each word as far as these templates lead, and then finishes the pass.
  void run(LabelPass& pass, const u32* contexts, RecentAnswers& recent) const {
    recent.table.resize(RecentAnswers::kSize);
    grow(recent.pending, pass.records.size());
    grow(recent.unknown, pass.records.size());
    const size_t asked = make_keys(pass, contexts, recent);
    size_t unknown = 0;
    for (size_t i = 0, unlabelled = take_labels(pass, asked, recent); i < unlabelled; ++i) {
      const u32 position = pass.s.open[i];
      RecentAnswers::Answer& answer = recent.pending[position];
      RecentAnswers::Answer& stored = recent.table[RecentAnswers::place(answer.key)];
      if (stored.key == answer.key) {
        pass.s.board.tally.decisions += stored.decisions;
        pass.s.board.tally.templates += stored.templates;
        pass.open_at(position, stored.target);
        continue;
      }
      answer = {answer.key, pass.tree.start(contexts != nullptr ? contexts[position] : 0), 0, 0};
      if (pass.go_to(position, answer.target)) {
        recent.unknown[unknown++] = position;
      } else {
        stored = answer;
      }
    }
    pass.finish(count_, learn(pass, unknown, recent));
  }

 private:
  // Lists, in s.open, the words whose labels are not given.
  size_t make_keys(LabelPass& pass, const u32* contexts, RecentAnswers& recent) const {
    Records& records = pass.records;
    const size_t width = records.width();
    const u32* const cells = records.cells();
    size_t count = 0;
    for (const Span sentence : records.sentences()) {
      for (u32 position = sentence.start, end = sentence.end(); position < end; ++position) {
        const u32 context = contexts != nullptr ? contexts[position] : 0;
        if (context == kGiven) {
          pass.open(position, kGiven, false);
          continue;
        }
        u64 key = (records.hashes[position] ^ identity_) + context;
        for (const u32 cell : tags_) key = key * kOddB + cells[position * width + cell];
        recent.pending[position].key = key *= kOddC;
        prefetch(&recent.table[RecentAnswers::place(key)]);
        pass.s.open[count++] = position;
      }
    }
    return count;
  }

  // Without a branch: every word gets some label, and those whose label is no answer stay listed.
  static size_t take_labels(LabelPass& pass, size_t count, const RecentAnswers& recent) {
    const auto labels = narrow(pass.plan.model.labels.size());
    const size_t width = pass.records.width();
    size_t kept = 0, decisions = 0, templates = 0;
    for (size_t i = 0; i < count; ++i) {
      const u32 position = pass.s.open[i];
      const u64 key = recent.pending[position].key;
      const RecentAnswers::Answer stored = recent.table[RecentAnswers::place(key)];
      const size_t found = opaque(stored.key == key) & opaque(stored.target < labels);
      const u32 label = pass.s.labels[position] = stored.target * narrow(found);
      pass.plan.label_cells.write(pass.records.cells() + position * width, label);
      decisions += stored.decisions * found;
      templates += stored.templates * found;
      pass.s.open[kept] = position;
      kept += 1 - found;
    }
    pass.s.board.tally.decisions += decisions;
    pass.s.board.tally.templates += templates;
    return kept;
  }

  // Walks the unknown words. Lists, in s.open, the decisions that these templates left open.
  size_t learn(LabelPass& pass, size_t count, RecentAnswers& recent) const {
    Scoreboard& board = pass.s.board;
    const auto remember = [&recent](u32 position) {
      recent.table[RecentAnswers::place(recent.pending[position].key)] = recent.pending[position];
    };
    size_t left_open = 0;
    board.counts_templates = true;
    while (count > 0) {
      const size_t unsettled = pass.walk(0, count_, recent.unknown.data(), count);
      for (size_t i = 0; i < unsettled; ++i) remember(pass.s.open[left_open++] = recent.unknown[i]);
      count = 0;
      for (size_t i = 0; i < board.settled_count; ++i) {
        const u32 position = board.settled[i];
        RecentAnswers::Answer& answer = recent.pending[position];
        answer = {answer.key, pass.tree.branches(pass.s.nodes[position])[board.best[i]],
                  static_cast<u16>(answer.decisions + 1),
                  static_cast<u16>(answer.templates + board.templates_read[position])};
        if (pass.go_to(position, answer.target)) {
          recent.unknown[count++] = position;
        } else {
          remember(position);
        }
      }
      board.settled_count = 0;
    }
    board.counts_templates = false;
    return left_open;
  }

  size_t count_ = 0;
  std::vector<u32> tags_;  // the cells of the labels that they read
  u64 identity_ = next_identity();
};

}  // namespace dynfeat::detail
