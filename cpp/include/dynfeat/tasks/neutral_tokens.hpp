// The boundaries for a model that has learned none, such as one from a file of words and labels.
// They follow from the kinds of the characters alone, so they serve any language tolerably.
#pragma once

#include "dynfeat/tasks/token_decider.hpp"

namespace dynfeat::detail {

class NeutralTokens final : public TokenDecider {
 public:
  void decide_boundaries(const Columns& doc, TokenizerScratch& s) const override {
    for (size_t first = 0, end = 0; first < s.units.size(); first = end) {
      while (!s.units[end++].ends_passage) continue;
      Passage{doc, std::span(s.units).subspan(first, end - first)}.decide(&s.boundaries[first]);
    }
  }
  void decide_splits(const Columns& /*doc*/, TokenizerScratch& /*s*/) const override {}

 private:
  struct Passage {
    const Columns& doc;
    std::span<const Unit> units;

    void decide(Boundary* boundaries) const {
      bool has_stopped = false;  // at this unit, or before the closing marks that it ends
      for (size_t i = 0; i + 1 < units.size(); ++i) {
        const UnitKind kind = units[i].kind, next = units[i + 1].kind;
        has_stopped = kind == UnitKind::terminal ? !is_an_initials_stop(i)
                                                 : has_stopped && kind == UnitKind::closer;
        const bool is_apart = !touches_next(i) || next == UnitKind::unspaced;
        const bool ends =
            has_stopped && is_apart && next != UnitKind::lower && !is_spaced_closer(i + 1);
        const bool joins = (is_plain(i) && is_plain(i + 1)) || links(i) || links(i + 1) ||
                           is_an_initials_stop(i + 1) ||
                           (is_an_initials_stop(i) && is_plain(i + 1));
        boundaries[i] = joins && touches_next(i)                                      ? kJoin
                        : ends || units[i].ends_line || ends_caseless(i, has_stopped) ? kSentenceEnd
                                                                                      : kTokenEnd;
      }
      boundaries[units.size() - 1] = kSentenceEnd;
    }

    // An index that is past either end, as 0 - 1 is, has no unit.
    [[nodiscard]] std::string_view text(size_t i) const {
      return i < units.size() ? doc.view(units[i].place) : "";
    }
    [[nodiscard]] bool is_plain(size_t i) const {
      return i < units.size() && units[i].kind <= UnitKind::digit;
    }
    [[nodiscard]] bool is_number(size_t i) const {
      return i < units.size() && units[i].kind == UnitKind::digit;
    }
    [[nodiscard]] bool touches_next(size_t i) const {
      return i < units.size() - 1 && units[i].place.end() == units[i + 1].place.start;
    }
    [[nodiscard]] bool is_spaced_closer(size_t i) const {
      return text(i) == "\xC2\xBB" && !touches_next(i);
    }
    // A word of a script with no capitals counts among the small ones.
    [[nodiscard]] bool ends_caseless(size_t i, bool has_stopped) const {
      return has_stopped && !touches_next(i) &&
             CharProperties(decode(text(i + 1), 0).point).kind() == CharKind::caseless;
    }

    // A mark inside a word or a number, as in "o'clock", "e-mail" and "3.5".
    [[nodiscard]] bool links(size_t i) const {
      if (!is_plain(i - 1) || !is_plain(i + 1) || !touches_next(i - 1) || !touches_next(i))
        return false;
      const std::string_view mark = text(i);
      if (mark == "," || mark == ":" || mark == "/") return is_number(i - 1) && is_number(i + 1);
      return mark == "-" || mark == "'" || mark == "\xE2\x80\x99" || mark == "_" || mark == "&" ||
             (mark == "." && units[i + 1].kind != UnitKind::upper);
    }

    // As in "J." and "e.g.".
    [[nodiscard]] bool is_an_initials_stop(size_t i) const {
      if (text(i) != "." || !touches_next(i - 1) || count_code_points(text(i - 1)) != 1)
        return false;
      const bool follows_one = text(i - 2) == "." && touches_next(i - 2);
      return units[i - 1].kind == UnitKind::upper ||
             (units[i - 1].kind == UnitKind::lower && follows_one);
    }
  };
};

}  // namespace dynfeat::detail
