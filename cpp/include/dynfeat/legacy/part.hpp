// All that formats 1 and 2 store about one part.
#pragma once

#include "dynfeat/legacy/lemmas.hpp"
#include "dynfeat/legacy/weights.hpp"
#include "dynfeat/tasks/part_outline.hpp"

namespace dynfeat::detail::legacy {

// One decision of a labeller. Each of its legal lanes leads to a target: a label's number, or the
// number of labels plus a node's.
struct TreeNode {
  u32 question;  // nodes with the same one share weights
  std::vector<u32> lanes, targets;
};

struct Part : PartOutline {
  static constexpr i16 kLargestMargin = 16000;  // larger ones are not tested

  Weights weights;
  // No margin is tested among the first so many templates.
  u32 folded = 0;
  std::array<std::vector<i16>, kCalibratedSpeeds> margins;
  std::vector<float> temperatures;  // a prefix's lead divided by its own is about a log-odds

  std::vector<TreeNode> nodes;
  std::vector<u32> starts;    // the target of each context; the last serves for any other
  std::vector<u32> follows;   // for entities: the context after each label, halved
  std::vector<u32> contexts;  // for features: the value of each context's UPOS
  bool is_deep = false;       // whether any label takes more than one decision

  std::optional<Lemmas> lemmas;
  // 0 for none; 1 where a head that loses a dependent keeps it in `rset` and `marker`; else 2.
  u32 repairs = 0;
  std::vector<u32> unique_kinds;

  Part(detail::Part which, const SectionViews& all, const WordTables& tables)
      : weights(OwnedSections(all, part_name(which))) {
    const OwnedSections sections(all, part_name(which));
    part = which;
    tasks = {task_of(part)};
    read_templates(sections, tables);
    read_decoder(sections["decoder"]);
    if (task_of(part) != Task::parse) read_tree(sections["tree"]);
    temperatures.assign(templates.size(), 1);
    unique_kinds.resize(labels.size());
    read_each(sections, "temperatures", temperatures,
              [](float x) { return std::isfinite(x) && x > 0; });
    read_each(sections, "unique", unique_kinds, [](u32 kind) { return kind <= 2; });
    std::vector<i16> by_speed(sections.has("margins") ? margins.size() * templates.size() : 0);
    read_each(sections, "margins", by_speed, [](i16 margin) { return margin >= 0; });
    for (size_t i = 0; i < by_speed.size(); ++i)
      margins[i / templates.size()].push_back(by_speed[i]);
    if (part == detail::Part::lemma && lemmas.emplace(sections, labels).reads_upos())
      reads.add(Task::upos);
    if (lemmas && lemmas->reads_xpos()) reads.add(Task::xpos);
    if (part == detail::Part::feats) read_contexts(OwnedSections(all, "upos"));
  }

  [[nodiscard]] u32 start(u32 context) const {
    return starts[(std::min)(size_t{context}, starts.size() - 1)];
  }

 private:
  template <class Number, class IsValid>
  static void read_each(const OwnedSections& sections, std::string_view kind,
                        std::vector<Number>& numbers, const IsValid& is_valid) {
    if (!sections.has(kind)) return;
    ByteReader in = sections[kind];
    in.version_up_to(1);
    for (Number& number : numbers)
      in.require(is_valid(number = in.read<Number>()), "an impossible number");
  }

  void read_decoder(ByteReader in) {
    const u32 version = in.version_up_to(2), all = narrow(templates.size());
    read_labels(in);
    repairs = in.between(0, version, "an unknown kind of repair");
    folded = in.between(0, all, "too many folded templates");
    const u32 exact = version == 1 ? all : in.read<u32>();
    in.require(all == weights.templates() && exact == weights.exact,
               "other templates than its weights");
    in.require(task_of(part) != Task::parse || labels.size() == weights.lanes,
               "the wrong number of labels");
  }

  // The features that are legal for a word depend on its UPOS.
  void read_contexts(const OwnedSections& sections) {
    if (!sections.has("decoder")) return;
    PartOutline tagger;
    ByteReader in = sections["decoder"];
    tagger.read_labels(in);
    for (const std::string_view label : tagger.labels) contexts.push_back(text_value(label));
    reads.add(Task::upos);
  }

  void read_tree(ByteReader in) {
    in.version_up_to(1);
    const u32 count = in.between(0, (1U << 24) / weights.lanes, "too many nodes"),
              first = narrow(labels.size());
    while (nodes.size() < count) {
      TreeNode& node = nodes.emplace_back();
      node.question = to_value(scramble(u64{in.read<u32>()} + 1));
      for (u32 lane = 0; lane < weights.lanes; ++lane) {
        const u32 target = in.read<u32>();
        if (target == ~0U) continue;
        // Branches only lead onwards, so every walk ends.
        in.require(target < first || (target >= first + nodes.size() && target < first + count),
                   "a branch that leads nowhere");
        node.lanes.push_back(lane);
        node.targets.push_back(target);
        is_deep = is_deep || target >= first;
      }
      in.require(!node.lanes.empty(), "a node with no branch");
    }
    starts.resize(in.between(1, 1U << 16, "an impossible number of contexts"));
    for (u32& target : starts)
      target = in.between(0, first + count - 1, "a start that leads nowhere");
    follows.resize(in.read<u32>() != 0 ? first : 0);
    for (u32& context : follows) context = in.read<u32>();
  }
};

}  // namespace dynfeat::detail::legacy
