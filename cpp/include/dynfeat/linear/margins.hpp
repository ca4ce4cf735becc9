#pragma once

#include <algorithm>
#include <vector>

#include "dynfeat/linear/weights.hpp"

namespace dynfeat::detail {

// A margin is on the scale of the weights. Larger ones than this are not tested at all.
inline constexpr i16 kMaxMargin = 16000;
inline constexpr i16 kNeverStop = 32767;

// The margin after each stage of a cascade.
class Margins {
 public:
  Margins(const Weights& weights, const std::vector<i16>& by_prefix) {
    for (size_t stage = 1; stage < weights.stages(); ++stage) {
      const i16 margin = by_prefix[weights.templates_within(stage) - 1];
      margins_.push_back(margin > kMaxMargin ? kNeverStop : margin);
    }
    margins_.push_back(0);
  }

  [[nodiscard]] i16 operator[](size_t stage) const { return margins_[stage]; }
  [[nodiscard]] const i16* from(size_t stage) const { return &margins_[stage]; }

  // A round is the stages whose rows are fetched together: those up to the next margin. A few
  // decisions have too few cache misses to overlap, so they fetch further, and further still once
  // they have proved hard; a row that is not reached is never added.
  [[nodiscard]] size_t round_end(size_t stage, size_t last, size_t rows_a_stage) const {
    constexpr size_t kLongestRound = 8, kMissesInFlight = 32, kMostToWaste = 8;
    last = (std::min)(last, stage + kLongestRound);
    size_t end = stage + 1;
    while (end < last && (margins_[end - 1] > kMaxMargin ||
                          ((end - stage) * rows_a_stage < kMissesInFlight && end < 2 * stage + 5 &&
                           (rows_a_stage < kMostToWaste || stage > 1))))
      ++end;
    return end;
  }

 private:
  std::vector<i16> margins_;
};

}  // namespace dynfeat::detail
