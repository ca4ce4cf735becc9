#pragma once

#include <string_view>

#include "dynfeat/text/document.hpp"
#include "dynfeat/text/passages.hpp"

namespace dynfeat {

// Reads one sentence a line, already split at white space. A longer line than the limit becomes
// several sentences.
inline void read_tokens(std::string_view chunk, Document& document,
                        std::size_t max_sentence_length = 1000) {
  using namespace detail;
  Columns& doc = document.detail();
  doc.start_from(chunk, Origin::tokens);
  for (std::string_view rest = doc.view(doc.text); !rest.empty();) {
    const Passage passage = next_passage(rest, 1);
    const std::string_view line = rest.substr(0, passage.end);
    bool open = false;
    for (size_t at = passage.start; at < line.size();) {
      const size_t end = find_space(line, at);
      if (!open) doc.sentences.push_back({{narrow(doc.forms.size()), 0}});
      doc.forms.push_back(doc.span_of(line.substr(at, end - at)));
      open = ++doc.sentences.back().words.size < max_sentence_length;
      at = skip_blank(line, end);
    }
    rest.remove_prefix(passage.end);
  }
  number_lines(doc);
}

}  // namespace dynfeat
