// What the readers share. Each takes a chunk of UTF-8 that holds whole sentences.
#pragma once

#include <string>
#include <string_view>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/document.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat {

struct ReadOptions {
  // For error messages: the input's name, and the number of the chunk's first line.
  std::string source = "input";
  std::size_t first_line = 1;
  // Leave out a malformed sentence, rather than throw.
  bool skip_bad_sentences = false;
  // Refuse heads that do not make a tree.
  bool check_trees = false;
  // For a later chunk of CoNLL-U Plus: the names in the file's `# global.columns`.
  std::string column_names{};
  // Whether another chunk has DEPS. Where trees are then kept, every sentence gets them.
  bool enhanced = false;
};

namespace detail {

// The lines of a chunk, which it first copies into the document.
class LineSource {
 public:
  LineSource(std::string_view chunk, Columns& doc, Origin origin, const ReadOptions& options)
      : options_(options), number_(options.first_line - 1) {
    doc.start_from(chunk, origin);
    // The readers store at most this much more, so their views stay valid.
    doc.buffer.room(doc.text.size + 2);
    rest_ = doc.view(doc.text);
    all_valid_ = find_invalid_utf8(rest_) == std::string_view::npos;
    has_returns_ = rest_.find('\r') != std::string_view::npos;
  }

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] size_t number() const { return number_; }

  std::string_view next() {
    ++number_;
    const std::string_view line =
        without_mark(has_returns_ ? take_line(rest_) : take_until(rest_, '\n'));
    if (!all_valid_ && find_invalid_utf8(line) != std::string_view::npos)
      fail_here("the line is not UTF-8");
    return line;
  }

  static bool is_blank(std::string_view line) { return skip_space(line, 0) == line.size(); }

  void skip_to_blank_line() {
    for (bool blank = false; !blank && !done(); ++number_) blank = is_blank(take_line(rest_));
  }

  template <class... Words>
  [[noreturn]] DYNFEAT_COLD void fail_at(size_t line, const Words&... words) const {
    fail(options_.source, ":", line, ": ", words...);
  }
  template <class... Words>
  [[noreturn]] void fail_here(const Words&... words) const {
    fail_at(number_, words...);
  }

 private:
  const ReadOptions& options_;
  std::string_view rest_;
  size_t number_;
  bool all_valid_, has_returns_;
};

// Notes what a comment says about the sentence that follows it.
inline void read_outline(const Columns& doc, std::string_view comment, SentenceRow& sentence) {
  auto [key, value] = comment_parts(comment);
  const std::string_view first = take_until(key, ' ');
  sentence.starts_paragraph = sentence.starts_paragraph || first == "newpar";
  if (first != "newdoc") return;
  sentence.starts_document = true;
  if (trim(key) == "id" && !value.empty()) sentence.document = doc.span_of(value);
}

// A bit for each tab among the first 64 bytes. The text must be padded.
DYNFEAT_INLINE u64 tabs_in(std::string_view text) {
  constexpr u64 kOnes = 0x0101010101010101, kLow = kOnes * 0x7F;
  u64 tabs = 0;
  for (size_t at = 0; at < 64; at += 8) {
    const u64 bytes = load<u64>(text.data() + at) ^ kOnes * '\t';
    const u64 zeros = ~(((bytes & kLow) + kLow) | bytes | kLow);
    tabs |= ((zeros >> 7) * 0x0102040810204080 >> 56) << at;
  }
  return text.size() < 64 ? tabs & ((u64{1} << text.size()) - 1) : tabs;
}

// Splits at tabs, or else at runs of spaces. Returns the number of fields, which may exceed the
// room.
template <size_t N>
size_t split_fields(std::string_view line, std::array<std::string_view, N>& fields) {
  const char separator = line.find('\t') != std::string_view::npos ? '\t' : ' ';
  size_t count = 0;
  for (; !line.empty(); ++count) {
    const std::string_view field = take_until(line, separator);
    if (count < N) fields[count] = field;
    if (separator == ' ') line = trim(line);
  }
  return count;
}

}  // namespace detail
}  // namespace dynfeat
