// Readers and writers. Python opens, decompresses and transcodes; these see chunks of UTF-8.
#include "common.hpp"
#include "dynfeat/io/column_reader.hpp"
#include "dynfeat/io/column_writer.hpp"
#include "dynfeat/io/conllu_reader.hpp"
#include "dynfeat/io/conllu_writer.hpp"
#include "dynfeat/io/jsonl_writer.hpp"
#include "dynfeat/io/token_reader.hpp"

namespace dynfeat::bindings {
namespace {

py::bytes write(const Document& doc, std::string_view format, size_t first_sentence,
                size_t first_offset, bool continues, const std::string& id, std::string_view task) {
  thread_local PaddedText out;
  {
    const py::gil_scoped_release unlocked;
    const WriteOptions options{first_sentence, first_offset, continues, id};
    out.clear();
    if (format == "conllu") ConlluWriter(doc.detail(), options, out).write();
    if (format == "jsonl") JsonlWriter(doc, options, out).write();
    if (format == "bio") write_columns(doc, to_task(task), out);
  }
  py::bytes bytes(out.data(), out.size());
  constexpr size_t kWorthKeeping = size_t{16} << 20;
  if (out.size() > kWorthKeeping) out = {};
  return bytes;
}

}  // namespace

void register_formats(py::module_& module) {
  py::class_<ReadOptions>(module, "ReadOptions").def(py::init<std::string, size_t, bool, bool>());
  py::class_<ColumnLayout>(module, "ColumnLayout")
      .def(py::init(&find_columns))
      .def_readwrite("label", &ColumnLayout::label)
      .def_property_readonly("task", [](const ColumnLayout& layout) { return name(layout.task); });
  module.def("read_conllu", &read_conllu, Unlocked());
  module.def("read_columns", &read_columns, Unlocked());
  module.def("read_tokens", &read_tokens, Unlocked());
  module.def("complete_passages", &complete_passages, Unlocked());
  module.def("find_invalid_utf8", [](std::string_view bytes) {
    return static_cast<Py_ssize_t>(find_invalid_utf8(bytes));
  });
  module.def("write", &write, py::arg("doc"), py::arg("format"), py::arg("first_sentence") = 1,
             py::arg("first_offset") = 0, py::arg("continues") = false, py::arg("id") = "",
             py::arg("task") = "ner");
}

}  // namespace dynfeat::bindings
