#pragma once

#include <string>
#include <string_view>

#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

inline bool is_entity_tag(std::string_view tag) {
  return tag == "O" || (tag.size() > 2 && tag[1] == '-' &&
                        std::string_view("BIESLU").find(tag[0]) != std::string_view::npos);
}

// Rewrites a column of IOB1, IOB2, BIOES or BILOU as IOB2, and finds the entities. Ill-formed
// sequences are read as conlleval reads them: a tag that cannot continue an entity starts one.
inline void normalise_entities(Columns& doc) {
  std::vector<u32>& column = doc.labels[index(Task::ner)];
  if (column.empty()) return;
  std::string open, tag;  // `open` is the type of the entity that the next word could continue
  for (const SentenceRow& sentence : doc.sentences) {
    open.clear();
    for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
      tag = doc.label(Task::ner, word);
      if (tag.size() < 3) {
        open.clear();
        continue;
      }
      const char given = tag[0];
      const bool continues =
          (given == 'I' || given == 'E' || given == 'L') && tag.substr(2) == open;
      open = given == 'B' || given == 'I' ? tag.substr(2) : "";
      tag[0] = continues ? 'I' : 'B';
      if (tag[0] != given) column[word] = doc.own(doc.store(tag));
    }
  }
  doc.find_entities();
}

}  // namespace dynfeat::detail
