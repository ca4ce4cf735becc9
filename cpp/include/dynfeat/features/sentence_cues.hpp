// What the wider passage says about whether a sentence may end after a unit. A stop is a mark such
// as "." or "?", whether or not it ends a sentence, so no cue waits for a decision. The values are
// part of the model format.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/strings.hpp"
#include "dynfeat/features/records.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat::detail {

class SentenceCues {
 public:
  // No cue depends on a unit that is further away than this.
  static constexpr u32 kReach = 64;

  enum Kind : u8 { kSinceStop, kUntilStop, kInBrackets, kInQuotes, kVerbsBefore, kVerbsAfter };
  static constexpr std::array<std::string_view, 6> kNames{
      "since_stop", "until_stop", "in_brackets", "in_quotes", "verbs_before", "verbs_after"};

  struct Attribute {
    Kind kind;
    std::string_view table;  // that tells verbs, as in `class.verbs_before`; else empty
  };

  static std::optional<Attribute> named(std::string_view name) {
    const std::string_view table = name.find('.') < name.size() ? take_until(name, '.') : "";
    const auto kind = static_cast<size_t>(std::ranges::find(kNames, name) - kNames.begin());
    if (kind == kNames.size() || table.empty() != (kind < kVerbsBefore)) return std::nullopt;
    return Attribute{static_cast<Kind>(kind), table};
  }

  // Where a record has each cue, and the word's value in the table of verbs. Zero is nowhere.
  std::array<u32, kNames.size()> cells{};
  u32 class_cell = 0;

  [[nodiscard]] bool wanted() const { return cells != decltype(cells){}; }

  // `touches_next` is asked of a record.
  template <class Touches>
  void mark(Records& records, Span passage, const Touches& touches_next) const {
    Stretch before, after;
    u32 bracket = 0, quote = 0;  // how many more units an opening one counts for
    for (u32 at = passage.start; at < passage.end(); ++at) {
      u32* record = records[at];
      const char32_t first = first_mark(records.forms[at]);
      bracket -= bracket != 0 ? 1 : 0;
      quote -= quote != 0 ? 1 : 0;
      if (is_one_of(first, U"([{\uFF08\u3010\u300A")) bracket = kReach;
      if (is_one_of(first, U")]}\uFF09\u3011\u300B")) bracket = 0;
      if (is_one_of(first, U"\"\u201C\u201D\u201E\u00AB\u00BB\u300C\u300D")) {
        // Languages disagree on which mark opens, so its spaces decide where they can.
        const bool left = at > passage.start && touches_next(records[at - 1]);
        const bool opens =
            left != touches_next(record) ? !left : is_one_of(first, U"\u201C\u201E\u00AB\u300C");
        quote = opens ? kReach : 0;
      }
      before.add(is_verb(record));
      write(record, kSinceStop, before.length());
      write(record, kVerbsBefore, before.verbs());
      write(record, kInBrackets, bracket != 0 ? 1 : 0);
      write(record, kInQuotes, quote != 0 ? 1 : 0);
      if (is_stop(first)) before = {};
    }
    for (u32 at = passage.end(); at-- > passage.start;) {
      u32* record = records[at];
      write(record, kUntilStop, after.length());
      write(record, kVerbsAfter, after.verbs());
      after.add(is_verb(record));
      if (is_stop(first_mark(records.forms[at]))) after = {};
    }
  }

 private:
  // The units between one unit and a stop, as a bit each, the nearest lowest.
  class Stretch {
   public:
    void add(bool verb) {
      units_ = (std::min)(units_ + 1, kReach);
      verbs_ = verbs_ << 1 | (verb ? 1U : 0U);
    }
    [[nodiscard]] u32 length() const { return static_cast<u32>(std::bit_width(units_)); }
    [[nodiscard]] u32 verbs() const {
      return (verbs_ != 0 ? 1U : 0U) + ((verbs_ & (verbs_ - 1)) != 0 ? 1U : 0U);
    }

   private:
    u32 units_ = 0;
    u64 verbs_ = 0;
  };

  // Zero for a unit that starts with an ASCII letter, as most do.
  static char32_t first_mark(std::string_view unit) {
    return unit.empty() || is_ascii_letter(unit[0]) ? 0 : decode(unit, 0).point;
  }
  static bool is_one_of(char32_t point, std::u32string_view set) {
    return point != 0 && set.find(point) < set.size();
  }
  static bool is_stop(char32_t point) {
    return point != 0 && CharProperties(point).ends_sentences();
  }

  // Of a word that was seen only as a verb. WordTable doubles the value of a capitalised one.
  [[nodiscard]] bool is_verb(const u32* record) const {
    const auto matches = [found = record[class_cell]](u32 value) {
      return found == value || found == 2 * value;
    };
    return class_cell != 0 && std::ranges::any_of(verb_values_, matches);
  }

  void write(u32* record, Kind kind, u32 count) const {
    if (cells[kind] != 0) record[cells[kind]] = to_value((count + u64{1}) * kOddA);
  }

  std::array<u32, 4> verb_values_{text_value("VERB"), text_value("AUX"), text_value("VERB AUX"),
                                  text_value("AUX VERB")};
};

}  // namespace dynfeat::detail
