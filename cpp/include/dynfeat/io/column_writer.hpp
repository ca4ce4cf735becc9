#pragma once

#include <string>

#include "dynfeat/io/writing.hpp"

namespace dynfeat {
namespace detail {

inline void write_columns(const Document& doc, Task task, PaddedText& out) {
  for (const SentenceRow& sentence : doc.detail().sentences) {
    for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
      append_field(doc.words()[word].form(), out);
      out.append('\t');
      append_field(doc.detail().label(task, word), out);
      out.append('\n');
    }
    if (sentence.words.size > 0) out.append('\n');
  }
}

}  // namespace detail

// FORM<TAB>LABEL, with a blank line after each sentence.
inline std::string to_columns(const Document& doc, Task task = Task::ner) {
  detail::PaddedText out;
  detail::write_columns(doc, task, out);
  return std::string(out.view());
}

}  // namespace dynfeat
