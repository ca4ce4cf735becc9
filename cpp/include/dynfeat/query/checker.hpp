// Says whether a clause holds, for the words that its nodes have.
#pragma once

#include <unordered_map>

#include "dynfeat/io/sentence_names.hpp"
#include "dynfeat/query/clause_reader.hpp"
#include "dynfeat/query/graph.hpp"

namespace dynfeat::detail {

class Checker {
 public:
  explicit Checker(const Request& request) : answers_(request.regexes) {}

  Graph graph;
  SentenceNames* names = nullptr;
  std::array<u32, kMostNodes> words{};  // by node
  Tasks unknown;                        // whose labels pass every test
  Effort effort;

  DYNFEAT_INLINE bool all_hold(const std::vector<Clause>& clauses) {
    effort.spend(1 + clauses.size());
    for (const Clause& clause : clauses) {
      if (!(clause.kind == Clause::features ? has_features(clause) : holds(clause))) return false;
    }
    return true;
  }

  DYNFEAT_INLINE bool has_features(const Clause& clause) {
    for (const Tests& tests : clause.alternatives) {
      if (passes(tests)) return true;
    }
    return false;
  }

  // With no data where there is none. A number lasts until the next call for the same `side`.
  DYNFEAT_INLINE std::string_view value(const Operand& operand, size_t side = 0) {
    const u32 node = words[operand.node];
    if (operand.kind == Operand::form) return graph.form(node);
    if (operand.kind <= Operand::xpos || operand.kind == Operand::label)
      return graph.label(operand.task(), node);
    return derived_value(operand, node, digits_[side]);
  }

 private:
  using Digits = std::array<char, 24>;
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return hash_text(text); }
  };
  // Memory stays flat, however many different values there are.
  static constexpr size_t kMostAnswers = 500'000, kLongestAnswered = 64;

  std::string_view derived_value(const Operand& operand, u32 node, Digits& digits) {
    const auto either = [](std::string_view first, std::string_view second) {
      return first.data() != nullptr ? first : second;
    };
    if (operand.is_number()) {
      const i64 delta = i64{node} - (operand.kind == Operand::position ? 0 : words[operand.other]);
      const i64 number = operand.kind == Operand::length && delta < 0 ? -delta : delta;
      return {digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr};
    }
    if (operand.kind == Operand::constant) return operand.name;
    if (operand.kind == Operand::metadata) return names->comment(operand.name);
    if (node == 0) return {};
    if (operand.task() == Task::parse) return part_of(graph.label(Task::parse, node), operand.kind);
    if (operand.task() == Task::feats) {
      const std::string_view own = graph.feature(node, operand.name);
      if (operand.kind == Operand::morphology || own.data() != nullptr) return own;
    }
    const std::string_view in_misc = graph.misc(node, operand.name);
    if (operand.kind == Operand::entity) {
      const std::string_view tag = graph.label(Task::ner, node);
      return tag.size() > 2 ? either(in_misc, tag) : in_misc;
    }
    if (operand.kind < Operand::textform) return in_misc;
    const MultiwordRow* token = operand.kind == Operand::textform ? graph.multiword(node) : nullptr;
    if (token == nullptr) return either(in_misc, graph.form(node));
    return token->words.start == graph.word(node) ? graph.doc().view(token->form) : "_";
  }

  // Of a label such as comp:obl@agent.
  static std::string_view part_of(std::string_view label, Operand::Kind kind) {
    std::string_view surface = take_until(label, '@');
    const std::string_view main = take_until(surface, ':');
    const std::string_view part = kind == Operand::deep      ? label
                                  : kind == Operand::subtype ? surface
                                                             : main;
    return part.empty() ? std::string_view() : part;
  }

  DYNFEAT_INLINE bool passes(const Tests& tests) {
    effort.spend(tests.size());
    for (const Test& test : tests) {
      if (!unknown.empty() && unknown.contains(test.operand.task())) continue;
      const std::string_view found = value(test.operand);
      if (found.data() == nullptr   ? test.kind != Test::absent
          : test.kind < Test::among ? test.kind == Test::absent
                                    : is_among(found, test) != (test.kind == Test::among))
        return false;
    }
    return true;
  }

  DYNFEAT_INLINE bool is_among(std::string_view text, const Test& test) {
    if (test.values.size() == 1) return text == test.values[0];
    if (test.regex) return matches(text, test);
    if (test.values.size() < 8) return std::ranges::find(test.values, text) != test.values.end();
    return std::binary_search(test.values.begin(), test.values.end(), text);
  }

  bool matches(std::string_view text, const Test& test) {
    if (text.size() > kLongestAnswered) return test.regex->matches(text, effort);
    auto& answers = answers_[test.number];
    if (const auto found = answers.find(text); found != answers.end()) return found->second;
    if (++answered_ % kMostAnswers == 0) {
      for (auto& own : answers_) own = {};
    }
    return answers.emplace(text, test.regex->matches(text, effort)).first->second;
  }

  bool holds(const Clause& clause) {
    const auto word = [&](size_t i) { return words[clause.nodes[i]]; };
    switch (clause.kind) {
      case Clause::comparison:
        return compares(clause);
      case Clause::edge:
        return graph.head(word(1)) == word(0);
      case Clause::has_head:
        return graph.head(word(0)) != Graph::kNone;
      case Clause::has_dependent:
        return has_dependent(words[clause.nodes[0]], clause.alternatives[0]);
      case Clause::dominates:
        return dominates(word(0), word(1));
      case Clause::adjacent:
        return word(0) + 1 == word(1);
      case Clause::precedes:
        return word(0) < word(1);
      case Clause::inside:
        return ends(word(1), word(2)).start < word(0) && word(0) < ends(word(1), word(2)).end();
      case Clause::crosses:
      case Clause::covered:
      case Clause::disjoint:
        return lie_so(clause.kind, ends(word(0), word(1)), ends(word(2), word(3)));
      default:
        return has_shape(clause.kind) != clause.is_negated;
    }
  }

  // Both sides must have a value. Texts are only equal or different, and numbers have an order.
  bool compares(const Clause& clause) {
    const std::string_view left = value(clause.operands[0], 0),
                           right = value(clause.operands[1], 1);
    if (left.data() == nullptr || right.data() == nullptr) return false;
    if (clause.outcomes == Clause::kEqual ||
        clause.outcomes == (Clause::kLess | Clause::kGreater)) {
      if (clause.operands[1].kind != Operand::constant)
        return (left == right) == (clause.outcomes == Clause::kEqual);
    }
    const std::optional<double> a = to_number(left), b = to_number(right);
    if (!a || !b) return false;
    const u8 outcome = *a < *b ? Clause::kLess : *a > *b ? Clause::kGreater : Clause::kEqual;
    return (clause.outcomes & outcome) != 0;
  }

  // The tests are about the node, so it stands for each of its dependents in turn.
  bool has_dependent(u32& node, const Tests& tests) {
    const u32 head = node;
    const bool found = std::ranges::any_of(graph.dependents(head), [&](u32 dependent) {
      node = dependent;
      return passes(tests);
    });
    node = head;
    return found;
  }

  // A file's heads may make a cycle, so no path is longer than the sentence.
  bool dominates(u32 above, u32 node) {
    for (u32 steps = 0; steps < graph.size() && (node = graph.head(node)) != Graph::kNone;
         ++steps) {
      effort.spend(1);
      if (node == above) return true;
    }
    return false;
  }

  static Span ends(u32 a, u32 b) { return {(std::min)(a, b), a < b ? b - a : a - b}; }

  static bool lie_so(Clause::Kind kind, Span a, Span b) {
    if (kind == Clause::covered) return b.start <= a.start && a.end() <= b.end();
    if (a.start > b.start) std::swap(a, b);
    if (kind == Clause::disjoint) return a.end() <= b.start;
    return a.start < b.start && b.start < a.end() && a.end() < b.end();
  }

  bool has_shape(Clause::Kind kind) {
    bool is_cyclic = false, has_one_root = true;
    for (u32 node = 1; node < graph.size(); ++node) {
      has_one_root = has_one_root && graph.head(node) != Graph::kNone;
      if (graph.head(node) == Graph::kNone) continue;
      if (kind != Clause::is_projective) {
        is_cyclic = is_cyclic || dominates(node, node);
        continue;
      }
      const Span arc = ends(node, graph.head(node));
      effort.spend(arc.size);
      for (u32 inner = arc.start + 1; inner < arc.end(); ++inner) {
        const u32 head = graph.head(inner);
        if (head != Graph::kNone && (head < arc.start || head > arc.end())) return false;
      }
    }
    return kind == Clause::is_cyclic ? is_cyclic
                                     : !is_cyclic && (kind != Clause::is_tree || has_one_root);
  }

  std::array<Digits, 2> digits_{};
  // For each regular expression, whether each value matches it.
  std::vector<std::unordered_map<std::string, bool, Hash, std::equal_to<>>> answers_;
  size_t answered_ = 0;
};

}  // namespace dynfeat::detail
