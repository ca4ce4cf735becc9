// Compiles a regular expression in the dialect of OCaml's Str, or of Perl.
#pragma once

#include "dynfeat/base/strings.hpp"
#include "dynfeat/query/regex.hpp"

namespace dynfeat::detail {

class RegexReader {
 public:
  RegexReader(std::string_view text, bool is_perl) : rest_(text), is_perl_(is_perl) {}

  Regex read(bool ignores_case) {
    regex_.ignores_case = (is_perl_ && take("(?i)")) || ignores_case;
    regex_.program = alternatives(0);
    if (!rest_.empty()) fail("a group is closed that was not opened");
    append(regex_.program, {{Regex::end}, {Regex::accept}});
    return std::move(regex_);
  }

 private:
  using Program = Regex::Program;
  static constexpr size_t kLongest = 50'000, kDeepest = 50;
  static constexpr u32 kEndless = ~0U;

  static i32 length(const Program& program) { return static_cast<i32>(program.size()); }

  static void append(Program& to, const Program& more) {
    if (to.size() + more.size() > kLongest)
      fail("with its repeats written out, it is over the limit of ", kLongest, " items");
    to.insert(to.end(), more.begin(), more.end());
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  // OCaml writes a backslash before | ( and ).
  [[nodiscard]] std::string_view spelled(std::string_view escaped) const {
    return escaped.substr(is_perl_ ? 1 : 0);
  }

  char32_t take_point() {
    if (rest_.empty()) fail("it ends too early; is a ] or a character missing?");
    const Decoded next = decode(rest_, 0);
    rest_.remove_prefix(next.bytes);
    return next.point;
  }

  Program alternatives(size_t depth) {
    if (depth > kDeepest) fail("its groups are nested more than ", kDeepest, " deep");
    Program all;
    std::vector<size_t> exits;
    for (;;) {
      Program one;
      while (!rest_.empty() && !rest_.starts_with(spelled("\\|")) &&
             !rest_.starts_with(spelled("\\)")))
        append(one, repeated(atom(depth)));
      const bool is_last = !take(spelled("\\|"));
      if (!is_last) append(all, {{Regex::either, length(one) + 1}});
      append(all, one);
      if (is_last) break;
      exits.push_back(all.size());
      append(all, {{Regex::jump}});
    }
    for (const size_t at : exits) all[at].argument = static_cast<i32>(all.size() - at - 1);
    return all;
  }

  // The least and the most times.
  std::optional<std::pair<u32, u32>> quantifier() {
    if (take("*")) return {{0, kEndless}};
    if (take("+")) return {{1, kEndless}};
    if (take("?")) return {{0, 1}};
    const size_t close = rest_.find_first_not_of("0123456789,", 1);
    if (!is_perl_ || !rest_.starts_with('{') || close < 2 || close >= rest_.size() ||
        rest_[close] != '}')
      return std::nullopt;
    std::string_view inside = rest_.substr(1, close - 1);
    const bool is_range = inside.find(',') < inside.size();
    const std::string_view first = take_until(inside, ',');
    const std::optional<u32> least = first.empty() ? 0 : parse_number(first);
    const auto most = !is_range ? least : inside.empty() ? kEndless : parse_number(inside);
    if (!least || !most || *most < *least) fail("the counts in braces are not a range");
    rest_.remove_prefix(close + 1);
    return {{*least, *most}};
  }

  Program repeated(Program piece) {
    while (const auto times = quantifier()) {
      if (is_perl_ && take("+")) fail("possessive repeats are not supported");
      if (is_perl_) take("?");  // a lazy repeat matches the same texts
      const auto [least, most] = *times;
      const i32 size = length(piece);
      Program all;
      for (u32 i = 0; size > 0 && i < (most == kEndless ? least + 1 : most); ++i) {
        if (i >= least && most == kEndless) append(all, {{Regex::loop, size + 1}});
        if (i >= least && most != kEndless) append(all, {{Regex::either, size}});
        append(all, piece);
      }
      if (size > 0 && most == kEndless) append(all, {{Regex::jump, -size - 2}});
      piece = std::move(all);
    }
    return piece;
  }

  Program atom(size_t depth) {
    if (quantifier()) fail("it repeats nothing; for any characters, write .*");
    if (take(spelled("\\("))) return group(depth);
    if (take("^")) return {{Regex::start}};
    if (take("$")) return {{Regex::end}};
    if (take("\\b")) return {{Regex::boundary}};
    if (is_perl_ && take("\\B")) return {{Regex::boundary, 0, true}};
    for (i32 number = 1; number < static_cast<i32>(Regex::kGroups); ++number) {
      if (!rest_.starts_with('\\') || !take(concat("\\", number))) continue;
      if (number > groups_) fail("there is no group ", number, " before \\", number);
      regex_.refers_back = true;
      return {{Regex::repeat_group, number}};
    }
    CharacterSet set;
    if (take("[")) {
      read_set(set);
    } else if (take(".")) {
      set.is_negated = true;
    } else if (const auto point = character(set, true)) {
      set.ranges.emplace_back(*point, *point);
    }
    regex_.sets.push_back(std::move(set));
    return {{Regex::set, static_cast<i32>(regex_.sets.size() - 1)}};
  }

  Program group(size_t depth) {
    const bool is_plain = is_perl_ && take("?:"), is_negated = !is_plain && is_perl_ && take("?!");
    const bool looks_ahead = is_negated || (!is_plain && is_perl_ && take("?="));
    if (is_perl_ && rest_.starts_with('?'))
      fail("look-behind, named groups, and flags within a group are not supported");
    const i32 number = is_plain || looks_ahead ? 0 : ++groups_;
    const bool is_saved = number > 0 && number < static_cast<i32>(Regex::kGroups);
    const Program inside = alternatives(depth + 1);
    if (!take(spelled("\\)"))) fail("a group is not closed");
    Program all;
    if (looks_ahead) all = {{Regex::ahead, length(inside) + 1, is_negated}};
    if (is_saved) all = {{Regex::save, 2 * number}};
    append(all, inside);
    if (looks_ahead) append(all, {{Regex::accept}});
    if (is_saved) append(all, {{Regex::save, 2 * number + 1}});
    return all;
  }

  void read_set(CharacterSet& set) {
    set.is_negated = take("^");
    do {
      if (rest_.starts_with("[:"))
        fail(R"(classes such as [:alpha:] are not supported; try \p{L})");
      const std::optional<char32_t> first = character(set, is_perl_);
      if (!first) continue;
      const auto last = !rest_.starts_with("-]") && take("-") ? character(set, is_perl_) : first;
      if (!last || *last < *first) fail("a range of characters runs backwards");
      set.ranges.emplace_back(*first, *last);
    } while (!take("]"));
  }

  // Nothing for a class such as \d, which it adds to the set.
  std::optional<char32_t> character(CharacterSet& set, bool has_escapes) {
    if (!has_escapes || !take("\\")) return take_point();
    constexpr auto kClasses = std::to_array<std::pair<std::string_view, u32>>({
        {"d", CharacterSet::kinds_of({CharKind::digit})},
        {"s", CharacterSet::kinds_of({CharKind::space})},
        {"w", kWordCharacters},
        {"p{L}", kLetters},
        {"p{Lu}", CharacterSet::kinds_of({CharKind::upper})},
        {"p{Ll}", CharacterSet::kinds_of({CharKind::lower})},
    });
    for (const auto& [name, kinds] : kClasses) {
      const std::string opposite = concat(ascii_upper(name.substr(0, 1)), name.substr(1));
      const bool is_opposite = rest_.starts_with(opposite);
      if (!is_perl_ || !take(is_opposite ? opposite : name)) continue;
      set.kinds |= is_opposite ? ~kinds : kinds;
      return std::nullopt;
    }
    if (!rest_.empty() && (is_ascii_letter(rest_[0]) || parse_number(rest_.substr(0, 1)))) {
      fail("\\", rest_.substr(0, 1),
           is_perl_ ? " is not supported" : " is not in OCaml's dialect; write /.../ for Perl's");
    }
    return take_point();
  }

  std::string_view rest_;
  bool is_perl_;
  i32 groups_ = 0;
  Regex regex_;
};

}  // namespace dynfeat::detail
