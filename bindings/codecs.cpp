// The table of tasks, and their codecs.
#include "dynfeat/tasks/codecs.hpp"

#include "common.hpp"
#include "dynfeat/features/parts.hpp"

namespace dynfeat::bindings {
namespace {

using Labels = std::vector<std::optional<std::string_view>>;

std::vector<std::string_view> or_empty(const Labels& labels) {
  std::vector<std::string_view> views;
  for (const auto& label : labels) views.push_back(label.value_or(""));
  return views;
}

py::list tasks() {
  py::list found;
  for (const Task task : kAllTasks) {
    py::list parts;
    for (const Part part : kAllParts) {
      if (task_of(part) == task) parts.append(part_name(part));
    }
    const TaskInfo& entry = info(task);
    found.append(py::make_tuple(entry.name, py::tuple(parts),
                                kCodecNames[static_cast<size_t>(entry.codec)], entry.max_labels,
                                entry.nothing, entry.is_read));
  }
  return found;
}

py::list entity_spans(const Labels& tags) {
  py::list spans;
  each_entity(
      tags.size(), [&](size_t i) { return tags[i].value_or(""); },
      [&](size_t first, size_t end, const std::string& type) {
        spans.append(py::make_tuple(first, end, type));
      });
  return spans;
}

}  // namespace

void register_codecs(py::module_& module) {
  module.def("tasks", &tasks);
  module.def("is_entity_tag", &is_entity_tag);
  module.def("entity_spans", &entity_spans);
  module.def("encode_labels", [](std::string_view task, const std::vector<std::string_view>& forms,
                                 const Labels& labels) {
    if (forms.size() != labels.size()) fail("expected a label for each word");
    return encode_labels(to_task(task), forms, or_empty(labels));
  });
  module.def("decode_label", [](std::string_view task, std::string_view label) {
    return decode_label(to_task(task), label);
  });
  module.def("lift_arcs",
             [](std::vector<i32> heads, const std::vector<std::string_view>& relations) {
               const auto outside = [&](i32 head) { return head < 0 || head > std::ssize(heads); };
               if (heads.size() != relations.size() || std::ranges::any_of(heads, outside))
                 fail("expected a tree");
               const std::vector<std::string> labels = LiftedArcs::lift(heads, relations);
               return py::make_tuple(heads, labels);
             });
  module.def("apply_lemma_script", [](std::string_view label, std::string_view form) {
    return LemmaScript(label).apply(form);
  });
}

}  // namespace dynfeat::bindings
