#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/train/example.hpp"
#include "dynfeat/train/oracle.hpp"

namespace dynfeat::detail {

// Turns trees into examples for a learner of moves and a learner of relations.
class ParserExamples {
 public:
  ParserExamples(const PartModel& moves, const PartModel& relations, const WordTables& tables)
      : needs_(Needs::of(Part::moves, moves.templates).add(Part::relations, relations.templates)),
        layout_(moves.templates, relations.templates, moves.exact_templates == 0,
                Featurizer(needs_, tables, Lexicon())),
        move_probes_(moves.templates, moves.exact_templates, layout_, false),
        relation_probes_(relations.templates, relations.exact_templates, layout_, true),
        legal_relations_(all_legal(relations.labels.size())),
        repairs_(moves.repairs) {
    for (const std::string_view label : relations.labels)
      labels_.emplace_back(label, labels_.size());
  }

  [[nodiscard]] const Needs& needs() const { return needs_; }

  // With the chance `explore`, the learner's own move is made even if it is wrong.
  template <class Learns>
  void give(Learns& moves, Learns& relations, TrainingBatch& batch, float explore, u64 seed) const {
    Random random(seed);
    Records records;
    std::array<u32, kAnchorsAParse> anchors{};
    std::array<u64, kMaxTemplates> keys;
    std::array<u32, kMoveCount> best_moves{};
    for (const u32 number : random.permutation(batch.records.sentences().size())) {
      const Span words = batch.records.sentences()[number];
      layout_.start(records);
      const Span sentence{records.add_sentence(words.size), words.size};
      layout_.copy(batch.records, words, records[sentence.start]);
      const std::span<const Gold> answers = batch.answers(words);
      const auto gold_of = [&](u32 word) {
        return answers[word / records.width() - sentence.start];
      };
      const ArcEager system(records, layout_, repairs_);
      Oracle oracle(system, sentence, records.width(), answers);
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
  ParserLayout layout_;
  Extractor move_probes_, relation_probes_;
  AlignedVector<i16> legal_relations_;
  std::vector<Relation> labels_;
  Repairs repairs_;
};

}  // namespace dynfeat::detail
