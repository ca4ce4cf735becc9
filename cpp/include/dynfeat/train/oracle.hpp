// The dynamic oracle (Goldberg and Nivre, 2012): the cost of a move is the number of gold arcs that
// it puts out of reach.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "dynfeat/tasks/arc_eager.hpp"

namespace dynfeat::detail {

class Oracle {
 public:
  // `heads` has each word's gold head, by position: that of nobody for the root.
  Oracle(const ArcEager& system, std::span<const u32> heads) : system_(system), heads_(heads) {}

  [[nodiscard]] bool is_gold(u32 head, u32 dependent) const { return heads_[dependent] == head; }

  // Writes the cheapest of the legal moves, and returns them.
  std::span<const u32> best_moves(ParserState state, std::span<const u32> legal,
                                  std::array<u32, kMoveCount>& moves) const {
    const std::array<u32, kMoveCount> costs = move_costs(state);
    u32 least = ~0U;
    size_t count = 0;
    // Arcs come before Shift and Reduce, for a learner that takes the first.
    for (const Move move : {kLeft, kRight, kShift, kReduce}) {
      if (std::ranges::count(legal, move) == 0 || costs[move] > least) continue;
      if (costs[move] < least) count = 0;
      least = costs[move];
      moves[count++] = move;
    }
    return {moves.data(), count};
  }

  [[nodiscard]] std::array<u32, kMoveCount> move_costs(ParserState state) const {
    const u32 s = state.top, b = state.front, nobody = system_.nobody();
    const auto cost = [](bool lost) { return lost ? 1U : 0U; };
    u32 buffered_children_of_s = 0, stacked_children_of_b = 0, stacked_children_of_s = 0;
    // The root is reached last, as if it ended the buffer.
    Place head_of_s = heads_[s] == nobody ? buffer : gone,
          head_of_b = heads_[b] == nobody ? buffer : gone;
    const auto note = [&](u32 word, Place place) {
      head_of_s = word == heads_[s] ? place : head_of_s;
      head_of_b = word == heads_[b] ? place : head_of_b;
    };
    for (u32 word = b; word != nobody; word = system_.link(word, kAfter)) {
      note(word, buffer);
      buffered_children_of_s += cost(heads_[word] == s);
    }
    for (u32 word = s; word != nobody; word = system_.link(word, kBelow)) {
      note(word, stack);
      stacked_children_of_b += cost(heads_[word] == b);
      stacked_children_of_s += cost(heads_[word] == s);
    }
    const bool attached = system_.has_head(s);
    const bool worth_unshifting = !attached && system_.node(s).was_unshifted == 0 &&
                                  (head_of_s == stack || stacked_children_of_s > 0);
    std::array<u32, kMoveCount> costs{};
    costs[kShift] = stacked_children_of_b + cost(head_of_b == stack);
    costs[kRight] = stacked_children_of_b + cost(heads_[b] != s && head_of_b != gone);
    costs[kLeft] = buffered_children_of_s +
                   cost(heads_[s] != b && (head_of_s == buffer || attached || worth_unshifting));
    costs[kReduce] = attached
                         ? buffered_children_of_s + cost(head_of_s == buffer && heads_[s] != nobody)
                         : (worth_unshifting ? 0 : narrow(heads_.size()));
    return costs;
  }

 private:
  enum Place : u8 { gone, stack, buffer };

  const ArcEager& system_;
  std::span<const u32> heads_;
};

}  // namespace dynfeat::detail
