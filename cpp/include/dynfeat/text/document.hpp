#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/text/noun_chunks.hpp"

namespace dynfeat {

// A run of words, sentences or entities. Like them it is a view, valid until its document changes.
template <class View>
class Range {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = View;
    using reference = View;
    using pointer = void;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const detail::Columns* columns, std::size_t at) : columns_(columns), at_(at) {}
    View operator*() const { return {*columns_, at_}; }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    Iterator operator++(int) { return {columns_, at_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const detail::Columns* columns_ = nullptr;
    std::size_t at_ = 0;
  };

  Range(const detail::Columns& columns, std::size_t first, std::size_t size)
      : columns_(&columns), first_(first), size_(size) {}
  [[nodiscard]] Iterator begin() const { return {columns_, first_}; }
  [[nodiscard]] Iterator end() const { return {columns_, first_ + size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  View operator[](std::size_t i) const { return {*columns_, first_ + i}; }

 private:
  const detail::Columns* columns_;
  std::size_t first_, size_;
};

// A label that no task has set is empty.
class Word {
 public:
  Word(const detail::Columns& columns, std::size_t index) : columns_(&columns), index_(index) {}

  [[nodiscard]] std::string_view form() const { return columns_->view(columns_->forms[index_]); }
  [[nodiscard]] std::string_view lemma() const { return label(Task::lemma); }
  [[nodiscard]] std::string_view upos() const { return label(Task::upos); }
  [[nodiscard]] std::string_view xpos() const { return label(Task::xpos); }
  [[nodiscard]] std::string_view feats() const { return label(Task::feats); }
  [[nodiscard]] std::string_view deprel() const { return label(Task::parse); }
  // Counts from 1 within the sentence, as head() does.
  [[nodiscard]] int id() const {
    const auto& rows = columns_->sentences;
    const auto row = std::partition_point(
        rows.begin(), rows.end(),
        [this](const detail::SentenceRow& r) { return r.words.end() <= index_; });
    return static_cast<int>(index_ - row->words.start + 1);
  }
  // The entity tag, in IOB2.
  [[nodiscard]] std::string_view ner() const { return label(Task::ner); }
  // Counts from 1 within the sentence; 0 for the root, and -1 where unparsed.
  [[nodiscard]] int head() const { return columns_->head(index_); }
  // Byte offsets of the word's token in Document::text().
  [[nodiscard]] std::size_t start() const {
    return columns_->place(index_).start - columns_->text.start;
  }
  [[nodiscard]] std::size_t end() const { return start() + columns_->place(index_).size; }

  // With Options::confidence: the narrowest lead among the task's decisions on this word (infinite
  // where only one label was legal), and the number of templates that they read.
  [[nodiscard]] float lead(Task task) const { return confidence(task).lead; }
  [[nodiscard]] std::size_t templates(Task task) const { return confidence(task).templates; }

 private:
  [[nodiscard]] std::string_view label(Task task) const { return columns_->label(task, index_); }
  [[nodiscard]] detail::Confidence confidence(Task task) const {
    const auto& column = columns_->confidence[detail::index(task)];
    if (index_ >= column.size()) detail::fail("no confidence was recorded for ", name(task));
    return column[index_];
  }

  const detail::Columns* columns_;
  std::size_t index_;
};

// Consecutive words, and the text that they cover.
class Phrase : public Range<Word> {
 public:
  Phrase(const detail::Columns& columns, detail::Span words)
      : Range(columns, words.start, words.size), text_(columns.view(columns.text)) {}
  [[nodiscard]] Range<Word> words() const { return *this; }
  [[nodiscard]] std::string_view text() const {
    if (empty()) return {};
    const std::size_t start = (*this)[0].start();
    return text_.substr(start, (*this)[size() - 1].end() - start);
  }

 private:
  std::string_view text_;
};

class Sentence : public Phrase {
 public:
  Sentence(const detail::Columns& columns, std::size_t index)
      : Phrase(columns, columns.sentences[index].words) {}
};

// Words whose text leaves out the rest of a multiword token, such as the "'s" of "Anne's".
class WordSpan {
 public:
  WordSpan(const detail::Columns& columns, detail::Span words)
      : columns_(&columns), words_(words) {}
  [[nodiscard]] std::string_view text() const {
    return columns_->view(columns_->text).substr(start(), end() - start());
  }
  [[nodiscard]] std::size_t start() const {
    return columns_->own_place(words_.start).start - columns_->text.start;
  }
  [[nodiscard]] std::size_t end() const {
    return columns_->own_place(words_.end() - 1).end() - columns_->text.start;
  }
  [[nodiscard]] Range<Word> words() const { return {*columns_, words_.start, words_.size}; }

 private:
  const detail::Columns* columns_;
  detail::Span words_;
};

class Entity : public WordSpan {
 public:
  Entity(const detail::Columns& columns, std::size_t index)
      : WordSpan(columns, columns.entities[index].words) {}
  [[nodiscard]] std::string_view label() const { return words()[0].ner().substr(2); }
};

// A noun or pronoun, with the determiners and modifiers before it.
class NounChunk : public WordSpan {
 public:
  NounChunk(const detail::Columns& columns, detail::ChunkRow row)
      : WordSpan(columns, row.words), root_(columns, row.root) {}
  [[nodiscard]] Word root() const { return root_; }

 private:
  Word root_;
};

// Text and its annotation. It owns all that it shows, and reuses its memory when filled again.
class Document {
 public:
  [[nodiscard]] std::string_view text() const { return columns_.view(columns_.text); }
  [[nodiscard]] Range<Word> words() const { return {columns_, 0, columns_.forms.size()}; }
  [[nodiscard]] Range<Sentence> sentences() const {
    return {columns_, 0, columns_.sentences.size()};
  }
  [[nodiscard]] Range<Entity> entities() const { return {columns_, 0, columns_.entities.size()}; }

  // Read off the tree on each call; none where there is no tree.
  [[nodiscard]] std::vector<NounChunk> noun_chunks() const {
    std::vector<NounChunk> chunks;
    for (const detail::ChunkRow row : detail::ChunkFinder().find(columns_))
      chunks.emplace_back(columns_, row);
    return chunks;
  }

  void clear() { columns_.clear(); }

  // Adds the caller's own tokens. The text joins them with spaces, a sentence to a line.
  template <class Strings>
  void add_sentence(const Strings& tokens) {
    // Tokens that are views of this document would dangle when its text grows.
    if (std::any_of(std::begin(tokens), std::end(tokens),
                    [this](const auto& token) { return columns_.holds(token); })) {
      std::vector<std::string> copies;
      copies.reserve(std::size(tokens));
      for (const auto& token : tokens) copies.emplace_back(std::string_view(token));
      return add_tokens(copies);
    }
    add_tokens(tokens);
  }
  void add_sentence(std::initializer_list<std::string_view> tokens) {
    add_sentence<std::initializer_list<std::string_view>>(tokens);
  }

  // Sets the caller's own UPOS, XPOS, features or lemma, for Options::keep. `word` counts from 0
  // through the whole document. Empty features mean "none".
  void set_label(Task task, std::size_t word, std::string_view label) {
    if (task < Task::upos || task > Task::lemma) detail::fail(name(task), " cannot be set by word");
    if (word >= columns_.forms.size()) detail::fail("the document has no word ", word);
    const std::string copy(label);
    columns_.column(task)[word] = columns_.own(columns_.store(copy));
  }

  // For the library's own use; not covered by the compatibility promise.
  detail::Columns& detail() { return columns_; }
  [[nodiscard]] const detail::Columns& detail() const { return columns_; }

 private:
  template <class Strings>
  void add_tokens(const Strings& tokens) {
    auto token = std::begin(tokens);
    columns_.add_sentence(std::size(tokens),
                          [&token](std::size_t /*number*/) -> decltype(auto) { return *token++; });
  }

  detail::Columns columns_;
};

}  // namespace dynfeat
