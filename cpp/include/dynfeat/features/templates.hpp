// The template language (docs/templates.md): one template a line, such as `suffix3@0 tag@-1`.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "dynfeat/features/parts.hpp"
#include "dynfeat/features/sentence_cues.hpp"
#include "dynfeat/features/token_lattice.hpp"
#include "dynfeat/features/word_attribute.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMaxAtoms = 7;
inline constexpr u32 kMaxOffset = 8;

// One attribute of one word.
struct Atom {
  enum Source : u8 { spelling, label, decoder };
  std::string attribute;
  Source source = spelling;
  u8 anchor = 0;
  int offset = 0;
};

struct Template {
  std::string text;
  std::vector<Atom> atoms;  // none for `bias`
  u32 line = 0;

  // Whether the lexicon can hold its row, summed ahead of time.
  [[nodiscard]] bool reads_own_spelling() const {
    return std::all_of(atoms.begin(), atoms.end(), [](const Atom& atom) {
      return atom.source == Atom::spelling && atom.offset == 0;
    });
  }

  // The same, given the word's tags and the earlier decisions about it.
  [[nodiscard]] bool reads_own_word() const {
    return std::all_of(atoms.begin(), atoms.end(), [](const Atom& atom) {
      return atom.offset == 0 && (atom.source != Atom::decoder || atom.attribute == "path");
    });
  }
};

// The part whose labels an attribute such as `upos` or `feats.Case` reads.
inline std::optional<Part> label_source(std::string_view attribute) {
  if (attribute.starts_with("feats.") && attribute.size() > 6) return Part::feats;
  for (const Part part : kAllParts) {
    const bool readable =
        info(task_of(part)).is_read || part == Part::boundaries || part == Part::ner;
    if (readable && attribute == part_name(part)) return part;
  }
  return std::nullopt;
}

// The table and the kind of value that an attribute such as `segments.lead` reads.
inline std::optional<std::pair<const WordTable*, TokenLattice::Kind>> lattice_source(
    std::string_view attribute, const WordTables& tables) {
  if (!attribute.starts_with(TokenLattice::kTable)) return std::nullopt;
  const auto table = tables.find(take_until(attribute, '.'));
  const auto kind = static_cast<size_t>(std::ranges::find(TokenLattice::kNames, attribute) -
                                        TokenLattice::kNames.begin());
  if (table == tables.end() || kind == TokenLattice::kNames.size()) return std::nullopt;
  return {{&table->second, static_cast<TokenLattice::Kind>(kind)}};
}

// Reads the templates of one part. A task with two parts heads them `[moves]`, `[relations]`.
class TemplateReader {
 public:
  TemplateReader(Part part, const WordTables& tables, std::string_view source)
      : part_(part), parser_(task_of(part) == Task::parse), tables_(tables), source_(source) {}

  std::vector<Template> read(std::string_view text) {
    std::vector<Template> templates;
    bool ours = part_ != Part::relations && part_ != Part::splits;
    for (line_number_ = 1; !text.empty(); ++line_number_) {
      line_ = without_mark(take_line(text));
      const std::string_view content = trim(line_.substr(0, line_.find('#')));
      if (content.starts_with('[')) {
        ours = heads_our_part(content);
      } else if (ours && !content.empty()) {
        templates.push_back(read_template(content));
      }
    }
    return templates;
  }

 private:
  template <class... Words>
  [[noreturn]] void fail_at(std::string_view place, const Words&... words) const {
    const auto column = static_cast<size_t>(place.data() - line_.data());
    fail(source_, ":", line_number_, ":", count_code_points(line_.substr(0, column)) + 1, ": ",
         words...);
  }

  [[nodiscard]] bool heads_our_part(std::string_view heading) const {
    std::vector<std::string> valid;
    for (const Part part : kAllParts) {
      if (task_of(part) != task_of(part_)) continue;
      valid.push_back(concat("[", part_name(part), "]"));
      if (heading == valid.back()) return part == part_;
    }
    fail_at(heading, "unknown section ", quote(heading), "; did you mean ",
            quote(nearest(heading, valid)), "?");
  }

  [[nodiscard]] Template read_template(std::string_view rest) const {
    constexpr std::string_view kSeparators = " \t&";
    Template result{std::string(rest), {}, line_number_};
    for (size_t at = 0; (at = rest.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
      const std::string_view word = rest.substr(at, rest.find_first_of(kSeparators, at) - at);
      at += word.size();
      if (word == "bias") continue;
      if (result.atoms.size() == kMaxAtoms)
        fail_at(word, "a template joins at most ", kMaxAtoms, " attributes");
      result.atoms.push_back(read_atom(word));
    }
    return result;
  }

  [[nodiscard]] Atom read_atom(std::string_view word) const {
    const std::string_view name = word.substr(0, word.find('@'));
    Atom atom = read_attribute(name);
    const bool placeless = name == "distance" || name == "path";
    if (placeless != (name.size() == word.size())) {
      if (placeless) fail_at(word, quote(name), " takes no position");
      fail_at(word, quote(name), " needs a position, as in ",
              quote(concat(name, parser_ ? "@s0" : "@0")));
    }
    if (!placeless) read_position(word.substr(name.size() + 1), atom);
    if (label_source(atom.attribute) == part_ && atom.offset >= 0) {
      fail_at(word, quote(word),
              " is not decided yet; a task sees its own labels at -1 and before");
    }
    return atom;
  }

  [[nodiscard]] Atom read_attribute(std::string_view name) const {
    if (WordAttribute::named(name, tables_)) return {std::string(name), Atom::spelling};
    const auto cue = SentenceCues::named(name);
    const bool is_cue = cue && (cue->table.empty() || tables_.contains(cue->table));
    if (part_ == Part::boundaries && (is_cue || lattice_source(name, tables_)))
      return {std::string(name), Atom::decoder};
    const std::string_view meant = name != "tag" ? name : parser_ ? "upos" : part_name(part_);
    if (const std::optional<Part> source = label_source(meant)) {
      if (*source > part_ || (*source == Part::boundaries && *source != part_)) {
        fail_at(name, quote(name), " is not known when ", part_name(part_), " is decided");
      }
      return {std::string(meant), Atom::label};
    }
    std::vector<std::string> valid{"path"};
    if (parser_) valid.assign(kParserAttributes.begin() + kDistance, kParserAttributes.end());
    if (part_ == Part::boundaries) valid.emplace_back("space");
    if (std::find(valid.begin(), valid.end(), name) != valid.end()) {
      return {std::string(name), Atom::decoder};
    }
    for (size_t kind = 0; part_ == Part::boundaries && kind < SentenceCues::kNames.size(); ++kind) {
      valid.push_back(
          concat(kind < SentenceCues::kVerbsBefore ? "" : "class.", SentenceCues::kNames[kind]));
    }
    valid.insert(valid.end(), WordAttribute::kPlainNames.begin(), WordAttribute::kPlainNames.end());
    valid.insert(valid.end(), {"bias", "upos", "xpos", "feats"});
    if (parser_ || label_source(part_name(part_))) valid.emplace_back("tag");
    for (int length = 3; length < 12; ++length) {
      valid.insert(valid.end(), {concat("suffix", (length - 1) % 9 + 1),
                                 concat("prefix", (length - 1) % 9 + 1)});
    }
    for (const auto& [table, unused] : tables_) {
      valid.insert(valid.end(), {table, table + ".stem", table + ".ending"});
    }
    // Of several choices, point at the wrong one.
    for (std::string_view rest = name; !rest.empty();) {
      name = take_until(rest, '|');
      if (!WordAttribute::named(name, tables_)) break;
    }
    fail_at(name, "unknown attribute ", quote(name), "; did you mean ", quote(nearest(name, valid)),
            "?");
  }

  void read_position(std::string_view position, Atom& atom) const {
    if (parser_) {
      const std::string_view name = position.substr(0, position.find_first_of("+-"));
      std::vector<std::string_view> valid;
      for (const auto& [known, anchor] : kAnchorNames) {
        if (part_ == Part::relations || anchor < kArcHead) valid.push_back(known);
      }
      const auto found = std::find(valid.begin(), valid.end(), name);
      if (found == valid.end()) {
        fail_at(name, "unknown position ", quote(name), "; did you mean ",
                quote(nearest(name, valid)), "?");
      }
      atom.anchor = kAnchorNames[static_cast<size_t>(found - valid.begin())].second;
      position.remove_prefix(name.size());
      if (position.empty()) return;
    }
    const bool before = position.starts_with('-');
    const std::optional<u32> steps =
        parse_number(position.substr(before || position.starts_with('+') ? 1 : 0));
    if (!steps || *steps > kMaxOffset) {
      fail_at(position, "expected an offset from -", kMaxOffset, " to +", kMaxOffset, ", found ",
              quote(position));
    }
    atom.offset = before ? -static_cast<int>(*steps) : static_cast<int>(*steps);
  }

  Part part_;
  bool parser_;
  const WordTables& tables_;
  std::string source_;
  std::string_view line_;
  u32 line_number_ = 0;
};

}  // namespace dynfeat::detail
