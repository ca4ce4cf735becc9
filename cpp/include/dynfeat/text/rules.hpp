// A user's rules, which hold whatever the model says (docs/annotating.md).
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/phrases.hpp"

namespace dynfeat {
namespace detail {

struct RuleSet {
  struct Lemma {
    std::string upos;  // empty for any
    std::string lemma;
  };

  Phrases<bool> tokens;  // true for an abbreviation
  Phrases<std::string> entities;
  Phrases<bool> stopped_phrases;  // the entities with a mark inside that may end a sentence
  Phrases<Lemma> lemmas;
  std::map<std::string, std::string, std::less<>> upos_places;  // where each UPOS is first named

  RuleSet(std::string_view text, std::string_view source) {
    for (size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trim(without_mark(take_line(text)));
      place_ = concat(source, ":", number, ": ");
      if (find_invalid_utf8(line) != std::string_view::npos)
        fail(place_, "the line is not UTF-8; name the file's encoding with --encoding");
      if (skip_space(line, 0) < line.size() && line[0] != '#') add(fields_of(line));
    }
    tokens.finish();
    entities.finish();
    stopped_phrases.finish();
    lemmas.finish();
  }

 private:
  using Fields = std::vector<std::string>;

  static Fields fields_of(std::string_view line) {
    Fields fields;
    PaddedText single;
    while (!line.empty()) {
      single.clear();
      append_single_spaced(take_until(line, '\t'), single);
      if (single.size() > 0) fields.push_back(unquoted(single.view()));
    }
    return fields;
  }

  // A spreadsheet quotes a field that has a comma or a quotation mark, and doubles the latter.
  static std::string unquoted(std::string_view field) {
    if (field.size() < 3 || field.front() != '"' || field.back() != '"') return std::string(field);
    std::string inner;
    for (size_t at = 1; at + 1 < field.size(); at += field.substr(at, 2) == R"("")" ? 2U : 1U)
      inner += field[at];
    return inner;
  }

  void add(const Fields& fields) {
    static constexpr std::array<std::string_view, 4> kKinds{"token", "abbreviation", "entity",
                                                            "lemma"};
    static constexpr std::array<std::string_view, 4> kTakes{"the token", "the abbreviation",
                                                            "the phrase and its type",
                                                            "the form, its UPOS and its lemma"};
    const auto kind = static_cast<size_t>(std::ranges::find(kKinds, fields[0]) - kKinds.begin());
    if (kind == kKinds.size()) {
      if (fields.size() == 1 && fields[0].find(' ') != std::string::npos)
        fail(place_, "the fields must have tabs between them, not spaces");
      fail(place_, "unknown kind of rule ", quote(fields[0]), "; did you mean ",
           quote(nearest(fields[0], kKinds)), "?");
    }
    if (fields.size() != (std::max)(kind, size_t{1}) + 1) {
      fail(place_, "expected ", kKinds[kind], " and then ", kTakes[kind],
           ", with tabs between; found ", fields.size(), " fields");
    }
    if (kind < 3 && fields.back().find_first_of(kind == 2 ? " |" : " ") != std::string::npos)
      fail(place_, kind == 2 ? "a type has no space or bar: " : "a token has no space: ",
           quote(fields.back()));
    if (!(kind < 2    ? add_token(fields[1], kind == 1)
          : kind == 2 ? add_entity(fields[1], fields[2])
                      : add_lemma(fields)))
      fail(place_, "there is nothing visible to match");
  }

  bool add_token(const std::string& token, bool abbreviation) {
    return tokens.add(abbreviation && !token.ends_with('.') ? token + "." : token, abbreviation);
  }

  bool add_entity(std::string_view phrase, std::string_view type) {
    if (type.size() > 2 && (type.starts_with("B-") || type.starts_with("I-")))
      type.remove_prefix(2);
    const std::u32string points = code_points(phrase);
    const auto stops = [](char32_t point) {
      return point == ':' || CharProperties(point).ends_sentences();
    };
    if (std::any_of(points.begin(), points.end() - 1, stops)) stopped_phrases.add(phrase, true);
    return entities.add(phrase, std::string(type));
  }

  bool add_lemma(const Fields& fields) {
    const bool any = fields[2] == "*" || fields[2] == "_";
    if (!any) upos_places.emplace(fields[2], place_);
    return lemmas.add(fields[1], {any ? "" : fields[2], fields[3]});
  }

  std::string place_;
};

}  // namespace detail

// Tokens to keep whole, abbreviations, entity phrases and lemmas. Immutable, and cheap to copy.
class Rules {
 public:
  Rules() = default;
  // From the text of a rules file. An error names `source` and the line.
  explicit Rules(std::string_view text, std::string_view source = "rules")
      : set_(std::make_shared<const detail::RuleSet>(text, source)) {}

  // For the library's own use; not covered by the compatibility promise. Null for none.
  [[nodiscard]] const detail::RuleSet* detail() const { return set_.get(); }

 private:
  std::shared_ptr<const detail::RuleSet> set_;
};

}  // namespace dynfeat
