// Annotation. Each call enters C++ once a batch, with the GIL released.
#include "dynfeat/pipeline.hpp"

#include <optional>
#include <utility>

#include "common.hpp"
#include "dynfeat/io/json.hpp"
#include "observation.hpp"
#include "shared_query.hpp"
#include "word_columns.hpp"

namespace dynfeat::bindings {
namespace {

struct PythonPipeline {
  Pipeline pipeline;
  std::shared_ptr<SharedQuery> query{};  // if set, only its matches get all their labels
  std::vector<py::object> labels{};      // made on first use, and shared by all results
  py::list labels_lock{};
};

// The thread's workspace, for one call that has released the GIL.
class Call {
 public:
  explicit Call(const PythonPipeline& self)
      : scratch_(kept_->is_busy ? own_.emplace() : kept_->workspace),
        nested_(std::exchange(kept_->is_busy, true)) {
    if (self.query) filtering_.emplace(*(matcher_ = self.query->borrow()), scratch_.detail());
    // Ctrl-C is noticed only with the GIL, which is too dear to take for every batch.
    scratch_.detail().checkpoint = [this] {
      if (++batches_ % 64 != 0) return;
      unlocked_.with_gil([] {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      });
    };
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    kept_->is_busy = nested_;
    scratch_.detail().observer = nullptr;
    scratch_.detail().block.explanation = nullptr;
    scratch_.detail().statistics.timed = false;
  }
  Workspace& scratch() { return scratch_; }
  std::vector<Document>& spare_documents() { return kept_->documents; }

 private:
  struct Kept {
    Workspace workspace;
    std::vector<Document> documents;
    bool is_busy = false;  // a signal handler may annotate too
  };

  std::shared_ptr<Kept> kept_ = of_this_thread<Kept>();
  GilRelease unlocked_;
  std::optional<Workspace> own_;
  Workspace& scratch_;
  bool nested_;
  size_t batches_ = 0;
  std::shared_ptr<Matcher> matcher_;
  std::optional<Filtering> filtering_;
};

template <class Option>
void set_option(Option& option, py::handle value) {
  if constexpr (std::is_same_v<Option, Tasks>) {
    option = to_tasks(value.cast<std::vector<std::string>>());
  } else if constexpr (std::is_same_v<Option, Speed>) {
    option = static_cast<Speed>(value.cast<u8>());
  } else {
    option = value.cast<Option>();
  }
}

// An option that is None keeps its default.
PythonPipeline make(const std::shared_ptr<Model>& model,
                    const std::map<std::string, std::vector<i32>>& margins,
                    const py::kwargs& given) {
  MarginOverrides overrides;
  for (const auto& [part, values] : margins) overrides[part_named(part)] = values;
  // Python's strings are valid already, so checking them again would only cost time.
  Options options{.allow_invalid_utf8 = true};
  each_option(options, [&](const char* name, auto& option) {
    const py::object value = given.attr("pop")(name, py::none());
    try {
      if (!value.is_none()) set_option(option, value);
    } catch (const py::cast_error&) {
      throw py::type_error(concat(name, " cannot be ", std::string(py::repr(value))));
    }
  });
  if (!given.empty()) throw py::type_error("unknown options " + std::string(py::repr(given)));
  return {Pipeline(model, options, overrides)};
}

std::vector<Document> annotate_texts(const PythonPipeline& self, const py::list& texts,
                                     size_t first_number) {
  const py::tuple held(texts);  // another thread might empty the list
  std::vector<std::string_view> views;
  for (const py::handle text : held) {
    views.push_back(
        utf8_of(text.ptr(), [&] { return concat("text ", first_number + views.size()); }));
  }
  std::vector<Document> docs;
  Call call(self);
  self.pipeline.annotate(views, docs, call.scratch());
  return docs;
}

// Annotates texts that are wanted only for a moment, in documents that the thread reuses.
template <class Visit>
void each_annotated(const Pipeline& pipeline, std::span<const std::string_view> texts, Call& call,
                    const Visit& visit) {
  constexpr size_t kWordsWorthKeeping = 250000;
  std::vector<Document> docs = std::move(call.spare_documents());
  grow(docs, texts.size());
  for (size_t i = 0; i < texts.size(); ++i) pipeline.tokenize(texts[i], docs[i], call.scratch());
  pipeline.annotate(std::span(docs).first(texts.size()), call.scratch());
  size_t room = 0;
  for (size_t i = 0; i < docs.size(); ++i) {
    if (i < texts.size()) visit(i, docs[i]);
    room += docs[i].detail().forms.capacity();
  }
  if (room <= kWordsWorthKeeping) call.spare_documents() = std::move(docs);
}

// JSON Lines: each record's object, with its text's words, entities and noun chunks added. The
// names of those two fields are given for each record, as JSON needs no escapes for them.
py::bytes annotate_records(const PythonPipeline& self, const std::vector<std::string_view>& records,
                           const std::vector<std::optional<std::string_view>>& texts,
                           const std::vector<std::array<std::string_view, 3>>& fields) {
  if (records.size() != texts.size() || records.size() != fields.size())
    fail("expected a text and three names for each record");
  return written([&](PaddedText& out) {
    std::vector<std::string_view> views;
    views.reserve(texts.size());
    for (const auto& text : texts) views.push_back(text.value_or(""));
    Call call(self);
    ChunkFinder chunks;
    each_annotated(self.pipeline, views, call, [&](size_t i, const Document& document) {
      const Columns& doc = document.detail();
      const auto starts = [&](size_t field, Task task) {
        for (const std::string_view piece : {std::string_view(",\""), fields[i][field], {"\":"}})
          out.append(piece);
        const bool is_set = texts[i] && (task == Task::tokenize || doc.annotated.contains(task));
        if (!is_set) out.append("null");
        return is_set;
      };
      out.append(records[i].substr(0, records[i].size() - 1));
      if (starts(0, Task::tokenize)) write_json_words(doc, out);
      if (starts(1, Task::ner)) write_json_spans(doc, doc.entities, out);
      if (starts(2, Task::parse)) write_json_spans(doc, chunks.find(doc), out);
      out.append("}\n");
    });
  });
}

// Lists of labels hold no cycles, yet making many would have the collector walk the whole heap
// again and again, which can take longer than the tagging.
class CollectorPause {
 public:
  CollectorPause() = default;
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

void append_labels(PythonPipeline& self, const Columns& doc, Task task, py::list& results) {
  const CollectorPause pause;
  const py::scoped_critical_section locked(self.labels_lock);
  self.labels.resize(doc.names->size());
  const u32* column = doc.labels[index(task)].data();
  for (const SentenceRow& sentence : doc.sentences) {
    const py::list labels(sentence.words.size);
    for (u32 i = 0; i < sentence.words.size; ++i) {
      const u32 number = column[sentence.words.start + i];
      PyObject* label = (number & kOwnLabel) == 0 ? self.labels[number].ptr() : nullptr;
      if (label != nullptr) {
        Py_INCREF(label);
      } else {
        py::str made = to_str(doc.label(task, sentence.words.start + i));
        if ((number & kOwnLabel) == 0) self.labels[number] = made;
        label = made.release().ptr();
      }
      PyList_SET_ITEM(labels.ptr(), i, label);
    }
    results.append(labels);
  }
}

// A batch at a time, so that each word is still in the cache when its label is wanted.
py::list tag(PythonPipeline& self, const py::iterable& sentences, std::string_view task_name) {
  const Task task = to_task(task_name);
  py::list results;
  Document doc;
  const auto flush = [&] {
    {
      Call call(self);
      self.pipeline.annotate(doc, call.scratch());
    }
    append_labels(self, doc.detail(), task, results);
    doc.clear();
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  size_t number = 0;
  for (const py::handle tokens : sentences) {
    add_tokens(doc, tokens, number++);
    if (doc.words().size() >= Batch::kBlockWords) flush();
  }
  flush();
  return results;
}

// Annotates the document, or else the text, and reports the work and the time.
py::dict measure(const PythonPipeline& self, Document& doc, std::optional<std::string_view> text) {
  Statistics statistics;
  {
    Call call(self);
    call.scratch().detail().statistics = {.timed = true};
    call.scratch().detail().forget_words();
    if (text) self.pipeline.tokenize(*text, doc, call.scratch());
    self.pipeline.annotate(doc, call.scratch());
    statistics = call.scratch().detail().statistics;
  }
  py::dict tallies, seconds;
  for (const Task task : kAllTasks) {
    const Tally& tally = statistics.tallies[index(task)];
    tallies[to_str(name(task))] = py::make_tuple(tally.decisions, tally.templates);
    seconds[to_str(name(task))] = statistics.seconds[index(task)];
  }
  seconds["lookup"] = statistics.lookup_seconds;
  return py::dict(py::arg("tallies") = tallies, py::arg("seconds") = seconds);
}

// Texts as Arrow stores them, to words as Arrow stores them.
py::tuple annotate_column(const PythonPipeline& self, const py::buffer& data,
                          const Array<std::int64_t>& offsets, bool numbered, bool with_spans) {
  const py::buffer_info info = data.request();
  const std::string_view bytes(static_cast<const char*>(info.ptr),
                               static_cast<size_t>(info.size * info.itemsize));
  WordColumns columns(numbered, with_spans);
  {
    Call call(self);
    std::vector<std::string_view> texts;
    for (Py_ssize_t i = 0; i + 1 < offsets.size(); ++i) {
      const auto start = static_cast<size_t>(offsets.data()[i]);
      texts.push_back(bytes.substr(start, static_cast<size_t>(offsets.data()[i + 1]) - start));
    }
    each_annotated(self.pipeline, texts, call,
                   [&](size_t /*number*/, const Document& doc) { columns.add(doc); });
  }
  return columns.to_tuple();
}

// Each decision's part, whether it is of a relation, its word, its candidates and its steps.
py::list explain(const PythonPipeline& self, Document& doc, std::string_view task, u32 words) {
  Explanation explanation{to_task(task), words};
  {
    Call call(self);
    call.scratch().detail().block.explanation = &explanation;
    self.pipeline.annotate(doc, call.scratch());
  }
  py::list found;
  for (const Explanation::Decision& decision : explanation.decisions) {
    py::list steps;
    for (const Explanation::Step& step : decision.steps)
      steps.append(py::make_tuple(step.words, step.added, step.leader, step.lead));
    found.append(py::make_tuple(part_name(decision.part), decision.is_relation, decision.word,
                                decision.candidates, steps));
  }
  return found;
}

py::dict observe(const PythonPipeline& self, Document& doc, std::string_view part,
                 bool with_inputs) {
  Observation observation(part_of(*self.pipeline.detail().model, part), with_inputs);
  {
    Call call(self);
    call.scratch().detail().observer = std::ref(observation);
    self.pipeline.annotate(doc, call.scratch());
  }
  return observation.to_dict();
}

}  // namespace

void register_pipeline(py::module_& module) {
  using Self = const PythonPipeline&;
  py::class_<Rules>(module, "Rules")
      .def(py::init<std::string_view, std::string_view>(), Unlocked())
      .def("has_entities", [](const Rules& self) { return !self.detail()->entities.empty(); });
  py::class_<PythonPipeline>(module, "Pipeline")
      .def(py::init(&make), py::arg("model"), py::arg("margins") = py::dict())
      .def("isa", [](Self self) { return self.pipeline.isa(); })
      .def("filtered_by",
           [](Self self, std::shared_ptr<SharedQuery> query) {
             return PythonPipeline{self.pipeline, std::move(query)};
           })
      .def("annotate",
           [](Self self, Document& doc) {
             Call call(self);
             self.pipeline.annotate(doc, call.scratch());
           })
      .def("annotate_utf8",
           [](Self self, std::string_view text, Document& doc, bool continues_paragraph) {
             Call call(self);
             self.pipeline.annotate(text, doc, call.scratch());
             if (continues_paragraph) continue_paragraph(doc.detail());
           })
      .def("tokenize",
           [](Self self, std::string_view text, Document& doc) {
             Call call(self);
             self.pipeline.tokenize(text, doc, call.scratch());
           })
      .def("annotate_texts", &annotate_texts)
      .def("annotate_records", &annotate_records)
      .def("annotate_column", &annotate_column)
      .def("tag", &tag)
      .def("measure", &measure, py::arg("doc"), py::arg("text") = py::none())
      .def("explain", &explain)
      .def("observe", &observe);
  module.def("supported_isas", [] {
    std::vector<std::string_view> names;
    for (const Isa isa : kAllIsas) {
      if (is_supported(isa)) names.push_back(isa_name(isa));
    }
    return names;
  });
}

}  // namespace dynfeat::bindings
