// The greedy parser. Each step is two decisions: the move, over tiny rows, and then the relation,
// only if the move makes an arc. Many parses take each step together.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/lifted_arcs.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/trace.hpp"

namespace dynfeat::detail {

// The number of sentences that the parser works on at once.
inline constexpr u32 kParsesAtOnce = 128;

struct ParserScratch {
  Scoreboard moves, relations;
  alignas(kCacheLine) std::array<u32, size_t{kAnchorsAParse} * kParsesAtOnce> anchors{};
  std::vector<u32> order;  // of the sentences
  // The result, by position. A root's relation is not set.
  std::vector<i32> heads;
  std::vector<u32> labels;
};

class Parser {
 public:
  Parser(const PartModel& moves, const PartModel& relations, const Featurizer& words,
         Cascade move_cascade, Cascade relation_cascade)
      : layout_(moves.templates, relations.templates, moves.exact_templates == 0, words),
        moves_(std::move(move_cascade)),
        relations_(std::move(relation_cascade)),
        move_probes_(moves.templates, moves.exact_templates, layout_, false),
        relation_probes_(relations.templates, relations.exact_templates, layout_, true),
        lifted_arcs_(relations.labels),
        repairs_(moves.repairs) {
    for (const std::string_view label : relations.labels) {
      const size_t number = labels_.size();
      labels_.emplace_back(label, number,
                           relations.unique_kinds.empty() ? 0 : relations.unique_kinds[number]);
    }
    for (u32 taken = 0; taken < legal_relations_.size(); ++taken) {
      AlignedVector<i16>& legal = legal_relations_[taken] = all_legal(labels_.size());
      const auto is_taken = [taken](const Relation& x) { return (x.kind_bit & taken) != 0; };
      if (std::ranges::all_of(labels_, is_taken)) continue;
      for (const Relation& relation : labels_)
        legal[relation.number] = is_taken(relation) ? kIllegal : 0;
    }
  }

  [[nodiscard]] const ParserLayout& layout() const { return layout_; }

  void run(Records& records, ParserScratch& scratch, Trace* move_trace,
           Trace* relation_trace) const {
    scratch.moves.prepare(kParsesAtOnce, moves_.width(), move_trace != nullptr);
    scratch.relations.prepare(kParsesAtOnce, relations_.width(), relation_trace != nullptr);
    grow(scratch.heads, records.size());
    grow(scratch.labels, records.size());
    // Long sentences go first, so that the last parses finish together.
    const std::vector<Span>& sentences = records.sentences();
    scratch.order.resize(sentences.size());
    std::iota(scratch.order.begin(), scratch.order.end(), 0U);
    std::sort(scratch.order.begin(), scratch.order.end(), [&](u32 a, u32 b) {
      return sentences[a].size != sentences[b].size ? sentences[a].size > sentences[b].size : a < b;
    });
    Pass pass(*this, records, scratch);
    while (pass.open_moves()) {
      pass.choose_moves(move_trace);
      pass.choose_relations(relation_trace);
    }
  }

 private:
  class Pass {
   public:
    Pass(const Parser& parser, Records& records, ParserScratch& scratch)
        : self_(parser),
          records_(records),
          s_(scratch),
          system_(records, parser.layout_, parser.repairs_),
          move_keys_(parser.move_probes_, records.cells(), scratch.anchors.data(), kAnchorsAParse),
          relation_keys_(parser.relation_probes_, records.cells(), scratch.anchors.data(),
                         kAnchorsAParse) {
      for (; live_count_ < kParsesAtOnce && next_ < s_.order.size(); ++live_count_) {
        live_[live_count_] = live_count_;
        take_sentence(live_count_);
      }
    }

    // Brings each parse to its next real choice, with a new sentence if its own is finished.
    bool open_moves() {
      const ArcEager system = system_;
      u32 kept = 0;
      for (u32 i = 0; i < live_count_; ++i) {
        const u32 parse = live_[i];
        u32 legal = system.next_choice(states_[parse]);
        while (legal == 0) {
          finish_sentence(sentences_[parse]);
          if (next_ == s_.order.size()) break;
          take_sentence(parse);
          legal = system.next_choice(states_[parse]);
        }
        if (legal == 0) continue;
        system.name_words(states_[parse], anchors(parse));
        legal_[parse] = s_.moves.from[parse] = kLegalMoves[legal].data();
        live_[kept] = open_[kept] = parse;
        ++kept;
      }
      live_count_ = kept;
      s_.moves.tally.decisions += kept;
      return kept > 0;
    }

    // Sorting the parses by move spares the branch that no processor could predict.
    void choose_moves(Trace* trace) {
      Scoreboard& board = s_.moves;
      board.settled_count = 0;
      self_.moves_.walk(0, move_keys_.size(), move_keys_, open_.data(), live_count_, board);
      counts_ = {};
      for (u32 i = 0; i < live_count_; ++i) {
        const u32 move = board.best[i], parse = board.settled[i];
        by_move_[move][counts_[move]++] = parse;
        if (trace == nullptr) continue;
        const u32 word =
            move == kLeft || move == kReduce ? states_[parse].top : states_[parse].front;
        subjects_[parse] = word / records_.width();
        trace->add(board, i, 8, {subjects_[parse], 0, 0, 0, 0, legal_[parse]}, move_keys_);
      }
      for (const u32 parse : parses_that(kShift)) system_.shift(states_[parse]);
      for (const u32 parse : parses_that(kReduce)) system_.reduce(states_[parse]);
    }

    void choose_relations(Trace* trace) {
      const ArcEager system = system_;
      Scoreboard& board = s_.relations;
      u32 count = 0;
      for (const Move move : {kLeft, kRight}) {
        for (const u32 parse : parses_that(move)) {
          system.name_arc(states_[parse], move, anchors(parse));
          const u32 taken = system.kinds_taken(anchors(parse)[kArcHead]);
          legal_[parse] = board.from[parse] = self_.legal_relations_[taken].data();
          open_[count++] = parse;
        }
      }
      board.settled_count = 0;
      board.tally.decisions += count;
      self_.relations_.walk(0, relation_keys_.size(), relation_keys_, open_.data(), count, board);
      for (u32 i = 0; i < count; ++i) {
        const u32 parse = board.settled[i];
        chosen_[parse] = board.best[i];
        if (trace == nullptr) continue;
        trace->add(board, i, self_.relations_.width(),
                   {subjects_[parse], 0, 0, 0, 0, legal_[parse]}, relation_keys_);
      }
      for (const u32 parse : parses_that(kLeft)) {
        system.left(states_[parse], self_.labels_[chosen_[parse]]);
      }
      for (const u32 parse : parses_that(kRight)) {
        system.right(states_[parse], self_.labels_[chosen_[parse]]);
      }
    }

   private:
    [[nodiscard]] std::span<const u32> parses_that(Move move) const {
      return {by_move_[move].data(), counts_[move]};
    }

    [[nodiscard]] u32* anchors(u32 parse) const {
      return &s_.anchors[size_t{parse} * kAnchorsAParse];
    }

    void take_sentence(u32 parse) {
      sentences_[parse] = records_.sentences()[s_.order[next_++]];
      states_[parse] = system_.start(sentences_[parse]);
    }

    void finish_sentence(Span sentence) {
      const u32 width = records_.width();
      for (u32 position = sentence.start; position < sentence.end(); ++position) {
        s_.labels[position] = system_.at(position * width)[kRelationNumber];
        s_.heads[position] = system_.head_number(sentence, position - sentence.start);
      }
      self_.lifted_arcs_.lower({s_.heads.data() + sentence.start, sentence.size},
                               {s_.labels.data() + sentence.start, sentence.size});
    }

    using ByParse = std::array<u32, kParsesAtOnce>;
    const Parser& self_;
    Records& records_;
    ParserScratch& s_;
    ArcEager system_;
    Keys move_keys_, relation_keys_;
    size_t next_ = 0;
    u32 live_count_ = 0;
    std::array<u32, kMoveCount> counts_{};
    // Left uninitialised: clearing them would cost a lone short sentence dearly.
    ByParse live_, open_, chosen_, subjects_;
    std::array<ByParse, kMoveCount> by_move_;
    std::array<ParserState, kParsesAtOnce> states_;
    std::array<Span, kParsesAtOnce> sentences_;
    std::array<const i16*, kParsesAtOnce> legal_;
  };

  ParserLayout layout_;
  Cascade moves_, relations_;
  Extractor move_probes_, relation_probes_;
  std::array<AlignedVector<i16>, 1U << kUniqueKinds> legal_relations_;  // by the kinds taken
  std::vector<Relation> labels_;
  LiftedArcs lifted_arcs_;
  Repairs repairs_;
};

}  // namespace dynfeat::detail
