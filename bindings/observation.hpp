#pragma once

#include "common.hpp"
#include "dynfeat/engine/scratch.hpp"

namespace dynfeat::bindings {

// Gathers one part's decisions, for calibration and for explanations.
class Observation {
 public:
  Observation(Part part, bool with_words) : part_(part), with_words_(with_words) {}

  void operator()(const PartModel& model, const Trace& trace, const BatchRecords& batch) {
    if (model.part != part_) return;
    templates_ = model.templates.size();
    lanes_ = model.weights.lanes;
    for (size_t i = 0; i < trace.steps.size(); ++i) {
      const Trace::Step& step = trace.steps[i];
      const u64* keys = &trace.keys[i * templates_];
      steps_.insert(steps_.end(), {batch.locate(step.position).second, step.node, step.lane,
                                   step.templates_read});
      add_prefixes(model.weights, keys, step.legal);
      if (!with_words_) continue;
      keys_.insert(keys_.end(), keys, keys + templates_);
      for (size_t lane = 0; lane < lanes_; ++lane)
        legal_.push_back(step.legal[lane] != kIllegal ? 1 : 0);
      add_words(model, &trace.anchors[i * (trace.anchors.size() / trace.steps.size())], batch);
    }
  }

  // One row for each decision.
  [[nodiscard]] py::dict to_dict() const {
    using namespace py::literals;
    return py::dict("steps"_a = to_array(steps_, 4), "leads"_a = to_array(leads_, templates_),
                    "deficits"_a = to_array(deficits_, templates_),
                    "keys"_a = to_array(keys_, templates_), "legal"_a = to_array(legal_, lanes_),
                    "words"_a = to_array(words_, templates_ * kMaxAtoms));
  }

 private:
  // Each prefix's lead, and how far its best label ends up behind the full model's.
  void add_prefixes(const Weights& weights, const u64* keys, const i16* legal) {
    std::vector<i16> scores(legal, legal + weights.width);
    std::array<u32, kMaxTemplates> best{};
    for (size_t stage = 0; stage < templates_; ++stage) {
      weights.add_row(stage, keys[stage], scores.data());
      leads_.push_back(lead_of(scores.data(), weights.width));
      best[stage] = Scalar::best(scores.data(), weights.width);
    }
    for (size_t stage = 0; stage < templates_; ++stage)
      deficits_.push_back(scores[best[templates_ - 1]] - scores[best[stage]]);
  }

  // The word that each atom read; -1 for none.
  void add_words(const PartModel& model, const u32* anchors, const BatchRecords& batch) {
    for (const Template& feature : model.templates) {
      for (const Atom& atom : feature.atoms) {
        const auto [sentence, word] = batch.locate(anchors[atom.anchor] / batch.records.width() +
                                                   static_cast<u32>(atom.offset));
        words_.push_back(sentence != nullptr ? static_cast<i32>(word) : -1);
      }
      words_.insert(words_.end(), kMaxAtoms - feature.atoms.size(), -1);
    }
  }

  Part part_;
  bool with_words_;
  size_t templates_ = 1, lanes_ = 1;
  std::vector<u32> steps_;
  std::vector<i32> leads_, deficits_, words_;
  std::vector<u64> keys_;
  std::vector<u8> legal_;
};

}  // namespace dynfeat::bindings
