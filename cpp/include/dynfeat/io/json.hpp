// Strings and words in JSON, for the writers of sentences and of records.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/io/writing.hpp"

namespace dynfeat::detail {

template <size_t N>
DYNFEAT_INLINE char* put(const char (&literal)[N], char* to) {
  std::memcpy(to, literal, N);
  return to + N - 1;
}

// The high bit is set for some byte if any is not ASCII that JSON leaves as it is.
DYNFEAT_INLINE u64 odd_bytes(u64 bytes) {
  constexpr u64 kOnes = 0x0101010101010101;
  return kOnes * 0x80 & (bytes | (bytes - kOnes * ' ') | ((bytes ^ kOnes * '"') - kOnes) |
                         ((bytes ^ kOnes * '\\') - kOnes));
}

// Characters that some readers take for line breaks are escaped too. Needs six bytes for each.
inline char* put_escaped(std::string_view text, char* to) {
  for (size_t at = 0; at < text.size();) {
    if (text.size() - at >= 8 && odd_bytes(load<u64>(&text[at])) == 0) {
      to += text.copy(to, 8, std::exchange(at, at + 8));
      continue;
    }
    const auto [point, bytes] = decode(text, at);
    if (point < ' ' || point == 0x85 || point == 0x2028 || point == 0x2029 ||
        point == kReplacement) {
      to = put("\\u", to);
      for (const u32 shift : {12U, 8U, 4U, 0U}) *to++ = "0123456789abcdef"[(point >> shift) & 15U];
    } else {
      if (point == '"' || point == '\\') *to++ = '\\';
      for (u32 i = 0; i < bytes; ++i) *to++ = text[at + i];
    }
    at += bytes;
  }
  return to;
}

// A view with no data is null.
inline void append_json(std::string_view text, PaddedText& out) {
  if (text.data() == nullptr) return out.append("null");
  out.end_at(put("\"", put_escaped(text, put("\"", out.room(text.size() * 6 + 2)))));
}

// The same, with no branch for each character of a short word. The text must be padded.
DYNFEAT_INLINE char* put_json(std::string_view text, char* to) {
  *to++ = '"';
  u64 odd = 1;
  if (text.size() <= 16) {
    const auto [low, high] = mask_of(text.size());
    odd =
        (low & odd_bytes(load<u64>(text.data()))) | (high & odd_bytes(load<u64>(text.data() + 8)));
  }
  return put("\"", odd == 0 ? copy_padded(text, to) : put_escaped(text, to));
}

// Writes the values of one document's words.
class JsonWords {
 public:
  explicit JsonWords(const Columns& doc) : doc_(doc) {}

  // Room for a word's object.
  DYNFEAT_INLINE char* room(u32 word, PaddedText& out) const {
    return out.room(256 + 6 * size_t{doc_.forms[word].size} + kAllTasks.size() * longest_);
  }

  DYNFEAT_INLINE char* put_form(u32 word, char* to) const {
    return put_json(doc_.view(doc_.forms[word]), to);
  }

  template <size_t Blocks = 1>
  DYNFEAT_INLINE char* put_label(Task task, u32 word, char* to) const {
    const u32 number = doc_.label_number(task, word);
    if (number == 0) return put("null", to);
    if ((number & kOwnLabel) != 0) return put_json(doc_.label(task, word), to);
    const std::string_view name = (*doc_.names)[number];
    to = put("\"", to);
    return put("\"", plain_names_ ? copy_padded<Blocks>(name, to) : put_escaped(name, to));
  }

  DYNFEAT_INLINE char* put_head(u32 word, char* to) const {
    const i32 head = doc_.head(word);
    return head == kNoHead ? put("null", to) : put_number(static_cast<size_t>(head), to);
  }

 private:
  [[nodiscard]] size_t longest_label() const {
    size_t longest = doc_.names ? doc_.names->longest() : 0;
    for (const Span label : doc_.own_labels) longest = (std::max)(longest, size_t{label.size});
    return 6 * longest;
  }

  const Columns& doc_;
  size_t longest_ = longest_label();
  bool plain_names_ = doc_.names && doc_.names->plain();
};

// From offsets in bytes to offsets in code points, which is what JSON's readers count.
class CharacterOffsets {
 public:
  explicit CharacterOffsets(std::string_view text) : cursor_(text), ascii_(is_ascii(text)) {}

  DYNFEAT_INLINE size_t operator()(size_t byte) { return ascii_ ? byte : cursor_(byte); }

 private:
  CodePointCursor cursor_;
  bool ascii_;
};

// How much of a record's text comes before a document.
struct RecordPlace {
  size_t sentences = 0, words = 0, characters = 0;
};

// The list that a record gains, with the fields of dynfeat/_documents/columns.py.
inline void write_json_words(const Columns& doc, PaddedText& out, RecordPlace before = {}) {
  const JsonWords json(doc);
  CharacterOffsets offset(doc.view(doc.text));
  out.append('[');
  for (size_t number = 0; number < doc.sentences.size(); ++number) {
    const Span words = doc.sentences[number].words;
    for (u32 word = words.start; word < words.end(); ++word) {
      char* to = json.room(word, out);
      *to = ',';
      to = json.put_form(word, put("{\"form\":", to + (word > 0 ? 1 : 0)));
      to = json.put_label(Task::lemma, word, put(",\"lemma\":", to));
      to = json.put_label(Task::upos, word, put(",\"upos\":", to));
      to = json.put_label(Task::xpos, word, put(",\"xpos\":", to));
      to = json.put_label<5>(Task::feats, word, put(",\"feats\":", to));
      to = json.put_label(Task::parse, word, put(",\"deprel\":", to));
      to = json.put_label(Task::ner, word, put(",\"ner\":", to));
      to = put_number(before.sentences + number, put(",\"sentence\":", to));
      to = put_number(word - words.start + 1, put(",\"id\":", to));
      to = json.put_head(word, put(",\"head\":", to));
      const Span place = doc.place(word);
      to = put_number(before.characters + offset(place.start - doc.text.start),
                      put(",\"start\":", to));
      to = put_number(before.characters + offset(place.end() - doc.text.start),
                      put(",\"end\":", to));
      out.end_at(put("}", to));
    }
  }
  out.append(']');
}

// Calls visit(row, text, start, end) with offsets in code points, for spans in the order of the
// text.
template <class Rows, class Visit>
void each_span(const Columns& doc, const Rows& rows, const Visit& visit) {
  CharacterOffsets offset(doc.view(doc.text));
  for (const auto& row : rows) {
    const WordSpan span(doc, row.words);
    const size_t start = offset(span.start());
    visit(row, span.text(), start, offset(span.end()));
  }
}

// A record's entities or noun chunks. Their words are numbered as in the record's list.
template <class Row>
void write_json_spans(const Columns& doc, const std::vector<Row>& rows, PaddedText& out,
                      RecordPlace before = {}) {
  out.append('[');
  each_span(doc, rows, [&](const Row& row, std::string_view text, size_t start, size_t end) {
    out.append(&row == rows.data() ? "{\"text\":" : ",{\"text\":");
    char* to = put_json(text, out.room(6 * text.size() + 256));
    to = put_number(before.characters + start, put(",\"start\":", to));
    to = put_number(before.characters + end, put(",\"end\":", to));
    to = put_number(before.words + row.words.start, put(",\"first_word\":", to));
    to = put_number(before.words + row.words.end(), put(",\"end_word\":", to));
    if constexpr (std::is_same_v<Row, ChunkRow>) {
      out.end_at(put_number(before.words + row.root, put(",\"root\":", to)));
    } else {
      out.end_at(put(",\"label\":", to));
      append_json(doc.label(Task::ner, row.words.start).substr(2), out);
    }
    out.append('}');
  });
  out.append(']');
}

}  // namespace dynfeat::detail
