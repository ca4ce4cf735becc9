// Text to sentences of words: passages to units, units to tokens, and tokens to words.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/simd/dispatch.hpp"
#include "dynfeat/tasks/token_decider.hpp"
#include "dynfeat/tasks/token_rules.hpp"
#include "dynfeat/text/passages.hpp"
#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

class Tokenizer {
 public:
  struct Settings {
    bool lines;  // each is one sentence
    bool newline_ends_sentence;
    u32 longest_sentence;
    Isa isa;
    const RuleSet* rules;  // may be null
  };

  // There are no `split_rules` in a language without multiword tokens.
  Tokenizer(std::unique_ptr<const TokenDecider> decider,
            const std::vector<std::string_view>& split_rules, const WordTables& tables,
            const Settings& settings)
      : decider_(std::move(decider)), tables_(tables), settings_(settings) {
    for (const std::string_view label : split_rules) {
      if (rules_.emplace_back(label).keeps()) keep_ = narrow(rules_.size() - 1);
    }
  }

  // Divides the document's text, which must be all that it holds.
  void run(Columns& doc, TokenizerScratch& s, const std::function<void()>& checkpoint) const {
    for (u32 at = 0; at < doc.text.size;) {
      if (checkpoint) checkpoint();
      s.units.clear();
      s.dehyphenator.clear();
      while (at < doc.text.size && s.units.size() < kFewestUnits) at = add_passage(doc, at, s);
      grow(s.boundaries, s.units.size());
      grow(s.rules, s.units.size());
      decider_->decide_boundaries(doc, s);
      if (const RuleSet* rules = settings_.rules) {
        keep_listed_tokens(rules->tokens, doc, s.units, s.boundaries, s.phrase);
        keep_in_one_sentence(rules->stopped_phrases, doc, s.units, s.boundaries, s.phrase);
      }
      join_units(s);
      if (!rules_.empty()) decider_->decide_splits(doc, s);
      const size_t first_word = doc.forms.size();
      add_sentences(doc, s);
      s.dehyphenator.restore_places(doc, first_word);
    }
    if (settings_.lines) number_lines(doc);
  }

 private:
  // Short passages are decided together.
  static constexpr size_t kFewestUnits = 1024;

  // Returns where the passage ends.
  u32 add_passage(Columns& doc, u32 at, TokenizerScratch& s) const {
    std::vector<Unit>& units = s.units;
    const std::string_view rest = doc.view(doc.text).substr(at);
    const Passage passage =
        next_passage(rest, settings_.lines || settings_.newline_ends_sentence ? 1 : 2);
    const size_t first = units.size();
    const bool starts_paragraph =
        !settings_.lines && (starts_with_blank_line(rest) || (first == 0 && doc.sentences.empty()));
    const Span typed{doc.text.start + at + narrow(passage.start),
                     narrow(passage.end - passage.start)};
    const Span text = s.dehyphenator.joined(doc, typed, tables_);
    dispatch(settings_.isa, [&]<class Simd>(Simd) DYNFEAT_INLINE_LAMBDA {
      UnitSplitter::split<Simd>(doc.view(text), text.start, units);
    });
    if (units.size() > first) {
      units[first].starts_paragraph = starts_paragraph;
      units.back().ends_passage = true;
      s.line_breaks.mark(doc.view(text), text.start, std::span(units).subspan(first));
    }
    return at + narrow(passage.end);
  }

  void join_units(TokenizerScratch& s) const {
    grow(s.token_room, s.units.size());
    const Unit* const units = s.units.data();
    const Boundary* const boundaries = s.boundaries.data();
    const u32* const rules = s.rules.data();
    const Boundary sentence_end = settings_.lines ? kBoundaryCount : kSentenceEnd;
    Token* next = s.token_room.data();
    for (size_t i = 0, count = s.units.size(), room = settings_.longest_sentence; i < count; ++i) {
      Token token{units[i].place,
                  rules[i],
                  units[i].kind == UnitKind::sealed,
                  false,
                  units[i].starts_paragraph,
                  false};
      while (boundaries[i] == kJoin &&
             units[i + 1].place.end() - token.place.start <= kMaxTokenBytes) {
        ++i;
        token.rule = Token::kUnsure;
        token.spaced = token.spaced || units[i].place.start != token.place.end();
        token.whole = token.whole || token.spaced;
        token.place.size = units[i].place.end() - token.place.start;
      }
      *next = token;
      if (--room == 0 || units[i].ends_passage || boundaries[i] == sentence_end) {
        next->ends_sentence = true;
        room = settings_.longest_sentence;
      }
      ++next;
    }
    s.tokens = {s.token_room.data(), next};
  }

  void add_sentences(Columns& doc, TokenizerScratch& s) const {
    for (auto token = s.tokens.begin(); token != s.tokens.end();) {
      const u32 first_word = narrow(doc.forms.size());
      const bool paragraph = token->starts_paragraph;
      do {
        add_words(doc, *token, s);
      } while (!token++->ends_sentence);
      doc.sentences.push_back({{first_word, narrow(doc.forms.size()) - first_word}, 0, paragraph});
    }
  }

  DYNFEAT_INLINE void add_words(Columns& doc, const Token& token, TokenizerScratch& s) const {
    if (token.rule != keep_ && !rules_.empty() && !token.whole) {
      const SplitRule& rule = rules_[token.rule];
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

  std::unique_ptr<const TokenDecider> decider_;
  const WordTables& tables_;
  std::vector<SplitRule> rules_;
  Settings settings_;
  u32 keep_ = Token::kUnsure;  // a rule that leaves a token as it is
};

}  // namespace dynfeat::detail
