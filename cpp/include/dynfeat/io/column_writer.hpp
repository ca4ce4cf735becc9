#pragma once

#include <string>

#include "dynfeat/io/writing.hpp"

namespace dynfeat {
namespace detail {

inline void write_columns(const Document& doc, Task task, const WriteOptions& options,
                          PaddedText& out) {
  size_t number = options.first_sentence;
  for (const SentenceRow& sentence : doc.detail().sentences) {
    if (sentence.words.size == 0) continue;
    if (Outline().enter(doc.detail(), sentence, options.id_at(number++)))
      out.append("-DOCSTART-\tO\n\n");
    for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
      append_field(doc.words()[word].form(), out);
      out.append('\t');
      append_field(doc.detail().label(task, word), out);
      out.append('\n');
    }
    out.append('\n');
  }
}

}  // namespace detail

// FORM<TAB>LABEL, with a blank line after each sentence, and -DOCSTART- before each document.
inline std::string to_columns(const Document& doc, Task task = Task::ner,
                              const WriteOptions& options = {}) {
  detail::PaddedText out;
  detail::write_columns(doc, task, options, out);
  return std::string(out.view());
}

}  // namespace dynfeat
