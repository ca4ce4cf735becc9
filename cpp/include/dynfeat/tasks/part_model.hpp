// All that a model stores about one part. Each section's reader and writer stand together.
#pragma once

#include <optional>

#include "dynfeat/cascade/weights.hpp"
#include "dynfeat/features/extractor.hpp"
#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/part_outline.hpp"

namespace dynfeat::detail {

struct PartModel : PartOutline {
  using Margins = std::array<std::vector<i32>, kCalibratedSpeeds>;  // by stage

  std::string_view attributes;  // the name of its featurizer
  const Featurizer* featurizer = nullptr;
  std::vector<Probes> probes;
  size_t scores = 0;
  // There are none while it is trained, nor for relations that are read from the moves' prefix.
  std::optional<Weights> weights;
  Margins margins;
  // By context, or for lemmas by key. Those by word are the featurizer's.
  std::optional<CandidateTable> candidates;
  // For each relation, its kind, of which a head takes only one; 0 for none.
  std::vector<u32> unique_kinds;
  bool punctuation_is_a_leaf = false;

  // All that needs no other part.
  PartModel(Part which, const OwnedSections& sections, const WordTables& tables) {
    part = which;
    read_layout(sections["layout"]);
    read_templates(sections, tables);
    scores = labels.size() * (part == Part::lemma ? 2 : 1);
    if (part == Part::boundaries || part == Part::lemma || part == Part::relations)
      candidates.emplace(sections["candidates"], labels.size());
    if (part == Part::relations) read_rules(sections["rules"]);
  }

  // `relations` counts the parser's, for either of its parts.
  void read_weights(const OwnedSections& sections, const Featurizer& its_featurizer,
                    size_t relations) {
    featurizer = &its_featurizer;
    probes = probes_of(templates, part, its_featurizer, relations != 0 ? relations : labels.size());
    if (!sections.has("linear") && !sections.has("rectified")) return;
    sections["templates"].require(!templates.empty(), "no templates");
    if (sections.has("linear")) {
      weights.emplace(LinearWeights(sections["linear"], probes));
    } else {
      weights.emplace(RectifiedWeights(sections["rectified"], probes));
    }
    sections["layout"].require(weights->scores() == scores, "other labels than its weights");
    if (sections.has("margins")) read_margins(sections["margins"], weights->stages());
  }

  static Section write_layout(std::string_view attributes, const std::vector<std::string>& tasks,
                              const std::vector<std::string>& labels) {
    ByteWriter out;
    out.text(attributes);
    for (const std::vector<std::string>* texts : {&tasks, &labels}) {
      out.write(narrow(texts->size()));
      for (const std::string& text : *texts) out.text(text);
    }
    return std::move(out).section();
  }

  static Section write_rules(bool punctuation_is_a_leaf, const std::vector<u32>& unique_kinds) {
    ByteWriter out;
    out.write(u32{punctuation_is_a_leaf ? 1U : 0U});
    for (const u32 kind : unique_kinds) out.write(kind);
    return std::move(out).section();
  }

  static Section write_margins(const Margins& speeds) {
    ByteWriter out;
    for (const std::vector<i32>& by_stage : speeds) {
      for (const i32 margin : by_stage) out.write(margin);
    }
    return std::move(out).section();
  }

 private:
  void read_layout(ByteReader in) {
    in.version_up_to(1);
    attributes = in.text();
    for (u32 left = in.between(1, 3, "an impossible number of tasks"); left > 0; --left) {
      const Task task = task_named(in.text()).value_or(Task::tokenize);
      in.require(tasks.empty() ? task == task_of(part)
                               : is_tagger(part) && task > task_of(part) && info(task).is_read,
                 "a task of another part");
      tasks.add(task);
    }
    read_labels(in);
    in.require(part == Part::lemma || labels.size() <= (part == Part::relations ? 1000U : 30000U),
               "too many labels");
  }

  void read_rules(ByteReader in) {
    in.version_up_to(1);
    punctuation_is_a_leaf = in.read<u32>() != 0;
    while (unique_kinds.size() < labels.size())
      unique_kinds.push_back(in.between(0, kUniqueKinds, "an unknown kind of relation"));
  }

  void read_margins(ByteReader in, size_t stages) {
    in.version_up_to(1);
    for (std::vector<i32>& by_stage : margins) {
      while (by_stage.size() < stages)
        in.require(by_stage.emplace_back(in.read<i32>()) >= 0, "a negative margin");
    }
  }
};

}  // namespace dynfeat::detail
