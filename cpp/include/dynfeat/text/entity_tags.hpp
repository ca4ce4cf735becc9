// What an entity tag is, and how tags and spans become each other.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

inline bool is_entity_tag(std::string_view tag) {
  return tag == "O" || (tag.size() > 2 && tag[1] == '-' &&
                        std::string_view("BIESLU").find(tag[0]) != std::string_view::npos);
}

// Calls found(first, end, type) for each entity in a sentence's tags: IOB1, IOB2, BIOES or BILOU.
// Ill-formed ones are read as conlleval reads them: a tag that cannot continue an entity starts
// one.
template <class Tag, class Found>
void each_entity(size_t words, const Tag& tag, const Found& found) {
  const auto type = [&](size_t i) { return tag(i).substr((std::min)(tag(i).size(), size_t{2})); };
  const auto marked = [&](size_t i, std::string_view marks) {
    return marks.find(tag(i)[0]) != std::string_view::npos;
  };
  for (size_t first = 0, end = 1; first < words; first = end++) {
    if (type(first).empty()) continue;
    while (end < words && marked(end - 1, "BI") && type(end) == type(first) && marked(end, "IEL"))
      ++end;
    found(first, end, std::string(type(first)));
  }
}

// Rewrites the entity column as IOB2, and finds the entities. In a sentence that has any tag, a
// word without one is outside.
inline void normalise_entities(Columns& doc) {
  std::vector<u32>& column = doc.labels[index(Task::ner)];
  if (column.empty()) return;
  const u32 outside = doc.own(doc.store("O"));
  for (const SentenceRow& sentence : doc.sentences) {
    const u32 start = sentence.words.start;
    const std::span tags = std::span(column).subspan(start, sentence.words.size);
    if (std::ranges::any_of(tags, std::identity())) std::ranges::replace(tags, 0U, outside);
    const auto tag = [&](size_t i) { return doc.label(Task::ner, start + i); };
    each_entity(sentence.words.size, tag, [&](size_t first, size_t end, const std::string& type) {
      for (size_t i = first; i < end; ++i) {
        const char* mark = i == first ? "B-" : "I-";
        if (!tag(i).starts_with(mark)) column[start + i] = doc.own(doc.store(mark + type));
      }
    });
  }
  doc.find_entities();
}

// A model's labels are BILOU, since a name's last word has cues of its own.
inline std::vector<std::string> encode_entities(std::span<const std::string_view> tags) {
  std::vector<std::string> labels(tags.size(), "O");
  const auto tag = [tags](size_t i) { return tags[i]; };
  each_entity(tags.size(), tag, [&](size_t first, size_t end, const std::string& type) {
    for (size_t i = first; i < end; ++i)
      labels[i] = (end - first == 1 ? "U-" : i == first ? "B-" : i + 1 < end ? "I-" : "L-") + type;
  });
  return labels;
}

// To IOB2.
inline std::string decode_entity(std::string_view label) {
  std::string tag(label);
  if (label.starts_with("U-")) tag[0] = 'B';
  if (label.starts_with("L-")) tag[0] = 'I';
  return tag;
}

}  // namespace dynfeat::detail
