// UDPipe's formats without labels: horizontal, vertical and plain text.
#pragma once

#include <string>

#include "dynfeat/io/conllu_reader.hpp"
#include "dynfeat/io/spacing.hpp"
#include "dynfeat/io/treebank_text.hpp"

namespace dynfeat {
namespace detail {

// A sentence a line, or else a word a line. In the first, a word's own spaces become no-break ones.
inline void write_words(const Columns& doc, bool horizontal, PaddedText& out) {
  PaddedText form;
  for (const SentenceRow& sentence : doc.sentences) {
    for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
      form.clear();
      append_field(doc.view(doc.forms[word]), form);
      for (const char& c : form.view())
        out.append(c == ' ' && horizontal ? "\xC2\xA0" : std::string_view(&c, 1));
      out.append(horizontal && word + 1 < sentence.words.end() ? ' ' : '\n');
    }
    if (!horizontal && sentence.words.size > 0) out.append('\n');
  }
}

// The text that CoNLL-U's MISC describes. A sentence with nothing said of its end has a space
// there.
inline void write_described_text(const Columns& doc, PaddedText& out) {
  auto line = doc.kept_lines.begin();
  auto multiword = doc.multiwords.begin();
  for (u32 word = 0; word < doc.forms.size();) {
    std::string_view form = doc.view(doc.forms[word]), misc = doc.view(doc.misc[word]);
    u32 words = 1;
    if (multiword != doc.multiwords.end() && multiword->words.start == word) {
      while (line != doc.kept_lines.end() &&
             (line->kind != KeptLine::range || line->before_word < word))
        ++line;
      misc = line != doc.kept_lines.end() ? trim(doc.view(line->text)) : "";
      misc.remove_prefix(misc.find_last_of("\t ") + 1);
      form = doc.view(multiword->form);
      words = multiword++->words.size;
    }
    append_unescaped_spaces(misc_item(misc, "SpacesBefore="), out);
    const std::string_view inside = misc_item(misc, "SpacesInToken="),
                           after = misc_item(misc, "SpacesAfter=");
    inside.empty() ? out.append(form) : append_unescaped_spaces(inside, out);
    append_unescaped_spaces(after.empty() && misc_item(misc, "SpaceAfter=") != "No" ? " " : after,
                            out);
    word += words;
  }
}

// With `normalized`, a sentence a line, with single spaces.
inline void write_plain_text(const Columns& doc, bool normalized, PaddedText& out) {
  if (doc.origin == Origin::text && !normalized) return out.append(doc.view(doc.text));
  if (doc.origin == Origin::conllu && !normalized) return write_described_text(doc, out);
  for (u32 number = 0; number < doc.sentences.size(); ++number) {
    if (doc.sentences[number].words.size == 0) continue;
    append_single_spaced(TypedSentence(doc, number).text, out);
    out.append('\n');
  }
}

}  // namespace detail

inline std::string to_horizontal(const Document& doc) {
  detail::PaddedText out;
  detail::write_words(doc.detail(), true, out);
  return std::string(out.view());
}

inline std::string to_vertical(const Document& doc) {
  detail::PaddedText out;
  detail::write_words(doc.detail(), false, out);
  return std::string(out.view());
}

// From CoNLL-U that was written with WriteOptions::spaces, this is exactly the text.
inline std::string to_plaintext(const Document& doc) {
  detail::PaddedText out;
  detail::write_plain_text(doc.detail(), false, out);
  return std::string(out.view());
}

}  // namespace dynfeat
