// Files of one token a line with a label beside it: entities, chunks, or any other label set.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "dynfeat/io/reading.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat {

// Columns count from 0.
struct ColumnLayout {
  std::size_t columns = 2;
  std::size_t token = 0;
  std::optional<std::size_t> label = 1;
  // Task::ner for entity tags in any scheme; other labels are read as Task::upos.
  Task task = Task::ner;
};

namespace detail {

using ColumnFields = std::array<std::string_view, 64>;

inline bool is_document_break(std::string_view line) { return line.starts_with("-DOCSTART-"); }

// "#travel O" and "# O" are tokens; "# text = ..." and "# newdoc" are comments.
inline bool is_column_comment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  std::string_view rest = trim(line.substr(1));
  const size_t equals = rest.find('=');
  const bool spaced = line.starts_with("# ");
  if (equals != std::string_view::npos && equals < rest.find('\t') &&
      (spaced || (equals > 0 && rest.find(" = ") == equals - 1)))
    return true;
  const std::string_view word = take_until(rest, ' ');
  return spaced && (word == "newdoc" || word == "newpar");
}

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
    SentenceRow sentence{{narrow(doc_.forms.size()), 0}};
    sentence.starts_document = break_due_;
    while (!lines_.done()) {
      const std::string_view line = trim(lines_.next());
      if (LineSource::is_blank(line)) break;
      if (is_document_break(line)) {
        break_due_ = true;
        break;
      }
      const size_t count = split_fields(line, fields_);
      if (is_column_comment(line) ||
          (line[0] == '#' &&
           (layout_.token > 0 || (line.starts_with("# ") && count != layout_.columns))))
        continue;
      if (count != layout_.columns)
        lines_.fail_here("expected ", layout_.columns, " columns like the other lines, found ",
                         count);
      if (sentence.words.size++ == 0) {
        sentence.line = narrow(lines_.number());
        break_due_ = false;
      }
      add_word(sentence.words.size > 1);
    }
    if (sentence.words.size == 0) return;
    doc_.sentences.push_back(sentence);
    doc_.store("\n");
  }

  void add_word(bool spaced) {
    const std::string_view token = trim(fields_[layout_.token]);
    const std::string_view label = layout_.label ? trim(fields_[*layout_.label]) : "O";
    if (token.empty() || label.empty())
      lines_.fail_here("the ", token.empty() ? "token" : "label", " is empty");
    if (layout_.task == Task::ner && !is_entity_tag(label)) {
      lines_.fail_here("expected an entity tag such as O, B-PER or I-PER, found ", quote(label));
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
  bool break_due_ = false;
};

}  // namespace detail

// Finds the token and label columns from the start of a file; either may be named instead.
inline ColumnLayout find_columns(std::string_view sample, std::optional<std::size_t> token = {},
                                 std::optional<std::size_t> label = {}) {
  using namespace detail;
  if (sample.starts_with("\xEF\xBB\xBF")) sample.remove_prefix(3);
  std::map<size_t, std::vector<ColumnFields>> rows_by_count;
  for (size_t seen = 0; !sample.empty() && seen < 2000;) {
    const std::string_view line = trim(take_line(sample));
    if (LineSource::is_blank(line) || is_document_break(line) || is_column_comment(line)) continue;
    ColumnFields fields;
    const size_t count = split_fields(line, fields);
    rows_by_count[count].push_back(fields);
    ++seen;
  }
  ColumnLayout layout;
  if (rows_by_count.empty()) return layout;
  const auto& commonest = *std::max_element(
      rows_by_count.rbegin(), rows_by_count.rend(),
      [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  const std::vector<ColumnFields>& rows = commonest.second;
  layout.columns = commonest.first;
  const bool numbered =
      layout.columns > 2 && std::all_of(rows.begin(), rows.end(), [](const ColumnFields& row) {
        return parse_number(row[0]).has_value();
      });
  const auto holds_entities = [&](size_t column) {
    size_t tags = 0, others = 0;
    for (const ColumnFields& row : rows) {
      const std::string_view field = column < row.size() ? trim(row[column]) : "";
      if (field != "O") ++(is_entity_tag(field) ? tags : others);
    }
    return tags >= others;
  };
  layout.token = token.value_or(numbered ? 1 : 0);
  layout.label = label;
  // Entities come last in CoNLL-2003, after chunks, but before their nested ones in numbered files.
  for (size_t column = 0; !label && column < layout.columns; ++column) {
    if (column != layout.token && holds_entities(column) && !(numbered && layout.label))
      layout.label = column;
  }
  if (!layout.label && layout.columns > layout.token + 1) layout.label = layout.columns - 1;
  if (layout.label && !holds_entities(*layout.label)) layout.task = Task::upos;
  return layout;
}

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
