// Model files: opening one, looking inside, and writing its sections.
#include "dynfeat/io/model.hpp"

#include <pybind11/stl/filesystem.h>

#include "common.hpp"
#include "dynfeat/engine/plan.hpp"
#include "dynfeat/train/lexicon_builder.hpp"

namespace dynfeat::bindings {
namespace {

std::shared_ptr<Model> open(MappedBytes bytes, const std::string& source) {
  return std::const_pointer_cast<Model>(Model::open(std::move(bytes), source));
}

const PartModel& part_of(const Model& model, std::string_view name) {
  const PartModel* part = model.find(part_named(name));
  if (part == nullptr) fail("the model has no part ", quote(name));
  return *part;
}

// Its nodes, starts and follows, as they are stored.
py::tuple tree_layout(const Model& model, std::string_view name) {
  const PartModel& part = part_of(model, name);
  const LabelTree::Layout layout =
      LabelTree::read(PartReader(part.part, model.file().sections()).reader("tree"),
                      part.labels.size(), part.weights.lanes);
  return py::make_tuple(layout.nodes, layout.starts, layout.follows);
}

void register_section_writers(py::module_& module) {
  module.def("write_model",
             [](const SectionViews& sections) { return py::bytes(ModelFile::write(sections)); });
  module.def("write_word_table", &WordTable::write);
  module.def("write_templates", &write_templates);
  module.def("write_decoder", &write_decoder);
  module.def("write_guards", &write_guards);
  module.def("write_margins", &write_margins);
  module.def("write_temperatures", &write_temperatures);
  module.def("write_dictionary", &LemmaDictionary::write);
  module.def("write_known_lemmas", &KnownLemmas::write);
  module.def("write_unique_kinds", &write_unique_kinds);
  module.def("write_tree", [](decltype(LabelTree::Layout::nodes) nodes, std::vector<u32> starts,
                              std::vector<u32> follows) {
    return LabelTree::write({std::move(nodes), std::move(starts), std::move(follows)});
  });
}

// The row that each template gives for one decision's keys.
Array<i8> rows(const PartModel& part, const Array<u64>& keys) {
  if (static_cast<size_t>(keys.size()) != part.templates.size())
    fail("expected one key for each template");
  std::vector<i8> found;
  for (size_t stage = 0; stage < part.templates.size(); ++stage) {
    const std::span<const i8> row = part.weights.row(stage, keys.data()[stage]);
    found.insert(found.end(), row.begin(), row.end());
    found.resize((stage + 1) * part.weights.lanes);
  }
  return to_array(found, part.weights.lanes);
}

// The target of each lane of a node, as in LabelTree; -1 for an illegal lane.
std::vector<int> branches(const PartModel& part, u32 node) {
  std::vector<int> found;
  for (u32 lane = 0; lane < part.weights.lanes; ++lane) {
    u32 target = lane;
    if (part.tree && node < part.tree->nodes()) {
      target = part.tree->legal(node)[lane] == 0 ? part.tree->branches(node)[lane]
                                                 : LabelTree::kNoBranch;
    }
    found.push_back(static_cast<int>(target));
  }
  return found;
}

// Each template's text, line, the attributes that it reads, and whether it can be folded.
py::list parse_templates(std::string_view text, std::string_view part,
                         const std::vector<std::string>& table_names, std::string_view source) {
  const Section empty = WordTable::write({}, false);
  WordTables tables;
  for (const std::string& name : table_names)
    tables.emplace(name, WordTable({view_of(empty), name}));
  py::list found;
  for (const Template& feature : TemplateReader(part_named(part), tables, source).read(text)) {
    py::list attributes;
    for (const Atom& atom : feature.atoms) attributes.append(to_str(atom.attribute));
    found.append(py::make_tuple(to_str(feature.text), feature.line, attributes,
                                feature.reads_own_spelling()));
  }
  return found;
}

}  // namespace

void register_model(py::module_& module) {
  py::class_<PartModel>(module, "Part")
      .def_property_readonly("scale", [](const PartModel& part) { return part.weights.scale; })
      .def_property_readonly("templates",
                             [](const PartModel& part) {
                               py::list texts;
                               for (const Template& feature : part.templates)
                                 texts.append(to_str(feature.text));
                               return texts;
                             })
      .def_property_readonly("lanes", [](const PartModel& part) { return part.weights.lanes; })
      .def_readonly("exact_templates", &PartModel::exact_templates)
      .def_property_readonly("repairs",
                             [](const PartModel& part) { return static_cast<u32>(part.repairs); })
      .def("dictionary",
           [](const PartModel& part) {
             return part.dictionary ? part.dictionary->entries()
                                    : std::vector<LemmaDictionary::Entry>();
           })
      .def_readonly("temperatures", &PartModel::temperatures)
      .def_readonly("unique_kinds", &PartModel::unique_kinds)
      .def_readonly("guards", &PartModel::guards)
      .def_readonly("labels", &PartModel::labels)
      .def_readonly("margins", &PartModel::margins)
      .def_readonly("folded_templates", &PartModel::folded_templates)
      .def("rows", &rows)
      .def("branches", &branches);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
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
      .def("version", [](const Model& model) { return model.file().version(); })
      .def("base",
           [](const Model& model) {
             return model.base().empty() ? std::nullopt : std::optional(model.base());
           })
      .def("checksum", [](const Model& model) { return model.file().checksum(); })
      .def("to_overlay",
           [](const Model& model, const std::filesystem::path& base) {
             const ModelFile file(MappedBytes::open(base));
             const auto tried = [&](bool own_lexicon) {
               const std::string bytes =
                   Overlay::write(model.file(), file, display_name(base.filename()), own_lexicon);
               const Plan plan(Model::open(MappedBytes::copy_of(bytes), "on its base", &base), {});
               return py::bytes(bytes);
             };
             // The lexicon is large, so the base's is shared wherever it serves.
             try {
               return tried(false);
             } catch (const Error&) {
               return tried(true);
             }
           })
      .def("to_bytes", [](const Model& model) { return py::bytes(model.file().bytes()); })
      .def("section_sizes",
           [](const Model& model) {
             py::dict sizes;
             for (const auto& [name, section] : model.file().sections())
               sizes[to_str(name)] = section.bytes.size();
             return sizes;
           })
      .def("section",
           [](const Model& model, std::string_view name) { return model.file().section(name); })
      .def("label_names",
           [](const Model& model) {
             py::list names;
             for (u32 i = 0; i < model.names()->size(); ++i)
               names.append(to_str((*model.names())[i]));
             return names;
           })
      .def("tree_layout", &tree_layout)
      .def("parts",
           [](const Model& model) {
             std::vector<std::string_view> names;
             for (const Part part : kAllParts) {
               if (model.find(part) != nullptr) names.push_back(part_name(part));
             }
             return names;
           })
      .def("part", &part_of, py::return_value_policy::reference_internal)
      .def(
          "lexicon_sections",
          [](const Model& model, const std::vector<std::string>& words) {
            return LexiconBuilder(model, words).sections();
          },
          Unlocked());
  register_section_writers(module);
  module.attr("GROUP") = kGroup;
  module.def("parse_templates", &parse_templates);
}

}  // namespace dynfeat::bindings
