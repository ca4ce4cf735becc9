// Applies a user's tokens and abbreviations to the boundaries that the model has chosen.
#pragma once

#include <algorithm>
#include <span>

#include "dynfeat/text/rules.hpp"

namespace dynfeat::detail {

// The longest at each place wins. No sentence ends after an abbreviation, unless its passage does.
inline void keep_listed_tokens(const Phrases<bool>& tokens, const Columns& doc,
                               std::span<Unit> units, std::span<Boundary> boundaries,
                               PhraseText& text) {
  using Piece = Phrases<bool>::Piece;
  for (size_t first = 0; !tokens.empty() && first < units.size(); ++first) {
    size_t end = first;
    bool abbreviation = false;
    const auto piece = [&](u32 i) {
      const size_t at = first + i;
      const bool touches =
          i == 0 || (at < units.size() && units[at - 1].place.end() == units[at].place.start);
      return touches ? Piece{doc.view(units[at].place), false, false} : Piece{};
    };
    tokens.match(text, piece, [&](u32 count, bool is_abbreviation) {
      end = first + count;
      abbreviation = is_abbreviation;
      return true;
    });
    if (end == first) continue;
    if (first > 0 && boundaries[first - 1] == kJoin) boundaries[first - 1] = kTokenEnd;
    std::ranges::fill(boundaries.subspan(first, end - first - 1), kJoin);
    if (abbreviation || boundaries[end - 1] == kJoin) boundaries[end - 1] = kTokenEnd;
    units[first].kind = UnitKind::sealed;
    first = end - 1;
  }
}

// No sentence ends inside a listed phrase, such as "Yahoo! Inc", unless its passage does.
inline void keep_in_one_sentence(const Phrases<bool>& phrases, const Columns& doc,
                                 std::span<const Unit> units, std::span<Boundary> boundaries,
                                 PhraseText& text) {
  using Piece = Phrases<bool>::Piece;
  for (size_t first = 0; !phrases.empty() && first < units.size(); ++first) {
    const auto piece = [&](u32 i) {
      const size_t at = first + i;
      if (i > 0 && units[at - 1].ends_passage) return Piece{};
      return Piece{doc.view(units[at].place),
                   i > 0 && units[at - 1].place.end() != units[at].place.start, false};
    };
    phrases.match(text, piece, [&](u32 count, bool /*value*/) {
      std::ranges::replace(boundaries.subspan(first, count - 1), kSentenceEnd, kTokenEnd);
      return true;
    });
  }
}

}  // namespace dynfeat::detail
