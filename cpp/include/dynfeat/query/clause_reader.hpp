// Reads the clauses of one item of a request.
#pragma once

#include "dynfeat/query/names.hpp"

namespace dynfeat::detail {

// A whole or decimal number.
inline std::optional<double> to_number(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  double value = 0, unit = 0;
  bool has_digits = false;
  for (const char c : text.substr(is_negative ? 1 : 0)) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit && (c != '.' || unit != 0)) return std::nullopt;
    has_digits = has_digits || is_digit;
    value = is_digit ? 10 * value + (c - '0') : value;
    unit = is_digit ? 10 * unit : 1;
  }
  if (!has_digits) return std::nullopt;
  return (is_negative ? -value : value) / (unit == 0 ? 1 : unit);
}

class ClauseReader {
 public:
  ClauseReader(Scanner& in, Names& names, std::vector<Clause>& clauses)
      : in_(in), names_(names), clauses_(clauses) {}

  DYNFEAT_COLD void read_clause() {
    const size_t at = in_.at();
    if (in_.take("*")) return read_edge(std::nullopt, at, {});
    if (in_.take("!")) return add({names_.read_operand(in_), Test::absent});
    const std::string_view name = in_.name("a clause, such as X [upos=NOUN] or X -[obj]-> Y");
    if (in_.sees(".") || in_.sees("(")) {
      in_.move_to(at);
      read_condition(names_.read_operand(in_));
    } else if (in_.take(":")) {
      read_edge(declare_node(), at, name);
    } else if (in_.sees("[")) {
      read_node(names_.declare_node(in_, at, name));
    } else if (in_.sees("-")) {
      read_edge(names_.declare_node(in_, at, name), at, {});
    } else {
      read_order(at, name);
    }
  }

  DYNFEAT_COLD void read_global() {
    const size_t at = in_.at();
    if (in_.take("!")) return add({Names::read_metadata(in_), Test::absent});
    const Operand key = Names::read_metadata(in_);
    if (in_.sees("=") || in_.sees("<>") || !key.name.starts_with("is_")) return add(read_test(key));
    constexpr std::array<std::string_view, 4> kShapes{"cyclic", "forest", "tree", "projective"};
    const bool is_negated = key.name.starts_with("is_not_");
    const std::string shape = key.name.substr(is_negated ? 7 : 3);
    const auto number = std::ranges::find(kShapes, shape) - kShapes.begin();
    if (number == std::ssize(kShapes)) {
      in_.fail_at(at, "there is no ", quote(key.name), "; did you mean 'is_",
                  is_negated ? "not_" : "", nearest(shape, kShapes), "'?");
    }
    clauses_.push_back(
        {.kind = static_cast<Clause::Kind>(Clause::is_cyclic + number), .is_negated = is_negated});
  }

 private:
  void add(Test test) { clauses_.push_back({Clause::features, {}, {{std::move(test)}}}); }

  u32 declare_node() {
    const size_t at = in_.at();
    return names_.declare_node(in_, at, in_.name("a node's name"));
  }

  DYNFEAT_COLD void read_node(u32 node) {
    Clause clause{Clause::features, {node}};
    do {
      in_.expect("[");
      clause.alternatives.push_back(in_.sees("]") ? Tests() : read_tests({node}));
      if (in_.sees("[")) in_.unexpected("]; write Number[psor] as Number__psor");
      in_.expect("]", "a comma or ]");
    } while (in_.take("|"));
    clauses_.push_back(std::move(clause));
  }

  DYNFEAT_COLD Tests read_tests(const std::vector<u32>& owner) {
    Tests tests;
    do {
      const bool is_absent = in_.take("!");
      const Operand operand = names_.read_feature(in_, owner);
      tests.push_back(is_absent ? Test{operand, Test::absent} : read_test(operand));
    } while (in_.take(","));
    return tests;
  }

  DYNFEAT_COLD Test read_test(Operand operand) {
    if (in_.sees("!=") || in_.sees("==")) in_.unexpected("= or <>");
    const bool is_equal = in_.take("=");
    if (is_equal ? in_.take("*") : !in_.take("<>")) return {std::move(operand)};
    return read_values({std::move(operand), is_equal ? Test::among : Test::not_among});
  }

  DYNFEAT_COLD Test read_values(Test test) {
    test.regex = in_.take_regex();
    if (test.regex) return test;
    do {
      const size_t at = in_.at();
      if (in_.sees("re\"") || in_.sees("/")) in_.unexpected("a value; join them in one expression");
      const std::string& value = test.values.emplace_back(in_.value());
      if (in_.sees("."))
        in_.fail_at(at, "lexicons are not supported, and a full stop in a value needs quotes");
      if (test.operand.kind == Operand::label && value.starts_with("E:"))
        in_.fail_at(at, "enhanced edges are not supported");
    } while (in_.take("|"));
    std::ranges::sort(test.values);
    return test;
  }

  // From after -[ to ]->. The tests are about node 0 as yet.
  DYNFEAT_COLD Tests read_label() {
    const size_t at = in_.at();
    in_.take_name();
    const bool has_parts = in_.sees("!") || in_.sees("=") || in_.sees("<>");
    in_.move_to(at);
    Tests tests =
        has_parts
            ? read_tests({0, 0})
            : Tests{read_values({{Operand::label}, in_.take("^") ? Test::not_among : Test::among})};
    in_.expect("]->");
    if (std::ranges::any_of(tests, [](const Test& test) { return test.operand.is_number(); }))
      in_.fail_at(at, "write a distance as a clause of its own, such as length(X,Y) = 2");
    return tests;
  }

  // No head stands for *.
  DYNFEAT_COLD void read_edge(std::optional<u32> head, size_t at, std::string_view name) {
    if (head && name.empty() && in_.take("->>"))
      return clauses_.push_back({Clause::dominates, {*head, declare_node()}});
    Tests tests;
    if (in_.take("-[")) {
      tests = read_label();
    } else {
      in_.expect("->", "-> or -[relation]->");
    }
    const bool is_open = head && name.empty() && in_.take("*");
    const u32 node = is_open ? *head : declare_node();
    for (Test& test : tests) test.operand.node = node;
    if (is_open) return clauses_.push_back({Clause::has_dependent, {node}, {std::move(tests)}});
    clauses_.push_back(head ? Clause{Clause::edge, {*head, node}}
                            : Clause{Clause::has_head, {node}});
    if (!tests.empty()) clauses_.push_back({Clause::features, {node}, {std::move(tests)}});
    if (!name.empty()) names_.declare_edge(in_, at, name, *head, node);
    if (in_.sees("[")) in_.unexpected("; and then the node's features as a clause of their own");
  }

  DYNFEAT_COLD void read_order(size_t at, std::string_view name) {
    constexpr std::array<std::string_view, 6> kSigns{"><", "<>", "<<", ">>", "<", ">"};
    const auto sign = std::ranges::find_if(kSigns, [this](auto own) { return in_.take(own); });
    if (sign == kSigns.end() || in_.sees("-"))
      in_.unexpected(concat("[features], ->, -[relation]->, < or << after ", quote(name)));
    const size_t second = in_.at();
    std::vector<u32> left = names_.find(in_, at, name);
    std::vector<u32> right = names_.find(in_, second, in_.name("a node's or an edge's name"));
    if (names_.is_open()) return;
    if (*sign == ">" || *sign == ">>") left.swap(right);
    const size_t ends = 2 * left.size() + right.size();  // 3 for two nodes, and 6 for two edges
    const bool is_single = sign->size() == 1, is_double = *sign == "<<" || *sign == ">>";
    if (is_single ? ends != 3 : is_double ? ends == 5 : ends != 6) {
      in_.fail_at(at, *sign,
                  " cannot stand between these: < takes two nodes, >< and <> two edges, ",
                  "and << two nodes, two edges, or a node and then an edge");
    }
    left.insert(left.end(), right.begin(), right.end());
    clauses_.push_back({is_single    ? Clause::adjacent
                        : !is_double ? (*sign == "><" ? Clause::crosses : Clause::disjoint)
                        : ends == 3  ? Clause::precedes
                        : ends == 4  ? Clause::inside
                                     : Clause::covered,
                        left});
  }

  // After an operand: a test, or a comparison with another operand or with a number.
  DYNFEAT_COLD void read_condition(Operand left) {
    constexpr auto kSigns = std::to_array<std::pair<std::string_view, u8>>(
        {{"<>", 5}, {"<=", 3}, {">=", 6}, {"<", 1}, {">", 4}, {"=", 2}});
    const size_t at = in_.at();
    const auto sign =
        std::ranges::find_if(kSigns, [this](auto own) { return in_.take(own.first); });
    const size_t second = in_.at();
    const std::string_view name = in_.take_name();
    const bool is_operand = !name.empty() && !to_number(name) && (in_.sees(".") || in_.sees("("));
    if (sign == kSigns.end() ||
        (!is_operand && !left.is_number() && (sign->first == "=" || sign->first == "<>"))) {
      in_.move_to(at);
      if (sign == kSigns.end() && left.is_number()) in_.unexpected("=, <>, <, <=, > or >=");
      return add(read_test(std::move(left)));
    }
    in_.move_to(second);
    Operand right = is_operand ? names_.read_operand(in_) : Operand{.name = in_.value()};
    if (!is_operand && !to_number(right.name)) in_.fail_at(second, "expected a number");
    clauses_.push_back({.kind = Clause::comparison,
                        .operands = {std::move(left), std::move(right)},
                        .outcomes = sign->second});
  }

  Scanner& in_;
  Names& names_;
  std::vector<Clause>& clauses_;
};

}  // namespace dynfeat::detail
