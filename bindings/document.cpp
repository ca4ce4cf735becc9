// Documents, read a column or a word at a time. dynfeat.Doc wraps one.
#include <ranges>
#include <set>

#include "common.hpp"
#include "document_state.hpp"
#include "dynfeat/io/json.hpp"
#include "dynfeat/io/treebank_text.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::bindings {
namespace {

size_t checked(const Document& doc, size_t word) {
  if (word >= doc.words().size()) throw py::index_error();
  return word;
}

py::object label_or_none(std::string_view label) {
  return label.data() == nullptr ? py::object(py::none()) : to_str(label);
}

template <class Value>
py::list each_word(const Document& doc, const Value& value) {
  py::list list(doc.words().size());
  for (size_t word = 0; word < doc.words().size(); ++word) list[word] = value(word);
  return list;
}

// Equal labels share one str.
py::list labels(const Document& doc, std::string_view name) {
  const Task task = to_task(name);
  std::unordered_map<std::string_view, py::object> made;
  return each_word(doc, [&](size_t word) -> py::object {
    const std::string_view label = doc.detail().label(task, word);
    if (label.data() == nullptr) return py::none();
    py::object& shared = made[label];
    if (!shared) shared = to_str(label);
    return shared;
  });
}

void set_labels(Document& document, std::string_view task,
                const std::vector<std::optional<std::string>>& labels) {
  Columns& doc = document.detail();
  if (labels.size() > doc.forms.size()) fail("there are more labels than words");
  for (size_t word = 0; word < labels.size(); ++word) {
    if (const auto& label = labels[word])
      doc.column(to_task(task))[word] = doc.own(doc.store(*label));
  }
  if (to_task(task) == Task::ner) doc.find_entities();
}

// Starts and ends in code points, interleaved: of each word's token, or of its own part of that.
std::vector<size_t> offsets(const Document& document, bool of_words) {
  const Columns& doc = document.detail();
  CodePointCursor cursor(document.text());
  std::vector<size_t> found;
  for (size_t word = 0; word < doc.forms.size(); ++word) {
    const Span place = of_words ? doc.own_place(word) : doc.place(word);
    found.insert(found.end(),
                 {cursor(place.start - doc.text.start), cursor(place.end() - doc.text.start)});
  }
  return found;
}

// Those that have run on it, or whose labels it came with.
std::vector<std::string_view> tasks_of(const Document& document) {
  const Columns& doc = document.detail();
  Tasks tasks = doc.annotated;
  tasks.add(Task::tokenize);
  for (const Task task : kAllTasks) {
    if (!doc.labels[index(task)].empty()) tasks.add(task);
  }
  if (std::ranges::any_of(doc.heads, [](i32 head) { return head != kNoHead; }))
    tasks.add(Task::parse);
  return task_names(tasks);
}

// For each: its first word, its end word, its start and end in code points, and its root.
template <class Row>
std::vector<std::array<size_t, 5>> spans(const Columns& doc, const std::vector<Row>& rows) {
  std::vector<std::array<size_t, 5>> found;
  each_span(doc, rows, [&](const Row& row, std::string_view /*text*/, size_t start, size_t end) {
    found.push_back({row.words.start, row.words.end(), start, end, row.words.start});
    if constexpr (std::is_same_v<Row, ChunkRow>) found.back()[4] = row.root;
  });
  return found;
}

// Another library's word: its form, UPOS, relation and head's number.
using ForeignWord = std::tuple<std::string, std::string, std::string, size_t>;

// The first word and the end of each.
std::vector<std::pair<u32, u32>> noun_chunks(const std::vector<ForeignWord>& words) {
  struct Tree {
    const std::vector<ForeignWord>& words;
    [[nodiscard]] std::string_view form(u32 word) const { return get<0>(words[word]); }
    [[nodiscard]] std::string_view upos(u32 word) const { return get<1>(words[word]); }
    [[nodiscard]] std::string_view relation(u32 word) const { return get<2>(words[word]); }
    [[nodiscard]] size_t head(u32 word) const { return get<3>(words[word]); }
  };
  std::vector<ChunkRow> rows;
  ChunkFinder().find({0, narrow(words.size())}, Tree{words}, rows);
  std::vector<std::pair<u32, u32>> found;
  found.reserve(rows.size());
  for (const ChunkRow& row : rows) found.emplace_back(row.words.start, row.words.end());
  return found;
}

template <class Row>
std::vector<std::pair<u32, u32>> word_ranges(const std::vector<Row>& rows) {
  std::vector<std::pair<u32, u32>> ranges;
  ranges.reserve(rows.size());
  for (const Row& row : rows) ranges.emplace_back(row.words.start, row.words.end());
  return ranges;
}

py::dict confidence(const Document& doc, size_t word) {
  py::dict found;
  for (const Task task : kAllTasks) {
    const std::vector<Confidence>& column = doc.detail().confidence[index(task)];
    if (word < column.size())
      found[to_str(name(task))] = py::make_tuple(column[word].lead, column[word].templates);
  }
  return found;
}

// For each word: as a lemma is made from it, as attributes are, and that in lower case.
py::tuple spellings(const std::vector<std::string>& words) {
  Spelling spelling;
  py::list clean, cased, lower;
  for (const std::string& word : words) {
    spelling.read(word);
    clean.append(to_str(spelling.clean()));
    cased.append(to_str(spelling.cased()));
    lower.append(to_str(spelling.lower()));
  }
  return py::make_tuple(clean, cased, lower);
}

// For each sentence: its text as it was typed, whether it starts a paragraph, and each token's
// start, end and number of words. Places count code points.
py::list typed_sentences(const Document& doc) {
  py::list found;
  for (u32 number = 0; number < doc.sentences().size(); ++number) {
    const TypedSentence sentence(doc.detail(), number);
    CodePointCursor cursor(sentence.text);
    py::list tokens;
    for (const auto& [place, words] : sentence.tokens) {
      const size_t start = cursor(place.start);
      tokens.append(py::make_tuple(start, cursor(place.end()), words));
    }
    found.append(py::make_tuple(to_str(sentence.text), sentence.starts_paragraph, tokens));
  }
  return found;
}

// The different values of the comments `# key = value`.
std::set<std::string_view> comment_values(const Document& doc, std::string_view wanted) {
  std::set<std::string_view> values;
  for (u32 number = 0; number < doc.sentences().size(); ++number) {
    each_comment(doc.detail(), number, [&](std::string_view key, std::string_view value) {
      if (key == wanted) values.insert(value);
    });
  }
  return values;
}

// `glued` says of each token whether no space comes before it.
void add_sentence(Document& doc, const std::vector<std::string_view>& tokens,
                  const std::vector<bool>& glued) {
  doc.detail().add_sentence(
      tokens.size(), [&](size_t i) { return tokens[i]; }, [&](size_t i) { return glued.at(i); });
}

void start_document(Document& doc, size_t sentence, std::string_view id) {
  SentenceRow& row = doc.detail().sentences.at(sentence);
  row.starts_document = true;
  row.document = doc.detail().store(id);
}

void move_labels(Document& doc, std::string_view from, std::string_view to) {
  std::swap(doc.detail().labels[index(to_task(from))], doc.detail().labels[index(to_task(to))]);
}

}  // namespace

void add_tokens(Document& doc, py::handle tokens, size_t number) {
  PyObject* given = tokens.ptr();
  const bool text = PyUnicode_Check(given) || PyBytes_Check(given);
  const auto sequence =
      py::reinterpret_steal<py::object>(text ? nullptr : PySequence_Fast(given, ""));
  if (!sequence) {
    if (!text && PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw py::error_already_set();
    PyErr_Clear();
    throw py::type_error(
        concat("sentence ", number, " is ", Py_TYPE(given)->tp_name, ", not a list of tokens"));
  }
  const py::scoped_critical_section unchanging(sequence);
  PyObject** items = PySequence_Fast_ITEMS(sequence.ptr());
  const auto count = static_cast<size_t>(PySequence_Fast_GET_SIZE(sequence.ptr()));
  for (size_t i = 0; i < count; ++i) prefetch(items[i]);
  doc.detail().add_sentence(count, [&](size_t i) {
    return utf8_of(items[i], [&] { return concat("token ", i, " of sentence ", number); });
  });
}

void register_document(py::module_& module) {
  using Self = const Document&;
  py::class_<Document>(module, "Document")
      .def(py::init([](const py::iterable& sentences) {
             Document doc;
             for (const py::handle tokens : sentences)
               add_tokens(doc, tokens, doc.sentences().size());
             return doc;
           }),
           py::arg("sentences") = py::tuple())
      .def("__len__", [](Self doc) { return doc.words().size(); })
      .def("copy", [](Self doc) { return doc; })
      .def(py::pickle(&document_state, &document_from))
      .def("add_sentence", &add_sentence)
      .def("start_document", &start_document)
      .def("start_paragraph",
           [](Document& doc, size_t at) { doc.detail().sentences.at(at).starts_paragraph = true; })
      .def("forget_lines", [](Document& doc) { doc.detail().by_lines = false; })
      .def("use_plain_columns",
           [](Document& doc) {
             // Only words' lines are rearranged, so the others cannot stay.
             Columns& columns = doc.detail();
             columns.column_names.clear();
             if (!columns.lines.empty())
               std::erase_if(columns.kept_lines,
                             [](const KeptLine& line) { return line.kind != KeptLine::comment; });
           })
      .def("text", [](Self doc) { return to_str(doc.text()); })
      .def("form",
           [](Self doc, size_t word) { return to_str(doc.words()[checked(doc, word)].form()); })
      .def("label",
           [](Self doc, std::string_view task, size_t word) {
             return label_or_none(doc.detail().label(to_task(task), word));
           })
      .def("head", [](Self doc, size_t word) { return doc.detail().head(word); })
      .def("confidence", &confidence)
      .def("forms",
           [](Self doc) {
             return each_word(doc, [&](size_t word) { return to_str(doc.words()[word].form()); });
           })
      .def("labels", &labels)
      .def("set_labels", &set_labels)
      .def("heads",
           [](Self doc) {
             return each_word(doc, [&](size_t word) { return doc.detail().head(word); });
           })
      .def("offsets", &offsets, py::arg("of_words") = false)
      .def("tasks", &tasks_of)
      .def("id",
           [](Self doc) {
             const std::vector<SentenceRow>& rows = doc.detail().sentences;
             return to_str(doc.detail().view(rows.empty() ? Span() : rows[0].document));
           })
      .def("entity_spans", [](Self doc) { return spans(doc.detail(), doc.detail().entities); })
      .def("chunk_spans",
           [](Self doc) { return spans(doc.detail(), ChunkFinder().find(doc.detail())); })
      .def("sentence_count",
           [](Self doc) {
             return std::ranges::count_if(
                 doc.detail().sentences, [](const SentenceRow& row) { return row.words.size > 0; });
           })
      .def("sentences", [](Self doc) { return word_ranges(doc.detail().sentences); })
      .def("multiwords", [](Self doc) { return word_ranges(doc.detail().multiwords); })
      .def("sentence_lines",
           [](Self doc) {
             py::list lines;
             for (const SentenceRow& row : doc.detail().sentences) lines.append(row.line);
             return lines;
           })
      .def("move_labels", &move_labels)
      .def("typed_sentences", &typed_sentences)
      .def("comment_values", &comment_values);
  module.def("noun_chunks", &noun_chunks);
  module.def("spellings", &spellings);
}

}  // namespace dynfeat::bindings
