#pragma once

#include "common.hpp"
#include "dynfeat/cascade/replay.hpp"

namespace dynfeat::bindings {

// Gathers one part's decisions, for calibration and for tests.
class Observation {
 public:
  Observation(const PartModel& part, bool with_inputs) : part_(part), with_inputs_(with_inputs) {}

  void operator()(Part part, const Weights& weights, const Board& board, u32 slot) {
    if (part != part_.part) return;
    const Decision& decision = board.decisions[slot];
    add_prefixes(weights, board.inputs(slot), decision);
    if (with_inputs_) add_inputs(board.inputs(slot), decision);
  }

  // One row for each decision.
  [[nodiscard]] py::dict to_dict() const {
    using namespace py::literals;
    const size_t stages = part_.weights.value().stages();
    return py::dict("leads"_a = to_array(leads_, stages),
                    "deficits"_a = to_array(deficits_, stages), "inputs"_a = inputs_);
  }

 private:
  // In log-odds: each prefix's lead, and how far its answer ends up behind the full model's.
  void add_prefixes(const Weights& weights, Inputs inputs, const Decision& decision) {
    constexpr float kSequelShare = 0.6F;  // a wrong relation costs less than a wrong move
    const size_t last = weights.stages() - 1;
    std::array<u32, kMaxTemplates> firsts{}, sequels{};
    const auto sequel_of = [&](size_t stage) {
      return decision.sequels_of(decision.candidates[firsts[stage]]);
    };
    const auto choose = [&](size_t stage, Candidates candidates, u32& best) {
      const Choice choice = choice_among(replay_.scores(stage, candidates), std::equal_to());
      best = choice.index;
      return static_cast<float>(choice.lead) / weights.unit(stage);
    };
    const auto deficit = [&](Candidates candidates, u32 chosen) {
      const std::vector<i32>& scores = replay_.scores(last, candidates);
      return static_cast<float>(std::ranges::max(scores) - scores[chosen]) / weights.unit(last);
    };
    replay_.start(weights, inputs);
    for (size_t stage = 0; stage <= last; ++stage) {
      const float lead = choose(stage, decision.candidates, firsts[stage]);
      leads_.push_back(sequel_of(stage)
                           ? (std::min)(lead, choose(stage, sequel_of(stage), sequels[stage]))
                           : lead);
    }
    for (size_t stage = 0; stage <= last; ++stage) {
      deficits_.push_back(
          deficit(decision.candidates, firsts[stage]) +
          (sequel_of(stage) ? kSequelShare * deficit(sequel_of(stage), sequels[stage]) : 0));
    }
  }

  // The cells that each template read; the candidates and the sequels'; and the answer.
  void add_inputs(Inputs inputs, const Decision& decision) {
    auto& [cells, candidates, answer] = inputs_.emplace_back();
    for (const Probes& probes : part_.probes) {
      cells.emplace_back();
      for (const Probe& probe : probes)
        cells.back().push_back(*inputs.at(probe.anchor, probe.cell));
    }
    for (const Candidates set : {decision.candidates, decision.sequels[0], decision.sequels[1]}) {
      if (set) candidates.emplace_back(set.begin(), set.end());
    }
    answer = {decision.label, decision.sequel, decision.stage};
  }

  using Lists = std::vector<std::vector<u32>>;

  const PartModel& part_;
  bool with_inputs_;
  Replay replay_;
  std::vector<float> leads_, deficits_;
  std::vector<std::tuple<Lists, Lists, std::array<u32, 3>>> inputs_;
};

}  // namespace dynfeat::bindings
