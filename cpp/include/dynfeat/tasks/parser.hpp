// The greedy parser. It works on many sentences at once. An arc's relation is read from the prefix
// that chose its move or, where the relations have templates of their own, by a second cascade.
#pragma once

#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/block.hpp"
#include "dynfeat/tasks/lifted_arcs.hpp"
#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

// The relations' candidates are by an arc's direction and its two words' classes.
inline constexpr u32 kArcContexts = 2 * Category::kClasses * Category::kClasses;

constexpr u32 arc_context(Move move, u32 dependent_class, u32 head_class) {
  return ((move == kLeft ? 0 : 1) * Category::kClasses + dependent_class) * Category::kClasses +
         head_class;
}

// Among the moves' scores, the four moves come first, and then each relation of a left arc and each
// of a right one.
constexpr u32 relation_score(Move move, u32 relation, size_t relations) {
  return kMoveCount + (move == kLeft ? 0 : narrow(relations)) + relation;
}

struct ParserScratch {
  AlignedVector<Node> nodes;
  // By slot.
  std::array<ParserState, Board::kSlots> states{};
  std::array<u32, Board::kSlots> sentences{};
};

class Parser final : public Step {
 public:
  // `relation_decider` is null where the moves' prefix gives the relation.
  DYNFEAT_COLD Parser(const PartModel& moves, const PartModel& relations, u32 root, Scope scope,
                      const Decider& move_decider, const Decider* relation_decider)
      : moves_(moves),
        relations_(relations),
        root_(root),
        keeps_(scope.kept.contains(Task::parse)),
        move_decider_(move_decider),
        relation_decider_(relation_decider),
        lifted_arcs_(relations.labels) {
    for (size_t i = 0; i < relations.labels.size(); ++i)
      labels_.emplace_back(relations.labels[i], i, relations.unique_kinds[i]);
    std::vector<u32> starts;
    for (u32 legal = 0; legal < move_sets_.size(); ++legal) {
      std::vector<u32> set;
      for (u32 move = 0; move < kMoveCount; ++move) {
        if ((legal >> move & 1U) != 0) set.push_back(move);
      }
      starts.push_back(Candidates::append(set, sets_));
    }
    for (u32 context = 0; context < kArcContexts; ++context) {
      for (u32 taken = 0; taken < 1U << kUniqueKinds; ++taken)
        starts.push_back(
            add_relation_set(context, taken, starts[starts.size() - (std::max)(taken, 1U)]));
    }
    auto start = starts.begin();
    for (Candidates& set : move_sets_) set = Candidates(&sets_[*start++]);
    for (u32 context = 0; context < kArcContexts; ++context) {
      const u32 is_right = context / (kArcContexts / 2), head = context % Category::kClasses;
      const u32 dependent = context / Category::kClasses % Category::kClasses;
      for (Candidates& set : relation_sets_[is_right != 0 ? head << 5U | dependent
                                                          : dependent << 5U | head][is_right])
        set = Candidates(&sets_[*start++]);
    }
  }

  void run(Block& block) const override {
    Records& records = block.records(*moves_.featurizer, true);
    Pass(*this, block, records, scratch_in<ParserScratch>(block.parser_scratch)).run();
  }

 private:
  // For a pair of words: by the arc's direction, and the kinds that its head has taken.
  using RelationSets = std::array<std::array<Candidates, 1U << kUniqueKinds>, 2>;

  class Pass {
   public:
    Pass(const Parser& parser, Block& block, Records& records, ParserScratch& scratch)
        : parser_(parser),
          block_(block),
          records_(records),
          s_(scratch),
          system_(records, scratch.nodes, *parser.moves_.featurizer),
          moves_(block.boards[0]),
          arcs_(block.boards[1]),
          relation_sets_(parser.relation_sets_.data()) {
      moves_.start(records[0], records.cells_a_record(), kArcHead, true);
      if (parser.relation_decider_ != nullptr)
        arcs_.start(records[0], records.cells_a_record(), kAnchorsAParse);
    }

    void run() {
      for (u32 slot = 0; slot < parser_.move_decider_.slots() && take_sentence(slot); ++slot)
        open(slot);
      const Decider* const relations = parser_.relation_decider_;
      while (!moves_.open().empty() || (relations != nullptr && !arcs_.open().empty())) {
        if (!moves_.open().empty()) choose_moves();
        if (relations != nullptr && !arcs_.open().empty()) choose_relations(*relations);
      }
    }

   private:
    // Sorting the parses by move spares the branch that no processor could predict.
    void choose_moves() {
      parser_.move_decider_.decide(moves_);
      const ArcEager system = system_;
      const Decision* const decisions = moves_.decisions.data();
      std::array<std::array<u32, Board::kSlots>, kMoveCount> by_move;
      std::array<u32, kMoveCount> counts{};
      for (const u32 slot : moves_.settled())
        by_move[decisions[slot].label][counts[decisions[slot].label]++] = slot;
      const auto making = [&](Move move) { return std::span(by_move[move]).first(counts[move]); };
      for (const u32 slot : making(kShift)) system.shift(s_.states[slot]);
      for (const u32 slot : making(kReduce)) system.reduce(s_.states[slot]);
      if (parser_.relation_decider_ != nullptr) {
        for (const u32 slot : moves_.settled()) {
          const auto move = static_cast<Move>(decisions[slot].label);
          move == kLeft || move == kRight ? open_arc(slot, move) : open(slot);
        }
        return;
      }
      const Relation* const labels = parser_.labels_.data();
      const u32 first_right = relation_score(kRight, 0, parser_.labels_.size());
      for (const u32 slot : making(kLeft))
        system.left(s_.states[slot], labels[decisions[slot].sequel - kMoveCount]);
      for (const u32 slot : making(kRight))
        system.right(s_.states[slot], labels[decisions[slot].sequel - first_right]);
      open(system, moves_.settled());
    }

    void open_arc(u32 slot, Move move) {
      system_.name_words(s_.states[slot], arcs_.anchors(slot));
      system_.name_arc(s_.states[slot], move, arcs_.anchors(slot));
      arcs_.decisions[slot] = {relations_for(system_, s_.states[slot], move), {}, 0, 0, 0};
      arcs_.open(slot);
    }

    void choose_relations(const Decider& decider) {
      decider.decide(arcs_);
      for (const u32 slot : arcs_.settled()) {
        const Relation& relation = parser_.labels_[arcs_.decisions[slot].label];
        moves_.decisions[slot].label == kLeft ? system_.left(s_.states[slot], relation)
                                              : system_.right(s_.states[slot], relation);
        open(slot);
      }
    }

    [[nodiscard]] DYNFEAT_INLINE Candidates relations_for(const ArcEager& system, ParserState state,
                                                          Move move) const {
      const Node &top = system.node(state.top), &front = system.node(state.front);
      return relation_sets_[top.word_class << 5U | front.word_class][move - kLeft]
                           [(move == kLeft ? front : top).kinds_taken];
    }

    DYNFEAT_NOINLINE void open(u32 slot) { open(system_, {&slot, 1}); }

    // Brings each parse to its next real choice, with a new sentence if its own is finished.
    DYNFEAT_INLINE void open(const ArcEager& system, Board::Slots slots) {
      const Candidates* const move_sets = parser_.move_sets_.data();
      const bool has_sequels = parser_.relation_decider_ == nullptr;
      Decision* const decisions = moves_.decisions.data();
      ParserState* const states = s_.states.data();
      u32* const anchors = moves_.anchors(0);
      for (const u32 slot : slots) {
        if (!system.has_choice(states[slot]) && !find_choice(slot)) [[unlikely]]
          continue;
        const ParserState state = states[slot];
        Decision& decision = decisions[slot];
        decision.candidates = move_sets[system.legal_moves(state)];
        decision.sequels = {};
        if (has_sequels)
          decision.sequels = {relations_for(system, state, kLeft),
                              relations_for(system, state, kRight)};
        system.name_words(state, anchors + size_t{slot} * kArcHead);
        moves_.open(slot);
      }
    }

    DYNFEAT_NOINLINE bool find_choice(u32 slot) {
      while (!system_.make_forced_moves(s_.states[slot])) {
        store_tree(s_.sentences[slot]);
        if (!take_sentence(slot)) return false;
      }
      return true;
    }

    DYNFEAT_NOINLINE bool take_sentence(u32 slot) {
      while (next_ < block_.order.size()) {
        const u32 number = s_.sentences[slot] = block_.order[next_++];
        if (parser_.keeps_ && block_.sentences[number].has_tree()) continue;
        s_.states[slot] = system_.start(records_.sentences()[number]);
        return true;
      }
      return false;
    }

    DYNFEAT_NOINLINE void store_tree(u32 number) {
      const BlockSentence& to = block_.sentences[number];
      const Span words = records_.sentences()[number];
      to.doc->heads.resize(to.doc->forms.size(), kNoHead);
      const std::span heads(&to.doc->heads[to.first_word()], words.size);
      const std::span relations(&to.doc->column(Task::parse)[to.first_word()], words.size);
      bool hangs_on_punctuation = false;
      for (u32 i = 0; i < words.size; ++i) {
        const u32 head = system_.link(words.start + i, kHead);
        heads[i] = head == system_.nobody() ? 0 : static_cast<i32>(head - words.start + 1);
        relations[i] = system_.node(words.start + i).relation;
        hangs_on_punctuation |= system_.node(head).word_class == 0 && head != system_.nobody();
      }
      const bool has_lowered = parser_.lifted_arcs_.lower(heads, relations);
      if (parser_.relations_.punctuation_is_a_leaf && (hangs_on_punctuation || has_lowered))
        free_punctuation(words.start, heads, relations);
      const u32* const names = parser_.relations_.names[index(Task::parse)].data();
      for (u32 i = 0; i < words.size; ++i)
        relations[i] = heads[i] == 0 ? parser_.root_ : names[relations[i]];
      to.row->parsed_anew = true;
    }

    // A mark's dependents go to its own head. If it is the root, the first word among them takes
    // its place.
    void free_punctuation(u32 first, std::span<i32> heads, std::span<u32> relations) {
      const auto is_mark = [&](i32 id) {
        return id > 0 && system_.node(first + static_cast<u32>(id) - 1).word_class == 0;
      };
      const auto head = [&](i32 id) -> i32& { return heads[static_cast<size_t>(id - 1)]; };
      const auto size = static_cast<i32>(heads.size());
      for (i32 id = 1; id <= size; ++id) {
        if (!is_mark(head(id))) continue;
        // The new head may have a subject or an object already.
        u32& relation = relations[static_cast<size_t>(id - 1)];
        if (parser_.labels_[relation].kind_bit != 0) relation = parser_.loose_;
      }
      for (i32 id = 1; id <= size; ++id) {
        while (is_mark(head(id))) {
          const i32 mark = head(id);
          if (head(mark) == 0 && is_mark(id)) break;  // until a word is the root
          if (is_mark(head(mark)) && head(head(mark)) != 0)
            head(mark) = head(head(mark));  // keeps it linear
          head(id) = head(mark);
          if (head(mark) != 0) continue;
          head(mark) = id;
          relations[static_cast<size_t>(mark - 1)] = parser_.punctuation_;
        }
      }
      for (i32 id = 1; id <= size; ++id) {
        if (is_mark(head(id)) && head(head(id)) != 0) head(id) = head(head(id));
      }
    }

    const Parser& parser_;
    Block& block_;
    Records& records_;
    ParserScratch& s_;
    ArcEager system_;
    Board &moves_, &arcs_;
    const RelationSets* relation_sets_;
    size_t next_ = 0;
  };

  // Less the kinds that the head has taken. If that leaves none, the commonest other relations
  // stand in. Returns where it starts.
  u32 add_relation_set(u32 context, u32 taken, u32 whole_set) {
    constexpr size_t kStandIns = 12;
    const Candidates all = relations_.candidates.value().set(context);
    const Move move = context < kArcContexts / 2 ? kLeft : kRight;
    const auto is_taken = [&](u32 relation) { return (labels_[relation].kind_bit & taken) != 0; };
    if (taken != 0 && std::ranges::none_of(all, is_taken)) return whole_set;
    const u32 start = narrow(sets_.size());
    sets_.push_back(0);
    const auto add = [&](u32 relation) {
      if (!is_taken(relation))
        sets_.push_back(relation_decider_ != nullptr
                            ? relation
                            : relation_score(move, relation, labels_.size()));
    };
    std::ranges::for_each(all, add);
    const size_t stand_ins = sets_.size() == start + 1 ? (std::min)(labels_.size(), kStandIns) : 0;
    for (u32 relation = 0; relation < stand_ins; ++relation) add(relation);
    if (sets_.size() == start + 1) return whole_set;
    Candidates::finish(sets_, start);
    return start;
  }

  // The first of them that the model has, or else its commonest.
  [[nodiscard]] u32 relation_among(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(relations_.labels, name);
      if (found != relations_.labels.end())
        return static_cast<u32>(found - relations_.labels.begin());
    }
    return 0;
  }

  const PartModel &moves_, &relations_;
  u32 root_;  // among the model's names
  bool keeps_;
  const Decider& move_decider_;
  const Decider* relation_decider_;
  std::vector<Relation> labels_;
  u32 punctuation_ = relation_among({"punct"}),
      loose_ = relation_among({"parataxis", "dep", "punct"});
  LiftedArcs lifted_arcs_;
  std::vector<u32> sets_;
  std::array<Candidates, 1U << kMoveCount> move_sets_{};  // by the legal moves
  std::vector<RelationSets> relation_sets_ =
      std::vector<RelationSets>(32 * 32);  // by the top's class and the front's
};

}  // namespace dynfeat::detail
