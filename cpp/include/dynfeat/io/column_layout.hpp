// Finds which columns of a file hold the tokens and their labels.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>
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
  // The line that names the columns, if there is one. It is no token, wherever it stands.
  std::string header{};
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

// A file that was put in lower case has "b-per" for "B-PER". The type of "B-person" stays.
inline std::string recased_tag(std::string_view tag) {
  return !tag.empty() && tag[0] >= 'a' && tag[0] <= 'z' ? ascii_upper(tag) : std::string(tag);
}

// The first rows of a file: those that have the commonest number of columns.
class ColumnSample {
 public:
  explicit ColumnSample(std::string_view text) {
    std::map<size_t, std::vector<Row>> by_count;
    bool follows_break = true;
    for (size_t seen = 0; !text.empty() && seen < 2000;) {
      Row row{without_mark(trim(take_line(text))), {}, follows_break, seen == 0};
      follows_break = follows_break || LineSource::is_blank(row.line);
      if (LineSource::is_blank(row.line) || is_document_break(row.line) ||
          is_column_comment(row.line))
        continue;
      const size_t count = split_fields(row.line, row.fields);
      for (std::string_view& field : row.fields) field = trim(field);
      by_count[count].push_back(row);
      follows_break = false;
      ++seen;
    }
    for (auto& [count, rows] : by_count) {
      if (rows.size() < rows_.size()) continue;
      columns_ = count;
      rows_ = std::move(rows);
    }
  }

  ColumnLayout layout(std::optional<size_t> token, std::optional<size_t> label) {
    if (rows_.empty()) return {};
    const bool guessed = !token && !label;
    ColumnLayout found{.columns = columns_};
    if (starts_with_header()) {
      found.header = rows_[0].line;
      for (size_t i = 0; i < width() && !token; ++i) {
        if (i != label && is_among(rows_[0].fields[i], kTokenNames)) token = i;
      }
      rows_.erase(rows_.begin());
    }
    found.label = label ? label : entity_column(token);
    found.token = token ? *token : token_column(found.label);
    if (!found.label && columns_ > found.token + 1) found.label = columns_ - 1;
    if (found.label && !entities(*found.label)) found.task = Task::upos;
    if (guessed && found.header.empty() && found.task == Task::upos) check(found);
    return found;
  }

 private:
  struct Row {
    std::string_view line;
    ColumnFields fields;
    bool starts_sentence, starts_file;
  };
  struct Entities {
    size_t tags = 0;  // other than O
    std::set<std::string> types{};
  };
  static constexpr std::string_view kTokenNames = " TOKEN TOKENS WORD WORDS FORM TEXT ";
  static constexpr std::string_view kLabelNames =
      " LABEL LABELS TAG TAGS NER NER_TAG NER_TAGS NE POS UPOS XPOS ENTITY CLASS BIO IOB ";

  static bool is_among(std::string_view name, std::string_view names) {
    return names.find(concat(" ", ascii_upper(name), " ")) != std::string_view::npos;
  }

  [[nodiscard]] size_t width() const { return (std::min)(columns_, ColumnFields().size()); }

  // Names for both the token and the label; or one of them, above a column of entity tags.
  [[nodiscard]] bool starts_with_header() const {
    if (rows_.size() < 2 || !rows_[0].starts_file) return false;
    bool token = false, label = false, above_entities = false;
    for (size_t i = 0; i < width(); ++i) {
      const std::string_view name = rows_[0].fields[i];
      if (is_entity_tag(recased_tag(name))) return false;
      token = token || is_among(name, kTokenNames);
      label = label || is_among(name, kLabelNames);
      above_entities = above_entities || entities(i, 1);
    }
    return (token && label) || ((token || label) && above_entities);
  }

  // Empty unless the column holds entity tags.
  [[nodiscard]] std::optional<Entities> entities(size_t column, size_t first_row = 0) const {
    Entities found;
    size_t others = 0;
    for (size_t i = first_row; i < rows_.size(); ++i) {
      const std::string tag = recased_tag(column < width() ? rows_[i].fields[column] : "");
      if (tag == "O") continue;
      ++(is_entity_tag(tag) ? found.tags : others);
      if (is_entity_tag(tag)) found.types.insert(tag.substr(2));
    }
    return found.tags >= others ? std::optional(found) : std::nullopt;
  }

  // Of several: not the first, whose tokens only look like tags, nor CoNLL-2003's chunks, which
  // cover most words, nor nested entities, which are fewer than the outer ones and in a numbered
  // file follow them.
  [[nodiscard]] std::optional<size_t> entity_column(std::optional<size_t> token) const {
    std::optional<size_t> best;
    std::tuple<bool, bool, size_t> best_merit;
    for (size_t column = 0; column < width(); ++column) {
      const std::optional<Entities> found = entities(column);
      if (!found || column == token || columns_ == 1) continue;
      const bool chunks = found->types.contains("NP") ||
                          (rows_.size() >= 50 && found->tags * 10 > rows_.size() * 7);
      const std::tuple merit(column > 0, !chunks,
                             is_id(0) ? (found->tags > 0 ? width() - column : 0) : found->tags);
      if (!best || merit >= best_merit) std::tie(best, best_merit) = std::pair(column, merit);
    }
    return best;
  }

  // Whether the column numbers the words, or names their sentence.
  [[nodiscard]] bool is_id(size_t column) const {
    bool numbers = true, constant = true;
    size_t followers = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      numbers = numbers && parse_number(rows_[i].fields[column]);
      if (i == 0 || rows_[i].starts_sentence) continue;
      constant = constant && rows_[i].fields[column] == rows_[i - 1].fields[column];
      ++followers;
    }
    return numbers || (constant && followers >= 2);
  }

  [[nodiscard]] size_t token_column(std::optional<size_t> label) const {
    for (size_t column = 0; column < width() && columns_ > 2; ++column) {
      if (column != label && !is_id(column) && !entities(column)) return column;
    }
    return label == 0 && columns_ > 1 ? 1 : 0;
  }

  [[nodiscard]] size_t different(size_t column) const {
    std::set<std::string_view> values;
    for (const Row& row : rows_) values.insert(row.fields[(std::min)(column, width() - 1)]);
    return values.size();
  }

  // Plain labels could be anything, so the guess must not be one that drops words.
  void check(const ColumnLayout& guess) const {
    constexpr std::string_view kRemedy =
        "; name the columns with --token-column and --label-column";
    const auto sentences =
        static_cast<size_t>(std::ranges::count(rows_, true, &Row::starts_sentence));
    if (columns_ > 2 && rows_[0].line.find('\t') == std::string_view::npos && !is_id(0) &&
        (sentences <= 1 || sentences == rows_.size())) {
      fail("each line looks like a sentence, and not like a token with its label", kRemedy,
           ", or pass --input tokens");
    }
    if (rows_.size() >= 50 && different(guess.token) * 2 < different(guess.label.value_or(0)))
      fail("column ", guess.token + 1, " has too few different values to be the tokens", kRemedy);
  }

  size_t columns_ = 0;
  std::vector<Row> rows_;
};

}  // namespace detail

// Finds the token and label columns from the start of a file; either may be named instead. Throws
// where a guess would be in doubt.
inline ColumnLayout find_columns(std::string_view sample, std::optional<std::size_t> token = {},
                                 std::optional<std::size_t> label = {}) {
  return detail::ColumnSample(sample).layout(token, label);
}

}  // namespace dynfeat
