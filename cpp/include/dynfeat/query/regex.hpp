// A regular expression over code points, which must match the whole of a text. It backtracks, but
// tries no choice twice at one place, so that its time is linear unless it has back-references.
#pragma once

#include <vector>

#include "dynfeat/query/effort.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

struct CharacterSet {
  static constexpr u32 kinds_of(std::initializer_list<CharKind> kinds) {
    u32 bits = 0;
    for (const CharKind kind : kinds) bits |= 1U << static_cast<u32>(kind);
    return bits;
  }
  // Among the kinds, the underscore has a bit of its own.
  static constexpr u32 kUnderscore = 1U << 31;

  static u32 kind_of(char32_t point) {
    return point == '_' ? kUnderscore : kinds_of({CharProperties(point).kind()});
  }

  std::vector<std::pair<char32_t, char32_t>> ranges{};
  u32 kinds = 0;
  bool is_negated = false;

  [[nodiscard]] bool lists(char32_t point) const {
    return (kinds & kind_of(point)) != 0 || std::ranges::any_of(ranges, [point](auto range) {
             return range.first <= point && point <= range.second;
           });
  }
};

inline constexpr u32 kLetters =
    CharacterSet::kinds_of({CharKind::lower, CharKind::upper, CharKind::caseless});
inline constexpr u32 kWordCharacters = kLetters | CharacterSet::kUnderscore |
                                       CharacterSet::kinds_of({CharKind::digit, CharKind::mark});

struct Regex {
  enum Op : u8 { set, either, loop, jump, save, repeat_group, start, end, boundary, ahead, accept };
  // Jumps are relative, so that a piece of a program can be copied.
  struct Instruction {
    Op op;
    i32 argument = 0;
    bool is_negated = false;
  };
  using Program = std::vector<Instruction>;
  static constexpr size_t kGroups = 10;  // that can be referred to

  Program program;
  std::vector<CharacterSet> sets;
  bool ignores_case = false, refers_back = false;

  [[nodiscard]] bool matches(std::string_view text, Effort& effort) const {
    return run(code_points(text), {0, 0},
               Groups(2 * kGroups + (refers_back ? program.size() : 0), -1), effort);
  }

 private:
  // Each group's start and end; and then, by instruction, where each loop last began a turn.
  using Groups = std::vector<i32>;
  // A negative instruction is an entry of the groups, to be put back on the way out.
  struct Thread {
    i32 instruction, at;
  };

  bool run(std::u32string_view text, Thread first, Groups groups, Effort& effort) const {
    const size_t states = refers_back ? 0 : program.size() * (text.size() + 1);
    effort.spend(states / 64 + groups.size());
    std::vector<bool> tried(states);
    std::vector<Thread> waiting{first};
    const auto note = [&](i32 entry, i32 at) {
      waiting.push_back({~entry, std::exchange(groups[static_cast<size_t>(entry)], at)});
    };
    while (!waiting.empty()) {
      auto [next, at] = waiting.back();
      waiting.pop_back();
      if (next < 0) groups[~static_cast<u32>(next)] = at;
      for (bool goes_on = next >= 0; goes_on; ++next) {
        const auto here = static_cast<size_t>(at), number = static_cast<size_t>(next);
        const auto [op, argument, is_negated] = program[number];
        effort.spend(1);
        if (op == accept) return true;
        if (op == loop && refers_back && groups[2 * kGroups + number] == at) {
          next += argument;  // its last turn read nothing
        } else if (op == either || op == loop) {
          if (!refers_back && tried[here * program.size() + number]) break;
          if (!refers_back) tried[here * program.size() + number] = true;
          waiting.push_back({next + 1 + argument, at});
          if (refers_back) note(next + static_cast<i32>(2 * kGroups), at);
        } else if (op == save) {
          note(argument, at);
        } else if (op == jump || op == ahead) {
          goes_on = op == jump || run(text, {next + 1, at}, groups, effort) != is_negated;
          next += argument;
        } else {
          goes_on = reads(program[number], text, groups, at, effort);
        }
      }
    }
    return false;
  }

  // Moves `at` past what the instruction matches.
  bool reads(Instruction instruction, std::u32string_view text, const Groups& groups, i32& at,
             Effort& effort) const {
    const auto here = static_cast<size_t>(at), number = static_cast<size_t>(instruction.argument);
    const auto is_word = [text](size_t i) {
      return i < text.size() && (CharacterSet::kind_of(text[i]) & kWordCharacters) != 0;
    };
    if (instruction.op == start) return here == 0;
    if (instruction.op == end) return here == text.size();
    if (instruction.op == boundary)
      return (is_word(here - 1) != is_word(here)) != instruction.is_negated;
    if (instruction.op == set) {
      if (static_cast<size_t>(at++) == text.size()) return false;
      const CharacterSet& own = sets[number];
      return own.is_negated !=
             (own.lists(text[here]) || (ignores_case && (own.lists(to_lower(text[here])) ||
                                                         own.lists(to_upper(text[here])))));
    }
    const i32 from = groups[2 * number], size = groups[2 * number + 1] - from;
    if (from < 0 || size < 0) return false;
    at += size;
    effort.spend(static_cast<u64>(size));
    const auto folded = [this](char32_t point) { return ignores_case ? to_lower(point) : point; };
    return std::ranges::equal(text.substr(static_cast<size_t>(from), static_cast<size_t>(size)),
                              text.substr(here, static_cast<size_t>(size)), {}, folded, folded);
  }
};

}  // namespace dynfeat::detail
