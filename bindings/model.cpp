// Model files: opening one, looking inside, and writing its sections.
#include "dynfeat/io/model.hpp"

#include <pybind11/stl/filesystem.h>

#include "common.hpp"
#include "dynfeat/engine/plan.hpp"

namespace dynfeat::bindings {
namespace {

std::shared_ptr<Model> open(MappedBytes bytes, const std::string& source) {
  return std::const_pointer_cast<Model>(Model::open(std::move(bytes), source));
}

// Each template's text, and the name and source of each of its attributes.
py::list describe(const std::vector<Template>& templates) {
  constexpr std::array kSources{"spelling", "tags", "decoder"};
  py::list found;
  for (const Template& feature : templates) {
    py::list atoms;
    for (const Atom& atom : feature.atoms)
      atoms.append(py::make_tuple(to_str(atom.attribute), kSources[atom.source]));
    found.append(py::make_tuple(to_str(feature.text), atoms));
  }
  return found;
}

// As `Part` in _models/info.py takes it.
py::dict describe(const Model& model, Part part) {
  using namespace py::literals;
  const PartOutline& outline = *model.outline(part);
  const py::dict found("name"_a = part_name(part), "tasks"_a = task_names(outline.tasks),
                       "labels"_a = outline.labels, "templates"_a = describe(outline.templates));
  if (const legacy::Part* older = model.find_older(part)) {
    std::vector<float> units = older->temperatures;
    for (float& unit : units) unit /= older->weights.scale;
    return py::dict(**found, "units"_a = units, "margins"_a = older->margins);
  }
  const PartModel& own = *model.find(part);
  std::vector<float> units;
  for (size_t stage = 0; own.weights && stage < own.weights->stages(); ++stage)
    units.push_back(own.weights->unit(stage));
  return py::dict(
      **found, "units"_a = units, "margins"_a = own.margins,
      "attributes"_a = to_str(own.attributes),
      "readout"_a = own.weights && own.weights->linear() != nullptr ? "linear" : "rectified",
      "unique_kinds"_a = own.unique_kinds, "punctuation_is_a_leaf"_a = own.punctuation_is_a_leaf);
}

// What `write_attributes` took.
py::tuple attributes_of(const Model& model, std::string_view part) {
  const Featurizer& featurizer = *part_of(model, part).featurizer;
  std::vector<Featurizer::Values> found;
  for (const Featurizer::Attribute& attribute : featurizer.attributes())
    found.emplace_back(attribute.name, attribute.of_spelling.has_value(),
                       attribute.numbering.values());
  return py::make_tuple(task_names(featurizer.tags()), found);
}

Section write_lexicon(const Model& model, std::string_view part,
                      const std::vector<std::string>& words) {
  LabelNames padded;
  for (const std::string& word : words) padded.add(word);
  std::vector<std::string_view> forms;
  for (u32 i = 1; i < padded.size(); ++i) forms.push_back(padded[i]);
  return part_of(model, part).featurizer->write_lexicon(forms);
}

py::list parse_templates(std::string_view text, std::string_view part,
                         const std::vector<std::string>& tasks,
                         const std::vector<std::string>& table_names, std::string_view source) {
  const Section empty = WordTable::write({}, false);
  WordTables tables;
  for (const std::string& name : table_names)
    tables.emplace(name, WordTable({view_of(empty), name}));
  return describe(TemplateReader(part_named(part), to_tasks(tasks), tables, source).read(text));
}

void register_section_writers(py::module_& module) {
  module.def("write_word_table", &WordTable::write);
  module.def("write_layout", &PartModel::write_layout);
  module.def("write_margins", &PartModel::write_margins);
  module.def("write_rules", &PartModel::write_rules);
  module.def("write_sets", [](const std::vector<CandidateTable::Set>& sets) {
    return CandidateTable::write(sets);
  });
  module.def("write_attributes", [](const std::vector<std::string>& tags,
                                    const std::vector<Featurizer::Values>& values) {
    return Featurizer::write(to_tasks(tags), values);
  });
}

}  // namespace

void register_model(py::module_& module) {
  using Self = const Model&;
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init<SectionViews>(), py::keep_alive<1, 2>())
      .def_static("open",
                  [](const std::filesystem::path& path) {
                    return std::const_pointer_cast<Model>(Model::open(path));
                  })
      .def_static("from_bytes",
                  [](std::string_view bytes) { return open(MappedBytes::copy_of(bytes), "model"); })
      .def_static(
          "from_sections",
          [](const SectionViews& sections) {
            return open(MappedBytes::copy_of(ModelFile::write(sections)), "model");
          },
          Unlocked())
      .def("version", [](Self self) { return self.file().version(); })
      .def(
          "base",
          [](Self self) { return self.base().empty() ? std::nullopt : std::optional(self.base()); })
      .def("checksum", [](Self self) { return self.file().checksum(); })
      .def("to_overlay",
           [](Self self, const std::filesystem::path& base) {
             const std::string bytes = Overlay::write(
                 self.file(), ModelFile(MappedBytes::open(base)), display_name(base.filename()));
             const Plan plan(Model::open(MappedBytes::copy_of(bytes), "on its base", &base), {});
             return py::bytes(bytes);
           })
      .def("to_bytes", [](Self self) { return py::bytes(self.file().bytes()); })
      .def("section_sizes",
           [](Self self) {
             py::dict sizes;
             for (const auto& [name, section] : self.sections())
               sizes[to_str(name)] = section.bytes.size();
             return sizes;
           })
      .def("section",
           [](Self self, std::string_view name) { return section_in(self.sections(), name); })
      .def("label_names",
           [](Self self) {
             py::list names;
             for (u32 i = 0; i < self.names()->size(); ++i)
               names.append(to_str((*self.names())[i]));
             return names;
           })
      .def("tasks", [](Self self) { return task_names(self.tasks()); })
      .def("labels", [](Self self, std::string_view task) { return self.labels_of(to_task(task)); })
      .def("prerequisites",
           [](Self self, std::string_view task) {
             return task_names(self.prerequisites(to_task(task)));
           })
      .def("parts",
           [](Self self) {
             py::list found;
             for (const Part part : kAllParts) {
               if (self.outline(part) != nullptr) found.append(describe(self, part));
             }
             return found;
           })
      .def("attributes", &attributes_of)
      .def("sets",
           [](Self self, std::string_view part) {
             const CandidateTable& table = part_of(self, part).candidates.value();
             std::vector<CandidateTable::Set> sets(table.sets());
             for (size_t i = 0; i < table.sets(); ++i)
               sets[i].assign(table.set(i).begin(), table.set(i).end());
             return sets;
           })
      .def("write_lexicon", &write_lexicon, Unlocked());
  register_section_writers(module);
  module.attr("STAGE_TEMPLATES") = kStageTemplates;
  module.attr("MOST_LINEAR_LABELS") = LinearWeights::kMostScores;
  module.def("parse_templates", &parse_templates);
}

}  // namespace dynfeat::bindings
