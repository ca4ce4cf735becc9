#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "dynfeat/io/conllu_columns.hpp"
#include "dynfeat/io/reading.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat {
namespace detail {

class ConlluReader {
 public:
  ConlluReader(std::string_view chunk, Columns& doc, const ReadOptions& options)
      : doc_(doc), options_(options), lines_(chunk, doc, Origin::conllu, options) {
    doc.enhanced = options.enhanced;
    if (!options.column_names.empty()) use_columns(options.column_names);
  }

  size_t read() {
    size_t skipped = 0;
    // The text is rebuilt from the tokens, after the chunk.
    doc_.text = {narrow(doc_.buffer.size()), 0};
    while (!lines_.done()) {
      const size_t kept_lines = doc_.kept_lines.size(), multiwords = doc_.multiwords.size();
      const size_t text_end = doc_.buffer.size();
      try {
        read_sentence();
      } catch (const Error&) {
        if (!options_.skip_bad_sentences) throw;
        if (!ended_) lines_.skip_to_blank_line();
        ++skipped;
        words_ = first_word_;
        doc_.kept_lines.resize(kept_lines);
        doc_.multiwords.resize(multiwords);
        doc_.buffer.end_at(doc_.buffer.data() + text_end);
      }
    }
    resize_words(words_);
    doc_.text.size = narrow(doc_.buffer.size()) - doc_.text.start;
    for (std::vector<u32>& column : doc_.labels) {
      if (std::all_of(column.begin(), column.end(), [](u32 label) { return label == 0; }))
        column.clear();
    }
    normalise_entities(doc_);
    return skipped;
  }

 private:
  static constexpr u32 kLabelsAWord = kAllTasks.size() - 1, kWordsAGrowth = 256;

  [[nodiscard]] u32 word_count() const { return words_ - first_word_; }

  void resize_words(size_t size) {
    const auto resize_all = [size](auto&... columns) { (columns.resize(size), ...); };
    resize_all(doc_.forms, doc_.places, doc_.heads, doc_.deps, doc_.misc);
    if (!columns_.empty()) doc_.lines.resize(size);
    doc_.own_labels.resize(size * kLabelsAWord);
    for (const Task task : kAllTasks)
      doc_.labels[index(task)].resize(task == Task::tokenize ? 0 : size);
  }

  // Comments that no word follows wait for the next sentence.
  void read_sentence() {
    first_word_ = words_;
    range_end_ = 0;
    ended_ = false;
    space_due_ = false;
    name_ = {};
    word_lines_.clear();
    while (!lines_.done()) {
      const std::string_view line = lines_.next();
      if (LineSource::is_blank(line)) break;
      read_line(trim(line));
    }
    ended_ = true;
    if (range_end_ > word_count()) {
      lines_.fail_at(range_line_, "the multiword token ends at word ", range_end_,
                     ", but the sentence has ", word_count());
    }
    if (word_count() == 0) return;
    if (options_.check_trees) check_tree();
    next_.words = {first_word_, word_count()};
    next_.line = narrow(word_lines_.front());
    doc_.sentences.push_back(std::exchange(next_, {}));
    doc_.store("\n");
  }

  void keep(std::string_view line, KeptLine::Kind kind) {
    doc_.kept_lines.push_back({narrow(doc_.sentences.size()), words_, doc_.span_of(line), kind});
  }

  void read_comment(std::string_view line) {
    const auto [key, value] = comment_parts(line);
    // In plain CoNLL-U, a header that is repeated says nothing new, and stays a comment.
    if (key == "global.columns" &&
        (lines_.number() == 1 || !columns_.empty() || !are_standard(fields_named(value))))
      return use_columns(value);
    if (key == "sent_id") name_ = value;
    read_outline(doc_, line, next_);
    keep(line, KeptLine::comment);
  }

  void use_columns(std::string_view names) {
    const std::vector<u8> columns = fields_named(names);
    if (!columns_.empty() && names == doc_.column_names) return;
    if (words_ > 0 || !columns_.empty())
      lines_.fail_here("`global.columns` names other columns than those before it");
    if (std::ranges::count(columns, Field::form) != 1 || columns.size() > kMaxFields)
      lines_.fail_here("`global.columns` must name FORM, and at most ", kMaxFields, " columns");
    for (u8 field = 0; field < Field::count; ++field) {
      if (std::ranges::count(columns, field) > 1)
        lines_.fail_here("`global.columns` names ", kFieldNames[field], " twice");
    }
    doc_.column_names = names;
    if (!are_standard(columns)) columns_ = columns;
    resize_words(0);
  }

  void read_line(std::string_view line) {
    if (line.starts_with('#')) return read_comment(line);
    if (!split_tidy(line)) split(line);
    const std::string_view id = fields_[Field::id];
    if (id.empty() || parse_number(id) == word_count() + 1) return add_word(line);
    const size_t mark = id.find_first_of("-.");
    const std::optional<u32> first = parse_number(id.substr(0, mark));
    const std::optional<u32> second =
        mark == std::string_view::npos ? first : parse_number(id.substr(mark + 1));
    if (!first || !second)
      lines_.fail_here("expected an ID such as 7, 7-8 or 7.1, found ", quote(id));
    if (mark != std::string_view::npos && id[mark] == '.') return keep(line, KeptLine::empty_node);
    if (*first != word_count() + 1) {
      lines_.fail_here("expected ID ", word_count() + 1, ", found ", quote(id),
                       *first == 1 ? "; is a blank line missing before it?" : "");
    }
    if (*second < *first || range_end_ >= *first)
      lines_.fail_here("the range ", quote(id), " runs backwards or overlaps another");
    keep(line, KeptLine::range);
    add_token();
    range_end_ = *second;
    range_line_ = lines_.number();
    doc_.multiwords.push_back({{words_, *second - *first + 1}, token_});
  }

  // A quick way for the usual line: ten fields, none empty or with a space at either end.
  bool split_tidy(std::string_view line) {
    std::array<u32, Field::count + 64> ends;
    size_t count = 0;
    for (u32 block = 0; block < line.size() && count < Field::count; block += 64) {
      for (u64 tabs = tabs_in(line.substr(block)); tabs != 0; tabs &= tabs - 1)
        ends[count++] = block + static_cast<u32>(std::countr_zero(tabs));
    }
    if (count != Field::count - 1 || !columns_.empty()) return false;
    ends[count] = narrow(line.size());
    bool is_tidy = true;
    for (u32 field = 0, start = 0; field < Field::count; start = ends[field++] + 1) {
      fields_[field] = {line.data() + start, ends[field] - start};
      is_tidy &= static_cast<u8>(line[start]) > ' ';
      is_tidy &= line[ends[field] - 1] != ' ';
    }
    return is_tidy;
  }

  // A field that the file has no column for is left empty.
  void split(std::string_view line) {
    const size_t count = split_fields(line, found_);
    const size_t wanted = columns_.empty() ? size_t{Field::count} : columns_.size();
    if (count != wanted && line.find('\t') == std::string_view::npos) {
      lines_.fail_here("expected ", wanted, " tab-separated columns, found no tab and ", count,
                       " space-separated; spaces serve only where they give exactly ", wanted);
    }
    if (count != wanted)
      lines_.fail_here("expected ", wanted, " tab-separated columns, found ", count);
    if (!columns_.empty()) fields_.fill(line.substr(0, 0));
    for (size_t i = 0; i < wanted; ++i) {
      const size_t field = columns_.empty() ? i : columns_[i];
      if (field == Field::own) continue;
      fields_[field] = field == Field::form || field == Field::lemma ? found_[i] : trim(found_[i]);
      if (fields_[field].empty())
        lines_.fail_here("column ", i + 1, " (", kFieldNames[field],
                         ") is empty; write _ for no value");
    }
  }

  // With no branch, since no processor could predict it.
  [[nodiscard]] DYNFEAT_INLINE bool has(u8 field) const {
    const std::string_view text = fields_[field];
    return text.size() > (*text.data() == '_' ? 1U : 0U);
  }

  void add_token() {
    if (space_due_) doc_.buffer.append(' ');
    token_ = doc_.store(fields_[Field::form]);
    space_due_ = !has(Field::misc) || misc_item(fields_[Field::misc], "SpaceAfter=") != "No";
  }

  DYNFEAT_INLINE void add_label(Task task, std::string_view label, bool present) {
    const u32 number = words_ * kLabelsAWord + narrow(index(task)) - 1;
    doc_.own_labels[number] = doc_.span_of(label);
    doc_.labels[index(task)][words_] = (number | kOwnLabel) * narrow(opaque(present));
  }

  void add_word(std::string_view line) {
    i32 head = kNoHead;
    if (has(Field::head)) {
      const std::optional<u32> number = parse_number(fields_[Field::head]);
      if (!number || *number > kMaxDocumentBytes)
        lines_.fail_here("expected a number or _ as HEAD, found ", quote(fields_[Field::head]));
      head = static_cast<i32>(*number);
    }
    if (word_count() >= range_end_) add_token();
    word_lines_.push_back(lines_.number());
    if (words_ == doc_.forms.size()) resize_words(words_ + kWordsAGrowth);
    doc_.forms[words_] = doc_.span_of(fields_[Field::form]);
    doc_.places[words_] = token_;
    doc_.heads[words_] = head;
    doc_.deps[words_] = doc_.span_of(fields_[Field::deps]);
    doc_.misc[words_] = doc_.span_of(fields_[Field::misc]);
    if (!columns_.empty()) doc_.lines[words_] = doc_.span_of(line);
    // CoNLL-X has a number here.
    if (!doc_.enhanced && has(Field::deps))
      doc_.enhanced = fields_[Field::deps].find(':') != std::string_view::npos;
    add_label(Task::lemma, fields_[Field::lemma],
              has(Field::lemma) || fields_[Field::lemma] == fields_[Field::form]);
    for (const u8 field : {Field::upos, Field::xpos, Field::feats, Field::relation})
      add_label(kFieldTasks[field], fields_[field], has(field));
    std::string_view entity, misc = fields_[Field::misc];
    while (entity.empty() && misc.size() > 3) entity = entity_in(take_until(misc, '|'));
    add_label(Task::ner, entity.empty() ? line.substr(0, 0) : entity, !entity.empty());
    ++words_;
  }

  template <class... Words>
  [[noreturn]] void fail_tree(u32 word, const Words&... words) const {
    const std::string which = name_.empty() ? concat("the sentence at line ", word_lines_.front())
                                            : "sentence " + quote(name_);
    lines_.fail_at(word_lines_[word], which, " has ", words...);
  }

  void check_tree() {
    const i32* heads = &doc_.heads[first_word_];
    const u32 count = word_count();
    u32 roots = 0;
    for (u32 word = 0; word < count; ++word) {
      if (heads[word] > static_cast<i32>(count))
        fail_tree(word, "HEAD ", heads[word], " out of range: it has ", count, " words");
      if (heads[word] == 0 && ++roots > 1) fail_tree(word, "several roots");
    }
    // Each word is marked by the first walk that reaches it; meeting its own mark is a cycle.
    walked_.assign(count, 0);
    for (u32 start = 0; start < count; ++start) {
      for (i32 word = static_cast<i32>(start); word >= 0; word = heads[word] - 1) {
        u32& mark = walked_[static_cast<size_t>(word)];
        if (mark == start + 1) fail_tree(static_cast<u32>(word), "a cycle through word ", word + 1);
        if (mark != 0) break;
        mark = start + 1;
      }
    }
  }

  Columns& doc_;
  const ReadOptions& options_;
  LineSource lines_;
  std::vector<u8> columns_;  // the Field in each; empty for plain CoNLL-U
  std::array<std::string_view, kMaxFields> found_;
  std::array<std::string_view, Field::count> fields_;
  // Of the present sentence.
  SentenceRow next_;
  std::vector<size_t> word_lines_;
  std::vector<u32> walked_;
  std::string_view name_;
  Span token_;
  u32 words_ = 0;  // so far; the columns are longer until the end
  u32 first_word_ = 0, range_end_ = 0;
  size_t range_line_ = 0;
  bool ended_ = false, space_due_ = false;
};

}  // namespace detail

// Reads CoNLL-U or CoNLL-X into the document, losing nothing. Returns the sentences skipped.
inline std::size_t read_conllu(std::string_view chunk, Document& doc,
                               const ReadOptions& options = {}) {
  try {
    return detail::ConlluReader(chunk, doc.detail(), options).read();
  } catch (const Error&) {
    doc.clear();
    throw;
  }
}

}  // namespace dynfeat
