// Orders an item's nodes: the most selective first, and then those that the bound ones lead to.
#pragma once

#include "dynfeat/query/request.hpp"

namespace dynfeat::detail {

// A guess at the share of words that pass.
inline double share_passing(const Test& test) {
  if (test.kind != Test::among) return test.kind == Test::present ? 0.6 : 0.9;
  const Task task = test.operand.task();
  const double each = task == Task::tokenize || task == Task::lemma ? 0.002
                      : task == Task::upos || task == Task::feats   ? 0.1
                                                                    : 0.04;
  return (std::min)(test.regex ? 0.03 + each : each * static_cast<double>(test.values.size()), 0.9);
}

inline double share_passing(const Clause& clause) {
  double any = clause.alternatives.empty() ? 0.9 : 0;
  for (const Tests& tests : clause.alternatives) {
    double all = 1;
    for (const Test& test : tests) all *= share_passing(test);
    any += all;
  }
  return (std::min)(any, 1.0);
}

// Also returns about how many words it would give.
inline std::pair<Binding, double> binding_of(u32 node, NodeSet bound,
                                             const std::vector<Clause>& clauses) {
  Binding binding{node};
  double words = 20, share = 1;
  for (const Clause& clause : clauses) {
    if (clause.needs() == node_set(node)) share *= share_passing(clause);
    if (clause.kind != Clause::edge && clause.kind != Clause::adjacent) continue;
    const bool is_first = clause.nodes[0] == node;
    const u32 other = clause.nodes[is_first ? 1 : 0];
    if ((clause.needs() & ~bound) != node_set(node) || other == node) continue;
    const auto from = clause.kind == Clause::edge
                          ? (is_first ? Binding::head_of : Binding::dependent_of)
                          : (is_first ? Binding::word_before : Binding::word_after);
    const double reached = from == Binding::dependent_of ? 3 : 1;
    if (reached < words) std::tie(words, binding) = std::pair(reached, Binding{node, from, other});
  }
  return {binding, words * share};
}

// Its own nodes are from `first` to `end`. Those before them are bound already.
inline void order_bindings(Item& item, u32 first, u32 end, std::vector<Clause> clauses) {
  NodeSet bound = first == kMostNodes ? ~NodeSet{0} : node_set(first) - 1;
  const auto place_clauses = [&](const auto& list_for) {
    for (Clause& clause : std::exchange(clauses, {}))
      ((clause.needs() & ~bound) != 0 ? clauses : list_for(clause)).push_back(std::move(clause));
  };
  place_clauses([&](const Clause& /*clause*/) -> auto& { return item.at_once; });
  while (item.bindings.size() < end - first) {
    std::optional<std::pair<Binding, double>> best;
    for (u32 node = first; node < end; ++node) {
      if ((bound & node_set(node)) != 0) continue;
      auto found = binding_of(node, bound, clauses);
      if (!best || found.second < best->second) best = std::move(found);
    }
    Binding& binding = item.bindings.emplace_back(std::move(best->first));
    bound |= node_set(binding.node);
    place_clauses([&](const Clause& clause) -> auto& {
      return clause.needs() == node_set(binding.node) ? binding.own : binding.joint;
    });
    std::ranges::stable_sort(binding.own, {},
                             [](const Clause& clause) { return share_passing(clause); });
  }
}

}  // namespace dynfeat::detail
