// Applies a user's entity phrases and lemmas to a document that the model has annotated.
#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "dynfeat/text/rules.hpp"

namespace dynfeat::detail {

class WordRules {
 public:
  void set_lemmas(const RuleSet& rules, Columns& doc) {
    for (u32 word = 0; word < doc.forms.size(); ++word) {
      using Piece = Phrases<RuleSet::Lemma>::Piece;
      const RuleSet::Lemma* chosen = nullptr;
      rules.lemmas.match(
          text_,
          [&](u32 i) { return i == 0 ? Piece{doc.view(doc.forms[word]), false, false} : Piece{}; },
          [&](u32 /*count*/, const RuleSet::Lemma& rule) {
            const bool is_exact = !rule.upos.empty() && rule.upos == doc.label(Task::upos, word);
            if (is_exact || (rule.upos.empty() && chosen == nullptr)) chosen = &rule;
            return is_exact;
          });
      if (chosen != nullptr) doc.column(Task::lemma)[word] = doc.own(doc.store(chosen->lemma));
    }
  }

  // Of phrases that overlap, the longest wins. An entity of the model's that overlaps one is
  // dropped.
  void set_entities(const RuleSet& rules, Columns& doc) {
    matches_.clear();
    for (const SentenceRow& sentence : doc.sentences) find(rules, doc, sentence.words);
    std::vector<u32>& tags = doc.column(Task::ner);
    const bool has_gaps = std::ranges::count(tags, 0U) > 0;
    if (matches_.empty() && !has_gaps) return;
    const u32 outside = doc.own(doc.store("O"));
    std::ranges::replace(tags, 0U, outside);
    std::ranges::sort(matches_, {}, [](const Match& x) {
      return std::tuple(~x.words.size, x.words.start, x.lacks_stop);
    });
    taken_.assign(tags.size(), 0);
    for (const auto& [words, type, lacks_stop] : matches_) {
      const auto first = taken_.begin() + words.start;
      if (std::count(first, first + words.size, 1) > 0) continue;
      std::fill_n(first, words.size, 1);
      const auto continues = [&](u32 word) { return doc.label(Task::ner, word).starts_with("I-"); };
      u32 start = words.start;
      while (start > 0 && continues(start)) --start;
      std::fill(tags.begin() + start, tags.begin() + words.start, outside);
      for (u32 word = words.end(); continues(word); ++word) tags[word] = outside;
      for (u32 word = words.start; word < words.end(); ++word) {
        tag_.assign(word == words.start ? "B-" : "I-").append(*type);
        tags[word] = doc.own(doc.store(tag_));
      }
    }
  }

 private:
  struct Match {
    Span words;
    const std::string* type;
    bool lacks_stop;
  };

  void find(const RuleSet& rules, const Columns& doc, Span sentence) {
    using Piece = Phrases<std::string>::Piece;
    pieces_.clear();
    Span before{~0U, 0};
    for (u32 word = sentence.start; word < sentence.end(); ++word) {
      const Span token = doc.place(word);
      const bool inside = token.start == before.start;
      // A token that is respelled, as "du" is, counts once and as it was typed.
      const bool alone =
          !inside && (word + 1 == sentence.end() || doc.place(word + 1).start != token.start);
      const Span own = alone ? doc.forms[word] : doc.own_place(word);
      const bool repeats = inside && own.start == token.start;
      pieces_.push_back({doc.view({own.start, repeats ? 0 : own.size}),
                         !inside && token.start != before.end(), inside});
      before = token;
    }
    pieces_.emplace_back();
    for (u32 first = 0; first < sentence.size; ++first) {
      if (pieces_[first].text.empty()) continue;
      rules.entities.match(
          text_, [&](u32 i) -> const Piece& { return pieces_[first + i]; },
          [&](u32 count, const std::string& type) {
            matches_.push_back({{sentence.start + first, count}, &type, false});
            return true;
          });
      if (pieces_[first].text.size() > 1 && pieces_[first].text.back() == '.')
        find_before_stop(rules, sentence.start, first);
    }
  }

  // "Acme Inc" is in "Acme Inc.", although the last token has taken the full stop.
  void find_before_stop(const RuleSet& rules, u32 start, u32 last) {
    constexpr u32 kMostWords = 12;
    auto bare = pieces_[last];
    bare.text.remove_suffix(1);
    for (u32 first = last - (std::min)(last, kMostWords - 1); first <= last; ++first) {
      if (pieces_[first].text.empty()) continue;
      rules.entities.match(
          text_,
          [&](u32 i) {
            return first + i < last    ? pieces_[first + i]
                   : first + i == last ? bare
                                       : pieces_.back();
          },
          [&](u32 count, const std::string& type) {
            if (first + count > last) matches_.push_back({{start + first, count}, &type, true});
            return true;
          });
    }
  }

  PhraseText text_;
  std::vector<Phrases<std::string>::Piece> pieces_;
  std::vector<Match> matches_;
  std::vector<u8> taken_;
  std::string tag_;
};

}  // namespace dynfeat::detail
