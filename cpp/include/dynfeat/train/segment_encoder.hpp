// From a treebank's tokens to the tokeniser's shards: units with their boundaries, and tokens with
// their split rules (tasks/tokenizer.hpp).
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dynfeat/io/treebank_text.hpp"
#include "dynfeat/tasks/tokenizer.hpp"
#include "dynfeat/train/shard.hpp"

namespace dynfeat::detail {

inline constexpr std::array<std::string_view, kBoundaryCount> kBoundaryNames{"join", "token",
                                                                             "sentence"};

class SegmentEncoder {
 public:
  SegmentEncoder(Vocabularies& names, Shard& units, Shard& tokens)
      : names_(names), units_(units), tokens_(tokens) {}

  // Paragraphs that end in a full stop run on, which gives more sentence ends to learn from.
  void add(const Columns& doc, std::span<const u32> sentences) {
    for (const u32 number : sentences) {
      TypedSentence sentence(doc, number);
      if (sentence.tokens.empty()) continue;
      if (passage_.size() >= kSentencesAPassage || (sentence.starts_paragraph && !ends_in_a_stop()))
        finish_passage(doc);
      // A script without spaces may or may not have one between sentences.
      const auto spaces = static_cast<size_t>(std::ranges::count(sentence.text, ' '));
      const bool unspaced = spaces * 4 + 4 < sentence.tokens.size();
      if (!text_.empty() && !(unspaced && units_.ends.size() % 2 == 1)) text_ += ' ';
      const u32 start = narrow(text_.size());
      text_ += sentence.text;
      passage_.push_back({std::move(sentence), start, doc.sentences[number].words.start});
    }
    finish_passage(doc);
  }

  // A text of which only some boundaries are known: each is a byte's offset and a Boundary.
  void add_marked(std::string_view text, const std::map<u32, u8>& known) {
    std::vector<Unit> units;
    UnitSplitter::split(text, 0, units);
    LineBreaks().mark(text, 0, units);
    add_units(text, units, [&](size_t i) {
      const auto found = known.find(units[i].place.end());
      return found != known.end() ? kBoundaryNames.at(found->second) : "";
    });
  }

  // Tokens in a row, each with its words.
  void add_split(
      const std::vector<std::pair<std::string_view, std::vector<std::string_view>>>& row) {
    for (const auto& [token, words] : row) add_token(token, words, false);
    if (!row.empty()) tokens_.end_sequence();
  }

 private:
  static constexpr size_t kSentencesAPassage = 60;

  struct Placed {
    TypedSentence sentence;
    u32 start;  // in the passage
    u32 first_word;
  };

  [[nodiscard]] bool ends_in_a_stop() const {
    const std::u32string end = code_points(last_points(text_, 8));
    const size_t last = end.find_last_not_of(U"\"\u201D')");
    return last != std::u32string::npos && std::u32string_view(U".!?").find(end[last]) < 3;
  }

  void finish_passage(const Columns& doc) {
    std::vector<Unit> units;
    UnitSplitter::split(text_, 0, units);
    std::vector<Boundary> boundaries(units.size(), kJoin);
    for (const Placed& placed : passage_) add_tokens(doc, placed, units, boundaries);
    add_units(text_, units, [&](size_t i) { return kBoundaryNames[boundaries[i]]; });
    passage_.clear();
    text_.clear();
  }

  // An empty label is an unknown one.
  template <class LabelAfter>
  void add_units(std::string_view text, const std::vector<Unit>& units, const LabelAfter& label) {
    for (size_t i = 0; i < units.size(); ++i) {
      const Span place = units[i].place;
      const u32 at = units_.add_item(names_[kFormColumn].add(text.substr(place.start, place.size)));
      if (i + 1 == units.size()) break;
      units_.set(kContextColumn, at, boundary_context(units[i], units[i + 1]));
      units_.set(index(Part::boundaries), at, names_[index(Part::boundaries)].add(label(i)));
    }
    if (!units.empty()) units_.end_sequence();
  }

  // A token with no words has no label.
  void add_token(std::string_view token, std::span<const std::string_view> words, bool separate) {
    const u32 at = tokens_.add_item(names_[kFormColumn].add(token));
    if (words.empty()) return;
    const size_t column = index(Part::splits);
    tokens_.set(column, at, names_[column].add(SplitRule::encode(token, words, separate)));
  }

  // Tokens that part inside a unit stay together, for a split rule to part.
  void add_tokens(const Columns& doc, const Placed& placed, const std::vector<Unit>& units,
                  std::vector<Boundary>& boundaries) {
    const std::vector<TypedSentence::Token>& tokens = placed.sentence.tokens;
    std::vector<std::string_view> words;
    u32 word = placed.first_word;
    for (size_t first = 0, i = 0; i < tokens.size(); ++i) {
      for (u32 count = 0; count < tokens[i].words; ++count)
        words.push_back(doc.view(doc.forms[word++]));
      const u32 end = tokens[i].place.end();
      const auto unit = std::ranges::lower_bound(units, placed.start + end, {},
                                                 [](const Unit& x) { return x.place.end(); });
      const bool last = i + 1 == tokens.size();
      if (unit != units.end() && unit->place.end() == placed.start + end) {
        boundaries[static_cast<size_t>(unit - units.begin())] = last ? kSentenceEnd : kTokenEnd;
      } else if (!last) {
        continue;
      }
      const u32 start = tokens[first].place.start;
      const std::string_view token = placed.sentence.text.substr(start, end - start);
      add_token(token, words, i + 1 - first == words.size());
      words.clear();
      first = i + 1;
    }
    tokens_.end_sequence();
  }

  Vocabularies& names_;
  Shard &units_, &tokens_;
  std::vector<Placed> passage_;
  std::string text_;
};

}  // namespace dynfeat::detail
