// Readers and writers. Python opens, decompresses and transcodes; these see chunks of UTF-8.
#include "common.hpp"
#include "dynfeat/io/column_reader.hpp"
#include "dynfeat/io/column_writer.hpp"
#include "dynfeat/io/conllu_reader.hpp"
#include "dynfeat/io/conllu_writer.hpp"
#include "dynfeat/io/csv.hpp"
#include "dynfeat/io/jsonl_writer.hpp"
#include "dynfeat/io/plain_writers.hpp"
#include "dynfeat/io/token_reader.hpp"
#include "dynfeat/io/vertical_writer.hpp"

namespace dynfeat::bindings {
namespace {

std::vector<u8> to_fields(const std::vector<std::string>& columns) {
  std::vector<u8> fields;
  for (const std::string& column : columns) {
    fields.push_back(fields_named(column == "ner" ? "MISC" : ascii_upper(column)).at(0));
    if (fields.back() == Field::own) fail("no column is named ", quote(column));
  }
  return fields;
}

// `columns` are those of a vertical file, or the task whose labels a column file shows.
py::bytes write(DocumentStream docs, std::string_view format,
                const std::vector<std::string>& columns, bool glue) {
  return written([&](PaddedText& out) {
    const GilRelease unlocked;
    while (docs.advance()) {
      const Document* const doc = &docs.doc();
      const WriteOptions& options = docs.options;
      if (format.ends_with("table")) write_table(doc->detail(), options, format != "table", out);
      if (format == "conllu") ConlluWriter(doc->detail(), options, out).write();
      if (format == "jsonl") JsonlWriter(*doc, options, out).write();
      if (format == "bio") write_columns(*doc, to_task(columns.at(0)), options, out);
      if (format == "horizontal" || format == "vertical")
        write_words(doc->detail(), format == "horizontal", out);
      if (format == "plaintext" || format == "lines")
        write_plain_text(doc->detail(), format == "lines", out);
      if (format == "vrt")
        VerticalWriter(doc->detail(), to_fields(columns), out).write(options, glue);
    }
  });
}

// A word as JSON Lines has it: its form, its token's start and end in code points, and its head.
using PlacedWord = std::tuple<std::string_view, size_t, size_t, i32>;

Document read_words(std::string_view text, const std::vector<std::vector<PlacedWord>>& sentences) {
  Document made;
  Columns& doc = made.detail();
  doc.start_from(text, Origin::text);
  std::vector<u32> bytes;  // by code point
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || !is_continuation(text[at])) bytes.push_back(narrow(at));
  }
  for (const std::vector<PlacedWord>& words : sentences) {
    doc.sentences.push_back({{narrow(doc.forms.size()), narrow(words.size())}});
    for (const auto& [form, start, end, head] : words) {
      if (start > end || end >= bytes.size() || head < kNoHead || head > std::ssize(words))
        fail("the word ", quote(form), " has a start, end or head that is out of range");
      const Span token{bytes[start], bytes[end] - bytes[start]};
      const Span before = doc.places.empty() ? Span() : doc.places.back();
      const u32 word = narrow(doc.forms.size());
      if (token.size > 0 && token.start == before.start && token.size == before.size) {
        if (doc.multiwords.empty() || doc.multiwords.back().words.end() != word)
          doc.multiwords.push_back({{word - 1, 1}, token});
        if (++doc.multiwords.back().words.size; word == doc.sentences.back().words.start)
          fail("the word ", quote(form), " shares its token with another sentence");
      } else if (token.start < before.end()) {
        fail("the word ", quote(form), " starts before the end of the word before it");
      }
      doc.forms.push_back(doc.store(form));
      doc.places.push_back(token);
      doc.heads.push_back(head);
    }
  }
  return made;
}

void register_writers(py::module_& module) {
  py::class_<WriteOptions>(module, "WriteOptions")
      .def(py::init<>())
      .def("copy", [](const WriteOptions& self) { return self; })
      .def("move_past", &WriteOptions::move_past)
      .def_readwrite("continues", &WriteOptions::continues)
      .def_readwrite("entity_key", &WriteOptions::entity_key)
      .def_readwrite("spaces", &WriteOptions::spaces)
      .def_readwrite("ranges", &WriteOptions::ranges)
      .def_readwrite("following", &WriteOptions::following)
      .def("start_input",
           [](WriteOptions& self, const std::string& id) {
             self.id = id;
             self.first_offset = 0;
             self.lines = {};
             if (!id.empty()) self.first_sentence = 1;
           })
      // Ends the open elements of a vertical file, and starts a document if it has an id.
      .def("close_elements", [](WriteOptions& self, const std::string& id) {
        return written([&](PaddedText& out) {
          VerticalWriter::close(std::exchange(self.outline, {!id.empty()}), out);
          if (!id.empty()) VerticalWriter::open_document(id, out);
        });
      });
  py::class_<DocumentStream>(module, "DocumentStream")
      .def(py::init<std::vector<const Document*>, WriteOptions, std::vector<size_t>>(),
           py::arg("docs"), py::arg("options") = WriteOptions(),
           py::arg("offsets") = std::vector<size_t>(), py::keep_alive<1, 2>());
  py::implicitly_convertible<py::list, DocumentStream>();
  module.def("write", &write, py::arg("docs"), py::arg("format"),
             py::arg("columns") = std::vector<std::string>{"ner"}, py::arg("glue") = false);
  module.def("vertical_rows", [](const Document& doc, const std::vector<std::string>& columns) {
    return written([&](PaddedText& out) {
      VerticalWriter(doc.detail(), to_fields(columns), out).write_rows();
    });
  });
  module.def("record_lists", [](const Document& document, const std::array<size_t, 3>& before) {
    const Columns& doc = document.detail();
    const RecordPlace place{before[0], before[1], before[2]};
    const auto spans = [&](const auto& rows) {
      return written([&](PaddedText& out) { write_json_spans(doc, rows, out, place); });
    };
    return py::make_tuple(written([&](PaddedText& out) { write_json_words(doc, out, place); }),
                          spans(doc.entities), spans(ChunkFinder().find(doc)));
  });
  module.def("written_columns",
             [](const Document& doc) { return to_str(written_columns(doc.detail())); });
  module.attr("ENTITY_KEYS") = kEntityKeys;
}

}  // namespace

void register_formats(py::module_& module) {
  py::class_<ReadOptions>(module, "ReadOptions")
      .def(py::init<std::string, size_t, bool, bool, std::string, bool>());
  py::class_<ColumnLayout>(module, "ColumnLayout")
      .def(py::init(&find_columns))
      .def_readonly("token", &ColumnLayout::token)
      .def_readwrite("label", &ColumnLayout::label)
      .def_property_readonly("task", [](const ColumnLayout& layout) { return name(layout.task); });
  module.def("read_conllu", &read_conllu, Unlocked());
  module.def("read_columns", &read_columns, Unlocked());
  module.def("read_words", &read_words);
  module.def("read_tokens", &read_tokens, Unlocked());
  module.def("complete_passages", &complete_passages, Unlocked());
  module.def("count_line_ends", &count_line_ends);
  module.def("blank_length", [](std::string_view text) { return skip_blank(text, 0); });
  module.def("find_invalid_utf8", [](std::string_view bytes) {
    return static_cast<Py_ssize_t>(find_invalid_utf8(bytes));
  });
  register_writers(module);
}

}  // namespace dynfeat::bindings
