// Base noun phrases, read off a UD tree: a noun, with the words before it that name it further.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

struct ChunkRow {
  Span words;
  u32 root;
};

class ChunkFinder {
 public:
  // Appends those of one sentence. `tree` gives upos(word), relation(word) and head(word), which is
  // a word's number, or any number outside the sentence for none.
  template <class Tree>
  void find(Span sentence, const Tree& tree, std::vector<ChunkRow>& chunks) {
    words_.resize(sentence.size);
    for (u32 i = 0; i < sentence.size; ++i) words_[i] = {i, i, i + 1, false};
    for (u32 i = 0; i < sentence.size; ++i) {
      const std::string_view relation = tree.relation(sentence.start + i);
      words_[i].modifies = modifies(relation);
      const size_t place = tree.head(sentence.start + i) - size_t{sentence.start};
      if (place >= sentence.size) continue;
      Extent& head = words_[place];
      head.left_edge = (std::min)(head.left_edge, words_[i].left_edge);
      if (i < place && words_[i].modifies) head.start = (std::min)(head.start, words_[i].left_edge);
      if (i > place && relation.starts_with("flat")) head.end = i + 1;
    }
    for (u32 i = 0, taken = 0; i < sentence.size; ++i) {
      const Extent& word = words_[i];
      const std::string_view upos = tree.upos(sentence.start + i);
      if (word.modifies || word.start < taken ||
          (upos != "NOUN" && upos != "PROPN" && upos != "PRON"))
        continue;
      chunks.push_back({{sentence.start + word.start, word.end - word.start}, sentence.start + i});
      taken = word.end;
    }
  }

  std::vector<ChunkRow> find(const Columns& doc) {
    struct Tree {
      const Columns& doc;
      size_t first;
      [[nodiscard]] std::string_view upos(u32 word) const { return doc.label(Task::upos, word); }
      [[nodiscard]] std::string_view relation(u32 word) const {
        return doc.label(Task::parse, word);
      }
      [[nodiscard]] size_t head(u32 word) const {
        return first + static_cast<size_t>(doc.head(word) - 1);
      }
    };
    std::vector<ChunkRow> chunks;
    for (const SentenceRow& sentence : doc.sentences) {
      if (sentence.words.size > 0 && doc.head(sentence.words.start) != kNoHead)
        find(sentence.words, Tree{doc, sentence.words.start}, chunks);
    }
    return chunks;
  }

 private:
  struct Extent {
    u32 left_edge, start, end;
    bool modifies;
  };

  static bool modifies(std::string_view relation) {
    return relation == "det" || relation == "amod" || relation == "compound" ||
           relation == "flat" || relation == "nmod:poss" || relation == "nummod" ||
           relation == "fixed" || relation == "nmod:desc" || relation == "det:predet" ||
           relation == "goeswith" || relation == "det:poss" || relation == "flat:name";
  }

  std::vector<Extent> words_;
};

}  // namespace dynfeat::detail
