// The arc-eager transition system (Nivre, 2003), with the tree constraint of Nivre and
// Fernández-González (2014): at the end of the input, headless words return to the buffer until one
// is left, and that is the root. It has the repairs of Honnibal and Johnson (2015): Left may
// replace a head, and Reduce on a headless word unshifts it.
#pragma once

#include "dynfeat/features/featurizer.hpp"

namespace dynfeat::detail {

enum Move : u8 { kShift, kLeft, kRight, kReduce, kMoveCount };

constexpr u32 bit(Move move) { return 1U << move; }

// The stack and the buffer are linked lists. A word is its position.
struct ParserState {
  u32 top;
  u32 front;
};

// Subjects are one kind of relation of which a head takes only one, and objects are another.
inline constexpr u32 kUniqueKinds = 2;

// A relation, as later templates see it. Its bit is part of the model format.
struct Relation {
  u16 number, set_bit, kind_bit;
  u16 marks;  // all ones for an adposition or subordinator, which says much about its head's role

  Relation(std::string_view label, size_t its_number, u32 unique_kind = 0)
      : number(static_cast<u16>(its_number)),
        set_bit(bit_for(label.substr(0, label.find_first_of(":^")), its_number)),
        kind_bit(static_cast<u16>((1U << unique_kind) >> 1)),
        marks(label.starts_with("case") || label.starts_with("mark") ? 0xFFFF : 0) {}

 private:
  // Relations that share a bit seldom stand on the same side of one head.
  static u16 bit_for(std::string_view universal, size_t number) {
    constexpr std::array<std::string_view, 10> kSharing{
        " nsubj csubj expl ", " obj det ", " cop xcomp ", " aux ccomp ", " mark obl ",
        " case conj ",        " cc nmod ", " punct ",     " advcl acl ", " iobj amod parataxis "};
    constexpr std::string_view kWithout =
        " advmod appos clf compound dep discourse dislocated fixed flat goeswith list nummod "
        "orphan "
        "reparandum vocative ";
    const std::string word = concat(" ", universal, " ");
    for (size_t i = 0; i < kSharing.size(); ++i) {
      if (kSharing[i].find(word) != std::string_view::npos) return static_cast<u16>(1U << i);
    }
    return kWithout.find(word) != std::string_view::npos
               ? 0
               : static_cast<u16>(1U << number % kSharing.size());
  }
};

// What the parser keeps about a word, besides the cells of its record.
struct alignas(kCacheLine) Node {
  std::array<u32, kLinks> links;
  // What its head had before this word became a right dependent, for a repair to put back.
  u32 old_right2;
  u16 old_right_set, old_marker;
  u16 relation, commas_before;
  // No bytes, since the compiler must assume that storing one changes anything.
  u16 kinds_taken, own_kind, was_unshifted, word_class;
};

class ArcEager {
 public:
  ArcEager(Records& records, AlignedVector<Node>& nodes, const Featurizer& featurizer)
      : cells_(records[0]),
        cells_a_record_(records.cells_a_record()),
        nobody_(records.nobody()),
        word_cell_(featurizer.word_cell()),
        mark_cell_(featurizer.mark_cell()),
        category_cell_(featurizer.category_cell()) {
    grow(nodes, records.size());
    nodes_ = nodes.data();
    nodes_[nobody_].links.fill(nobody_);
  }

  [[nodiscard]] u32 nobody() const { return nobody_; }
  [[nodiscard]] DYNFEAT_INLINE Node& node(u32 word) const { return nodes_[word]; }
  [[nodiscard]] DYNFEAT_INLINE u32& link(u32 word, Link kind) const {
    return nodes_[word].links[kind];
  }
  [[nodiscard]] DYNFEAT_INLINE u16* cells(u32 word) const {
    return cells_ + word * cells_a_record_;
  }
  [[nodiscard]] DYNFEAT_INLINE bool has_head(u32 word) const {
    return link(word, kHead) != nobody_;
  }

  // Also sums up the rest of the sentence for each word: its next three landmarks, and whether a
  // finite verb is to come.
  [[nodiscard]] ParserState start(Span sentence) const {
    u32 commas = 0, quotes = 0;
    Node fresh{};
    fresh.links.fill(nobody_);
    for (u32 word = sentence.start; word < sentence.end(); ++word) {
      const u16* const record = cells(word);
      const u32 category = record[category_cell_] % Category::kCells;
      const u32 mark =
          (std::min)(u32{record[mark_cell_]}, u32{kMarks} - 1) * narrow(opaque(category == 0));
      quotes += mark == kQuotationMark ? 1 : 0;
      commas += mark == kCommaMark ? 1 : 0;
      Node& own = nodes_[word] = fresh;
      own.links[kSelf] = word;
      own.links[kAfter] = word + 1;
      own.commas_before = static_cast<u16>(commas);
      own.word_class = static_cast<u16>(Category(record[category_cell_]).word_class());
      own.relation = static_cast<u16>(landmarks_[category] + kMarkLandmarks[quotes % 2][mark]);
    }
    link(sentence.end() - 1, kAfter) = nobody_;
    u32 next_three = 0, finite = 0;
    for (u32 word = sentence.end(); word-- > sentence.start;) {
      const u32 landmark = std::exchange(nodes_[word].relation, 0);
      std::fill_n(cells(word), size_t{kDecoderCells}, u16{0});
      cells(word)[kAhead] = static_cast<u16>(2 * next_three + finite);
      next_three = (landmark << 9 | next_three) >> (3 * opaque(landmark != 0));
      finite |= landmark == kFiniteVerb ? 1 : 0;
    }
    return {nobody_, sentence.start};
  }

  [[nodiscard]] DYNFEAT_INLINE bool has_choice(ParserState state) const {
    return state.top != nobody_ && state.front != nobody_;
  }

  // Makes every move that has no alternative. Returns false once the tree is complete.
  bool make_forced_moves(ParserState& state) const {
    while (!has_choice(state)) {
      if (state.top == state.front || (state.top != nobody_ && link(state.top, kBelow) == nobody_))
        return false;
      state.top == nobody_ ? shift(state) : reduce(state);
    }
    return true;
  }

  [[nodiscard]] DYNFEAT_INLINE u32 legal_moves(ParserState state) const {
    const Node &top = nodes_[state.top], &front = nodes_[state.front];
    // Shifting the last word would only bring it back.
    const bool shifts = (front.links[kAfter] != nobody_) & (front.was_unshifted == 0);
    const bool returns = (top.was_unshifted == 0) & (top.links[kBelow] != nobody_);
    const bool reduces = (top.links[kHead] != nobody_) | returns;
    return bit(kLeft) | bit(kRight) | (shifts ? bit(kShift) : 0) | (reduces ? bit(kReduce) : 0);
  }

  DYNFEAT_INLINE void shift(ParserState& state) const {
    link(state.front, kBelow) = state.top;
    state = {state.front, link(state.front, kAfter)};
  }

  DYNFEAT_INLINE void reduce(ParserState& state) const {
    Node& top = nodes_[state.top];
    if (top.links[kHead] == nobody_) {
      top.links[kAfter] = state.front;
      top.was_unshifted = 1;
      state.front = state.top;
    }
    state.top = top.links[kBelow];
  }

  DYNFEAT_INLINE void left(ParserState& state, const Relation& relation) const {
    const Node& top = nodes_[state.top];
    if (const u32 head = top.links[kHead]; head != nobody_) {
      nodes_[head].kinds_taken &= static_cast<u16>(~top.own_kind);
      link(head, kRight1) = std::exchange(link(head, kRight2), top.old_right2);
      --cells(head)[kRightCount];
      cells(head)[kRightSet] = top.old_right_set;
      cells(head)[kMarker] = top.old_marker;
    }
    attach<kLeft1, kLeft2, kLeftCount, kLeftSet>(state.front, state.top, relation);
    state.top = top.links[kBelow];
  }

  DYNFEAT_INLINE void right(ParserState& state, const Relation& relation) const {
    Node& front = nodes_[state.front];
    front.old_right2 = link(state.top, kRight2);
    front.old_right_set = cells(state.top)[kRightSet];
    front.old_marker = cells(state.top)[kMarker];
    attach<kRight1, kRight2, kRightCount, kRightSet>(state.top, state.front, relation);
    shift(state);
  }

  // Fills in the decision's anchors, and what it reads of the words between its two.
  DYNFEAT_INLINE void name_words(ParserState state, u32* anchors) const {
    static constexpr std::array<u8, 22> kDistances{0, 0, 1, 2, 3, 4, 4, 5, 5, 5, 5,
                                                   6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 7};
    const Node &top = nodes_[state.top], &front = nodes_[state.front];
    const u32 third = link(front.links[kAfter], kAfter), fourth = link(third, kAfter);
    const u32 grandparent = link(top.links[kHead], kHead);
    copy_links(top.links[kBelow], anchors + kSecond);
    copy_links(state.top, anchors + kTop);
    copy_links(state.front, anchors + kFront);
    anchors[kThirdInBuffer] = third;
    anchors[kFourthInBuffer] = fourth;
    anchors[kGrandparent] = grandparent;
    cells(state.top)[kDistance] = kDistances[(std::min)(state.front - state.top, 21U)];
    cells(state.top)[kCommas] =
        (std::min)(static_cast<u16>(front.commas_before - top.commas_before), u16{3});
  }

  // Adds the anchors of the arc that the move is about to make.
  void name_arc(ParserState state, Move move, u32* anchors) const {
    copy_links(move == kLeft ? state.front : state.top, anchors + kArcHead);
    copy_links(move == kLeft ? state.top : state.front, anchors + kArcDependent);
    cells(state.top)[kDirection] = move == kLeft ? 0 : 1;
  }

 private:
  enum Landmark : u8 {
    kNone,
    kFiniteVerb,
    kOtherVerb,
    kComma,
    kCoordinator,
    kSubordinator,
    kCloser,
    kOpener
  };
  // By whether a straight quotation mark would open one.
  static constexpr u8 kMarkLandmarks[2][kMarks]{{kNone, kComma, kOpener, kCloser, kCloser},
                                                {kNone, kComma, kOpener, kCloser, kOpener}};

  static const u8* landmarks() {
    static const auto kByCategory = [] {
      std::array<u8, Category::kCells> found{};
      for (u16 cell = 0; cell < Category::kCells; ++cell) {
        const Category category(cell);
        found[cell] = category.is_finite_verb() ? kFiniteVerb
                      : category.is_verb()      ? kOtherVerb
                      : category.coordinates()  ? kCoordinator
                      : category.subordinates() ? kSubordinator
                                                : kNone;
      }
      return found;
    }();
    return kByCategory.data();
  }

  DYNFEAT_INLINE void copy_links(u32 word, u32* anchors) const {
    const std::array links = nodes_[word].links;
    for (size_t i = 0; i < kLinks; ++i) anchors[i] = links[i];
  }

  template <Link Outermost, Link Second, DecoderCell Count, DecoderCell Set>
  DYNFEAT_INLINE void attach(u32 head, u32 dependent, const Relation& relation) const {
    Node &above = nodes_[head], &below = nodes_[dependent];
    u16 *const its = cells(head), *const own = cells(dependent);
    below.links[kHead] = head;
    below.relation = relation.number;
    above.kinds_taken |= below.own_kind = relation.kind_bit;
    above.links[Second] = std::exchange(above.links[Outermost], dependent);
    own[kDeprel] = static_cast<u16>(relation.number + 1);
    ++its[Count];
    its[Set] |= relation.set_bit;
    its[kMarker] =
        static_cast<u16>((own[word_cell_] & relation.marks) | (its[kMarker] & ~relation.marks));
  }

  u16* cells_;
  size_t cells_a_record_;
  Node* nodes_ = nullptr;
  const u8* landmarks_ = landmarks();
  u32 nobody_, word_cell_, mark_cell_, category_cell_;
};

}  // namespace dynfeat::detail
