// The loops that turn examples into lessons.
#include "common.hpp"
#include "dynfeat/text/units.hpp"
#include "dynfeat/train/labeller_teacher.hpp"
#include "dynfeat/train/parser_teacher.hpp"

namespace dynfeat::bindings {
namespace {

// Word tables by name, from their sections' bytes, which must outlive the result.
using TableBytes = std::map<std::string, std::string_view>;

WordTables open_tables(const TableBytes& sections) {
  WordTables tables;
  for (const auto& [name, bytes] : sections)
    tables.emplace(name, WordTable(ByteReader(bytes, name)));
  return tables;
}

std::vector<Template> read(std::string_view text, Part part, const WordTables& tables) {
  return TemplateReader(part, tables, "templates").read(concat("[", part_name(part), "]\n", text));
}

py::tuple to_arrays(const LessonLog& log) {
  return py::make_tuple(to_array(log.keys, log.templates), to_array(log.legal, log.lanes),
                        to_array(log.gold, log.lanes));
}

// A document of the texts' units, a sentence for each text, and each unit's boundary context.
py::tuple split_units(const std::vector<std::string_view>& texts) {
  Document document;
  Columns& doc = document.detail();
  std::vector<u32> contexts;
  std::vector<Unit> units;
  for (const std::string_view text : texts) {
    const Span place = doc.store(text);
    doc.store("\n");
    units.clear();
    UnitSplitter::split(doc.view(place), place.start, units);
    doc.sentences.push_back({{narrow(doc.forms.size()), narrow(units.size())}});
    for (size_t i = 0; i < units.size(); ++i) {
      doc.forms.push_back(units[i].place);
      contexts.push_back(i + 1 < units.size() ? boundary_context(units[i], units[i + 1]) : 0);
    }
  }
  doc.text.size = narrow(doc.buffer.size());
  return py::make_tuple(std::move(document), contexts);
}

size_t count_graphemes(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); at = grapheme_end(text, at)) ++count;
  return count;
}

void register_labeller_teacher(py::module_& module) {
  py::class_<LabellerTeacher>(module, "LabellerTeacher")
      .def(py::init([](std::string_view name, std::string_view templates,
                       const TableBytes& sections, const std::vector<std::string_view>& labels,
                       std::string_view tree, u32 lanes) {
        const WordTables tables = open_tables(sections);
        const Part part = part_named(name);
        return std::make_unique<LabellerTeacher>(
            part, read(templates, part, tables), tables, labels,
            LabelTree(ByteReader(tree, "tree"), labels.size(), lanes));
      }))
      .def("examples", [](const LabellerTeacher& self) { return Examples(self.needs()); })
      .def("teach",
           [](const LabellerTeacher& self, Learner& learner, Examples& examples,
              const Array<u32>& order, float weight) {
             const py::gil_scoped_release unlocked;
             self.teach(learner, examples, as_span(order), weight);
           })
      .def("lessons", [](const LabellerTeacher& self, Examples& examples, const Array<u32>& order,
                         size_t lanes) {
        LessonLog log{self.templates(), lanes};
        self.teach(log, examples, as_span(order), 1);
        return to_arrays(log);
      });
}

void register_parser_teacher(py::module_& module) {
  py::class_<ParserTeacher>(module, "ParserTeacher")
      .def(py::init([](std::string_view moves, std::string_view relations,
                       const TableBytes& sections, const std::vector<std::string_view>& labels,
                       bool repairs) {
        const WordTables tables = open_tables(sections);
        return std::make_unique<ParserTeacher>(read(moves, Part::moves, tables),
                                               read(relations, Part::relations, tables), tables,
                                               labels, repairs);
      }))
      .def("examples", [](const ParserTeacher& self) { return Examples(self.needs()); })
      .def("teach",
           [](const ParserTeacher& self, Learner& moves, Learner& relations, Examples& examples,
              const Array<u32>& order, float weight, float explore, u64 seed) {
             const py::gil_scoped_release unlocked;
             return self.teach(moves, relations, examples, as_span(order), weight, explore, seed);
           })
      .def("lessons", [](const ParserTeacher& self, Examples& examples, const Array<u32>& order) {
        LessonLog moves{self.move_templates(), kMoveCount},
            relations{self.relation_templates(), self.relations()};
        const size_t attached = self.teach(moves, relations, examples, as_span(order), 1, 0, 0);
        return py::make_tuple(to_arrays(moves), to_arrays(relations), attached);
      });
}

}  // namespace

void register_teachers(py::module_& module) {
  py::class_<Examples>(module, "Examples")
      .def("__len__", &Examples::size)
      .def("add", [](Examples& self, const Document& doc, const TableBytes& sections,
                     const Array<u32>& answers) {
        const py::gil_scoped_release unlocked;
        self.add(doc.detail(), open_tables(sections), as_span(answers));
      });
  register_labeller_teacher(module);
  register_parser_teacher(module);
  module.def("split_units", &split_units);
  module.def("count_graphemes", &count_graphemes);
}

}  // namespace dynfeat::bindings
