// Training data: encoding it into shards, and counting it.
#include "common.hpp"
#include "dynfeat/train/class_tables.hpp"
#include "dynfeat/train/segment_encoder.hpp"
#include "dynfeat/train/token_counts.hpp"
#include "dynfeat/train/value_counts.hpp"
#include "dynfeat/train/word_clusters.hpp"
#include "dynfeat/train/word_encoder.hpp"

namespace dynfeat::bindings {
namespace {

// For each sentence: a hash of its words, their number, and the tasks that it has labels for.
// `tokenize` is among those if it shows how its text was spaced.
py::list summaries(const Document& document) {
  const Columns& doc = document.detail();
  py::list found;
  for (u32 number = 0; number < doc.sentences.size(); ++number) {
    const Span words = doc.sentences[number].words;
    u32 tasks = 0;
    for (const Task task : kAllTasks) {
      const bool has = task != Task::tokenize ? has_labels(doc, words, task)
                                              : doc.origin == Origin::conllu &&
                                                    TypedSentence(doc, number).shows_spacing();
      tasks |= (has ? 1U : 0U) << index(task);
    }
    found.append(py::make_tuple(hash_words(doc, words), words.size, tasks));
  }
  return found;
}

size_t add_words(Shard& shard, Vocabularies& names, const Document& doc,
                 const std::vector<u32>& sentences, const std::vector<std::string>& complete) {
  WordEncoder encoder(names, shard, to_tasks(complete));
  size_t crossing = 0;
  for (const u32 number : sentences)
    crossing += encoder.add(doc.detail(), doc.detail().sentences.at(number).words) ? 1U : 0U;
  return crossing;
}

// Each piece's bytes, and for each part the items of the sequences that have its labels.
py::list pieces(const Shard& shard, size_t items, u64 seed) {
  py::list found;
  for (const Shard& piece : shard.shuffled(items, seed)) {
    std::map<std::string_view, size_t> sizes;
    for (const Part part : kAllParts) {
      for (size_t number = 0; number < piece.ends.size(); ++number) {
        if (piece.has(part, piece.sequence(number)))
          sizes[part_name(part)] += piece.sequence(number).size;
      }
    }
    found.append(py::make_tuple(py::bytes(piece.write()), sizes));
  }
  return found;
}

py::list texts(const Vocabulary& vocabulary) {
  py::list found;
  for (u32 number = 0; number < vocabulary.size(); ++number)
    found.append(to_str(vocabulary[number]));
  return found;
}

void register_counts(py::module_& module) {
  module.attr("FOLDS") = kFolds;
  py::class_<Counts>(module, "Counts")
      .def(py::init(
          [](const std::vector<std::string>& names) { return Counts(columns_named(names)); }))
      .def(
          "add",
          [](Counts& self, std::string_view shard, size_t fold, bool gold) {
            self.add(Shard::read(shard), fold, gold);
          },
          Unlocked())
      .def("items", [](const Counts& self) {
        py::list found;
        for (const auto& [key, count] : self.items())
          found.append(
              py::make_tuple(py::make_tuple(key[0], key[1], key[2]), count.gold, count.silver));
        return found;
      });
  py::class_<ClassTables>(module, "ClassTables")
      .def(py::init([](const Counts& counts, const Vocabularies& names, std::string_view name) {
        const GilRelease unlocked;
        return name == "lemma" ? ClassTables::of_stems(counts, names)
                               : ClassTables::of_labels(counts, names, column_named(name));
      }))
      .def(
          "write",
          [](const ClassTables& self, size_t without, u8 value) {
            return self.write(without, static_cast<ClassTables::Value>(value));
          },
          Unlocked());
  module.def(
      "count_values",
      [](const Counts& forms, const Vocabularies& names, const std::vector<SectionViews>& folds,
         const std::vector<std::string>& attributes) {
        std::vector<WordTables> tables(folds.size());
        std::ranges::transform(folds, tables.begin(), read_word_tables);
        return count_values(forms, names[kFormColumn], tables, attributes);
      },
      Unlocked());
  module.def("tag_value", &tag_value);
  py::class_<TokenCounts>(module, "TokenCounts")
      .def(py::init<>())
      .def(
          "add",
          [](TokenCounts& self, std::string_view shard, const Vocabularies& names, size_t fold) {
            self.add(Shard::read(shard), names, fold);
          },
          Unlocked())
      .def("write", &TokenCounts::write, Unlocked());
}

void register_text(py::module_& module) {
  py::class_<TextCounts>(module, "TextCounts")
      .def(py::init([](const Vocabularies& names) { return TextCounts(names[kFormColumn]); }))
      .def("add", &TextCounts::add, Unlocked())
      .def("forms",
           [](const TextCounts& self) {
             return py::make_tuple(texts(self.forms()), self.form_counts());
           })
      .def("abbreviation_table", &TextCounts::abbreviation_table)
      .def("casing_table", &TextCounts::casing_table)
      .def("frequency_table", &TextCounts::frequency_table);
  py::class_<WordClusters>(module, "WordClusters")
      .def(py::init([](const TextCounts& text, u32 classes) {
             const GilRelease unlocked;
             return std::make_unique<WordClusters>(text, classes);
           }),
           py::keep_alive<1, 2>())
      .def("improve", &WordClusters::improve, Unlocked())
      .def("class_of", &WordClusters::class_of)
      .def("table", &WordClusters::table);
}

}  // namespace

void register_dataset(py::module_& module) {
  py::class_<Vocabularies>(module, "Vocabularies")
      .def(py::init<>())
      .def("texts", [](const Vocabularies& self,
                       std::string_view column) { return texts(self.at(column_named(column))); })
      .def("add", [](Vocabularies& self, std::string_view column, std::string_view text) {
        return self.at(column_named(column)).add(text);
      });
  py::class_<Shard>(module, "Shard")
      .def(py::init<>())
      .def("__len__", &Shard::size)
      .def("add_words", &add_words, Unlocked())
      .def("pieces", &pieces);
  module.def("add_marked_text", [](Shard& units, Vocabularies& names, std::string_view text,
                                   const std::map<u32, u8>& known) {
    SegmentEncoder(names, units, units).add_marked(text, known);
  });
  module.def(
      "add_split_tokens",
      [](Shard& tokens, Vocabularies& names,
         const std::vector<std::pair<std::string_view, std::vector<std::string_view>>>& row) {
        SegmentEncoder(names, tokens, tokens).add_split(row);
      });
  module.def(
      "add_segments",
      [](Shard& units, Shard& tokens, Vocabularies& names, const Document& doc,
         const std::vector<u32>& sentences) {
        for (const u32 number : sentences)
          if (number >= doc.detail().sentences.size()) throw py::index_error();
        SegmentEncoder(names, units, tokens).add(doc.detail(), sentences);
      },
      Unlocked());
  module.def("summaries", &summaries);
  module.attr("BOUNDARIES") = kBoundaryNames;
  register_counts(module);
  register_text(module);
}

}  // namespace dynfeat::bindings
