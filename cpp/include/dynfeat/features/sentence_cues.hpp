// What the wider passage says about whether a sentence may end after a unit. A stop is a mark such
// as "." or "?", whether or not it ends a sentence, so no cue waits for a decision. The values are
// part of the model format.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/strings.hpp"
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

  // The values, in the table of verbs, of a word that was seen only as a verb. WordTable doubles
  // that of a capitalised one.
  static std::array<u32, 8> verb_values() {
    std::array<u32, 8> values{text_value("VERB"), text_value("AUX"), text_value("VERB AUX"),
                              text_value("AUX VERB")};
    for (size_t i = 0; i < 4; ++i) values[i + 4] = 2 * values[i];
    return values;
  }

  // Of a passage, or a part of one.
  template <class Touches, class IsVerb>
  void read(std::span<const std::string_view> units, const Touches& touches_next,
            const IsVerb& is_verb) {
    size_ = narrow(units.size());
    bits_.assign(size_ / kReach + 3, {});
    for (u32 first = 0; first < size_; first += kReach) {
      u64 verbs = 0, marks = 0;
      for (u32 at = (std::min)(first + kReach, size_); at-- > first;) {
        verbs = 2 * verbs + opaque(is_verb(at));
        marks = 2 * marks + opaque(!is_ascii_letter(*units[at].data()));
      }
      bits_[first / kReach + 1][kVerb] = verbs;
      for (; marks != 0; marks &= marks - 1) {
        const u32 at = first + static_cast<u32>(std::countr_zero(marks));
        if (const Flag flag = flag_of(units, at, touches_next); flag != kVerb)
          bits_[first / kReach + 1][flag] |= marks & (0 - marks);
      }
    }
  }

  // A count under 8 for each kind.
  [[nodiscard]] std::array<u16, kNames.size()> at(u32 unit) const {
    // The units up to this one, from the highest bit down; and those after it, from the lowest up.
    const auto before = [&](Flag flag) { return from(unit + 1, flag); };
    const auto after = [&](Flag flag) { return from(unit + 1 + kReach, flag); };
    const auto since = (std::min)(static_cast<u32>(std::countl_zero(before(kStop) << 1)) + 1,
                                  (std::min)(unit + 1, kReach));
    const auto until =
        (std::min)(static_cast<u32>(std::countr_zero(after(kStop))), size_ - 1 - unit);
    const auto up_to_two = [](u64 bits) {
      return static_cast<u16>(opaque(bits != 0) + opaque((bits & (bits - 1)) != 0));
    };
    return {static_cast<u16>(std::bit_width(since)),
            static_cast<u16>(std::bit_width(until)),
            static_cast<u16>(opaque(before(kOpensBracket) > before(kClosesBracket))),
            static_cast<u16>(opaque(before(kOpensQuote) > before(kClosesQuote))),
            up_to_two(before(kVerb) >> (kReach - since)),
            up_to_two(after(kVerb) & (until < kReach ? (u64{1} << until) - 1 : ~u64{0}))};
  }

 private:
  enum Flag : u8 { kVerb, kStop, kOpensBracket, kClosesBracket, kOpensQuote, kClosesQuote, kFlags };

  // 64 units' bits. The first 64 of all are blank.
  [[nodiscard]] u64 from(u32 first, Flag flag) const {
    const u32 skipped = first % kReach;
    return bits_[first / kReach][flag] >> skipped | bits_[first / kReach + 1][flag]
                                                        << 1 << (kReach - 1 - skipped);
  }

  // kVerb stands for none.
  template <class Touches>
  static Flag flag_of(std::span<const std::string_view> units, size_t at,
                      const Touches& touches_next) {
    const char32_t first = first_mark(units[at]);
    if (first == ',') return kVerb;
    if (is_stop(first)) return kStop;
    if (is_one_of(first, U"([{\uFF08\u3010\u300A")) return kOpensBracket;
    if (is_one_of(first, U")]}\uFF09\u3011\u300B")) return kClosesBracket;
    if (!is_one_of(first, U"\"\u201C\u201D\u201E\u00AB\u00BB\u300C\u300D")) return kVerb;
    // Languages disagree on which mark opens, so its spaces decide where they can.
    const bool left = at > 0 && touches_next(at - 1);
    const bool opens =
        left != touches_next(at) ? !left : is_one_of(first, U"\u201C\u201E\u00AB\u300C");
    return opens ? kOpensQuote : kClosesQuote;
  }

  // Zero for a unit that starts with an ASCII letter, as most do.
  static char32_t first_mark(std::string_view unit) {
    return unit.empty() || is_ascii_letter(unit[0]) ? 0 : decode(unit, 0).point;
  }
  static bool is_one_of(char32_t point, std::u32string_view set) {
    return set.find(point) < set.size();
  }
  static bool is_stop(char32_t point) {
    return point != 0 && CharProperties(point).ends_sentences();
  }

  std::vector<std::array<u64, kFlags>> bits_;
  u32 size_ = 0;
};

}  // namespace dynfeat::detail
