// Cells of CSV, and a table with a row for each word.
#pragma once

#include "dynfeat/io/json.hpp"
#include "dynfeat/io/sentence_names.hpp"

namespace dynfeat::detail {

inline bool starts_formula(std::string_view text) {
  constexpr std::u32string_view kSigns = U"=+-@\uFF1D\uFF0B\uFF0D\uFF20";
  if (text.empty() || is_ascii_letter(text[0])) return false;
  const size_t first = skip_blank(text, 0);
  return text[0] == '\t' || text[0] == '\r' ||
         (first < text.size() && kSigns.find(decode(text, first).point) < kSigns.size());
}

// A spreadsheet would run a formula, so one gets an apostrophe before it. An exact cell gets none,
// and tells empty text from no text.
inline void append_cell(std::string_view text, PaddedText& out, bool is_exact = false) {
  bool needs_quotes = is_exact && text.empty() && text.data() != nullptr;
  // Some spreadsheets part cells at semicolons or tabs too.
  for (const char c : text)
    needs_quotes |= (c == '"') | (c == ',') | (c == ';') | (static_cast<u8>(c) < ' ');
  if (needs_quotes) out.append('"');
  if (!is_exact && starts_formula(text)) out.append('\'');
  for (size_t at; needs_quotes && (at = text.find('"')) < text.size(); text.remove_prefix(at + 1)) {
    out.append(text.substr(0, at + 1));
    out.append('"');
  }
  if (!text.empty()) out.append(text);
  if (needs_quotes) out.append('"');
}

// With a comma before each.
inline void append_cells(std::initializer_list<std::string_view> texts, PaddedText& out,
                         bool is_exact = false) {
  for (const std::string_view text : texts) {
    out.append(',');
    append_cell(text, out, is_exact);
  }
}

// The cells that start a row: its document and its sent_id.
inline void append_place_cells(SentenceNames& names, PaddedText& out, bool is_exact = false) {
  append_cell(names.document(), out, is_exact);
  append_cells({names.comment("sent_id")}, out, is_exact);
}

inline constexpr std::array<std::string_view, 9> kWordCells{
    "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "ner"};

inline void append_word_cells(const Columns& doc, u32 word, u32 id, PaddedText& out,
                              bool is_exact = false) {
  const auto label = [&](Task task) { return doc.label(task, word); };
  out.append(',');
  append_number(id, out);
  append_cells({doc.view(doc.forms[word]), label(Task::lemma), label(Task::upos), label(Task::xpos),
                label(Task::feats)},
               out, is_exact);
  out.append(',');
  if (doc.head(word) != kNoHead) append_number(static_cast<size_t>(doc.head(word)), out);
  append_cells({label(Task::parse), label(Task::ner)}, out, is_exact);
}

inline std::string table_header() {
  std::string header = "document,sent_id,sentence";
  for (const std::string_view name : kWordCells) header += concat(",", name);
  return header + ",start,end\n";
}

inline void write_table(const Columns& doc, const WriteOptions& options, bool is_exact,
                        PaddedText& out) {
  SentenceNames names(doc, options);
  CharacterOffsets offset(doc.view(doc.text));
  PaddedText place;
  for (u32 number = 0; number < doc.sentences.size(); ++number) {
    const Span words = doc.sentences[number].words;
    if (words.size == 0) continue;
    names.enter(number);
    place.clear();
    append_place_cells(names, place, is_exact);
    place.append(concat(",", names.number() - 1));
    for (u32 word = words.start; word < words.end(); ++word) {
      out.append(place.view());
      append_word_cells(doc, word, word - words.start + 1, out, is_exact);
      for (const u32 edge : {doc.place(word).start, doc.place(word).end()}) {
        out.append(',');
        append_number(options.first_offset + offset(edge - doc.text.start), out);
      }
      out.append('\n');
    }
  }
}

}  // namespace dynfeat::detail
