// The arc-eager parser, with a cascade for the move and one for the relation.
#pragma once

#include <numeric>

#include "dynfeat/legacy/cascade.hpp"
#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/lifted_arcs.hpp"

namespace dynfeat::detail::legacy {

class Parser final : public Step {
 public:
  Parser(const Part& moves, const Part& relations, std::shared_ptr<const Words> words, Pace pace,
         Scope scope, u32 root)
      : moves_(moves),
        relations_(relations),
        words_(std::move(words)),
        move_cascade_(moves, words_->layout, pace, false),
        relation_cascade_(relations, words_->layout, pace, true),
        lifted_arcs_(relations.labels),
        keeps_(scope.kept.contains(Task::parse)),
        root_(root),
        own_(words_->layout.cell("question")),
        shift_(moves.weights.exact == 0 ? 16 : 0) {
    for (u32 taken = 0; taken < legal_.size(); ++taken) {
      for (u32 lane = 0; lane < relations.labels.size(); ++lane) {
        if ((kind_of(lane) & taken) == 0) legal_[taken].push_back(lane);
      }
      if (legal_[taken].empty()) legal_[taken] = legal_[0];
    }
    for (const std::string_view label : relations.labels) values_.push_back(text_value(label));
  }

  void run(Block& block) const override {
    Tasks reads = moves_.reads;
    reads.add(relations_.reads);
    Records& records = words_->records(block, reads);
    auto& nodes = scratch_in<std::vector<Node>>(block.parser_scratch);
    grow(nodes, records.size());
    for (size_t number = 0; number < block.sentences.size(); ++number) {
      if (!keeps_ || !block.sentences[number].has_tree())
        Parse{*this, block, block.sentences[number], records.sentences[number], records, nodes}
            .run();
    }
  }

 private:
  // As in the layout.
  enum Cell : u8 {
    kQuestion,
    kDistance,
    kLeftCount,
    kRightCount,
    kRightSet,
    kMarker,
    kLeftSet,
    kDeprel,
    kCells
  };

  struct Node {
    std::array<u32, kLinks> links;
    u32 relation = 0, left_set = 0, right_set = 0, kinds_taken = 0;
    u32 old_right2 = 0, old_right_set = 0, old_marker = 0;
    bool was_unshifted = false;
  };

  struct Parse {
    const Parser& parser;
    Block& block;
    const BlockSentence& sentence;
    Span words;
    Records& records;
    std::vector<Node>& nodes;
    u32 nobody = records.reach, top = nobody, front = words.start;
    std::array<u32, kAnchorsAParse> anchors{};

    void run() {
      nodes[nobody].links.fill(nobody);
      for (u32 word = words.start; word < words.end(); ++word) {
        nodes[word] = {nodes[nobody].links};
        link(word, kSelf) = word;
        link(word, kAfter) = word + 1 < words.end() ? word + 1 : nobody;
        std::fill_n(records[word] + parser.own_, size_t{kCells}, 0U);
      }
      while (front != nobody || link(top, kBelow) != nobody)
        make(top == nobody ? kShift : front == nobody ? kReduce : choose_move());
      store();
    }

    [[nodiscard]] u32& link(u32 word, Link kind) const { return nodes[word].links[kind]; }
    // Direct blocks read 16 bits of a cell.
    void set(u32 word, Cell cell, u32 value) const {
      records[word][parser.own_ + cell] = value << parser.shift_;
    }
    [[nodiscard]] u32 get(u32 word, Cell cell) const {
      return records[word][parser.own_ + cell] >> parser.shift_;
    }
    void show_set(u32 word, Cell cell, u32 bits) const {
      set(word, cell, parser.shift_ != 0 ? static_cast<u32>(bits * kOddA >> 48) : bits);
    }

    Move choose_move() {
      const bool has_head = link(top, kHead) != nobody, repairs = parser.moves_.repairs != 0;
      const std::array<bool, kMoveCount> is_legal{
          link(front, kAfter) != nobody && !nodes[front].was_unshifted, repairs || !has_head, true,
          has_head || (repairs && !nodes[top].was_unshifted && link(top, kBelow) != nobody)};
      std::array<u32, kMoveCount> lanes{};
      size_t count = 0;
      for (u32 move = 0; move < kMoveCount; count += is_legal[move++] ? 1U : 0U)
        lanes[count] = move;
      copy_links(top, kTop);
      copy_links(front, kFront);
      copy_links(link(top, kBelow), kSecond);
      anchors[kThirdInBuffer] = link(link(front, kAfter), kAfter);
      anchors[kFourthInBuffer] = link(anchors[kThirdInBuffer], kAfter);
      anchors[kGrandparent] = link(link(top, kHead), kHead);
      set(top, kDistance,
          std::array<u8, 12>{0, 0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6}[(std::min)(front - top, 11U)]);
      return static_cast<Move>(lanes[parser.move_cascade_.decide(
          block, sentence, words, records, {anchors.data(), {lanes.data(), count}},
          [&](u32 index) { return lanes[index] == kLeft || lanes[index] == kReduce ? top : front; },
          [&](u32 index) { return std::string(parser.moves_.labels[lanes[index]]); })]);
    }

    void copy_links(u32 word, Anchor to) { std::ranges::copy(nodes[word].links, &anchors[to]); }

    void make(Move move) {
      if (move == kLeft) attach(front, top, kLeft1);
      if (move == kRight) attach(top, front, kRight1);
      if (move == kReduce && link(top, kHead) == nobody) {
        link(top, kAfter) = std::exchange(front, top);
        nodes[top].was_unshifted = true;
      }
      if (move == kLeft || move == kReduce) {
        top = link(top, kBelow);
      } else {
        link(front, kBelow) = top;
        top = std::exchange(front, link(front, kAfter));
      }
    }

    void attach(u32 head, u32 dependent, Link side) {
      copy_links(head, kArcHead);
      copy_links(dependent, kArcDependent);
      set(top, kQuestion, to_value(side == kLeft1 ? kOddB : kOddC));
      Node &above = nodes[head], &below = nodes[dependent];
      const std::vector<u32>& lanes = parser.legal_[above.kinds_taken];
      const u32 relation = lanes[parser.relation_cascade_.decide(
          block, sentence, words, records, {anchors.data(), lanes},
          [=](u32 /*index*/) { return dependent; },
          [&](u32 index) { return std::string(parser.relations_.labels[lanes[index]]); })];
      if (below.links[kHead] != nobody) detach(below);
      if (side == kRight1)
        std::tie(below.old_right2, below.old_right_set, below.old_marker) =
            std::tuple(above.links[kRight2], above.right_set, get(head, kMarker));
      below.links[kHead] = head;
      below.relation = relation;
      above.kinds_taken |= parser.kind_of(relation);
      above.links[side + 1U] = std::exchange(above.links[side], dependent);
      set(dependent, kDeprel, parser.values_[relation]);
      const Cell count = side == kLeft1 ? kLeftCount : kRightCount;
      set(head, count, get(head, count) + 1);
      show_set(head, side == kLeft1 ? kLeftSet : kRightSet,
               (side == kLeft1 ? above.left_set : above.right_set) |= 1U << relation % 32);
      const std::string_view label = parser.relations_.labels[relation];
      if (label.starts_with("case") || label.starts_with("mark"))
        set(head, kMarker, records[dependent][0]);
    }

    void detach(const Node& dependent) const {
      const u32 head = dependent.links[kHead];
      nodes[head].kinds_taken &= ~parser.kind_of(dependent.relation);
      link(head, kRight1) = std::exchange(link(head, kRight2), nobody);
      set(head, kRightCount, get(head, kRightCount) - 1);
      if (parser.moves_.repairs < 2) return;
      link(head, kRight2) = dependent.old_right2;
      show_set(head, kRightSet, nodes[head].right_set = dependent.old_right_set);
      set(head, kMarker, dependent.old_marker);
    }

    void store() const {
      Columns& doc = *sentence.doc;
      doc.heads.resize(doc.forms.size(), kNoHead);
      const std::span heads(&doc.heads[sentence.first_word()], words.size);
      const std::span relations(&doc.column(Task::parse)[sentence.first_word()], words.size);
      for (u32 i = 0; i < words.size; ++i) {
        const u32 head = link(words.start + i, kHead);
        heads[i] = head == nobody ? 0 : static_cast<i32>(head - words.start + 1);
        relations[i] = nodes[words.start + i].relation;
      }
      parser.lifted_arcs_.lower(heads, relations);
      for (u32 i = 0; i < words.size; ++i)
        relations[i] = heads[i] == 0 ? parser.root_
                                     : parser.relations_.names[index(Task::parse)][relations[i]];
      sentence.row->parsed_anew = true;
    }
  };

  // A bit for a relation of which a head takes only one.
  [[nodiscard]] u32 kind_of(u32 relation) const {
    return 1U << relations_.unique_kinds[relation] >> 1;
  }

  const Part &moves_, &relations_;
  std::shared_ptr<const Words> words_;
  Cascade move_cascade_, relation_cascade_;
  LiftedArcs lifted_arcs_;
  bool keeps_;
  u32 root_, own_, shift_;
  std::array<std::vector<u32>, 4> legal_;  // by the kinds taken
  std::vector<u32> values_;
};

}  // namespace dynfeat::detail::legacy
