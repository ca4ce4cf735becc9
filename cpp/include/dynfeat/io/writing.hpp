// What the writers share.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "dynfeat/text/document.hpp"
#include "dynfeat/text/passages.hpp"

namespace dynfeat {

namespace detail {

// What the sentences that were written so far have left open.
struct Outline {
  bool in_document = false, in_paragraph = false;
  std::string document{};  // its id, which may be empty

  // Moves on to a sentence. Returns whether that starts a document. `stream` is the id of the
  // whole input, for its first sentence alone.
  bool enter(const Columns& doc, const SentenceRow& sentence, std::string_view stream) {
    const bool starts = sentence.starts_document || !stream.empty();
    if (starts) document = sentence.document.size > 0 ? doc.view(sentence.document) : stream;
    in_document = in_document || starts;
    in_paragraph = sentence.starts_paragraph || (in_paragraph && !starts);
    return starts;
  }
};

// The line of a sentence that was read from one. A line that is too long has several parts.
struct LinePlace {
  size_t before = 0;  // the lines before the document
  size_t line = 0, part = 0;

  void enter(const SentenceRow& sentence) {
    part = before + sentence.line == line ? part + 1 : 1;
    line = before + sentence.line;
  }
};

}  // namespace detail

// Where a document stands in a longer stream.
struct WriteOptions {
  std::size_t first_sentence = 1;  // its sent_id
  std::size_t first_offset = 0;    // code points before it, for JSON Lines
  bool continues = false;          // its last token touches the next document's first
  std::string id{};  // of the stream; if set, it is the `# newdoc id` and prefixes each sent_id
  std::string entity_key = "NER";  // in CoNLL-U's MISC; spaCy's converter reads "NE"
  // For CoNLL-U from raw text, as UDPipe writes them: SpacesAfter and SpacesBefore, and TokenRange.
  bool spaces = false, ranges = false;
  std::string following{};  // with `spaces`: the white space that the next document starts with

  // For the library's own use; not covered by the compatibility promise.
  detail::Outline outline{};
  detail::LinePlace lines{};
  bool wrote_header = false;

  // Call it after writing each document, and the next one's numbers go on from there.
  void move_past(const Document& doc) {
    for (const detail::SentenceRow& sentence : doc.detail().sentences) {
      if (sentence.words.size > 0) outline.enter(doc.detail(), sentence, id_at(first_sentence++));
      lines.enter(sentence);
    }
    if (doc.detail().by_lines) lines.before += detail::count_line_ends(doc.text());
    first_offset += detail::count_code_points(doc.text());
    wrote_header = wrote_header || !doc.words().empty() || !doc.detail().column_names.empty();
  }

  [[nodiscard]] std::string_view id_at(std::size_t sentence) const {
    return sentence == 1 ? std::string_view(id) : std::string_view();
  }
};

namespace detail {

// Needs room for 20 digits.
DYNFEAT_INLINE char* put_number(size_t number, char* out) {
  static constexpr auto kSmall = [] {
    std::array<std::array<char, 4>, 1000> numbers{};  // the digits, and last their count
    for (size_t i = 0; i < numbers.size(); ++i) {
      const size_t digits = i < 10 ? 1 : i < 100 ? 2 : 3;
      numbers[i][3] = static_cast<char>(digits);
      for (size_t at = digits, rest = i; at-- > 0; rest /= 10)
        numbers[i][at] = static_cast<char>('0' + rest % 10);
    }
    return numbers;
  }();
  if (number >= kSmall.size()) return std::to_chars(out, out + 20, number).ptr;
  std::memcpy(out, &kSmall[number], 4);
  return out + kSmall[number][3];
}

inline void append_number(size_t number, PaddedText& out) {
  out.end_at(put_number(number, out.room(20)));
}

// A quick test that most sentences pass. The text must be padded.
inline bool is_single_spaced(std::string_view text) {
  const auto* bytes = reinterpret_cast<const i8*>(text.data());
  u8 odd = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    odd |= static_cast<u8>((bytes[i] < ' ') | ((bytes[i] == ' ') & (bytes[i + 1] == ' ')));
  }
  return odd == 0 && !text.empty() && text.front() != ' ' && text.back() != ' ';
}

// For text that a caller supplied, which may hold anything: one field stays one field.
inline void append_field(std::string_view text, PaddedText& out) {
  const size_t before = out.size();
  append_single_spaced(text, out);
  if (out.size() == before) out.append('_');
}

}  // namespace detail
}  // namespace dynfeat
