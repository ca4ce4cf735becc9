// Turns a settled decision into a word's confidence, and into an explanation.
#pragma once

#include "dynfeat/cascade/replay.hpp"
#include "dynfeat/engine/steps.hpp"

namespace dynfeat::detail {

class Reporter {
 public:
  // `tasks` are those of the part that are written.
  void report(const Model& model, const PartModel& part, Tasks tasks, const Weights& weights,
              const Board& board, u32 slot, Block& block) {
    const Decision& decision = board.decisions[slot];
    const Inputs inputs = board.inputs(slot);
    u32 position = inputs.anchors[part.part == Part::relations ? kArcDependent : kTop];
    if (part.part == Part::moves && (decision.label == kShift || decision.label == kRight))
      position = inputs.anchors[kFront];
    const auto [sentence, word] = block.word_at(position);
    Seen seen{model,          part,  weights,        inputs, decision.candidates,
              decision.stage, block, *sentence->doc, word,   false};
    for (const Task task : kAllTasks) {
      if (tasks.contains(task)) report(seen, task);
    }
    seen.candidates = decision.sequels_of(decision.label);
    if (!seen.candidates) return;
    seen.is_sequel = true;
    report(seen, Task::parse);
  }

 private:
  struct Seen {
    const Model& model;
    const PartModel& part;
    const Weights& weights;
    Inputs inputs;
    Candidates candidates;
    size_t stage;
    Block& block;
    Columns& doc;
    u32 word;
    bool is_sequel;

    // Of a candidate, for one task.
    [[nodiscard]] std::string_view name(size_t i, Task task) const {
      if (!is_sequel) return part.field(candidates[i] / (task == Task::lemma ? 2 : 1), task);
      const std::vector<std::string_view>& relations = model.outline(Part::relations)->labels;
      return relations[(candidates[i] - kMoveCount) % relations.size()];
    }

    // A tagger's candidates that agree on the task are no rivals there.
    [[nodiscard]] Choice choose(std::span<const i32> scores, Task task) const {
      const std::vector<u32>& names = part.names[index(task)];
      return choice_among(scores, [&](u32 a, u32 b) {
        return is_tagger(part.part) ? names[candidates[a]] == names[candidates[b]] : a == b;
      });
    }

    [[nodiscard]] float log_odds(Choice choice, size_t after) const {
      return choice.lead == kNeverStop ? std::numeric_limits<float>::infinity()
                                       : static_cast<float>(choice.lead) / weights.unit(after);
    }
  };

  void report(const Seen& seen, Task task) {
    replay_.start(seen.weights, seen.inputs);
    const Explanation* wanted = seen.block.explanation;
    if (wanted != nullptr && wanted->task == task && seen.word < wanted->words) explain(seen, task);
    if (!seen.block.wants_confidence) return;
    const Choice choice = seen.choose(replay_.scores(seen.stage, seen.candidates), task);
    add_confidence(seen.doc, task, seen.word, seen.log_odds(choice, seen.stage),
                   seen.is_sequel ? 0 : seen.weights.templates_within(seen.stage + 1));
  }

  // A template's effect is what the last scores lose without its row.
  void explain(const Seen& seen, Task task) {
    Explanation::Decision explained{
        seen.part.part, seen.is_sequel || seen.part.part == Part::relations, seen.word, {}};
    std::vector<u32> shown_as;  // by candidate
    for (size_t i = 0; i < seen.candidates.size(); ++i) {
      const auto found = std::ranges::find(explained.candidates, seen.name(i, task));
      shown_as.push_back(static_cast<u32>(found - explained.candidates.begin()));
      if (found == explained.candidates.end())
        explained.candidates.emplace_back(seen.name(i, task));
    }
    for (size_t stage = 0; stage <= seen.stage; ++stage) {
      const Choice choice = seen.choose(replay_.scores(stage, seen.candidates), task);
      explained.steps.resize(seen.weights.templates_within(stage + 1),
                             {{}, {}, shown_as[choice.index], seen.log_odds(choice, stage)});
    }
    const auto best_scores = [&](size_t without) {
      std::vector<i32> best(explained.candidates.size(), std::numeric_limits<i32>::min());
      for (size_t i = 0; const i32 score : replay_.scores(seen.stage, seen.candidates, without)) {
        i32& own = best[shown_as[i++]];
        own = (std::max)(own, score);
      }
      return best;
    };
    const std::vector<i32> with_all = best_scores(Replay::kNone);
    for (size_t number = 0; Explanation::Step & step : explained.steps) {
      for (const Atom& atom : seen.part.templates[number].atoms) {
        const auto [sentence, word] =
            seen.block.word_at(seen.inputs.anchors[atom.anchor] + static_cast<u32>(atom.offset));
        step.words.push_back(sentence != nullptr ? static_cast<i32>(word) : -1);
      }
      for (size_t i = 0; const i32 score : best_scores(number++))
        step.added.push_back(static_cast<float>(with_all[i++] - score) /
                             seen.weights.unit(seen.weights.stages() - 1));
    }
    seen.block.explanation->decisions.push_back(std::move(explained));
  }

  Replay replay_;
};

}  // namespace dynfeat::detail
