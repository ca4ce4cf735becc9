// What a model of any format says of one part.
#pragma once

#include "dynfeat/features/templates.hpp"

namespace dynfeat::detail {

inline constexpr size_t kCalibratedSpeeds = 3;

struct PartOutline {
  Part part = Part::upos;
  Tasks tasks;  // that it labels: a tagger may have several
  Tasks reads;  // the earlier ones whose labels it needs
  std::vector<Template> templates;
  // A tagger's label has a field for each of its tasks, with tabs between them.
  std::vector<std::string_view> labels;
  // For each of its tasks and each label, the number among the model's LabelNames.
  std::array<std::vector<u32>, kAllTasks.size()> names;

  // One task's field; empty for a task that it lacks.
  [[nodiscard]] std::string_view field(size_t label, Task task) const {
    std::string_view rest = labels[label];
    if (tasks == Tasks{task}) return rest;
    for (const Task own : kTagTasks) {
      const std::string_view text = tasks.contains(own) ? take_until(rest, '\t') : "";
      if (own == task) return text;
    }
    return {};
  }

  void read_templates(const OwnedSections& sections, const WordTables& tables) {
    ByteReader in = sections["templates"];
    in.version_up_to(1);
    templates = TemplateReader(part, tasks, tables, "damaged model: " + sections.name("templates"))
                    .read(concat("[", part_name(part), "]\n", in.rest()));
    in.require(templates.size() <= 128, "too many templates");
    for (const Template& feature : templates) {
      for (const Atom& atom : feature.atoms) {
        const Tasks read = atom.source == Atom::tags ? tags_read_by(atom.attribute) : Tasks();
        if (!tasks.contains_all(read)) reads.add(read);
      }
    }
  }

  void read_labels(ByteReader& in) {
    for (u32 left = in.between(1, 1U << 19, "an impossible number of labels"); left > 0; --left) {
      in.require(find_invalid_utf8(labels.emplace_back(in.text())) == std::string_view::npos,
                 "a label that is not UTF-8");
    }
    in.require((part != Part::boundaries || labels.size() == 3) &&
                   (part != Part::moves || labels.size() == 4),
               "the wrong number of labels");
  }
};

}  // namespace dynfeat::detail
