#pragma once

#include <array>
#include <limits>

#include "common.hpp"
#include "dynfeat/io/json.hpp"

namespace dynfeat::bindings {

// The words of many documents in Arrow's layout, in the order of _documents/columns.py.
class WordColumns {
 public:
  // With `numbered`, all labels but lemmas come as their numbers among the model's names.
  WordColumns(bool numbered, bool with_spans) : numbered_(numbered), with_spans_(with_spans) {}

  void add(const Document& document) {
    const Columns& doc = document.detail();
    const size_t words = doc.forms.size();
    strings_[0].add(words, [&](size_t word) { return doc.view(doc.forms[word]); });
    for (size_t i = 0; i < kLabels.size(); ++i) {
      const std::vector<u32>& column = doc.labels[index(kLabels[i])];
      if (column.empty()) continue;
      if (numbered_ && kLabels[i] != Task::lemma) {
        strings_[i + 1].numbers.insert(strings_[i + 1].numbers.end(), column.begin(), column.end());
        continue;
      }
      strings_[i + 1].add(words, [&](size_t word) { return doc.label(kLabels[i], word); });
    }
    auto& [sentences, ids, heads, starts, ends] = numbers_;
    heads.insert(heads.end(), doc.heads.begin(), doc.heads.end());
    for (size_t number = 0; number < doc.sentences.size(); ++number) {
      const u32 size = doc.sentences[number].words.size;
      sentences.insert(sentences.end(), size, static_cast<i32>(number));
      for (u32 id = 1; id <= size; ++id) ids.push_back(static_cast<i32>(id));
    }
    CharacterOffsets offset(document.text());
    for (const Word word : document.words()) {
      starts.push_back(static_cast<i32>(offset(word.start())));
      ends.push_back(static_cast<i32>(offset(word.end())));
    }
    rows_.push_back(static_cast<i32>(ids.size()));
    if (!with_spans_) return;
    entities_.add(doc, doc.entities);
    chunks_.add(doc, finder_.find(doc));
  }

  // Row offsets, then (offsets, bytes) for each string column, then the numbers. None if unset.
  // Last come the same three for the entities, and for the noun chunks.
  [[nodiscard]] py::tuple to_tuple() const {
    const auto words = static_cast<size_t>(rows_.back());
    py::list strings, numbers;
    for (const Strings& column : strings_) {
      if (!column.numbers.empty()) {
        strings.append(flat(column.numbers));
        continue;
      }
      const bool set = words > 0 && column.offsets.size() == words + 1;
      strings.append(
          set ? py::object(py::make_tuple(flat(column.offsets), py::bytes(column.bytes.view())))
              : py::none());
    }
    for (const std::vector<i32>& column : numbers_)
      numbers.append(column.size() == words ? py::object(flat(column)) : py::none());
    return py::make_tuple(py::make_tuple(flat(rows_), strings, numbers), entities_.to_tuple(),
                          chunks_.to_tuple());
  }

 private:
  static constexpr std::array kLabels{Task::lemma, Task::upos,  Task::xpos,
                                      Task::feats, Task::parse, Task::ner};

  struct Strings {
    std::vector<i32> offsets{0};
    PaddedText bytes;
    std::vector<i32> numbers;

    template <class Value>
    void add(size_t words, const Value& value) {
      for (size_t word = 0; word < words; ++word) {
        const std::string_view text = value(word);
        if (!text.empty()) bytes.end_at(copy_padded(text, bytes.room(text.size())));
        offsets.push_back(static_cast<i32>(bytes.size()));
      }
      if (bytes.size() > kMaxDocumentBytes)
        fail("one text's words are over Arrow's limit of 2 GiB a column");
    }
  };

  static Array<i32> flat(const std::vector<i32>& values) {
    return Array<i32>(static_cast<Py_ssize_t>(values.size()), values.data());
  }

  // Text and label; then start, end, first word, end word and root.
  struct Spans {
    std::vector<i32> rows{0};
    std::array<Strings, 2> strings;
    std::array<std::vector<i32>, 5> numbers;

    template <class Row>
    void add(const Columns& doc, const std::vector<Row>& found) {
      each_span(doc, found, [&](const Row& row, std::string_view text, size_t start, size_t end) {
        strings[0].add(1, [&](size_t /*number*/) { return text; });
        const std::array<size_t, 4> values{start, end, row.words.start, row.words.end()};
        for (size_t i = 0; i < values.size(); ++i)
          numbers[i].push_back(static_cast<i32>(values[i]));
        if constexpr (std::is_same_v<Row, ChunkRow>) {
          numbers[4].push_back(static_cast<i32>(row.root));
        } else {
          strings[1].add(1, [&](size_t /*number*/) {
            return doc.label(Task::ner, row.words.start).substr(2);
          });
        }
      });
      rows.push_back(static_cast<i32>(numbers[0].size()));
    }

    [[nodiscard]] py::tuple to_tuple() const {
      py::list texts, values;
      for (const Strings& column : strings)
        texts.append(py::make_tuple(flat(column.offsets), py::bytes(column.bytes.view())));
      for (const std::vector<i32>& column : numbers) values.append(flat(column));
      return py::make_tuple(flat(rows), texts, values);
    }
  };

  bool numbered_, with_spans_;
  Spans entities_, chunks_;
  ChunkFinder finder_;
  std::vector<i32> rows_{0};
  std::array<Strings, kLabels.size() + 1> strings_;
  std::array<std::vector<i32>, 5> numbers_;
};

}  // namespace dynfeat::bindings
