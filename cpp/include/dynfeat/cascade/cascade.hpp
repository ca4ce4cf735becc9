// Dynamic feature selection (Strubell, Vilnis, Silverstein and McCallum, 2015):
//
//   for each template i, in order:
//     compute its feature, and add the feature's row to the prefix P
//     if the best candidate in P's scores leads the second by the margin m:
//       stop: later templates are never computed
//   predict the best candidate
//
// The margin is tested after each stage: one template of the linear readout, or eight of the
// rectified.
#pragma once

#include "dynfeat/cascade/weights.hpp"
#include "dynfeat/simd/dispatch.hpp"

namespace dynfeat::detail {

class Cascade final : public Decider {
 public:
  // The margins are by stage, on the scale of the scores. The weights must outlive it.
  Cascade(const Weights& weights, std::vector<i32> margins, Isa isa)
      : weights_(weights), margins_(std::move(margins)), isa_(isa) {
    margins_.resize(weights.stages(), kNeverStop);
    margins_.back() = 0;
  }

  [[nodiscard]] const Weights& weights() const { return weights_; }

  // Hard decisions stay open while the decoder replaces the easy ones, so the board stays full.
  void decide(Board& board) const override {
    board.begin_rounds();
    weights_.visit([&]<class Own>(const Own& weights) {
      dispatch<std::is_same_v<Own, RectifiedWeights>>(
          isa_, [&]<class Simd>(Simd) DYNFEAT_INLINE_LAMBDA {
            weights.template with_round<Simd>(board, [&](const auto& round) DYNFEAT_INLINE_LAMBDA {
              while (board.open().size() > board.settled().size()) read_a_stage(round, board);
              round.answer(board.settled());
            });
          });
    });
    if (!board.observer) return;
    for (const u32 slot : board.settled()) board.observer(*this, board, slot);
  }

  [[nodiscard]] std::unique_ptr<const Decider> ending_at(u32 stage) const override {
    if (stage >= margins_.size() || std::count(&margins_[0], &margins_[stage], kNeverStop) == stage)
      return nullptr;
    std::vector<i32> margins = margins_;
    margins[stage] = 0;
    return std::make_unique<Cascade>(weights_, std::move(margins), isa_);
  }

 private:
  // Every open decision takes each step before any takes the next, so that cache misses overlap.
  template <class Round>
  DYNFEAT_INLINE void read_a_stage(const Round& round, Board& board) const {
    using Slots = Board::Slots;
    board.each_cohort([&](u32 stage, Slots slots)
                          DYNFEAT_INLINE_LAMBDA { round.compute_keys(stage, slots); });
    board.each_cohort([&](u32 stage, Slots slots)
                          DYNFEAT_INLINE_LAMBDA { round.find_rows(stage, slots); });
    board.each_cohort([&](u32 stage, Slots slots) DYNFEAT_INLINE_LAMBDA {
      round.add_and_test(stage, slots, margins_[stage]);
    });
    board.end_round([&](u32 stage) { return round.weights.templates_within(stage + 1); });
  }

  const Weights& weights_;
  std::vector<i32> margins_;
  Isa isa_;
};

}  // namespace dynfeat::detail
