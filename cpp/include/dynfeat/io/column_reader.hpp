// Files of one token a line with a label beside it: entities, chunks, or any other label set.
#pragma once

#include <utility>

#include "dynfeat/io/column_layout.hpp"

namespace dynfeat {
namespace detail {

class ColumnReader {
 public:
  ColumnReader(std::string_view chunk, Columns& doc, const ColumnLayout& layout,
               const ReadOptions& options)
      : doc_(doc), layout_(layout), options_(options), lines_(chunk, doc, Origin::tokens, options) {
    if (layout.columns > fields_.size() || layout.token >= layout.columns ||
        layout.label.value_or(0) >= layout.columns) {
      lines_.fail_at(options.first_line, "the file has ", layout.columns,
                     " columns; the token's and the label's must be among the first ",
                     (std::min)(layout.columns, fields_.size()));
    }
  }

  size_t read() {
    size_t skipped = 0;
    doc_.text = {narrow(doc_.buffer.size()), 0};
    while (!lines_.done()) {
      const size_t words = doc_.forms.size(), text_end = doc_.buffer.size();
      try {
        read_sentence();
      } catch (const Error&) {
        if (!options_.skip_bad_sentences) throw;
        lines_.skip_to_blank_line();
        ++skipped;
        doc_.forms.resize(words);
        if (layout_.label) doc_.column(layout_.task);
        doc_.buffer.end_at(doc_.buffer.data() + text_end);
      }
    }
    doc_.text.size = narrow(doc_.buffer.size()) - doc_.text.start;
    normalise_entities(doc_);
    return skipped;
  }

 private:
  void read_sentence() {
    SentenceRow& sentence = next_;
    sentence.words = {narrow(doc_.forms.size()), 0};
    bool break_due = false;
    while (!lines_.done()) {
      const std::string_view line = trim(lines_.next());
      if (LineSource::is_blank(line)) break;
      break_due = is_document_break(line);
      if (break_due) break;
      if (line == layout_.header) continue;
      if (is_column_comment(line)) read_outline(doc_, line, sentence);
      const size_t count = split_fields(line, fields_);
      if (is_column_comment(line) ||
          (line[0] == '#' &&
           (layout_.token > 0 || (line.starts_with("# ") && count != layout_.columns))))
        continue;
      if (count != layout_.columns)
        lines_.fail_here("expected ", layout_.columns, " columns like the other lines, found ",
                         count,
                         count > layout_.columns + 2 && line.find('\t') == std::string_view::npos
                             ? "; for a sentence a line, pass --input tokens"
                             : "");
      if (sentence.words.size++ == 0) sentence.line = narrow(lines_.number());
      add_word(sentence.words.size > 1);
    }
    if (sentence.words.size > 0) {
      doc_.sentences.push_back(std::exchange(next_, {}));
      doc_.store("\n");
    }
    next_.starts_document = next_.starts_document || break_due;
  }

  void add_word(bool spaced) {
    const std::string_view token = trim(fields_[layout_.token]);
    const std::string_view label = layout_.label ? trim(fields_[*layout_.label]) : "O";
    if (token.empty() || label.empty())
      lines_.fail_here("the ", token.empty() ? "token" : "label", " is empty");
    if (layout_.task == Task::ner && !is_entity_tag(label)) {
      const std::string tag = recased_tag(label);
      if (!is_entity_tag(tag))
        lines_.fail_here("expected an entity tag such as O, B-PER or I-PER, found ", quote(label));
      doc_.buffer.overwrite(doc_.span_of(label).start, tag);
    }
    if (spaced) doc_.store(" ");
    doc_.forms.push_back(doc_.store(token));
    if (layout_.label)
      doc_.labels[index(layout_.task)].push_back(label == "_" ? 0 : doc_.own(doc_.span_of(label)));
  }

  Columns& doc_;
  const ColumnLayout& layout_;
  const ReadOptions& options_;
  LineSource lines_;
  ColumnFields fields_;
  SentenceRow next_;  // breaks and comments that no word has followed yet are for it
};

}  // namespace detail

// Returns the number of sentences skipped.
inline std::size_t read_columns(std::string_view chunk, Document& doc, const ColumnLayout& layout,
                                const ReadOptions& options = {}) {
  try {
    return detail::ColumnReader(chunk, doc.detail(), layout, options).read();
  } catch (const Error&) {
    doc.clear();
    throw;
  }
}

}  // namespace dynfeat
