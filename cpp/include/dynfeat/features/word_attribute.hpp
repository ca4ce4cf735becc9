// Attributes that depend on a word's spelling alone. Their values are part of the model format.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/features/word_table.hpp"

namespace dynfeat::detail {

// Runs of one kind of character collapse: "McCoy-2" is "XxXx-0".
inline u32 shape_value(std::string_view word) {
  constexpr size_t kLongest = 7;
  u64 shape = 0;
  char32_t last = 0;
  for (size_t at = 0, length = 0; at < word.size() && length < kLongest;) {
    const Decoded next = decode(word, at);
    const CharProperties properties(next.point);
    at += next.bytes;
    if (properties.kind() == CharKind::mark) continue;
    char32_t symbol = properties.pictograph() ? U'\u263A' : next.point;
    if (properties.letter()) symbol = U"xXa"[static_cast<size_t>(properties.kind()) - 2];
    if (symbol == last) continue;
    shape = (shape + symbol) * kOddA;
    last = symbol;
    ++length;
  }
  return to_value(scramble(shape + 1));
}

// Tells apart: no letters, digits, lower, Title, UPPER, miXed and caseless.
inline u32 case_value(std::string_view word) {
  u32 lower = 0, upper = 0, caseless = 0, digits = 0;
  for (size_t at = 0; at < word.size();) {
    const Decoded next = decode(word, at);
    const CharKind kind = CharProperties(next.point).kind();
    lower += kind == CharKind::lower ? 1 : 0;
    upper += kind == CharKind::upper ? 1 : 0;
    caseless += kind == CharKind::caseless ? 1 : 0;
    digits += kind == CharKind::digit ? 1 : 0;
    at += next.bytes;
  }
  u64 kind = digits > 0 ? 2 : caseless > 0 ? 3 : lower > 0 ? 4 : 1;
  if (upper > 0) {
    const bool title = CharProperties(decode(word, 0).point).kind() == CharKind::upper;
    kind = lower == 0 && upper > 1 ? 5 : title ? 6 : 7;
  }
  return to_value(scramble(kind));
}

class WordAttribute {
 public:
  static constexpr std::array<std::string_view, 5> kPlainNames{"word", "form", "shape", "case",
                                                               "length"};

  // `a|b` is a where the word has it, else b. Empty if the name is no word attribute.
  static std::optional<WordAttribute> named(std::string_view name, const WordTables& tables) {
    WordAttribute attribute;
    if (name.empty() || name.ends_with('|')) return std::nullopt;
    while (!name.empty()) {
      const std::optional<Choice> choice = choice_named(take_until(name, '|'), tables);
      if (!choice) return std::nullopt;
      attribute.choices_.push_back(*choice);
    }
    return attribute;
  }

  [[nodiscard]] u32 value(const Spelling& word) const {
    u32 salt = 0;  // keeps one choice's values apart from another's
    for (const Choice& choice : choices_) {
      if (const u32 found = value(choice, word)) return found + salt;
      salt += 2;
    }
    return 0;
  }

  template <class Visit>
  void each_table(const Visit& visit) const {
    for (const Choice& choice : choices_) {
      if (choice.table != nullptr) visit(*choice.table);
    }
  }

 private:
  enum class Kind : u8 {
    word,
    form,
    shape,
    letter_case,
    length,
    prefix,
    suffix,
    table,
    stem,
    ending
  };
  struct Choice {
    Kind kind;
    u32 length = 0;
    const WordTable* table = nullptr;
  };

  static std::optional<Choice> choice_named(std::string_view name, const WordTables& tables) {
    for (size_t i = 0; i < kPlainNames.size(); ++i) {
      if (name == kPlainNames[i]) return Choice{static_cast<Kind>(i)};
    }
    if (name.starts_with("prefix") || name.starts_with("suffix")) {
      const u32 length = name.size() == 6 ? 3 : parse_number(name.substr(6)).value_or(0);
      if (length > 0 && length < 10)
        return Choice{name[0] == 'p' ? Kind::prefix : Kind::suffix, length};
    }
    const bool plain = name.find('.') == std::string_view::npos;
    const auto table = tables.find(take_until(name, '.'));
    if (table == tables.end()) return std::nullopt;
    if (plain) return Choice{Kind::table, 0, &table->second};
    if (name == "stem") return Choice{Kind::stem, 0, &table->second};
    if (name == "ending") return Choice{Kind::ending, 0, &table->second};
    return std::nullopt;
  }

  static u32 value(const Choice& choice, const Spelling& word) {
    const std::string_view lower = word.lower();
    switch (choice.kind) {
      case Kind::word:
        return to_value(hash_padded(lower));
      case Kind::form:
        return to_value(hash_padded(word.cased()));
      case Kind::shape:
        return shape_value(word.cased());
      case Kind::letter_case:
        return case_value(word.cased());
      case Kind::length:
        return to_value(scramble(count_code_points(first_points(lower, 12)) + 1));
      case Kind::prefix:
        return to_value(hash_padded(first_points(lower, choice.length)));
      case Kind::suffix:
        return to_value(hash_padded(last_points(lower, choice.length)));
      case Kind::table:
        return choice.table->find(word);
      default:
        return split_value(choice, lower);
    }
  }

  // Splits the word after its longest listed beginning: the stem's value, or what follows it.
  static u32 split_value(const Choice& choice, std::string_view word) {
    constexpr size_t kLongestEnding = 16;
    std::string_view stem = word;
    for (size_t cut = 1; cut < (std::min)(word.size(), size_t{6}); ++cut)
      choice.table->prefetch_bucket(hash_padded(word.substr(0, word.size() - cut)));
    for (size_t cut = 0; cut <= kLongestEnding && !stem.empty(); ++cut) {
      if (const u32 found = choice.table->find(stem)) {
        return choice.kind == Kind::stem ? found : to_value(hash_padded(word.substr(stem.size())));
      }
      stem.remove_suffix(last_points(stem, 1).size());
    }
    return 0;
  }

  std::vector<Choice> choices_;
};

}  // namespace dynfeat::detail
