// The dynamic oracle (Goldberg and Nivre, 2012): the cost of a move is the number of gold arcs that
// it puts out of reach.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/train/training_batch.hpp"

namespace dynfeat::detail {

class Oracle {
 public:
  Oracle(const ArcEager& system, Span sentence, u32 width, std::span<const Gold> answers)
      : system_(system),
        first_(sentence.start),
        width_(width),
        answers_(answers),
        repairs_(system.repairs()),
        places_(sentence.size + 1) {}

  // Writes the cheapest legal moves, and returns how many there are.
  size_t best_moves(ParserState state, u32 legal, std::array<u32, kMoveCount>& moves) {
    const std::array<u32, kMoveCount> costs = move_costs(state);
    u32 least = ~0U;
    size_t count = 0;
    // Arcs come before Shift and Reduce, for a learner that takes the first.
    for (const Move move : {kLeft, kRight, kShift, kReduce}) {
      if ((legal & bit(move)) == 0 || costs[move] > least) continue;
      if (costs[move] < least) count = 0;
      least = costs[move];
      moves[count++] = move;
    }
    return count;
  }

  [[nodiscard]] bool is_gold(u32 head, u32 dependent) const {
    return gold_head(number(dependent)) == number(head);
  }

  std::array<u32, kMoveCount> move_costs(ParserState state) {
    const u32 s = number(state.top), b = number(state.front), nobody = system_.nobody();
    u32 buffered_children_of_s = 0, stacked_children_of_b = 0, stacked_children_of_s = 0;
    std::fill(places_.begin(), places_.end(), gone);
    places_[0] = buffer;  // the root is reached last, as if it ended the buffer
    for (u32 word = state.front; word != nobody; word = system_.at(word)[kAfter]) {
      places_[number(word)] = buffer;
      buffered_children_of_s += gold_head(number(word)) == s ? 1U : 0U;
    }
    for (u32 word = state.top; word != nobody; word = system_.at(word)[kBelow]) {
      places_[number(word)] = stack;
      if (!repairs_ && system_.has_head(word)) continue;
      stacked_children_of_b += gold_head(number(word)) == b ? 1U : 0U;
      stacked_children_of_s += gold_head(number(word)) == s ? 1U : 0U;
    }
    const auto cost = [](bool lost) { return lost ? 1U : 0U; };
    const Place head_of_s = places_[gold_head(s)], head_of_b = places_[gold_head(b)];
    const bool attached = system_.has_head(state.top);
    const bool worth_unshifting = repairs_ && !attached && !system_.was_unshifted(state.top) &&
                                  (head_of_s == stack || stacked_children_of_s > 0);
    std::array<u32, kMoveCount> costs{};
    costs[kShift] = stacked_children_of_b + cost(head_of_b == stack);
    costs[kRight] = stacked_children_of_b + cost(gold_head(b) != s && head_of_b != gone);
    costs[kLeft] = buffered_children_of_s +
                   cost(gold_head(s) != b && (head_of_s == buffer || attached || worth_unshifting));
    costs[kReduce] = attached ? buffered_children_of_s +
                                    cost(repairs_ && head_of_s == buffer && gold_head(s) != 0)
                              : (worth_unshifting ? 0 : narrow(places_.size()));
    return costs;
  }

 private:
  enum Place : u8 { gone, stack, buffer };

  [[nodiscard]] u32 number(u32 word) const { return word / width_ - first_ + 1; }
  [[nodiscard]] u32 gold_head(u32 number) const { return answers_[number - 1].context; }

  const ArcEager& system_;
  u32 first_, width_;
  std::span<const Gold> answers_;
  bool repairs_;
  std::vector<Place> places_;
};

}  // namespace dynfeat::detail
