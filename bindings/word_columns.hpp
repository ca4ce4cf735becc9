#pragma once

#include <array>
#include <limits>

#include "common.hpp"
#include "dynfeat/io/json.hpp"

namespace dynfeat::bindings {

// The words of many documents in Arrow's layout, in the order of dynfeat/_columns.py.
class WordColumns {
 public:
  // With `numbered`, all labels but lemmas come as their numbers among the model's names.
  explicit WordColumns(bool numbered) : numbered_(numbered) {}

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
  }

  // Row offsets, then (offsets, bytes) for each string column, then the numbers. None if unset.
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
    return py::make_tuple(flat(rows_), strings, numbers);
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

  bool numbered_;
  std::vector<i32> rows_{0};
  std::array<Strings, kLabels.size() + 1> strings_;
  std::array<std::vector<i32>, 5> numbers_;
};

}  // namespace dynfeat::bindings
