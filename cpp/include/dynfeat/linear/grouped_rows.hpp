#pragma once

#include <span>

#include "dynfeat/linear/scoreboard.hpp"

namespace dynfeat::detail {

// A cascade's rows from direct blocks, eight templates a stage. Their keys are computed together,
// and each leads straight to the only place where its row can be.
template <class Keys>
class GroupedRows {
 public:
  static constexpr size_t kTemplates = kGroup;
  // Few enough for their rows to be still in the nearest cache when they are added.
  static size_t most_decisions(size_t stages) {
    return Scoreboard::kMostGroups / std::bit_ceil(stages);
  }

  GroupedRows(const Weights& weights, const Keys& keys, Scoreboard& board)
      : weights_(weights), keys_(keys), rows_(weights.direct_rows), places_(board.places.data()) {}

  template <class Simd, class Width>
  DYNFEAT_INLINE void fetch(Width width, size_t first, size_t stages,
                            std::span<const u32> decisions) {
    plane_ = decisions.size();
    const char* const rows = rows_;
    for (size_t stage = 0; stage < stages; ++stage) {
      const size_t group = first + stage - weights_.exact.size();
      Simd::find_places(
          keys_.group(group), weights_.groups[group], decisions, places_ + stage * plane_,
          [=](u32 place) DYNFEAT_INLINE_LAMBDA { prefetch_row(rows + place, width); });
    }
  }

  // Adds what the fetch's decision number `i` has in its stage number `stage`.
  template <class Simd, class Width>
  DYNFEAT_INLINE void add(i16* prefix, Width width, size_t stage, size_t i) const {
    const Places& places = places_[stage * plane_ + i];
    if (width == 8 && short_) return Simd::add_short_group(prefix, rows_, places);
    Simd::add_group(prefix, rows_, places, width);
  }

 private:
  const Weights& weights_;
  const Keys& keys_;
  const char* rows_;
  Places* places_;
  bool short_ = weights_.lanes <= kShortRow;
  size_t plane_ = 0;  // from one stage's places to the next's
};

}  // namespace dynfeat::detail
