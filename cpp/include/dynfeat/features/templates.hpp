// The template language (docs/templates.md): one template a line, such as `suffix3@0 tag@-1`.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "dynfeat/features/decoder_attributes.hpp"
#include "dynfeat/features/sentence_cues.hpp"
#include "dynfeat/features/tag_attribute.hpp"
#include "dynfeat/features/token_lattice.hpp"
#include "dynfeat/features/word_attribute.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMaxAtoms = 7;
inline constexpr u32 kMaxOffset = 8;

// One attribute of one word.
struct Atom {
  // It follows from the word's spelling, or from its tags, or the decoder keeps it up.
  enum Source : u8 { spelling, tags, decoder };
  std::string attribute;
  Source source = spelling;
  u8 anchor = 0;
  int offset = 0;
};

struct Template {
  std::string text;
  std::vector<Atom> atoms;  // none for `bias`
};

// How many words away any of them reads.
inline u32 reach_of(const std::vector<Template>& templates) {
  u32 reach = 1;
  for (const Template& feature : templates) {
    for (const Atom& atom : feature.atoms)
      reach = (std::max)(reach, static_cast<u32>(std::abs(atom.offset)));
  }
  return reach;
}

// Reads the templates of one part. A task with two parts heads them `[moves]`, `[relations]`.
class TemplateReader {
 public:
  // `own` are the tasks that a tagger labels together.
  TemplateReader(Part part, Tasks own, const WordTables& tables, std::string_view source)
      : part_(part),
        own_(own),
        parser_(task_of(part) == Task::parse),
        tables_(tables),
        source_(source) {}

  DYNFEAT_COLD std::vector<Template> read(std::string_view text) {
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
  [[noreturn]] DYNFEAT_COLD void fail_at(std::string_view place, const Words&... words) const {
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

  [[nodiscard]] DYNFEAT_COLD Template read_template(std::string_view rest) const {
    constexpr std::string_view kSeparators = " \t&";
    Template result{std::string(rest), {}};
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

  [[nodiscard]] DYNFEAT_COLD Atom read_atom(std::string_view word) const {
    const std::string_view name = word.substr(0, word.find('@'));
    Atom atom = read_attribute(name);
    const bool placeless =
        atom.source == Atom::decoder && (name == "distance" || name == "commas" || name == "path");
    if (placeless != (name.size() == word.size())) {
      if (placeless) fail_at(word, quote(name), " takes no position");
      fail_at(word, quote(name), " needs a position, as in ",
              quote(concat(name, parser_ ? "@s0" : "@0")));
    }
    if (!placeless) read_position(word.substr(name.size() + 1), atom);
    const bool is_own = atom.source == Atom::tags ? own_.contains_all(tags_read_by(atom.attribute))
                                                  : atom.attribute == part_name(part_);
    if (is_own && atom.source != Atom::spelling &&
        atom.offset >= (atom.anchor == kOwnWord ? 0 : 1)) {
      fail_at(word, quote(word),
              " is not decided yet; a task sees its own labels at -1 and before");
    }
    return atom;
  }

  [[nodiscard]] DYNFEAT_COLD Atom read_attribute(std::string_view name) const {
    if (WordAttribute::named(name, tables_)) return {std::string(name), Atom::spelling};
    const auto cue = SentenceCues::named(name);
    const bool is_cue = cue && (cue->table.empty() || tables_.contains(cue->table));
    if (part_ == Part::boundaries && (is_cue || TokenLattice::named(name, tables_)))
      return {std::string(name), Atom::decoder};
    const std::string meant = name != "tag" ? std::string(name) : own_label();
    if (const Tasks read = tags_read_by(meant); !read.empty()) {
      const auto is_known = [&](Task task) {
        return !read.contains(task) || task < task_of(part_);
      };
      if (!own_.contains_all(read) && !std::ranges::all_of(kTagTasks, is_known))
        fail_at(name, quote(name), " is not known when ", part_name(part_), " is decided");
      return {meant, Atom::tags};
    }
    std::vector<std::string> valid;
    for (const DecoderAttribute& attribute : kDecoderAttributes) {
      if (attribute.serves(part_)) valid.emplace_back(attribute.name);
    }
    if (std::ranges::count(valid, meant) != 0) return {meant, Atom::decoder};
    for (size_t kind = 0; part_ == Part::boundaries && kind < SentenceCues::kNames.size(); ++kind) {
      valid.push_back(
          concat(kind < SentenceCues::kVerbsBefore ? "" : "class.", SentenceCues::kNames[kind]));
    }
    valid.insert(valid.end(), WordAttribute::kPlainNames.begin(), WordAttribute::kPlainNames.end());
    valid.insert(valid.end(), {"bias", "upos", "xpos", "feats"});
    if (part_ != Part::splits && part_ != Part::lemma) valid.emplace_back("tag");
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

  [[nodiscard]] std::string own_label() const {
    std::string joined;
    for (const Task task : kTagTasks) {
      if (own_.contains(task)) joined += concat(joined.empty() ? "" : "+", name(task));
    }
    return !joined.empty() ? joined : parser_ ? "upos" : std::string(part_name(part_));
  }

  DYNFEAT_COLD void read_position(std::string_view position, Atom& atom) const {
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
    } else if (is_tagger(part_) && (position.starts_with('v') || position.starts_with('c'))) {
      atom.anchor = position[0] == 'v' ? kLastVerb : kLastClauseMarker;
      position.remove_prefix(1);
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
  Tasks own_;
  bool parser_;
  const WordTables& tables_;
  std::string source_;
  std::string_view line_;
  u32 line_number_ = 0;
};

}  // namespace dynfeat::detail
