#pragma once

#include <array>
#include <vector>

#include "dynfeat/train/examples.hpp"
#include "dynfeat/train/oracle.hpp"

namespace dynfeat::detail {

// Turns trees into lessons for a student of moves and a student of relations. A word's answers are
// its head and its relation.
class ParserTeacher {
 public:
  ParserTeacher(const std::vector<Template>& moves, const std::vector<Template>& relations,
                const WordTables& tables, const std::vector<std::string_view>& labels, bool repairs)
      : needs_(Needs::of(Part::moves, moves).add(Part::relations, relations)),
        featurizer_(needs_, tables, Lexicon()),
        move_probes_(resolve(moves, featurizer_, false)),
        relation_probes_(resolve(relations, featurizer_, true)),
        legal_relations_(all_legal(labels.size())),
        repairs_(repairs) {
    for (const std::string_view label : labels) labels_.emplace_back(label, labels_.size());
  }

  [[nodiscard]] const Needs& needs() const { return needs_; }
  [[nodiscard]] size_t move_templates() const { return move_probes_.size(); }
  [[nodiscard]] size_t relation_templates() const { return relation_probes_.size(); }
  [[nodiscard]] size_t relations() const { return labels_.size(); }

  // With the chance `explore`, the student's own move is made even if it is wrong. Returns the
  // number of words that ended with their gold head.
  template <class Student>
  size_t teach(Student& moves, Student& relations, Examples& examples,
               std::span<const u32> sentences, float weight, float explore, u64 seed) const {
    Records records;
    Random random(seed);
    std::array<u32, size_t{kAnchorCount} * kParserLanes> anchors{};
    std::array<u64, kMaxTemplates> keys;
    std::array<u32, kMoveCount> best_moves{};
    size_t attached = 0;
    for (const u32 number : sentences) {
      const std::span<const u32> answers = examples.copy(number, records);
      const Span sentence = records.sentences()[0];
      const ArcEager system(records, featurizer_, repairs_);
      Oracle oracle(system, sentence, records.width(), answers, repairs_);
      ParserState state = system.start(sentence);
      while (const u32 legal = system.next_choice(state)) {
        system.name_words(state, anchors.data());
        Keys(move_probes_, records.cells(), anchors.data()).all(0, keys.data());
        const std::span<const u32> gold(best_moves.data(),
                                        oracle.best_moves(state, legal, best_moves));
        const Answer answer = moves.learn({keys.data(), kLegalMoves[legal].data(), gold, weight});
        const auto move =
            static_cast<Move>(random.chance(explore) ? answer.predicted : answer.best_gold);
        if (move == kShift) system.shift(state);
        if (move == kReduce) system.reduce(state);
        if (move == kShift || move == kReduce) continue;
        system.name_arc(state, move, anchors.data());
        Keys(relation_probes_, records.cells(), anchors.data()).all(0, keys.data());
        const std::span<const u32> right = move == kLeft ? oracle.relation(state.front, state.top)
                                                         : oracle.relation(state.top, state.front);
        const bool known = !right.empty() && right[0] < labels_.size();
        const Lesson lesson{keys.data(), legal_relations_.data(),
                            known ? right : std::span<const u32>(), weight};
        const Relation& relation = labels_[relations.learn(lesson).predicted];
        if (move == kLeft) system.left(state, relation);
        if (move == kRight) system.right(state, relation);
      }
      for (u32 i = 0; i < sentence.size; ++i) {
        attached +=
            static_cast<u32>(system.head_number(sentence, i)) == answers[2 * size_t{i}] ? 1U : 0U;
      }
    }
    return attached;
  }

 private:
  Needs needs_;
  Featurizer featurizer_;
  std::vector<Probes> move_probes_, relation_probes_;
  AlignedVector<i16> legal_relations_;
  std::vector<Relation> labels_;
  bool repairs_;
};

}  // namespace dynfeat::detail
