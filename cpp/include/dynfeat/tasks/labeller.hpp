// The sequence labeller. It labels each of some runs of words from left to right, and many runs at
// once, so that the cascade always has a batch.
#pragma once

#include "dynfeat/cascade/board.hpp"
#include "dynfeat/features/parts.hpp"
#include "dynfeat/features/records.hpp"

namespace dynfeat::detail {

// Where the labeller stands in one run.
struct Cursor {
  u32 slot, end;
  u32 previous;  // the last label
  u32* anchors;

  [[nodiscard]] DYNFEAT_INLINE u32& position() const { return anchors[kOwnWord]; }
};

// A task's `rules` say which words need a decision:
//   open(cursor)          labels those that need none, and returns the next one's candidates, if
//   any assign(cursor, label) labels the word at the cursor, and moves past it
template <class Rules>
DYNFEAT_INLINE void label_runs(std::span<const Span> runs, Records& records, const Rules& rules,
                               const Decider& decider, Board& board) {
  board.start(records[0], records.cells_a_record(), kAnchorsALabel);
  std::array<Cursor, Board::kSlots> cursors;
  auto next = runs.begin();
  const auto open = [&](Cursor& cursor) DYNFEAT_INLINE_LAMBDA {
    Candidates candidates = rules.open(cursor);
    for (; !candidates && next != runs.end(); ++next) {
      cursor.position() = next->start;
      cursor.anchors[kLastVerb] = cursor.anchors[kLastClauseMarker] = records.nobody();
      cursor.end = next->end();
      cursor.previous = 0;
      candidates = rules.open(cursor);
    }
    if (!candidates) return;
    board.decisions[cursor.slot] = {candidates, {}, 0, 0, 0};
    board.open(cursor.slot);
  };
  for (u32 slot = 0, slots = decider.slots(); slot < slots && next != runs.end(); ++slot) {
    cursors[slot] = {slot, 0, 0, board.anchors(slot)};
    cursors[slot].position() = 0;
    open(cursors[slot]);
  }
  while (!board.open().empty()) {
    decider.decide(board);
    for (const u32 slot : board.settled()) {
      rules.assign(cursors[slot], board.decisions[slot].label);
      open(cursors[slot]);
    }
  }
}

// For runs of one word each, whose labels no template reads.
template <class CandidatesAt>
void label_words(std::span<const Span> words, Records& records, const CandidatesAt& candidates_at,
                 const Decider& decider, Board& board) {
  struct Rules {
    const CandidatesAt& at;
    u32* labels;

    [[nodiscard]] Candidates open(const Cursor& cursor) const {
      return cursor.position() < cursor.end ? at(cursor.position()) : Candidates();
    }
    void assign(const Cursor& cursor, u32 label) const { labels[cursor.position()++] = label; }
  };
  label_runs(words, records, Rules{candidates_at, records.labels.data()}, decider, board);
}

// A set of all the labels, for a part that has no table of candidates.
inline std::vector<u32> every_label(size_t labels) {
  std::vector<u32> stored(1);
  for (u32 label = 0; label < labels; ++label) stored.push_back(label);
  Candidates::finish(stored);
  return stored;
}

}  // namespace dynfeat::detail
