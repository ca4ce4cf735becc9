// Text to sentences of words, by two labellers: one decides the boundary after each unit, where
// its context leaves a doubt, and one decides whether each token is several words.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/tasks/hyphenation.hpp"
#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/split_rule.hpp"
#include "dynfeat/tasks/token_rules.hpp"
#include "dynfeat/text/passages.hpp"
#include "dynfeat/text/units.hpp"

namespace dynfeat::detail {

struct TokenizerScratch {
  struct Token {
    Span place;
    u32 rule;    // Labeller::kUnsure until it is known
    bool whole;  // may not be split into words
    bool spaced;
    bool starts_paragraph;
    bool ends_sentence;
  };
  Records records;
  LabellerScratch boundary_labels, split_labels;
  std::vector<Unit> units;
  std::vector<Boundary> boundaries;
  std::vector<u32> rules;  // of each unit, were it a token
  std::vector<Token> token_room;
  std::span<Token> tokens;
  std::vector<u32> contexts, doubtful_positions, doubtful_units;
  std::vector<Span> stretches;  // of tokens
  SplitRule::Scratch split;
  PhraseText phrase;
  TokenLattice lattice;
  Dehyphenator dehyphenator;
};

class Tokenizer {
 public:
  struct Settings {
    bool lines;  // each is one sentence
    bool newline_ends_sentence;
    u32 longest_sentence;
    Isa isa;
    const RuleSet* rules;  // may be null
  };

  // `splits` is null for a language without multiword tokens.
  Tokenizer(const Featurizer& featurizer, const Labeller& boundaries, const Labeller* splits,
            const WordTables& tables, const Settings& settings)
      : featurizer_(featurizer),
        tables_(tables),
        boundaries_(boundaries),
        splits_(splits),
        settings_(settings) {
    for (u32 context = 0; context < kContexts; ++context) {
      const u32 target = boundaries.tree().start(context);
      plain_boundaries_[context] = static_cast<u8>(boundaries.tree().is_label(target) ? target : 4);
    }
    plain_boundaries_[kContexts] = kSentenceEnd;
    if (splits == nullptr) return;
    split_reach_ = splits->reach();
    for (const std::string_view label : splits->model().labels) {
      if (rules_.emplace_back(label).keeps()) keep_ = narrow(rules_.size() - 1);
    }
  }

  // Divides the document's text, which must be all that it holds.
  void run(Columns& doc, TokenizerScratch& s, const std::function<void()>& checkpoint) const {
    for (u32 at = 0; at < doc.text.size;) {
      if (checkpoint) checkpoint();
      s.units.clear();
      s.lattice.clear();
      s.dehyphenator.clear();
      while (at < doc.text.size && s.units.size() < kWindow / 2) at = add_passage(doc, at, s);
      grow(s.boundaries, s.units.size());
      grow(s.rules, s.units.size());
      for (size_t first = 0; first < s.units.size(); first += kWindow)
        decide_boundaries(doc, first, s);
      if (const RuleSet* rules = settings_.rules) {
        keep_listed_tokens(rules->tokens, doc, s.units, s.boundaries, s.phrase);
        keep_in_one_sentence(rules->stopped_phrases, doc, s.units, s.boundaries, s.phrase);
      }
      join_units(s);
      for (size_t first = 0; splits_ != nullptr && first < s.tokens.size(); first += kWindow)
        decide_splits(doc, first, s);
      const size_t first_word = doc.forms.size();
      add_sentences(doc, s);
      s.dehyphenator.restore_places(doc, first_word);
    }
    if (settings_.lines) number_lines(doc);
  }

 private:
  // Units or tokens at a time: few enough for their records to stay in the cache.
  static constexpr size_t kWindow = 1024;
  static constexpr u32 kContexts = 2 * kUnitKinds * kUnitKinds;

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
    }
    if (const WordTable* tokens = featurizer_.known_tokens()) {
      s.lattice.add(*tokens, units.size() - first,
                    [&](size_t i) { return doc.view(units[first + i].place); });
    }
    return at + narrow(passage.end);
  }

  // The window's neighbours are present but not decided, so that its edges change no answer.
  void decide_boundaries(const Columns& doc, size_t first, TokenizerScratch& s) const {
    const size_t last = (std::min)(first + kWindow, s.units.size());
    const size_t from = first - (std::min)(first, size_t{featurizer_.reach()});
    // One more, for the space after the furthest neighbour.
    const size_t to = (std::min)(last + featurizer_.reach() + 1, s.units.size());
    featurizer_.start(s.records);
    for (size_t i = from, end = from; i < to;) {
      for (++end; end < to && !s.units[end - 1].ends_passage;) ++end;
      u32 position = s.records.add_sentence(narrow(end - i));
      std::string_view* form = &s.records.forms[position];
      const char* const text = doc.buffer.data();
      for (const Unit& unit : std::span(s.units).subspan(i, end - i))
        *form++ = {text + unit.place.start, unit.place.size};
      i = end;
    }
    featurizer_.describe(s.records, s.split.spelling);
    for (size_t unit = from; const Span passage : s.records.sentences()) {
      featurizer_.mark_lattice(s.records, passage, s.lattice,
                               std::exchange(unit, unit + passage.size));
      featurizer_.mark_cues(s.records, passage);
    }
    const size_t doubtful = settle_plain_boundaries(from, first, last, s);
    const std::span positions(s.doubtful_positions.data(), doubtful);
    boundaries_.run_listed(s.records, positions, s.contexts.data(), s.boundary_labels);
    for (size_t i = 0; i < doubtful; ++i)
      s.boundaries[s.doubtful_units[i]] =
          static_cast<Boundary>(s.boundary_labels.labels[positions[i]]);
  }

  // Most boundaries follow from the kinds of their two units. This lists the others.
  size_t settle_plain_boundaries(size_t from, size_t first, size_t last,
                                 TokenizerScratch& s) const {
    const auto grow_all = [](auto&... vectors) { (grow(vectors, kWindow + 1), ...); };
    grow_all(s.contexts, s.doubtful_positions, s.doubtful_units);
    const LabelCells& cells = boundaries_.label_cells();
    const bool folded = splits_ != nullptr && splits_->verdicts();
    const Verdicts rules = folded ? *splits_->verdicts() : Verdicts();
    const bool quick = folded && rules.has_targets() && rules.tags() == 0;
    const size_t width = s.records.width(), last_rule = rules_.size() - 1;
    const Unit* const units = s.units.data();
    size_t i = from, doubtful = 0;
    for (const Span passage : s.records.sentences()) {
      u32 position = passage.start;
      for (; i < first && position < passage.end(); ++i, ++position)
        cells.write(s.records[position], u32{s.boundaries[i]});
      u32* record = s.records[position];
      for (const size_t end = (std::min)(last, i + passage.end() - position); i < end;
           ++i, ++position, record += width) {
        const u32 context =
            units[i].ends_passage ? kContexts : boundary_context(units[i], units[i + 1]);
        const u32 plain = plain_boundaries_[context];
        cells.write(record, u32{s.boundaries[i] = static_cast<Boundary>(plain & 3U)});
        s.contexts[doubtful] = context;
        s.doubtful_positions[doubtful] = position;
        s.doubtful_units[doubtful] = narrow(i);
        doubtful += plain >> 2;
        const u32 rule = quick                ? rules.label<0>(record)
                         : splits_ != nullptr ? splits_->sure_label(record)
                                              : 0;
        s.rules[i] = rule > last_rule ? Labeller::kUnsure : rule;
      }
    }
    return doubtful;
  }

  void join_units(TokenizerScratch& s) const {
    grow(s.token_room, s.units.size());
    const Unit* const units = s.units.data();
    const Boundary* const boundaries = s.boundaries.data();
    const u32* const rules = s.rules.data();
    const Boundary sentence_end = settings_.lines ? kBoundaryCount : kSentenceEnd;
    TokenizerScratch::Token* next = s.token_room.data();
    for (size_t i = 0, count = s.units.size(), room = settings_.longest_sentence; i < count; ++i) {
      TokenizerScratch::Token token{units[i].place,
                                    rules[i],
                                    units[i].kind == UnitKind::sealed,
                                    false,
                                    units[i].starts_paragraph,
                                    false};
      while (boundaries[i] == kJoin &&
             units[i + 1].place.end() - token.place.start <= kMaxTokenBytes) {
        ++i;
        token.rule = Labeller::kUnsure;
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

  // Few tokens are in doubt, so only they and the neighbours that their templates read get records.
  void decide_splits(const Columns& doc, size_t first, TokenizerScratch& s) const {
    const size_t last = (std::min)(first + kWindow, s.tokens.size());
    const auto in_doubt = [&](size_t i) {
      return s.tokens[i].rule == Labeller::kUnsure && !s.tokens[i].whole && i >= first && i < last;
    };
    s.stretches.clear();
    size_t sure = last - first;
    for (size_t i = first; i < last; ++i) {
      if (s.tokens[i].rule != Labeller::kUnsure) continue;
      --sure;
      if (s.tokens[i].whole) continue;
      size_t from = i, to = i + 1;
      while (from > 0 && i - from < split_reach_ && !s.tokens[from - 1].ends_sentence) --from;
      while (to - i <= split_reach_ && !s.tokens[to - 1].ends_sentence) ++to;
      if (s.stretches.empty() || s.stretches.back().end() <= from)
        s.stretches.push_back({narrow(from), 0});
      s.stretches.back().size = narrow(to) - s.stretches.back().start;
    }
    splits_->count_folded(sure, s.split_labels.board.tally);
    if (s.stretches.empty()) return;
    featurizer_.start(s.records);
    for (const Span stretch : s.stretches) {
      u32 position = s.records.add_sentence(stretch.size);
      grow(s.contexts, s.records.size());
      for (u32 i = stretch.start; i < stretch.end(); ++i, ++position) {
        s.records.forms[position] = doc.view(s.tokens[i].place);
        s.contexts[position] = in_doubt(i) ? 0 : kGiven;
      }
    }
    featurizer_.describe(s.records, s.split.spelling);
    splits_->run(s.records, {s.contexts.data(), true}, s.split_labels, nullptr);
    for (size_t number = 0; number < s.stretches.size(); ++number) {
      const u32* label = &s.split_labels.labels[s.records.sentences()[number].start];
      for (u32 i = s.stretches[number].start; i < s.stretches[number].end(); ++i, ++label)
        s.tokens[i].rule = *label != kGiven ? *label : s.tokens[i].rule;
    }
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

  DYNFEAT_INLINE void add_words(Columns& doc, const TokenizerScratch::Token& token,
                                TokenizerScratch& s) const {
    if (token.rule != keep_ && splits_ != nullptr && !token.whole) {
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

  const Featurizer& featurizer_;
  const WordTables& tables_;
  const Labeller& boundaries_;
  const Labeller* splits_;
  std::vector<SplitRule> rules_;
  Settings settings_;
  // By context, and last for a passage's end: the boundary, or 4 where the model is asked.
  std::array<u8, kContexts + 1> plain_boundaries_{};
  u32 split_reach_ = 0, keep_ = Labeller::kUnsure;  // a rule that leaves a token as it is
};

}  // namespace dynfeat::detail
