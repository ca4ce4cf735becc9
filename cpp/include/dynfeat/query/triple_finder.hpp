// Subject, predicate and object, read off a tree by the relations of Universal Dependencies.
#pragma once

#include "dynfeat/query/clause_roles.hpp"
#include "dynfeat/query/effort.hpp"
#include "dynfeat/text/document.hpp"

namespace dynfeat::detail {

// Its words are numbered through the document.
struct TripleRow {
  ChunkRow subject, object;
  std::array<u32, 8> predicate;
  // Of the predicate's words, the auxiliaries come first and the adpositions last.
  u8 words, auxiliaries, before_adpositions;
  Span between;  // the verb's own object, where this one is a preposition's
  bool is_negated;

  // A lemma has neither the auxiliaries nor what is between.
  std::string_view predicate_text(const Columns& doc, bool as_lemma, PaddedText& out) const {
    out.clear();
    for (size_t i = as_lemma ? auxiliaries : 0, first = i; i < words; ++i) {
      if (i > first) out.append(' ');
      if (i == before_adpositions && between.size > 0 && !as_lemma) {
        out.append(WordSpan(doc, between).text());
        out.append(' ');
      }
      const std::string_view lemma = as_lemma ? doc.label(Task::lemma, predicate[i]) : "";
      out.append(lemma.empty() ? doc.view(doc.forms[predicate[i]]) : lemma);
    }
    return out.view();
  }
};

class TripleFinder : ClauseRoles {
 public:
  // Valid until the next call.
  const std::vector<TripleRow>& find(const Columns& doc, Span words) {
    start(doc, words);
    effort_.restart();
    triples_.clear();
    for (u32 node = 1; node < graph.size(); ++node) add_clause(node);
    return triples_;
  }

  [[nodiscard]] u64 steps() const { return effort_.spent(); }

 private:
  // Bounds a climb through clauses, since a file's heads may make a cycle.
  static constexpr u32 kMostClauses = 20;
  static constexpr u64 kStepsATriple = 100;

  struct Argument {
    u32 node = 0;
    bool is_antecedent = false;  // so its conjuncts count only if they come before the clause
  };

  // The word that says what holds: a verb, or the copula of a noun or adjective.
  u32 verb_of(u32 node) {
    if (is_verb(node)) return is(node, copula, auxiliary, passive_auxiliary) ? 0 : node;
    const bool shares = is(node, conjunct) && !has(node, subject, copula) && !is_verb(head(node));
    return first(shares ? head(node) : node, copula);
  }

  void add_clause(u32 node) {
    verb_ = verb_of(node);
    if (verb_ == 0) return;
    clause_ = node;
    auxiliary_ = 0;
    between_ = {};
    const Argument own = subject_of(node);
    if (own.node == 0) return;
    is_negated_ = is_negated(node);
    if (verb_ != node) add(own, {node, true}, node);
    const u32 doer = verb_ == node ? first(node, agent) : 0;
    // With no agent to turn it round, a passive keeps its auxiliary.
    const bool shares = is(node, conjunct) && is_bare(node) && is_participle(node);
    auxiliary_ =
        doer == 0 && verb_ == node ? first(shares ? head(node) : node, passive_auxiliary) : 0;
    const Argument actor = doer != 0 ? resolved(doer) : own;
    if (doer != 0 && !has(node, object)) add(actor, own, 0);
    if (verb_ == node && (doer != 0 || !is_passive(node))) add_objects(actor);
    if (verb_ != node && upos(node) != "ADJ") return;
    if (!has(node, oblique)) return;
    const u32 direct = first(node, object);
    between_ = direct != 0 ? resolved(direct) : doer != 0 ? own : Argument();
    each(node, oblique, [&](u32 word) {
      // What stands beyond a copula belongs to the clause, and not to its adjective.
      if (verb_ != node && (word < verb_) != (node < verb_)) return;
      if (has(word, adposition)) add(actor, resolved(word), word);
      // As in "the firm that she works for", with no pronoun.
      if (upos(word) == "ADP" && is(node, relative_clause)) add(actor, {head(node), true}, word);
    });
  }

  void add_objects(Argument actor) {
    const u32 node = clause_;
    each(node, object, [&](u32 word) { add(actor, resolved(word), 0); });
    if (has(node, object)) return;
    // As in "became president".
    each(node, open_clause, [&](u32 word) {
      if (!is_verb(word) && !has(word, copula) && !has(node, indirect_object))
        add(actor, {word}, word);
    });
    // In "wrote and published it", the object hangs on the first verb.
    const u32 shared = is(node, conjunct) ? first(head(node), object) : 0;
    if (shared > node && head(node) < node) add(actor, resolved(shared), 0);
    if (has_object_gap(node)) add(actor, {head(node), true}, 0);
  }

  // As in "the book I read".
  bool has_object_gap(u32 node) {
    if (!is(node, relative_clause) || !has(node, subject) ||
        has(node, open_clause, closed_clause) || upos(node) != "VERB" ||
        upos(head(node)) == "ADV" ||
        is_among(head(node), {"day", "moment", "reason", "time", "way", "week", "year"}))
      return false;
    return std::ranges::none_of(graph.dependents(node), [this](u32 word) {
      const auto asks = [this](u32 x) {
        return says(x, "PronType=Rel") || says(x, "PronType=Int");
      };
      return upos(word) == "ADP" ? is(word, oblique)
                                 : asks(word) || is_relative_pronoun(word) ||
                                       std::ranges::any_of(graph.dependents(word), asks);
    });
  }

  // Its own, or the one that it shares, or that of the noun or verb which controls it.
  Argument subject_of(u32 node) {
    for (u32 climbed = 0; climbed < kMostClauses; ++climbed) {
      if (const u32 own = first(node, subject, passive_subject)) return resolved(own);
      const u32 above = head(node);
      if (has(node, clausal_subject) || above == 0) return {};
      if (is(node, adnominal_clause, relative_clause))
        return {is_participle(node) && !has(node, subordinator) ? above : 0, true};
      u32 next = above;
      if (is(node, conjunct)) {
        effort_.spend(graph.dependents(above).size());
        each(above, conjunct, [&](u32 earlier) {
          if (earlier < node && has(earlier, subject, passive_subject)) next = earlier;
        });
      } else if (is(node, open_clause)) {
        const u32 controller = first(above, object, indirect_object);
        if (controller != 0 && !is_among(above, {"promise"})) return resolved(controller);
      } else if (!is(node, adverbial_clause) || !is_bare(node) || !is_verb(above) ||
                 is_passive(above)) {
        return {};
      }
      node = next;
    }
    return {};
  }

  [[nodiscard]] bool is_relative_pronoun(u32 node) const {
    if (upos(node) != "PRON") return false;
    // A tagger often takes "that" for a demonstrative, and some treebanks give no type.
    const bool follows_noun = is(head(node), relative_clause) && node < head(node) &&
                              node - head(head(node)) <= 2 &&
                              (says(node, "PronType=Dem") || !says(node, "PronType="));
    return follows_noun || says(node, "Rel") || says(node, "PronType=Int");
  }

  // A relative pronoun stands for its clause's noun. No word, where it stands for a whole clause.
  Argument resolved(u32 node) {
    if (!is_relative_pronoun(node)) return {node};
    u32 clause = head(node);
    for (u32 i = 0; i < kMostClauses && is(clause, conjunct, open_clause, closed_clause); ++i)
      clause = head(clause);
    if (is(clause, relative_clause, adnominal_clause) && !has(clause, subordinator))
      return {head(clause), true};
    return {says(node, "PronType=Int") ? node : 0};
  }

  // "Not only" and "ne ... que" deny nothing, and "no longer" does.
  bool has_denial(u32 node) {
    bool is_denied = false;
    effort_.spend(graph.dependents(node).size());
    for (const u32 word : graph.dependents(node)) {
      if (is(word, adverb) && is_among(word, {"que"})) return false;
      if (!is(word, adverb, auxiliary, passive_auxiliary, copula, conjunction, subordinator))
        continue;
      const bool is_limited =
          word + 1 < graph.size() && is_among(word + 1, {"only", "seulement", "nur"});
      is_denied |= (is_negative(word) && !is_limited) ||
                   (is_among(word, {"long", "longer"}) && is_among(word - 1, {"no"}));
    }
    return is_denied;
  }

  bool is_negated(u32 node) {
    for (u32 climbed = 0; climbed < kMostClauses; ++climbed, node = head(node)) {
      if ((is_verb(node) && is_negative(node)) || has_denial(node)) return true;
      // These share a negation, as in "did not want to buy or sell it".
      const bool shares = is(node, conjunct) &&
                          !has(node, subject, passive_subject, auxiliary, copula) &&
                          !says(node, "VerbForm=Fin") &&
                          (is_among(first(node, conjunction), {"or", "ou", "oder", "o"}) ||
                           (is_verb(node) && is_bare(node) && !says(node, "VerbForm=Part") &&
                            !is_among(first(node, conjunction), {"but"})));
      if (!shares && !is(node, open_clause)) break;
    }
    return false;
  }

  template <class Visit>
  void each_conjunct(Argument argument, const Visit& visit) {
    visit(argument.node);
    if (argument.is_antecedent && argument.node >= clause_) return;
    each(argument.node, conjunct, [&](u32 word) {
      effort_.spend(1);
      if (argument.is_antecedent && word >= clause_) return;
      if (!is_verb(word) && !has(word, subject, copula)) visit(word);
    });
  }

  // The predicate takes the adpositions of `marked`, unless a conjunct has its own.
  void add(Argument actor, Argument target, u32 marked) {
    if (actor.node == 0 || target.node == 0) return;
    each_conjunct(actor, [&](u32 doer) {
      each_conjunct(target, [&](u32 word) {
        if (doer == word) return;
        effort_.spend(kStepsATriple);
        TripleRow& triple = triples_.emplace_back();
        triple.is_negated = is_negated_;
        triple.subject = phrase(doer, actor, triple.is_negated);
        triple.object = phrase(word, target, triple.is_negated);
        const bool has_own = marked != 0 && word != target.node && has(word, adposition);
        set_predicate(triple, word, has_own ? word : marked);
      });
    });
  }

  void set_predicate(TripleRow& triple, u32 target, u32 marked) {
    const auto append = [&](u32 node) {
      if (triple.words < triple.predicate.size())
        triple.predicate[triple.words++] = graph.word(node);
    };
    if (auxiliary_ != 0) append(auxiliary_);
    triple.auxiliaries = triple.words;
    append(verb_);
    if (verb_ != clause_ && target != clause_) append(clause_);  // as in "be proud of"
    each(verb_, particle, append);
    triple.before_adpositions = triple.words;
    if (between_.node != 0)
      triple.between = phrase(between_.node, between_, triple.is_negated).words;
    if (marked == 0) return;
    if (upos(marked) == "ADP") append(marked);
    each(marked, adposition, [&](u32 word) {
      append(word);
      each(word, fixed, append);
    });
  }

  // A word with its determiners and modifiers, but no clauses. A "no" that starts it goes into
  // `is_negated`, so that the lemmas alone say nothing false.
  ChunkRow phrase(u32 node, Argument argument, bool& is_negated) {
    u32 start = node, last = node;
    is_negated =
        is_negated || (!argument.is_antecedent && has(argument.node, conjunction) &&
                       argument.node != clause_ && is_negative(first(argument.node, conjunction)));
    effort_.spend(graph.dependents(node).size());
    for (const u32 word : graph.dependents(node)) {
      const bool grades = is(word, adverb) && word + 1 == node && upos(node) == "ADJ";
      // As in "not apples but pears".
      is_negated |= is(word, adverb) && node != clause_ && word < node && is_negative(word) &&
                    has_denial(node);
      if (!grades && !is(word, determiner, modifier, fixed)) continue;
      if (is(word, determiner, adverb) && is_negative(word)) {
        is_negated = is_negated || is(word, determiner);
        continue;
      }
      const auto [from, to] = extent(word, node);
      if ((std::min)(from, node) < verb_ && verb_ < (std::max)(to, node)) continue;
      start = (std::min)(start, from);
      last = (std::max)(last, to);
    }
    u32 first_word = graph.word(start), end = graph.word(last) + 1;
    if (last > start) {
      chunks_.tidy(DocumentTree{graph.doc(), graph.words().start}, graph.word(node),
                   graph.words().end(), first_word, end);
    }
    return {{first_word, end - first_word}, graph.word(node)};
  }

  // The first and last words of a modifier of `above`.
  std::pair<u32, u32> extent(u32 node, u32 above) {
    std::pair found(node, node);
    for (waiting_.assign(1, node); !waiting_.empty();) {
      const u32 next = waiting_.back();
      waiting_.pop_back();
      found = {(std::min)(found.first, next), (std::max)(found.second, next)};
      effort_.spend(graph.dependents(next).size());
      for (const u32 word : graph.dependents(next)) {
        if (word != above &&
            is(word, determiner, modifier, fixed, adposition, adverb, oblique, conjunct))
          waiting_.push_back(word);
      }
    }
    return found;
  }

  // Of the present clause.
  u32 clause_ = 0, verb_ = 0, auxiliary_ = 0;
  Argument between_;
  bool is_negated_ = false;

  Effort effort_;
  ChunkFinder chunks_;
  std::vector<u32> waiting_;
  std::vector<TripleRow> triples_;
};

}  // namespace dynfeat::detail
