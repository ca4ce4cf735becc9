// Base noun phrases, read off a UD tree: a noun, with the words before it that name it further.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/utf8.hpp"

namespace dynfeat::detail {

struct ChunkRow {
  Span words;
  u32 root;
};

// Of the sentence that starts at `first`.
struct DocumentTree {
  const Columns& doc;
  size_t first;
  [[nodiscard]] std::string_view form(u32 word) const { return doc.view(doc.forms[word]); }
  [[nodiscard]] std::string_view upos(u32 word) const { return doc.label(Task::upos, word); }
  [[nodiscard]] std::string_view relation(u32 word) const { return doc.label(Task::parse, word); }
  [[nodiscard]] size_t head(u32 word) const {
    return first + static_cast<size_t>(doc.head(word) - 1);
  }
};

class ChunkFinder {
 public:
  // Appends those of one sentence. `tree` gives a word's form, upos, relation and head, which is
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
      u32 start = sentence.start + word.start, end = sentence.start + word.end;
      if (end - start > 1) tidy(tree, sentence.start + i, sentence.end(), start, end);
      chunks.push_back({{start, end - start}, sentence.start + i});
      taken = end - sentence.start;
    }
  }

  std::vector<ChunkRow> find(const Columns& doc) {
    std::vector<ChunkRow> chunks;
    for (const SentenceRow& sentence : doc.sentences) {
      if (sentence.words.size > 0 && doc.head(sentence.words.start) != kNoHead)
        find(sentence.words, DocumentTree{doc, sentence.words.start}, chunks);
    }
    return chunks;
  }

  // A chunk takes the mark that closes one of its own, if that comes next. It is cut at any other
  // mark that lacks its partner, and starts with neither a conjunction nor a loose mark.
  template <class Tree>
  void tidy(const Tree& tree, u32 root, u32 limit, u32& start, u32& end) {
    const auto pair_at = [&](u32 word) { return pair_of(tree.form(word), tree.upos(word)); };
    const auto leave_out = [&](u32 word) {
      if (word < root) start = (std::max)(start, word + 1);
      if (word > root) end = (std::min)(end, word);
    };
    open_.clear();
    for (u32 word = start; word < end || (word == end && word < limit && !open_.empty()); ++word) {
      const Pair mark = pair_at(word);
      if (mark.closes && !open_.empty() && pair_at(open_.back()).kind == mark.kind) {
        open_.pop_back();
        end = (std::max)(end, word + 1);
      } else if (word < end && mark.opens) {
        open_.push_back(word);
      } else if (word < end && mark.closes) {
        leave_out(word);
      }
    }
    std::ranges::for_each(open_, leave_out);
    const auto is_loose = [&](u32 word) {
      return tree.upos(word) == "CCONJ" || (tree.upos(word) == "PUNCT" && !pair_at(word).opens);
    };
    while (start < root && is_loose(start)) ++start;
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

  struct Pair {
    size_t kind;
    bool opens, closes;
  };

  // Languages disagree on which quotation mark opens, so any may do either.
  static Pair pair_of(std::string_view form, std::string_view upos) {
    constexpr std::u32string_view kBrackets = U"()[]{}\uFF08\uFF09";
    constexpr std::u32string_view kDouble = U"\"\u201C\u201D\u201E\u00AB\u00BB";
    constexpr std::u32string_view kSingle = U"'`\u2018\u2019\u201A";
    if (form.empty() || is_ascii_letter(form[0])) return {};
    const Decoded mark = decode(form, 0);
    const bool alone = mark.bytes == form.size();
    if (const size_t at = kBrackets.find(mark.point); alone && at < kBrackets.size())
      return {at / 2, at % 2 == 0, at % 2 == 1};
    if ((alone && kDouble.find(mark.point) < kDouble.size()) || form == "``" || form == "''")
      return {kBrackets.size(), true, true};
    const bool is_quote = alone && upos == "PUNCT" && kSingle.find(mark.point) < kSingle.size();
    return {kBrackets.size() + 1, is_quote, is_quote};
  }

  std::vector<Extent> words_;
  std::vector<u32> open_;
};

}  // namespace dynfeat::detail
