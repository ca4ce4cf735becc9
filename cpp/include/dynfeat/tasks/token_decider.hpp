// The decisions that the tokeniser leaves to a model.
#pragma once

#include <any>

#include "dynfeat/cascade/board.hpp"
#include "dynfeat/features/records.hpp"
#include "dynfeat/features/sentence_cues.hpp"
#include "dynfeat/features/token_lattice.hpp"
#include "dynfeat/tasks/hyphenation.hpp"
#include "dynfeat/tasks/split_rule.hpp"
#include "dynfeat/text/line_breaks.hpp"
#include "dynfeat/text/phrases.hpp"
#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

struct Token {
  static constexpr u32 kUnsure = ~0U;

  Span place;
  u32 rule;    // that splits it
  bool whole;  // may not be split into words
  bool spaced;
  bool starts_paragraph;
  bool ends_sentence;
};

struct TokenizerScratch {
  std::vector<Unit> units;
  std::vector<Boundary> boundaries;
  std::vector<u32> rules;  // of each unit, were it a token
  std::vector<Token> token_room;
  std::span<Token> tokens;

  Records records;
  Board board;
  std::vector<u32> item_at;  // by position: the unit or token of a decision
  std::vector<u32> doubtful, hard;
  std::vector<Span> runs, stretches;
  SplitRule::Scratch split;
  PhraseText phrase;
  TokenLattice lattice;
  SentenceCues cues;
  Dehyphenator dehyphenator;
  LineBreaks line_breaks;
  std::any own_scratch;
};

class TokenDecider {
 public:
  TokenDecider() = default;
  TokenDecider(const TokenDecider&) = delete;
  TokenDecider& operator=(const TokenDecider&) = delete;
  virtual ~TokenDecider() = default;

  // Of the units, which are whole passages: sets their boundaries, and their rules or kUnsure.
  virtual void decide_boundaries(const Columns& doc, TokenizerScratch& s) const = 0;
  // Gives a rule to each token that is not sure of one, unless it must stay whole.
  virtual void decide_splits(const Columns& doc, TokenizerScratch& s) const = 0;
};

}  // namespace dynfeat::detail
