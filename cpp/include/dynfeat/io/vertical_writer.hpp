// Vertical files, as CWB and Sketch Engine read them: a token a line, between lines of XML.
#pragma once

#include <span>

#include "dynfeat/io/conllu_columns.hpp"
#include "dynfeat/io/writing.hpp"

namespace dynfeat::detail {

// XML has no way to write a control character, so each becomes Unicode's picture of it.
inline void append_xml(std::string_view text, PaddedText& out, bool quoted = false) {
  for (size_t at = 0; at < text.size();) {
    const auto [point, bytes] = decode(text, at);
    at += bytes;
    if (point == '&') {
      out.append("&amp;");
    } else if (point == '<' || point == '>') {
      out.append(point == '<' ? "&lt;" : "&gt;");
    } else if (point == '"' && quoted) {
      out.append("&quot;");
    } else if (point < ' ') {
      encode(point == '\t' || point == '\n' || point == '\r' ? U' ' : U'\u2400' + point, out);
    } else {
      encode(point == 0xFFFE || point == 0xFFFF ? kReplacement : point, out);
    }
  }
}

class VerticalWriter {
 public:
  // Each column is a Field; Field::misc stands for the entity tag.
  VerticalWriter(const Columns& doc, std::span<const u8> columns, PaddedText& out)
      : doc_(doc), columns_(columns), out_(out) {}

  // With `glue`, a `<g/>` stands between tokens that touch. The last elements are left open.
  void write(const WriteOptions& options, bool glue) {
    Outline outline = options.outline;
    size_t number = options.first_sentence;
    for (const SentenceRow& sentence : doc_.sentences) {
      if (sentence.words.size == 0) continue;
      const bool in_document = outline.in_document, in_paragraph = outline.in_paragraph;
      const bool starts = outline.enter(doc_, sentence, options.id_at(number++));
      if (starts || sentence.starts_paragraph) close({starts && in_document, in_paragraph}, out_);
      if (starts) open_document(outline.document, out_);
      if (sentence.starts_paragraph) out_.append("<p>\n");
      out_.append("<s>\n");
      for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
        write_row(sentence, word);
        if (word + 1 == sentence.words.end()) out_.append("</s>\n");
        if (glue && touches_next(word, options.continues)) out_.append("<g/>\n");
      }
    }
  }

  // The words' lines alone.
  void write_rows() {
    for (const SentenceRow& sentence : doc_.sentences) {
      for (u32 word = sentence.words.start; word < sentence.words.end(); ++word)
        write_row(sentence, word);
    }
  }

  static void open_document(std::string_view id, PaddedText& out) {
    out.append(id.empty() ? "<doc" : "<doc id=\"");
    append_xml(id, out, true);
    out.append(id.empty() ? ">\n" : "\">\n");
  }

  static void close(const Outline& outline, PaddedText& out) {
    if (outline.in_paragraph) out.append("</p>\n");
    if (outline.in_document) out.append("</doc>\n");
  }

 private:
  [[nodiscard]] bool touches_next(u32 word, bool continues) const {
    const u32 end = doc_.own_place(word).end();
    return word + 1 < doc_.forms.size() ? end == doc_.own_place(word + 1).start
                                        : continues && end == doc_.text.end();
  }

  void write_row(const SentenceRow& sentence, u32 word) {
    for (const u8& column : columns_) {
      if (&column != columns_.data()) out_.append('\t');
      const size_t before = out_.size();
      if (column == Field::id) {
        append_number(word - sentence.words.start + 1, out_);
      } else if (column != Field::head) {
        append_xml(text_of(column, word), out_);
      } else if (doc_.head(word) != kNoHead) {
        append_number(static_cast<size_t>(doc_.head(word)), out_);
      }
      if (out_.size() == before) out_.append('_');
    }
    out_.append('\n');
  }

  [[nodiscard]] std::string_view text_of(u8 column, u32 word) const {
    return column == Field::form ? doc_.view(doc_.forms[word])
                                 : doc_.label(kFieldTasks.at(column), word);
  }

  const Columns& doc_;
  std::span<const u8> columns_;
  PaddedText& out_;
};

}  // namespace dynfeat::detail
