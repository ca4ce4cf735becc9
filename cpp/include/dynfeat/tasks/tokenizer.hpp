// Text to sentences of words, by two labellers: one decides the boundary after each unit, where
// its context leaves a doubt, and one decides whether each token is several words.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/split_rule.hpp"
#include "dynfeat/text/passages.hpp"
#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

enum Boundary : u8 { kJoin, kTokenEnd, kSentenceEnd, kBoundaryCount };

struct TokenizerScratch {
  struct Token {
    Span place;
    bool whole;  // may not be split into words
    bool spaced;
    bool ends_sentence;
  };
  Records records;
  LabellerScratch boundary_labels, split_labels;
  std::vector<Unit> units;
  std::vector<Boundary> boundaries;
  std::vector<Token> tokens;
  std::vector<u32> contexts;
  SplitRule::Scratch split;
};

class Tokenizer {
 public:
  // `splits` is null for a language without multiword tokens.
  Tokenizer(const Featurizer& featurizer, const Labeller& boundaries, const Labeller* splits,
            bool lines, u32 longest_sentence)
      : featurizer_(featurizer),
        boundaries_(boundaries),
        splits_(splits),
        lines_(lines),
        longest_sentence_(longest_sentence) {
    if (splits == nullptr) return;
    for (const std::string_view label : splits->model().labels) rules_.emplace_back(label);
  }

  // Divides the document's text, which must be all that it holds.
  void run(Columns& doc, TokenizerScratch& s, const std::function<void()>& checkpoint) const {
    for (u32 at = mark_length(doc.view(doc.text)); at < doc.text.size;) {
      if (checkpoint) checkpoint();
      const std::string_view rest = doc.view(doc.text).substr(at);
      const Passage passage = next_passage(rest, lines_ ? 1 : 2);
      const bool paragraph = !lines_ && (passage.follows_break || doc.sentences.empty());
      s.units.clear();
      UnitSplitter::split(rest.substr(passage.start, passage.end - passage.start),
                          doc.text.start + at + narrow(passage.start), s.units);
      at += narrow(passage.end);
      if (s.units.empty()) continue;
      s.boundaries.resize(s.units.size());
      for (size_t first = 0; first < s.units.size(); first += kWindow)
        decide_boundaries(doc, first, s);
      join_units(s);
      const size_t first_sentence = doc.sentences.size();
      for (size_t first = 0; first < s.tokens.size();) first = add_sentences(doc, first, s);
      doc.sentences[first_sentence].starts_paragraph = paragraph;
    }
  }

 private:
  // Units or tokens at a time: few enough for their records to stay in the cache.
  static constexpr size_t kWindow = 512;

  // The window's neighbours are present but not decided, so that its edges change no answer.
  void decide_boundaries(const Columns& doc, size_t first, TokenizerScratch& s) const {
    const size_t count = s.units.size(), last = (std::min)(first + kWindow, count - 1);
    const size_t from = first - (std::min)(first, size_t{featurizer_.padding()});
    const size_t to = (std::min)(last + featurizer_.padding() + 1, count);
    s.boundaries.back() = kSentenceEnd;
    featurizer_.start(s.records);
    const u32 start = s.records.add_sentence(narrow(to - from));
    const auto position = [&](size_t unit) { return start + narrow(unit - from); };
    grow(s.contexts, s.records.size());
    for (size_t i = from; i < to; ++i) {
      s.records.forms[position(i)] = doc.view(s.units[i].place);
      s.contexts[position(i)] =
          i < first || i >= last ? kGiven : boundary_context(s.units[i], s.units[i + 1]);
    }
    featurizer_.describe(s.records, s.split.spelling);
    for (size_t i = from; i < first; ++i) {
      boundaries_.label_cells().write(s.records[position(i)], u32{s.boundaries[i]});
    }
    boundaries_.run(s.records, s.contexts.data(), s.boundary_labels, nullptr);
    for (size_t i = first; i < last; ++i) {
      s.boundaries[i] = static_cast<Boundary>(s.boundary_labels.labels[position(i)]);
    }
  }

  void join_units(TokenizerScratch& s) const {
    s.tokens.clear();
    u32 sentence_length = 0;
    for (size_t i = 0; i < s.units.size(); ++i) {
      TokenizerScratch::Token token{s.units[i].place, s.units[i].kind == UnitKind::sealed, false,
                                    false};
      while (s.boundaries[i] == kJoin &&
             s.units[i + 1].place.end() - token.place.start <= kMaxTokenBytes) {
        ++i;
        token.spaced = token.spaced || s.units[i].place.start != token.place.end();
        token.place.size = s.units[i].place.end() - token.place.start;
      }
      token.whole = token.whole || token.spaced;
      token.ends_sentence = ++sentence_length >= longest_sentence_ || i + 1 == s.units.size() ||
                            (s.boundaries[i] == kSentenceEnd && !lines_);
      if (token.ends_sentence) sentence_length = 0;
      s.tokens.push_back(token);
    }
  }

  // Adds a window's worth of whole sentences, and returns the first token after them.
  size_t add_sentences(Columns& doc, size_t first, TokenizerScratch& s) const {
    featurizer_.start(s.records);
    size_t end = first;
    while (end < s.tokens.size() && end - first < kWindow) {
      const size_t start = end;
      while (!s.tokens[end++].ends_sentence) continue;
      u32 position = s.records.add_sentence(narrow(end - start));
      for (size_t i = start; i < end; ++i)
        s.records.forms[position++] = doc.view(s.tokens[i].place);
    }
    if (splits_ != nullptr) {
      featurizer_.describe(s.records, s.split.spelling);
      splits_->run(s.records, nullptr, s.split_labels, nullptr);
    }
    for (const Span sentence : s.records.sentences()) {
      const u32 first_word = narrow(doc.forms.size());
      for (u32 position = sentence.start; position < sentence.end(); ++position) {
        add_words(doc, s.tokens[first++], position, s);
      }
      doc.sentences.push_back({{first_word, narrow(doc.forms.size()) - first_word}});
    }
    return end;
  }

  void add_words(Columns& doc, const TokenizerScratch::Token& token, u32 position,
                 TokenizerScratch& s) const {
    if (splits_ != nullptr && !token.whole) {
      const SplitRule& rule = rules_[s.split_labels.labels[position]];
      if (!rule.keeps() && rule.apply(doc, token.place, s.split)) return;
    }
    Span form = token.place;
    if (token.spaced) {
      s.split.word.clear();
      append_single_spaced(doc.view(form), s.split.word);
      form = doc.store(s.split.word.view());
    }
    doc.forms.push_back(form);
    doc.places.push_back(token.place);
  }

  const Featurizer& featurizer_;
  const Labeller& boundaries_;
  const Labeller* splits_;
  std::vector<SplitRule> rules_;
  bool lines_;
  u32 longest_sentence_;
};

}  // namespace dynfeat::detail
