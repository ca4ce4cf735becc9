// Queries, and what they find.
#include "dynfeat/base/byte_reader.hpp"
#include "findings.hpp"

namespace dynfeat::bindings {
namespace {

std::unique_ptr<Findings> make_findings(const std::shared_ptr<SharedQuery>& query,
                                        DocumentStream docs, std::string_view output, size_t width,
                                        bool has_colour, bool skips_errors) {
  const auto number = std::ranges::find(Findings::kOutputs, output) - Findings::kOutputs.begin();
  if (number == std::ssize(Findings::kOutputs) || width < 40) fail("there is no such output");
  const Findings::Settings settings{static_cast<Findings::Output>(number), width, has_colour,
                                    skips_errors};
  return std::make_unique<Findings>(query, std::move(docs), settings);
}

py::dict counts_of(const Findings& self, size_t keys) {
  py::dict counts;
  for (const auto& [joined, count] : self.counts) {
    ByteReader in({1, joined}, "of a key");
    const py::tuple values(keys);
    for (size_t i = 0; i < keys; ++i) values[i] = to_str(in.text());
    counts[values] = count;
  }
  return counts;
}

// Each test's task or "meta", its feature's name or else its part of a relation, and its values.
py::list tests_of(const SharedQuery& self) {
  py::list tests;
  for (const Test& test : self.query.detail().tests) {
    const Operand::Kind kind = test.operand.kind;
    const std::string part = kind == Operand::main_type ? "1" : kind == Operand::subtype ? "2" : "";
    tests.append(py::make_tuple(kind == Operand::metadata ? "meta" : name(test.operand.task()),
                                test.operand.task() == Task::parse ? part : test.operand.name,
                                test.values));
  }
  return tests;
}

}  // namespace

void register_search(py::module_& module) {
  using Self = const SharedQuery&;
  py::class_<SharedQuery, std::shared_ptr<SharedQuery>>(module, "Query")
      .def(py::init([](std::string_view request, const std::vector<std::string>& keys,
                       const std::string& source) {
        const GilRelease unlocked;
        return std::make_shared<SharedQuery>(Query(request, keys, source));
      }))
      .def("nodes", [](Self self) { return self.query.nodes(); })
      .def("tasks", [](Self self) { return task_names(self.query.tasks()); })
      .def("tests", &tests_of)
      .def("csv_header",
           [](Self self) { return py::bytes(RowWriter::header(self.query.nodes())); });
  py::class_<Findings>(module, "Findings")
      .def(py::init(&make_findings), py::arg("query"), py::arg("docs"), py::arg("output"),
           py::arg("width") = 120, py::arg("colour") = false, py::arg("skips_errors") = false,
           py::keep_alive<1, 3>())
      .def("advance", &Findings::advance, Unlocked())
      .def("is_finished", &Findings::is_finished)
      .def(
          "text",
          [](const Findings& self, size_t most) {
            const bool is_cut = 0 < most && most < self.ends.size();
            return py::bytes(self.text.data(), is_cut ? self.ends[most - 1] : self.text.size());
          },
          py::arg("most") = 0)
      .def("counts", &counts_of)
      .def_readonly("sentences", &Findings::sentences)
      .def_readonly("found", &Findings::found)
      .def_readonly("skipped", &Findings::skipped)
      .def_readonly("steps", &Findings::steps);
  module.attr("TRIPLES_HEADER") = py::bytes(RowWriter::kTriplesHeader);
  module.attr("TABLE_HEADER") = py::bytes(table_header());
  module.def("csv_cells", [](const std::vector<std::string_view>& texts) {
    return written([&](PaddedText& out) {
      for (const std::string_view text : texts) {
        append_cell(text, out);
        out.append(',');
      }
    });
  });
}

}  // namespace dynfeat::bindings
