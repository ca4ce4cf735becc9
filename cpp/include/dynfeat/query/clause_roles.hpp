// A sentence's words by the part that each plays in a clause, in Universal Dependencies.
#pragma once

#include "dynfeat/query/graph.hpp"

namespace dynfeat::detail {

class ClauseRoles {
 public:
  enum Role : u8 {
    other,
    subject,
    passive_subject,
    clausal_subject,
    object,
    indirect_object,
    oblique,
    agent,
    conjunct,
    open_clause,
    closed_clause,
    adnominal_clause,
    relative_clause,
    adverbial_clause,
    copula,
    auxiliary,
    passive_auxiliary,
    particle,
    adposition,
    subordinator,
    conjunction,
    adverb,
    determiner,
    modifier,
    fixed
  };

  Graph graph;

  void start(const Columns& doc, Span words) {
    graph.start(doc, words);
    roles_.assign(graph.size(), other);
    below_.assign(graph.size(), 0);
    for (u32 node = 1; node < graph.size(); ++node) {
      if (head(node) == 0) continue;
      roles_[node] = role_of(graph.label(Task::parse, node));
      below_[head(node)] |= 1U << roles_[node];
    }
  }

  // Here and below, 0 is no word.
  [[nodiscard]] u32 head(u32 node) const {
    return graph.head(node) == Graph::kNone ? 0 : graph.head(node);
  }
  [[nodiscard]] Role role(u32 node) const { return roles_[node]; }

  template <class... Roles>
  [[nodiscard]] bool is(u32 node, Roles... roles) const {
    return ((roles_[node] == roles) || ...);
  }
  // Whether it has a dependent with any of them.
  template <class... Roles>
  [[nodiscard]] bool has(u32 node, Roles... roles) const {
    return (below_[node] & ((1U << roles) | ...)) != 0;
  }

  template <class Visit>
  void each(u32 node, Role wanted, const Visit& visit) {
    if (!has(node, wanted)) return;
    for (const u32 dependent : graph.dependents(node)) {
      if (roles_[dependent] == wanted) visit(dependent);
    }
  }

  template <class... Roles>
  u32 first(u32 node, Roles... roles) {
    if (!has(node, roles...)) return 0;
    return *std::ranges::find_if(graph.dependents(node), [&](u32 x) { return is(x, roles...); });
  }

  [[nodiscard]] std::string_view upos(u32 node) const { return graph.label(Task::upos, node); }
  [[nodiscard]] bool is_verb(u32 node) const { return upos(node) == "VERB" || upos(node) == "AUX"; }

  [[nodiscard]] bool is_passive(u32 node) const {
    return has(node, passive_subject, passive_auxiliary, agent) || says(node, "Voice=Pass");
  }

  [[nodiscard]] bool is_participle(u32 node) const {
    return says(node, "VerbForm=Part") || says(node, "VerbForm=Ger");
  }

  // With neither a tense of its own nor an auxiliary.
  [[nodiscard]] bool is_bare(u32 node) const {
    return !has(node, auxiliary, copula) && says(node, "VerbForm=") && !says(node, "VerbForm=Fin");
  }

  // Older English treebanks give "not" and "never" no feature.
  [[nodiscard]] bool is_negative(u32 node) const {
    return says(node, "Polarity=Neg") || says(node, "PronType=Neg") ||
           is_among(node, {"not", "never", "without", "sans", "ohne", "sin", "sem", "senza"});
  }

  [[nodiscard]] bool is_among(u32 node, std::initializer_list<std::string_view> lemmas) const {
    return node != 0 && std::ranges::find(lemmas, graph.label(Task::lemma, node)) != lemmas.end();
  }

  [[nodiscard]] bool says(u32 node, std::string_view feature) const {
    return graph.label(Task::feats, node).find(feature) != std::string_view::npos;
  }

 private:
  using Named = std::pair<std::string_view, Role>;

  Role role_of(std::string_view relation) {
    if (relation.empty()) return other;
    auto& [hash, role] = known_[hash_padded(relation) % known_.size()];
    if (std::exchange(hash, hash_padded(relation)) != hash) role = look_up(relation);
    return role;
  }

  static Role look_up(std::string_view relation) {
    constexpr auto kRoles = std::to_array<Named>({
        {"nsubj", subject},
        {"nsubj:pass", passive_subject},
        {"nsubj:outer", other},
        {"csubj", clausal_subject},
        {"obj", object},
        {"iobj", indirect_object},
        {"obl", oblique},
        {"obl:agent", agent},
        {"conj", conjunct},
        {"xcomp", open_clause},
        {"ccomp", closed_clause},
        {"acl", adnominal_clause},
        {"acl:relcl", relative_clause},
        {"advcl", adverbial_clause},
        {"cop", copula},
        {"aux", auxiliary},
        {"aux:pass", passive_auxiliary},
        {"compound:prt", particle},
        {"case", adposition},
        {"mark", subordinator},
        {"cc", conjunction},
        {"advmod", adverb},
        {"det", determiner},
        {"amod", modifier},
        {"compound", modifier},
        {"flat", modifier},
        {"nummod", modifier},
        {"nmod", modifier},
        {"clf", modifier},
        {"goeswith", modifier},
        {"fixed", fixed},
    });
    for (const std::string_view name : {relation, relation.substr(0, relation.find(':'))}) {
      if (const auto found = std::ranges::find(kRoles, name, &Named::first); found != kRoles.end())
        return found->second;
    }
    return other;
  }

  std::vector<Role> roles_;
  std::vector<u32> below_;                         // the roles of each word's dependents, as bits
  std::array<std::pair<u64, Role>, 509> known_{};  // by a relation's hash
};

}  // namespace dynfeat::detail
