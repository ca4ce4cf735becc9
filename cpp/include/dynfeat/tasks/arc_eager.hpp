// The arc-eager transition system (Nivre, 2003), with the tree constraint of Nivre and
// Fernández-González (2014): at the end of the input, headless words return to the buffer until one
// is left, and that is the root. With `repairs` it is the non-monotonic system of Honnibal and
// Johnson (2015): Left may replace a head, and Reduce on a headless word unshifts it.
#pragma once

#include <algorithm>
#include <array>

#include "dynfeat/features/parser_layout.hpp"
#include "dynfeat/linear/weights.hpp"

namespace dynfeat::detail {

enum Move : u8 { kShift, kLeft, kRight, kReduce, kMoveCount };

// With `partial`, as in format 1, a head that loses a dependent keeps it in `rset` and `marker`.
enum class Repairs : u8 { none, partial, whole };

constexpr u32 bit(Move move) { return 1U << move; }

// The stack and the buffer are linked lists through the records. A word is its first cell's offset.
struct ParserState {
  u32 top;
  u32 front;
};

// Subjects are one kind of relation of which a head takes only one, and objects are another.
inline constexpr u32 kUniqueKinds = 2;

// A relation, as later templates see it.
struct Relation {
  u32 number, value, set_bit, kind_bit;
  u32 marks;  // all ones for an adposition or subordinator, which says much about its head's role

  Relation(std::string_view label, size_t its_number, u32 unique_kind = 0)
      : number(narrow(its_number)),
        value(text_value(label)),
        set_bit(1U << (number % 32)),
        kind_bit((1U << unique_kind) >> 1),
        marks(label.starts_with("case") || label.starts_with("mark") ? ~0U : 0) {}
};

class ArcEager {
 public:
  ArcEager(Records& records, const ParserLayout& layout, Repairs repairs)
      : cells_(records.cells()),
        width_(records.width()),
        nobody_(records.nobody()),
        repairs_(repairs),
        grouped_(layout.grouped()) {
    std::fill_n(at(nobody_), kLinks, nobody_);
  }

  [[nodiscard]] bool repairs() const { return repairs_ != Repairs::none; }
  [[nodiscard]] u32 nobody() const { return nobody_; }
  [[nodiscard]] DYNFEAT_INLINE u32* at(u32 word) const { return cells_ + word; }
  [[nodiscard]] DYNFEAT_INLINE bool has_head(u32 word) const { return at(word)[kHead] != nobody_; }

  [[nodiscard]] DYNFEAT_INLINE bool was_unshifted(u32 word) const {
    return (at(word)[kFlags] & kUnshifted) != 0;
  }
  // A bit for each unique kind of dependent that the word has.
  [[nodiscard]] DYNFEAT_INLINE u32 kinds_taken(u32 word) const { return at(word)[kFlags] & kKinds; }

  // Of the sentence's word `i`: counting from 1, with 0 for none.
  [[nodiscard]] i32 head_number(Span sentence, u32 i) const {
    const u32 head = at((sentence.start + i) * width_)[kHead];
    return head == nobody_ ? 0 : static_cast<i32>(head / width_ - sentence.start + 1);
  }

  [[nodiscard]] ParserState start(Span sentence) const {
    std::array<u32, kLinks> unlinked;
    unlinked.fill(nobody_);
    u32 next = nobody_;
    for (u32 position = sentence.end(); position-- > sentence.start;) {
      u32* cells = at(position * width_);
      std::memcpy(cells, unlinked.data(), sizeof unlinked);
      cells[kFlags] = cells[kRelationNumber] = cells[kLeftBits] = cells[kRightBits] = 0;
      std::fill_n(cells + kParserCells, kOwnAttributes / 2, 0U);
      if (!grouped_) std::fill_n(cells + kParserCells, kOwnAttributes, 0U);
      cells[kAfter] = next;
      cells[kSelf] = next = position * width_;
    }
    return {nobody_, next};
  }

  [[nodiscard]] DYNFEAT_INLINE u32 get(u32 word, ParserAttribute attribute) const {
    const u32* attributes = at(word) + kParserCells;
    return grouped_ ? load<u16>(reinterpret_cast<const char*>(attributes) + size_t{2} * attribute)
                    : attributes[attribute];
  }

  // Makes every move that has no alternative, then returns the set of legal ones: two or more, or
  // none when the tree is complete.
  DYNFEAT_INLINE u32 next_choice(ParserState& state) const {
    while (state.top == nobody_ || state.front == nobody_) {
      if (state.top == state.front) return 0;
      if (state.top == nobody_) {
        shift(state);
      } else if (at(state.top)[kBelow] == nobody_) {
        return 0;
      } else {
        reduce(state);
      }
    }
    const u32* top = at(state.top);
    const u32* front = at(state.front);
    // Shifting the last word would only bring it back.
    const bool shifts = (front[kAfter] != nobody_) & !was_unshifted(state.front);
    const u32 legal = bit(kRight) | (shifts ? bit(kShift) : 0);
    if (repairs_ == Repairs::none) return legal | bit(top[kHead] != nobody_ ? kReduce : kLeft);
    const bool reduces =
        (top[kHead] != nobody_) | (!was_unshifted(state.top) & (top[kBelow] != nobody_));
    return legal | bit(kLeft) | (reduces ? bit(kReduce) : 0);
  }

  DYNFEAT_INLINE void shift(ParserState& state) const {
    at(state.front)[kBelow] = state.top;
    state = {state.front, at(state.front)[kAfter]};
  }

  DYNFEAT_INLINE void reduce(ParserState& state) const {
    u32* top = at(state.top);
    if (top[kHead] == nobody_) {
      top[kAfter] = state.front;
      top[kFlags] |= kUnshifted;
      state.front = state.top;
    }
    state.top = top[kBelow];
  }

  DYNFEAT_INLINE void left(ParserState& state, const Relation& relation) const {
    const u32* top = at(state.top);
    if (const u32 head = top[kHead]; head != nobody_) {
      u32* old = at(head);
      old[kFlags] &= ~(top[kFlags] >> kUniqueKinds & kKinds);
      old[kRight1] = old[kRight2];
      old[kRight2] = nobody_;
      set(head, kRightCount, get(head, kRightCount) - 1);
      if (repairs_ == Repairs::whole) {
        old[kRight2] = top[kOldRight2];
        set_bits(head, kRightBits, kRightSet, top[kOldRightBits]);
        set(head, kMarker, top[kOldMarker]);
      }
    }
    attach(state.front, state.top, relation, kLeft1, kLeftCount, kLeftBits, kLeftSet);
    state.top = top[kBelow];
  }

  DYNFEAT_INLINE void right(ParserState& state, const Relation& relation) const {
    const u32* head = at(state.top);
    u32* front = at(state.front);
    front[kOldRight2] = head[kRight2];
    front[kOldRightBits] = head[kRightBits];
    front[kOldMarker] = get(state.top, kMarker);
    attach(state.top, state.front, relation, kRight1, kRightCount, kRightBits, kRightSet);
    shift(state);
  }

  // Fills in the decision's anchors.
  DYNFEAT_INLINE void name_words(ParserState state, u32* anchors) const {
    static constexpr std::array<u8, 12> kDistances{0, 0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6};
    const u32 *top = at(state.top), *front = at(state.front);
    const u32 third = at(front[kAfter])[kAfter], fourth = at(third)[kAfter];
    const u32 grandparent = at(top[kHead])[kHead];
    copy_links(top[kBelow], anchors + kSecond);
    copy_links(state.top, anchors + kTop);
    copy_links(state.front, anchors + kFront);
    anchors[kThirdInBuffer] = third;
    anchors[kFourthInBuffer] = fourth;
    anchors[kGrandparent] = grandparent;
    const u32 gap = (std::min)(state.front - state.top, 11 * width_);
    set(state.top, kDistance, kDistances[gap * per_width_ >> 24]);
  }

  // Adds the anchors of the arc that the move is about to make.
  DYNFEAT_INLINE void name_arc(ParserState state, Move move, u32* anchors) const {
    copy_links(move == kLeft ? state.front : state.top, anchors + kArcHead);
    copy_links(move == kLeft ? state.top : state.front, anchors + kArcDependent);
    set(state.top, kDirection, to_value(move == kLeft ? kOddB : kOddC));
  }

 private:
  // A word's flags: the kinds of its dependents, then its own kind, then this.
  static constexpr u32 kKinds = (1U << kUniqueKinds) - 1, kUnshifted = 1U << (2 * kUniqueKinds);

  DYNFEAT_INLINE void copy_links(u32 word, u32* anchors) const {
    std::memcpy(anchors, at(word), kLinks * sizeof(u32));
  }

  DYNFEAT_INLINE void set(u32 word, ParserAttribute attribute, u32 value) const {
    u32* attributes = at(word) + kParserCells;
    if (grouped_) {
      std::memcpy(reinterpret_cast<char*>(attributes) + size_t{2} * attribute, &value, sizeof(u16));
    } else {
      attributes[attribute] = value;
    }
  }

  DYNFEAT_INLINE void set_bits(u32 word, ParserCell cell, ParserAttribute shown, u32 bits) const {
    at(word)[cell] = bits;
    set(word, shown, grouped_ ? static_cast<u32>(bits * kOddA >> 48) : bits);
  }

  DYNFEAT_INLINE void attach(u32 head, u32 dependent, const Relation& relation, u32 outermost,
                             ParserAttribute count, ParserCell bits, ParserAttribute shown) const {
    u32* cells = at(head);
    at(dependent)[kHead] = head;
    at(dependent)[kRelationNumber] = relation.number;
    at(dependent)[kFlags] = (at(dependent)[kFlags] & (kKinds | kUnshifted)) | relation.kind_bit
                                                                                  << kUniqueKinds;
    cells[kFlags] |= relation.kind_bit;
    set(dependent, kDeprel, relation.value);
    cells[outermost + 1] = cells[outermost];
    cells[outermost] = dependent;
    set(head, count, get(head, count) + 1);
    set_bits(head, bits, shown, cells[bits] | relation.set_bit);
    set(head, kMarker,
        (at(dependent)[kWord] & relation.marks) | (get(head, kMarker) & ~relation.marks));
  }

  u32* cells_;
  u32 width_, nobody_;
  u32 per_width_ = (1U << 24) / width_ + 1;  // spares a division
  Repairs repairs_;
  bool grouped_;
};

// The scores that a decision starts from, for each set of legal moves.
inline constexpr auto kLegalMoves = [] {
  std::array<std::array<i16, 8>, 1U << kMoveCount> rows{};
  for (u32 set = 0; set < rows.size(); ++set) {
    for (u32 lane = 0; lane < 8; ++lane) rows[set][lane] = ((set >> lane) & 1U) != 0 ? 0 : kIllegal;
  }
  return rows;
}();

// The scores that a decision starts from when every label is legal.
inline AlignedVector<i16> all_legal(size_t lanes) {
  AlignedVector<i16> row(row_width(lanes), kIllegal);
  std::fill_n(row.begin(), lanes, i16{0});
  return row;
}

}  // namespace dynfeat::detail
