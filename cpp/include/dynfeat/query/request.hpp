// A request in Grew's language, as it is matched. Its nodes are numbered: the pattern's first, and
// then each filter's own from there.
#pragma once

#include <memory>

#include "dynfeat/query/regex.hpp"
#include "dynfeat/text/task.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMostNodes = 64;
using NodeSet = u64;
constexpr NodeSet node_set(u32 node) { return NodeSet{1} << node; }

// Something that has a value, or lacks one. A word has one head, so an edge is known by its
// dependent.
struct Operand {
  enum Kind : u8 {
    form,
    lemma,
    upos,
    xpos,
    entity,
    morphology,  // one of the features
    feature,     // one of the features, or else of MISC
    misc,
    textform,
    wordform,
    position,
    label,
    main_type,
    subtype,
    deep,
    length,  // from `other` to `node`
    delta,
    metadata,
    constant
  };

  Kind kind = constant;
  u32 node = 0, other = 0;
  std::string name{};

  [[nodiscard]] NodeSet nodes() const {
    return kind >= metadata ? 0 : node_set(node) | (kind >= length ? node_set(other) : 0);
  }
  [[nodiscard]] bool is_number() const {
    return kind == position || kind == length || kind == delta;
  }

  // Task::tokenize where the words alone give it.
  [[nodiscard]] Task task() const {
    constexpr std::array kOfWords{Task::tokenize, Task::lemma, Task::upos, Task::xpos,
                                  Task::ner,      Task::feats, Task::feats};
    if (kind < kOfWords.size()) return kOfWords[kind];
    return label <= kind && kind <= deep ? Task::parse : Task::tokenize;
  }
};

struct Test {
  enum Kind : u8 { present, absent, among, not_among };

  Operand operand;
  Kind kind = present;
  std::vector<std::string> values{};     // sorted
  std::shared_ptr<const Regex> regex{};  // in place of them
  u32 number = 0;                        // among the request's regular expressions
};

using Tests = std::vector<Test>;

struct Clause {
  enum Kind : u8 {
    features,  // all the tests of any alternative
    comparison,
    edge,
    has_head,
    has_dependent,  // that passes the tests
    dominates,
    adjacent,
    precedes,
    // Of these, an edge takes two nodes.
    inside,
    crosses,
    covered,
    disjoint,
    // Of the whole sentence.
    is_cyclic,
    is_forest,
    is_tree,
    is_projective
  };
  // Bits of `outcomes`.
  static constexpr u8 kLess = 1, kEqual = 2, kGreater = 4;

  Kind kind;
  std::vector<u32> nodes{};
  std::vector<Tests> alternatives{};
  std::vector<Operand> operands{};
  u8 outcomes = 0;  // that a comparison allows
  bool is_negated = false;

  template <class Visit>
  void each_operand(const Visit& visit) const {
    std::ranges::for_each(operands, visit);
    for (const Tests& tests : alternatives) std::ranges::for_each(tests, visit, &Test::operand);
  }

  [[nodiscard]] NodeSet needs() const {
    NodeSet set = 0;
    for (const u32 node : nodes) set |= node_set(node);
    each_operand([&set](const Operand& operand) { set |= operand.nodes(); });
    return set;
  }
};

// How one node's words are found, once the nodes before it have theirs.
struct Binding {
  enum From : u8 { any_word, head_of, dependent_of, word_after, word_before };

  u32 node;
  From from = any_word;
  u32 other = 0;
  std::vector<Clause> own{};    // those about it alone
  std::vector<Clause> joint{};  // those that it completes
};

// The pattern, or a filter of its matches.
struct Item {
  bool is_negated = false;
  NodeSet shared = 0;           // the nodes that may have another's word
  std::vector<Clause> at_once;  // those that need no new node
  std::vector<Binding> bindings;
  u32 number = 0;  // among the request's items
};

// What matches are counted by.
struct Key {
  enum Kind : u8 { first_value, order, relation, either_relation, whether };

  Kind kind = first_value;
  std::vector<Operand> operands{};
  std::vector<u32> nodes{};
  Item filter{};
};

struct Request {
  std::vector<std::string> names;  // of the pattern's nodes
  Item pattern;
  std::vector<Item> filters;
  std::vector<Key> keys;
  Tasks reads{Task::tokenize}, keys_read;
  bool reads_place = false;  // metadata that depends on where a sentence stands in its stream
  u32 regexes = 0, items = 0;
  Tests tests;  // a copy of each, to check its values against a model's labels
};

}  // namespace dynfeat::detail
