// The arc-eager transition system (Nivre, 2003), with the tree constraint of Nivre and
// Fernández-González (2014): at the end of the input, headless words return to the buffer until one
// is left, and that is the root. With `repairs` it is the non-monotonic system of Honnibal and
// Johnson (2015): Left may replace a head, and Reduce on a headless word unshifts it.
#pragma once

#include <algorithm>
#include <array>

#include "dynfeat/features/keys.hpp"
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

// A relation, as later templates see it.
struct Relation {
  u32 value;
  u32 set_bit;
  bool marks;  // an adposition or subordinator, which says much about its head's role

  Relation(std::string_view label, size_t number)
      : value(text_value(label)),
        set_bit(1U << (number % 32)),
        marks(label.starts_with("case") || label.starts_with("mark")) {}
};

class ArcEager {
 public:
  ArcEager(Records& records, const Featurizer& featurizer, Repairs repairs)
      : cells_(records.cells() + featurizer.parser_cells()),
        words_(records.cells() + featurizer.column("word")),
        questions_(records.cells() + featurizer.column("question")),
        width_(records.width()),
        nobody_(records.nobody()),
        repairs_(repairs) {
    std::fill_n(at(nobody_), kUnshifted, nobody_);
  }

  [[nodiscard]] bool repairs() const { return repairs_ != Repairs::none; }
  [[nodiscard]] u32 nobody() const { return nobody_; }
  [[nodiscard]] DYNFEAT_INLINE u32* at(u32 word) const { return cells_ + word; }
  [[nodiscard]] DYNFEAT_INLINE bool has_head(u32 word) const { return at(word)[kHead] != nobody_; }

  // Of the sentence's word `i`: counting from 1, with 0 for none.
  [[nodiscard]] i32 head_number(Span sentence, u32 i) const {
    const u32 head = at((sentence.start + i) * width_)[kHead];
    return head == nobody_ ? 0 : static_cast<i32>(head / width_ - sentence.start + 1);
  }

  [[nodiscard]] ParserState start(Span sentence) const {
    std::array<u32, kParserCells> unattached{};
    std::fill_n(unattached.begin(), kUnshifted, nobody_);
    u32 next = nobody_;
    for (u32 position = sentence.end(); position-- > sentence.start;) {
      std::memcpy(at(position * width_), unattached.data(), sizeof unattached);
      at(position * width_)[kAfter] = next;
      next = position * width_;
    }
    return {nobody_, next};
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
    const bool shifts = (front[kAfter] != nobody_) & (front[kUnshifted] == 0);
    const u32 legal = bit(kRight) | (shifts ? bit(kShift) : 0);
    if (repairs_ == Repairs::none) return legal | bit(top[kHead] != nobody_ ? kReduce : kLeft);
    const bool reduces =
        (top[kHead] != nobody_) | ((top[kUnshifted] == 0) & (top[kBelow] != nobody_));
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
      top[kUnshifted] = 1;
      state.front = state.top;
    }
    state.top = top[kBelow];
  }

  DYNFEAT_INLINE void left(ParserState& state, const Relation& relation) const {
    if (has_head(state.top)) {
      const u32* top = at(state.top);
      u32* old = at(top[kHead]);
      old[kRight1] = old[kRight2];
      old[kRight2] = nobody_;
      --old[kRightCount];
      if (repairs_ == Repairs::whole) {
        old[kRight2] = top[kOldRight2];
        old[kRightSet] = top[kOldRightSet];
        old[kMarker] = top[kOldMarker];
      }
    }
    attach(state.front, state.top, relation, kLeft1, kLeftCount, kLeftSet);
    state.top = at(state.top)[kBelow];
  }

  DYNFEAT_INLINE void right(ParserState& state, const Relation& relation) const {
    const u32* head = at(state.top);
    u32* front = at(state.front);
    front[kOldRight2] = head[kRight2];
    front[kOldRightSet] = head[kRightSet];
    front[kOldMarker] = head[kMarker];
    attach(state.top, state.front, relation, kRight1, kRightCount, kRightSet);
    shift(state);
  }

  // `anchors` points at the decision's own entry in the first anchor's array.
  DYNFEAT_INLINE void name_words(ParserState state, u32* anchors) const {
    const auto name = [&](Anchor anchor, u32 word) DYNFEAT_INLINE_LAMBDA {
      anchors[anchor * kParsesAtOnce] = word;
      return at(word);
    };
    const u32* top = name(s0, state.top);
    const u32* second = name(s1, top[kBelow]);
    const u32* front = name(b0, state.front);
    name(s2, second[kBelow]);
    name(s1r, second[kRight1]);
    name(b3, name(b2, name(b1, front[kAfter])[kAfter])[kAfter]);
    name(s0h2, name(s0h, top[kHead])[kHead]);
    name(s0l, top[kLeft1]);
    name(s0l2, top[kLeft2]);
    name(s0r, top[kRight1]);
    name(s0r2, top[kRight2]);
    name(b0l, front[kLeft1]);
    name(b0l2, front[kLeft2]);
    const u32 gap = state.front - state.top;
    u32 distance = 0;
    for (const u32 words : {1U, 2U, 3U, 4U, 6U, 10U}) distance += gap > words * width_ ? 1 : 0;
    at(state.top)[kDistance] = distance;
  }

  // Adds the anchors of the arc that the move is about to make.
  DYNFEAT_INLINE void name_arc(ParserState state, Move move, u32* anchors) const {
    const u32 head = move == kLeft ? state.front : state.top;
    const u32 dependent = move == kLeft ? state.top : state.front;
    anchors[arc_h * kParsesAtOnce] = head;
    anchors[arc_d * kParsesAtOnce] = dependent;
    anchors[arc_hh * kParsesAtOnce] = at(head)[kHead];
    anchors[arc_hl * kParsesAtOnce] = at(head)[kLeft1];
    anchors[arc_hr * kParsesAtOnce] = at(head)[kRight1];
    anchors[arc_dl * kParsesAtOnce] = at(dependent)[kLeft1];
    anchors[arc_dl2 * kParsesAtOnce] = at(dependent)[kLeft2];
    anchors[arc_dr * kParsesAtOnce] = at(dependent)[kRight1];
    questions_[state.top] = to_value(move == kLeft ? kOddB : kOddC);
  }

 private:
  DYNFEAT_INLINE void attach(u32 head, u32 dependent, const Relation& relation, u32 outermost,
                             u32 count, u32 set) const {
    u32* cells = at(head);
    at(dependent)[kHead] = head;
    at(dependent)[kDeprel] = relation.value;
    cells[outermost + 1] = cells[outermost];
    cells[outermost] = dependent;
    ++cells[count];
    cells[set] |= relation.set_bit;
    cells[kMarker] = relation.marks ? words_[dependent] : cells[kMarker];
  }

  u32* cells_;
  const u32* words_;
  u32* questions_;
  u32 width_, nobody_;
  Repairs repairs_;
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
