#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "dynfeat/train/example.hpp"
#include "dynfeat/train/oracle.hpp"

namespace dynfeat::detail {

// Turns trees into examples for a learner of moves and a learner of relations.
class ParserExamples {
 public:
  ParserExamples(const PartModel& moves, const PartModel& relations, const WordTables& tables)
      : needs_(Needs::of(Part::moves, moves.templates).add(Part::relations, relations.templates)),
        featurizer_(needs_, tables, Lexicon()),
        move_probes_(resolve(moves.templates, featurizer_, false)),
        relation_probes_(resolve(relations.templates, featurizer_, true)),
        legal_relations_(all_legal(relations.labels.size())),
        repairs_(moves.repairs) {
    for (const std::string_view label : relations.labels)
      labels_.emplace_back(label, labels_.size());
  }

  [[nodiscard]] const Needs& needs() const { return needs_; }

  // With the chance `explore`, the learner's own move is made even if it is wrong.
  template <class Learns>
  void give(Learns& moves, Learns& relations, TrainingBatch& batch, float explore, u64 seed) const {
    Records& records = batch.records;
    if (records.size() == 0) return;
    Random random(seed);
    const ArcEager system(records, featurizer_, repairs_);
    std::array<u32, size_t{kAnchorCount} * kParsesAtOnce> anchors{};
    std::array<u64, kMaxTemplates> keys;
    std::array<u32, kMoveCount> best_moves{};
    const auto gold_of = [&](u32 word) { return batch.gold[word / records.width()]; };
    for (const u32 number : random.permutation(records.sentences().size())) {
      const Span sentence = records.sentences()[number];
      Oracle oracle(system, sentence, records.width(), batch.answers(sentence));
      ParserState state = system.start(sentence);
      while (const u32 legal = system.next_choice(state)) {
        system.name_words(state, anchors.data());
        Keys(move_probes_, records.cells(), anchors.data()).all(0, keys.data());
        const std::span<const u32> gold(best_moves.data(),
                                        oracle.best_moves(state, legal, best_moves));
        // A move is no surer than the arcs of the two words that it is about.
        const float weight = (std::min)(gold_of(state.top).weight, gold_of(state.front).weight);
        const Answer answer = moves.learn({keys.data(), kLegalMoves[legal].data(), gold, weight});
        const auto move =
            static_cast<Move>(random.chance(explore) ? answer.predicted : answer.best_gold);
        if (move == kShift) system.shift(state);
        if (move == kReduce) system.reduce(state);
        if (move == kShift || move == kReduce) continue;
        system.name_arc(state, move, anchors.data());
        Keys(relation_probes_, records.cells(), anchors.data()).all(0, keys.data());
        const u32 head = move == kLeft ? state.front : state.top;
        const u32 dependent = move == kLeft ? state.top : state.front;
        const Gold arc = gold_of(dependent);
        const bool known = oracle.is_gold(head, dependent) && arc.label < labels_.size();
        const Example example{keys.data(), legal_relations_.data(),
                              std::span(&arc.label, known ? 1 : 0), arc.weight};
        const Relation& relation = labels_[relations.learn(example).predicted];
        if (move == kLeft) system.left(state, relation);
        if (move == kRight) system.right(state, relation);
      }
    }
  }

 private:
  Needs needs_;
  Featurizer featurizer_;
  std::vector<Probes> move_probes_, relation_probes_;
  AlignedVector<i16> legal_relations_;
  std::vector<Relation> labels_;
  Repairs repairs_;
};

}  // namespace dynfeat::detail
